"""Rows that outlive a DELETE, an UPDATE and an OPTIMIZE by Dredge still mean to Spark what they did."""

import json
from collections import Counter
from contextlib import contextmanager
from urllib.parse import quote, unquote

import pyarrow as pa
import pyarrow.parquet as pq
import pymysql
import pytest
from deltalake import write_deltalake
from judges import assert_sound, delta_rs_rows, named, residue, spark_rows

CLOCK = "date_format({}, 'yyyy-MM-dd HH:mm:ss.SSSSSS')"
CHANGES = ["DELETE FROM t WHERE id = 1", "UPDATE t SET n = 1 WHERE id = 3"]


@contextmanager
def settings(spark, **values):
    names = {f"spark.{name.replace('_', '.')}": value for name, value in values.items()}
    before = {name: spark.conf.get(name, None) for name in names}
    try:
        for name, value in names.items():
            spark.conf.set(name, value)
        yield
    finally:
        for name, value in before.items():
            if value is None:
                spark.conf.unset(name)
            else:
                spark.conf.set(name, value)


def as_text(dredge, sql, zone="+00:00"):
    """Returns rows as the server spells them, since Python's dates end with the year 9999."""
    with (
        dredge.connect(conv=pymysql.converters.encoders, init_command=f"SET time_zone = '{zone}'") as connection,
        connection.cursor() as cursor,
    ):
        cursor.execute(sql)
        return Counter(cursor.fetchall())


def shown_by_spark(spark, table, *columns):
    return spark_rows(spark, f"SELECT {', '.join(f'CAST({c} AS STRING)' for c in ('id', *columns))} FROM {table}")


def without(rows, *ids):
    return Counter(row for row in rows.elements() if int(row[0]) not in ids)


def assert_survivors_stay(dredge, look, changes=CHANGES):
    """Returns the rows that look() gave at first. Only the one with id 1 may go, and none may change."""
    before = look()
    for statement in changes:
        assert dredge.execute(statement) == 1, statement
    assert look() == without(before, 1)
    version = len(dredge.query("DESCRIBE HISTORY t"))
    dredge.execute("OPTIMIZE t")
    assert len(dredge.query("DESCRIBE HISTORY t")) == version + 1, "OPTIMIZE had nothing to do"
    assert look() == without(before, 1)
    assert_sound(dredge.lake)
    return before


def log_of(path):
    return [json.loads(line) for commit in sorted(path.glob("_delta_log/*.json")) for line in commit.read_text().splitlines()]


def in_small_files(frame, rows=2):
    return frame.coalesce(1).write.format("delta").mode("append").option("maxRecordsPerFile", rows)


EARLY = [
    "0001-01-01",
    "0001-01-01",
    "1000-02-28",
    "1500-03-01",
    "1582-10-04",
    "1582-10-15",
    "1883-11-18",
    "1899-12-31",
    "1900-01-01",
    "2024-02-29",
]


