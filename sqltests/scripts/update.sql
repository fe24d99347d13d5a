CREATE TABLE t (id INT NOT NULL, email STRING, score DECIMAL(8, 3), home STRUCT<city: STRING, zip: INT>, region STRING) PARTITIONED BY (region);
INSERT INTO t VALUES (1, 'ulla@example.com', 1.5, NULL, 'eu'), (2, 'vic@example.com', 2, '{"city": "Oslo", "zip": 7}', 'eu'), (3, NULL, NULL, NULL, 'us');
CREATE TABLE fixes (id INT, email STRING);
INSERT INTO fixes VALUES (2, 'new@example.com'), (3, 'three@example.com'), (4, 'four@example.com');

UPDATE t SET email = SHA2(email, 256), score = score / 3 WHERE id = 1;
affected 1

SELECT email = SHA2('ulla@example.com', 256), score FROM t WHERE id = 1;
1 | 0.500

UPDATE t JOIN fixes f ON f.id = t.id SET t.email = f.email, home.city = upper(home.city);
affected 2

UPDATE t a SET a.region = 'ap', id = id + 10 WHERE id IN (SELECT id FROM fixes WHERE email LIKE 'new%');
affected 1

UPDATE t SET score = (SELECT count(*) FROM fixes) FROM fixes WHERE fixes.id = t.id;
affected 1

SELECT id, left(email, 5), score, home, region FROM t ORDER BY id;
1 | ... | 0.500 | NULL | eu
3 | three | 3.000 | {"city":null,"zip":null} | us
12 | new@e | 2.000 | {"city":"OSLO","zip":7} | ap

UPDATE t LEFT JOIN fixes ON fixes.id = t.id SET t.email = fixes.email;
affected 3

-- Replaced values leave no trace.
SET spark.databricks.delta.retentionDurationCheck.enabled = false;
VACUUM t RETAIN 0 HOURS;
@gone ulla@example.com
@gone vic@example.com

-- Every assignment reads the old row.
CREATE TABLE pair (a INT, b INT);
INSERT INTO pair VALUES (1, 2);
UPDATE pair SET a = b, b = a;
SELECT * FROM pair;
2 | 1

UPDATE t SET id = NULL WHERE id = 3;
error 1048 'id' cannot be null

UPDATE t SET id = id * 1000000000;
error 1366 column id is not a valid integer

UPDATE t SET id = 'x';
error 1366 column id

UPDATE t SET missing = 1;
error 1054

UPDATE t SET id = 1, id = 2;
error 1210 assigned twice

UPDATE t SET id = sum(id);
error 1210 aggregate

@files t/region=*/*.parquet 3
