"""The erasure runbook, typed into the stock mysql client, on files that other engines wrote."""

import os
import shutil
import subprocess
import sys

import pyarrow.parquet as pq
import pytest
from deltalake import DeltaTable, write_deltalake
from judges import assert_sound, delta_rs_rows, named, residue, spark_rows

from peers import INSTALLED, SHARED

ROWS = 3000

RUNBOOK = """
CONVERT TO DELTA parquet.`gdpr/customer`;
SELECT count(*) FROM gdpr.customer WHERE c_customer_id IN (SELECT c_customer_id FROM gdpr.keys_bulk);
DELETE FROM gdpr.customer AS t1 WHERE EXISTS (SELECT c_customer_id FROM gdpr.keys_bulk WHERE t1.c_customer_id = c_customer_id);
DESCRIBE HISTORY gdpr.customer;
SELECT count(*) FROM gdpr.customer VERSION AS OF 0;
SET spark.databricks.delta.retentionDurationCheck.enabled = false;
VACUUM gdpr.customer RETAIN 0 HOURS;
SELECT count(*) FROM gdpr.customer VERSION AS OF 0;
"""


@pytest.mark.parametrize("writer", ["pyarrow", "spark parquet", "delta-rs", "spark"])
def test_runbook(spark, dredge, tmp_path, writer):
    subprocess.run([sys.executable, SHARED / "tools/gen_customers.py", dredge.lake, str(ROWS)], check=True)
    table = dredge.lake / "gdpr/customer"
    shutil.rmtree(table / "_delta_log")
    customers = pq.read_table(table)
    if writer != "pyarrow":
        source = table.rename(tmp_path / "source")
        if writer == "delta-rs":
            write_deltalake(table, customers)
        else:
            spark.read.parquet(str(source)).repartition(3).write.save(str(table), "delta" if writer == "spark" else "parquet")

    # The least and greatest addresses are the ones that statistics give away.
    everyone = customers.drop_columns("c_login").drop_null().sort_by("c_email_address")
    keys = pq.read_table(dredge.lake / "gdpr/keys_bulk")
    write_deltalake(
        dredge.lake / "gdpr/keys_bulk", everyone.take([0, len(everyone) - 1]).select(keys.column_names), mode="append"
    )
    keys = pq.read_table(dredge.lake / "gdpr/keys_bulk")
    doomed = set(keys["c_customer_id"].to_pylist())
    addresses = keys["c_email_address"].drop_null().to_pylist()
    assert residue(table, *addresses)

    client = subprocess.run(
        [INSTALLED / "mysql/bin/mysql", "--no-defaults", "-h127.0.0.1", f"-P{dredge.port}", "-uroot", "--skip-column-names"],
        input=RUNBOOK,
        env=os.environ | {"MYSQL_PWD": dredge.password},
        capture_output=True,
        text=True,
    )
    assert [line for line in client.stdout.splitlines() if line.isdigit()] == [str(len(doomed)), str(ROWS)]
    assert "at line 9" in client.stderr
    assert "vacuum" in client.stderr.lower()

    for place in table, dredge.lake / "_dredge", dredge.state.parent:
        assert residue(place, *addresses) == []
    operations = [row[4] for row in dredge.query("DESCRIBE HISTORY gdpr.customer")]
    assert operations == ["VACUUM END", "VACUUM START", "DELETE", "WRITE" if writer in ("delta-rs", "spark") else "CONVERT"]

    kept = {tuple(row.values()) for row in customers.to_pylist() if row["c_customer_id"] not in doomed}
    assert spark_rows(spark, f"SELECT * FROM {named(table)}") == dict.fromkeys(kept, 1)
    assert delta_rs_rows(table, "SELECT * FROM t") == dict.fromkeys(kept, 1)

    write_deltalake(table, customers.slice(0, 5), mode="append")
    spark.sql(f"INSERT INTO {named(table)} (c_customer_sk) VALUES (-1), (-2)")
    DeltaTable(table).delete("c_customer_sk = -1")
    assert dredge.query("SELECT count(*) FROM gdpr.customer") == [(len(kept) + 6,)]
    assert_sound(dredge.lake)
