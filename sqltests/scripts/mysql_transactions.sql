-- A transaction's settings mean what they do in MySQL.
CREATE DATABASE bank;
USE bank;
CREATE TABLE accounts (id INT, balance INT);
CREATE TABLE fees (amount INT);
INSERT INTO accounts VALUES (1, 10), (2, 20);
INSERT INTO fees VALUES (1);

-- READ ONLY.
SET SESSION TRANSACTION READ ONLY;
SELECT @@transaction_read_only, count(*) FROM accounts;
1 | 2

DELETE FROM accounts WHERE id = 1;
error 1792

TRUNCATE accounts;
error 1792

DROP TABLE accounts;
error 1792

CREATE TABLE more (id INT);
error 1792

CREATE VIEW seen AS SELECT 1;
error 1792

START TRANSACTION READ WRITE;
INSERT INTO fees VALUES (2);
ROLLBACK;
SET transaction_read_only = 0;
START TRANSACTION READ ONLY;
UPDATE accounts SET balance = 0;
error 1792

SET TRANSACTION READ WRITE;
error 1568

COMMIT;

-- Without SESSION it is for the next transaction only.
SET TRANSACTION READ ONLY;
START TRANSACTION;
INSERT INTO fees VALUES (2);
error 1792

COMMIT;
UPDATE accounts SET balance = 11 WHERE id = 1;
affected 1

-- sql_safe_updates.
SET sql_safe_updates = 1;
DELETE FROM accounts;
error 1175

UPDATE accounts SET balance = 0;
error 1175

DELETE FROM accounts WHERE 1 = 1;
error 1175

DELETE FROM accounts WHERE EXISTS (SELECT 1 FROM fees WHERE amount = 1);
error 1175

SET sql_safe_updates = 0;

-- REPEATABLE READ sees one moment, in a table that it reads only later too.
SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ;
SELECT @@transaction_isolation;
REPEATABLE-READ

BEGIN;
SELECT sum(balance) FROM accounts;
31

@as other
USE bank;
UPDATE accounts SET balance = balance + 100;
INSERT INTO fees VALUES (5);

@as root
SELECT (SELECT sum(balance) FROM accounts), (SELECT sum(amount) FROM fees);
31 | 1

INSERT INTO fees VALUES (30);
SELECT sum(amount) FROM fees;
31

COMMIT;
SELECT (SELECT sum(balance) FROM accounts), (SELECT sum(amount) FROM fees);
231 | 36

-- The moment is that of the first read, unless the transaction asks for its start.
BEGIN;

@as other
DELETE FROM fees WHERE amount = 30;

@as root
SELECT sum(amount) FROM fees;
6

START TRANSACTION WITH CONSISTENT SNAPSHOT;

@as other
DELETE FROM fees WHERE amount = 5;

@as root
SELECT sum(amount) FROM fees;
6

COMMIT;

-- With autocommit off, as drivers set it.
SET autocommit = 0;
SELECT sum(amount) FROM fees;
1

@as other
INSERT INTO fees VALUES (7);

@as root
SELECT sum(amount) FROM fees;
1

ROLLBACK;
SELECT sum(amount) FROM fees;
8

-- Turning autocommit on commits.
INSERT INTO fees VALUES (2);
SET autocommit = 1;

@as other
SELECT sum(amount) FROM fees;
10

-- READ COMMITTED sees each commit.
@as root
SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED;
BEGIN;
SELECT sum(amount) FROM fees;
10

@as other
INSERT INTO fees VALUES (1);

@as root
SELECT sum(amount) FROM fees;
11

COMMIT;

-- ANSI_QUOTES.
SET sql_mode = 'ANSI_QUOTES';
DELETE FROM "fees" WHERE "amount" = 1;
affected 2

SELECT "amount" FROM fees ORDER BY 1;
2
7

-- A temporary table takes part in a transaction.
CREATE TEMPORARY TABLE listed (id INT);
INSERT INTO listed VALUES (1);
BEGIN;
INSERT INTO listed VALUES (2);
COMMIT;
BEGIN;
DELETE FROM listed WHERE id = 1;
INSERT INTO listed VALUES (3);
ROLLBACK;
SELECT id FROM listed ORDER BY id;
1
2

-- A division by zero is not stored as NULL.
SET sql_mode = DEFAULT;
UPDATE accounts SET balance = balance / (id - 1);
error 1365

UPDATE accounts SET balance = balance DIV (id - 1);
error 1365

INSERT INTO fees VALUES (1 / 0);
error 1365

UPDATE accounts SET balance = IF(id = 1, balance, balance / (id - 1) + coalesce(1 / nullif(id, 2), 0)) WHERE id > 0;
SELECT sum(balance), 1 / 0 FROM accounts;
231 | NULL

SELECT group_concat(id, ':', balance ORDER BY id) FROM accounts;
1:111,2:120
