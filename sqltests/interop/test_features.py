"""Spark makes a table with each feature. Then it takes turns with Dredge, and DuckDB says what the rows should be."""

from collections import Counter

import duckdb
import pymysql
import pytest
from judges import assert_sound, delta_rs_rows, named, residue, spark_rows

COLUMNS = "id INT, email STRING, city STRING, visits INT"
SHOWN = "id, email, city, visits"
PEOPLE = ", ".join(
    f"({i}, 'person{i:02}@example.com', {city}, {i % 7})" for i, city in enumerate(["'München'", "'a b:c%20d+e/f'", "NULL"] * 10)
)


def having(**properties):
    return f"TBLPROPERTIES ({', '.join(f'delta.{name} = {value!r}' for name, value in properties.items())})"


# A feature's columns, its CREATE TABLE clauses, and what Spark does once the first rows are in.
FEATURES = {
    "partitions": (COLUMNS, "PARTITIONED BY (city)" + having(checkpointInterval="2")),
    "deletion vectors": (COLUMNS, having(enableDeletionVectors="true")),
    "change feed": (COLUMNS, "PARTITIONED BY (city)" + having(enableChangeDataFeed="true")),
    "row tracking": (COLUMNS, having(enableRowTracking="true", checkpointInterval="3")),
    "clustering": (COLUMNS, "CLUSTER BY (id)"),
    "v2 checkpoints": (COLUMNS, having(checkpointPolicy="v2", checkpointInterval="2", enableInCommitTimestamps="true")),
    "column mapping": (
        "id INT, mail STRING, city STRING, visits INT, note STRING",
        "PARTITIONED BY (city) TBLPROPERTIES (delta.columnMapping.mode = 'id')",
        "ALTER TABLE {t} RENAME COLUMN mail TO email",
        "ALTER TABLE {t} DROP COLUMN note",
    ),
    "type widening": (
        "id SMALLINT, email STRING, city STRING, visits INT",
        having(enableTypeWidening="true"),
        "ALTER TABLE {t} ALTER COLUMN id TYPE INT",
        "ALTER TABLE {t} ALTER COLUMN visits TYPE BIGINT",
    ),
    "checkpoint protection": (
        COLUMNS,
        having(enableDeletionVectors="true"),
        "ALTER TABLE {t} DROP FEATURE deletionVectors",
    ),
    "iceberg": (COLUMNS, "PARTITIONED BY (city)" + having(enableIcebergCompatV2="true")),
    "variant": (COLUMNS + ", extra VARIANT", "", "UPDATE {t} SET extra = parse_json(concat('[', id, ']'))"),
    "all at once": (
        COLUMNS,
        "PARTITIONED BY (city)"
        + having(
            enableDeletionVectors="true",
            enableChangeDataFeed="true",
            enableRowTracking="true",
            enableInCommitTimestamps="true",
            checkpointPolicy="v2",
            checkpointInterval="3",
            **{"columnMapping.mode": "name"},
        ),
    ),
}

TURNS = [
    ("spark", "DELETE FROM {t} WHERE id IN (3, 4)"),
    ("dredge", "DELETE FROM {t} WHERE id IN (0, 4, 29)"),
    ("dredge", "UPDATE {t} SET visits = visits + 100, email = 'hidden' WHERE id IN (1, 5)"),
    ("spark", "UPDATE {t} SET visits = 50 WHERE id IN (5, 6)"),
    (
        "dredge",
        """MERGE INTO {t} AS t USING (SELECT 6 AS id UNION ALL SELECT 7 UNION ALL SELECT 40) AS s ON t.id = s.id
           WHEN MATCHED AND t.id = 7 THEN DELETE
           WHEN MATCHED THEN UPDATE SET city = 'Oslo'
           WHEN NOT MATCHED THEN INSERT (id, email, city, visits) VALUES (s.id, 'new@example.com', 'München', 0)""",
    ),
    ("dredge", "INSERT INTO {t} (id, email, city, visits) VALUES (41, 'late@example.com', NULL, 1)"),
]
GONE = [f"person{i:02}@example.com" for i in (0, 1, 3, 4, 5, 7, 29)]


