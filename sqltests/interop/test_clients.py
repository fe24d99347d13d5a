"""Real clients and drivers, as their users call them."""

import os
import subprocess
import sys
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path

import mysql.connector
import pandas
import pytest
import sqlalchemy
from judges import delta_rs_rows

from peers import INSTALLED
from peers.mysql import CLIENT

DEBIAN = INSTALLED / "debian/usr"
ANN = (
    9007199254740993,
    "zoë@example.com",
    Decimal("123456789012345678.91"),
    date(1969, 12, 31),
    datetime(2024, 2, 29, 1, 2, 3, 5),
)


@pytest.fixture
def people(dredge):
    """A server with a tagged table, whose values a careless protocol would round."""
    dredge.execute("CREATE DATABASE crm")
    dredge.execute("CREATE TABLE crm.people (id BIGINT NOT NULL, email STRING, spent DECIMAL(20, 2), born DATE, seen TIMESTAMP)")
    with dredge.connection.cursor() as cursor:
        cursor.execute(
            "INSERT INTO crm.people VALUES %s, (2, 'bo@example.com', 1, NULL, NULL), (3, 'cy@example.com', 2, NULL, NULL)", [ANN]
        )
    dredge.execute("ALTER TABLE crm.people ALTER COLUMN email SET TAGS ('identifier' = 'email')")
    dredge.execute("CREATE VIEW crm.spenders AS SELECT id, spent FROM crm.people")
    return dredge


