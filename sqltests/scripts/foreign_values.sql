SET spark.databricks.delta.retentionDurationCheck.enabled = false;

-- A writer outside UTC leaves its zone out of a partition value. Each session reads that in its own zone, and no rewrite adds one.
CREATE TABLE zoneless (id INT, p STRING, at STRING) PARTITIONED BY (p, at);
INSERT INTO zoneless VALUES (1, 'a', '2024-11-03 01:30:00'), (2, 'a', '2024-11-03 01:30:00');
INSERT INTO zoneless VALUES (3, 'a', '2024-11-03 01:30:00'), (4, 'a', '2024-11-03 01:30:00'), (5, 'a', '10000-01-01 00:00:00');
@file zoneless/_delta_log/00000000000000000003.json
{"metaData":{"id":"1","format":{"provider":"parquet"},"partitionColumns":["p","at"],"configuration":{"delta.enableChangeDataFeed":"true"},"schemaString":"{\"type\":\"struct\",\"fields\":[{\"name\":\"id\",\"type\":\"integer\",\"nullable\":true,\"metadata\":{}},{\"name\":\"p\",\"type\":\"string\",\"nullable\":true,\"metadata\":{}},{\"name\":\"at\",\"type\":\"timestamp\",\"nullable\":true,\"metadata\":{}}]}"}}
{"protocol":{"minReaderVersion":1,"minWriterVersion":7,"writerFeatures":["changeDataFeed"]}}

SET time_zone = 'America/Los_Angeles';
DELETE FROM zoneless WHERE id = 1 AND at = '2024-11-03 01:30:00';
affected 1

UPDATE zoneless SET p = 'b' WHERE id = 4;
OPTIMIZE zoneless;
SELECT id, at FROM zoneless WHERE id < 5 ORDER BY id;
2 | 2024-11-03 01:30:00.000000
3 | 2024-11-03 01:30:00.000000
4 | 2024-11-03 01:30:00.000000

SELECT id FROM zoneless WHERE at = '+10000-01-01';
5

ERASE FROM zoneless WHERE at = '2024-11-03 01:30:00';
error 1235 SET time_zone

SET time_zone = '+00:00';
SELECT _change_type, id, p, at FROM table_changes('zoneless', 4) ORDER BY id, p;
delete | 1 | a | 2024-11-03 01:30:00.000000
update_preimage | 4 | a | 2024-11-03 01:30:00.000000
update_postimage | 4 | b | 2024-11-03 01:30:00.000000

SELECT count(*) FROM zoneless WHERE at = '2024-11-03 01:30:00';
3