def create(spark, table, columns, clauses, *statements):
    spark.sql(f"CREATE TABLE {table} ({columns}) USING DELTA {clauses}")
    names = ", ".join(column.split()[0] for column in columns.split(", ")[:4])
    spark.sql(f"INSERT INTO {table} ({names}) SELECT /*+ COALESCE(1) */ * FROM VALUES {PEOPLE}")
    for statement in statements:
        spark.sql(statement.format(t=table))


def changes(before, after):
    """Returns the change feed that leads from some rows, by id, to others."""
    for key in before.keys() | after.keys():
        if key not in after:
            yield *before[key], "delete"
        elif key not in before:
            yield *after[key], "insert"
        elif before[key] != after[key]:
            yield *before[key], "update_preimage"
            yield *after[key], "update_postimage"


@pytest.mark.parametrize("feature", FEATURES)
def test_taking_turns(spark, dredge, feature):
    path = dredge.lake / "people"
    table, clauses = named(path), FEATURES[feature][1]
    create(spark, table, *FEATURES[feature])
    model = duckdb.connect().execute(f"CREATE TABLE t ({COLUMNS}); INSERT INTO t VALUES {PEOPLE}")
    tracked = f"SELECT id, _metadata.row_id, _metadata.row_commit_version FROM {table}"
    first_ids = {row[0]: row[1:] for row in spark_rows(spark, tracked)} if "RowTracking" in clauses else {}

    def expected():
        return {row[0]: row for row in model.sql("FROM t").fetchall()}

    feed, changed_at, first = [], {}, dredge.query("DESCRIBE HISTORY people")[0][0] + 1
    for version, (engine, statement) in enumerate(TURNS, first):
        before = expected()
        model.execute(statement.format(t="t"))
        (spark.sql if engine == "spark" else dredge.execute)(statement.format(t=table))
        assert Counter(dredge.query(f"SELECT {SHOWN} FROM people")) == Counter(expected().values()), statement
        feed += [(*change, version) for change in changes(before, expected())]
        changed_at |= {change[0]: change[-1] for change in feed}

    if "ChangeDataFeed" in clauses:
        query = f"SELECT {SHOWN}, _change_type, _commit_version FROM table_changes('{table}', {first})"
        assert spark_rows(spark, query) == Counter(dredge.query(query)) == Counter(feed)

    for statement in "REORG TABLE people APPLY (PURGE)", "OPTIMIZE people", "VACUUM people RETAIN 0 HOURS":
        dredge.execute(statement)
    assert residue(dredge.lake, *GONE) == []
    assert spark_rows(spark, f"SELECT {SHOWN} FROM {table}") == Counter(expected().values())
    if feature == "variant":
        assert spark_rows(spark, f"SELECT id FROM {table} WHERE variant_get(extra, '$[0]', 'int') = id").total() == 25
    if first_ids:
        ids = {row[0]: row[1:] for row in spark_rows(spark, tracked)}
        assert len({row_id for row_id, _ in ids.values()}) == len(ids)
        for key, (row_id, version) in ids.items():
            assert row_id == first_ids.get(key, [row_id])[0]
            assert version == (changed_at[key] if key in changed_at else first_ids[key][1])

    # A session that has not cached the table must find it through the new checkpoint.
    spark._jvm.org.apache.spark.sql.delta.DeltaLog.clearCache()
    spark.sql(f"DELETE FROM {table} WHERE id > 20")
    assert {row[0] for row in dredge.query("SELECT id FROM people")} == {key for key in expected() if key <= 20}
    assert_sound(dredge.lake)