def test_legacy_calendars(spark, dredge):
    path = dredge.lake / "t"
    table = named(path)
    writers = [
        ("LEGACY", "INT96", "America/Los_Angeles"),
        ("LEGACY", "TIMESTAMP_MICROS", "Asia/Kolkata"),
        ("CORRECTED", "INT96", "UTC"),
    ]
    for i, (mode, stored, zone) in enumerate(writers):
        rows = ", ".join(f"({10 * i + k}, '{day}')" for k, day in enumerate(EARLY, 1))
        legacy = {"sql_parquet_datetimeRebaseModeInWrite": mode, "sql_parquet_int96RebaseModeInWrite": mode}
        with settings(spark, **legacy, sql_parquet_outputTimestampType=stored, sql_session_timeZone=zone):
            frame = spark.sql(f"""SELECT id, 0 AS n, date(day) AS d, timestamp(day || ' 12:34:56.789012') AS ts,
                array(named_struct('d', date(day))) AS nested FROM VALUES {rows} AS v (id, day)""")
            in_small_files(frame, 5).option("delta.enableChangeDataFeed", "true").save(str(path))
    columns = "d", CLOCK.format("ts"), "nested"
    changes = [
        *CHANGES,
        "UPDATE t SET ts = ts WHERE id = 20",
        "MERGE INTO t USING (SELECT 4 AS id) s ON t.id = s.id WHEN MATCHED THEN UPDATE SET n = 2",
    ]
    read = as_text(dredge, "SELECT id, d, ts FROM t")
    before = assert_survivors_stay(dredge, lambda: shown_by_spark(spark, table, *columns), changes)
    assert read == Counter(row[:3] for row in before)
    for key, day, at, _ in without(before, 1):
        assert dredge.query(f"SELECT id FROM t WHERE id = {key} AND d = '{day}' AND ts = '{at}'") == [(int(key),)]
    feed = shown_by_spark(spark, f"table_changes('{table}', 3)", *columns)
    assert set(feed) == {row for row in before if row[0] in ("1", "3", "4", "20")}

    # A day that the legacy calendar lacks can be given to a row of such a file.
    dredge.execute("UPDATE t SET d = '1582-10-10' WHERE id = 10")
    dredge.execute("INSERT INTO t (id, d, ts) VALUES (99, '0001-01-01', '0001-01-01')")
    with settings(spark, sql_parquet_datetimeRebaseModeInRead="LEGACY"):
        after = shown_by_spark(spark, table, *columns)
    assert without(after, 10, 99) == without(before, 1, 10)
    assert {row[:2] for row in after} >= {("10", "1582-10-10"), ("99", "0001-01-01")}


def test_partitions_of_a_writer_outside_utc(spark, dredge):
    path, zone = dredge.lake / "t", "America/Los_Angeles"
    table = named(path)
    with settings(spark, sql_session_timeZone=zone, databricks_delta_write_utcTimestampPartitionValues="false"):
        frame = spark.sql("SELECT int(id), 0 AS n, 'a' AS p, timestamp'2024-11-03 01:30:00.5' AS at FROM range(1, 5)")
        in_small_files(frame).partitionBy("p", "at").option("delta.enableChangeDataFeed", "true").save(str(path))
        read = as_text(dredge, "SELECT id, at FROM t WHERE at = '2024-11-03 01:30:00.5'", zone)
        changes = [*CHANGES, "UPDATE t SET p = 'b' WHERE id = 4"]
        assert read == assert_survivors_stay(dredge, lambda: shown_by_spark(spark, table, CLOCK.format("at")), changes)
    files = [action[kind] for action in log_of(path) for kind in ("add", "cdc") if kind in action]
    assert {file["partitionValues"]["at"] for file in files} == {"2024-11-03 01:30:00.5"}


def test_extreme_years(spark, dredge):
    path = dredge.lake / "t"
    table = named(path)
    days = ["+10000-01-01", "-0044-03-15", "0000-01-01", "9999-12-31", "+200000-06-01"]
    frame = spark.sql(f"""SELECT int(4 * k + id) AS id, 0 AS n, date(day) AS d, timestamp(day) AS ts,
        CAST(day AS TIMESTAMP_NTZ) AS clock, date(if(id < 3, '+5881580-07-11', '-5877641-06-23')) AS far,
        date(day) AS pd, timestamp(day) AS pts
        FROM range(1, 5), (SELECT posexplode(array{tuple(days)}) AS (k, day)) ORDER BY id""")
    with settings(spark, sql_parquet_outputTimestampType="TIMESTAMP_MICROS"):
        in_small_files(frame).partitionBy("pd", "pts").save(str(path))
    columns = "d", CLOCK.format("ts"), CLOCK.format("clock"), "far", "pd", CLOCK.format("pts")
    read = as_text(dredge, "SELECT id, d, ts, clock, far, pd, pts FROM t")
    assert read == assert_survivors_stay(dredge, lambda: shown_by_spark(spark, table, *columns))
    dredge.execute("INSERT INTO t SELECT id + 100, n, d, ts, clock, far, pd, pts FROM t")
    copies = shown_by_spark(spark, f"(SELECT id - 100 AS id, * EXCEPT (id) FROM {table} WHERE id > 100)", *columns)
    assert copies == without(read, 1)
    # Both engines skip files by the statistics that Dredge wrote.
    late = "SELECT count(*) FROM {} WHERE d > '9999-12-31' AND ts > '9999-12-31' AND pd > '9999-12-31'"
    assert spark_rows(spark, late.format(table)) == Counter(dredge.query(late.format("t"))) == Counter([(14,)])


