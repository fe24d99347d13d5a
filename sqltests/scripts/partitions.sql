-- Awkward partition values survive every operation.
SET spark.databricks.delta.retentionDurationCheck.enabled = false;
CREATE TABLE t (id INT, _p STRING, at TIMESTAMP) PARTITIONED BY (_p, at);
INSERT INTO t SELECT id, p, '2024-01-31 10:20:30.123456' FROM (SELECT 1 AS id UNION SELECT 2 UNION SELECT 3) ids,
  (SELECT 'a b' AS p UNION SELECT 'a:b' UNION SELECT 'a%20b' UNION SELECT 'a+b' UNION SELECT 'a/b' UNION SELECT 'München' UNION SELECT '..' UNION SELECT '') ps;
affected 24

DELETE FROM t WHERE id = 1;
affected 8

MERGE INTO t USING (SELECT 2 AS id) s ON t.id = s.id WHEN MATCHED THEN UPDATE SET id = 4;
affected 8

INSERT INTO t SELECT 5, _p, at FROM t WHERE id = 4;
OPTIMIZE t;
CREATE TABLE shallow SHALLOW CLONE t;
VACUUM t RETAIN 0 HOURS;
SELECT _p, at, sum(id) FROM t GROUP BY _p, at ORDER BY _p;
NULL | 2024-01-31 10:20:30.123456 | 12
.. | 2024-01-31 10:20:30.123456 | 12
München | 2024-01-31 10:20:30.123456 | 12
a b | 2024-01-31 10:20:30.123456 | 12
a%20b | 2024-01-31 10:20:30.123456 | 12
a+b | 2024-01-31 10:20:30.123456 | 12
a/b | 2024-01-31 10:20:30.123456 | 12
a:b | 2024-01-31 10:20:30.123456 | 12

@files t/*/*/*.parquet 8
DELETE FROM shallow WHERE id = 3 AND _p IN ('a%20b', 'a:b') AND at = '2024-01-31 10:20:30.123456';
affected 2

SELECT count(*), sum(id) FROM shallow;
22 | 90

DROP TABLE shallow;

-- A person who is a partition value leaves no folder, tombstone or path.
INSERT INTO t VALUES (7, 'pia@example.com', NULL);
DELETE FROM t WHERE _p = 'pia@example.com';
@stored pia@example.com
VACUUM t RETAIN 0 HOURS;
@gone pia@example.com
@gone pia%40example.com

-- CONVERT takes values from folders, and needs their types.
CREATE TABLE one AS SELECT 1 AS id;
@copy one/*.parquet landed/day=2024-1-5/who=a%2Fb/x.parquet
@copy one/*.parquet landed/day=2024-01-06/who=__HIVE_DEFAULT_PARTITION__/a:b c.parquet
@file landed/_SUCCESS
done

CONVERT TO DELTA parquet.`landed`;
error 1210 add PARTITIONED BY (day type, who type)

CONVERT TO DELTA parquet.`landed` PARTITIONED BY (who STRING, day DATE);
error 1210 partitioned by (day, who), not by (who, day)

CONVERT TO DELTA parquet.`landed` PARTITIONED BY (day INT, who STRING);
error 1210 day is not a valid integer

CONVERT TO DELTA parquet.`landed` NO STATISTICS PARTITIONED BY (day DATE, who STRING);
landed | 0 | 2 | converted

VACUUM landed RETAIN 0 HOURS;
SELECT * FROM landed ORDER BY day;
1 | 2024-01-05 | a/b
1 | 2024-01-06 | NULL

@copy one/*.parquet mixed/x.parquet
@file mixed/notes.txt
These are not Parquet, and VACUUM would take them for an orphan.

CONVERT TO DELTA parquet.`mixed`;
error 1194 mixed/notes.txt: not a Parquet file

CONVERT TO DELTA parquet.`empty`;
error 1146 holds no Parquet files

CONVERT TO DELTA parquet.`../outside`;
error 1142 not inside the lake

SELECT * FROM delta.`/etc`;
error 1142 outside the lake
