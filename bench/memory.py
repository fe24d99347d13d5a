"""Time and peak memory at ten times the size. Each statement gets a new server."""

import shutil
import time

from bench import deletes, writes
from bench.engines import named, spelled
from bench.lakes import Lakes
from bench.timing import Referee, row_count, seconds
from peers.dredge import Server

MEMORY = "1GiB"


def large(referee: Referee, lakes: Lakes) -> None:
    print(f"\n| Work, with `--memory {MEMORY}` | Rows | Time | Peak memory | Rows left |\n| --- | --- | --- | --- | --- |")
    for sized in lakes, lakes.times(10):
        statements = {
            "Delete 10%": deletes.statement(referee.copy(sized.table("keys_bulk")), deletes.ID),
            "MERGE 10%": writes.upsert(referee.copy(writes.upserts(sized, sized.rows // 10))),
            "UPDATE all": writes.HASH_ADDRESSES,
            "ZORDER BY three columns": f"OPTIMIZE {{t}} ZORDER BY ({', '.join(writes.THREE_COLUMNS)})",
            "CREATE TABLE AS SELECT": f"CREATE OR REPLACE TABLE {{t}} AS SELECT * FROM {named(referee.copy(sized.table()))}",
        }
        for title, sql in statements.items():
            table = referee.copy(sized.table())
            with Server(referee.engines.lake, referee.engines.scratch / "measured", "--memory", MEMORY) as server:
                start = time.perf_counter()
                server.execute(spelled(sql, table))
                elapsed, peak = time.perf_counter() - start, server.peak_memory()
            print(f"| {title} | {sized.rows:,} | {seconds(elapsed)} | {peak >> 20} MiB | {row_count(table):,} |", flush=True)
            shutil.rmtree(table)
