"""Spark and Dredge get the same definitions. They must refuse the same ones, and store the same properties for the rest."""

import json
from itertools import chain

import pymysql
from judges import assert_sound, named, spark_rows
from py4j.protocol import Py4JJavaError
from pyspark.errors import PySparkException

MANIFESTS = "compatibility.symlinkFormatManifest.enabled"


def properties(text):
    """Spells "a=b; c=d" as the properties delta.a and delta.c."""
    pairs = (pair.split("=") for pair in text.split("; ") if pair)
    return "TBLPROPERTIES (" + ", ".join(["'team' = 'data'"] + [f"'delta.{name}' = '{value}'" for name, value in pairs]) + ")"


def create(text="", columns="a INT, b STRING", partitions=None):
    clause = f"PARTITIONED BY ({partitions})" if partitions else ""
    return [f"CREATE TABLE {{t}} ({columns}) USING DELTA {clause} {properties(text)}"]


def alter(text):
    return [f"ALTER TABLE {{t}} SET {properties(text)}"]


# Every property that Dredge takes and that needs no feature, with a value that is valid and one that is not.
VALUES = {
    "appendonly": ("TRUE", "yes"),
    "autoOptimize": ("false", "1"),
    "autoOptimize.autoCompact": ("True", "auto"),
    "autoOptimize.optimizeWrite": ("true", " true"),
    "castIcebergTimeType": ("true", ""),
    "checkpoint.writeStatsAsJson": ("false", "no"),
    "checkpoint.writeStatsAsStruct": ("true", "t"),
    "CHECKPOINTINTERVAL": ("5", "0"),
    "checkpointPolicy": ("classic", "V2"),
    "checkpointRetentionDuration": ("1 day -1 hour", "-1 day"),
    "dataSkippingNumIndexedCols": ("-1", "-2"),
    "dataSkippingStatsColumns": ("A, `b`", "a, nobody"),
    "dataSkippingStringPrefixLength": ("0", "-1"),
    "deletedFileRetentionDuration": ("INTERVAL 2 weeks", "60 days"),
    "dropFeatureTruncateHistory.retentionDuration": ("1.5 seconds", "1.5 days"),
    "enableExpiredLogCleanup": ("false", "0"),
    "enableFullRetentionRollback": ("false", "off"),
    "enableIcebergCompatV3": ("false", "off"),
    "enableVariantShredding": ("false", "off"),
    "ignoreIcebergBucketPartition": ("true", "on"),
    "isolationLevel": ("serializable", "WriteSerializable"),
    "logRetentionDuration": ("60 days", "1 month"),
    "parquet.format.version": ("2.12.0", "2"),
    "randomizeFilePrefixes": ("true", "on"),
    "randomPrefixLength": ("3", "3000000000"),
    "sampleRetentionDuration": ("1 hour", "5 nanoseconds"),
    "setTransactionRetentionDuration": ("1 week", "7"),
    "writePartitionColumnsToParquet": ("false", "off"),
}

CASES = [
    create("; ".join(f"{name}={valid}" for name, (valid, _) in VALUES.items())),
    *(create(f"{name}={invalid}") for name, (_, invalid) in VALUES.items()),
    create("nonsense=true"),
    create("columnmapping.MODE=Name"),
    create("columnMapping.mode=names"),
    create("columnMapping.maxColumnId=9"),
    create("minReaderVersion=2; minWriterVersion=5"),
    create("minWriterVersion=8"),
    create("feature.TIMESTAMPNTZ=Enabled; feature.icebergCompatV2=supported"),
    create("feature.timestampNtz=off"),
    create("feature.clustering=supported"),
    create("feature.nonsense=supported"),
    create("constraints.k=a > 0; enableChangeDataCapture=true; enableMaterializePartitionColumnsFeature=true"),
    create("enableDeletionVectors=true; enableTypeWidening=true; checkpointPolicy=v2; enableInCommitTimestamps=true"),
    create("enableChangeDataFeed=true", "a INT, _change_type STRING"),
    create("enableIcebergCompatV2=true", "a INT, b ARRAY<INT>"),
    create("enableIcebergCompatV1=true", "a INT, b ARRAY<INT>"),
    create("enableIcebergCompatV2=true", "a INT, b VARIANT"),
    create("enableIcebergCompatV2=true", "a INT, b DECIMAL(5, 2)", "b"),
    create("enableIcebergCompatV1=true; enableIcebergCompatV2=true"),
    create("enableIcebergCompatV2=true; enableDeletionVectors=true"),
    create("enableIcebergCompatV1=true; columnMapping.mode=none"),
    create(f"{MANIFESTS}=true; enableDeletionVectors=true"),
    create("logRetentionDuration=1 day"),
    create("dataSkippingStatsColumns=b", partitions="b"),
    create("dataSkippingStatsColumns=b", "a INT, b BOOLEAN"),
    create("dataSkippingStatsColumns=a, a"),
    create(columns="a INT, A INT"),
    create(columns="a STRUCT<b: INT, B: INT>"),
    create(columns="a ARRAY<STRUCT<b: INT NOT NULL>>"),
    create(columns="a INT, b VARIANT", partitions="b"),
    create(partitions="a, b"),
    create("columnMapping.mode=none", "`a b` INT"),
    create() + alter("columnMapping.mode=NAME; minWriterVersion=4"),
    create() + alter("columnMapping.mode=id"),
    create() + alter("constraints.k=a > 0"),
    create(columns="a INT, _commit_version INT") + alter("enableChangeDataFeed=true"),
    [*create("appendOnly=true"), "ALTER TABLE {t} UNSET TBLPROPERTIES ('DELTA.APPENDONLY', 'absent')"],
    [*create(), "ALTER TABLE {t} SET TBLPROPERTIES ('comment' = 'People', 'empty' = '')"],
    ["CREATE TABLE {t} (a INT) USING DELTA TBLPROPERTIES ('provider' = 'csv')"],
    ["REPLACE TABLE {t} (a INT) USING DELTA"],
]

