SET spark.databricks.delta.retentionDurationCheck.enabled = false;

-- A table that only saw appends and compactions is never cut.
CREATE TABLE t (name STRING) TBLPROPERTIES ('delta.checkpointInterval' = 2);
INSERT INTO t VALUES ('ann@example.com');
INSERT INTO t VALUES ('bob@example.com'), ('zed@example.com');
OPTIMIZE t;
VACUUM t RETAIN 0 HOURS;
deleted | ...
deleted | ...
total | t | ... | deleted 2 files

@files t/_delta_log/*.json 6
SELECT count(*) FROM t VERSION AS OF 2;
error 1017 version 2 of table t was vacuumed

-- KEEP LOG opts out, and a later VACUUM finds the files gone and cuts.
DELETE FROM t WHERE name = 'ann@example.com';
VACUUM t RETAIN 0 HOURS KEEP LOG;
deleted | ...
total | ...
remains | t | NULL | the log before version 7 still describes rows that are gone: KEEP LOG was given

@stored ann@example.com
ALTER TABLE t SET TBLPROPERTIES ('delta.logRetentionDuration' = 'interval 30 days');
VACUUM t RETAIN 0 HOURS;
total | ...
remains | t | NULL | ...delta.logRetentionDuration keeps it until...

ALTER TABLE t SET TBLPROPERTIES ('delta.enableExpiredLogCleanup' = 'false');
ALTER TABLE t UNSET TBLPROPERTIES ('delta.logRetentionDuration');
VACUUM t RETAIN 0 HOURS;
total | ...
remains | t | NULL | ...delta.enableExpiredLogCleanup is false

ALTER TABLE t UNSET TBLPROPERTIES ('delta.enableExpiredLogCleanup');
VACUUM t RETAIN 1 HOURS;
total | ...
remains | t | NULL | ...needed within the retention period...

VACUUM t RETAIN 0 HOURS;
total | ...
log cut | t | NULL | versions before 7 go...

@gone ann@example.com
SELECT count(*), min(version), max(version) FROM dredge.history WHERE table_name = 't';
21 | 0 | 20

SELECT count(*) FROM t VERSION AS OF 7;
2

SELECT * FROM t TIMESTAMP AS OF '2001-01-01';
error 1017 before version 7

SELECT * FROM t VERSION AS OF 99;
error 1210 no version 99

-- Hidden folders, UniForm's metadata and a nested table are not orphans.
@file t/orphan.parquet
x

@file t/.orphan.parquet.crc
x

@file t/empty=1/deeper/orphan
x

@file t/_checkpoints/0
x

@file t/metadata/v1.metadata.json
x

@copy t/_delta_log/*7.checkpoint.parquet t/nested/_delta_log/00000000000000000007.checkpoint.parquet
@file t/nested/data.parquet
x

VACUUM t;
total | t | 0 | deleted 0 files
remains | t | NULL | the Iceberg files in metadata/...

VACUUM t RETAIN 0 HOURS;
deleted | t/orphan.parquet | 2 | NULL
deleted | t/empty=1/deeper/orphan | 2 | NULL
total | t | 4 | deleted 2 files
remains | ...

@files t/*orphan* 0
@files t/empty=1 0
@files t/_checkpoints/0 1
@files t/metadata/* 1
@files t/nested/data.parquet 1
DROP TABLE t;
@files t/* 1
@files t/nested/* 2
DROP TABLE delta.`t/nested`;

-- A clone keeps the files that it uses, and nothing is deleted through its paths.
CREATE TABLE source AS SELECT 'cy@example.com' AS name UNION SELECT 'di@example.com';
CREATE TABLE clone SHALLOW CLONE source;
... | 1 | 0 | 0 | 0 | 0

DELETE FROM source WHERE name LIKE 'cy%';
VACUUM source RETAIN 0 HOURS;
kept | source/part-... | ... | the clone clone still uses it
total | source | 0 | deleted 0 files

DROP TABLE source;
error 1210 its clone clone still uses its files

DELETE FROM clone WHERE name LIKE 'cy%';
VACUUM clone RETAIN 0 HOURS;
@files source/*.parquet 2
VACUUM source RETAIN 0 HOURS;
VACUUM clone RETAIN 0 HOURS;
@gone cy@example.com
SELECT * FROM clone;
di@example.com

-- A dropped column goes with REORG and VACUUM.
CREATE TABLE wide (id INT, phone STRING, s STRUCT<a: INT, fax: STRING>) TBLPROPERTIES ('delta.columnMapping.mode' = 'name');
INSERT INTO wide VALUES (1, '+47 555 0100', named_struct('a', 5, 'fax', '+47 555 0199'));
ALTER TABLE wide DROP COLUMNS (phone, s.fax);
REORG TABLE wide APPLY (PURGE);
wide | {..."numAddedFiles":"1",..."numRemovedFiles":"1",...}

REORG TABLE wide APPLY (PURGE);
wide | {..."numAddedFiles":"0",...}

VACUUM wide RETAIN 0 HOURS;
@gone +47 555 01
SELECT * FROM wide;
1 | {"a":5}

VACUUM wide RETAIN -1 HOURS;
error 1210 0 or more

ALTER TABLE wide SET TBLPROPERTIES ('delta.deletedFileRetentionDuration' = 'a week');
error 1210 not an interval

-- Symlink manifests follow the table.
CREATE TABLE listed (id INT, who STRING) PARTITIONED BY (who) TBLPROPERTIES ('delta.compatibility.symlinkFormatManifest.enabled' = true);
INSERT INTO listed VALUES (1, 'eve.moss'), (2, 'fay');
@files listed/_symlink_format_manifest/*/manifest 2
DELETE FROM listed WHERE id = 1;
@files listed/_symlink_format_manifest/* 1
VACUUM listed RETAIN 0 HOURS;
@gone eve.moss
