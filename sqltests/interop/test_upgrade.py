"""What the released binary stored, in every format of docs/formats.md, opens in today's."""

import hashlib
import json
import re
import subprocess
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import pymysql
import pytest
from judges import assert_sound, residue

from peers import INSTALLED, ROOT
from peers.dredge import BINARY, Server

RELEASED_COMMIT = re.search(r"^RELEASED = (\w+)$", (ROOT / "Makefile").read_text(), re.MULTILINE)[1]
RELEASED = INSTALLED / f"dredge-{RELEASED_COMMIT}" / "dredge"

ERASED_ADDRESS, ERASED_ID, ERASED_PHONE = "ingrid@example.org", 1042, "+47 22 55 01 00"
PENDING_ADDRESS = "per@example.org"
COMPLETE_REQUESTS = ["SINGLE", "BATCH", "OLD-NOTES"]
PASSWORD = "a password of theirs"

UNCHECKED_RETENTION = "SET spark.databricks.delta.retentionDurationCheck.enabled = false"
LOAD_LEADS = "COPY INTO shop.leads FROM 'landing/leads' FILEFORMAT = CSV"

THROUGH_DREDGE_SQL = f"""
CREATE DATABASE shop;
CREATE TABLE shop.customer (id BIGINT, email STRING, phone STRING, name STRING);
CREATE TABLE shop.orders (order_no STRING, customer_id BIGINT, placed DATE);
CREATE TABLE shop.invoice (customer_id BIGINT, total DECIMAL(9, 2));
CREATE TABLE shop.visit (email STRING, ip STRING, spent INT);
CREATE TABLE shop.note (written DATE, body STRING);

BEGIN;
INSERT INTO shop.customer VALUES
  ({ERASED_ID}, '{ERASED_ADDRESS}', '{ERASED_PHONE}', 'Ingrid'), (7, 'bo@example.org', '+47 22 55 01 07', 'Bo'),
  (8, 'cy@example.org', NULL, 'Cy'), (9, 'di@example.org', NULL, 'Di'), (10, '{PENDING_ADDRESS}', NULL, 'Per'),
  (11, 'eva@example.org', '+47 22 55 01 11', 'Eva'), (12, 'Finn@Example.org', '22 55 01 12', 'Finn');
INSERT INTO shop.orders VALUES
  ('A', {ERASED_ID}, '2026-03-01'), ('B', 7, '2026-03-02'), ('C', 8, '2026-03-03'), ('D', 10, '2026-03-04');
COMMIT;
INSERT INTO shop.invoice VALUES (7, 5.00), (11, 19.90);
INSERT INTO shop.visit VALUES ('bo@example.org', '192.0.2.7', 20), ('eva@example.org', '192.0.2.11', 5);
INSERT INTO shop.note VALUES ('2020-01-01', 'an old note'), ('2026-01-01', 'a new note');
{LOAD_LEADS};

ALTER TABLE shop.customer SET TAGS ('identity' = 'true', 'max_links' = '5'),
  ALTER COLUMN id SET TAGS ('identifier' = 'customer_id'),
  ALTER COLUMN email SET TAGS ('identifier' = 'email', 'placeholders' = 'none@example.org'),
  ALTER COLUMN phone SET TAGS ('identifier' = 'phone'),
  ALTER COLUMN name SET TAGS ('pii' = 'name', 'belongs_to' = 'id');
ALTER TABLE shop.orders ALTER COLUMN customer_id SET TAGS ('identifier' = 'customer_id');
ALTER TABLE shop.invoice SET TAGS ('on_erase' = 'retain', 'reason' = 'Tax law'),
  ALTER COLUMN customer_id SET TAGS ('identifier' = 'customer_id');
ALTER TABLE shop.visit ALTER COLUMN email SET TAGS ('identifier' = 'email'), ALTER COLUMN ip SET TAGS ('pii' = 'ip');
ALTER TABLE shop.orders SET RETENTION 50 YEARS ON placed;
ALTER TABLE shop.invoice SET RETENTION FOREVER;
CREATE RAW ZONE landing LOCATION 'landing' RETENTION 30 DAYS;
CREATE VIEW shop.buyers AS SELECT c.email, o.order_no FROM shop.customer c JOIN shop.orders o ON o.customer_id = c.id;

{UNCHECKED_RETENTION};
PSEUDONYMIZE TABLE shop.visit (ip) BY email INTO shop.person RETAIN 0 HOURS;
ERASE SUBJECT email = '{ERASED_ADDRESS}' REQUEST 'SINGLE' RECEIVED '2026-03-09' RETAIN 0 HOURS;
"""