def run(server, *command):
    libraries = next(DEBIAN.glob("lib/*-linux-gnu"))
    settings = {"MYSQL_PWD": server.password, "LD_LIBRARY_PATH": str(libraries)}
    done = subprocess.run(command, env=os.environ | settings, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize("program", [CLIENT, DEBIAN / "bin/mariadb"], ids=["mysql", "mariadb"])
def test_command_line(people, program):
    plugins = [f"--plugin-dir={next(DEBIAN.glob('lib/*/libmariadb3/plugin'))}"] if program != CLIENT else []
    script = "USE crm; SHOW TABLES; SELECT * FROM people WHERE id > 3; DELETE FROM people WHERE id = 2; SELECT row_count()"
    flags = ["-h127.0.0.1", f"-P{people.port}", "-uroot", "--skip-column-names", "--default-character-set=utf8mb4", *plugins]
    lines = run(people, program, "--no-defaults", *flags, "-e", script).splitlines()
    assert lines == ["people", "spenders", "\t".join(map(str, ANN)), "1"]


def test_prepared_statements(people):
    login = {"host": "127.0.0.1", "port": people.port, "user": "root", "password": people.password, "database": "crm"}
    with mysql.connector.connect(**login) as connection, connection.cursor(prepared=True) as cursor:
        cursor.execute("SELECT * FROM people WHERE (id, email, spent, born, seen) = (?, ?, ?, ?, ?)", ANN)
        assert cursor.fetchall() == [ANN]
        cursor.execute("MERGE INTO people t USING (SELECT ? AS id) s ON t.id = s.id WHEN MATCHED THEN DELETE", [2])
        assert cursor.rowcount == 1
        cursor.execute("SELECT count(*) FROM people VERSION AS OF ?", [1])
        assert cursor.fetchall() == [(3,)]
        cursor.execute("ERASE SUBJECT email = ? REQUEST ?", [ANN[1], "R"])
        assert cursor.fetchall()[0][:2] == ("R", "pending")
    assert people.query("SELECT id FROM crm.people") == [(3,)]


@pytest.mark.parametrize("driver", ["pymysql", "mysqlconnector"])
def test_sqlalchemy_and_pandas(people, driver):
    engine = sqlalchemy.create_engine(f"mysql+{driver}://root:{people.password}@127.0.0.1:{people.port}/crm")
    inspector = sqlalchemy.inspect(engine)
    assert {"crm", "dredge"} <= set(inspector.get_schema_names())
    assert (inspector.get_table_names(), inspector.get_view_names()) == (["people"], ["spenders"])
    reflected = sqlalchemy.MetaData()
    for schema in "crm", "dredge":
        reflected.reflect(engine, schema=schema, views=True)
    table = reflected.tables["crm.people"]
    assert [column.type.python_type for column in table.columns] == list(map(type, ANN))
    with engine.connect() as connection:
        assert connection.execute(table.select().where(table.c.seen == ANN[4])).all() == [ANN]

    history = pandas.read_sql_table("history", engine, schema="dredge")
    assert sorted(history["version"]) == [0, 1, 2]
    frame = pandas.DataFrame({"n": [1, 2], "share": [0.1, None], "name": ["a", "b"], "at": pandas.to_datetime([ANN[4]] * 2)})
    frame.to_sql("frame", engine, index=False)
    pandas.testing.assert_frame_equal(pandas.read_sql("SELECT * FROM frame", engine), frame, check_dtype=False)
    engine.dispose()


@pytest.mark.parametrize("server_prepares", ["true", "false"])
@pytest.mark.parametrize("driver", ["mysql", "mariadb"])
def test_jdbc(people, driver, server_prepares):
    tls = {"mysql": "sslMode=REQUIRED", "mariadb": "sslMode=trust"}[driver]
    url = f"jdbc:{driver}://127.0.0.1:{people.port}/crm?useServerPrepStmts={server_prepares}&{tls}"
    run(people, "java", "-cp", INSTALLED / "jdbc/*", Path(__file__).with_name("Jdbc.java"), url)
    assert people.query("SELECT id FROM crm.people ORDER BY id") == [(10,), (11,)]


def test_odbc(people):
    driver, plugins = next(DEBIAN.glob("lib/*/odbc/libmaodbc.so")), next(DEBIAN.glob("lib/*/libmariadb3/plugin"))
    source = f"DRIVER={driver};PLUGIN_DIR={plugins};SERVER=127.0.0.1;PORT={people.port};UID=root;DATABASE=crm;CHARSET=utf8mb4"
    run(people, sys.executable, Path(__file__).with_name("odbc_client.py"), source)
    assert people.query("SELECT id FROM crm.people") == [(3,)]


def test_runbook_in_a_transaction(dredge, tmp_path):
    """PyMySQL turns autocommit off."""
    dredge.execute("CREATE TABLE people (id INT, email STRING)")
    dredge.execute("INSERT INTO people VALUES (1, 'ann@example.com'), (2, 'o''neil@example.com'), (3, 'cy@example.com')")
    (tmp_path / "requests.csv").write_text("Email\r\nann@example.com\r\n")
    stored = set(dredge.lake.glob("people/**/*"))

    with dredge.connect(local_infile=True) as connection, connection.cursor() as cursor:
        cursor.execute("CREATE TEMPORARY TABLE requests (email STRING)")
        cursor.execute("LOAD DATA LOCAL INFILE %s INTO TABLE requests", [str(tmp_path / "requests.csv")])
        connection.commit()
        for end in connection.rollback, connection.commit:
            assert set(dredge.lake.glob("people/**/*")) == stored
            assert cursor.execute("DELETE FROM people WHERE email IN (SELECT email FROM requests)") == 1
            assert cursor.execute("DELETE FROM people WHERE email = %s", ["o'neil@example.com"]) == 1
            assert cursor.execute("SELECT * FROM people") == 1
            assert dredge.query("SELECT count(*) FROM people") == [(3,)]
            end()

    assert delta_rs_rows(dredge.lake / "people", "SELECT id FROM t") == {(3,): 1}
    assert len(dredge.query("DESCRIBE HISTORY people")) == 3


def test_pool_resets_a_connection(dredge):
    dredge.execute("CREATE TABLE people AS SELECT 1 AS id UNION ALL SELECT 2")
    stored = set(dredge.lake.glob("people/**/*"))
    with mysql.connector.connect(host="127.0.0.1", port=dredge.port, user="root", password=dredge.password) as connection:
        connection.cursor().execute("DELETE FROM people WHERE id = 1")
        connection.cmd_reset_connection()
        connection.commit()
        assert set(dredge.lake.glob("people/**/*")) == stored
