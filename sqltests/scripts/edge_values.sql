-- Years with more than four digits, or before the year 0, have a sign.
CREATE TABLE years (id INT, d DATE, ts TIMESTAMP, pd DATE, pts TIMESTAMP) PARTITIONED BY (pd, pts);
INSERT INTO years SELECT id, day, day, day, day FROM (SELECT 1 AS id UNION SELECT 2) ids,
  (SELECT '+10000-01-01' AS day UNION SELECT '-0044-03-15' UNION SELECT '9999-12-31') days;
INSERT INTO years VALUES (3, '+5881580-07-11', '+294247-01-10 04:00:54.775807', '+10000-01-01', '+10000-01-01');
DELETE FROM years WHERE id = 1;
UPDATE years SET id = 4 WHERE id = 2;
OPTIMIZE years;
SELECT * FROM years ORDER BY d;
4 | -0044-03-15 | -0044-03-15 00:00:00.000000 | -0044-03-15 | -0044-03-15 00:00:00.000000
4 | 9999-12-31 | 9999-12-31 00:00:00.000000 | 9999-12-31 | 9999-12-31 00:00:00.000000
4 | +10000-01-01 | +10000-01-01 00:00:00.000000 | +10000-01-01 | +10000-01-01 00:00:00.000000
3 | +5881580-07-11 | +294247-01-10 04:00:54.775807 | +10000-01-01 | +10000-01-01 00:00:00.000000

SELECT count(*) FROM years WHERE d > '9999-12-31' AND ts > '9999-12-31' AND pd = '+10000-01-01';
2

SELECT count(*) FROM years WHERE d < '0001-01-01' AND ts < '0001-01-01' AND pts < '0001-01-01';
1

INSERT INTO years (d) VALUES ('+5881580-07-12');
error 1366 column d

INSERT INTO years (ts) VALUES ('+294248-01-01');
error 1366 column ts

-- An empty collection is not NULL.
CREATE TABLE empties (id INT, a ARRAY<STRING>, m MAP<STRING, INT>, aa ARRAY<ARRAY<INT>>, s STRUCT<a: ARRAY<INT>>);
INSERT INTO empties SELECT id, '[]', '{}', '[[], null]', '{"a": []}' FROM (SELECT 1 AS id UNION SELECT 2) ids;
INSERT INTO empties SELECT id + 2, a, m, aa, s FROM empties;
DELETE FROM empties WHERE id = 1;
UPDATE empties SET id = 0 WHERE id = 3;
OPTIMIZE empties;
SELECT * FROM empties ORDER BY id;
0 | [] | {} | [[],null] | {"a":[]}
2 | [] | {} | [[],null] | {"a":[]}
4 | [] | {} | [[],null] | {"a":[]}

-- The log cannot tell an empty partition value from NULL.
CREATE TABLE parts (id INT, p STRING NOT NULL) PARTITIONED BY (p);
INSERT INTO parts VALUES (1, 'a');
INSERT INTO parts VALUES (2, '');
error 1048 p

INSERT INTO parts PARTITION (p = '') VALUES (2);
error 1048 p

UPDATE parts SET p = '';
error 1048 p

-- A length counts characters, and spaces at the end too.
CREATE TABLE codes (id INT, c CHAR(4), wide CHAR(300), v VARCHAR(3), list ARRAY<VARCHAR(2)>, p CHAR(2)) PARTITIONED BY (p);
INSERT INTO codes VALUES (1, 'é', 'é', 'éé ', '["ab"]', 'p'), (2, 'ab  ', 'b', 'ab', NULL, 'p '), (3, NULL, NULL, NULL, NULL, 'q');
INSERT INTO codes (v) VALUES ('ab    ');
error 3819 varchar(3)

UPDATE codes SET c = 'abcde';
error 3819 char(4)

MERGE INTO codes USING (SELECT 9 AS id) s ON codes.id = s.id WHEN NOT MATCHED THEN INSERT (list) VALUES ('["abc"]');
error 3819 varchar(2)

SELECT concat('[', c, ']'), char_length(wide), concat('[', v, ']'), concat('[', p, ']') FROM codes WHERE id < 3 ORDER BY id;
[é   ] | 300 | [éé ] | [p ]
[ab  ] | 300 | [ab] | [p ]

-- Padding does not count against a constant or another CHAR.
SELECT id FROM codes WHERE c = 'ab' AND 'ab      ' = c AND c IN ('x', 'ab') AND c <= 'ab' AND p = 'p' AND wide = 'b';
2

SELECT a.id, b.id FROM codes a JOIN codes b ON a.c = b.wide;
1 | 1

SELECT c = 'ab', concat(c = 'ab', wide IN ('b', 'x')), CASE c WHEN 'ab' THEN 'yes' END, c = v, c LIKE 'ab' FROM codes WHERE id = 2;
1 | 11 | yes | 0 | 0

SELECT count(*) FROM codes GROUP BY c HAVING c IN ('ab', 'x');
1

SELECT id FROM (SELECT id, trim(c) AS c FROM codes) trimmed WHERE c = 'ab';
2

SELECT id FROM (SELECT id, c FROM codes UNION ALL SELECT 4, 'ab and more') mixed WHERE c = 'ab and more';
4

-- The same holds in a query that the executor leaves to go-mysql-server.
WITH RECURSIVE r (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r WHERE n < 2)
SELECT id, c = 'ab', wide IN ('b', 'x'), CASE c WHEN 'ab' THEN 'yes' END, ntile(1) OVER (ORDER BY id) FROM r JOIN codes ON id = n ORDER BY id;
1 | 0 | 0 | NULL | 1
2 | 1 | 1 | yes | 1

INSERT OVERWRITE codes PARTITION (p = 'q') (id) VALUES (4);
DELETE FROM codes WHERE c <> 'ab';
affected 1

SELECT id FROM codes ORDER BY id;
2
4

ALTER TABLE codes ALTER COLUMN v TYPE VARCHAR(2);
error 1210 no shorter

ALTER TABLE codes ALTER COLUMN v TYPE VARCHAR(6);
INSERT INTO codes (v) VALUES ('ab    ');
affected 1
