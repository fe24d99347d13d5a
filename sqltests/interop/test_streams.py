"""What docs/vacuum.md tells the owner of a Spark stream about a cut of the log."""

import json
import re
import shutil

import pytest
from pyspark.errors import StreamingQueryException

KINDS = {"plain": {"skipChangeCommits": "true"}, "feed": {"readChangeFeed": "true"}}


def run(spark, table, checkpoint, **options):
    """Runs a stream until it has caught up, and returns the ids that it read."""
    ids = []
    rows = spark.readStream.format("delta").options(**options).load(str(table))
    writer = rows.writeStream.foreachBatch(lambda batch, _: ids.extend(row.id for row in batch.collect()))
    writer.trigger(availableNow=True).start(checkpointLocation=str(checkpoint)).awaitTermination()
    return sorted(ids)


def offset_files(checkpoint):
    return sorted((checkpoint / "offsets").glob("[0-9]*"), key=lambda file: int(file.name))


def version_in(offset_file):
    return json.loads(offset_file.read_text().splitlines()[-1])["reservoirVersion"]


def test_streams_restart_after_a_cut(spark, dredge, tmp_path):
    table = dredge.lake / "t"

    def run_both(name):
        return [run(spark, table, tmp_path / name / kind, **options) for kind, options in KINDS.items()]

    dredge.execute("CREATE TABLE t (id INT) TBLPROPERTIES ('delta.enableChangeDataFeed' = 'true')")
    dredge.execute("INSERT INTO t VALUES (1), (2)")
    assert run_both("prepared") == [[1, 2], [1, 2]]
    erase = "ERASE FROM t WHERE id = 1 REQUEST 'r'"
    cut = int(re.search(r"began before version (\d+)", str(dredge.query(f"{erase} DRY RUN")))[1])
    dredge.execute(erase)
    assert run_both("prepared") == [[], [1]]
    shutil.copytree(tmp_path / "prepared", tmp_path / "surprised")

    # Before the cut: an empty commit and a run, twice.
    for _ in range(2):
        dredge.execute("VACUUM t KEEP LOG")
        assert run_both("prepared") == [[], []]
    dredge.execute("FINISH ERASURES RETAIN 0 HOURS")
    assert min(table.glob("_delta_log/0*.json")).name == f"{cut:020}.json"
    dredge.execute("INSERT INTO t VALUES (3)")
    assert run_both("prepared") == [[3], [3]]

    # After it: the same checkpoint with its last batch emptied, or a new one.
    for kind, options in KINDS.items():
        checkpoint = tmp_path / "surprised" / kind
        *_, before_last, last = offset_files(checkpoint)
        assert version_in(before_last) < cut <= version_in(last)
        with pytest.raises(StreamingQueryException, match=r"DELTA_MISSING_FILES_UNEXPECTED_VERSION|DELTA_LOG_FILE_NOT_FOUND"):
            run(spark, table, checkpoint, **options)
        assert run(spark, table, tmp_path / "new" / kind, startingVersion=version_in(last), **options) == [3]
        shutil.copy(last, before_last)
        before_last.with_name(f".{before_last.name}.crc").unlink()
        assert run(spark, table, checkpoint, **options) == [3]
