CREATE TABLE t (id INT, name STRING) TBLPROPERTIES ('delta.enableChangeDataFeed' = true, 'delta.enableInCommitTimestamps' = true);
INSERT INTO t VALUES (1, 'a'), (2, 'b'), (3, 'c');
SET @before = (SELECT max(timestamp) FROM dredge.history);
DELETE FROM t WHERE id = 1;
affected 1

UPDATE t SET name = 'B' WHERE id = 2;
DELETE FROM t;
affected 2

SELECT count(*) FROM t TIMESTAMP AS OF @before;
3

SELECT old.name, new.name FROM t VERSION AS OF 1 old LEFT JOIN t VERSION AS OF 3 AS new ON old.id = new.id ORDER BY old.id;
a | NULL
b | B
c | c

SELECT count(*) FROM t TIMESTAMP AS OF now() - INTERVAL 1 DAY;
error 1017 before version 0

SELECT id, name, _change_type, _commit_version FROM table_changes('t', 1) ORDER BY _commit_version, id, _change_type;
1 | a | insert | 1
2 | b | insert | 1
3 | c | insert | 1
1 | a | delete | 2
2 | B | update_postimage | 3
2 | b | update_preimage | 3
2 | B | delete | 4
3 | c | delete | 4

SELECT count(*) FROM table_changes('main.t', @before, now(6) + INTERVAL 1 HOUR) c WHERE c._change_type = 'delete';
3

SELECT * FROM table_changes('t', 3, 2);
error 1210 cannot start at version 3 and end at 2

ALTER TABLE t ADD COLUMN extra INT;
RESTORE TABLE t TO VERSION AS OF 2;
... | 1 | 0 | 1 | 0 | ...

SELECT * FROM t;
2 | b
3 | c

RESTORE t TIMESTAMP AS OF @before;
CREATE TABLE old DEEP CLONE t VERSION AS OF 3;
SELECT * FROM old;
2 | B
3 | c

CREATE TABLE old SHALLOW CLONE t;
error 1050

CREATE OR REPLACE TABLE old SHALLOW CLONE t;
CREATE OR REPLACE TABLE old SHALLOW CLONE t;
SELECT count(*) FROM old;
3

DROP TABLE old;
DESCRIBE DETAIL t;
delta | ... | main.t | NULL | ...:/.../t | ... | [] | [] | 1 | ... | {"delta.enableChangeDataFeed":"true","delta.enableInCommitTimestamps":"true"} | 1 | 7 | ["appendOnly","changeDataFeed","inCommitTimestamp","invariants"]

-- A feed or a version whose files are gone fails; it never returns a part of its rows.
SET spark.databricks.delta.retentionDurationCheck.enabled = false;
VACUUM t RETAIN 0 HOURS KEEP LOG;
SELECT * FROM table_changes('t', 1);
error 1017 was vacuumed

RESTORE t VERSION AS OF 3;
error 1017 was vacuumed

CREATE TABLE history (id INT);
INSERT INTO history VALUES (1);
SELECT * FROM table_changes('history', 0);
error 1210 did not record changes

DESCRIBE history;
id | int | YES | ...

-- A timestamp is an instant, and the session's zone says how it reads.
CREATE TABLE times (at TIMESTAMP, clock TIMESTAMP_NTZ, day DATE);
INSERT INTO times VALUES ('2024-06-01 22:30:00.000001', '2024-06-01 22:30:00', '2024-06-01'), ('9999-12-30 00:00:00', NULL, NULL);
SET time_zone = 'Europe/Oslo';
SELECT at, clock, date(at) FROM times WHERE at = '2024-06-02 00:30:00.000001' AND clock = '2024-06-01 22:30' AND day < at AND day > '2024-05-31 23:59:59';
2024-06-02 00:30:00.000001 | 2024-06-01 22:30:00... | 2024-06-02

DELETE FROM times WHERE date(at) = '2024-06-02';
affected 1