@files zoneless/*/at=*Z 0

-- A collated column is compared by its bytes, so a statement that changes data has to ask for that.
@file collated/_delta_log/00000000000000000000.json
{"protocol":{"minReaderVersion":1,"minWriterVersion":7,"writerFeatures":["collations-preview","domainMetadata"]}}
{"metaData":{"id":"1","format":{"provider":"parquet"},"partitionColumns":[],"configuration":{},"schemaString":"{\"type\":\"struct\",\"fields\":[{\"name\":\"id\",\"type\":\"integer\",\"nullable\":true,\"metadata\":{}},{\"name\":\"email\",\"type\":\"string\",\"nullable\":true,\"metadata\":{\"__COLLATIONS\":{\"email\":\"spark.UTF8_LCASE\"}}}]}"}}

INSERT INTO collated VALUES (1, 'Marta@example.org'), (2, 'Bo@example.org'), (3, 'cy@example.org'), (4, 'Di@example.org');
SELECT id FROM collated WHERE email IN ('bo@example.org', 'cy@example.org');
3

DELETE FROM collated WHERE email <> 'bo@example.org';
error 1210 collation is spark.UTF8_LCASE

DELETE FROM collated WHERE email NOT IN ('bo@example.org', 'di@example.org');
error 1210 collation

DELETE FROM collated WHERE email NOT LIKE 'bo%';
error 1210 collation

DELETE FROM collated WHERE email NOT IN (SELECT 'bo@example.org');
error 1210 collation

MERGE INTO collated t USING (SELECT 'bo@example.org' AS email) s ON t.email = s.email WHEN NOT MATCHED BY SOURCE THEN DELETE;
error 1210 collation

DELETE FROM collated WHERE trim(email) <> 'bo@example.org';
error 1210 collation

DELETE FROM collated WHERE NOT email REGEXP '^bo';
error 1210 collation

DELETE FROM collated WHERE id IN (SELECT min(id) FROM collated GROUP BY email);
error 1210 collation

DELETE FROM collated WHERE email IS NULL OR lower(email) = 'di@example.org';
affected 1

UPDATE collated SET id = 20 WHERE CAST(email AS BINARY) = 'Bo@example.org';
affected 1

ALTER TABLE collated ALTER COLUMN email SET TAGS ('identifier' = 'email');
ERASE SUBJECT email = 'marta@example.org' RETAIN 0 HOURS;
@gone Marta@example.org
@stored spark.UTF8_LCASE
SELECT id FROM collated ORDER BY id;
3
20

-- A user's name keeps its letter case, which the collation may not mean it to. Somebody must look.
INSERT INTO collated VALUES (5, 'AnnLee77'), (6, 'annlee77');
ALTER TABLE collated ALTER COLUMN email SET TAGS ('identifier' = 'username');
ERASE SUBJECT username = 'annlee77' REQUEST 'cased' RETAIN 0 HOURS;
SELECT status, (SELECT group_concat(id) FROM collated WHERE id IN (5, 6)) FROM dredge.erasures WHERE request_id = 'cased';
review | 5

APPROVE ERASURE 'cased' WITHOUT DOUBTS;
SELECT status FROM dredge.erasures WHERE request_id = 'cased';
complete

ALTER TABLE collated ALTER COLUMN email UNSET TAGS ('identifier');

-- Delta 3.2's name for in-commit timestamps. No commit's time may precede the one before.
@file stamped/_delta_log/00000000000000000000.json
{"commitInfo":{"inCommitTimestamp":4102444800000,"timestamp":4102444800000,"operation":"CREATE TABLE"}}
{"protocol":{"minReaderVersion":1,"minWriterVersion":7,"writerFeatures":["inCommitTimestamp-preview"]}}
{"metaData":{"id":"1","format":{"provider":"parquet"},"partitionColumns":[],"configuration":{"delta.enableInCommitTimestamps-preview":"true"},"schemaString":"{\"type\":\"struct\",\"fields\":[{\"name\":\"id\",\"type\":\"integer\",\"nullable\":true,\"metadata\":{}}]}"}}

INSERT INTO stamped VALUES (1), (2);
DELETE FROM stamped WHERE id = 1;
@stored "inCommitTimestamp":4102444800002
SELECT count(*) FROM stamped TIMESTAMP AS OF '2100-01-01 00:00:00.001';
2

-- An interval reads as its months or its microseconds.
@file spans/_delta_log/00000000000000000000.json
{"protocol":{"minReaderVersion":1,"minWriterVersion":7,"writerFeatures":[]}}
{"metaData":{"id":"1","format":{"provider":"parquet"},"partitionColumns":["wait"],"configuration":{},"schemaString":"{\"type\":\"struct\",\"fields\":[{\"name\":\"email\",\"type\":\"string\",\"nullable\":true,\"metadata\":{}},{\"name\":\"months\",\"type\":\"interval year to month\",\"nullable\":true,\"metadata\":{}},{\"name\":\"wait\",\"type\":\"interval day to second\",\"nullable\":true,\"metadata\":{}}]}"}}

INSERT INTO spans VALUES ('eva@example.org', 14, -1500000), ('flo@example.org', -1, -1500000);
@stored INTERVAL '-0 00:00:01.5' DAY TO SECOND
ALTER TABLE spans ALTER COLUMN email SET TAGS ('identifier' = 'email');
ERASE SUBJECT email = 'eva@example.org' RETAIN 0 HOURS;
@gone eva@example.org
@stored interval year to month
SELECT * FROM spans WHERE wait < 0;
flo@example.org | -1 | -1500000

-- Readers of UniForm's metadata do not see our commits, and the user is told.
@file uniform/_delta_log/00000000000000000000.json
{"protocol":{"minReaderVersion":1,"minWriterVersion":2}}
{"metaData":{"id":"1","format":{"provider":"parquet"},"partitionColumns":[],"configuration":{"delta.universalFormat.enabledFormats":"hudi"},"schemaString":"{\"type\":\"struct\",\"fields\":[{\"name\":\"id\",\"type\":\"integer\",\"nullable\":true,\"metadata\":{}}]}"}}

INSERT INTO uniform VALUES (1), (2);
DELETE FROM uniform WHERE id = 1;
SHOW WARNINGS;
Warning | 0 | ...see the old rows...
