-- ERASE FROM takes a condition on one table, and needs no tags.
SET spark.databricks.delta.retentionDurationCheck.enabled = false;
CREATE TABLE calls (request INT, received DATE, caller STRUCT<name: STRING, country: STRING>);

INSERT INTO calls VALUES
  (1, '2020-01-01', named_struct('name', 'Fromm', 'country', 'Peru')), (2, NULL, named_struct('name', 'Nullmann', 'country', 'Peru')),
  (3, '2024-01-01', named_struct('name', 'Stays', 'country', 'Peru')), (4, '2020-01-01', named_struct('name', 'Earlier', 'country', 'Peru'));

DELETE FROM calls WHERE request = 4;
CREATE TABLE elsewhere AS SELECT 'Peru' AS country;

ERASE FROM calls WHERE true;
error 1210 must read a column

ERASE FROM calls WHERE rand() < 0.5 AND request > 0;
error 1235 the same answer each time

ERASE FROM calls WHERE caller.country = 'Peru' AND (received < '2021-01-01' OR received IS NULL) REQUEST 'F' RETAIN 0 HOURS DRY RUN;
F | dry run | resolve | NULL | 2 | ...
F | dry run | delete | calls | 2 | ... | in 1 of 1 files
F | dry run | purge | calls | ...

ERASE FROM calls AS c WHERE c.caller.country = 'Peru' AND (received < '2021-01-01' OR received IS NULL) REQUEST 'F' RETAIN 0 HOURS;
F | complete | resolve | NULL | 2 | ...
F | complete | delete | calls | 2 | ...
F | complete | purge | calls | ...
F | complete | verify | ...
F | complete | receipt | ...

@gone Fromm
@gone Nullmann
@gone Earlier
SELECT request FROM calls;
3

SHOW RECEIPT 'F';
..."searched_outside_tables":false,..."tables_not_covered":["main.elsewhere"]...

ERASE FROM calls WHERE request = 3 REQUEST 'F';
error 1210 is for other subjects

INSERT INTO calls VALUES (5, NULL, named_struct('name', 'Again', 'country', 'Peru'));
VERIFY ERASURE 'F';
F | found | remains | calls/part-... | 1 | 0 | live rows
F | found | verify | ...

-- A temporary list leaves nothing behind. One in the lake does, and so does a clone.
CREATE TEMPORARY TABLE list AS SELECT 5 AS n;
ERASE FROM calls WHERE request IN (SELECT n FROM list) REQUEST 'G' RETAIN 0 HOURS;
CREATE TABLE kept AS SELECT 3 AS n;
CREATE TABLE twin SHALLOW CLONE calls;
ERASE FROM calls WHERE request IN (SELECT n FROM kept) REQUEST 'H' RETAIN 0 HOURS;
SELECT path, detail FROM dredge.erasure_steps WHERE step = 'remains' AND request_id = 'H' ORDER BY 1;
calls/part-... | a removed or orphaned file; the clone twin still uses it
kept/part-... | live rows (n); this is a key table...

DROP TABLE twin, kept;
FINISH ERASURES;
@gone Stays
SELECT request_id, status FROM dredge.erasures ORDER BY 1;
F | complete
G | complete
H | complete
