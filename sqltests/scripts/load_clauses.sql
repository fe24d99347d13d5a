CREATE TABLE requests (email STRING, note STRING);

-- A header is never loaded as a row.
@upload titled
Erasure requests
Week 5
Email,Note
dora@example.com,urgent

LOAD DATA LOCAL INFILE 'Reader::titled' INTO TABLE requests IGNORE 1 LINES;
error 1366 line 3: this line names the table's columns, and would be loaded as a row; pass it with IGNORE 3 LINES

@as second
LOAD DATA LOCAL INFILE 'Reader::titled' INTO TABLE requests (email, @skipped);
error 1366 IGNORE 3 LINES

@as third
LOAD DATA LOCAL INFILE 'Reader::titled' INTO TABLE requests IGNORE 3 LINES;
affected 1

-- Nor does a header that is skipped hide that the columns are swapped.
@upload swapped
Note,Email
urgent,eva@example.com

LOAD DATA LOCAL INFILE 'Reader::swapped' INTO TABLE requests IGNORE 1 LINES;
error 1366 line 1: the header has column note in another place

@as after_swapped
-- ESCAPED BY holds outside quotes too, as in the files that MySQL writes.
@upload escaped
a\,b,one\\two
"c\"d","x\ty"
\\N,\N

LOAD DATA LOCAL INFILE 'Reader::escaped' INTO TABLE requests FIELDS TERMINATED BY ',' ESCAPED BY '\\' (email, note);
affected 3

SELECT email, replace(note, char(9), '<tab>') FROM requests ORDER BY email;
\N | NULL
a,b | one\two
c"d | x<tab>y
dora@example.com | urgent

-- Without ESCAPED BY, a backslash is kept only where MySQL would not have written it.
CREATE TABLE logins (id INT, login STRING);
@upload plain
1,CORP\marta
2,\N

LOAD DATA LOCAL INFILE 'Reader::plain' INTO TABLE logins (id, login);
affected 2

@upload unclear
3,CORP\tom
4,NULL
5,"NULL"

LOAD DATA LOCAL INFILE 'Reader::unclear' INTO TABLE logins (id, login);
error 1366 line 1: a backslash here may be an escape

-- Where strings have quotes, the bare word NULL is no string.
@as fourth
LOAD DATA LOCAL INFILE 'Reader::unclear' INTO TABLE logins FIELDS ENCLOSED BY '"' ESCAPED BY '' (id, login);
SELECT id, ifnull(login, 'none') FROM logins ORDER BY id;
1 | CORP\marta
2 | none
3 | CORP\tom
4 | none
5 | NULL

@file broken/a.csv
id,login
6,"an open quote
7,takes this row"

COPY INTO logins FROM 'broken' FILEFORMAT = CSV FORMAT_OPTIONS ('multiLine' = 'false');
error 1366 line 2: a quoted field spans lines

-- The two options for spaces are separate.
@file spaced/a.csv
email,note
  left  ,x

COPY INTO trimmed FROM 'spaced' FILEFORMAT = CSV FORMAT_OPTIONS ('ignoreLeadingWhiteSpace' = 'false', 'ignoreTrailingWhiteSpace' = 'true');
SELECT concat('[', email, ']') FROM trimmed;
[  left]

-- An option that would go unused is refused.
COPY INTO requests FROM 'spaced' FILEFORMAT = JSON FORMAT_OPTIONS ('nullValue' = 'n/a');
error 1210 does not apply

COPY INTO requests FROM 'spaced' FILEFORMAT = PARQUET FORMAT_OPTIONS ('dateFormat' = 'dd/MM/yyyy');
error 1210 does not apply

COPY INTO requests FROM 'spaced' FILEFORMAT = CSV FORMAT_OPTIONS ('sep' = ',', 'delimiter' = ';');
error 1210 give only one

COPY INTO requests FROM 'spaced' FILEFORMAT = CSV FORMAT_OPTIONS ('header' = 'true') FORMAT_OPTIONS ('Header' = 'false');
error 1210 given twice

-- In a streaming sink's folder, only the files in its log count. Batch 1 is compacted, so batch 0 is not read.
CREATE TABLE one (id INT);
INSERT INTO one VALUES (1);
@copy one/*.parquet streams/sink/who=é/first.parquet
@copy one/*.parquet streams/sink/who=é/failed.parquet
@copy one/*.parquet streams/sink/who=b/second.parquet
@copy one/*.parquet streams/sink/who=b/first.parquet
@file streams/sink/_spark_metadata/0
not read

@file streams/sink/_spark_metadata/1.compact
v1
{"path":"s3a://elsewhere/sink/who=%C3%A9/first.parquet","size":1,"action":"add"}

@file streams/sink/_spark_metadata/2
v1
{"path":"s3a://elsewhere/sink/who=b/second.parquet","size":1,"action":"add"}

SELECT who FROM parquet.`streams/sink` ORDER BY who;
b
é

SELECT (SELECT count(*) FROM parquet.`streams`), (SELECT count(*) FROM parquet.`streams/sink/who=b`);
2 | 1

COPY INTO copied FROM 'streams/sink' FILEFORMAT = PARQUET;
SELECT count(*) FROM copied;
2

@file streams/sink/_spark_metadata/4
v1

CONVERT TO DELTA parquet.`streams/sink` PARTITIONED BY (who STRING);
error 1194 lacks batch 3

@remove streams/sink/_spark_metadata/4
CONVERT TO DELTA parquet.`streams/sink` PARTITIONED BY (who STRING);
SELECT count(*) FROM delta.`streams/sink`;
2
