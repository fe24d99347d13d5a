CREATE TABLE a (id INT) TBLPROPERTIES ('delta.enableChangeDataFeed' = true);
CREATE TABLE b (id INT);
INSERT INTO a VALUES (1), (2), (3);

-- A transaction reads its own writes, and others do not.
BEGIN;
DELETE FROM a WHERE id = 1;
INSERT INTO a VALUES (4);
UPDATE a SET id = 5 WHERE id = 4;
INSERT INTO b SELECT id FROM a;
affected 3

@as other
SELECT (SELECT sum(id) FROM a), (SELECT count(*) FROM b);
6 | 0

@as root
COMMIT;
SELECT table_name, version, operation FROM dredge.history WHERE version > 0 ORDER BY 1, 2;
a | 1 | WRITE
a | 2 | TRANSACTION
b | 1 | WRITE

SELECT id, _change_type FROM table_changes('a', 2) ORDER BY 1, 2;
1 | delete
4 | insert
4 | update_preimage
5 | update_postimage

@files a/*.parquet 3

-- ROLLBACK and a dropped connection leave no commit and no files.
SET autocommit = 0;
DELETE FROM b WHERE id = 2;
INSERT INTO b VALUES ('not a number');
error 1366

SELECT count(*) FROM b;
2

ROLLBACK;
@files b/*.parquet 1
@as other
BEGIN;
INSERT INTO b VALUES (7);
@files b/*.parquet 2
@hangup
@files b/*.parquet 1
@as root
SELECT count(*) FROM b;
3

-- A conflict on one table keeps the transaction from all of them.
INSERT INTO a VALUES (6);
DELETE FROM b WHERE id = 2;
@as other
DELETE FROM b WHERE id = 3;
@as root
COMMIT;
error 1213 rolled back: another writer got to table b

SELECT (SELECT sum(id) FROM a), (SELECT sum(id) FROM b);
10 | 7

@files a/*.parquet 3

-- Appends do not conflict, and turning autocommit on commits.
INSERT INTO b VALUES (10);
@as other
INSERT INTO b VALUES (20);
@as root
SET autocommit = 1;
@as other
SELECT sum(id) FROM b;
37

-- As in MySQL, a statement that cannot be part of a transaction commits it first.
BEGIN;
DELETE FROM b WHERE id = 10;
VACUUM b;
ROLLBACK;
SELECT sum(id) FROM b;
27

START TRANSACTION READ ONLY;
DELETE FROM b;
error 1792

SAVEPOINT here;
error 1235

ROLLBACK;

-- With autocommit off, such a statement's own changes wait for no COMMIT either.
SET autocommit = 0;
CREATE TABLE c AS SELECT 1 AS id, 'ann@example.com' AS email UNION ALL SELECT 2, 'bo@example.com';
ROLLBACK;
ALTER TABLE c ADD COLUMN n INT;
ROLLBACK;
ALTER TABLE c ALTER COLUMN email SET TAGS ('identifier' = 'email');
ROLLBACK;
CREATE TABLE d DEEP CLONE c;
ROLLBACK;
ERASE SUBJECT email = 'ann@example.com';
ROLLBACK;
INSERT INTO c VALUES (3, NULL, NULL);
ROLLBACK;
@as other
SELECT * FROM c JOIN d USING (id, email);
2 | bo@example.com | NULL | NULL

SELECT count(*) FROM c;
1
