-- Accounts mean what they do in MySQL.
CREATE DATABASE sales;
CREATE TABLE sales.orders (id INT);
CREATE TABLE sales.refunds (id INT);
INSERT INTO sales.orders VALUES (1);
CREATE USER ana IDENTIFIED BY 'pw';

-- A user at another host is another account.
GRANT SELECT ON sales.* TO 'ana'@'10.1.2.3';
error 1410

DROP USER 'ana'@'10.1.2.3';
error 1396

SHOW GRANTS FOR 'ana'@'10.1.2.3';
error 1141

CREATE USER ana;
error 1396

CREATE USER IF NOT EXISTS ana IDENTIFIED BY 'another';
CREATE USER 'ana'@'10.1.2.3' IDENTIFIED BY 'far away';
GRANT SELECT ON sales.* TO 'ana'@'10.1.2.3';
SHOW GRANTS FOR ana;
GRANT USAGE ON *.* TO `ana`@`%`

SHOW GRANTS FOR 'ana'@'10.1.2.3';
GRANT USAGE ON *.* TO `ana`@`10.1.2.3`
GRANT SELECT ON `sales`.* TO `ana`@`10.1.2.3`

DROP USER 'ana'@'10.1.2.3';
SELECT user, host FROM mysql.user WHERE user = 'ana';
ana | %

-- A statement about several accounts changes all of them or none.
DROP USER ana, nobody;
error 1396

GRANT SELECT ON sales.orders TO ana, nobody;
error 1410

@as ana pw
SELECT current_user();
ana@%

USE sales;
error 1044

SET GLOBAL autocommit = 0;
error 1227

SET GLOBAL TRANSACTION READ ONLY;
error 1227

CREATE USER mole;
error 1227

WITH RECURSIVE r (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r WHERE n < 3) SELECT sum(n) FROM r;
6

-- A grant holds from the next statement.
@as root
GRANT SELECT, INSERT ON sales.orders TO ana;
SHOW GRANTS FOR ana;
GRANT USAGE ON *.* TO `ana`@`%`
GRANT SELECT, INSERT ON `sales`.`orders` TO `ana`@`%`

@as ana
SELECT * FROM sales.orders;
1

SELECT * FROM sales.refunds;
error 1142

SELECT * FROM sales.nothing;
error 1142

WITH refunds AS (SELECT * FROM sales.refunds) SELECT * FROM refunds;
error 1142

SHOW TABLES FROM sales;
orders

SELECT table_name FROM information_schema.columns WHERE table_schema = 'sales';
orders

GRANT SELECT ON sales.orders TO ana;
error 1142

@as root
REVOKE SELECT ON sales.orders FROM ana;
REVOKE SELECT ON sales.refunds FROM ana;
error 1147

@as ana
SELECT * FROM sales.orders;
error 1142

INSERT INTO sales.orders VALUES (2);
affected 1

-- Roles.
@as root
CREATE ROLE readers;
GRANT SELECT ON sales.* TO readers;
GRANT readers TO ana;

@as ana
SET ROLE readers;
SELECT count(*) FROM sales.orders;
2

SET ROLE NONE;
SELECT count(*) FROM sales.orders;
error 1142

-- ALL means the roles that she has now.
@as root
CREATE ROLE writers;
GRANT writers TO readers;
SET DEFAULT ROLE ALL TO ana;
CREATE ROLE later;
GRANT later TO ana;

@as ana
SET ROLE DEFAULT;
SELECT current_role();
`readers`@`%`

@as root
DROP ROLE later, writers;
RENAME USER ana TO anna;
SHOW GRANTS FOR anna;
GRANT USAGE ON *.* TO `anna`@`%`
GRANT INSERT ON `sales`.`orders` TO `anna`@`%`
GRANT `readers`@`%` TO `anna`@`%`

REVOKE ALL, GRANT OPTION FROM anna;
DROP ROLE readers;
SHOW GRANTS FOR anna;
GRANT USAGE ON *.* TO `anna`@`%`

-- Offboarding leaves nothing.
CREATE USER leaver REQUIRE NONE PASSWORD EXPIRE DEFAULT ACCOUNT UNLOCK PASSWORD HISTORY DEFAULT PASSWORD REUSE INTERVAL DEFAULT PASSWORD REQUIRE CURRENT DEFAULT COMMENT 'until May';
GRANT SELECT ON sales.* TO leaver;
GRANT DELETE ON sales.orders TO leaver;
GRANT SHOW_ROUTINE ON *.* TO leaver;
REVOKE INSERT ON sales.* FROM leaver;
error 1141

REVOKE IF EXISTS INSERT ON sales.* FROM leaver;
REVOKE ALL PRIVILEGES ON *.* FROM leaver;
SHOW GRANTS FOR leaver;
GRANT USAGE ON *.* TO `leaver`@`%`

-- A BI tool names no database when it connects.
CREATE VIEW sales.totals AS SELECT count(*) AS n FROM sales.orders;
CREATE USER bi IDENTIFIED BY 'pw';
GRANT SELECT, SHOW VIEW ON sales.* TO bi;

@as bi pw
SELECT n FROM sales.totals;
2

DESCRIBE sales.totals;
n | bigint | ...
