"""What other programs see in a lake."""

import subprocess
import sys
from collections import Counter

import pyarrow as pa
from deltalake import DeltaTable, QueryBuilder

from peers import SHARED
from peers.dredge import BINARY


def named(path):
    """Returns a table's name in the SQL of both Spark and Dredge."""
    return f"delta.`{path}`"


def spark_rows(spark, sql):
    return Counter(tuple(row) for row in spark.sql(sql).collect())


def delta_rs_rows(path, sql, options=None):
    found = pa.table(QueryBuilder().register("t", DeltaTable(path, storage_options=options)).execute(sql).read_all())
    return Counter(zip(*found.to_pydict().values(), strict=True))


def residue(folder, *values):
    """Returns the places under a folder that still store any of the values."""
    search = subprocess.run([sys.executable, SHARED / "tools/residue.py", folder, *values], capture_output=True, text=True)
    assert not search.stderr
    return search.stdout.splitlines() if search.returncode else []


def assert_sound(lake):
    check = subprocess.run([BINARY, "check", "--lake", lake], capture_output=True, text=True)
    assert check.returncode == 0, check.stdout + check.stderr
