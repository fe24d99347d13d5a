"""MySQL and DuckDB judge the answers to queries."""

import os
import subprocess

import duckdb

from peers import ROOT, tpch
from peers.mysql import MySQL


def test_scripts_and_random_queries_agree_with_mysql(tmp_path):
    with MySQL(tmp_path) as mysql:
        command = ["go", "test", "-count=1", "-v", "./sqltests", "-run", "TestRandomQueries|TestScripts/mysql_", "-queries=3000"]
        settings = {"DREDGE_MYSQL": f"127.0.0.1:{mysql.port}"}
        tests = subprocess.run(command, cwd=ROOT, env=os.environ | settings, capture_output=True, text=True)
    assert tests.returncode == 0, tests.stdout + tests.stderr
    for script in ("queries", "accounts", "transactions"):
        assert f"PASS: TestScripts/mysql_{script}/MySQL" in tests.stdout


def test_tpch_agrees_with_duckdb(dredge):
    tpch.generate(dredge.lake, 0.1)
    judge = duckdb.connect()
    tpch.attach(judge, dredge.lake)
    assert len(tpch.QUERIES) == 22
    for query in tpch.QUERIES:
        theirs = judge.sql(query).fetchall()
        assert theirs
        assert tpch.same_rows(dredge.query(query), theirs), query
        assert "go-mysql-server" not in str(dredge.query(f"EXPLAIN {query}"))
