CREATE TABLE events (at TIMESTAMP, month STRING, who STRING) PARTITIONED BY (month) TBLPROPERTIES ('delta.columnMapping.mode' = 'name');
INSERT INTO events VALUES ('2020-01-05', 'old', 'Expired'), ('2020-01-31 23:59:59.999999', 'old', 'Expired'), (now(), 'new', 'Recent');
INSERT INTO events VALUES (now() - INTERVAL 91 DAY, 'edge', 'Expired'), (now() - INTERVAL 89 DAY, 'edge', 'Recent'), ('2020-01-01', 'nulls', 'Expired'), (NULL, 'nulls', 'Undated');
CREATE TABLE days PARTITIONED BY (day) AS SELECT DATE '2020-01-01' AS day, 'Expired' AS who UNION ALL SELECT CAST(now() - INTERVAL 1 YEAR AS DATE), 'Recent';
CREATE TABLE products (id INT);
CREATE TABLE unruled (id INT);
ALTER TABLE events SET RETENTION 90 DAYS ON who;
error 1210 must be a date or a timestamp

ALTER TABLE events SET RETENTION 0 DAYS ON at;
error 1210 from 1 to

ALTER TABLE events SET RETENTION 90 DAYS ON at;
ALTER TABLE events RENAME COLUMN at TO happened;
ALTER TABLE events DROP COLUMN happened;
error 1210 retention needs its column

ALTER TABLE days SET RETENTION 1 YEAR ON day;
ALTER TABLE products SET RETENTION FOREVER;
@file landing/dt=2020-01-01/a.csv
Expired

@file landing/dt=2999-01-01/a.csv
Recent

@file landing/undated.csv
Recent

CREATE RAW ZONE landing LOCATION 'landing' RETENTION 30 DAYS DATED BY 'dt=yyyy-MM-dd';
CREATE RAW ZONE inner LOCATION 'landing/deeper' RETENTION 3 DAYS;
error 1210 overlaps raw zone landing

CREATE RAW ZONE wrong LOCATION 'events' RETENTION 3 DAYS;
error 1210 cannot overlap a table

CREATE RAW ZONE wrong LOCATION 'days/day=2020-01-01' RETENTION 3 DAYS;
error 1210 cannot overlap a table

CREATE RAW ZONE wrong LOCATION '..' RETENTION 3 DAYS;
error 1142 not inside the lake

CREATE RAW ZONE wrong LOCATION 'other' RETENTION 3 DAYS DATED BY 'MM-dd';
error 1210 needs yyyy

SELECT table_name, kind, rule, column_name, oldest_row, overdue FROM dredge.retention ORDER BY 1;
days | table | 1 YEARS | day | 2020-01-01 00:00:00.000000 | 1
events | table | 90 DAYS | happened | 2020-01-01 00:00:00.000000 | 1
landing | raw zone | 30 DAYS | NULL | NULL | NULL
products | table | FOREVER | NULL | NULL | NULL
unruled | table | NULL | NULL | NULL | NULL

ENFORCE RETENTION FOR events RETAIN 0 HOURS;
error 1210 retentionDurationCheck

ENFORCE RETENTION FOR events DRY RUN;
events | would delete | 4 | 3 | ... | happened before ... UTC; files dropped: 1, read: ..., spliced: 2
events | would purge | NULL | 0 | 0 | NULL

ENFORCE RETENTION FOR RAW ZONE landing DRY RUN;
landing/dt=2020-01-01/a.csv | would delete | NULL | 1 | 8 | NULL
landing | total | NULL | 1 | 8 | raw zone landing

@files landing/*/a.csv 2
CREATE USER ana IDENTIFIED BY 'pw';
GRANT SELECT, ALTER, DELETE ON *.* TO ana;
ALTER TABLE days ALTER COLUMN day SET TAGS ('pii' = 'birth');

@as ana pw
SELECT oldest_row FROM dredge.retention WHERE table_name = 'days';
NULL

ALTER TABLE events UNSET RETENTION;
error 1142 GRANT RETENTION

ENFORCE RETENTION;
error 1142 GRANT RETENTION

DROP RAW ZONE landing;
error 1142 GRANT RETENTION

@as root
SET spark.databricks.delta.retentionDurationCheck.enabled = false;
ENFORCE RETENTION RETAIN 0 HOURS;
days | deleted | 1 | 1 | ...
days | purged | NULL | 1 | ...
events | deleted | 4 | 3 | ...
events | purged | NULL | 3 | ...
products | kept | NULL | NULL | NULL | its rule is FOREVER
unruled | kept | NULL | NULL | NULL | its rule is missing
landing/dt=2020-01-01/a.csv | deleted | ...
landing | total | ...

@gone Expired
@gone 2020-01-01/
@files landing/* 2
SELECT who, count(*) FROM (SELECT who FROM events UNION ALL SELECT who FROM days) t GROUP BY 1 ORDER BY 1;
Recent | 3
Undated | 1

SELECT sum(overdue) FROM dredge.retention;
0

-- A table that appears in a zone stops that zone, and nothing else.
CREATE TABLE delta.`landing/dt=2020-02-02` AS SELECT 1 AS id;
INSERT INTO days VALUES ('2020-01-01', 'Expired');
ENFORCE RETENTION;
error 1210 everywhere but here: raw zone landing: a raw zone cannot overlap a table

SELECT (SELECT count(*) FROM days), (SELECT count(*) FROM delta.`landing/dt=2020-02-02`);
1 | 1

DROP RAW ZONE landing;
ENFORCE RETENTION;
