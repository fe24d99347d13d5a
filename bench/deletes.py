"""DELETE by a table of keys, on tables of many shapes."""

import shutil
from collections.abc import Callable
from pathlib import Path

import polars as pl
import pyarrow.parquet as pq
from deltalake import DeltaTable, WriterProperties

from bench.engines import Contender, named
from bench.lakes import Lakes
from bench.timing import Referee, Rivals, Work, data_files, expect, row_count, size

ID = ["c_customer_id"]


def statement(keys: Path, on: list[str]) -> str:
    return f"DELETE FROM {{t}} WHERE ({', '.join(on)}) IN (SELECT {', '.join(on)} FROM {named(keys)})"


def by_keys(referee: Referee, title: str, table: Path, keys: Path, on: list[str] = ID, sparse: bool = False) -> None:
    engines, keys = referee.engines, referee.copy(keys)
    files, key_files = data_files(table), data_files(keys)
    zstd = pq.read_metadata(files[0]).row_group(0).column(0).compression == "ZSTD"
    partitions = DeltaTable(table).metadata().partition_columns
    survivors = f"FROM read_parquet({files}) t ANTI JOIN read_parquet({key_files}) k USING ({', '.join(on)})"
    [(remaining,)] = engines.duckdb.sql(f"SELECT count(*) {survivors}").fetchall()
    matches = " AND ".join(f"t.{column} = k.{column}" for column in on)

    def duckdb(copy: Path) -> None:
        layout = f"PARTITION_BY ({', '.join(partitions)})" if partitions else "PER_THREAD_OUTPUT"
        engines.duckdb.execute(
            f"COPY (SELECT t.* {survivors}) TO '{copy}/bare' (FORMAT parquet, CODEC {'zstd' if zstd else 'snappy'}, {layout})"
        )

    def polars(copy: Path) -> None:
        rows = pl.scan_parquet(files, hive_partitioning=bool(partitions)).join(pl.scan_parquet(key_files), on=on, how="anti")
        to = pl.PartitionBy(copy / "bare", key=partitions, include_key=False) if partitions else copy / "bare/all.parquet"
        rows.sink_parquet(to, compression="zstd" if zstd else "snappy", maintain_order=False, mkdir=True)

    def delta_rs(copy: Path) -> None:
        source, writer = pq.read_table(key_files, columns=on), WriterProperties(compression="ZSTD" if zstd else "SNAPPY")
        if sparse:
            DeltaTable(copy).delete(f"{on[0]} IN {tuple(source[0].to_pylist())}", writer)
        else:
            DeltaTable(copy).merge(source, matches, "k", "t", writer_properties=writer).when_matched_delete().execute()

    spark = engines.on_spark(f"MERGE INTO {{t}} t USING {named(keys)} k ON {matches} WHEN MATCHED THEN DELETE")
    share = size(table) * remaining / row_count(table)
    rivals = [
        Rivals(4 if sparse else 2, {"DuckDB": duckdb, "Polars": polars}),
        Rivals(5 if sparse else 3, {"delta-rs": delta_rs, "Spark": spark}),
    ]
    referee.run(
        Work(
            title,
            table,
            statement(keys, on),
            rivals,
            check=lambda copy: expect(row_count(copy), remaining),
            remark=lambda copy: f" (size {size(copy) / share - 1:+.1%})",
        )
    )


def one_key(referee: Referee, lakes: Lakes) -> None:
    file = lakes.files()[len(lakes.files()) // 2]
    key = pq.read_table(file, columns=["c_customer_sk"])[0][-1000].as_py()

    def check(copy: Path) -> None:
        expect(row_count(copy), lakes.rows - (not (copy / "copied").exists()))

    copier: Contender = lambda copy: shutil.copyfile(file, copy / "copied")  # noqa: E731
    sql = f"DELETE FROM {{t}} WHERE c_customer_sk = {key}"
    referee.run(Work("Delete one key", lakes.table(), sql, [Rivals(0.5, {"copying its file": copier})], check))


def shape(title: str, table: Callable[[Lakes], Path], on: list[str] = ID) -> Callable[[Referee, Lakes], None]:
    return lambda referee, lakes: by_keys(referee, title, table(lakes), lakes.table("keys_bulk"), on)


def sparse(referee: Referee, lakes: Lakes) -> None:
    by_keys(referee, "Delete 100 scattered keys", lakes.table(), lakes.table("keys_sparse"), sparse=True)


def written_by_spark(referee: Referee, lakes: Lakes) -> None:
    def write(folder: Path) -> None:
        referee.engines.spark.read.format("delta").load(str(lakes.table())).write.save(str(folder), "delta")

    by_keys(referee, "Delete 10%, written by Spark", lakes.made("spark", write), lakes.table("keys_bulk"))


NESTED = """c_customer_sk, c_customer_id,
    {'title': c_salutation, 'first': c_first_name, 'last': c_last_name} AS name,
    {'day': c_birth_day, 'month': c_birth_month, 'place': {'year': c_birth_year, 'country': c_birth_country}} AS birth,
    [c_current_cdemo_sk, c_current_hdemo_sk, c_current_addr_sk][:c_customer_sk % 4] AS links,
    MAP {'home': c_email_address, 'flag': c_preferred_cust_flag} AS contacts"""

WIDE_KINDS = ["(hash(c_customer_sk, {0}) % 1000)::int", "hash(c_customer_sk, {0}) / 1e9", "c_last_name || {0}"]
WIDE = "*, " + ", ".join(f"{WIDE_KINDS[i % 3].format(i)} AS extra_{i}" for i in range(182))

WORKS: dict[str, Callable[[Referee, Lakes], None]] = {
    "bulk": shape("Delete 10% by key table", Lakes.table),
    "sparse": sparse,
    "one": one_key,
    "small": lambda referee, lakes: shape("Delete 10%, 1% of the size", Lakes.table)(referee, lakes.times(0.01)),
    "spark": written_by_spark,
    "zstd": shape("Delete 10%, zstd", lambda lakes: lakes.reshaped("zstd", codec="zstd")),
    "nested": shape("Delete 10%, nested", lambda lakes: lakes.reshaped("nested", NESTED)),
    "wide": shape("Delete 10%, 200 columns", lambda lakes: lakes.reshaped("wide", WIDE, share=16)),
    "integer": shape("Delete 10%, integer key", Lakes.table, ["c_customer_sk"]),
    "composite": shape("Delete 10%, composite key", Lakes.table, ["c_customer_sk", "c_customer_id"]),
    "partitioned": shape("Delete 10%, 10,000 files in 100 partitions", lambda lakes: lakes.scattered(10_000, 100)),
    "single": lambda referee, lakes: shape("Delete 10%, one 2 GB file", Lakes.single_file)(referee, lakes.times(6)),
}
