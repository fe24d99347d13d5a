-- EXPLAIN says which part runs where, and the executor's errors name their cause.
CREATE TABLE big (id INT, shop INT, at TIMESTAMP);
INSERT INTO big VALUES (1, 1, '2024-03-31 00:30:00'), (2, 1, '2024-03-31 22:30:00.000001'), (3, 2, NULL);
INSERT INTO big VALUES (11, 2, NULL), (12, 3, NULL);
CREATE TABLE shop AS SELECT 1 AS id, 'one' AS name UNION ALL SELECT 4, 'four';
SET dredge_vectorized = 1, dredge_pruning = 1;

EXPLAIN SELECT name, count(*) FROM shop JOIN big ON shop.id = big.shop WHERE big.id < 5 GROUP BY name ORDER BY 2 LIMIT 3;
Dredge's executor runs:
  Limit 3, after 0  (estimated_rows=...)
    Sort ...
      Aggregate by shop.name of COUNT(1)  (estimated_rows=...)
        Hash InnerJoin (shop.id = big.shop)  (estimated_rows=...)
          Scan main.big where (big.id < 5)  (estimated_rows=2)
          Scan main.shop  (estimated_rows=2)

EXPLAIN ANALYZE SELECT id FROM big WHERE id IN (SELECT id FROM shop);
Dredge's executor runs:
  Scan main.big where ...  (rows=1 last_row_ms=... files_read=1 files_skipped=1)
  Subquery:
    Scan main.shop  (rows=2 ...)
total_ms=... spilled=false

EXPLAIN SELECT rank() OVER (ORDER BY n) FROM (SELECT count(*) AS n FROM big GROUP BY shop) t;
go-mysql-server runs this, since the executor has no operator for Window...
  Project
  ...
  ...Window...
  ...Table...
  ...name: t
  ...columns: [n]
Dredge's executor supplies t: all of the derived table

SELECT shop.id, big.id FROM shop FULL OUTER JOIN big ON shop.id = big.shop AND big.id > 1 WHERE coalesce(big.id, 0) < 4 ORDER BY 1, 2;
NULL | 1
NULL | 3
1 | 2
4 | NULL

SELECT id * 9223372036854775807 FROM big;
error 1690 out of the range

SET time_zone = 'Europe/Oslo';
SELECT at, hour(at), date(at) FROM big WHERE at >= '2024-03-31 01:30:00' ORDER BY 1;
2024-03-31 01:30:00.000000 | 1 | 2024-03-31
2024-04-01 00:30:00.000001 | 0 | 2024-04-01

SET sql_select_limit = 1;
SELECT id FROM big ORDER BY id DESC;
12

SELECT found_rows();
1