THROUGH_A_SERVER = [
    "CREATE ROLE analysts, support",
    f"CREATE USER ana IDENTIFIED WITH mysql_native_password BY '{PASSWORD}'",
    f"CREATE USER sam IDENTIFIED WITH mysql_native_password BY '{PASSWORD}'",
    "GRANT SELECT ON shop.* TO analysts, support",
    "GRANT analysts TO ana",
    "GRANT support TO sam",
    "GRANT PII email TO analysts AS HASH",
    "GRANT PII phone TO analysts AS HASH",
    "GRANT PII customer_id TO analysts AS HASH",
    "GRANT PII email TO support",
    "GRANT ERASE ON *.* TO sam",
    f"CREATE USER bi IDENTIFIED WITH caching_sha2_password BY '{PASSWORD}'",
    "GRANT SELECT, EXECUTE, SHOW VIEW ON *.* TO bi",
    f"CREATE USER admin IDENTIFIED WITH mysql_native_password BY '{PASSWORD}'",
    "GRANT ALL ON *.* TO admin",
    "GRANT analysts, support TO admin",
    "SET DEFAULT ROLE analysts TO admin",
    "CREATE EVENT shop.nightly ON SCHEDULE EVERY 1 DAY STARTS '2036-01-01 02:00:00' DO OPTIMIZE shop.orders",
    UNCHECKED_RETENTION,
    "ERASE SUBJECT email IN ('cy@example.org', 'di@example.org') REQUEST 'BATCH' UNDER CCPA RETAIN 0 HOURS",
    "ERASE FROM shop.note WHERE written < '2021-01-01' REQUEST 'OLD-NOTES' RETAIN 0 HOURS",
]

# Columns are named, since a system table may gain some. Due dates are left out, since they are worked out when read.
QUERIES = [
    *(f"SELECT * FROM shop.{table}" for table in ("customer", "orders", "invoice", "visit", "person", "note", "leads", "buyers")),
    "SELECT p.email, p.ip, v.spent FROM shop.visit v JOIN shop.person p ON v.email = p.token",
    "SELECT database_name, table_name, column_name, tag, value FROM dredge.tags",
    "SELECT database_name, table_name, kind, rule, column_name FROM dredge.retention WHERE rule IS NOT NULL",
    "SELECT table_name, version, timestamp, user_name, operation, rows_deleted FROM dredge.history WHERE database_name = 'shop'",
    "SELECT user_name, user_host, category, access, via_role, granted_by, granted_at FROM dredge.access",
    """SELECT request_id, status, regulation, requested_by, received_at, started_at, next_attempt_at, completed_at,
       subjects, skipped, rows_erased, receipt_number FROM dredge.erasures""",
    "SELECT request_id, `at`, `position`, step, path, row_count, bytes, detail FROM dredge.erasure_steps",
    "SHOW CREATE EVENT shop.nightly",
    *(f"SHOW GRANTS FOR {account}" for account in ("ana", "bi", "analysts", "support")),
    *(f"SHOW RECEIPT '{request}'" for request in COMPLETE_REQUESTS),
]
QUERY_LOG = "SELECT started_at, user_name, statement, digest, outcome FROM dredge.query_log"


@dataclass
class Stored:
    """A lake and a state folder that the released binary wrote, and what it answered about them."""

    lake: Path
    home: Path
    answers: dict
    query_log: list
    version_before_pending: int


def run(binary, *arguments):
    finished = subprocess.run([binary, *arguments], capture_output=True, text=True)
    assert finished.returncode == 0, finished.stdout + finished.stderr
    return finished.stdout


def query_as(server, user, sql):
    connection = pymysql.connect(host="127.0.0.1", port=server.port, user=user, password=PASSWORD, ssl={"check_hostname": False})
    with connection, connection.cursor() as cursor:
        cursor.execute(sql)
        return cursor.fetchall()


def read_everything(server):
    answers = {sql: Counter(server.query(sql)) for sql in QUERIES}
    for user in "ana", "sam", "admin":
        answers[user] = Counter(query_as(server, user, "SELECT id, email, phone, name FROM shop.customer"))
    return answers


def statuses(server, sql):
    return {row[1] for row in server.query(sql)}


@pytest.fixture
def stored(tmp_path):
    lake, home = tmp_path / "lake", tmp_path / "home"
    (lake / "landing/leads").mkdir(parents=True)
    (lake / "landing/leads/monday.csv").write_text("source,score\nfair,3\nweb,5\n")
    run(RELEASED, "sql", "--lake", lake, "--state", home / "state", "-e", THROUGH_DREDGE_SQL)

    with Server(lake, home, binary=RELEASED) as server:
        for sql in THROUGH_A_SERVER:
            server.execute(sql)
        [(version,)] = server.query("SELECT version FROM dredge.tables WHERE table_name = 'customer'")
        assert len(server.query(f"SELECT id FROM shop.customer VERSION AS OF {version}")) == 4
        assert statuses(server, f"ERASE SUBJECT email = '{PENDING_ADDRESS}' REQUEST 'PENDING'") == {"pending"}

    # A server writes out its query log as it stops.
    with Server(lake, home, binary=RELEASED) as server:
        return Stored(lake, home, read_everything(server), server.query(QUERY_LOG), version)


