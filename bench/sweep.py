"""Every statement at three sizes, to show any that grows faster than its table."""

import shutil
from pathlib import Path

from bench.lakes import Lakes
from bench.timing import Referee, seconds, timed

TAG = "ALTER TABLE {t} ALTER c_email_address SET TAGS ('identifier' = 'email')"
SOME = "DELETE FROM {t} WHERE c_customer_sk = 7"

# Each has what runs before the clock starts, and the statement.
STATEMENTS = {
    "SELECT by key": ("", "SELECT * FROM {t} WHERE c_customer_sk = 4242"),
    "GROUP BY a unique key": ("", "SELECT count(*) FROM (SELECT c_customer_id, max(c_birth_day) FROM {t} GROUP BY 1) g"),
    "Semi-join": ("", "SELECT count(*) FROM {t} WHERE c_customer_id IN (SELECT c_customer_id FROM wanted)"),
    "ORDER BY": ("", "SELECT max(c_last_name) FROM (SELECT c_last_name FROM {t} ORDER BY c_email_address LIMIT 999999999) s"),
    "INSERT one row": ("", "INSERT INTO {t} (c_customer_sk) VALUES (0)"),
    "CREATE TABLE AS": ("", "CREATE TABLE {t-copy} AS SELECT * FROM {t} WHERE c_birth_day < 9"),
    "COPY INTO": ("", "COPY INTO {t} FROM 'landing' FILEFORMAT = PARQUET"),
    "DELETE": ("", "DELETE FROM {t} WHERE c_customer_id IN (SELECT c_customer_id FROM wanted)"),
    "UPDATE": ("", "UPDATE {t} SET c_birth_day = 1 WHERE c_birth_month = 2"),
    "MERGE": (
        "",
        "MERGE INTO {t} t USING wanted k ON t.c_customer_id = k.c_customer_id WHEN MATCHED THEN UPDATE SET c_login = 'x'",
    ),
    "ALTER, with a check": ("", "ALTER TABLE {t} ADD CONSTRAINT positive CHECK (c_customer_sk >= 0)"),
    "ZORDER BY": ("", "OPTIMIZE {t} ZORDER BY (c_birth_year)"),
    "REORG": ("", "REORG TABLE {t} APPLY (PURGE)"),
    "DEEP CLONE": ("", "CREATE TABLE {t-copy} DEEP CLONE {t}"),
    "SHALLOW CLONE": ("", "CREATE TABLE {t-copy} SHALLOW CLONE {t}"),
    "RESTORE": (SOME, "RESTORE {t} TO VERSION AS OF 0"),
    "VACUUM": (SOME, "VACUUM {t} RETAIN 0 HOURS"),
    "DESCRIBE HISTORY": (SOME, "DESCRIBE HISTORY {t}"),
    "TRUNCATE": ("", "TRUNCATE {t}"),
    "SUGGEST TAGS": ("", "SUGGEST TAGS"),
    "FIND SUBJECT": (TAG, "FIND SUBJECT email = 'nobody@example.com'"),
    "EXPORT SUBJECT": (TAG, "EXPORT SUBJECT email = 'nobody@example.com'"),
    "ERASE FROM": ("", "ERASE FROM {t} WHERE c_customer_sk % 100000 = 7 RETAIN 0 HOURS"),
    "PSEUDONYMIZE": ("", "PSEUDONYMIZE TABLE {t} (c_last_name) BY c_customer_id INTO {t-copy} RETAIN 0 HOURS"),
}
FACTORS = 0.01, 1, 10


def once(referee: Referee, table: Path, way: str, before: str, sql: str) -> float:
    copy = referee.copy(table)
    if before:
        referee.engines.dredge(before)["wire"](copy)
    took = timed(referee.engines.dredge(sql)[way], copy, syncs_itself=True)
    for folder in copy.parent.glob(f"{copy.name}*"):
        shutil.rmtree(folder)
    return took


def sweep(referee: Referee, lakes: Lakes) -> None:
    times: dict[str, list[list[float]]] = {name: [] for name in STATEMENTS}
    for sized in map(lakes.times, FACTORS):
        referee.clear()
        referee.copy(sized.table("keys_bulk")).rename(referee.engines.lake / "wanted")
        landing = referee.copy(sized.table("keys_bulk")).rename(referee.engines.lake / "landing")
        shutil.rmtree(landing / "_delta_log")
        for name, statement in STATEMENTS.items():
            times[name].append([once(referee, sized.table(), way, *statement) for way in ("wire", "dredge sql")])
    sizes = " | ".join(f"{lakes.times(factor).rows:,} rows" for factor in FACTORS)
    print(f"\n| Wire; `dredge sql` | {sizes} | Ten times the rows |\n| --- | --- | --- | --- | --- |")
    for name, rows in times.items():
        cells = " | ".join("; ".join(map(seconds, pair)) for pair in rows)
        print(f"| {name} | {cells} | {min(rows[2]) / min(rows[1]):.1f}x |", flush=True)
