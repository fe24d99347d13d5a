"""A table with a long history: 10,000 commits that added 100,000 files and removed a tenth of them."""

import json
import os
import shutil
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from deltalake import DeltaTable

from bench.lakes import Lakes
from bench.timing import Referee, Rivals, Work, expect

COMMITS, FILES_PER_COMMIT, LAST_CHECKPOINT = 10_000, 10, 9_950
LIVE = COMMITS * (FILES_PER_COMMIT - 1)
LONG_AGO = 1_600_000_000


def write(table: Path) -> None:
    DeltaTable.create(table, pa.schema([("id", pa.int64())]))
    for version in range(1, COMMITS + 1):
        actions = []
        for i in range((version - 1) * FILES_PER_COMMIT, version * FILES_PER_COMMIT):
            file = table / f"part-{i:06}.parquet"
            pq.write_table(pa.table({"id": [i]}), file)
            os.utime(file, (LONG_AGO, LONG_AGO))
            stats = json.dumps({"numRecords": 1, "minValues": {"id": i}, "maxValues": {"id": i}, "nullCount": {"id": 0}})
            common = {"path": file.name, "partitionValues": {}, "size": file.stat().st_size, "dataChange": True}
            actions.append({"add": common | {"modificationTime": LONG_AGO * 1000, "stats": stats}})
        if version > COMMITS - 1_000:
            first = (COMMITS - version) * FILES_PER_COMMIT
            for i in range(first, first + FILES_PER_COMMIT):
                gone = {"path": f"part-{i:06}.parquet", "dataChange": True, "deletionTimestamp": LONG_AGO * 1000}
                actions.append({"remove": gone})
        (table / f"_delta_log/{version:020}.json").write_text("".join(json.dumps(action) + "\n" for action in actions))
    DeltaTable(table, version=LAST_CHECKPOINT).create_checkpoint()


def opening(referee: Referee, lakes: Lakes) -> None:
    table = lakes.made("history", write)
    server = referee.engines.server
    rivals = Rivals(2, {"delta-rs": lambda copy: expect(DeltaTable(copy).count(), LIVE)})

    def check(copy: Path) -> None:
        expect(server.query(f"SELECT count(*) FROM {copy.name}"), [(LIVE,)])

    referee.run(Work("Open 100,000 files, 10,000 commits", table, "SELECT count(*) FROM {t}", [rivals], check))

    opened = {}

    def open_then_commit(copy: Path) -> None:
        check(copy)
        opened[copy] = DeltaTable(copy)
        (copy / f"_delta_log/{COMMITS + 1:020}.json").write_text('{"commitInfo":{}}\n')

    def refresh(copy: Path) -> None:
        opened[copy].update_incremental()
        expect(opened[copy].count(), LIVE)

    again = Work("The same, after one more commit", table, "SELECT count(*) FROM {t}", [Rivals(2, {"delta-rs": refresh})], check)
    again.prepare = open_then_commit
    referee.run(again)


def vacuum(referee: Referee, lakes: Lakes) -> None:
    def delta_rs(copy: Path) -> None:
        DeltaTable(copy).vacuum(retention_hours=0, dry_run=False, enforce_retention_duration=False, full=True)

    def check(copy: Path) -> None:
        expect(len(list(copy.glob("*.parquet"))), LIVE)
        shutil.rmtree(referee.engines.lake / "_dredge/history_archive", ignore_errors=True)

    for title, option in ("VACUUM it, keeping the log as delta-rs does", " KEEP LOG"), ("VACUUM it and cut the log", ""):
        sql = "VACUUM {t} RETAIN 0 HOURS" + option
        referee.run(Work(title, lakes.made("history", write), sql, [Rivals(2, {"delta-rs": delta_rs})], check))


WORKS = {"open": opening, "vacuum": vacuum}
