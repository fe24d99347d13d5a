"""ERASE on what other engines left behind. residue.py and a second Ed25519 judge the outcome."""

import hashlib
import json

import pyarrow as pa
import pyarrow.parquet as pq
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey
from deltalake import DeltaTable, write_deltalake
from judges import assert_sound, delta_rs_rows, named, residue, spark_rows

ADDRESS, NAME = "zz.last@example.com", "Zwolinski"
PEOPLE = [(1, "a@example.com", "Al"), (2, "b@example.com", "Bo"), (3, ADDRESS, NAME)]
VALUES = f"SELECT * FROM VALUES {', '.join(map(str, PEOPLE))} AS v (id, email, name)"
COLUMNS = dict(zip(("id", "email", "name"), zip(*PEOPLE, strict=True), strict=True))


def build_lake(spark, lake):
    def create(name, properties="", layout=""):
        table = named(lake / name)
        settings = f"TBLPROPERTIES ({properties})" if properties else ""
        spark.sql(f"CREATE TABLE {table} USING delta {layout} {settings} AS SELECT /*+ COALESCE(1) */ * FROM ({VALUES})")
        return table

    hidden = create("hidden", "delta.enableDeletionVectors = true, delta.checkpointPolicy = 'v2', delta.checkpointInterval = 1")
    spark.sql(f"DELETE FROM {hidden} WHERE email = '{ADDRESS}'")
    spark.sql(f"DELETE FROM {create('fed', 'delta.enableChangeDataFeed = true')} WHERE name = '{NAME}'")
    parted = create("parted", "delta.checkpointInterval = 1", "PARTITIONED BY (email)")
    spark.sql(f"GENERATE symlink_format_manifest FOR TABLE {parted}")
    spark.sql(f"CREATE TABLE {named(lake / 'twin')} SHALLOW CLONE {create('source', 'delta.enableRowTracking = true')}")

    write_deltalake(lake / "vacuumed", pa.table(COLUMNS))
    DeltaTable(lake / "vacuumed").delete(f"email = '{ADDRESS}'")
    DeltaTable(lake / "vacuumed").vacuum(retention_hours=0, dry_run=False, enforce_retention_duration=False)

    # pyarrow repeats a category's whole dictionary in files that never held the row.
    (lake / "categories").mkdir()
    rows = pa.table(COLUMNS | {"name": pa.array(COLUMNS["name"]).dictionary_encode()})
    pq.write_table(rows[:1], lake / "categories/a.parquet")
    pq.write_table(rows[1:], lake / "categories/b.parquet")


def test_erasure_agrees_with_an_independent_search(spark, dredge):
    lake = dredge.lake
    build_lake(spark, lake)
    dredge.execute("CONVERT TO DELTA parquet.`categories`")
    tables = ["hidden", "fed", "parted", "source", "vacuumed", "categories"]
    for table in tables:
        dredge.execute(f"ALTER TABLE {table} ALTER COLUMN email SET TAGS ('identifier' = 'email')")
    spark.sql(f"ALTER TABLE {named(lake / 'fed')} ADD COLUMN note STRING")

    places = dredge.query(f"FIND SUBJECT email = '{ADDRESS}'")
    assert ("main.hidden", "rows behind a deletion vector") in {row[:2] for row in places}
    theirs = {line.split("\t")[0] for line in residue(lake, ADDRESS)[:-1]}
    assert {row[2] for row in places} == {path for path in theirs if (lake / path).is_file()}

    assert {row[1] for row in dredge.query(f"ERASE SUBJECT email = '{ADDRESS}' REQUEST 'R-1' RETAIN 0 HOURS")} == {"complete"}
    assert residue(lake.parent, ADDRESS, NAME) == []
    for table in [*tables, "twin"]:
        assert spark_rows(spark, f"SELECT id, email, name FROM {named(lake / table)}") == dict.fromkeys(PEOPLE[:2], 1)
    assert delta_rs_rows(lake / "vacuumed", "SELECT id FROM t") == {(1,): 1, (2,): 1}
    assert delta_rs_rows(lake / "_dredge/erasures", "SELECT status FROM t") == {("running",): 1, ("complete",): 1}
    assert_sound(lake)

    spark.sql(f"INSERT INTO {named(lake / 'parted')} VALUES (9, '{ADDRESS.upper()}', 'Back')")
    assert dredge.query("VERIFY ERASURE 'R-1'")[0][1] == "found"
    dredge.query(f"ERASE SUBJECT email = '{ADDRESS}' REQUEST 'R-2' RETAIN 0 HOURS")

    previous = ""
    for request in "R-1", "R-2":
        receipt = json.loads(dredge.query(f"SHOW RECEIPT '{request}'")[0][0])
        signed = json.dumps(receipt["erasure"], sort_keys=True, separators=(",", ":"), ensure_ascii=False).encode()
        key = Ed25519PublicKey.from_public_bytes(bytes.fromhex(receipt["erasure"]["public_key"]))
        key.verify(bytes.fromhex(receipt["signature"]), signed)
        assert receipt["erasure"]["previous_sha256"] == previous
        previous = hashlib.sha256(signed).hexdigest()
