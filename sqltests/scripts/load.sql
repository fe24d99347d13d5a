@file landing/people/a.csv
id,E-Mail,born,score,member
00123,"ann@example.com",1990-01-31,1.5,true
7,"say ""hi"", then
a new line",,2,false

-- COPY INTO creates the table, keeps identifiers as text, and does not load a file twice.
COPY INTO people FROM 'landing/people' FILEFORMAT = CSV;
affected 2

DESCRIBE people;
id | longtext | ...
E-Mail | longtext | ...
born | date | ...
score | double | ...
member | tinyint(1) | ...

COPY INTO people FROM 'landing/people' FILEFORMAT = CSV;
affected 0

@file landing/people/b.csv
Export of members;;
;;
 e mail ;ID;Born;Score
bo@example.com;8;31.12.1985;"1.234,5"
;;;
"";9;Jan 2, 2001;

COPY INTO people FROM '$LAKE/landing/people' FILEFORMAT = CSV;
affected 2

SELECT id, length(`e-mail`), born, score, member FROM people ORDER BY id;
00123 | 15 | 1990-01-31 | 1.5 | 1
7 | 25 | NULL | 2 | 0
8 | 14 | 1985-12-31 | 1234.5 | NULL
9 | 0 | 2001-01-02 | NULL | NULL

-- What was loaded is still known after the log is cut, and no path is in the log.
DELETE FROM people WHERE id = '8';
SET spark.databricks.delta.retentionDurationCheck.enabled = false;
VACUUM people RETAIN 0 HOURS;
@copy landing/people/b.csv landing/people/b.csv
COPY INTO people FROM 'landing/people/*.csv' FILEFORMAT = CSV;
affected 0

COPY INTO people FROM 'landing/people' FILEFORMAT = CSV PATTERN = 'b*' COPY_OPTIONS ('force' = 'true');
affected 2

-- A bad row fails the load with its file and line, and nothing is committed.
CREATE TABLE strict (id INT NOT NULL, day DATE, state STRING DEFAULT 'new', CHECK (id < 100));
@file bad/1.csv
id,day
1,2024-01-01
2,03/04/2024

COPY INTO strict FROM 'bad/1.csv' FILEFORMAT = CSV;
error 1366 bad/1.csv: line 3: the value for column day could have its day or its month first

@file bad/2.csv
id,day
1,2024-01-01
2,
100,

COPY INTO strict FROM 'bad/2.csv' FILEFORMAT = CSV;
error 3819 bad/2.csv: line 4: a row breaks the CHECK constraint

@file bad/3.csv
id,day
1,2024-01-01,extra

COPY INTO strict FROM 'bad/3.csv' FILEFORMAT = CSV;
error 1366 bad/3.csv: line 2: the row has 3 fields, and the header has 2

@file bad/4.csv
id,colour

COPY INTO strict FROM 'bad/4.csv' FILEFORMAT = CSV;
error 1054 the file has a column "colour"

@file bad/5.json
{"id": 1}
{"day": "2024-01-01"}

COPY INTO strict FROM 'bad/5.json' FILEFORMAT = JSON;
error 1048 bad/5.json: line 2: Column 'id' cannot be null

@file bad/6.json
[{"id": 1},
 {"id": 2,}]

COPY INTO strict FROM 'bad/6.json' FILEFORMAT = JSON;
error 1366 bad/6.json: line 2: the JSON is malformed

COPY INTO strict FROM 'nothing' FILEFORMAT = CSV;
error 1017 no files to load

COPY INTO strict FROM 'people' FILEFORMAT = PARQUET;
error 1210 is a Delta table

COPY INTO strict FROM 'bad/1.csv' FILEFORMAT = CSV FORMAT_OPTIONS ('colour' = 'red');
error 1210 the option colour is unknown

@files strict/*.parquet 0
COPY INTO strict FROM 'bad/1.csv' FILEFORMAT = CSV FORMAT_OPTIONS ('dateFormat' = 'dd/MM/yyyy');
SELECT * FROM strict;
1 | 2024-01-01 | new
2 | 2024-04-03 | new

-- JSON Lines and JSON arrays.
@file events/1.jsonl
{"id": 9007199254740993, "who": {"name": "cy", "tags": ["a"]}, "code": "007"}
{"id": 2, "who": null, "rate": 1}

@file events/2.json
[
  {"ID": 3, "who": {"age": 40}, "rate": 0.5}
]

COPY INTO events FROM 'events' FILEFORMAT = JSON;
error 1210 is not empty

COPY INTO log FROM 'events' FILEFORMAT = JSON;
affected 3

SELECT * FROM log ORDER BY id;
2 | NULL | NULL | 1
3 | {"name":null,"tags":null,"age":40} | NULL | 0.5
9007199254740993 | {"name":"cy","tags":["a"],"age":null} | 007 | NULL

-- Parquet, with partition folders.
CREATE TABLE numbers AS SELECT 5 AS ID UNION ALL SELECT 500;
@copy numbers/*.parquet raw/day=2024-05-06/part.parquet
COPY INTO strict FROM 'raw' FILEFORMAT = PARQUET;
error 3819 raw/day=2024-05-06/part.parquet: row 2: a row breaks

COPY INTO copied FROM 'raw' FILEFORMAT = PARQUET;
COPY INTO copied FROM 'raw/day=2024-05-06/part.parquet' FILEFORMAT = PARQUET;
affected 0

SELECT * FROM copied;
5 | 2024-05-06
500 | 2024-05-06

-- A request list from the client goes to a temporary table, and never to the lake.
CREATE TEMPORARY TABLE requests (email STRING, received DATE);
@upload list
Received,Email
2024-02-01,dora@example.com

LOAD DATA LOCAL INFILE 'Reader::list' INTO TABLE requests;
affected 1

LOAD DATA LOCAL INFILE 'Reader::list' INTO TABLE requests FIELDS TERMINATED BY ',' ENCLOSED BY '"' LINES TERMINATED BY '\n' IGNORE 1 LINES (@skipped, email);
affected 1

SELECT * FROM requests;
dora@example.com | 2024-02-01
dora@example.com | NULL

@gone dora@example.com
@upload bare
dora@example.com

LOAD DATA LOCAL INFILE 'Reader::bare' INTO TABLE requests;
error 1054 if the file has no header

-- go-sql-driver hangs up after a failed upload.
@as second

-- Between semicolons a point may group thousands, and a last row of totals is not data.
CREATE TABLE amounts (item STRING, amount DOUBLE);
@file sheet/amounts.csv
item;amount
a;3.400
b;1,250
c;0.125

COPY INTO amounts FROM 'sheet' FILEFORMAT = CSV;
error 1366 line 2: the value for column amount has a mark that could be a decimal mark

COPY INTO amounts FROM 'sheet' FILEFORMAT = CSV FORMAT_OPTIONS ('decimalMark' = ',');
SELECT amount FROM amounts ORDER BY item;
3400
1.25
0.125

@file summed/amounts.csv
item,note,amount
a,x,1.5E+03
b,y,"1,234.5"
Total,,2734.5

COPY INTO summed_up FROM 'summed' FILEFORMAT = CSV;
error 1366 line 4: the last row looks like

@file summed/amounts.csv
item,note,amount
a,x,1.5E+03
b,y,"1,234.5"

COPY INTO summed_up FROM 'summed' FILEFORMAT = CSV;
SELECT amount FROM summed_up ORDER BY item;
1500
1234.5
