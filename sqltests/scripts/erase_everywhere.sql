-- Nothing counts as clear unless it was read to its end, and only an operator exempts anything.
SET spark.databricks.delta.retentionDurationCheck.enabled = false;
CREATE TABLE c (id BIGINT, email STRING);
INSERT INTO c VALUES (1042, 'marta@example.org'), (7, 'bo@example.org');
ALTER TABLE c SET TAGS ('identity' = 'true'), ALTER COLUMN id SET TAGS ('identifier' = 'customer_id'), ALTER COLUMN email SET TAGS ('identifier' = 'email');
CREATE TABLE orders (customer_id BIGINT, extra VARIANT, signed STRING) COMMENT 'Ask marta@example.org' TBLPROPERTIES ('owner' = 'marta@example.org');
INSERT INTO orders VALUES (7, '{"email": "marta@example.org"}', 'witness: marta@example.org');
ALTER TABLE orders ALTER COLUMN customer_id SET TAGS ('identifier' = 'customer_id');
CREATE TABLE raw AS SELECT to_base64('{"to": "marta@example.org"}') AS payload;
CREATE TABLE forgotten AS SELECT 1042 AS customer_id;
CREATE TABLE innocent AS SELECT 1042 AS id, 1042 AS cents, 'annamarta@example.org' AS other;

@file landing/broken.csv
customer_id,note
8,"broken"quote
1042,x

@file landing/parents.csv
PARENT_ID,n
1,2

@file scans/contract.pdf
%PDF-1.7

-- Her address in the query log, as an account and as an alias, does not block.
CREATE USER 'marta@example.org' IDENTIFIED BY 'secret';
GRANT SELECT ON *.* TO 'marta@example.org';
@as marta@example.org secret
SELECT 1 AS `marta@example.org`;
@hangup
@as root
DROP USER 'marta@example.org';
SELECT count(*) > 0 FROM dredge.query_log WHERE user_name = 'marta@example.org';
1

ERASE SUBJECT email = 'marta@example.org' REQUEST 'M' RETAIN 0 HOURS;
SELECT status FROM dredge.erasures;
blocked

SELECT regexp_replace(path, '/part-.*', ''), detail FROM dredge.erasure_steps WHERE step = 'remains' ORDER BY path;
forgotten | live rows (customer_id); no tag says whose the rows are...
landing/broken.csv | unreadable: it is not valid delimited text: line 2...
orders | live rows (signed, extra); the tags do not reach them...
raw | live rows (payload); no tag says whose the rows are...
scans/contract.pdf | unreadable: Dredge cannot look inside PDF files...

@remove landing/broken.csv
ALTER TABLE forgotten ALTER COLUMN customer_id SET TAGS ('identifier' = 'customer_id');
ALTER TABLE orders ALTER COLUMN extra SET TAGS ('mentions' = 'redact');
ALTER TABLE orders ALTER COLUMN signed SET TAGS ('on_erase' = 'retain');
error 1210 needs the tag reason

ALTER TABLE orders ALTER COLUMN signed SET TAGS ('on_erase' = 'retain', 'reason' = 'Evidence');
ALTER TABLE raw SET TAGS ('on_erase' = 'retain', 'reason' = 'Audit');
CREATE RAW ZONE scans LOCATION 'scans' RETENTION FOREVER ON ERASE RETAIN REASON ' ';
error 1210 needs a REASON

CREATE RAW ZONE scans LOCATION 'scans' RETENTION FOREVER ON ERASE RETAIN REASON 'Contracts';
FINISH ERASURES;
SHOW RECEIPT 'M';
..."exempted":[{"kind":"column","name":"main.orders.signed","reason":"Evidence"},{"kind":"table","name":"main.raw","reason":"Audit"},{"kind":"folder","name":"scans","reason":"Contracts"}],..."not_searchable":["Short or numeric identifiers (...

SELECT extra->>'$.email', signed, (SELECT count(*) FROM forgotten), (SELECT count(*) FROM innocent) FROM orders;
[erased] | witness: marta@example.org | 0 | 1

SHOW TBLPROPERTIES orders ('owner');
owner | [erased]

SELECT count(*) FROM dredge.query_log WHERE concat_ws('', user_name, statement) LIKE '%marta@%';
0

ENFORCE RETENTION;
@files scans/* 1
VERIFY ERASURE 'M';
M | verified | ...

-- An untagged table counts when she is loaded again.
CREATE TABLE again AS SELECT '{"email":"marta@example.org"}' AS payload;
VERIFY ERASURE 'M';
M | found | remains | again/part-... | live rows (payload)
M | found | remains | again/_delta_log/... | the log
M | found | verify | ...
