-- A column that is made from a tagged one gets its tags.
CREATE TABLE people (id INT, email STRING, name STRING, home STRUCT<phone: STRING, floor: INT>);
INSERT INTO people VALUES (1, 'Ann@example.com', 'Annabelle', named_struct('phone', '555-0101', 'floor', 1)), (2, 'bo@example.com', 'Bo', NULL);
ALTER TABLE people ALTER COLUMN email SET TAGS ('identifier' = 'email'), ALTER COLUMN name SET TAGS ('pii' = 'name'), ALTER COLUMN home.phone SET TAGS ('identifier' = 'phone');
CREATE VIEW directory AS SELECT lower(email) AS address, id FROM people;
CREATE TABLE a AS SELECT id, email, concat(name, ' <', email, '>') AS label, home, home.phone AS tel, home.floor FROM people;
CREATE TABLE b AS WITH d AS (SELECT * FROM directory) SELECT id, max(address) AS address, count(address) AS n FROM d GROUP BY id;
CREATE TABLE c AS SELECT 'x' AS contact, 0 AS position UNION ALL SELECT (SELECT q.email FROM people q WHERE q.id = p.id), row_number() OVER (ORDER BY id) FROM people p;
CREATE TABLE d (who STRING, n INT);
INSERT INTO d SELECT DISTINCT address, id FROM directory ORDER BY id;
SELECT table_name, column_name, tag, value FROM dredge.tags WHERE table_name <> 'people' ORDER BY 1, 2, 3;
a | email | identifier | email
a | home.phone | identifier | phone
a | label | pii | email,name
a | tel | identifier | phone
b | address | identifier | email
c | contact | identifier | email
d | who | identifier | email

ERASE SUBJECT email = 'ann@example.com';
SELECT (SELECT count(*) FROM a), (SELECT count(*) FROM b), (SELECT count(*) FROM c), (SELECT count(*) FROM d);
1 | 1 | 2 | 1
