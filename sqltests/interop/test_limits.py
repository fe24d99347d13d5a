"""The real binary at and past its limits, with its memory watched and each answer on a deadline."""

import struct
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Event

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pymysql
import pytest
from deltalake import convert_to_deltalake

from peers.dredge import Server

MIB = 2**20


def own_memory(process):
    """Leaves out mapped files, whose pages the system can take back."""
    return int(Path(f"/proc/{process.pid}/status").read_text().split("RssAnon:")[1].split()[0]) * 1024


@pytest.fixture
def capped(tmp_path):
    """A server that must stay within its 512 MiB."""
    with Server(tmp_path / "lake", tmp_path / "home", "--memory=512MiB") as server, ThreadPoolExecutor() as pool:
        done = Event()
        peak = pool.submit(lambda: max(own_memory(server.process) for _ in iter(lambda: done.wait(0.005), True)))
        server.execute("CREATE TABLE t AS SELECT 1 AS id")
        yield server
        done.set()
        assert server.query("SELECT id FROM t") == [(1,)]
        assert peak.result() < 512 * MIB


def ask(server, sql):
    with server.connect(read_timeout=30, max_allowed_packet=2**30) as connection, connection.cursor() as cursor:
        cursor.execute(sql)
        return cursor.fetchall()


def numbers(n):
    return ",".join(map(str, range(n)))


PAST = {
    "statement": (lambda: f"SELECT '{'x' * 300 * MIB}'", "longer than"),
    "parentheses": (lambda: f"SELECT {'(' * 10**6}1{')' * 10**6}", "nests more than"),
    "operators": (lambda: f"SELECT 1{'+1' * 10**5}", "chains more than"),
    "prefixes": (lambda: f"SELECT {'NOT ' * 10**5}1", "more than"),
    "cases": (lambda: f"SELECT {'CASE WHEN 1 THEN ' * 10**4}1{' END' * 10**4}", "nest"),
    "unions": (lambda: "SELECT 1" + " UNION SELECT 1" * 10**5, "more than"),
    "joins": (lambda: "SELECT 1 FROM t" + "".join(f" JOIN t t{n} ON t{n}.id = t.id" for n in range(10**4)), "more than"),
    "list": (lambda: f"DELETE FROM t WHERE id IN ({numbers(5 * 10**6)})", "more than"),
    "type": (lambda: f"CREATE TABLE deep (a {'ARRAY<' * 10**4}INT{'>' * 10**4})", "nests more than"),
}


@pytest.mark.parametrize("name", PAST)
def test_statement_past_a_limit_is_refused(capped, name):
    sql, cause = PAST[name]
    with pytest.raises(pymysql.MySQLError, match=cause):
        ask(capped, sql())


def test_statements_just_below_the_limits_run(capped):
    assert ask(capped, f"SELECT length('{'x' * 30 * MIB}')") == ((30 * MIB,),)
    assert ask(capped, f"SELECT {'(' * 140}1{')' * 140}, 1{'+1' * 2000}") == ((1, 2001),)
    assert ask(capped, f"SELECT count(*) FROM t WHERE id IN ({numbers(200_000)})") == ((1,),)


def test_files_past_a_limit_are_refused(capped):
    rows = pa.table({"text": ["x" * 200 * MIB]})
    pq.write_table(rows, capped.lake / "packed.parquet", compression="zstd", write_statistics=False)
    with pytest.raises(pymysql.MySQLError, match="times its size"):
        ask(capped, "SELECT length(text) FROM parquet.`packed.parquet`")
    with (capped.lake / "footer.parquet").open("wb") as file:
        file.seek(600 * MIB)
        file.write(struct.pack("<I", 500 * MIB) + b"PAR1")
    with pytest.raises(pymysql.MySQLError, match="the footer claims"):
        ask(capped, "SELECT * FROM parquet.`footer.parquet`")


def test_memory_holds_across_queries(capped):
    rows, table = 2_000_000, capped.lake / "wide"
    duckdb.sql(
        f"COPY (SELECT range AS id, md5(range::text) AS text FROM range({rows})) TO '{table}' (FORMAT parquet, PER_THREAD_OUTPUT)"
    )
    convert_to_deltalake(table)
    queries = [
        "SELECT count(*) FROM wide a JOIN wide b USING (text) WHERE a.id = b.id",
        "SELECT count(*) FROM (SELECT text, max(id) FROM wide GROUP BY text) g",
        "SELECT count(*) FROM (SELECT * FROM wide ORDER BY text LIMIT 9999999) s",
    ]
    with ThreadPoolExecutor(18) as pool:
        assert set(pool.map(lambda sql: ask(capped, sql), queries * 6)) == {((rows,),)}
