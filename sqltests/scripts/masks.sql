-- A tagged column is NULL without a grant, by every route to it.
CREATE DATABASE crm;
CREATE TABLE crm.people (id INT, email STRING, born DATE, home STRUCT<phone: STRING, floor: INT>, note STRING) TBLPROPERTIES ('delta.columnMapping.mode' = 'name', 'delta.enableChangeDataFeed' = 'true');
INSERT INTO crm.people VALUES (1, 'ann@example.com', '1990-01-01', named_struct('phone', '555-0101', 'floor', 1), 'secret'), (2, 'bo@example.com', NULL, NULL, 'secret');
CREATE TABLE crm.twin SHALLOW CLONE crm.people;
CREATE TABLE crm.visits PARTITIONED BY (who) AS SELECT email AS who, id AS n FROM crm.people;
CREATE VIEW crm.directory AS SELECT id, upper(email) AS address FROM crm.people;
ALTER TABLE crm.people RENAME COLUMN email TO mail, DROP COLUMN note;
ALTER TABLE crm.people RENAME COLUMN mail TO email;
ALTER TABLE crm.people ALTER COLUMN email SET TAGS ('identifier' = 'email'), ALTER COLUMN born SET TAGS ('pii' = 'birth'), ALTER COLUMN home.phone SET TAGS ('pii' = 'phone');
ALTER TABLE crm.visits ALTER COLUMN who SET TAGS ('identifier' = 'email');
CREATE ROLE analysts, scientists, support, seniors;
CREATE USER ana IDENTIFIED BY 'pw';
GRANT SELECT, INSERT, UPDATE, DELETE, CREATE, DROP, ALTER, FILE, CREATE TEMPORARY TABLES, CREATE VIEW ON *.* TO ana;
GRANT ERASE ON *.* TO ana;
GRANT EXPORT ON *.* TO ana;

@as ana pw
USE crm;
SELECT * FROM people ORDER BY id;
1 | NULL | NULL | {"phone":null,"floor":1}
2 | NULL | NULL | NULL

SELECT count(*), count(email), max(born), min(home.phone), max(home.floor) FROM people;
2 | 0 | NULL | NULL | 1

SELECT (SELECT count(*) FROM people WHERE email = 'ann@example.com'), (SELECT count(*) FROM people WHERE email IS NULL AND home.phone IS NULL), (SELECT count(*) FROM visits WHERE who LIKE 'a%'), (SELECT count(*) FROM visits WHERE who IS NULL), (SELECT count(*) FROM people JOIN visits ON email = who);
0 | 2 | 0 | 2 | 0

SELECT id, email, row_number() OVER (ORDER BY email DESC, id) FROM people ORDER BY id;
1 | NULL | 1
2 | NULL | 2

SELECT * FROM people VERSION AS OF 1 WHERE id = 1;
1 | NULL | NULL | {"phone":null,"floor":1} | NULL

SELECT mail FROM people VERSION AS OF 2 WHERE id = 1;
NULL

SELECT email, note, _change_type FROM table_changes('people', 1, 1) WHERE id = 1;
NULL | NULL | insert

SELECT email, born FROM twin WHERE id = 1;
NULL | NULL

SELECT address FROM directory WHERE id = 1;
NULL

SELECT email FROM delta.`crm/people` WHERE id = 1;
NULL

SELECT * FROM parquet.`crm/people`;
error 1210 is a Delta table

SELECT * FROM parquet.`crm`;
error 1210 holds the table

SELECT * FROM parquet.`crm/visits/who=ann@example.com`;
error 1210 inside table

COPY INTO stolen FROM 'crm/people' FILEFORMAT = PARQUET;
error 1210 is a Delta table

COPY INTO stolen FROM 'crm' FILEFORMAT = PARQUET;
error 1210 holds the table

COPY INTO stolen FROM 'crm/*.parquet' FILEFORMAT = PARQUET;
error 1210 holds the table

COPY INTO stolen FROM '*.json' FILEFORMAT = JSON;
error 1210 holds the table

CREATE TABLE deep DEEP CLONE twin;
CREATE TABLE older DEEP CLONE people VERSION AS OF 1;
SELECT deep.email, older.email, older.note FROM deep JOIN older USING (id) WHERE id = 1;
NULL | NULL | NULL

CREATE OR REPLACE TABLE older AS SELECT 1 AS id, 'typed@example.com' AS email;
SELECT (SELECT max(email) FROM older), (SELECT max(email) FROM older VERSION AS OF 0);
NULL | NULL

RESTORE people VERSION AS OF 1;
error 1142 column note is masked

DELETE FROM visits WHERE n = 2;
SET spark.databricks.delta.retentionDurationCheck.enabled = false;
VACUUM visits RETAIN 0 HOURS DRY RUN;
would delete | crm/visits/who=…/part-...
total | ...
would cut log | ...

SUGGEST TAGS IN crm;
no rows

EXPORT SUBJECT email = 'ann@example.com';
error 1142 needs GRANT PII