@pytest.fixture
def today(stored):
    with Server(stored.lake, stored.home) as server:
        server.execute(UNCHECKED_RETENTION)
        yield server


def save_receipt(server, request, folder):
    path = folder / f"{request}.json"
    path.write_text(server.query(f"SHOW RECEIPT '{request}'")[0][0])
    return path


def test_everything_reads_the_same(stored, today):
    assert all(stored.answers.values()), "an empty answer proves nothing"
    assert all(re.fullmatch("[0-9a-f]{32}", email) for _, email, _, _ in stored.answers["ana"])
    assert (None, "bo@example.org", None, None) in stored.answers["sam"]
    assert read_everything(today) == stored.answers

    assert any("CREATE ROLE" in (statement or "").upper() for _, _, statement, _, _ in stored.query_log)
    assert set(stored.query_log) <= set(today.query(QUERY_LOG))

    # The first commit has left the log, so its entry comes from the archive.
    assert not (stored.lake / f"shop/customer/_delta_log/{0:020}.json").exists()
    assert today.query("SELECT min(version) FROM dredge.history WHERE table_name = 'customer'") == [(0,)]
    assert_sound(stored.lake)


def test_explicit_grants_carry_over_and_execute_erases_nobody(today):
    dry_run = "ERASE SUBJECT email = 'bo@example.org' DRY RUN"
    assert ("GRANT ERASE ON *.* TO `sam`@`%`",) in today.query("SHOW GRANTS FOR sam")
    assert query_as(today, "sam", dry_run)
    assert query_as(today, "admin", dry_run)
    assert query_as(today, "bi", "SELECT count(*) FROM shop.customer") == ((3,),)
    with pytest.raises(pymysql.Error, match="GRANT ERASE"):
        query_as(today, "bi", dry_run)


def test_the_release_refuses_a_converted_state_folder(today):
    arguments = ["sql", "--lake", today.lake, "--state", today.state, "-e", "SELECT 1"]
    assert "newer Dredge" in subprocess.run([RELEASED, *arguments], capture_output=True, text=True).stderr


def test_dredge_sql_reads_the_same(stored):
    sql = "SELECT * FROM shop.buyers ORDER BY 2; SELECT request_id, status FROM dredge.erasures ORDER BY 1; SHOW RECEIPT 'BATCH'"
    arguments = ["sql", "--lake", stored.lake, "--state", stored.home / "state", "--format", "csv", "-e", sql]
    released = run(RELEASED, *arguments)
    assert "bo@example.org,B" in released
    assert run(BINARY, *arguments) == released


def test_copy_into_loads_nothing_twice(today):
    (today.lake / "landing/leads/tuesday.csv").write_text("source,score\nradio,1\n")
    today.execute(LOAD_LEADS)
    assert sorted(today.query("SELECT source FROM shop.leads")) == [("fair",), ("radio",), ("web",)]


def test_the_fence_holds(stored, today):
    version = stored.version_before_pending
    for sql in (
        f"SELECT * FROM shop.customer VERSION AS OF {version}",
        f"RESTORE shop.customer TO VERSION AS OF {version}",
        f"CREATE TABLE shop.twin SHALLOW CLONE shop.customer VERSION AS OF {version}",
    ):
        with pytest.raises(pymysql.Error, match="an ERASE removed personal data"):
            today.execute(sql)


def test_old_receipts_verify_and_a_new_one_continues_the_chain(today, tmp_path):
    old = [save_receipt(today, request, tmp_path) for request in COMPLETE_REQUESTS]
    for request, path in zip(COMPLETE_REQUESTS, old, strict=True):
        assert request in run(BINARY, "receipt", "verify", "--state", today.state, path)
        assert request in run(BINARY, "receipt", "html", path)

    assert statuses(today, "ERASE SUBJECT email = 'eva@example.org' REQUEST 'NEW' RETAIN 0 HOURS") == {"complete"}
    new = save_receipt(today, "NEW", tmp_path)
    assert run(BINARY, "receipt", "verify", "--state", today.state, *old, new).count("ok  receipt") == 4

    last, following = (json.loads(path.read_text())["erasure"] for path in (old[-1], new))
    signed = json.dumps(last, sort_keys=True, separators=(",", ":"), ensure_ascii=False).encode()
    assert following["previous_sha256"] == hashlib.sha256(signed).hexdigest()
    assert following["number"] == last["number"] + 1


