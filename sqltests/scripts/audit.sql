-- dredge.query_log has who ran what, and never a value.
CREATE TABLE people (id INT, contact STRUCT<email: STRING, weekly: BOOLEAN>);
INSERT INTO people VALUES (1, named_struct('email', 'auden@example.com', 'weekly', true)), (2, NULL);
ALTER TABLE people ALTER COLUMN contact.email SET TAGS ('identifier' = 'email');
CREATE USER analyst IDENTIFIED BY 'hunter2secret';
GRANT SELECT ON main.* TO analyst;
GRANT PII email TO analyst;
@as analyst hunter2secret
SELECT id FROM people WHERE id > 0;
SELECT contact FROM people WHERE contact.email = 'auden@example.com';
DELETE FROM people WHERE id = 2;
error 1142

SELECT * FROM dredge.query_log;
error 1044

@as root
SELECT Audenshaw FROM people;
error 1054

SELECT client_host, database_name, statement, tables_used, tagged_columns_read, row_count, outcome, error_code, duration_ms > 0, length(digest)
FROM dredge.query_log WHERE user_name = 'analyst' AND statement LIKE '%people%' ORDER BY started_at LIMIT 3;
127.0.0.1 | main | select `id` from `people` where `id` > ? | main.people | NULL | 2 | ok | NULL | 1 | 12
127.0.0.1 | main | select `contact` from `people` where `contact` . `email` = ? | main.people | main.people.contact.email | 1 | ok | NULL | 1 | 12
127.0.0.1 | main | delete from `people` where `id` = ? | main.people | NULL | 0 | error | 1142 | 1 | 12

SELECT DISTINCT statement FROM dredge.query_log WHERE error_code = 1054;
NULL

DELETE FROM dredge.query_log;
error 1142

INSERT INTO dredge.query_log (user_name) VALUES ('x');
error 1142

DROP TABLE dredge.query_log;
error 1142

VACUUM delta.`_dredge/query_log`;
error 1142

DROP TABLE people;
@gone auden@example.com
@gone udenshaw
@gone hunter2secret
