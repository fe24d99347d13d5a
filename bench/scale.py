"""Deletes in an object store and through Spark, and planning over a million files."""

import json
import statistics
import subprocess
import time
import urllib.request
from collections.abc import Callable
from functools import partial
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from deltalake import DeltaTable, WriterProperties
from pyspark.sql import SparkSession

import peers.spark
from bench.lakes import Lakes
from bench.timing import Referee, data_files, expect, row_count, seconds
from peers import ROOT
from peers.cluster import Cluster
from peers.dredge import BINARY, Server
from peers.stores import MinIO, Service, delta_rs_options, free_port

DELETE = "DELETE FROM {t} WHERE c_customer_id IN (SELECT c_customer_id FROM {k})"
MERGE = """MERGE INTO delta.`s3a://lake/{t}` t USING delta.`s3a://lake/{k}` k
ON t.c_customer_id = k.c_customer_id WHEN MATCHED THEN DELETE"""


class Proxy(Service):
    def __init__(self, home: Path, store: Service, delay: str) -> None:
        port = free_port()
        flags = [f"-listen=127.0.0.1:{port}", f"-store={store.endpoint.removeprefix('http://')}", f"-delay={delay}"]
        self.start(port, home / "proxy.log", [ROOT / "bin/proxy", *flags])

    def traffic(self) -> str:
        requests, read, written = map(int, urllib.request.urlopen(f"{self.endpoint}/_counts").read().split())
        return f"{requests} requests, {read / 1e6:.0f} MB down, {written / 1e6:.0f} MB up"


class Bucket:
    """A lake in MinIO, in which each run gets a table of its own."""

    def __init__(self, referee: Referee, minio: MinIO, lakes: Lakes) -> None:
        self.referee, self.minio, self.lakes = referee, minio, lakes
        minio.bucket("lake")
        for keys in "keys_bulk", "keys_sparse":
            minio.upload(lakes.table(keys), "lake", keys)

    def time(self, contender: Callable[[str], object], keys: str, proxy: Proxy | None = None) -> tuple[float, str]:
        table, client = f"t{next(self.referee.serial)}", self.minio.client
        self.minio.upload(self.lakes.table(), "lake", table)
        subprocess.run("sync", check=True)
        traffic = proxy.traffic if proxy else str
        traffic()
        start = time.perf_counter()
        contender(table)
        measured = time.perf_counter() - start, traffic()
        left = DeltaTable(f"s3://lake/{table}", storage_options=delta_rs_options(self.minio.endpoint)).get_add_actions()
        expect(sum(pa.table(left)["num_records"].to_pylist()), self.lakes.rows - row_count(self.lakes.table(keys)))
        client.delete_objects(
            Bucket="lake", Delete={"Objects": [{"Key": v["Key"]} for v in self.minio.versions("lake", table + "/")]}
        )
        return measured


def new_spark(referee: Referee, endpoint: str, **settings: str) -> SparkSession:
    referee.engines.stop_spark()
    return peers.spark.start(referee.engines.scratch / "spark", "8g", **peers.spark.s3_settings(endpoint) | settings)


def close(spark: SparkSession) -> None:
    """Also drops Hadoop's connections, which would outlive the session with their endpoint."""
    spark.sparkContext._jvm.org.apache.hadoop.fs.FileSystem.closeAll()  # type: ignore[union-attr]
    spark.stop()


def ratio(times: float, target: float) -> str:
    return f"{times:.1f}x ({target:g}x{'' if times >= target else ', **missed**'})"


def deletes(bucket: Bucket, endpoint: str, proxy: Proxy | None, spark: SparkSession | None, title: str, keys: str) -> None:
    referee, url = bucket.referee, f"s3://lake?endpoint={endpoint}"

    def delta_rs(table: str) -> None:
        target = DeltaTable(f"s3://lake/{table}", storage_options=delta_rs_options(endpoint))
        writer = WriterProperties(compression="SNAPPY")
        source = pq.read_table(data_files(bucket.lakes.table(keys)), columns=["c_customer_id"])
        if keys == "keys_sparse":
            target.delete(f"c_customer_id IN {tuple(source[0].to_pylist())}", writer)
        else:
            merge = target.merge(source, "t.c_customer_id = k.c_customer_id", "k", "t", writer_properties=writer)
            merge.when_matched_delete().execute()

    with Server(url, referee.engines.scratch / "home-s3") as server:
        command: list[str | Path] = [BINARY, "sql", "--lake", url, "--state", server.state, "-e"]
        contenders: dict[str, Callable[[str], object]] = {
            "wire": lambda t: server.execute(DELETE.format(t=t, k=keys)),
            "dredge sql": lambda t: subprocess.check_output([*command, DELETE.format(t=t, k=keys)]),
            "delta-rs": delta_rs,
        }
        turns = [{name: bucket.time(run, keys, proxy) for name, run in contenders.items()} for _ in range(1 + referee.runs)]
    results = {name: (statistics.median(turn[name][0] for turn in turns[1:]), turns[-1][name][1]) for name in contenders}
    if spark:
        for _ in "cold", "warm":
            results["Spark"] = bucket.time(lambda t: spark.sql(MERGE.format(t=t, k=keys)).collect(), keys, proxy)
    cells = {name: seconds(took) + (f" ({traffic})" if traffic else "") for name, (took, traffic) in results.items()}
    rivals = [name for name in results if name in ("delta-rs", "Spark")]
    best = min(results[name][0] for name in rivals) / results["wire"][0]
    where = "MinIO, 30 ms a request" if proxy else "MinIO"
    theirs = ", ".join(f"{name} {cells[name]}" for name in rivals)
    ours = f"{cells['wire']} | | {seconds(results['dredge sql'][0])}"
    print(f"| {title}, {where} | {ours} | {theirs} | {ratio(best, 3)} |", flush=True)