@pytest.mark.parametrize(
    ("request_id", "reload"),
    [
        pytest.param("SINGLE", f"shop.customer VALUES (99, '{ERASED_ADDRESS.upper()}', NULL, NULL)", id="address"),
        pytest.param("SINGLE", f"shop.orders VALUES ('Z', {ERASED_ID}, '2026-04-01')", id="id"),
        pytest.param("SINGLE", f"shop.customer VALUES (99, NULL, '{ERASED_PHONE}', NULL)", id="phone"),
        pytest.param("BATCH", "shop.customer VALUES (99, 'di@example.org', NULL, NULL)", id="batch"),
        pytest.param("OLD-NOTES", "shop.note VALUES ('2020-01-01', 'back again')", id="erase from"),
    ],
)
def test_an_old_request_is_verified_until_the_person_is_loaded_again(today, request_id, reload):
    assert statuses(today, f"VERIFY ERASURE '{request_id}'") == {"verified"}
    today.execute(f"INSERT INTO {reload}")
    assert statuses(today, f"VERIFY ERASURE '{request_id}'") == {"found"}


def test_the_pending_request_finishes(today, tmp_path):
    assert residue(today.lake, PENDING_ADDRESS)
    assert {row[:2] for row in today.query("FINISH ERASURES RETAIN 0 HOURS")} == {("PENDING", "complete")}
    assert residue(tmp_path, PENDING_ADDRESS) == []
    assert statuses(today, "VERIFY ERASURE 'PENDING'") == {"verified"}
    assert today.query("SELECT order_no FROM shop.orders") == [("B",)]

    receipts = [save_receipt(today, request, tmp_path) for request in [*COMPLETE_REQUESTS, "PENDING"]]
    assert run(BINARY, "receipt", "verify", "--state", today.state, *receipts).count("ok  receipt") == 4
    assert_sound(today.lake)


def test_a_new_raw_zone_stands_beside_the_old(today):
    today.execute("CREATE RAW ZONE exports LOCATION 'exports' RETENTION 7 DAYS")
    zones = today.query("SELECT table_name, rule FROM dredge.retention WHERE kind = 'raw zone'")
    assert sorted(zones) == [("exports", "7 DAYS"), ("landing", "30 DAYS")]
    assert_sound(today.lake)


def test_a_new_request_inherits_the_links_of_an_old_one(today):
    today.execute(f"INSERT INTO shop.orders VALUES ('Z', {ERASED_ID}, '2026-04-01')")
    assert statuses(today, f"ERASE SUBJECT email = '{ERASED_ADDRESS}' REQUEST 'AGAIN' RETAIN 0 HOURS") == {"complete"}
    assert today.query("SELECT order_no FROM shop.orders") == [("B",)]


# Columns and properties that the release accepted, and that are refused today.
FLAWED_DEFINITIONS = [
    ("_change_type STRING", "'delta.enableChangeDataFeed' = 'true'"),
    (
        "n INT",
        "'delta.enableIcebergCompatV1' = 'true', 'delta.enableIcebergCompatV2' = 'true', 'delta.enableDeletionVectors' = 'true'",
    ),
    ("v VARIANT", "'delta.enableVariantShredding' = 'true', 'delta.universalFormat.enabledFormats' = 'iceberg'"),
    ("n INT", "'delta.appendonly' = 'true', 'delta.nonsense' = '1', 'location' = 'x', 'delta.checkpointPolicy' = 'V2'"),
    ("n INT", "'delta.compatibility.symlinkFormatManifest.enabled' = 'true', 'delta.enableDeletionVectors' = 'true'"),
    ("n INT", "'delta.logRetentionDuration' = '1 day', 'delta.enableExpiredLogCleanup' = 'no'"),
    ("a ARRAY<STRUCT<b: INT NOT NULL>>", "'delta.dataSkippingStatsColumns' = 'gone'"),
]


@pytest.mark.parametrize(("column", "properties"), FLAWED_DEFINITIONS)
def test_a_flawed_table_can_be_read_and_erased_from(tmp_path, column, properties):
    lake = tmp_path / "lake"
    lake.mkdir()
    sql = ["sql", "--lake", lake, "--state", tmp_path / "state", "--format", "csv", "-e"]
    run(RELEASED, *sql, f"CREATE TABLE t (email STRING, {column}) TBLPROPERTIES ({properties})")
    run(RELEASED, *sql, f"INSERT INTO t (email) VALUES ('{ERASED_ADDRESS}'), ('bo@example.org')")

    run(BINARY, *sql, "ALTER TABLE t ALTER COLUMN email SET TAGS ('identifier' = 'email')")
    assert ",complete," in run(BINARY, *sql, f"{UNCHECKED_RETENTION}; ERASE SUBJECT email = '{ERASED_ADDRESS}' RETAIN 0 HOURS")
    assert run(BINARY, *sql, "SELECT email FROM t").split() == ["email", "bo@example.org"]
