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
    session = peers.spark.start(tmp_path_factory.mktemp("spark"), **peers.spark.s3_settings(minio.endpoint))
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
