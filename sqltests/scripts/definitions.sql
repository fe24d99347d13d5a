-- A property's name may be typed in any letter case, and is stored as every engine reads it.
CREATE TABLE kept (id INT) TBLPROPERTIES ('delta.appendonly' = 'TRUE', 'DELTA.columnmapping.MODE' = 'Name', 'Team' = 'Data', 'note' = '');
SHOW TBLPROPERTIES kept;
Team | Data
delta.appendOnly | true
delta.columnMapping.maxColumnId | 1
delta.columnMapping.mode | name
delta.minReaderVersion | 2
delta.minWriterVersion | 5
note | ...

INSERT INTO kept VALUES (1);
DELETE FROM kept;
error 1210 append-only

ALTER TABLE kept UNSET TBLPROPERTIES ('Delta.AppendOnly');
DELETE FROM kept;
affected 1

-- What would do nothing, or could not be read back, is refused by every statement that takes properties.
CREATE TABLE t (id INT) TBLPROPERTIES ('delta.apendOnly' = true);
error 1210 not a table property that Delta knows

CREATE OR REPLACE TABLE kept (id INT) TBLPROPERTIES ('delta.enableVariantShredding' = true);
error 1235 does not shred

CREATE TABLE t LIKE kept TBLPROPERTIES ('delta.universalFormat.enabledFormats' = 'iceberg');
error 1235 no Iceberg or Hudi metadata

CREATE TABLE t SHALLOW CLONE kept TBLPROPERTIES ('delta.checkpointInterval' = 0);
error 1210 not a whole number from 1

ALTER TABLE kept SET TBLPROPERTIES ('delta.enableExpiredLogCleanup' = 'no');
error 1210 not true or false

ALTER TABLE kept SET TBLPROPERTIES ('delta.appendOnly' = '');
error 1210 not true or false

ALTER TABLE kept SET TBLPROPERTIES ('delta.appendOnly' = true, 'delta.appendonly' = false);
error 1210 given twice

ALTER TABLE kept SET TBLPROPERTIES ('a' = 1, 'a' = 2);
error 1210 given twice

ALTER TABLE kept SET TBLPROPERTIES ('Dredge.Tag.on_erase' = 'retain');
error 1210 would be no tag

ALTER TABLE kept SET TBLPROPERTIES ('delta.logRetentionDuration' = '1 day');
error 1210 may not be longer

ALTER TABLE kept UNSET TBLPROPERTIES ('delta.columnmapping.maxcolumnid');
error 1210 describes the table's files

ALTER TABLE kept UNSET TBLPROPERTIES ('delta.feature.columnMapping');
error 1235 does not drop table features

-- The files of a mapped table are found only through its mapping.
INSERT INTO kept VALUES (2);
ALTER TABLE kept UNSET TBLPROPERTIES ('delta.columnmapping.mode');
error 1210 cannot be changed in this way

CREATE TABLE t SHALLOW CLONE kept TBLPROPERTIES ('delta.columnMapping.mode' = 'none');
error 1210 cannot be changed in this way

CREATE TABLE unmapped LIKE kept TBLPROPERTIES ('delta.columnMapping.mode' = 'none');
INSERT INTO unmapped VALUES (3);
CREATE TABLE t SHALLOW CLONE unmapped TBLPROPERTIES ('delta.columnMapping.mode' = 'id');
error 1210 cannot be changed in this way

CREATE TABLE remapped SHALLOW CLONE unmapped TBLPROPERTIES ('delta.columnMapping.mode' = 'NAME') COMMENT 'A copy';
SELECT id FROM remapped;
3

DESCRIBE DETAIL remapped;
...A copy...

-- A constraint that comes as a property holds, and never comes unchecked.
CREATE TABLE positive (id INT) TBLPROPERTIES ('Delta.Constraints.Above' = 'id > 0');
INSERT INTO positive VALUES (0);
error 3819 above

ALTER TABLE positive DROP CONSTRAINT above;
ALTER TABLE positive SET TBLPROPERTIES ('delta.constraints.k' = 'id > 0');
error 1210 ADD CONSTRAINT

