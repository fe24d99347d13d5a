CREATE DATABASE hr;
CREATE TABLE hr.staff (email STRING);
INSERT INTO hr.staff VALUES ('wes@example.com');
CREATE TABLE secret (id INT);
CREATE USER reader IDENTIFIED BY 'reader password';
GRANT SELECT ON hr.* TO reader;

@as reader reader password
SELECT * FROM hr.staff;
wes@example.com

DESCRIBE HISTORY hr.staff LIMIT 1;
1 | ...

DELETE FROM hr.staff;
error 1142 DELETE command denied

UPDATE hr.staff SET email = NULL;
error 1142

INSERT INTO hr.staff VALUES ('x');
error 1142

MERGE INTO hr.staff USING (SELECT 1) s ON TRUE WHEN MATCHED THEN DELETE;
error 1142

VACUUM hr.staff;
error 1142

OPTIMIZE hr.staff;
error 1142

RESTORE hr.staff VERSION AS OF 0;
error 1142

TRUNCATE hr.staff;
error 1142

ALTER TABLE hr.staff ADD COLUMN x INT;
error 1142

DROP TABLE hr.staff;
error 1142

CREATE TABLE hr.copy SHALLOW CLONE hr.staff;
error 1142

CONVERT TO DELTA parquet.`hr/more`;
error 1142

DESCRIBE HISTORY main.secret;
error 1142

SELECT * FROM main.secret;
error 1044

SELECT * FROM delta.`secret`;
error 1044

SELECT * FROM dredge.history;
error 1044

KILL 1;
error 1094

-- Nobody reads or writes the server's own files.
SELECT load_file('/etc/hostname');
error 1290

SELECT 1 INTO OUTFILE '$LAKE/out.txt';
error 1290

@as root
SELECT 1 INTO DUMPFILE '$LAKE/out.txt';
error 1290

SET GLOBAL secure_file_priv = '';
error 1290 read only

LOAD DATA INFILE '/etc/hostname' INTO TABLE hr.staff;
error 1142 needs LOCAL

@files out.txt 0

-- Errors and passwords are logged without their literals.
SELECT * FROM hr.staff WHERE nothing = 'xena@example.com';
error 1054

SELECT * FROM hr.staff WHERE email = xena@example.com';
error 1064

DELETE FROM hr.staff WHERE email = yuri@example.com;
error 1064

@gone xena
@gone yuri
@gone reader password
