-- Queries whose answers are MySQL's own, to the digit.
CREATE TABLE sale (id BIGINT, shop VARCHAR(9), price DECIMAL(20, 2), weight DOUBLE, day DATE, at DATETIME(6));

INSERT INTO sale VALUES
  (9007199254740993, 'north', 123456789012345678.91, 0.1, '2024-02-29', '2024-02-29 23:59:59.000005'),
  (9007199254740992, 'North', 0.10, NULL, '1969-12-31', '1969-12-31 23:59:59.999999'),
  (3, 'north', -2.50, 1e100, NULL, NULL);

INSERT INTO sale VALUES (4, NULL, NULL, -0.5, '9999-12-31', '9999-12-31 23:59:59.999999'), (3, 'Zoë', 1.00, 2, '2024-03-01', '2024-03-01 00:00:00');

SELECT id, price, at FROM sale WHERE id = 9007199254740993;
9007199254740993 | 123456789012345678.91 | 2024-02-29 23:59:59.000005

SELECT count(*) FROM sale WHERE id < 99999999999999999999999 AND price <> 123456789012345678.90 AND at > '2024-02-29 23:59:59.000004';
2

SELECT sum(id), sum(price), avg(id), avg(price), min(day), max(at), count(price), count(DISTINCT shop), count(DISTINCT id) FROM sale;
18014398509481995 | 123456789012345677.51 | 3602879701896399.0000 | 30864197253086419.377500 | 1969-12-31 | 9999-12-31 23:59:59.999999 | 4 | 3 | 4

SELECT count(*), sum(id), max(shop), avg(price) FROM sale WHERE id = 0;
0 | NULL | NULL | NULL

SELECT shop, count(*) FROM sale WHERE id = 0 GROUP BY shop;
no rows

SELECT price * 0.10, price / 3, price / 3 * 3, id / 0, round(price / 7, 3), -price FROM sale WHERE id = 3 ORDER BY price;
-0.2500 | -0.833333 | -2.500000 | NULL | -0.357 | 2.50
0.1000 | 0.333333 | 1.000000 | NULL | 0.143 | -1.00

SELECT shop, count(*) AS n FROM sale GROUP BY shop ORDER BY n DESC, shop;
north | 2
NULL | 1
North | 1
Zoë | 1

-- Aggregates that differ only in a letter's case are different aggregates.
SELECT sum(shop = 'north'), sum(shop = 'North'), count(nullif(shop, 'north')), count(nullif(shop, 'North')) FROM sale;
2 | 1 | 2 | 3

SELECT year(day) AS y, sum(price) FROM sale GROUP BY year(day) HAVING sum(price) > 0 ORDER BY y DESC;
2024 | 123456789012345679.91
1969 | 0.10

SELECT DISTINCT id % 2 FROM sale ORDER BY id % 2 DESC;
1
0

SELECT upper(shop), char_length(shop), length(shop), substring(shop, -2), shop LIKE 'Z__' FROM sale WHERE day = '2024-03-01';
ZOË | 3 | 4 | oë | 1

SELECT id FROM sale ORDER BY weight DESC LIMIT 2 OFFSET 3;
4
9007199254740992

SELECT id, (SELECT count(*) FROM sale o WHERE o.shop = s.shop), (SELECT min(price) + 1 FROM sale o WHERE o.shop = s.shop) FROM sale s WHERE id < 5 ORDER BY 1, 2;
3 | 1 | 2.00
3 | 2 | -1.50
4 | 0 | NULL

SELECT (SELECT shop FROM sale o WHERE o.id = s.id) FROM sale s;
error 1242

SELECT id FROM sale WHERE id = 4 UNION SELECT price FROM sale WHERE id = 3 ORDER BY 1;
-2.50
1.00
4...

SELECT -(200), -(3000000000), -dayofweek(DATE '2024-02-29'), DATE '2024-02-29';
-200 | -3000000000 | -5 | 2024-02-29

SELECT id / 9 = 0.3333, id / 9 > 0.3333, id / 9 FROM sale WHERE id = 3 LIMIT 1;
0 | 1 | 0.3333

-- Windows and recursion run above the executor.
SELECT shop, total, rank() OVER (ORDER BY total DESC), avg(n) OVER () FROM (SELECT shop, sum(price) AS total, count(*) AS n FROM sale WHERE shop IS NOT NULL GROUP BY shop) t ORDER BY 3;
north | 123456789012345676.41 | 1 | 1.3333
Zoë | 1.00 | 2 | 1.3333
North | 0.10 | 3 | 1.3333

WITH RECURSIVE n (i) AS (SELECT 3 UNION ALL SELECT i + 1 FROM n WHERE i < 5) SELECT i, count(id) FROM n LEFT JOIN sale ON id = i GROUP BY i ORDER BY i;
3 | 2
4 | 1
5 | 0

SELECT date_format(at, '%H:%i'), json_extract(json_object('a', shop), '$.a'), convert_tz(at, '+00:00', '+05:30') FROM sale WHERE id = 9007199254740993;
23:59 | "north" | 2024-03-01 05:29:59.000005

SELECT @n := @n + 1 AS position, id, CASE WHEN id > 1 THEN @big := id * 10 ELSE @big := 0 END, @big + 1 FROM (SELECT @n := 0) start, (SELECT 1 AS id UNION ALL SELECT 2) t;
1 | 1 | 0 | 1
2 | 2 | 20 | 21

-- A subquery's aggregates are its own, however they are written.
SELECT id, count(*) FROM sale GROUP BY id HAVING sum(id) > (SELECT sum(id) / 4 FROM sale) AND count(*) < (SELECT count(*) FROM sale) ORDER BY 1;
9007199254740992 | 1
9007199254740993 | 1

-- Superset's quarters.
SELECT date(makedate(year(day), 1) + INTERVAL quarter(day) QUARTER - INTERVAL 1 QUARTER), makedate(69, 60), makedate(70, 366), makedate(2024, 0) FROM sale WHERE year(day) = 1969;
1969-10-01 | 2069-03-01 | 1971-01-01 | NULL

SELECT (SELECT max(shop) FROM sale i WHERE i.id = o.id) AS last, row_number() OVER (ORDER BY price) FROM sale o WHERE price = 1;
north | 1
