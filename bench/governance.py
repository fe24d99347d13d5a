"""What masks cost, how retention drops a month, and PSEUDONYMIZE beside the same steps in Spark."""

import shutil
from functools import partial
from pathlib import Path

import pymysql
from deltalake import write_deltalake

from bench.engines import named
from bench.lakes import Lakes
from bench.queries import race, report, serve
from bench.timing import Referee, Rivals, Work, data_files, expect, row_count

MASKED_QUERY = """SELECT c_birth_country, count(*), count(c_last_name), max(c_email_address), avg(c_birth_day) FROM customer
    WHERE c_birth_year > 1950 GROUP BY 1"""


def masks(referee: Referee, lakes: Lakes) -> None:
    server = referee.engines.server
    serve(referee, [lakes.table()])
    server.execute(
        "ALTER TABLE customer ALTER c_email_address SET TAGS ('pii' = 'email'), ALTER c_last_name SET TAGS ('pii' = 'name')"
    )
    grants = {"masked": [], "granted": ["PII email TO granted", "PII name TO granted"]}
    for user in grants:
        server.execute(f"CREATE USER IF NOT EXISTS {user} IDENTIFIED BY '{server.password}'")
        for grant in f"SELECT ON main.* TO {user}", *grants[user]:
            server.execute(f"GRANT {grant}")

    def run(cursor: pymysql.cursors.Cursor) -> None:
        cursor.execute(MASKED_QUERY)

    for user in grants:
        with server.connect(user, ssl={"verify_mode": False}) as theirs, server.connect(ssl={"verify_mode": False}) as roots:
            times = race(referee, {"wire": partial(run, theirs.cursor()), "as root": partial(run, roots.cursor())})
            report(f"GROUP BY over tagged columns, {user}", times, {"as root": 0.95})


def month(referee: Referee, lakes: Lakes) -> None:
    dated = "SELECT *, (date_trunc('month', today()) - to_months(1 + c_customer_sk % 37))::date AS month FROM {c}"
    table, server = referee.copy(None), referee.engines.server
    write_deltalake(table, lakes.query(dated), partition_by="month")
    server.execute(f"ALTER TABLE {named(table)} SET RETENTION 37 MONTHS ON month")
    deleted = server.query(f"ENFORCE RETENTION FOR {named(table)}")[0]
    print(f"| Drop the oldest of 37 months: {deleted[2]:,} rows; {deleted[5].split('; ')[1]} | | | | | |", flush=True)
    shutil.rmtree(table)


def pseudonymize(referee: Referee, lakes: Lakes) -> None:
    engines, moved = referee.engines, ["c_first_name", "c_last_name", "c_email_address"]
    referee.clear()

    def spark(table: Path) -> None:
        lookup, tokens = "{t-lookup}", ", ".join(f"{name} = IF(t.{name} IS NULL, NULL, l.token)" for name in moved)
        for step in (
            f"CREATE TABLE {lookup} USING delta AS SELECT uuid() AS token, c_customer_id, {', '.join(moved)} FROM {{t}}",
            f"MERGE INTO {{t}} t USING {lookup} l ON t.c_customer_id = l.c_customer_id "
            f"WHEN MATCHED THEN UPDATE SET c_customer_id = l.token, {tokens}",
            "VACUUM {t} RETAIN 0 HOURS",
        ):
            engines.on_spark(step)(table)

    def check(table: Path) -> None:
        addresses = f"SELECT count(*), count(*) FILTER (c_email_address LIKE '%@%') FROM read_parquet({data_files(table)})"
        expect(engines.duckdb.sql(addresses).fetchall(), [(lakes.rows, 0)])
        lookup = table.with_name(f"{table.name}-lookup")
        expect(row_count(lookup), lakes.rows)
        shutil.rmtree(lookup)

    sql = f"PSEUDONYMIZE TABLE {{t}} ({', '.join(moved)}) BY c_customer_id INTO {{t-lookup}} RETAIN 0 HOURS"
    referee.run(Work("PSEUDONYMIZE four columns", lakes.table(), sql, [Rivals(3, {"Spark": spark})], check))


WORKS = {"masks": masks, "month": month, "pseudonymize": pseudonymize}
