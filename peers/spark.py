"""A local Spark session with Delta."""

import os
import sys
from pathlib import Path

from pyspark.sql import SparkSession

from peers import INSTALLED

JARS = f"{INSTALLED}/jars/*"


def s3_settings(endpoint: str) -> dict[str, str]:
    settings = {
        "endpoint": endpoint,
        "path.style.access": "true",
        "endpoint.region": "us-east-1",
        "fast.upload.buffer": "bytebuffer",
    }
    settings["aws.credentials.provider"] = "software.amazon.awssdk.auth.credentials.EnvironmentVariableCredentialsProvider"
    return {f"spark.hadoop.fs.s3a.{name}": value for name, value in settings.items()}


def start(scratch: Path, memory: str = "2g", **more: str) -> SparkSession:
    os.environ.update(SPARK_LOCAL_IP="127.0.0.1", PYSPARK_PYTHON=sys.executable)
    cores = str(len(os.sched_getaffinity(0)))
    settings = {
        "spark.master": f"local[{cores}]",
        "spark.driver.extraClassPath": JARS,
        "spark.driver.host": "127.0.0.1",
        "spark.driver.memory": memory,
        "spark.local.dir": str(scratch),
        "spark.log.level": "OFF",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.sql.extensions": "io.delta.sql.DeltaSparkSessionExtension",
        "spark.sql.catalog.spark_catalog": "org.apache.spark.sql.delta.catalog.DeltaCatalog",
        "spark.sql.warehouse.dir": str(scratch / "warehouse"),
        "spark.sql.session.timeZone": "UTC",
        # The defaults, 200 and 50, are for a cluster.
        "spark.sql.shuffle.partitions": cores,
        "spark.databricks.delta.snapshotPartitions": cores,
        "spark.databricks.delta.retentionDurationCheck.enabled": "false",
    }
    return SparkSession.builder.config(map={**settings, **more}).getOrCreate()
