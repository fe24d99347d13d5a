CREATE TABLE t (id INT NOT NULL, v STRING, n INT) TBLPROPERTIES ('delta.enableChangeDataFeed' = true);
INSERT INTO t VALUES (1, 'a', 1), (2, 'b', 2), (3, 'c', 3);
INSERT INTO t VALUES (100, 'far', 0), (101, 'off', 9);
CREATE TABLE s (id INT, v STRING, n INT, op STRING);
INSERT INTO s VALUES (1, 'A', 10, 'update'), (2, NULL, NULL, 'delete'), (3, 'C', 30, 'skip'), (4, 'd', 4, 'new'), (5, 'e', 5, 'half'), (NULL, 'x', 0, 'skip');

-- Pruning never hides rows from NOT MATCHED BY SOURCE, and NOT NULL is checked on output rows only.
MERGE INTO t USING s ON t.id = s.id
WHEN MATCHED AND op = 'delete' THEN DELETE
WHEN MATCHED AND op = 'update' THEN UPDATE SET v = CASE WHEN s.n > t.n THEN concat(t.v, s.v) ELSE 'no' END
WHEN NOT MATCHED AND op = 'new' THEN INSERT *
WHEN NOT MATCHED BY TARGET AND id IS NOT NULL THEN INSERT (id, v) VALUES (id * 10, v)
WHEN NOT MATCHED BY SOURCE AND n = 0 THEN DELETE
WHEN NOT MATCHED BY SOURCE THEN UPDATE SET n = -n;
affected 6

SELECT * FROM t ORDER BY id;
1 | aA | 1
3 | c | 3
4 | d | 4
50 | e | NULL
101 | off | -9

SELECT _change_type, id FROM table_changes('t', 3) ORDER BY 1, 2;
delete | 2
delete | 100
insert | 4
insert | 50
update_postimage | 1
update_postimage | 101
update_preimage | 1
update_preimage | 101

DESCRIBE HISTORY t LIMIT 1;
3 | ... | MERGE | {"matchedPredicates":"[{\"actionType\":\"delete\",\"predicate\":\"[\\\"`op` = ?\\\"]\"},... | {..."numOutputRows":"5",..."numSourceRows":"6",..."numTargetRowsCopied":"1","numTargetRowsDeleted":"2","numTargetRowsInserted":"2","numTargetRowsMatchedDeleted":"1","numTargetRowsMatchedUpdated":"1","numTargetRowsNotMatchedBySourceDeleted":"1","numTargetRowsNotMatchedBySourceUpdated":"1","numTargetRowsUpdated":"2",...

-- Two source rows that update one row are an error with no commit; two that both delete it are fine.
MERGE INTO t USING (SELECT 1 AS id, 'x' AS v UNION ALL SELECT 1, 'y') s ON t.id = s.id WHEN MATCHED THEN UPDATE SET v = s.v;
error 1210 several source rows

MERGE INTO t USING (SELECT 1 AS id, 'x' AS v UNION ALL SELECT 1, 'y') s ON t.id = s.id WHEN MATCHED AND s.v = 'x' THEN DELETE WHEN MATCHED THEN UPDATE SET n = 0;
error 1210 several source rows

-- As in Spark, it does not matter that only one of them meets the clause's condition.
MERGE INTO t USING (SELECT 1 AS id, 'x' AS v UNION ALL SELECT 1, 'y') s ON t.id = s.id WHEN MATCHED AND s.v = 'x' THEN UPDATE SET n = 0;
error 1210 several source rows

MERGE INTO t a USING (SELECT 1 AS id UNION ALL SELECT 1) AS b ON a.id = b.id WHEN MATCHED THEN DELETE;
affected 1

MERGE INTO t USING s ON t.id = s.id WHEN NOT MATCHED THEN INSERT *;
error 1048 'id' cannot be null

SELECT version FROM dredge.tables WHERE table_name = 't';
4

-- Any query is a source, and a condition on the target alone leaves a source row unmatched.
WITH latest AS (SELECT id, max(v) AS v, sum(n) AS n FROM s WHERE id BETWEEN 3 AND 4 GROUP BY id)
MERGE INTO t USING latest ON t.id = latest.id AND t.n > 3 WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT VALUES (id, v, DEFAULT);
affected 2

SELECT * FROM t WHERE id < 5 ORDER BY id, n;
3 | C | NULL
3 | c | 3
4 | d | 4

MERGE INTO t USING (SELECT id FROM s) s ON t.id = s.id WHEN MATCHED THEN UPDATE SET *;
error 1054 column 'v'

MERGE INTO t USING s ON t.id = s.id WHEN MATCHED THEN DELETE WHEN MATCHED AND s.n = 1 THEN DELETE;
error 1064 only the last

MERGE INTO t USING s ON t.id = s.id WHEN NOT MATCHED BY SOURCE THEN UPDATE SET n = s.n;
error 1054

MERGE INTO t USING s ON t.id = s.v WHEN MATCHED THEN DELETE;
error 1210 cannot compare

-- A self-merge of many unique keys is no duplicate.
CREATE TABLE digits AS SELECT * FROM (VALUES ROW(0), ROW(1), ROW(2), ROW(3), ROW(4), ROW(5), ROW(6), ROW(7), ROW(8), ROW(9)) v (d);
CREATE TABLE big AS SELECT a.d + 10 * b.d + 100 * c.d + 1000 * d.d + 10000 * e.d AS id, 0 AS n FROM digits a, digits b, digits c, digits d, digits e;
affected 100000

MERGE INTO big USING big AS same ON big.id = same.id WHEN MATCHED AND same.id % 2 = 0 THEN UPDATE SET * WHEN MATCHED THEN UPDATE SET n = 1;
affected 100000

SELECT count(*), count(DISTINCT id), sum(n) FROM big;
100000 | 100000 | 50000