def object_store(referee: Referee, lakes: Lakes) -> None:
    home = referee.engines.scratch / "minio"
    with MinIO(home) as minio, Proxy(home, minio, "30ms") as proxy:
        bucket = Bucket(referee, minio, lakes)
        for endpoint, counter in (minio.endpoint, None), (proxy.endpoint, proxy):
            spark = None if "Spark" in referee.without else new_spark(referee, endpoint)
            deletes(bucket, endpoint, counter, spark, "Delete 10%", "keys_bulk")
            deletes(bucket, endpoint, counter, spark, "Delete 100 scattered keys", "keys_sparse")
            if spark:
                close(spark)


def cluster(referee: Referee, lakes: Lakes) -> None:
    home, lakes = referee.engines.scratch / "cluster", lakes.times(10)
    with MinIO(home / "minio") as minio, Cluster(home / "spark", memory="6g") as nodes:
        bucket, times = Bucket(referee, minio, lakes), {}
        with Server(f"s3://lake?endpoint={minio.endpoint}", home / "dredge", *nodes.flags()) as server:
            for when in "never", "always":
                server.execute(f"SET dredge_spark = '{when}'")
                times[when], _ = bucket.time(lambda t: server.execute(DELETE.format(t=t, k="keys_bulk")), "keys_bulk")
        settings = {"spark.master": nodes.url, "spark.executor.memory": "6g", "spark.executor.extraClassPath": peers.spark.JARS}
        spark = new_spark(referee, minio.endpoint, **settings | {"spark.sql.shuffle.partitions": "32"})
        theirs, _ = bucket.time(lambda t: spark.sql(MERGE.format(t=t, k="keys_bulk")).collect(), "keys_bulk")
        close(spark)
    title = f"Delete 10% of {lakes.rows:,} rows in MinIO, through Spark (without it, {seconds(times['never'])})"
    print(
        f"| {title} | {seconds(times['always'])} | | | Spark {seconds(theirs)} | {ratio(theirs / times['always'], 3)} |",
        flush=True,
    )


def write_log(table: Path, files: int) -> None:
    """Has delta-rs checkpoint a log of files that are not there. Each has statistics on eight columns."""
    columns = [f"c{n}" for n in range(8)]
    schema = {"type": "struct", "fields": [{"name": c, "type": "long", "nullable": True, "metadata": {}} for c in columns]}
    metadata = {"id": "1", "format": {"provider": "parquet", "options": {}}, "partitionColumns": [], "configuration": {}}
    (table / "_delta_log").mkdir()
    with (table / "_delta_log" / f"{0:020}.json").open("w") as log:
        print(json.dumps({"protocol": {"minReaderVersion": 1, "minWriterVersion": 2}}), file=log)
        print(json.dumps({"metaData": metadata | {"schemaString": json.dumps(schema)}}), file=log)
        for n in range(files):
            values = {"minValues": n * 10**6, "maxValues": n * 10**6 + 10**5, "nullCount": 0}
            bounds = {name: dict.fromkeys(columns, value) for name, value in values.items()}
            stats = json.dumps({"numRecords": 10**5} | bounds, separators=(",", ":"))
            add = {
                "path": f"part-{n:036}.snappy.parquet",
                "partitionValues": {},
                "size": 10**8,
                "modificationTime": 1,
                "dataChange": True,
            }
            print(json.dumps({"add": add | {"stats": stats}}), file=log)
    DeltaTable(table).create_checkpoint()


def planning(referee: Referee, lakes: Lakes) -> None:
    keys = ", ".join(str(n * 10**8 + 5 * 10**5) for n in range(1000))  # between the files' ranges
    for files in 10_000, 100_000, 1_000_000:
        table = lakes.made(f"log-{files}", partial(write_log, files=files))
        with Server(table.parent, referee.engines.scratch / f"home-{files}", "--query-log-days=0") as server:
            start = time.perf_counter()
            expect(server.query(f"EXPLAIN DELETE FROM `{table.name}` WHERE c3 IN ({keys})")[0][1:3], (files, 0))
            took, peak = time.perf_counter() - start, server.peak_memory() / 2**30
        verdict = f"{peak:.2f} GiB (2 GiB{'' if peak < 2 else ', **missed**'})"
        print(f"| Read a log of {files:,} files, and prune them by 1,000 keys | {seconds(took)} | | | | {verdict} |", flush=True)


WORKS = {"s3": object_store, "planning": planning}
