CREATE TABLE original (id INT, region STRING, home STRUCT<city: STRING, zip: INT>) PARTITIONED BY (region);
INSERT INTO original VALUES (1, 'eu', '{"city": "Oslo", "zip": 1}'), (2, 'eu', named_struct('city', 'Rome')), (3, 'us', NULL), (4, 'us', NULL), (5, NULL, NULL);
CREATE TABLE k (id INT, region STRING);
INSERT INTO k VALUES (1, 'eu'), (3, 'eu'), (3, 'us'), (9, 'us');
CREATE TABLE blocked (region STRING);
INSERT INTO blocked VALUES ('us');
CREATE TABLE t DEEP CLONE original;

BEGIN;
DELETE FROM t a WHERE a.id IN (SELECT id FROM k);
affected 2

ROLLBACK;
BEGIN;
DELETE FROM main.T WHERE ID NOT IN (SELECT id FROM k);
affected 3

ROLLBACK;
BEGIN;
DELETE FROM t WHERE (id, region) IN (SELECT id, region FROM k WHERE region = 'eu');
affected 1

ROLLBACK;
BEGIN;
DELETE FROM t WHERE NOT EXISTS (SELECT 1 FROM k WHERE (k.id, k.region) = (t.id, t.region));
affected 3

ROLLBACK;
BEGIN;
DELETE a FROM k JOIN t AS a USING (id) JOIN blocked b ON b.region = k.region;
affected 1

ROLLBACK;
BEGIN;
DELETE t FROM t LEFT JOIN k ON k.id = t.id WHERE k.id IS NULL;
affected 3

ROLLBACK;
BEGIN;
DELETE t FROM k LEFT JOIN t ON k.id = t.id WHERE k.region = 'eu';
affected 2

ROLLBACK;
BEGIN;
DELETE FROM t USING t JOIN k ON t.id = k.id AND t.region <> k.region;
affected 1

ROLLBACK;
BEGIN;
DELETE FROM t AS a USING k WHERE a.id = k.id + 1;
affected 2

ROLLBACK;
BEGIN;
WITH twice AS (SELECT id FROM k GROUP BY id HAVING count(*) > 1) DELETE FROM t WHERE id IN (SELECT id FROM twice);
affected 1

ROLLBACK;
BEGIN;
DELETE FROM t WHERE id = (SELECT max(id) FROM t) OR id IN (SELECT id FROM k WHERE region IN (SELECT * FROM blocked) UNION SELECT 2);
affected 3

ROLLBACK;
BEGIN;
DELETE FROM delta.`t` WHERE lower(home.city) = 'oslo' OR t.home.zip > 5;
affected 1

ROLLBACK;

-- The session's limit on results does not shorten a list of keys.
SET sql_select_limit = 1;
DELETE FROM t WHERE id NOT IN (SELECT id FROM original GROUP BY id);
affected 0

SET sql_select_limit = DEFAULT;
SELECT version FROM dredge.tables WHERE table_name = 't';
0

-- Whole partitions go without being rewritten, and are counted.
EXPLAIN DELETE FROM t WHERE upper(region) = 'US' OR region IS NULL;
t | 3 | ... | 0 | 2 | ... | 3 | 0 | 0 | 0

DELETE FROM t WHERE upper(region) = 'US' OR region IS NULL;
affected 3

SELECT id, home, home.city FROM t ORDER BY id;
1 | {"city":"Oslo","zip":1} | Oslo
2 | {"city":"Rome","zip":null} | Rome

DELETE FROM t;
affected 2

DELETE FROM t ORDER BY id LIMIT 1;
error 1235 no ORDER BY or LIMIT

DELETE t, k FROM t JOIN k USING (id);
error 1235 one table at a time

DELETE FROM t VERSION AS OF 0;
error 1210 only the present state

DELETE FROM dredge.history;
error 1142

DELETE FROM delta.`_dredge/history_archive`;
error 1142 reserved

DELETE FROM nowhere;
error 1146

DELETE FROM nowhere.t;
error 1049

DELETE FROM t WHERE missing = 1;
error 1054

DELETE t WHERE id = 1;
error 1064 expected FROM

ALTER TABLE k SET TBLPROPERTIES ('delta.appendOnly' = 'true');
DELETE FROM k WHERE id = 1;
error 1210 append-only
