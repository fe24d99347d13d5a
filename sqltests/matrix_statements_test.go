package sqltests

// A permission is a statement, and who may run it.
type permission struct {
	statement string
	// allowed lists sets of privileges, with | between sets and + within one. Any one set is enough.
	allowed string
	// setup runs as root before the statement, and cleanup in the statement's own session after it.
	setup, cleanup string
}

const (
	anybody = "USAGE"
	nobody  = ""
	// anyOnDatabase is enough to know of a database, and anyOnTable of a table.
	anyOnTable    = "SELECT|INSERT|UPDATE|DELETE|CREATE|DROP|REFERENCES|INDEX|ALTER|CREATE VIEW|SHOW VIEW|TRIGGER"
	anyOnDatabase = anyOnTable + "|CREATE TEMPORARY TABLES|LOCK TABLES|EXECUTE|CREATE ROUTINE|ALTER ROUTINE|EVENT"

	freshTable = "DROP TABLE IF EXISTS db.t; CREATE TABLE db.t AS SELECT 1 AS id, 'x' AS note, DATE '2020-01-01' AS day"
	noNew      = "DROP TABLE IF EXISTS db.new"
	freshUser  = "DROP USER IF EXISTS other, renamed; CREATE USER other; DROP ROLE IF EXISTS team; CREATE ROLE team"
	noUser     = "DROP USER IF EXISTS other; DROP ROLE IF EXISTS team"
	freshView  = "CREATE OR REPLACE VIEW db.v AS SELECT id FROM db.source"
	freshZone  = "CREATE RAW ZONE IF NOT EXISTS z LOCATION 'landing' RETENTION FOREVER"
	noZone     = "DROP RAW ZONE IF EXISTS z"
	freshEvent = "CREATE EVENT IF NOT EXISTS db.e ON SCHEDULE EVERY 1 YEAR STARTS '2999-01-01' DO SELECT 1"
	freshRaw   = "DROP TABLE IF EXISTS db.raw"
	subject    = "email = 'nobody@example.org'"
	// Each doubt is a phone number that two people have.
	freshDoubt = "INSERT INTO db.calls VALUES ('+48 601 234 567'); ERASE SUBJECT phone = '+48 601 234 567' REQUEST 'doubt $N'"
)

// matrixFixture is made once. $N in a statement is a number that no other run has.
var matrixFixture = []string{
	"CREATE DATABASE db",
	"CREATE TABLE db.source AS SELECT 1 AS id, 'y' AS note, DATE '2020-01-01' AS day",
	"ALTER TABLE db.source SET TBLPROPERTIES ('delta.enableChangeDataFeed' = 'true')",
	"CREATE TABLE db.people (email STRING, phone STRING)",
	"INSERT INTO db.people VALUES ('ann@example.org', '+48 601 234 567'), ('bo@example.org', '+48 601 234 567')",
	"ALTER TABLE db.people SET TAGS ('identity' = 'true'), ALTER COLUMN email SET TAGS ('identifier' = 'email'), " +
		"ALTER COLUMN phone SET TAGS ('identifier' = 'phone')",
	"CREATE TABLE db.calls AS SELECT phone FROM db.people",
	"ERASE SUBJECT email = 'gone@example.org' REQUEST 'done' RETAIN 0 HOURS",
}