def test_rules_that_spark_wrote(spark, dredge):
    from delta.tables import DeltaTable, IdentityGenerator
    from pyspark.sql.types import LongType

    path = dredge.lake / "orders"
    builder = DeltaTable.create(spark).location(str(path)).property("delta.feature.allowColumnDefaults", "supported")
    builder.addColumn("id", LongType(), generatedAlwaysAs=IdentityGenerator(start=10, step=5))
    builder.addColumn("placed", "TIMESTAMP", nullable=False).addColumn("day", "DATE", generatedAlwaysAs="CAST(placed AS DATE)")
    builder.addColumn("amount", "INT").addColumn("status", "STRING").partitionedBy("day").execute()
    spark.sql(f"ALTER TABLE {named(path)} ALTER COLUMN status SET DEFAULT 'open'")
    spark.sql(f"ALTER TABLE {named(path)} ADD CONSTRAINT positive CHECK (amount > 0)")

    insert = f"INSERT INTO {named(path)} (placed, amount) VALUES "
    spark.sql(insert + "(TIMESTAMP '2026-03-01 10:00:00', 1)")
    dredge.execute(insert + "('2026-03-02 23:59:59.999999', 2), ('2026-03-03', 3)")
    dredge.execute("UPDATE orders SET placed = '2026-04-01' WHERE amount = 3")
    spark.sql(insert + "(TIMESTAMP '2026-03-04 10:00:00', 4)")
    for bad, cause in ("('2026-03-05', 0)", "positive"), ("(NULL, 5)", "placed"):
        with pytest.raises(pymysql.Error, match=cause):
            dredge.execute(insert + bad)

    rows = spark.sql(f"SELECT id, string(day), status FROM {named(path)} ORDER BY amount").collect()
    assert [row[1:] for row in rows] == [(day, "open") for day in ("2026-03-01", "2026-03-02", "2026-04-01", "2026-03-04")]
    assert len({row.id for row in rows}) == 4
    assert all(row.id % 5 == 0 for row in rows)


def test_rules_that_dredge_wrote(spark, dredge):
    dredge.execute("""CREATE TABLE orders (id BIGINT GENERATED ALWAYS AS IDENTITY, amount INT NOT NULL,
        twice INT GENERATED ALWAYS AS (amount * 2), status STRING DEFAULT 'open', CONSTRAINT positive CHECK (amount > 0))""")
    table = named(dredge.lake / "orders")
    dredge.execute("INSERT INTO orders (amount) VALUES (1)")
    spark.sql(f"INSERT INTO {table} (amount) VALUES (2)")
    with pytest.raises(Exception, match="positive"):
        spark.sql(f"INSERT INTO {table} (amount) VALUES (0)")
    assert dredge.query("SELECT twice, status FROM orders ORDER BY id") == [(2, "open"), (4, "open")]


def test_invariant_and_append_only(spark, dredge):
    from pyspark.sql.types import IntegerType, StructField, StructType

    invariant = {"delta.invariants": '{"expression": {"expression": "n < 10"}}'}
    rows = spark.createDataFrame([(1,)], StructType([StructField("n", IntegerType(), metadata=invariant)]))
    rows.write.option("delta.appendOnly", "true").save(str(dredge.lake / "log"), "delta")
    assert dredge.execute("INSERT INTO log VALUES (9)") == 1
    for statement, cause in (
        ("INSERT INTO log VALUES (10)", "invariant of column n"),
        ("DELETE FROM log WHERE n = 1", "appendOnly"),
    ):
        with pytest.raises(pymysql.Error, match=cause):
            dredge.execute(statement)
    assert spark_rows(spark, f"SELECT n FROM {named(dredge.lake / 'log')}") == {(1,): 1, (9,): 1}


@pytest.mark.parametrize("cloner", ["spark", "dredge"])
def test_shallow_clone(spark, dredge, cloner):
    source, clone = named(dredge.lake / "people"), named(dredge.lake / "copy")
    create(spark, source, COLUMNS, "PARTITIONED BY (city)" + having(enableDeletionVectors="true"), "DELETE FROM {t} WHERE id < 3")
    (spark.sql if cloner == "spark" else dredge.execute)(f"CREATE TABLE {clone} SHALLOW CLONE {source}")
    assert dredge.execute(f"DELETE FROM {clone} WHERE id IN (0, 3)") == 1
    assert dredge.execute(f"DELETE FROM {source} WHERE id > 20") == 9
    dredge.execute(f"VACUUM {clone} RETAIN 0 HOURS")
    assert "copy" in str(dredge.query(f"VACUUM {source} RETAIN 0 HOURS"))
    assert spark_rows(spark, f"SELECT id FROM {clone}") == {(i,): 1 for i in range(4, 30)}
    assert spark_rows(spark, f"SELECT id FROM {source}") == {(i,): 1 for i in range(3, 21)}
    assert_sound(dredge.lake)


