"""pyarrow reads what the splicer makes of every Parquet file in the corpus."""

import os
import subprocess

import pyarrow as pa
import pyarrow.parquet as pq

from peers import ROOT, SHARED


def test_pyarrow_reads_the_surviving_rows(tmp_path):
    settings = {"DREDGE_SHARED": str(SHARED), "DREDGE_SPLICES": str(tmp_path)}
    splice = ["go", "test", "-count=1", "-run=TestSpliceCorpus", "./lakefmt/parquet"]
    subprocess.run(splice, cwd=ROOT, env=os.environ | settings, check=True)
    judged = set()
    for spliced in tmp_path.glob("*.parquet"):
        name = spliced.name.split("-", 1)[1]
        kept = [row for row, dropped in enumerate(spliced.with_suffix(".parquet.dropped").read_bytes()) if not dropped]
        original = pq.read_table(SHARED / "corpus/parquet" / name)
        expected, found = original.take(pa.array(kept, pa.int64())), pq.read_table(spliced, page_checksum_verification=True)
        # NaN equals nothing, but prints alike.
        assert found.equals(expected) or repr(found.to_pydict()) == repr(expected.to_pydict()), spliced.name
        judged.add(name)
    assert judged == {file.name for file in (SHARED / "corpus/parquet").iterdir()}
