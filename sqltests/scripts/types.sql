-- A cast to DECIMAL rounds to its scale, and fails on a value that does not fit.
SELECT CAST(1.5 AS DECIMAL(10, 0)), CAST('2.5' AS DECIMAL(10)), CONVERT(-0.5, DECIMAL), CAST(NULL AS DECIMAL), CAST(1.25 AS DECIMAL(3, 1));
2 | 3 | -1 | NULL | 1.3

SELECT CAST(12345.5 AS DECIMAL(3, 1));
error 1210 out of range
