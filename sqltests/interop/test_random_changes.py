"""Spark and Dredge run the same random statements on a table each, and must end each one alike."""

import json
import random
from collections import Counter

import pymysql
import pyspark.errors
import pytest
from judges import assert_sound, named, spark_rows

STATEMENTS = 10
METRICS = ["numDeletedRows", "numUpdatedRows", "numTargetRowsInserted", "numTargetRowsUpdated", "numTargetRowsDeleted"]


def values(rng, keys):
    return ", ".join(
        f"({key}, {rng.choice(['NULL', *range(9)])}, {rng.choice(['NULL', *map(repr, ['a', 'b c', 'é'])])})" for key in keys
    )


def condition(rng, of):
    column, n = f"{rng.choice(of)}.{rng.choice('kn')}", rng.randrange(9)
    return rng.choice(
        [
            f"{column} % 5 = {n % 5}",
            f"{column} IN ({n}, {n + 3}, NULL)",
            f"({column} < {n} AND {rng.choice(of)}.p <> 'a')",
            f"({column} IS NULL OR {column} = {n})",
            f"NOT ({column} <=> {n} OR {rng.choice(of)}.p IN ('a', 'é'))",
        ]
    )


def assignment(rng, of):
    other = rng.choice(of)
    return rng.choice([f"n = {other}.n + 1", f"n = coalesce({other}.k, 0) % 9, p = 'b c'", f"p = {other}.p, n = NULL"])


def clauses(rng, kind, of, actions):
    """Returns up to two WHEN clauses of a kind. Only the last may lack a condition."""
    tests = [f"AND {condition(rng, of)}", rng.choice(["", f"AND {condition(rng, of)}"])][rng.randrange(3) :]
    return [f"WHEN {kind} {test} THEN {rng.choice(actions)}" for test in tests]


def statement(rng):
    kind = rng.randrange(5)
    if kind == 0:
        return f"DELETE FROM {{t}} AS t WHERE {condition(rng, 't')}"
    if kind == 1:
        return f"UPDATE {{t}} AS t SET {assignment(rng, 't')} WHERE {condition(rng, 't')}"
    when = [
        *clauses(rng, "MATCHED", "ts", ["DELETE", "UPDATE SET *", f"UPDATE SET {assignment(rng, 'ts')}"]),
        *clauses(rng, "NOT MATCHED", "s", ["INSERT *", "INSERT (k, p) VALUES (s.k, 'new')"]),
        *clauses(rng, "NOT MATCHED BY SOURCE", "t", [f"UPDATE SET {assignment(rng, 't')}"]),
    ] or [f"WHEN NOT MATCHED BY SOURCE AND {condition(rng, 't')} THEN DELETE"]
    on = rng.choice(["t.k = s.k", "t.k = s.k AND t.p = s.p", "t.k = s.k AND t.n <= s.n", "t.k = s.k + 1"])
    return (
        f"MERGE INTO {{t}} AS t USING (SELECT * FROM {{s}} WHERE k % 3 <> {kind - 2} OR k IS NULL) AS s ON {on} {' '.join(when)}"
    )


@pytest.mark.parametrize(("seed", "layout"), [(1, ""), (2, "PARTITIONED BY (p)"), (3, "")])
def test_same_tables_as_spark(spark, dredge, seed, layout):
    rng = random.Random(seed)
    ours, theirs, source = (named(dredge.lake / name) for name in ("ours", "theirs", "source"))
    for table in ours, theirs, source:
        dredge.execute(
            f"CREATE TABLE {table} (k INT, n INT, p STRING) {layout} TBLPROPERTIES ('delta.enableChangeDataFeed' = 'true')"
        )
    dredge.execute(f"INSERT INTO {source} VALUES {values(rng, ['NULL', *rng.sample(range(90), 50)])}")
    for _ in range(3):
        rows = values(rng, ["NULL", *rng.sample(range(60), 25)])
        for table in ours, theirs:
            dredge.execute(f"INSERT INTO {table} VALUES {rows}")

    def metrics(table):
        _, _, _, _, _, *rest = dredge.query(f"DESCRIBE HISTORY {table} LIMIT 1")[0]
        counts = json.loads(rest[7])
        return {name: counts.get(name) for name in METRICS}

    for _ in range(STATEMENTS):
        sql = statement(rng)
        affected = dredge.execute(sql.format(t=ours, s=source))
        assert affected == spark.sql(sql.format(t=theirs, s=source)).first().num_affected_rows, sql
        assert Counter(dredge.query(f"SELECT * FROM {ours}")) == Counter(dredge.query(f"SELECT * FROM {theirs}")), sql
        if affected:
            assert metrics(ours) == metrics(theirs), sql

    for query in "SELECT * FROM {}", "SELECT k, n, p, _change_type FROM table_changes('{}', 0)":
        assert spark_rows(spark, query.format(ours)) == spark_rows(spark, query.format(theirs))
    assert_sound(dredge.lake)


@pytest.mark.parametrize(
    "action",
    [
        "WHEN MATCHED THEN DELETE",
        "WHEN MATCHED THEN UPDATE SET n = s.n",
        "WHEN MATCHED AND s.n = 1 THEN UPDATE SET n = s.n",
        "WHEN MATCHED AND s.n = 9 THEN UPDATE SET n = s.n WHEN MATCHED THEN DELETE",
        "WHEN NOT MATCHED THEN INSERT *",
    ],
)
def test_two_source_rows_for_one_target_row(spark, dredge, action):
    outcomes = []
    for name, run in ("ours", dredge.execute), ("theirs", spark.sql):
        dredge.execute(f"CREATE TABLE {name} AS SELECT 1 AS k, 0 AS n")
        source = "(SELECT 1 AS k, 1 AS n UNION ALL SELECT 1, 2 UNION ALL SELECT 2, 3 UNION ALL SELECT 2, 3)"
        try:
            run(f"MERGE INTO {named(dredge.lake / name)} AS t USING {source} AS s ON t.k = s.k {action}")
            outcomes.append(Counter(dredge.query(f"SELECT * FROM {name}")))
        except (pymysql.Error, pyspark.errors.PySparkException):
            outcomes.append("refused")
    assert outcomes[0] == outcomes[1]