def test_empty_collections(spark, dredge):
    path = dredge.lake / "t"
    text = pa.string()
    empties = {
        "list": ([], pa.list_(text)),
        "map": ([], pa.map_(text, text)),
        "lists": ([[], None], pa.list_(pa.list_(text))),
        "holder": ({"list": []}, pa.struct({"list": pa.list_(text)})),
        "nulls": ([None], pa.list_(text)),
    }
    for ids in [1, 2], [3, 4]:
        columns = {name: pa.array([value] * 2, kind) for name, (value, kind) in empties.items()}
        write_deltalake(path, pa.table({"id": ids, "n": [0, 0], **columns}), mode="append")
    assert_survivors_stay(dredge, lambda: shown_by_spark(spark, named(path), *empties))


def test_lists_whose_type_was_never_known(dredge):
    """Spark reads no list of void, so delta-rs and pyarrow judge."""
    path = dredge.lake / "t"
    for ids in [1, 2], [3, 4]:
        columns = {"list": [[], []], "mixed": [None, [None]], "holder": [{"list": []}] * 2}
        write_deltalake(path, pa.table({"id": ids, "n": [0, 0], **columns}), mode="append")
    assert_survivors_stay(
        dredge, lambda: delta_rs_rows(path, "SELECT id, cardinality(list) = 0, list IS NULL, mixed IS NULL FROM t")
    )
    dredge.execute("VACUUM t RETAIN 0 HOURS")
    [file] = path.glob("*.parquet")
    kept = sorted(pq.read_table(file).to_pylist(), key=lambda row: row["id"])
    assert [(row["list"], row["mixed"], row["holder"]) for row in kept] == [
        ([], mixed, {"list": []}) for mixed in ([None], None, [None])
    ]


def test_char_and_varchar(spark, dredge):
    path = dredge.lake / "t"
    table = named(path)
    columns = "id INT, n INT, c CHAR(4), wide CHAR(6), v VARCHAR(3), codes ARRAY<CHAR(2)>, p CHAR(3) NOT NULL"
    spark.sql(f"CREATE TABLE {table} ({columns}) USING DELTA PARTITIONED BY (p)")
    spark.sql(f"INSERT INTO {table} SELECT /*+ COALESCE(1) */ id, 0, 'é' || id, 'é2', 'a ', array('x'), 'p' FROM range(1, 3)")
    dredge.execute("""INSERT INTO t VALUES (3, 0, 'é3', 'é3 ', 'a ', '["x"]', 'p'), (4, 0, '', 'b', 'abc', '[]', 'p')""")
    dredge.execute("INSERT INTO t (id, p) VALUES (5, 'p')")
    read = as_text(dredge, "SELECT id, c, wide, v, p FROM t")
    before = assert_survivors_stay(dredge, lambda: shown_by_spark(spark, table, "c", "wide", "v", "p", "codes"))
    assert read == Counter(row[:5] for row in before)

    conditions = [
        "c = 'é2'",
        "c = 'é2     '",
        "c IN ('é3', '')",
        "c <> 'é2'",
        "c <= 'é2'",
        "c = wide",
        "p = 'p'",
        "v = 'a'",
        "c LIKE 'é2'",
    ]
    chosen = " UNION ALL ".join(f"SELECT {i}, id FROM {table} WHERE {condition}" for i, condition in enumerate(conditions))
    assert Counter(dredge.query(chosen)) == spark_rows(spark, chosen)

    for values in "'ab    ', 'p'", "'abcd', 'p'":
        statement = f"INSERT INTO {table} (id, v, p) VALUES (9, {values})"
        with pytest.raises(Exception, match="EXCEED_CHAR_VARCHAR_LIMIT"):
            spark.sql(statement)
        with pytest.raises(pymysql.MySQLError, match="varchar"):
            dredge.execute(statement)
    dredge.execute(f"CREATE TABLE ours ({columns})")
    assert spark.sql(f"FROM {named(dredge.lake / 'ours')}").schema == spark.sql(f"FROM {table}").schema


