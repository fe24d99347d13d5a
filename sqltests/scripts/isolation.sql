-- Delta has no locks. Where MySQL would wait or read the newest row, the later transaction fails and loses nothing.
CREATE TABLE accounts (id INT, balance INT, email STRING);
CREATE TABLE audit (total INT);
INSERT INTO accounts VALUES (1, 10, 'ann@example.com'), (2, 20, 'bo@example.com');
SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ;
BEGIN;
SELECT balance FROM accounts WHERE id = 1;
10

@as other
UPDATE accounts SET balance = balance + 1 WHERE id = 1;

@as root
UPDATE accounts SET balance = balance + 5 WHERE id = 1;
COMMIT;
error 1213

SELECT balance FROM accounts WHERE id = 1;
11

-- SERIALIZABLE commits no change that was based on a table which has changed since.
SET SESSION TRANSACTION ISOLATION LEVEL SERIALIZABLE;
BEGIN;
INSERT INTO audit SELECT sum(balance) FROM accounts;

@as other
UPDATE accounts SET balance = 0 WHERE id = 2;

@as root
COMMIT;
error 1213 which the transaction had read

SELECT count(*) FROM audit;
0

-- So does FOR UPDATE, at any level.
SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED;
BEGIN;
SELECT balance FROM accounts WHERE id = 1 FOR UPDATE;
11

@as other
UPDATE accounts SET balance = 12 WHERE id = 1;

@as root
INSERT INTO audit VALUES (11);
COMMIT;
error 1213 which the transaction had read

-- An old snapshot shows no value that has been tagged or erased since.
SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ;
BEGIN;
SELECT count(*) FROM accounts;
2

@as other
ALTER TABLE accounts ALTER COLUMN email SET TAGS ('identifier' = 'email');

@as root
SELECT email FROM accounts;
error 1213 start it again

ROLLBACK;
BEGIN;
SELECT count(*) FROM accounts;
2

@as other
ERASE SUBJECT email = 'ann@example.com';

@as root
SELECT email FROM accounts;
error 1213 start it again

ROLLBACK;

-- LOCK TABLES READ, as dump tools use it, is a snapshot. Nothing can keep another engine from writing.
LOCK TABLES accounts READ;

@as other
DELETE FROM accounts;

@as root
SELECT email FROM accounts;
bo@example.com

UNLOCK TABLES;
SELECT count(*) FROM accounts;
0

LOCK TABLES accounts WRITE;
error 1235

-- READ ONLY covers the statements that MySQL does not have.
CREATE VIEW v AS SELECT 1;
SET SESSION TRANSACTION READ ONLY;
ERASE SUBJECT email = 'bo@example.com';
error 1792

VACUUM accounts;
error 1792

OPTIMIZE accounts;
error 1792

RESTORE accounts VERSION AS OF 1;
error 1792

FINISH ERASURES;
error 1792

CALL dredge.run('DELETE FROM audit');
error 1792

DROP VIEW v;
error 1792

CREATE TEMPORARY TABLE mine AS SELECT 1 AS n;
DELETE FROM mine;
affected 1
