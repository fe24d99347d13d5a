-- A column that is made from a tagged one gets its tags.
CREATE TABLE people (id INT, email STRING, name STRING, home STRUCT<phone: STRING, floor: INT>);
INSERT INTO people VALUES (1, 'Ann@example.com', 'Annabelle', named_struct('phone', '555-0101', 'floor', 1)), (2, 'bo@example.com', 'Bo', NULL);
ALTER TABLE people ALTER COLUMN email SET TAGS ('identifier' = 'email'), ALTER COLUMN name SET TAGS ('pii' = 'name'), ALTER COLUMN home.phone SET TAGS ('identifier' = 'phone');
CREATE VIEW directory AS SELECT lower(email) AS address, id FROM people;
CREATE TABLE a AS SELECT id, email, concat(name, ' <', email, '>') AS label, home, home.phone AS tel, home.floor FROM people;
CREATE TABLE b AS WITH d AS (SELECT * FROM directory) SELECT id, max(address) AS address, count(address) AS n FROM d GROUP BY id;
CREATE TABLE c AS SELECT 'x' AS contact, 0 AS position UNION ALL SELECT (SELECT q.email FROM people q WHERE q.id = p.id), row_number() OVER (ORDER BY id) FROM people p;
CREATE TABLE d (who STRING, n INT);
INSERT INTO d SELECT DISTINCT address, id FROM directory ORDER BY id;
SELECT table_name, column_name, tag, value FROM dredge.tags WHERE table_name <> 'people' ORDER BY 1, 2, 3;
a | email | identifier | email
a | home.phone | identifier | phone
a | label | pii | email,name
a | tel | identifier | phone
b | address | identifier | email
c | contact | identifier | email
d | who | identifier | email

ERASE SUBJECT email = 'ann@example.com';
SELECT (SELECT count(*) FROM a), (SELECT count(*) FROM b), (SELECT count(*) FROM c), (SELECT count(*) FROM d);
1 | 1 | 2 | 1

-- So does one that an UPDATE or a MERGE fills.
CREATE TABLE updated (id INT, contact STRING, more STRUCT<label: STRING, n: INT>, seen BOOLEAN);
CREATE TABLE merged (id INT, matched STRING, inserted STRING);
CREATE TABLE starred (id INT, email STRING);
CREATE TABLE untouched (id INT, contact STRING);
INSERT INTO people VALUES (3, 'cy@example.com', 'Cy', NULL);
INSERT INTO updated VALUES (2, NULL, named_struct('label', '', 'n', 0), FALSE), (3, NULL, NULL, FALSE);
INSERT INTO merged VALUES (2, NULL, NULL);
UPDATE updated u JOIN people p ON u.id = p.id SET contact = upper(p.email), seen = TRUE;
UPDATE updated SET more.label = (SELECT name FROM people WHERE people.id = updated.id) WHERE id = 2;
UPDATE untouched SET contact = (SELECT max(email) FROM people);
MERGE INTO merged m USING people p ON m.id = p.id WHEN MATCHED THEN UPDATE SET matched = p.email WHEN NOT MATCHED THEN INSERT (id, inserted) VALUES (p.id, p.email);
MERGE INTO starred s USING (SELECT id, address AS email FROM directory) d ON s.id = d.id WHEN NOT MATCHED THEN INSERT *;
SELECT table_name, column_name, tag, value FROM dredge.tags WHERE length(table_name) > 1 AND table_name <> 'people' ORDER BY 1, 2, 3;
merged | inserted | identifier | email
merged | matched | identifier | email
starred | email | identifier | email
updated | contact | identifier | email
updated | more.label | pii | name

-- A generated column is masked like the columns that it reads, though they are tagged later.
CREATE TABLE derived (id INT, email STRING, lo STRING GENERATED ALWAYS AS (lower(email)), domain STRING GENERATED ALWAYS AS (substring_index(email, '@', -1)), twice INT GENERATED ALWAYS AS (id * 2));
CREATE TABLE kept (id INT, email STRING, lo STRING GENERATED ALWAYS AS (lower(email)));
INSERT INTO derived (id, email) VALUES (2, 'Bo@example.com'), (3, 'Cy@example.com');
INSERT INTO kept (id, email) VALUES (2, 'Bo@example.com');
ALTER TABLE derived ALTER COLUMN email SET TAGS ('identifier' = 'email');
ALTER TABLE kept ALTER COLUMN email SET TAGS ('identifier' = 'email'), SET TAGS ('on_erase' = 'anonymize');
CREATE TABLE copied AS SELECT lo FROM derived;
CREATE USER ana IDENTIFIED BY 'pw';
GRANT SELECT ON *.* TO ana;

@as ana pw
SELECT * FROM derived WHERE id = 2;
2 | NULL | NULL | NULL | 4

SELECT (SELECT count(lo) FROM copied), (SELECT count(contact) FROM updated), (SELECT count(matched) + count(inserted) FROM merged);
0 | 0 | 0

@as root
SET spark.databricks.delta.retentionDurationCheck.enabled = false;
ERASE SUBJECT email = 'bo@example.com' RETAIN 0 HOURS;
SELECT (SELECT max(id) FROM updated HAVING count(*) = 1), (SELECT group_concat(id) FROM merged), (SELECT group_concat(id) FROM starred), (SELECT group_concat(lo) FROM copied);
3 | 3 | 3 | cy@example.com

SELECT * FROM kept;
2 | NULL | NULL

@gone bo@example.com

-- A reference stays one through a function.
CREATE TABLE notes (ref STRING);
ALTER TABLE notes ALTER COLUMN ref SET TAGS ('identifier' = 'email', 'mentions' = 'redact');
CREATE TABLE refs AS SELECT coalesce(ref, '') AS ref FROM notes;
SELECT tag FROM dredge.tags WHERE table_name = 'refs' ORDER BY 1;
identifier
mentions

-- Another engine's expression is masked though Dredge cannot evaluate it, and though engines disagree on its quotes.
@file foreign/_delta_log/00000000000000000000.json
{"protocol":{"minReaderVersion":1,"minWriterVersion":4}}
{"metaData":{"id":"1","format":{"provider":"parquet"},"partitionColumns":[],"configuration":{},"schemaString":"{\"type\":\"struct\",\"fields\":[{\"name\":\"email\",\"type\":\"string\",\"nullable\":true,\"metadata\":{}},{\"name\":\"big\",\"type\":\"string\",\"nullable\":true,\"metadata\":{\"delta.generationExpression\":\"upper(\\\"email\\\")\"}},{\"name\":\"who\",\"type\":\"string\",\"nullable\":true,\"metadata\":{\"delta.generationExpression\":\"split_part(email::string, '@', 1)\"}}]}"}}

ALTER TABLE `foreign` ALTER COLUMN email SET TAGS ('pii' = 'email');
INSERT INTO `foreign` (email) VALUES ('di@example.com');
error 1235 a string to Spark and a column to delta-rs

CREATE TABLE of_foreign AS SELECT big, who FROM `foreign`;
SELECT column_name, value FROM dredge.tags WHERE table_name = 'of_foreign' ORDER BY 1;
big | email
who | email