# The features that each writer version below 7 adds.
IMPLIED = [[], [], ["appendOnly", "invariants"], ["checkConstraints"], ["changeDataFeed", "generatedColumns"], ["columnMapping"]]


def stored(path):
    """Returns a table's description, properties and features. Dredge folds the case of values that have one meaning."""
    actions = {}
    for commit in sorted(path.glob("_delta_log/*.json")):
        for line in commit.read_text().splitlines():
            actions |= json.loads(line)
    protocol, configuration = actions["protocol"], actions["metaData"]["configuration"]
    configuration.pop("delta.universalFormat.iceberg.atomicConversion.supported", None)  # Spark's note to its own converter
    features = protocol.get("writerFeatures") or chain(*IMPLIED[: protocol["minWriterVersion"] + 1])
    return actions["metaData"].get("description"), {name: value.lower() for name, value in configuration.items()}, set(features)


def outcome(run, statements, path):
    """Returns the number of the statement that is refused, or else what is stored."""
    for number, statement in enumerate(statements):
        try:
            run(statement.format(t=named(path)))
        except (PySparkException, Py4JJavaError, pymysql.MySQLError):
            return number
    return stored(path)


def test_definitions(spark, dredge, tmp_path):
    differences, accepted = [], 0
    for number, statements in enumerate(CASES):
        theirs = outcome(spark.sql, statements, tmp_path / f"spark{number}")
        ours = outcome(dredge.execute, statements, tmp_path / "lake" / f"dredge{number}")
        if isinstance(theirs, tuple) and isinstance(ours, tuple):
            accepted += 1
            # Dredge prefers an old protocol version to named features, and a version brings those below it along.
            ours = (*ours[:2], ours[2] - (set(chain(*IMPLIED)) - theirs[2]))
        if ours != theirs:
            differences.append((statements, theirs, ours))
    assert differences == []
    assert accepted == 10


def test_mapping_mode_as_spark_stores_it(spark, dredge, tmp_path):
    table = named(tmp_path / "lake" / "people")
    spark.sql(f"CREATE TABLE {table} USING DELTA {properties('columnMapping.mode=Name')} AS SELECT 1 AS id")
    dredge.execute("INSERT INTO people VALUES (2)")
    dredge.execute("OPTIMIZE people")
    assert spark_rows(spark, f"SELECT id FROM {table}") == {(1,): 1, (2,): 1}


def test_checkpoint_without_json_statistics(spark, dredge, tmp_path):
    statements = [*create("checkpoint.writeStatsAsJson=false; checkpointInterval=1"), "INSERT INTO {t} VALUES (7, 'x')"]
    statistics = []
    for run, path in (spark.sql, tmp_path / "spark"), (dredge.execute, tmp_path / "lake" / "dredge"):
        for statement in statements:
            run(statement.format(t=named(path)))
        checkpoint = path / f"_delta_log/{1:020}.checkpoint.parquet"
        adds = spark.read.parquet(str(checkpoint)).where("add IS NOT NULL").select("add.*")
        assert "stats" not in adds.columns
        statistics.append(adds.select("stats_parsed.numRecords", "stats_parsed.minValues", "stats_parsed.maxValues").collect())
    assert statistics[0] == statistics[1] == [(1, (7, "x"), (7, "x"))]


def test_streaming_sink(spark, dredge, tmp_path):
    source, sink = tmp_path / "source", tmp_path / "lake" / "the sink"
    spark.sql("SELECT 1 AS id, 'a b:c%20é' AS city").write.parquet(str(source))
    stream = spark.readStream.schema("id INT, city STRING").parquet(str(source)).writeStream.partitionBy("city")
    stream.trigger(availableNow=True).start(str(sink), "parquet", checkpointLocation=str(tmp_path / "state")).awaitTermination()
    [committed] = sink.glob("*/*.parquet")
    committed.with_name("part-failed.parquet").write_bytes(committed.read_bytes())

    expected = [tuple(row) for row in spark.read.parquet(str(sink)).collect()]
    assert len(expected) == 1
    assert dredge.query("SELECT * FROM parquet.`the sink`") == expected
    dredge.execute("CONVERT TO DELTA parquet.`the sink` PARTITIONED BY (city STRING)")
    assert dredge.query(f"SELECT * FROM {named(sink)}") == expected
    assert_sound(tmp_path / "lake")
