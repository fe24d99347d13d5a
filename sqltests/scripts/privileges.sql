CREATE DATABASE crm;
CREATE TABLE crm.people (id INT, email STRING, day DATE);
INSERT INTO crm.people VALUES (1, 'ann@example.com', '2001-01-01');
ALTER TABLE crm.people ALTER COLUMN email SET TAGS ('identifier' = 'email');
CREATE USER bi IDENTIFIED BY 'pw', dba IDENTIFIED BY 'pw', ana IDENTIFIED BY 'pw', clerk IDENTIFIED BY 'pw';

-- The usual grant for a BI tool changes nothing, and neither does SUPER.
GRANT SELECT, EXECUTE, SHOW VIEW ON *.* TO bi;
GRANT SUPER, CREATE USER ON *.* TO dba;

@as bi pw
ERASE SUBJECT email = 'ann@example.com';
error 1142 it needs GRANT ERASE ON *.*

CALL dredge.erase('SUBJECT email = ''ann@example.com''');
error 1142 GRANT ERASE

CREATE RAW ZONE landing LOCATION 'crm' RETENTION 1 DAYS;
error 1142 GRANT RETENTION

ENFORCE RETENTION;
error 1142 GRANT RETENTION

FIND SUBJECT email = 'ann@example.com';
error 1142

@as dba pw
SELECT * FROM crm.people;
error 1044

ERASE SUBJECT email = 'ann@example.com';
error 1142

-- Nobody reaches personal data by taking over an account or a role that has it.
@as root
GRANT PII email TO ana;
CREATE ROLE support;
GRANT PII email TO support;

@as dba
ALTER USER ana IDENTIFIED BY 'mine';
error 1227 so you need that too

RENAME USER ana TO author_of_my_event;
error 1227 so you need that too

GRANT support TO dba;
error 1227 so you need that too

ALTER USER root IDENTIFIED BY 'mine';
error 1227

DROP USER root;
error 1396 root is built in

-- GRANT ALL gives Dredge's privileges too, and no personal data.
@as root
GRANT ALL ON *.* TO clerk;

@as clerk pw
SELECT id, email FROM crm.people;
1 | NULL

ENFORCE RETENTION DRY RUN;

-- A masked value cannot be tested by a rule that the user brings along.
CREATE TABLE crm.probe SHALLOW CLONE crm.people TBLPROPERTIES ('delta.constraints.k' = 'json_length(email) > 0');
error 1142 column email is masked

ALTER TABLE crm.people SET TBLPROPERTIES ('delta.constraints.k' = 'json_length(email) > 0');
error 1210 use ALTER TABLE ... ADD CONSTRAINT

CREATE TABLE crm.probe SHALLOW CLONE crm.people;
ALTER TABLE crm.probe ADD CONSTRAINT k CHECK (json_length(email) > 0);
error 1142 column email is masked

-- Nor by one that is there already.
@as root
ALTER TABLE crm.people ADD CONSTRAINT known CHECK (email LIKE '%@%'), ADD CONSTRAINT short CHECK (length(email) > id);

@as clerk
UPDATE crm.people SET id = 14;
error 1142 column email is masked

UPDATE crm.people SET day = '2002-02-02';
affected 1

-- A name cannot lead from one database into another.
@as root
REVOKE ALL, GRANT OPTION FROM clerk;
GRANT ALL ON main.* TO clerk;

@as clerk
SELECT * FROM main.`crm/people`;
error 1146

SELECT * FROM main.crm;
error 1146

CREATE TABLE main.`crm/more` (id INT);
error 1210

CREATE OR REPLACE TABLE main.`crm/people` (id INT);
error 1210

CREATE TABLE main.crm (id INT);
error 1210 is not empty

CONVERT TO DELTA main.crm;
error 1210 holds the table

DROP TABLE main.`crm/people`;
error 1146

DELETE FROM main.`../crm/people`;
error 1146

SELECT * FROM delta.`crm/people`;
error 1044

-- Grants that Dredge would not honour are refused.
@as root
GRANT SELECT (id) ON crm.people TO ana;
error 1235

GRANT SELECT ON `cr%`.* TO ana;
error 1235

GRANT EXECUTE ON PROCEDURE dredge.erase TO ana;
error 1235

CREATE USER brief PASSWORD EXPIRE;
error 1235

GRANT ERASE ON crm.* TO ana;
error 1210 such as *.*

GRANT SELECT ON crm.* TO ana;
REVOKE SELECT ON crm.people FROM ana;
error 1147

-- A session ends with its account, though another gets the name.
DROP USER bi;
CREATE USER bi IDENTIFIED BY 'pw';
GRANT SELECT ON *.* TO bi;

@as bi
SELECT count(*) FROM crm.people;
error 1045 has been dropped
