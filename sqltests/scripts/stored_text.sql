-- No statement stores a string that is not UTF-8.
CREATE TABLE t (id INT, name STRING, raw BINARY, part STRING) PARTITIONED BY (part);
INSERT INTO t VALUES (1, 'Zoë', X'C3', 'a');
INSERT INTO t (name) VALUES (UNHEX('C3'));
error 1366

INSERT INTO t (part) VALUES (CHAR(255));
error 1366

INSERT INTO t PARTITION (part = X'FF') (id) VALUES (2);
error 1366

INSERT INTO t (name) SELECT raw FROM t;
error 1366

-- Two halves of a character are valid side by side, and not apart.
INSERT INTO t (name) VALUES (X'C3'), (X'A9');
error 1366

UPDATE t SET name = raw;
error 1366

MERGE INTO t USING (SELECT id, raw FROM t) s ON t.id = s.id WHEN MATCHED THEN UPDATE SET name = s.raw;
error 1366

CREATE TABLE filled (id INT, name STRING DEFAULT X'FF');
INSERT INTO filled (id) VALUES (1);
error 1366

CREATE TABLE derived (raw BINARY, name STRING GENERATED ALWAYS AS (raw));
INSERT INTO derived (raw) VALUES (X'FF');
error 1366

-- Within arrays, structs and maps, and as a map's key.
CREATE TABLE bytes (a ARRAY<BINARY>, s STRUCT<x: BINARY>, m MAP<BINARY, INT>);
INSERT INTO bytes VALUES ('["/w=="]', '{"x": "/w=="}', '{"/w==": 1}');
CREATE TABLE texts (a ARRAY<STRING>, s STRUCT<x: STRING>, m MAP<STRING, INT>);
INSERT INTO texts (a) SELECT a FROM bytes;
error 1366 column a

INSERT INTO texts (s) SELECT s FROM bytes;
error 1366 column s

INSERT INTO texts (m) SELECT m FROM bytes;
error 1366 column m

-- From Parquet files, and from the names of their folders.
@copy bytes/*.parquet landed/bytes.parquet
COPY INTO texts FROM 'landed' FILEFORMAT = PARQUET;
error 1366 row 1

@copy bytes/*.parquet folders/who=%FF/a.parquet
CONVERT TO DELTA parquet.`folders` PARTITIONED BY (who STRING);
error 1366 partition column who

SELECT (SELECT count(*) FROM t), (SELECT name FROM t), (SELECT count(*) FROM texts);
1 | Zoë | 0
