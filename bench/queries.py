"""SELECT beside DuckDB and Spark on the same files, and the wire beside a MySQL server."""

import os
import statistics
import subprocess
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from bench.engines import named
from bench.lakes import Lakes
from bench.timing import Referee, expect, seconds
from peers import tpch
from peers.mysql import CLIENT, MySQL

Times = dict[str, float]


def race(referee: Referee, contenders: dict[str, Callable[[], object]]) -> Times:
    """Runs the contenders in turns, and returns their medians after a turn to warm up."""
    times: dict[str, list[float]] = {name: [] for name in contenders if name not in referee.without}
    for turn in range(1 + referee.runs):
        for name in times:
            if name != "Spark" or turn < 2:
                start = time.perf_counter()
                contenders[name]()
                times[name].append(time.perf_counter() - start)
    return {name: statistics.median(runs[1:]) for name, runs in times.items()}


def report(title: str, times: Times, targets: dict[str, float]) -> None:
    ours = [seconds(times[name]) if name in times else "" for name in ("wire", "prepared", "dredge sql")]
    peers = {name: times[name] / times["wire"] for name in targets if name in times}
    ratios = [f"{x:.2f}x ({targets[name]:g}x{'' if x >= targets[name] else ', **missed**'})" for name, x in peers.items()]
    theirs = "; ".join(f"{name} {seconds(times[name])}" for name in peers)
    print(f"| {title} | {' | '.join(ours)} | {theirs} | {'; '.join(ratios)} |", flush=True)


def query(referee: Referee, sql: str, on_spark: bool = False) -> Times:
    engines = referee.engines
    expect(tpch.same_rows(engines.server.query(sql), engines.duckdb.sql(sql).fetchall()), True)
    contenders: dict[str, Callable[[], object]] = {name: partial(run, Path()) for name, run in engines.dredge(sql).items()}
    contenders["DuckDB"] = lambda: engines.duckdb.sql(sql).fetchall()
    if on_spark:
        contenders["Spark"] = lambda: engines.spark.sql(sql).collect()
    return race(referee, contenders)


def geometric_mean(all_times: list[Times]) -> Times:
    return {name: statistics.geometric_mean(times[name] for times in all_times) for name in all_times[0]}


def serve(referee: Referee, tables: list[Path]) -> None:
    referee.clear()
    for table in tables:
        referee.copy(table).rename(referee.engines.lake / table.name)
    tpch.attach(referee.engines.duckdb, referee.engines.lake)


def customers(referee: Referee, lakes: Lakes) -> None:
    serve(referee, [lakes.table(), lakes.table("keys_bulk")])
    address = lakes.query("SELECT max_by(c_email_address, hash(c_customer_sk)) FROM {c} WHERE c_email_address NOT NULL")[0][0]
    queries = {
        "Look-up by e-mail": f"SELECT * FROM customer WHERE c_email_address = '{address}'",
        "Semi-join count": "SELECT count(*) FROM customer WHERE c_customer_id IN (SELECT c_customer_id FROM keys_bulk)",
        "GROUP BY": """SELECT c_birth_country, c_birth_year, count(*), avg(c_birth_day) FROM customer
            WHERE c_birth_country IS NOT NULL AND c_birth_year IS NOT NULL GROUP BY 1, 2 ORDER BY 3 DESC, 1, 2 LIMIT 100""",
        "LIKE with COUNT DISTINCT": "SELECT count(DISTINCT c_last_name) FROM customer WHERE c_email_address LIKE '%.edu'",
        "Top-N": "SELECT * FROM customer ORDER BY c_current_addr_sk DESC, c_customer_sk LIMIT 10",
    }
    all_times = [query(referee, sql) for sql in queries.values()]
    for title, times in zip([*queries, "Their geometric mean"], [*all_times, geometric_mean(all_times)], strict=True):
        report(title, times, {"DuckDB": 1})


def decision_support(referee: Referee, lakes: Lakes) -> None:
    serve(referee, list(lakes.made("tpch", lambda folder: tpch.generate(folder, lakes.rows / 6_500_000)).iterdir()))
    for table in referee.engines.lake.glob("[a-z]*") if "Spark" not in referee.without else []:
        referee.engines.spark.sql(f"CREATE OR REPLACE TEMPORARY VIEW {table.name} AS SELECT * FROM {named(table)}")
    all_times = []
    for number, sql in enumerate(tpch.QUERIES, 1):
        all_times.append(query(referee, sql, on_spark=True))
        report(f"TPC-H {number}", all_times[-1], {"DuckDB": 0.2})
    report("TPC-H, geometric mean", geometric_mean(all_times), {"DuckDB": 0.5, "Spark": 3})


SENT_ROWS, ROUND_TRIPS = 5_000_000, 10_000


def wire(referee: Referee, lakes: Lakes) -> None:
    engines, columns = referee.engines, "c_customer_sk, c_customer_id, c_email_address, c_birth_year"
    rows = min(SENT_ROWS, lakes.rows)
    serve(referee, [lakes.table()])
    sql, text = f"SELECT {columns} FROM customer WHERE c_customer_sk <= {rows}", engines.scratch / "rows.tsv"
    engines.duckdb.execute(f"COPY ({sql}) TO '{text}' (DELIMITER '\t', HEADER false, NULL '\\N')")
    for _ in range(10):
        engines.server.execute("ALTER TABLE customer SET TBLPROPERTIES ('note' = 'for the history')")

    def client(port: int, password: str, script: str) -> Callable[[], object]:
        flags = ["--no-defaults", "--quick", "--batch", "--ssl-mode=DISABLED", "--get-server-public-key", "-h127.0.0.1", "-uroot"]
        command, settings = [str(CLIENT), *flags, f"-P{port}", "main"], os.environ | {"MYSQL_PWD": password}
        return lambda: subprocess.run(command, input=script, text=True, env=settings, stdout=subprocess.DEVNULL, check=True)

    with MySQL(engines.scratch / "mysql") as peer, peer.connection.cursor() as cursor:
        cursor.execute("CREATE DATABASE main")
        types = "c_customer_sk INT PRIMARY KEY, c_customer_id VARCHAR(16), c_email_address VARCHAR(60), c_birth_year INT"
        cursor.execute(f"CREATE TABLE main.customer ({types})")
        expect(cursor.execute(f"LOAD DATA LOCAL INFILE '{text}' INTO TABLE main.customer"), rows)
        ours, theirs = (engines.server.port, engines.server.password), (peer.port, "")
        times = race(referee, {"wire": client(*ours, sql), "MySQL": client(*theirs, sql)})
        report(f"Send {rows:,} rows to `mysql`", times, {"MySQL": 1})
        for statement, target in ("SELECT 1", 0.5), ("DESCRIBE HISTORY customer LIMIT 10", 0.05):
            script, baseline = f"{statement};\n" * ROUND_TRIPS, "SELECT 1;\n" * ROUND_TRIPS
            times = race(referee, {"wire": client(*ours, script), "MySQL's SELECT 1": client(*theirs, baseline)})
            report(f"{ROUND_TRIPS:,} times `{statement}`", times, {"MySQL's SELECT 1": target})


WORKS = {"select": customers, "tpch": decision_support, "wire": wire}