CREATE TABLE t DEEP CLONE kept TBLPROPERTIES ('delta.constraints.k' = 'id > 9');
error 1210 ADD CONSTRAINT

-- Versions and features raise the protocol.
ALTER TABLE positive SET TBLPROPERTIES ('delta.minWriterVersion' = 4);
SHOW TBLPROPERTIES positive ('delta.minWriterVersion');
delta.minWriterVersion | 4

ALTER TABLE positive SET TBLPROPERTIES ('delta.feature.TIMESTAMPNTZ' = 'off');
error 1210 not supported or enabled

ALTER TABLE positive SET TBLPROPERTIES ('delta.feature.TIMESTAMPNTZ' = 'Supported');
SHOW TBLPROPERTIES positive;
delta.minReaderVersion | 3
delta.minWriterVersion | 7

-- The change feed, under either name, has columns of its own.
CREATE TABLE fed (id INT) TBLPROPERTIES ('delta.enableChangeDataCapture' = true);
INSERT INTO fed VALUES (1), (2);
DELETE FROM fed WHERE id = 1;
@files fed/_change_data/*.parquet 1
ALTER TABLE fed ADD COLUMN _Commit_Version INT;
error 1210 the feed adds its own

CREATE TABLE captured AS SELECT 'insert' AS _change_type;
ALTER TABLE captured SET TBLPROPERTIES ('delta.enableChangeDataFeed' = true);
error 1210 the feed adds its own

-- Features that exclude each other.
CREATE TABLE t (id INT) TBLPROPERTIES ('delta.enableIcebergCompatV1' = true, 'delta.enableIcebergCompatV2' = true);
error 1210 cannot have both

CREATE TABLE t (ids ARRAY<INT>) TBLPROPERTIES ('delta.enableIcebergCompatV1' = true);
error 1210 an array or a map

CREATE TABLE ice (id INT, day DATE) PARTITIONED BY (day) TBLPROPERTIES ('delta.enableIcebergCompatV2' = true);
ALTER TABLE ice SET TBLPROPERTIES ('delta.enableDeletionVectors' = true);
error 1210 cannot have delta.enableDeletionVectors

REPLACE TABLE ice (id INT, day DATE) TBLPROPERTIES ('delta.enableIcebergCompatV2' = true);
error 1210 cannot change its partition columns

ALTER TABLE ice SET TBLPROPERTIES ('delta.enableIcebergCompatV2' = false, 'delta.enableDeletionVectors' = true);
CREATE TABLE t (id INT) TBLPROPERTIES ('delta.compatibility.symlinkFormatManifest.enabled' = true, 'delta.enableDeletionVectors' = true);
error 1210 would see deleted rows

ALTER TABLE kept SET TBLPROPERTIES ('delta.compatibility.symlinkFormatManifest.enabled' = true);
error 1210 under column mapping

-- Statistics.
CREATE TABLE t (id INT) TBLPROPERTIES ('delta.dataSkippingStatsColumns' = 'id, nobody');
error 1210 nobody, which is not a column

CREATE TABLE t (id INT, day DATE) PARTITIONED BY (day) TBLPROPERTIES ('delta.dataSkippingStatsColumns' = 'day');
error 1210 is a partition column

CREATE TABLE t (s STRUCT<a: INT>) TBLPROPERTIES ('delta.dataSkippingStatsColumns' = 's, S.`a`');
error 1210 listed twice

CREATE TABLE brief (name STRING) TBLPROPERTIES ('delta.dataSkippingStringPrefixLength' = 4);
INSERT INTO brief VALUES ('Annabelle'), ('Zacharias');
@stored \"minValues\":{\"name\":\"Anna\"},\"maxValues\":{\"name\":\"Zaci\"}
SELECT name FROM brief WHERE name > 'Zacha';
Zacharias

-- Columns.
CREATE TABLE t (a ARRAY<STRUCT<b: INT NOT NULL>>);
error 1210 within an array or a map

CREATE TABLE t (id BIGINT GENERATED ALWAYS AS IDENTITY, b INT) PARTITIONED BY (id);
error 1210 cannot be a partition column

CREATE TABLE t (a INT, b INT DEFAULT 1 GENERATED ALWAYS AS (a + 1));
error 1210 cannot have a default

CREATE TABLE nested (s STRUCT<a: INT NOT NULL, b: INT>, code STRING);
ALTER TABLE nested ALTER COLUMN s.b SET DEFAULT 1;
error 1210 is a struct's field

INSERT INTO nested VALUES ('{"a": 1}', 'longer');
INSERT INTO nested VALUES ('{"b": 1}', 'x');
error 1210 s.a cannot be NULL

-- MySQL's clauses pass only if they ask for what a Delta table does.
CREATE TABLE dumped (id INT(11), at DATETIME(6), name TEXT CHARACTER SET utf8mb4) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_bin;
CREATE TABLE t (name STRING COLLATE utf8mb4_0900_ai_ci);
error 1235 by bytes

CREATE DATABASE d DEFAULT COLLATE utf8mb4_general_ci;
error 1235 by bytes

CREATE TABLE t (name STRING) CHARSET binary;
error 1235 stores text as UTF-8

CREATE TABLE t (name STRING) ENGINE = BLACKHOLE;
error 1235 leave out ENGINE

CREATE TABLE t (id BIGINT AUTO_INCREMENT);
error 1235 no AUTO_INCREMENT

-- pandas asks for a double as FLOAT(53).
CREATE TABLE frame (narrow FLOAT(23), wide FLOAT(53));
INSERT INTO frame VALUES (16777217, 16777217);
SELECT CAST(narrow AS SIGNED), CAST(wide AS SIGNED) FROM frame;
16777216 | 16777217

CREATE TABLE t (price DOUBLE(7, 2));
error 1235 takes no size

CREATE TABLE t (at DATETIME(0));
error 1235 takes no size

CREATE TABLE t (id BINARY(16));
error 1235 takes no size

-- No clause gives way to another.
CREATE TABLE t (id INT) TBLPROPERTIES ('delta.appendOnly' = true) TBLPROPERTIES ('a' = 1);
error 1210 only one TBLPROPERTIES

CREATE OR REPLACE TABLE IF NOT EXISTS kept (id INT);
error 1210 both replaced and created

CREATE TABLE t LIKE ice PARTITIONED BY (id);
error 1210 takes its partitions

CREATE TABLE t (CHECK (id > 9)) DEEP CLONE kept;
error 1210 takes its constraints

CREATE TABLE t (id INT) COMMENT 'One' TBLPROPERTIES ('comment' = 'Two');
error 1210 given twice

CREATE TEMPORARY DATABASE d;
error 1235 neither OR REPLACE nor TEMPORARY

CREATE OR REPLACE RAW ZONE z LOCATION 'z' RETENTION 1 DAY;
error 1235 neither OR REPLACE nor TEMPORARY

CREATE DATABASE d;
DROP DATABASE d CASCADE RESTRICT;
error 1064

-- An overwrite whose PARTITION clause meant nothing would wipe the table.
INSERT INTO ice VALUES (1, '2026-01-01');
INSERT OVERWRITE ice PARTITION (p0) VALUES (2, '2026-01-02');
error 1054 p0

INSERT OVERWRITE ice PARTITION (id) VALUES (2, '2026-01-02');
error 1210 only partition columns

INSERT OVERWRITE ice PARTITION (day = '2026-01-01', day = '2026-01-02') VALUES (2);
error 1210 given twice

INSERT OVERWRITE ice PARTITION (day = '2026-01-01') (id, day) VALUES (2, '2026-01-02');
error 1210 given twice

INSERT OVERWRITE ice PARTITION (day = '2026-01-01') BY NAME SELECT 2 AS id, '2026-01-02' AS day;
error 1210 given twice

INSERT INTO ice (id) BY NAME SELECT '2026-01-02' AS day;
error 1210 BY NAME

WITH kept AS (SELECT 7 AS id) INSERT INTO ice (id) VALUES ((SELECT max(id) FROM kept));
error 1235 cannot read a WITH

INSERT INTO ice PARTITION (day) VALUES (2, '2026-01-02');
SELECT id FROM ice ORDER BY id;
1
2

REPLACE TABLE t (id INT);
error 1146 doesn't exist

SELECT * FROM t;
error 1146
