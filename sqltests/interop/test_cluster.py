"""Dredge's tasks on a standalone Spark cluster, over MinIO."""

import time
from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa
import pymysql
import pytest
from deltalake import DeltaTable, write_deltalake
from judges import assert_sound, delta_rs_rows, residue

from peers.cluster import Cluster
from peers.dredge import Server
from peers.stores import delta_rs_options

ROWS, FILES, TABLE = 16_000, 8, "s3://cluster/people"
# About half a second a file, so that a job can be caught halfway.
SLOWLY = "sleep(0.0002 + id * 0) = 0"


@pytest.fixture(scope="module")
def site(minio, tmp_path_factory):
    home, url = tmp_path_factory.mktemp("cluster"), minio.bucket("cluster")
    for file in range(FILES):
        ids = range(file, ROWS, FILES)
        rows = pa.table({"id": ids, "part": [file] * len(ids), "email": [f"person{n}@example.com" for n in ids]})
        write_deltalake(TABLE, rows, mode="append", partition_by="part", storage_options=delta_rs_options(minio.endpoint))
    with Cluster(home / "spark") as cluster, Server(url, home / "dredge", *cluster.flags(), "--spark-from=1KiB") as dredge:
        dredge.execute("SET spark.databricks.delta.retentionDurationCheck.enabled = false")
        yield cluster, dredge
    assert_sound(url)


def stored(minio):
    return {version["Key"] for version in minio.versions("cluster", "people/part=")}


def live(minio):
    files = DeltaTable(TABLE, storage_options=delta_rs_options(minio.endpoint)).file_uris()
    return {file.removeprefix("s3://cluster/") for file in files}


def await_new_file(minio, before, job):
    while stored(minio) == before:
        assert not job.done(), job.result()
        time.sleep(0.05)


def test_job_outlives_a_worker(minio, site):
    cluster, dredge = site
    before = stored(minio)
    with ThreadPoolExecutor() as pool:
        job = pool.submit(dredge.execute, f"DELETE FROM people WHERE {SLOWLY} AND id % 5 + 0 = 0")
        await_new_file(minio, before, job)
        cluster.workers[0].kill()
        assert job.result() == ROWS // 5
    cluster.add_worker()
    assert "lost executor" in (cluster.master.home / "daemon.log").read_text()
    assert stored(minio) - before == live(minio)
    found = delta_rs_rows(TABLE, "SELECT id FROM t", delta_rs_options(minio.endpoint))
    assert sorted(found.elements()) == [(n,) for n in range(ROWS) if n % 5]


def test_kill_cancels_the_job(minio, site):
    _, dredge = site
    before = stored(minio)
    with ThreadPoolExecutor() as pool, dredge.connect() as other:
        job = pool.submit(dredge.execute, f"UPDATE people SET email = 'x' WHERE {SLOWLY}")
        await_new_file(minio, before, job)
        other.cursor().execute(f"KILL QUERY {dredge.connection.thread_id()}")
        with pytest.raises(pymysql.OperationalError, match="1317"):
            job.result()
    time.sleep(2)  # long enough for any task that lived on to write its file
    assert stored(minio) == before


def test_merge_and_erase_leave_no_key_with_spark(minio, site, tmp_path):
    cluster, dredge = site
    source = "(SELECT 1 AS id, 'person.one@example.com' AS email UNION ALL SELECT -1, 'new@example.com') s"
    clauses = "WHEN MATCHED THEN UPDATE SET email = s.email WHEN NOT MATCHED THEN INSERT VALUES (s.id, 0, s.email)"
    assert dredge.execute(f"MERGE INTO people p USING {source} ON p.id = s.id {clauses}") == 2
    dredge.execute("ALTER TABLE people ALTER COLUMN email SET TAGS ('identifier' = 'email')")
    jobs = (cluster.master.home / "daemon.log").read_text().count("Registered app")
    assert dredge.query("ERASE SUBJECT email = 'person.one@example.com' RETAIN 0 HOURS")[0][1] == "complete"
    assert (cluster.master.home / "daemon.log").read_text().count("Registered app") == jobs + 2  # removal, then verification
    assert dredge.query("SELECT id FROM people WHERE id < 2") == [(-1,)]
    for binary in cluster.home.rglob("dredge"):
        binary.unlink()  # searching it would only take time
    assert not residue(cluster.home, "person.one@example.com")
    assert not residue(minio.download_versions("cluster", tmp_path), "person.one@example.com")
