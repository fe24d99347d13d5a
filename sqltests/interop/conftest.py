import subprocess
from pathlib import Path

import pyspark
import pytest

import peers.spark
from peers.dredge import Server
from peers.stores import MinIO


@pytest.fixture(scope="session")
def minio(tmp_path_factory):
    with MinIO(tmp_path_factory.mktemp("minio")) as server:
        yield server


@pytest.fixture(scope="session")
def spark(tmp_path_factory, minio):
    scratch = tmp_path_factory.mktemp("spark")
    source, jars = Path(__file__).with_name("AtomicLogStores.java"), f"{peers.spark.JARS}:{Path(pyspark.__file__).parent}/jars/*"
    subprocess.run(["javac", "-proc:none", "-cp", jars, "-d", scratch, source], check=True)
    # With these, Spark's commits are as atomic as the other writers'.
    settings = {
        "spark.driver.extraClassPath": f"{peers.spark.JARS}:{scratch}",
        "spark.delta.logStore.file.impl": "AtomicLogStores$Folder",
        "spark.delta.logStore.s3a.impl": "AtomicLogStores$S3",
    }
    session = peers.spark.start(scratch, **peers.spark.s3_settings(minio.endpoint) | settings)
    # Compiling a plan takes longer than running it on tables this small.
    session.conf.set("spark.sql.codegen.wholeStage", "false")
    session.conf.set("spark.sql.adaptive.enabled", "false")
    session.conf.set("spark.sql.shuffle.partitions", "1")
    session.conf.set("spark.databricks.delta.snapshotPartitions", "1")
    yield session
    session.stop()


@pytest.fixture
def dredge(tmp_path):
    with Server(tmp_path / "lake", tmp_path / "home") as server:
        server.execute("SET spark.databricks.delta.retentionDurationCheck.enabled = false")
        yield server
