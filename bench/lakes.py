"""The benchmarks' inputs. Other people's writers make them, once."""

import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
from deltalake import Field, Schema, convert_to_deltalake, write_deltalake
from deltalake.schema import PrimitiveType

from peers import SHARED


def arrow(query: str) -> pa.Table:
    rows = duckdb.sql(query)
    assert rows is not None
    return rows.to_arrow_table()


class Lakes:
    def __init__(self, cache: Path, rows: int, seed: int) -> None:
        self.cache, self.rows, self.seed = cache, rows, seed
        self.folder = cache / f"{rows}-{seed}"

    def times(self, factor: float) -> "Lakes":
        return Lakes(self.cache, int(self.rows * factor), self.seed)

    def made(self, name: str, make: Callable[[Path], object]) -> Path:
        """Returns a folder of the cache, and makes it if it is missing."""
        folder = self.folder / name
        if not folder.exists():
            unfinished = folder.with_name(name + "-unfinished")
            subprocess.run(["rm", "-rf", unfinished], check=True)
            unfinished.mkdir(parents=True)
            make(unfinished)
            unfinished.rename(folder)
        return folder

    def table(self, name: str = "customer") -> Path:
        """Returns customer, keys_bulk or keys_sparse."""

        def generate(lake: Path) -> None:
            subprocess.run([sys.executable, SHARED / "tools/gen_customers.py", lake, str(self.rows), str(self.seed)], check=True)

        return self.made("generated", generate) / "gdpr" / name

    def files(self) -> list[Path]:
        return sorted(self.table().glob("*.parquet"))

    def query(self, sql: str) -> pa.Table:
        """Runs a query in which {c} is the customer table."""
        return arrow(sql.replace("{c}", f"'{self.table()}/*.parquet'"))

    def selected(self, name: str, sql: str) -> Path:
        return self.made(name, lambda folder: write_deltalake(folder, self.query(sql)))

    def reshaped(self, name: str, columns: str = "*", codec: str = "snappy", share: int = 1) -> Path:
        """Returns the first of every `share` customers, file for file, with other columns or another codec."""

        def write(folder: Path) -> None:
            for file in self.files():
                rows = arrow(f"SELECT {columns} FROM '{file}' WHERE c_customer_sk % {share} = 0")
                pq.write_table(rows, folder / file.name, compression=codec)
            convert_to_deltalake(folder)

        return self.made(name, write)

    def scattered(self, files: int, partitions: int = 0) -> Path:
        """Returns the customers in many files of equal size."""

        def write(folder: Path) -> None:
            rows, each = self.query("FROM {c}"), self.rows // files
            for i in range(files):
                parent = folder / f"region={i % partitions}" if partitions else folder
                parent.mkdir(exist_ok=True)
                pq.write_table(rows.slice(i * each, each), parent / f"part-{i:05}.parquet")
            if partitions:
                convert_to_deltalake(
                    folder, partition_by=Schema([Field("region", PrimitiveType("integer"))]), partition_strategy="hive"
                )
            else:
                convert_to_deltalake(folder)

        return self.made(f"scattered-{files}", write)

    def single_file(self) -> Path:
        def write(folder: Path) -> None:
            with pq.ParquetWriter(folder / "all.parquet", pq.read_schema(self.files()[0])) as writer:
                for file in self.files():
                    writer.write_table(pq.read_table(file))
            convert_to_deltalake(folder)

        return self.made("single", write)