def assert_erases(dredge, email):
    dredge.execute("ALTER TABLE t ALTER COLUMN email SET TAGS ('identifier' = 'email')")
    assert dredge.query(f"ERASE SUBJECT email = '{email}' RETAIN 0 HOURS")[0][1] == "complete"
    assert not residue(dredge.lake / "t", email)


@pytest.fixture
def any_type(spark):
    with settings(spark, databricks_delta_schema_typeCheck_enabled="false"):
        yield


@pytest.mark.usefixtures("any_type")
def test_collations(spark, dredge):
    path = dredge.lake / "t"
    table = named(path)
    frame = spark.sql("""SELECT id, 0 AS n, collate(name || '@example.org', 'UTF8_LCASE') AS email,
        array(collate(name, 'UNICODE_CI')) AS names
        FROM VALUES (1, 'al'), (2, 'Bo'), (3, 'cy'), (4, 'Di') AS v (id, name)""")
    in_small_files(frame).save(str(path))
    schema = spark.sql(f"FROM {table}").schema
    before = assert_survivors_stay(dredge, lambda: shown_by_spark(spark, table, "email", "names"))
    assert dredge.query("SELECT id FROM t WHERE email = 'Bo@example.org'") == [(2,)]
    assert_erases(dredge, "Di@example.org")
    assert [field.dataType for field in spark.sql(f"FROM {table}").schema] == [field.dataType for field in schema]
    found = shown_by_spark(
        spark, f"{table} WHERE email IN ('BO@example.org', 'CY@example.org', 'DI@example.org')", "email", "names"
    )
    assert found == without(before, 1, 4)
    dredge.execute("CREATE TABLE copy SHALLOW CLONE t")
    assert shown_by_spark(spark, f"{named(dredge.lake / 'copy')} WHERE email = 'BO@example.org'", "email", "names") == without(
        found, 3
    )


@pytest.mark.usefixtures("any_type")
def test_intervals(spark, dredge):
    path = dredge.lake / "t"
    frame = spark.sql("""SELECT int(id), 0 AS n, 'person' || id || '@example.org' AS email,
        make_ym_interval(1, int(id)) AS months, make_dt_interval(-1, 0, 0, id / 4) AS span,
        INTERVAL '1 02:03' DAY TO MINUTE AS p FROM range(1, 5)""")
    # This Spark reads such a table and creates none, so the log is written for its files.
    in_small_files(frame).partitionBy("p").parquet(str(path))
    metadata = {"id": "1", "format": {"provider": "parquet", "options": {}}, "partitionColumns": ["p"], "configuration": {}}
    log = [
        {"protocol": {"minReaderVersion": 1, "minWriterVersion": 2}},
        {"metaData": metadata | {"schemaString": frame.schema.json()}},
    ]
    for file in path.glob("*/*.parquet"):
        add = {"path": quote(str(file.relative_to(path))), "size": file.stat().st_size, "modificationTime": 0, "dataChange": True}
        log.append({"add": add | {"partitionValues": {"p": unquote(file.parent.name.removeprefix("p="))}}})
    (path / "_delta_log").mkdir()
    (path / f"_delta_log/{0:020}.json").write_text("\n".join(map(json.dumps, log)))
    assert dredge.query("SELECT months, span, p FROM t WHERE id = 2") == [(14, -86_399_500_000, 93_780_000_000)]
    before = assert_survivors_stay(dredge, lambda: shown_by_spark(spark, named(path), "months", "span", "p"))
    assert_erases(dredge, "person4@example.org")
    dredge.execute("INSERT INTO t SELECT * FROM t")
    assert shown_by_spark(spark, named(path), "months", "span", "p") == without(before + before, 1, 4)
