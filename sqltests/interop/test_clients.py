"""Python's clients turn autocommit off, and send files from the client."""

import mysql.connector
from judges import delta_rs_rows


def test_runbook_in_a_transaction(dredge, tmp_path):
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
