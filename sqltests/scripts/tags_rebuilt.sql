-- Another engine replaces a table's metadata, and the policy holds.
SET spark.databricks.delta.retentionDurationCheck.enabled = false;
CREATE TABLE gold AS SELECT 'marta@example.org' AS email, 'Oslo' AS city UNION ALL SELECT 'bo@example.org', 'Rome';
CREATE TABLE invoice AS SELECT 'marta@example.org' AS email;
CREATE TABLE leads AS SELECT 'bo@example.org' AS email;
ALTER TABLE gold ALTER COLUMN email SET TAGS ('identifier' = 'email'), ALTER COLUMN city SET TAGS ('pii' = 'place');
ALTER TABLE invoice SET TAGS ('on_erase' = 'retain', 'reason' = 'Tax law'), ALTER COLUMN email SET TAGS ('identifier' = 'email');
ALTER TABLE leads ALTER COLUMN email SET TAGS ('identifier' = 'email');

@file gold/_delta_log/00000000000000000002.json
{"metaData":{"id":"rebuilt","format":{"provider":"parquet","options":{}},"schemaString":"{\"type\":\"struct\",\"fields\":[{\"name\":\"email\",\"type\":\"string\",\"nullable\":true,\"metadata\":{}},{\"name\":\"city\",\"type\":\"string\",\"nullable\":true,\"metadata\":{\"dredge.tag.pii\":\"other\"}}]}","partitionColumns":[],"configuration":{}}}

-- Spark keeps a column's tag, and drops the table's.
@file invoice/_delta_log/00000000000000000002.json
{"metaData":{"id":"rebuilt","format":{"provider":"parquet","options":{}},"schemaString":"{\"type\":\"struct\",\"fields\":[{\"name\":\"email\",\"type\":\"string\",\"nullable\":true,\"metadata\":{\"dredge.tag.identifier\":\"email\"}}]}","partitionColumns":[],"configuration":{}}}

SELECT table_name, column_name, tag, value, drift FROM dredge.tags ORDER BY 1, 2, 3;
gold | city | pii | place | changed in the table
gold | email | identifier | email | missing from the table
invoice | NULL | on_erase | retain | missing from the table
invoice | NULL | reason | Tax law | missing from the table
invoice | email | identifier | email | NULL
leads | email | identifier | email | NULL

CREATE TABLE alike LIKE gold;
SELECT column_name, value FROM dredge.tags WHERE table_name = 'alike' ORDER BY 1;
city | place
email | email

DROP TABLE alike;
CREATE USER ana IDENTIFIED BY 'secret';
GRANT SELECT ON *.* TO ana;
GRANT PII other TO ana;
@as ana secret
SELECT count(*), count(email), count(city) FROM gold;
2 | 0 | 0

@as root
ERASE SUBJECT email = 'marta@example.org' REQUEST 'M' RETAIN 0 HOURS;
SELECT status, (SELECT group_concat(email) FROM gold), (SELECT email FROM invoice) FROM dredge.erasures;
complete | bo@example.org | marta@example.org

-- Setting any tag writes the others back, and only UNSET TAGS ends one.
ALTER TABLE gold SET TAGS ('max_links' = '5'), ALTER COLUMN city UNSET TAGS ('pii');
SELECT column_name, tag, drift FROM dredge.tags WHERE table_name = 'gold' ORDER BY 1;
NULL | max_links | NULL
email | identifier | NULL

-- A tagged column that has vanished may live on under another name.
@file leads/_delta_log/00000000000000000002.json
{"metaData":{"id":"rebuilt","format":{"provider":"parquet","options":{}},"schemaString":"{\"type\":\"struct\",\"fields\":[{\"name\":\"contact\",\"type\":\"string\",\"nullable\":true,\"metadata\":{}}]}","partitionColumns":[],"configuration":{}}}

SELECT column_name, drift FROM dredge.tags WHERE table_name = 'leads';
email | the column has vanished

ERASE SUBJECT email = 'cy@example.org' REQUEST 'C' RETAIN 0 HOURS;
EXPLAIN ERASURE 'C';
NULL | NULL | NULL | doubtful | 1 | leads | NULL | the tagged column email has vanished...

ALTER TABLE leads ALTER COLUMN contact SET TAGS ('identifier' = 'email'), ALTER COLUMN email UNSET TAGS ('identifier');
FINISH ERASURES;
SELECT status FROM dredge.erasures WHERE request_id = 'C';
complete

-- Our own DROP ends a table's tags.
DROP TABLE invoice;
CREATE TABLE invoice AS SELECT 'bo@example.org' AS email;
SELECT count(*) FROM dredge.tags WHERE table_name = 'invoice';
0
