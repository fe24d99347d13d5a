"""Two Dredge servers, delta-rs and Spark change one table at once."""

import random
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from itertools import count

import pyarrow as pa
import pymysql
import pytest
from deltalake import DeltaTable, write_deltalake
from deltalake.exceptions import CommitFailedError, DeltaError
from judges import assert_sound, delta_rs_rows, spark_rows

from peers.dredge import Server
from peers.stores import delta_rs_options

SECONDS, UNCHECKED = 15, "SET spark.databricks.delta.retentionDurationCheck.enabled = false"


class Site:
    def __init__(self, lake, table, options, servers):
        self.lake, self.table, self.options, self.servers = lake, table, options, servers
        self.in_spark = f"delta.`{table.replace('s3:', 's3a:')}`"

    def delta_rs(self):
        return DeltaTable(self.table, storage_options=self.options)

    def assert_rows(self, spark, ids):
        wanted = Counter((n,) for n in ids)
        assert [Counter(server.query("SELECT id FROM t")) for server in self.servers] == [wanted, wanted]
        assert delta_rs_rows(self.table, "SELECT id FROM t", self.options) == wanted
        assert spark_rows(spark, f"SELECT id FROM {self.in_spark}") == wanted
        assert_sound(self.lake)


@pytest.fixture(params=["folder", "minio"])
def site(request, minio, tmp_path):
    lake, table, options = tmp_path / "lake", f"{tmp_path}/lake/t", None
    if request.param == "minio":
        name = f"races-{random.getrandbits(32)}"
        lake, table, options = minio.bucket(name), f"s3://{name}/t", delta_rs_options(minio.endpoint)
    with ExitStack() as stack:
        servers = [stack.enter_context(Server(lake, tmp_path / home)) for home in "ab"]
        for server in servers:
            server.execute(UNCHECKED)
        servers[0].execute("CREATE TABLE t (id BIGINT)")
        yield Site(lake, table, options, servers)


def in_sql(run, table):
    return {
        "append": lambda ids: run(f"INSERT INTO {table} VALUES {', '.join(f'({n})' for n in ids)}"),
        "delete": lambda n: run(f"DELETE FROM {table} WHERE id = {n}"),
        "optimize": lambda: run(f"OPTIMIZE {table}"),
        "vacuum": lambda: run(f"VACUUM {table} RETAIN 1 HOURS"),
    }


def is_conflict(error):
    return isinstance(error, CommitFailedError) or "DELTA_CONCURRENT" in str(error) or error.args[:1] == (1213,)


def write(engine, first, pause):
    """Returns the ids that an engine has added and not deleted. A statement that lost a conflict changed nothing."""
    rng, ids, mine, deadline = random.Random(first), count(first), [], time.monotonic() + SECONDS
    for turn in count():
        if time.monotonic() > deadline and turn > 5:
            return mine
        try:
            if turn % 3 == 0 or not mine:
                engine["append"](new := [next(ids) for _ in range(3)])
                mine += new
            elif turn % 3 == 1:
                engine["delete"](gone := rng.choice(mine))
                mine.remove(gone)
            else:
                engine["optimize" if turn % 2 else "vacuum"]()
        except Exception as error:
            if not is_conflict(error):
                raise
        time.sleep(rng.uniform(0, pause))
    return mine


def test_no_commit_is_lost_and_no_row_doubles_or_returns(site, spark):
    delta_rs = {
        "append": lambda ids: write_deltalake(site.delta_rs(), pa.table({"id": ids}), mode="append"),
        "delete": lambda n: site.delta_rs().delete(f"id = {n}"),
        "optimize": lambda: site.delta_rs().optimize.compact(),
        "vacuum": lambda: site.delta_rs().vacuum(1, dry_run=False, enforce_retention_duration=False),
    }
    engines = [
        *(in_sql(server.execute, "t") for server in site.servers),
        delta_rs,
        in_sql(lambda sql: spark.sql(sql).collect(), site.in_spark),
    ]
    with ThreadPoolExecutor() as pool:
        kept = list(pool.map(write, engines, range(0, 4 * 10**6, 10**6), [0.5, 0.5, 0.5, 0]))
    assert all(kept)
    site.assert_rows(spark, [n for ids in kept for n in ids])


def test_writers_that_stall_across_a_cut(site, spark):
    one, other = site.servers
    for statement in "INSERT INTO t VALUES (1), (2), (3), (4)", "DELETE FROM t WHERE id = 1", "VACUUM t":
        one.execute(statement)
    time.sleep(4)
    # Another engine loses no commit for as long as the retention lasts.
    stalled = site.delta_rs()
    one.execute("DELETE FROM t WHERE id = 2")
    assert "log cut" in {row[0] for row in one.query("VACUUM t RETAIN 0.0008 HOURS")}
    with suppress(DeltaError):  # it reads its old log again, and may find that gone
        write_deltalake(stalled, pa.table({"id": [5]}), mode="append")
        assert one.query("SELECT id FROM t WHERE id = 5") == [(5,)]
    if not one.query("SELECT id FROM t WHERE id = 5"):
        write_deltalake(site.delta_rs(), pa.table({"id": [5]}), mode="append")
    # Dredge is at any retention.
    with ThreadPoolExecutor() as pool, other.connect() as pending:
        pending.cursor().execute("INSERT INTO t VALUES (7)")
        slow = pool.submit(other.execute, "DELETE FROM t WHERE id = 3 AND sleep(1) = 0")
        time.sleep(0.3)
        for statement in "DELETE FROM t WHERE id = 4", "INSERT INTO t VALUES (6)", "VACUUM t RETAIN 0 HOURS":
            one.execute(statement)
        assert slow.result() == 1
        with pytest.raises(pymysql.OperationalError, match="rolled back"):
            pending.commit()
    site.assert_rows(spark, [5, 6])
