-- The places, other than live rows, where a person survives.
SET spark.databricks.delta.retentionDurationCheck.enabled = false;

-- A partition value, in a table that also has a shallow clone from before its tags.
CREATE TABLE events (n INT, email STRING) PARTITIONED BY (email) TBLPROPERTIES ('delta.compatibility.symlinkFormatManifest.enabled' = 'true');
INSERT INTO events VALUES (1, 'parr+tition@example.com'), (2, 'bo@example.com');
CREATE TABLE twin SHALLOW CLONE events;
ALTER TABLE events ALTER COLUMN email SET TAGS ('identifier' = 'email');
ERASE SUBJECT email = 'parr+tition@example.com' REQUEST 'partition' RETAIN 0 HOURS;
@gone tition@example.com
SELECT (SELECT group_concat(n) FROM events), (SELECT group_concat(n) FROM twin);
2 | 2

-- Deleted long ago: the name is only in the log, and the id only in an old file.
CREATE TABLE logged (id INT, name STRING);
INSERT INTO logged VALUES (4, 'Zebulon'), (5, 'Kim'), (3, 'Al');
DELETE FROM logged WHERE id = 4;
VACUUM logged RETAIN 0 HOURS KEEP LOG;
CREATE TABLE filed (id INT, name STRING);
INSERT INTO filed VALUES (4, 'Fielding'), (5, 'Kim'), (3, 'Al');
DELETE FROM filed WHERE id = 4;
CREATE TABLE others (id INT);
INSERT INTO others VALUES (3), (5);
DELETE FROM others WHERE id = 3;
ALTER TABLE logged ALTER COLUMN id SET TAGS ('identifier' = 'member');
ALTER TABLE filed ALTER COLUMN id SET TAGS ('identifier' = 'member');
ALTER TABLE others ALTER COLUMN id SET TAGS ('identifier' = 'member');
@stored Zebulon
ERASE SUBJECT member = 4 REQUEST 'earlier' RETAIN 0 HOURS;
@gone Zebulon
@gone Fielding

-- A table that never held the person keeps its past.
SELECT count(*) FROM others VERSION AS OF 1;
2

-- A dropped column, whose tag went with it.
CREATE TABLE slim (id INT, old_email STRING) TBLPROPERTIES ('delta.columnMapping.mode' = 'name');
INSERT INTO slim VALUES (7, 'dropton@example.com');
ALTER TABLE slim DROP COLUMN old_email, ALTER COLUMN id SET TAGS ('identifier' = 'member');
ERASE SUBJECT email = 'dropton@example.com' REQUEST 'dropped' RETAIN 0 HOURS;
@gone dropton@example.com
SELECT * FROM slim;
7

-- What Dredge must not change keeps a request open: a key table, a view, someone else's row, a landed file.
CREATE TABLE requests AS SELECT 'blockley@example.com' AS address, 'urgent' AS note;
CREATE VIEW hers AS SELECT * FROM events WHERE email = 'blockley@example.com';
INSERT INTO logged VALUES (6, 'ask blockley@example.com.');
@file landing/blockley@example.com/export.csv
id,note
1,nothing

@file landing/members.csv
Member;Name
12;Nobody
88;Numberly

ERASE SUBJECT email IN (SELECT address FROM requests) REQUEST 'open' RETAIN 0 HOURS;
SELECT status, path, detail FROM dredge.erasure_steps JOIN (SELECT request_id, status FROM dredge.erasures) e USING (request_id) WHERE step = 'remains' ORDER BY 2;
blocked | _dredge/views/... | live rows (query, statement); drop the view...
blocked | landing/…/export.csv | a file outside any table; Dredge does not change it...
blocked | logged/part-... | live rows (name); the tags do not reach them...
blocked | requests/part-... | live rows (address); this is a key table...

DROP VIEW hers;
DELETE FROM requests;
UPDATE logged SET name = NULL WHERE id = 6;
FINISH ERASURES;
SELECT status, detail FROM dredge.erasures WHERE request_id = 'open';
blocked | landing/…/export.csv: a file outside any table...

@remove landing/blockley@example.com
FINISH ERASURES;
@gone blockley@example.com

-- A number is sought in the columns that are named for it.
FIND SUBJECT member = 88;
NULL | a file outside any table | landing/members.csv | NULL | NULL

FIND SUBJECT member = 1;
no rows

-- A table that cannot be changed says why.
ALTER TABLE others SET TBLPROPERTIES ('delta.appendOnly' = 'true');
ERASE SUBJECT member = 5 REQUEST 'append' RETAIN 0 HOURS;
SELECT status, detail FROM dredge.erasures WHERE request_id = 'append';
blocked | others: the table could not be changed: table others is append-only...

ALTER TABLE others UNSET TBLPROPERTIES ('delta.appendOnly');
FINISH ERASURES;
SELECT request_id, status, rows_erased FROM dredge.erasures ORDER BY receipt_number;
partition | complete | 2
earlier | complete | 0
dropped | complete | 0
open | complete | 0
append | complete | 3
