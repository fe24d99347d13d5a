-- NULL never matches, and a condition that is NULL deletes nothing.
CREATE TABLE t (id INT, other INT, name STRING);
INSERT INTO t VALUES (1, 10, 'a'), (2, NULL, ''), (3, 30, NULL), (20, NULL, 'A'), (NULL, 50, 'e');
CREATE TABLE k (id BIGINT, other INT, name STRING);
INSERT INTO k VALUES (1, 10, ''), (1, 10, ''), (NULL, NULL, NULL), (20, NULL, NULL);

DELETE FROM t WHERE id NOT IN (1, NULL);
affected 0

DELETE FROM t WHERE id NOT IN (SELECT id FROM k);
affected 0

DELETE FROM t WHERE (id, other) IN ((20, NULL));
affected 0

DELETE FROM t WHERE id = NULL OR NOT (other <> NULL);
affected 0

DELETE FROM t WHERE id NOT IN (1.5) AND id IS NULL;
affected 0

SELECT id FROM t WHERE (id, other) IN (SELECT id, other FROM k);
1

SELECT id FROM t WHERE (id, other) NOT IN (SELECT id, other FROM k WHERE id IS NOT NULL) ORDER BY id;
2
3

SELECT id, id IN (SELECT id FROM k), (id, other) IN ((2, 5), (3, 31)), id NOT IN (SELECT id FROM k WHERE FALSE) FROM t ORDER BY id;
NULL | NULL | 0 | 1
1 | 1 | 0 | 1
2 | NULL | NULL | 1
3 | NULL | 0 | 1
20 | 1 | 0 | 1

-- An empty-string key matches only empty strings, and strings compare by bytes.
SELECT id FROM t WHERE name IN (SELECT name FROM k);
2

SELECT id FROM t WHERE name = 'a' OR name = 'e ';
1

SELECT id FROM t WHERE name LIKE 'A%';
20

-- Duplicate keys delete and count a row once.
EXPLAIN DELETE t FROM t JOIN k ON t.id = k.id;
t | 1 | 1 | 1 | 0 | ... | 2 | 0 | 0 | 3

-- An unqualified column inside EXISTS binds to the inner table first.
SELECT count(*) FROM t WHERE EXISTS (SELECT 1 FROM k WHERE id = id);
5

SELECT id FROM t WHERE NOT EXISTS (SELECT 1 FROM k WHERE t.id = id) ORDER BY id;
NULL
2
3

SELECT id FROM t WHERE EXISTS (SELECT * FROM k WHERE k.id = t.id OR k.name = t.name LIMIT 1) ORDER BY id;
1
2
20

SELECT id FROM t WHERE EXISTS (SELECT 1 FROM k WHERE k.id = t.id AND k.other <= t.other);
1

SELECT id, other NOT IN (SELECT other AS o FROM k WHERE k.id = t.id) FROM t ORDER BY id;
NULL | 1
1 | 0
2 | 1
3 | 1
20 | NULL

-- A string is never read as a number in a statement that changes data.
DELETE FROM t WHERE name = 0;
error 1210 cannot compare a string with

DELETE FROM t WHERE name IN (0, 1);
error 1210 cannot compare

DELETE FROM t WHERE id IN (SELECT name FROM k);
error 1210 cannot compare

DELETE t FROM t JOIN k ON t.name = k.id;
error 1210 cannot compare

DELETE FROM t WHERE CASE name WHEN 0 THEN TRUE END;
error 1210 cannot compare

DELETE FROM t WHERE IF(name = 0, 1, 0) = 1;
error 1210 cannot compare

DELETE FROM t WHERE id IN (SELECT max(id) FROM k GROUP BY name HAVING name = 0);
error 1210 cannot compare

DELETE FROM t WHERE name + 0 = 0;
error 1366 not a valid number

DELETE FROM t WHERE name;
error 1210 not true or false

DELETE FROM t WHERE id = 'one';
error 1366 not a valid one

SELECT count(*) FROM t;
5

-- A quoted number compares exactly.
CREATE TABLE wide (id BIGINT, price DECIMAL(20, 2), ratio FLOAT);
INSERT INTO wide VALUES (9007199254740992, 0.10, 0.5), (9007199254740993, 123456789012345678.91, 0.1), (9223372036854775807, NULL, NULL);
SELECT id = '9007199254740992', id IN ('9007199254740993', '5') FROM wide ORDER BY id;
1 | 0
0 | 1
0 | 0

SELECT sum(id), sum(price), sum(DISTINCT id - id + 2) FROM wide;
9241386435364257792 | 123456789012345679.01 | 2

SELECT sum(id) OVER (ORDER BY id) FROM wide ORDER BY id;
9007199254740992
18014398509481985
9241386435364257792

DELETE FROM wide WHERE id = '9007199254740992';
affected 1

DELETE FROM wide WHERE price = 123456789012345678.9 OR id = 9007199254740993.5 OR id > 99999999999999999999;
affected 0

DELETE FROM wide WHERE price / 7 = 123456789012345678.91 / 7;
affected 1

SELECT id FROM wide;
9223372036854775807