-- A change that uses one is refused.
DELETE FROM people WHERE email IS NULL;
error 1142 column email is masked

EXPLAIN DELETE FROM visits WHERE who = 'ann@example.com';
error 1142 column who is masked

DELETE FROM people WHERE home.phone = '555-0101';
error 1142 column home.phone is masked

UPDATE people SET id = length(email);
error 1142 is masked

DELETE FROM visits WHERE n NOT IN (SELECT id FROM people WHERE born IS NOT NULL);
error 1142 column born is masked

DELETE FROM visits WHERE n = (SELECT count(email) FROM people);
error 1142 is masked

DELETE FROM visits WHERE n IN (SELECT rank() OVER (ORDER BY email) FROM people);
error 1142 is masked

MERGE INTO people USING (SELECT 'ann@example.com' AS e) s ON email = e WHEN MATCHED THEN DELETE;
error 1142 is masked

MERGE INTO deep USING twin ON deep.id = twin.id WHEN MATCHED THEN UPDATE SET *;
error 1142 is masked

INSERT INTO visits SELECT email, id FROM people;
error 1142 is masked

INSERT OVERWRITE visits PARTITION (who = 'ann@example.com') VALUES (5);
error 1142 is masked

CREATE TABLE copy AS SELECT * FROM directory;
error 1142 is masked

OPTIMIZE people ZORDER BY born;
error 1142 is masked

OPTIMIZE visits WHERE who > 'b';
error 1142 is masked

ALTER TABLE people ADD CONSTRAINT guess CHECK (email < 'b');
error 1142 is masked

ALTER TABLE people ALTER COLUMN born SET NOT NULL;
error 1142 is masked

ERASE SUBJECT email IN (SELECT who FROM visits);
error 1142 is masked

ERASE FROM people WHERE born IS NULL;
error 1142 is masked

-- Any other keeps the stored values.
UPDATE people SET id = id + 10, home.floor = 7 WHERE home.floor = 1;
affected 1

INSERT INTO people (id, email) VALUES (3, 'cy@example.com');

-- Tags have a privilege, and only someone who sees a column can change its own.
ALTER TABLE people ALTER COLUMN id SET TAGS ('pii' = 'id');
error 1142 GRANT TAG

ALTER TABLE people SET TBLPROPERTIES ('dredge.tag.on_erase' = 'anonymize');
error 1142 GRANT TAG

CREATE TABLE kept (id INT) TBLPROPERTIES ('dredge.tag.retention' = 'FOREVER');
error 1142 GRANT RETENTION

GRANT PII email TO ana;
error 1227 denied

@as root
SELECT * FROM crm.people WHERE id = 11;
11 | ann@example.com | 1990-01-01 | {"phone":"555-0101","floor":7}

GRANT TAG ON *.* TO ana;
GRANT PII email, birth TO analysts AS HASH;
GRANT PII email TO scientists AS HASH;
GRANT PII email TO support;
GRANT support TO seniors;
GRANT analysts, scientists, seniors TO ana;
GRANT PII email TO nobody;
error 1410 no user or role

@as ana
ALTER TABLE people ALTER COLUMN born UNSET TAGS ('pii');
error 1142 column born is masked

SELECT email, length(born), home.phone FROM people WHERE id = 11;
ann@example.com | 32 | NULL

-- A hash joins and counts, and each role has its own.
SET ROLE analysts;
SELECT count(*), count(DISTINCT email), min(length(email)), sum(email LIKE '%@%'), current_role() FROM people;
3 | 3 | 32 | 0 | `analysts`@`%`

SELECT id, n FROM people JOIN visits ON email = who;
11 | 1

SET @hash = (SELECT email FROM people WHERE id = 11);
SELECT id FROM people WHERE email = @hash OR email = 'bo@example.com';
11

UPDATE people SET id = 0 WHERE email = @hash;
error 1142 is masked

SET ROLE scientists;
SELECT count(email), sum(email = @hash) FROM people;
3 | 0

SET ROLE NONE;
SELECT max(email), current_role() FROM people;
NULL | NONE

SET ROLE support;
error 3530 not granted

SET ROLE ALL EXCEPT analysts, scientists;
SELECT max(email) FROM people;
cy@example.com

SELECT user_name, category, access, via_role, granted_by, granted_at > now() - INTERVAL 1 HOUR FROM dredge.access WHERE user_name IN ('ana', 'root') ORDER BY 1, 2, 4;
ana | birth | hash | analysts | root | 1
ana | email | hash | analysts | root | 1
ana | email | hash | scientists | root | 1
ana | email | clear | support | root | 1
root | * | clear | NULL | NULL | NULL

@as root
REVOKE PII email FROM support;
REVOKE PII email FROM support;
error 1141 no grant of email

@as ana
SELECT max(email) FROM people;
NULL

-- A new role of an old name starts with nothing.
@as root
DROP ROLE analysts;
CREATE ROLE analysts;
SELECT count(*) FROM dredge.access WHERE user_name = 'analysts';
0
