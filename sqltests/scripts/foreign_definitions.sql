SET spark.databricks.delta.retentionDurationCheck.enabled = false;

-- Another engine has left odd properties, and strings that are not UTF-8. None of that stops an erasure.
CREATE TABLE people (id INT, email STRING, note BINARY) TBLPROPERTIES ('delta.enableChangeDataFeed' = true);
INSERT INTO people VALUES (1, 'marta@example.org', X'FE'), (2, 'bo@example.org', X'FF41'), (3, 'cy@example.org', concat(X'FF', ' ask marta@example.org'));
@file people/_delta_log/00000000000000000002.json
{"metaData":{"id":"1","format":{"provider":"parquet"},"partitionColumns":[],"configuration":{"delta.appendonly":"true","delta.feature.future":"supported","delta.somethingNew":"x","delta.isolationLevel":"WriteSerializable","delta.parquet.compression.codec":"lzo","delta.checkpointInterval":"often","delta.dataSkippingStatsColumns":"gone","delta.deletedFileRetentionDuration":"1 month","delta.logRetentionDuration":"1 year","delta.enableChangeDataFeed":"True","Delta.Constraints.Positive":"id > 0"},"schemaString":"{\"type\":\"struct\",\"fields\":[{\"name\":\"id\",\"type\":\"integer\",\"nullable\":true,\"metadata\":{}},{\"name\":\"email\",\"type\":\"string\",\"nullable\":true,\"metadata\":{}},{\"name\":\"note\",\"type\":\"string\",\"nullable\":true,\"metadata\":{}}]}"}}

ALTER TABLE people ALTER COLUMN email SET TAGS ('identifier' = 'email'), ALTER COLUMN note SET TAGS ('mentions' = 'redact');
INSERT INTO people VALUES (0, 'no@example.org', '');
error 3819 positive

INSERT INTO people VALUES (4, 'di@example.org', 'fine');
OPTIMIZE people;
UPDATE people SET id = 20 WHERE id = 2;
ERASE SUBJECT email = 'marta@example.org' RETAIN 0 HOURS;
@gone marta@example.org
SELECT id, hex(note) FROM people ORDER BY id;
3 | FF2061736B202A2A2A2A2A2A2A2A2A2A2A2A2A2A2A2A2A
4 | 66696E65
20 | FF41

-- A retention that cannot be read is never taken for the default.
VACUUM people;
error 1210 not an interval

-- A query's result is ours to answer for.
CREATE TABLE copy AS SELECT note FROM people;
error 1366 column note

-- PSEUDONYMIZE writes a table anew to replace a number, and only copies the other columns.
ALTER TABLE people UNSET TBLPROPERTIES ('delta.constraints.positive');
PSEUDONYMIZE TABLE people (email) BY id INTO tokens RETAIN 0 HOURS;
SELECT count(*) FROM people WHERE hex(note) = 'FF41';
1

DROP TABLE people;

-- A value that cannot be read stops what depends on it, until it is corrected.
CREATE TABLE unclear (id INT) TBLPROPERTIES ('delta.enableChangeDataFeed' = true);
INSERT INTO unclear VALUES (1);
@file unclear/_delta_log/00000000000000000002.json
{"metaData":{"id":"1","format":{"provider":"parquet"},"partitionColumns":[],"configuration":{"delta.enableChangeDataFeed":"yes","delta.appendOnly":"1"},"schemaString":"{\"type\":\"struct\",\"fields\":[{\"name\":\"id\",\"type\":\"integer\",\"nullable\":true,\"metadata\":{}}]}"}}

SELECT id FROM unclear;
1

INSERT INTO unclear VALUES (2);
error 1210 delta.enableChangeDataFeed is "yes"

ALTER TABLE unclear SET TBLPROPERTIES ('delta.enableChangeDataFeed' = true);
INSERT INTO unclear VALUES (2);
DELETE FROM unclear WHERE id = 1;
error 1210 delta.appendOnly is "1"

ALTER TABLE unclear UNSET TBLPROPERTIES ('delta.appendOnly');
DELETE FROM unclear WHERE id = 1;
affected 1

-- A table's own _change_type would pass for the kind of change, so its feed is refused. Its rows can still be erased.
CREATE TABLE captured (email STRING, _change_type STRING) TBLPROPERTIES ('delta.feature.changeDataFeed' = 'supported');
INSERT INTO captured VALUES ('eva@example.org', 'insert'), ('bo@example.org', 'insert');
@file captured/_delta_log/00000000000000000002.json
{"metaData":{"id":"1","format":{"provider":"parquet"},"partitionColumns":[],"configuration":{"delta.enableChangeDataFeed":"true"},"schemaString":"{\"type\":\"struct\",\"fields\":[{\"name\":\"email\",\"type\":\"string\",\"nullable\":true,\"metadata\":{}},{\"name\":\"_change_type\",\"type\":\"string\",\"nullable\":true,\"metadata\":{}}]}"}}

DELETE FROM captured WHERE email = 'eva@example.org';
SELECT * FROM table_changes('captured', 3);
error 1210 the feed adds its own

ALTER TABLE captured ALTER COLUMN email SET TAGS ('identifier' = 'email');
ERASE SUBJECT email = 'eva@example.org' RETAIN 0 HOURS;
@gone eva@example.org
ALTER TABLE captured UNSET TBLPROPERTIES ('delta.enableChangeDataFeed');
SELECT * FROM captured;
bo@example.org | insert

-- An expression that Dredge cannot evaluate stops only the writes that need it.
CREATE TABLE monthly (id INT, at TIMESTAMP, month STRING, email STRING);
INSERT INTO monthly VALUES (1, '2024-01-12 10:00:00', '2024-01', 'zoe@example.org');
@file monthly/_delta_log/00000000000000000002.json
{"protocol":{"minReaderVersion":1,"minWriterVersion":4}}
{"metaData":{"id":"1","format":{"provider":"parquet"},"partitionColumns":[],"configuration":{"delta.constraints.recent":"date_trunc('YEAR', month) > '2000-01-01'"},"schemaString":"{\"type\":\"struct\",\"fields\":[{\"name\":\"id\",\"type\":\"integer\",\"nullable\":true,\"metadata\":{}},{\"name\":\"at\",\"type\":\"timestamp\",\"nullable\":true,\"metadata\":{}},{\"name\":\"month\",\"type\":\"string\",\"nullable\":true,\"metadata\":{\"delta.generationExpression\":\"date_format(at, 'yyyy-MM')\"}},{\"name\":\"email\",\"type\":\"string\",\"nullable\":true,\"metadata\":{}}]}"}}

UPDATE monthly SET at = '2024-02-01';
error 1235 Spark's letters

INSERT INTO monthly (id, at) VALUES (2, '2024-02-01');
error 1235 cannot evaluate

ALTER TABLE monthly ADD CONSTRAINT more CHECK (date_trunc('DAY', at) = at);
error 1235 cannot evaluate

UPDATE monthly SET id = 7;
ALTER TABLE monthly SET TBLPROPERTIES ('team' = 'web'), SET TAGS ('on_erase' = 'anonymize'), ALTER COLUMN email SET TAGS ('identifier' = 'email');
ERASE SUBJECT email = 'zoe@example.org';
SELECT * FROM monthly;
7 | 2024-01-12 10:00:00.000000 | 2024-01 | NULL
