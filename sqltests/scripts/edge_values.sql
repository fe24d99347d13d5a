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

-- NULL shares its folder with a text, and stays apart from it.
CREATE TABLE nulls (id INT, p STRING) PARTITIONED BY (p);
INSERT INTO nulls VALUES (1, NULL), (2, NULL), (1, '__HIVE_DEFAULT_PARTITION__'), (3, '__HIVE_DEFAULT_PARTITION__');
INSERT INTO nulls SELECT * FROM nulls;
DELETE FROM nulls WHERE id = 1;
OPTIMIZE nulls;
SELECT id, p, count(*) FROM nulls GROUP BY id, p ORDER BY id;
2 | NULL | 2
3 | __HIVE_DEFAULT_PARTITION__ | 2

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
