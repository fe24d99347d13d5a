-- A setting that would change a result is honoured or refused.
CREATE TABLE t (id INT, day STRING) PARTITIONED BY (day);
INSERT INTO t VALUES (1, 'a'), (2, 'b');
SET spark.sql.sources.partitionOverwriteMode = dynamic;
error 1231 can only be static

SET spark.databricks.delta.schema.autoMerge.enabled = true;
error 1231 can only be false

SET spark.sql.caseSensitive = true;
error 1231

SET spark.sql.ansi.enabled = false;
error 1231 may change results

SET spark.databricks.delta.properties.defaults.appendOnly = true;
error 1231 may change results

SET spark.some.setting.of.next.year = 1;
error 1231 may change results

SET spark.databricks.delta.retentionDurationCheck.enabled = maybe;
error 1210 true or false

SET spark.sql.sources.partitionOverwriteMode = STATIC;
SET spark.sql.shuffle.partitions = 400;
SET spark.sql.shuffle.partitions;
spark.sql.shuffle.partitions | 400

SET spark.sql.session.timeZone = 'Asia/Tokyo';
SELECT @@time_zone, CAST(from_unixtime(0) AS DATETIME);
Asia/Tokyo | 1970-01-01 09:00:00

SET sql_mode = 'NO_BACKSLASH_ESCAPES';
error 1231 NO_BACKSLASH_ESCAPES

SET sql_mode = 'STRICT_TRANS_TABLES,EMPTY_STRING_IS_NULL';
error 1231

SET div_precision_increment = 8;
error 1231 would not honour

SET lc_time_names = 'de_DE';
error 1231 would not honour

SET default_week_format = 3;
error 1231 would not honour

SET auto_increment_increment = 5;
error 1231 would not honour

SET sql_auto_is_null = 1;
error 1231 would not honour

SET timestamp = 1600000000;
error 1231

SET GLOBAL div_precision_increment = 8;
error 1231 would not honour

SET PERSIST autocommit = 0;
error 1235

DELETE /*+ SET_VAR(time_zone = '+09:00') */ FROM t WHERE id = 1;
error 1235 SET_VAR

SELECT /*+ BROADCAST(t) */ count(*), '/*+ SET_VAR(' FROM t;
2 | /*+ SET_VAR(

-- What drivers and dump files send is accepted.
SET sql_auto_is_null = 0, net_write_timeout = 600, foreign_key_checks = 0, unique_checks = 0, sql_notes = 0;
SET innodb_lock_wait_timeout = 10, optimizer_switch = 'derived_merge=off', profiling = 1, sql_generate_invisible_primary_key = 0;
SET SESSION sql_mode = concat(@@sql_mode, ',STRICT_TRANS_TABLES');
SET sql_select_limit = 1;
SELECT id FROM t ORDER BY id;
1

SET sql_select_limit = DEFAULT;
SELECT @@max_allowed_packet, length(group_concat(repeat(day, 600))) FROM t;
67108864 | 1201

-- A view is read under each reader's mode, so it must not depend on its maker's.
SET sql_mode = 'ANSI';
SELECT "day" || '!' FROM t WHERE id = 1;
a!

CREATE VIEW joined AS SELECT day || '!' AS shout FROM t;
error 1235 use concat()

CREATE VIEW quoted AS SELECT "day" FROM t WHERE id = 1;
SET sql_mode = DEFAULT;
SELECT * FROM quoted;
a

CREATE DATABASE other;
CREATE VIEW other.v AS SELECT id FROM t;
error 1210 give table t its database

CREATE VIEW other.v AS WITH mine AS (SELECT id FROM main.t) SELECT max(id) FROM mine;
SELECT * FROM other.v;
2

CREATE SQL SECURITY DEFINER VIEW mine AS SELECT 1;
error 1235 no DEFINER

-- A lake has no keys, so sql_safe_updates asks for a condition on any of the table's columns.
SET sql_safe_updates = 1;
DELETE FROM t WHERE TRUE;
error 1175

DELETE FROM t WHERE id = 1;
affected 1

DELETE FROM t WHERE EXISTS (SELECT 1 FROM other.v WHERE t.id = 2);
affected 1
