"""TPC-H's tables, from tpchgen, and its queries, with the specification's validation parameters."""

import subprocess
import sys
from decimal import Decimal
from math import isclose
from pathlib import Path
from typing import Any

import duckdb
from deltalake import convert_to_deltalake

QUERIES = [query.strip() for query in Path(__file__).with_suffix(".sql").read_text().split(";")[:-1]]


def generate(database: Path, scale: float) -> None:
    tool = Path(sys.executable).with_name("tpchgen-cli")
    subprocess.run([tool, "parquet", f"--scale-factor={scale}", f"--output-dir={database}", "--quiet"], check=True)
    for file in list(database.glob("*.parquet")):
        (database / file.stem).mkdir()
        file.rename(database / file.stem / file.name)
        convert_to_deltalake(database / file.stem)


def attach(connection: duckdb.DuckDBPyConnection, database: Path) -> None:
    for table in database.iterdir():
        connection.execute(f"CREATE OR REPLACE VIEW {table.name} AS FROM '{table}/*.parquet'")


def same_value(ours: object, theirs: object) -> bool:
    """DuckDB divides in floating point, where MySQL rounds to four more places than the dividend has."""
    if isinstance(ours, Decimal) and isinstance(theirs, float):
        return isclose(ours, theirs, rel_tol=1e-12, abs_tol=0.51 * 10 ** int(ours.as_tuple().exponent))
    return ours == theirs


def same_rows(ours: list[tuple[Any, ...]], theirs: list[tuple[Any, ...]]) -> bool:
    return len(ours) == len(theirs) and all(all(map(same_value, a, b)) for a, b in zip(ours, theirs, strict=True))