var permissions = []permission{
	// Reading.
	{statement: "SELECT 1", allowed: anybody},
	{statement: "SELECT * FROM db.source", allowed: "SELECT"},
	{statement: "SELECT count(*) FROM db.source", allowed: "SELECT"},
	{statement: "SELECT * FROM db.source LIMIT 0", allowed: "SELECT"},
	{statement: "SELECT * FROM db.source VERSION AS OF 0", allowed: "SELECT"},
	{statement: "SELECT * FROM table_changes('db.source', 1)", allowed: "SELECT"},
	{statement: "SELECT * FROM delta.`db/source`", allowed: "SELECT"},
	{statement: "SELECT * FROM parquet.`files`", allowed: "SELECT"},
	{statement: "SELECT * FROM db.v", allowed: "SELECT", setup: freshView},
	{statement: "SELECT * FROM dredge.history", allowed: "SELECT"},
	{statement: "SELECT count(*) FROM dredge.query_log", allowed: "SELECT"},
	{statement: "SELECT user FROM mysql.user", allowed: "SELECT"},
	{statement: "SELECT row_number() OVER () FROM db.source", allowed: "SELECT"},
	{statement: "SELECT 1 FROM information_schema.tables, db.source", allowed: "SELECT"},
	{statement: "WITH db AS (SELECT 1) SELECT * FROM db.source", allowed: "SELECT"},
	{statement: "WITH source AS (SELECT * FROM db.source) SELECT * FROM source", allowed: "SELECT"},
	{statement: "WITH RECURSIVE r (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r WHERE n < 3) SELECT * FROM r", allowed: anybody},
	{statement: "SELECT id INTO @id FROM db.source", allowed: "SELECT"},
	{statement: "SET @id = (SELECT id FROM db.source)", allowed: "SELECT"},
	{statement: "EXPLAIN SELECT * FROM db.source", allowed: "SELECT"},
	{statement: "EXPLAIN ANALYZE SELECT * FROM db.source", allowed: "SELECT"},
	{statement: "CREATE OR REPLACE TEMPORARY VIEW mine AS SELECT * FROM db.source", allowed: "SELECT", cleanup: "DROP VIEW mine"},
	{statement: "SELECT * FROM information_schema.columns", allowed: anybody},
	{statement: "SELECT * FROM information_schema.user_privileges", allowed: anybody},

	// Changing rows.
	{statement: "INSERT INTO db.t VALUES (2, 'b', NULL)", allowed: "INSERT", setup: freshTable},
	{statement: "INSERT INTO db.t SELECT * FROM db.source", allowed: "INSERT+SELECT", setup: freshTable},
	{statement: "INSERT INTO db.t (id) VALUES ((SELECT count(*) FROM db.source))", allowed: "INSERT+SELECT", setup: freshTable},
	{statement: "INSERT OVERWRITE db.t VALUES (2, 'b', NULL)", allowed: "INSERT+DELETE", setup: freshTable},
	{statement: "DELETE FROM db.t", allowed: "DELETE", setup: freshTable},
	{statement: "DELETE FROM db.t WHERE id = 1", allowed: "DELETE+SELECT", setup: freshTable},
	{statement: "DELETE FROM db.t WHERE EXISTS (SELECT 1 FROM db.source)", allowed: "DELETE+SELECT", setup: freshTable},
	{statement: "DELETE FROM delta.`db/t`", allowed: "DELETE", setup: freshTable},
	{statement: "EXPLAIN DELETE FROM db.t", allowed: "DELETE", setup: freshTable},
	{statement: "UPDATE db.t SET note = 'z'", allowed: "UPDATE", setup: freshTable},
	{statement: "UPDATE db.t SET id = id + 1", allowed: "UPDATE+SELECT", setup: freshTable},
	{statement: "MERGE INTO db.t USING (SELECT 1) s ON TRUE WHEN MATCHED THEN DELETE", allowed: "DELETE", setup: freshTable},
	{
		statement: "MERGE INTO db.t t USING db.source s ON t.id = s.id WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *",
		allowed:   "SELECT+UPDATE+INSERT", setup: freshTable,
	},
	{statement: "TRUNCATE db.t", allowed: "DROP", setup: freshTable},
	{statement: "LOAD DATA LOCAL INFILE 'Reader::matrix' INTO TABLE db.t FIELDS TERMINATED BY ',' (id, note, day)", allowed: "INSERT", setup: freshTable},
	{statement: "COPY INTO db.t FROM 'files' FILEFORMAT = PARQUET", allowed: "INSERT+FILE", setup: freshTable},
	{statement: "COPY INTO db.new FROM 'files' FILEFORMAT = PARQUET", allowed: "INSERT+FILE+CREATE", setup: noNew},

	// Tables, views and databases.
	{statement: "CREATE TABLE db.new (id INT)", allowed: "CREATE", setup: noNew},
	{statement: "CREATE TABLE db.new LIKE db.source", allowed: "CREATE+SELECT", setup: noNew},
	{statement: "CREATE TABLE db.new AS SELECT * FROM db.source", allowed: "CREATE+SELECT", setup: noNew},
	{statement: "CREATE TABLE db.new DEEP CLONE db.source", allowed: "CREATE+SELECT", setup: noNew},
	{statement: "CREATE TABLE db.new (id INT) TBLPROPERTIES ('dredge.tag.identity' = 'false')", allowed: "CREATE+TAG", setup: noNew},
	{statement: "CREATE OR REPLACE TABLE db.t (id INT)", allowed: "CREATE+DROP", setup: freshTable},
	{statement: "CREATE OR REPLACE TABLE db.t DEEP CLONE db.source", allowed: "CREATE+DROP+SELECT", setup: freshTable},
	{statement: "CREATE TEMPORARY TABLE mine (id INT)", allowed: "CREATE TEMPORARY TABLES", cleanup: "DROP TEMPORARY TABLE mine"},
	{statement: "DROP TEMPORARY TABLE IF EXISTS db.source", allowed: anybody},
	{statement: "CONVERT TO DELTA parquet.`db/raw`", allowed: "CREATE", setup: freshRaw},
	{statement: "ALTER TABLE db.t ADD COLUMN more INT", allowed: "ALTER", setup: freshTable},
	{statement: "ALTER TABLE db.t ALTER COLUMN note SET TAGS ('pii' = 'name')", allowed: "ALTER+TAG", setup: freshTable},
	{statement: "ALTER TABLE db.t SET RETENTION 1 DAYS ON day", allowed: "ALTER+RETENTION", setup: freshTable},
	{statement: "ALTER TABLE db.t SET TBLPROPERTIES ('dredge.tag.retention' = 'FOREVER')", allowed: "ALTER+RETENTION", setup: freshTable},
	{statement: "DROP TABLE db.t", allowed: "DROP", setup: freshTable},
	{statement: "CREATE VIEW db.v AS SELECT 1", allowed: "CREATE VIEW", setup: "DROP VIEW IF EXISTS db.v"},
	{statement: "CREATE OR REPLACE VIEW db.v AS SELECT id FROM db.source", allowed: "CREATE VIEW+DROP+SELECT", setup: freshView},
	{statement: "DROP VIEW db.v", allowed: "DROP", setup: freshView},
	{statement: "CREATE DATABASE more", allowed: "CREATE", setup: "DROP DATABASE IF EXISTS more"},
	{statement: "DROP DATABASE more", allowed: "DROP", setup: "CREATE DATABASE IF NOT EXISTS more"},

	// Describing.
	{statement: "USE db", allowed: anyOnDatabase, cleanup: "USE main"},
	{statement: "SHOW DATABASES", allowed: anybody},
	{statement: "SHOW TABLES FROM db", allowed: anyOnDatabase},
	{statement: "DESCRIBE db.source", allowed: anyOnTable},
	{statement: "SHOW CREATE TABLE db.source", allowed: anyOnTable},
	{statement: "SHOW CREATE VIEW db.v", allowed: "SELECT+SHOW VIEW", setup: freshView},
	{statement: "SHOW VARIABLES WHERE variable_name IN (SELECT note FROM db.source)", allowed: "SELECT"},
	{statement: "SHOW PROCESSLIST", allowed: anybody},
	{statement: "SHOW PRIVILEGES", allowed: anybody},
	{statement: "SHOW REPLICA STATUS", allowed: "REPLICATION CLIENT"},
	{statement: "SHOW TBLPROPERTIES db.source", allowed: "SELECT"},
	{statement: "DESCRIBE HISTORY db.source", allowed: "SELECT"},
	{statement: "DESCRIBE DETAIL db.source", allowed: "SELECT"},

	// Upkeep.
	{statement: "OPTIMIZE db.t", allowed: "INSERT", setup: freshTable},
	{statement: "OPTIMIZE db.t ZORDER BY (id)", allowed: "INSERT", setup: freshTable},
	{statement: "REORG TABLE db.t APPLY (PURGE)", allowed: "INSERT", setup: freshTable},
	{statement: "VACUUM db.t", allowed: "DELETE", setup: freshTable},
	{statement: "VACUUM db.t DRY RUN", allowed: "DELETE", setup: freshTable},
	{statement: "RESTORE db.t VERSION AS OF 0", allowed: "INSERT+DELETE+ALTER", setup: freshTable},
	{statement: "CREATE EVENT db.e ON SCHEDULE AT '2999-01-01' DO SELECT 1", allowed: "EVENT", setup: "DROP EVENT IF EXISTS db.e"},
	{statement: "ALTER EVENT db.e DISABLE", allowed: "EVENT", setup: freshEvent},
	{statement: "DROP EVENT db.e", allowed: "EVENT", setup: freshEvent},

	// Personal data.
	{statement: "ERASE SUBJECT " + subject + " DRY RUN", allowed: "ERASE"},
	{statement: "ERASE SUBJECT " + subject, allowed: "ERASE"},
	{statement: "ERASE FROM db.people WHERE " + subject + " DRY RUN", allowed: "ERASE+DELETE+SELECT+PII"},
	{statement: "FIND SUBJECT " + subject, allowed: "ERASE|EXPORT"},
	{statement: "FIND SUBJECT email IN (SELECT concat(note, '@example.org') FROM db.source)", allowed: "ERASE+SELECT|EXPORT+SELECT"},
	{statement: "EXPLAIN SUBJECT " + subject, allowed: "ERASE|EXPORT"},
	{statement: "EXPORT SUBJECT email = 'ann@example.org'", allowed: "EXPORT+PII"},
	{statement: "FINISH ERASURES", allowed: "ERASE"},
	{statement: "EXPLAIN ERASURE 'doubt $N'", allowed: "ERASE|EXPORT", setup: freshDoubt},
	{statement: "APPROVE ERASURE 'doubt $N' WITHOUT DOUBTS", allowed: "ERASE", setup: freshDoubt},
	{statement: "VERIFY ERASURE 'done'", allowed: "ERASE"},
	{statement: "SHOW RECEIPT 'done'", allowed: "ERASE|SELECT"},
	{statement: "SUGGEST TAGS", allowed: anybody},
	{
		statement: "PSEUDONYMIZE TABLE db.t (note) BY note INTO db.new",
		allowed:   "TAG+SELECT+UPDATE+ALTER+INSERT+CREATE+PII", setup: noNew + "; " + freshTable,
	},
	{statement: "CREATE RAW ZONE z LOCATION 'landing' RETENTION 1 DAYS", allowed: "RETENTION", setup: noZone},
	{statement: "CREATE RAW ZONE z LOCATION 'landing' RETENTION FOREVER ON ERASE RETAIN REASON 'law'", allowed: "RETENTION+TAG", setup: noZone},
	{statement: "DROP RAW ZONE z", allowed: "RETENTION", setup: freshZone},
	{statement: "ENFORCE RETENTION", allowed: "RETENTION", setup: freshTable + "; ALTER TABLE db.t SET RETENTION 1 DAYS ON day"},
	{statement: "ENFORCE RETENTION FOR db.t", allowed: "RETENTION", setup: freshTable + "; ALTER TABLE db.t SET RETENTION 1 DAYS ON day"},

	// Accounts.
	{statement: "CREATE USER other", allowed: "CREATE USER", setup: noUser},
	{statement: "ALTER USER other IDENTIFIED BY 'new'", allowed: "CREATE USER", setup: freshUser},
	{statement: "SET PASSWORD FOR other = 'new'", allowed: "CREATE USER", setup: freshUser},
	{statement: "ALTER USER CURRENT_USER ACCOUNT UNLOCK", allowed: "CREATE USER"},
	{statement: "SET PASSWORD = 'pw'", allowed: anybody},
	{statement: "ALTER USER root IDENTIFIED BY 'mine now'", allowed: nobody},
	{statement: "RENAME USER other TO renamed", allowed: "CREATE USER", setup: freshUser},
	{statement: "DROP USER other", allowed: "CREATE USER", setup: freshUser},
	{statement: "CREATE ROLE team", allowed: "CREATE USER|CREATE ROLE", setup: noUser},
	{statement: "DROP ROLE team", allowed: "CREATE USER|DROP ROLE", setup: freshUser},
	{statement: "DROP ROLE other", allowed: "CREATE USER", setup: freshUser},
	{statement: "GRANT SELECT ON db.* TO other", allowed: "SELECT+GRANT OPTION", setup: freshUser},
	{statement: "GRANT ERASE ON *.* TO other", allowed: "ERASE WITH GRANT OPTION", setup: freshUser},
	{statement: "REVOKE SELECT ON *.* FROM other", allowed: "SELECT+GRANT OPTION", setup: freshUser},
	{statement: "REVOKE ALL, GRANT OPTION FROM other", allowed: "CREATE USER", setup: freshUser},
	{statement: "GRANT team TO other", allowed: "SUPER|ROLE_ADMIN", setup: freshUser},
	{statement: "GRANT team TO other", allowed: "SUPER+PII|ROLE_ADMIN+PII", setup: freshUser + "; GRANT PII email TO team"},
	{statement: "ALTER USER other IDENTIFIED BY 'new'", allowed: "CREATE USER+ERASE", setup: freshUser + "; GRANT ERASE ON *.* TO other"},
	{statement: "ALTER USER team ACCOUNT UNLOCK", allowed: "CREATE USER+PII", setup: freshUser + "; GRANT PII email TO team"},
	{statement: "REVOKE team FROM other", allowed: "SUPER|ROLE_ADMIN", setup: freshUser + "; GRANT team TO other"},
	{statement: "GRANT PII email TO other", allowed: "GRANT OPTION+PII", setup: freshUser},
	{statement: "SET DEFAULT ROLE NONE TO other", allowed: "CREATE USER", setup: freshUser},
	{statement: "SET ROLE ALL", allowed: anybody},
	{statement: "SHOW GRANTS", allowed: anybody},
	{statement: "SHOW GRANTS FOR root", allowed: "SELECT"},
	{statement: "FLUSH PRIVILEGES", allowed: "RELOAD"},

	// The session.
	{statement: "BEGIN", allowed: anybody, cleanup: "ROLLBACK"},
	{statement: "COMMIT", allowed: anybody},
	{statement: "LOCK TABLES db.source READ", allowed: "SELECT+LOCK TABLES", cleanup: "UNLOCK TABLES"},
	{statement: "SET time_zone = '+00:00'", allowed: anybody},
	{statement: "SET GLOBAL autocommit = 1", allowed: "SUPER|SYSTEM_VARIABLES_ADMIN"},
	{statement: "SET @a = 1, @@global.autocommit = 1", allowed: "SUPER|SYSTEM_VARIABLES_ADMIN"},
	{statement: "/*!40101 SET GLOBAL autocommit = 1 */", allowed: "SUPER|SYSTEM_VARIABLES_ADMIN"},
	{statement: "SET GLOBAL TRANSACTION READ WRITE", allowed: "SUPER|SYSTEM_VARIABLES_ADMIN"},
	{statement: "SET SESSION TRANSACTION READ WRITE", allowed: anybody},
	{statement: "SET spark.sql.shuffle.partitions = 8", allowed: anybody},
	{statement: "KILL QUERY $ROOT", allowed: "PROCESS+SUPER|PROCESS+CONNECTION_ADMIN"},
	{statement: "PREPARE p FROM 'SELECT * FROM db.source'", allowed: "SELECT"},
	{statement: "DEALLOCATE PREPARE ready", allowed: anybody, cleanup: "PREPARE ready FROM 'SELECT 1'"},

	// Procedures.
	{statement: "CALL dredge.run('DELETE FROM db.t')", allowed: "DELETE", setup: freshTable},
	{statement: "CALL dredge.convert('parquet.`db/raw`')", allowed: "CREATE", setup: freshRaw},
	{statement: "CALL dredge.copy_into('db.t', 'FROM ''files'' FILEFORMAT = PARQUET')", allowed: "INSERT+FILE", setup: freshTable},
	{statement: "CALL dredge.describe_detail('db.source')", allowed: "SELECT"},
	{statement: "CALL dredge.describe_history('db.source')", allowed: "SELECT"},
	{statement: "CALL dredge.optimize('db.t')", allowed: "INSERT", setup: freshTable},
	{statement: "CALL dredge.reorg('db.t', 'APPLY (PURGE)')", allowed: "INSERT", setup: freshTable},
	{statement: "CALL dredge.restore('db.t', 'VERSION AS OF 0')", allowed: "INSERT+DELETE+ALTER", setup: freshTable},
	{statement: "CALL dredge.vacuum('db.t')", allowed: "DELETE", setup: freshTable},
	{statement: "CALL dredge.erase('SUBJECT email = ? DRY RUN', 'nobody@example.org')", allowed: "ERASE"},
	{statement: "CALL dredge.find_subject('email = ?', 'nobody@example.org')", allowed: "ERASE|EXPORT"},
	{statement: "CALL dredge.explain_subject('email = ?', 'nobody@example.org')", allowed: "ERASE|EXPORT"},
	{statement: "CALL dredge.export_subject('email = ?', 'ann@example.org')", allowed: "EXPORT+PII"},
	{statement: "CALL dredge.finish_erasures()", allowed: "ERASE"},
	{statement: "CALL dredge.explain_erasure('doubt $N')", allowed: "ERASE|EXPORT", setup: freshDoubt},
	{statement: "CALL dredge.approve_erasure('doubt $N', 'WITHOUT DOUBTS')", allowed: "ERASE", setup: freshDoubt},
	{statement: "CALL dredge.verify_erasure('done')", allowed: "ERASE"},
	{statement: "CALL dredge.show_receipt('done')", allowed: "ERASE|SELECT"},
	{statement: "CALL dredge.suggest_tags()", allowed: anybody},
	{statement: "CALL dredge.enforce_retention('DRY RUN')", allowed: "RETENTION"},
	{
		statement: "CALL dredge.pseudonymize('db.t', '(note) BY note INTO db.new')",
		allowed:   "TAG+SELECT+UPDATE+ALTER+INSERT+CREATE+PII", setup: noNew + "; " + freshTable,
	},
}

// undeclared are statements that go-mysql-server would run, and that nobody may.
var undeclared = []string{
	"REPLACE INTO mysql.user (user, host) VALUES ('x', '%')",
	"/*!50000 CREATE USER x */",
	"/*!50000 GRANT ALL ON *.* TO x */",
	"/*!50000 DELETE FROM db.source */",
	"/*!50000 DROP TABLE db.source */",
	"ANALYZE TABLE db.people",
	"RENAME TABLE db.source TO db.other",
	"CREATE INDEX i ON db.source (id)",
	"CREATE PROCEDURE db.p() SELECT 1",
	"CREATE TRIGGER db.g BEFORE INSERT ON db.source FOR EACH ROW SET @a = 1",
	"CALL db.p()",
	"START REPLICA",
	"SET PERSIST autocommit = 0",
}
