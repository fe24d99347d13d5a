-- The erasure runbook, on a table that is plain Parquet at first.
CREATE DATABASE gdpr;
CREATE TABLE staging (c_customer_id STRING, c_email_address STRING);
INSERT INTO staging VALUES ('A', 'aaron@example.com'), ('B', 'beth@example.com'), ('C', 'cleo@example.com'), ('Z', 'zoe@example.com');
@copy staging/*.parquet gdpr/customer/part-0.parquet
DROP TABLE staging;
CREATE TABLE gdpr.keys_bulk AS SELECT 'A' AS c_customer_id UNION ALL SELECT 'Z';

SELECT count(*) FROM parquet.`gdpr/customer`;
4

CONVERT TO DELTA parquet.`gdpr/customer`;
gdpr/customer | 0 | 1 | converted

CONVERT TO DELTA parquet.`$LAKE/gdpr/customer`;
gdpr/customer | 0 | 1 | already a Delta table

SELECT count(*) FROM parquet.`gdpr/customer`;
error 1210 is a Delta table

SELECT count(*) FROM gdpr.customer WHERE c_customer_id IN (SELECT c_customer_id FROM gdpr.keys_bulk);
2

EXPLAIN DELETE FROM gdpr.customer WHERE c_customer_id IN (SELECT c_customer_id FROM gdpr.keys_bulk);
gdpr/customer | 1 | 1 | 1 | 0 | ... | 2 | 0 | 0 | 2

@files gdpr/customer/*.parquet 1
SET spark.sql.autoBroadcastJoinThreshold = 104857600;
DELETE FROM gdpr.customer AS t1 WHERE EXISTS (SELECT /*+ BROADCAST(k) */ c_customer_id FROM gdpr.keys_bulk k WHERE t1.c_customer_id = c_customer_id);
affected 2

DELETE FROM gdpr.customer WHERE c_email_address = 'cleo@example.com' /* cleo@example.com asked */;
affected 1

DESCRIBE HISTORY gdpr.customer LIMIT 1;
2 | ... | root | root | DELETE | {"predicate":"[\"`c_email_address` = ?\"]"} | NULL | NULL | NULL | 1 | Serializable | 0 | {...,"numCopiedRows":"1","numDeletedRows":"1",...} | NULL | Dredge

SELECT count(*) FROM gdpr.customer VERSION AS OF 0;
4

VACUUM gdpr.customer RETAIN 0 HOURS;
error 1210 SET spark.databricks.delta.retentionDurationCheck.enabled = false

VACUUM gdpr.customer;
total | gdpr/customer | 0 | deleted 0 files
remains | gdpr/customer | NULL | 2 removed files are still within the retention period

SET spark.databricks.delta.retentionDurationCheck.enabled = false;
VACUUM gdpr.customer RETAIN 0 HOURS DRY RUN;
would delete | gdpr/customer/part-... | ... | NULL
would delete | gdpr/customer/part-... | ... | NULL
total | gdpr/customer | ... | would delete 2 files
would cut log | gdpr/customer | NULL | versions before 3 go...

@stored aaron@example.com
VACUUM gdpr.customer RETAIN 0 HOURS;
deleted | ...
deleted | ...
total | gdpr/customer | ... | deleted 2 files
log cut | gdpr/customer | NULL | versions before 3 go...

@gone aaron@example.com
@gone cleo@example.com
@gone zoe@example.com
SELECT count(*) FROM gdpr.customer VERSION AS OF 0;
error 1017 version 0 of table gdpr/customer was vacuumed

SELECT * FROM gdpr.customer;
B | beth@example.com

SELECT version, user_name, operation, rows_deleted FROM dredge.history WHERE database_name = 'gdpr' AND table_name = 'customer' ORDER BY version;
0 | root | CONVERT | NULL
1 | root | DELETE | 2
2 | root | DELETE | 1
3 | root | VACUUM START | NULL
4 | root | VACUUM END | NULL
5 | root | VACUUM START | NULL
6 | root | VACUUM END | NULL

CALL dredge.describe_history('gdpr.customer');
6 | ...
5 | ...
4 | ...
3 | ...
2 | ... | DELETE | {"predicate":"[\"`c_email_address` = ?\"]"} | ...
1 | ... | DELETE | ...
0 | ... | CONVERT | ...

CALL dredge.vacuum('gdpr.customer', 'RETAIN 0 HOURS DRY RUN');
total | gdpr/customer | 0 | would delete 0 files
