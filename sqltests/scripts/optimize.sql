CREATE TABLE t (id INT, s STRUCT<a: INT>, p STRING) PARTITIONED BY (p) TBLPROPERTIES ('delta.enableChangeDataFeed' = true);
INSERT INTO t VALUES (3, '{"a": 1}', 'x'), (9, NULL, 'y');
INSERT INTO t VALUES (1, '{"a": 2}', 'x'), (8, NULL, 'y');
ALTER TABLE t ADD COLUMN s.b STRING;
INSERT INTO t VALUES (2, '{"a": 3, "b": "new"}', 'x');

-- It keeps the rows, copes with a struct that gained a field, and does nothing the second time.
OPTIMIZE t WHERE p = 'x';
t | {..."numAddedFiles":"1",..."numRemovedFiles":"3",...}

OPTIMIZE t;
t | {..."numAddedFiles":"1",..."numRemovedFiles":"2",...}

OPTIMIZE t;
t | {..."numAddedFiles":"0",...}

OPTIMIZE t ZORDER BY id;
t | {..."numAddedFiles":"2",...}

OPTIMIZE t ZORDER BY (id);
t | {..."numAddedFiles":"0",...}

SELECT id, s FROM t WHERE p = 'x';
1 | {"a":2,"b":null}
2 | {"a":3,"b":"new"}
3 | {"a":1,"b":null}

OPTIMIZE t ZORDER BY (s.a, id);
SELECT count(*) FROM table_changes('t', 5);
0

OPTIMIZE t WHERE id = 1;
error 1210 only partition columns

OPTIMIZE t ZORDER BY p;
error 1210 partition column
