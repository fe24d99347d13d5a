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
