"""ERASE and FIND SUBJECT on a lake of twenty tables: customers, and nineteen that name them by id or by address."""

import shutil
from pathlib import Path

import duckdb
import pyarrow.parquet as pq
from deltalake import DeltaTable, convert_to_deltalake

from bench.lakes import Lakes
from bench.timing import Referee, Rivals, Work, data_files, expect, row_count
from bench.writes import SNAPPY

SUBJECTS, TABLES = 1000, 20
KINDS = {"c_customer_id": "customer_id", "c_email_address": "email"}


def key_of(table: Path) -> str:
    return list(KINDS)[int(table.name[1:]) % 2]


def write(lakes: Lakes, lake: Path) -> None:
    """Each of the nineteen has about three in ten of the customers, in two files."""
    shutil.copytree(lakes.table(), lake / "customer")
    for table in (lake / f"t{n}" for n in range(1, TABLES)):
        table.mkdir()
        [other_key] = set(KINDS) - {key_of(table)}
        for half in range(2):
            chosen = f"hash(c_customer_sk, '{table.name}') % 100 < 31 AND c_customer_sk % 2 = {half}"
            pq.write_table(lakes.query(f"SELECT * EXCLUDE {other_key} FROM {{c}} WHERE {chosen}"), table / f"part-{half}.parquet")
        convert_to_deltalake(table)


def erasure(referee: Referee, lakes: Lakes) -> None:
    source, engines = lakes.made("erasure", lambda lake: write(lakes, lake)), referee.engines
    referee.clear()
    everyone = "SELECT c_email_address FROM {c} WHERE c_email_address NOT NULL ORDER BY hash(c_customer_sk, 5)"
    addresses = tuple(lakes.query(f"{everyone} LIMIT {SUBJECTS}")[0].to_pylist())

    def facts(lake: Path) -> list[Path]:
        return sorted(lake.glob("t*"))

    def tag(lake: Path) -> None:
        for table in lake / "customer", *facts(lake):
            columns = KINDS if table.name == "customer" else [key_of(table)]
            changes = [f"ALTER COLUMN {column} SET TAGS ('identifier' = '{KINDS[column]}')" for column in columns]
            engines.server.execute(f"ALTER TABLE delta.`{table}` SET TAGS ('identity' = 'true'), {', '.join(changes)}")

    def keys_in(lake: Path) -> dict[str, tuple[str, ...]]:
        found = f"SELECT c_customer_id FROM read_parquet({data_files(lake / 'customer')}) WHERE c_email_address IN {addresses}"
        return {"c_customer_id": tuple(row[0] for row in engines.duckdb.sql(found).fetchall()), "c_email_address": addresses}

    def delta_rs(lake: Path) -> None:
        keys = keys_in(lake)
        for folder, key in (lake / "customer", "c_customer_id"), *((table, key_of(table)) for table in facts(lake)):
            table = DeltaTable(folder)
            table.delete(f"{key} IN {keys[key]}", SNAPPY)
            table.vacuum(retention_hours=0, dry_run=False, enforce_retention_duration=False, full=True)
            table.create_checkpoint()
            table.cleanup_metadata()

    def count_rows(lake: Path, matching: dict[str, tuple[str, ...]], connection: duckdb.DuckDBPyConnection) -> int:
        """Counts as ERASE matches: an address in any letter case."""
        conditions = {
            "c_customer_id": f"c_customer_id IN {matching['c_customer_id']}",
            "c_email_address": f"lower(trim(c_email_address)) IN {matching['c_email_address']}",
        }
        scans = [f"SELECT 1 FROM '{table}/*.parquet' WHERE {conditions[key_of(table)]}" for table in facts(lake)]
        scans.append(f"SELECT 1 FROM '{lake}/customer/*.parquet' WHERE {' OR '.join(conditions.values())}")
        return len(connection.sql(" UNION ALL ".join(scans)).fetchall())

    doomed = count_rows(source, keys_in(source), engines.duckdb)
    remaining = sum(map(row_count, source.iterdir())) - doomed

    def erased(lake: Path) -> None:
        expect(sum(map(row_count, lake.iterdir())), remaining)
        expect(engines.server.query("SELECT * FROM dredge.erasures WHERE status <> 'complete'"), [])

    def duckdb_scan(lake: Path) -> None:
        expect(count_rows(lake, keys_in(lake), engines.duckdb), doomed)

    def found(_: Path) -> None:
        places = engines.server.query(f"FIND SUBJECT email IN {addresses}")
        expect(sum(row[3] for row in places if row[1] == "live rows"), doomed)

    gigabytes = sum(file.stat().st_size for file in source.rglob("*.parquet")) / 1e9
    title, sql = f"ERASE 1,000 subjects from 20 tables, {gigabytes:.1f} GB", f"ERASE SUBJECT email IN {addresses} RETAIN 0 HOURS"
    referee.run(Work(title, source, sql, [Rivals(3, {"delta-rs": delta_rs})], erased, prepare=tag))
    title, sql = "FIND the same subjects", f"FIND SUBJECT email IN {addresses}"
    referee.run(Work(title, source, sql, [Rivals(1, {"DuckDB": duckdb_scan})], found, prepare=tag))


WORKS = {"erase": erasure}