def test_symlink_manifests(spark, dredge):
    path = dredge.lake / "people"
    create(spark, named(path), COLUMNS, "PARTITIONED BY (city)", "GENERATE symlink_format_manifest FOR TABLE {t}")

    def manifests():
        return {file: sorted(file.read_text().split("\n")) for file in path.glob("_symlink_format_manifest/*/manifest")}

    stale = manifests()
    dredge.execute("DELETE FROM people WHERE city = 'München' OR id < 3")
    ours = manifests()
    spark.sql(f"GENERATE symlink_format_manifest FOR TABLE {named(path)}")
    assert stale != ours == manifests()


def test_stream_runs_across_a_log_cut(spark, dredge, tmp_path):
    path = dredge.lake / "people"
    create(spark, named(path), COLUMNS, "")
    statements = ["DELETE FROM people WHERE id = 0", "VACUUM people RETAIN 0 HOURS", "INSERT INTO people (id) VALUES (30)"]
    seen = []

    def end_batch(batch, _):
        """Each statement makes the next batch. Here the stream is caught up, and is not reading the log as that is cut."""
        seen.extend(row.id for row in batch.collect())
        if statements:
            dredge.execute(statements.pop(0))

    reader = spark.readStream.format("delta").option("skipChangeCommits", "true").load(str(path))
    stream = reader.writeStream.foreachBatch(end_batch).start(checkpointLocation=str(tmp_path / "stream"))
    try:
        stream.processAllAvailable()
    finally:
        stream.stop()
    assert not (path / f"_delta_log/{1:020}.json").exists()
    assert sorted(seen) == list(range(31))


def test_every_type_that_dredge_writes(spark, dredge):
    path = dredge.lake / "typed"
    spark.sql("""SELECT id, id % 2 = 0 b, tinyint(id) i8, smallint(id) i16, float(id / 3) f, double(id / 7) d,
        decimal(id) / 8 small, cast(id AS decimal(38, 10)) * 1e3BD wide, repeat('é', int(id)) s, unhex(hex(id)) raw,
        date_add('1500-01-01', int(id * 9000)) day, timestamp_micros(id * 1234567890123) at,
        cast(timestamp_micros(id * 999) AS timestamp_ntz) wall, if(id % 3 = 0, NULL, array(id, NULL)) list,
        map(string(id), named_struct('x', id)) pairs, named_struct('a', id, 'b', named_struct('c', string(id))) nested
        FROM range(1, 40, 1, 1)""").write.save(str(path), "delta")
    dredge.execute(
        "CREATE TABLE copied PARTITIONED BY (b) TBLPROPERTIES ('delta.checkpointInterval' = '1') AS SELECT * FROM typed"
    )
    dredge.execute("OPTIMIZE copied ZORDER BY (s, d)")
    copied = dredge.lake / "copied"
    assert spark.sql(f"SELECT * FROM {named(copied)}").schema == spark.sql(f"SELECT * FROM {named(path)}").schema
    assert spark_rows(spark, f"SELECT to_json(struct(*)) FROM {named(copied)}") == spark_rows(
        spark, f"SELECT to_json(struct(*)) FROM {named(path)}"
    )
    # Each reader prunes by Dredge's statistics here.
    last = "s > repeat('é', 38) AND d > 5.5 AND wide > 38500 AND day > '2440-01-01' AND i8 = 39"
    assert spark_rows(spark, f"SELECT id FROM {named(copied)} WHERE {last}") == {(39,): 1}
    assert delta_rs_rows(copied, f"SELECT id FROM t WHERE {last}") == {(39,): 1}


def test_spark_finds_nan_in_files_that_dredge_wrote(spark, dredge):
    source, copy = named(dredge.lake / "t"), named(dredge.lake / "copy")
    rows = "VALUES (1, 1.0D), (2, double('NaN')), (3, 3.0D) AS v(id, x)"
    spark.sql(f"CREATE TABLE {source} USING delta AS SELECT /*+ COALESCE(1) */ * FROM {rows}")
    dredge.execute("CREATE TABLE copy AS SELECT * FROM t")
    dredge.execute("DELETE FROM t WHERE id = 1")
    for table in source, copy:
        assert spark_rows(spark, f"SELECT id FROM {table} WHERE x > 100") == {(2,): 1}
