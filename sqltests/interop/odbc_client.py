"""Run by test_clients.py, in a process that can find the ODBC libraries."""

import os
import sys
from datetime import datetime
from decimal import Decimal

import pyodbc

with pyodbc.connect(f"{sys.argv[1]};PWD={os.environ['MYSQL_PWD']}") as connection:
    cursor = connection.cursor()
    assert sorted((t.table_name, t.table_type) for t in cursor.tables(catalog="crm")) == [
        ("people", "TABLE"),
        ("spenders", "VIEW"),
    ]
    assert [c.column_name for c in cursor.columns("people")] == ["id", "email", "spent", "born", "seen"]
    assert cursor.primaryKeys("people").fetchall() == []

    ann = cursor.execute("SELECT * FROM people WHERE id = ?", 9007199254740993).fetchone()
    assert (ann.email, ann.spent, ann.seen) == (
        "zoë@example.com",
        Decimal("123456789012345678.91"),
        datetime(2024, 2, 29, 1, 2, 3, 5),
    )
    assert cursor.execute("DELETE FROM people AS p WHERE p.id = ?", 2).rowcount == 1
    connection.commit()
    assert cursor.execute("SELECT operation FROM dredge.history ORDER BY version DESC").fetchone().operation == "DELETE"
    assert cursor.execute("ERASE SUBJECT email = ?", ann.email).fetchall()[0].status == "pending"
