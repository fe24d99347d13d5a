CREATE DATABASE shop;
CREATE DATABASE SHOP;
error 1007

CREATE TABLE shop.plain (id INT, name VARCHAR(3) COMMENT 'short') USING DELTA COMMENT 'a table';
SHOW TBLPROPERTIES shop.plain;
delta.minReaderVersion | 1
delta.minWriterVersion | 2

CREATE TABLE shop.Plain (id INT);
error 1050

CREATE TABLE IF NOT EXISTS shop.plain (id INT);
INSERT INTO shop.plain (name) VALUES ('äöü'), (12);
INSERT INTO shop.plain SET id = '7';
INSERT INTO shop.plain BY NAME SELECT 'x' AS NAME, 8 AS id;
INSERT INTO shop.plain VALUES (1, 'four');
error 3819 varchar(3)

INSERT INTO shop.plain VALUES (3000000000, 'a');
error 1366 column id is not a valid integer

INSERT INTO shop.plain VALUES (1);
error 1210 1 values for 2 columns

SELECT * FROM SHOP.PLAIN ORDER BY id, name;
NULL | 12
NULL | äöü
7 | NULL
8 | x

-- Constraints, generated and identity columns, and defaults.
CREATE TABLE shop.orders (
  id BIGINT GENERATED ALWAYS AS IDENTITY (START WITH 10 INCREMENT BY 5),
  at TIMESTAMP NOT NULL,
  day DATE GENERATED ALWAYS AS (CAST(at AS DATE)),
  state STRING DEFAULT 'new',
  total DECIMAL(6, 2),
  CONSTRAINT positive CHECK (total > 0)
) PARTITIONED BY (day);

INSERT INTO shop.orders (at, total) VALUES ('2024-01-31 23:00:00', 1.005);
INSERT INTO shop.orders VALUES (DEFAULT, '2024-02-01', '2024-02-01', 'paid', 2), (DEFAULT, '2024-02-02', DEFAULT, DEFAULT, 1 + 2);
UPDATE shop.orders SET at = at + INTERVAL 2 HOUR, state = DEFAULT WHERE id = 10;
SELECT id, day, state, total FROM shop.orders ORDER BY id;
10 | 2024-02-01 | new | 1.01
15 | 2024-02-01 | paid | 2.00
20 | 2024-02-02 | new | 3.00

INSERT INTO shop.orders (at, total) VALUES (now(), NULL);
error 3819 constraint positive

INSERT INTO shop.orders (total) VALUES (1);
error 1048 'at' cannot be null

INSERT INTO shop.orders (at, day, total) VALUES ('2024-01-01', '2024-01-02', 1);
error 3819 generated column day

INSERT INTO shop.orders (id, at, total) VALUES (1, now(), 1);
error 1210 GENERATED ALWAYS

UPDATE shop.orders SET total = -total;
error 3819 positive

ALTER TABLE shop.orders ADD CONSTRAINT small CHECK (total < 3);
error 3819 small

ALTER TABLE shop.orders ADD CONSTRAINT known CHECK (state IN ('new', 'paid'));
ALTER TABLE shop.orders DROP CONSTRAINT positive;
ALTER TABLE shop.orders ADD CONSTRAINT odd CHECK (nothing > 1);
error 1235 cannot evaluate

INSERT INTO shop.orders (at, state) VALUES (now(), 'lost');
error 3819 known

INSERT OVERWRITE shop.orders PARTITION (day = '2024-02-01') (at) VALUES ('2024-02-01 09:00:00');
SELECT id, day FROM shop.orders ORDER BY id;
20 | 2024-02-02
25 | 2024-02-01

-- Columns come, go and change their names.
ALTER TABLE shop.plain ADD COLUMNS (tags ARRAY<STRING> FIRST, s STRUCT<a: INT> AFTER id);
ALTER TABLE shop.plain RENAME COLUMN name TO label;
error 1210 needs column mapping

ALTER TABLE shop.plain SET TBLPROPERTIES ('delta.columnMapping.mode' = 'name', 'delta.enableTypeWidening' = true, 'delta.enableRowTracking' = true);
ALTER TABLE shop.plain RENAME COLUMN name TO `the label`, ADD COLUMN s.b MAP<STRING, INT>, ALTER COLUMN id TYPE BIGINT;
INSERT INTO shop.plain VALUES (array('p', 'q'), 3000000000, '{"a": 1, "b": {"k": 2}}', 'y');
ALTER TABLE shop.plain ALTER COLUMN id SET NOT NULL;
error 1048

ALTER TABLE shop.plain DROP COLUMN `the label`;
ALTER TABLE shop.plain ADD COLUMN name STRING;
SELECT * FROM shop.plain WHERE id > 7 ORDER BY id;
NULL | 8 | NULL | NULL
["p","q"] | 3000000000 | {"a":1,"b":{"k":2}} | NULL

SELECT json_extract(tags, '$[1]'), p.s.b ->> '$.k' FROM shop.plain p WHERE s.a = 1;
error 1064

SELECT json_unquote(json_extract(tags, '$[1]')), json_extract(p.s.b, '$.k') FROM shop.plain p WHERE s.a = 1;
q | 2

CREATE OR REPLACE TABLE shop.plain AS SELECT id, s, id * 2 AS twice, id > 8 AS big FROM shop.plain WHERE id > 7;
DESCRIBE shop.plain;
id | bigint | ...
s | json | ...
twice | bigint | ...
big | tinyint(1) | ...

SELECT twice, s.a, big FROM shop.plain ORDER BY id;
16 | NULL | 0
6000000000 | 1 | 1

INSERT OVERWRITE TABLE shop.plain SELECT * FROM shop.plain WHERE big;
affected 1

TRUNCATE TABLE shop.plain;
SELECT count(*) FROM shop.plain;
0

-- Views last, and temporary tables never reach the lake.
CREATE VIEW shop.earlier AS SELECT id, s.a FROM shop.plain VERSION AS OF 10 WHERE id > 0;
CREATE TEMPORARY TABLE requests (email STRING);
INSERT INTO requests VALUES ('tess@example.com'), ('uma@example.com');
DELETE FROM requests WHERE email LIKE 'u%';
CREATE OR REPLACE TEMP VIEW lowered AS SELECT upper(email) AS email FROM requests;
SELECT * FROM lowered;
TESS@EXAMPLE.COM

@gone tess@example.com
@as other
SELECT * FROM requests;
error 1146

SELECT * FROM shop.earlier ORDER BY id;
8 | NULL
3000000000 | 1

SHOW FULL TABLES FROM shop;
earlier | VIEW
orders | BASE TABLE
plain | BASE TABLE

DELETE FROM shop.earlier;
error 1210 not a view

DROP VIEW shop.earlier;
CREATE TABLE shop.`../up` (id INT);
error 1210 cannot name a table

CREATE TABLE shop (id INT);
error 1210 is not empty

CREATE TABLE keyed (id INT PRIMARY KEY);
error 1235 no keys

DROP DATABASE shop;
error 1210 add CASCADE

DROP DATABASE shop CASCADE;
DROP TABLE IF EXISTS shop.plain;
@files shop 0
SHOW DATABASES;
dredge
information_schema
main
mysql
