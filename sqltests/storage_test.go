package sqltests

import (
	"os"
	"strings"
	"testing"
	"time"

	"dredge/catalog"
	. "dredge/lakefmt/laketest"
)

const errDiskFull = 1021

func TestFullDiskCanBeFreed(t *testing.T) {
	s := newLocalSite(t)
	s.root.all(uncheckedRetention, "CREATE TABLE t AS SELECT 1 AS id, 'Crashaw' AS name UNION ALL SELECT 2, 'Ann'", "DELETE FROM t WHERE id = 1",
		"CREATE DATABASE db", "CREATE TABLE db.u (id INT)", "INSERT INTO db.u VALUES (1)", "CREATE TABLE tagged AS SELECT 'Bo' AS name",
		"ALTER TABLE tagged ALTER COLUMN name SET TAGS ('identifier' = 'name')", "CREATE TABLE unfilled (id INT)")
	whenFull := func(statement string) {
		s.disk.Fail(0, NoRoom)
		s.root.wantError("INSERT INTO t VALUES (3, 'Cy')", errDiskFull, "no space left")
		s.root.must(statement)
	}
	whenFull("VACUUM t RETAIN 0 HOURS")
	s.wantGone("Crashaw")

	s.write("t/orphan.parquet", "left by a crash")
	s.disk.Fail(0, NoRoom)
	s.root.wantError("VACUUM t RETAIN 0 HOURS", errDiskFull, "over an hour old")
	Check(os.Chtimes(s.path("t/orphan.parquet"), time.Time{}, time.Now().Add(-2*time.Hour)))
	s.root.want("VACUUM t RETAIN 0 HOURS", "deleted | t/orphan.parquet | 15 | NULL", "total | t | 15 | deleted 1 files")

	for _, statement := range []string{"DROP TABLE tagged", "DROP TABLE unfilled", "DROP DATABASE db CASCADE"} {
		whenFull(statement)
	}
	s.root.want("SHOW TABLES", "t")
	s.root.want("SELECT * FROM t", "2 | Ann")
	s.root.must("CREATE TABLE tagged (name STRING)")
	s.root.want("SELECT * FROM dredge.tags")
	s.checkTables()
}

func TestDiskThatStaysFullIsStillEmptied(t *testing.T) {
	lake, state := NewVolatile(nil), t.TempDir()
	run := func(how Failure, script string) error {
		disk := &Disk{Store: lake}
		disk.Fail(0, how)
		return boot(disk, state, func(p *process) error { return p.run(script) })
	}
	Check(run("", "CREATE TABLE t AS SELECT 1 AS id UNION ALL SELECT 2; DELETE FROM t WHERE id = 1; CREATE TABLE u AS SELECT 1 AS id"))
	if err := run(Full, "VACUUM t RETAIN 0 HOURS"); err == nil || !strings.Contains(err.Error(), "VACUUM freed") {
		t.Errorf("VACUUM: %v", err)
	}
	Check(run(Full, "DROP TABLE u"))
	var left []string
	for key := range Files(lake) {
		if strings.HasPrefix(key, "u/") || strings.HasPrefix(key, "t/part") {
			left = append(left, key)
		}
	}
	if len(left) != 1 {
		t.Errorf("the lake has %v", left)
	}
	Check(run("", "SELECT sum(id) FROM t; VACUUM t RETAIN 0 HOURS"))
}

func TestDropLeavesACatalogsTable(t *testing.T) {
	s := newLocalSite(t)
	s.root.must("CREATE TABLE t AS SELECT 1 AS id")
	s.write("t/_delta_log/00000000000000000001.json",
		`{"protocol":{"minReaderVersion":3,"minWriterVersion":7,"readerFeatures":["catalogManaged"],"writerFeatures":["catalogManaged"]}}`)
	s.root.wantError("DROP TABLE t", 1235, "catalog-managed")
	// Nor is it dropped when its log cannot be read just then.
	for n, reached := 0, true; reached; n++ {
		s.engine.Lake().At("t").Forget()
		s.disk.Fail(n, Unreadable)
		_, err := s.root.exec("DROP TABLE t")
		reached = s.disk.Failed()
		if err == nil || len(s.glob("t/*.parquet")) != 1 {
			t.Fatalf("it was dropped when read %d failed", n)
		}
	}
}

func TestCloneInALakeThatIsNotMountedKeepsItsFiles(t *testing.T) {
	s := newLocalSite(t)
	address := catalog.Address{Root: s.lake, Mounts: []string{"us=" + NewFakeS3(t).URL}}
	mount := func() { s.reopen(Must(address.Open(t.Context(), 0))) }
	mount()
	// The clone of a clone uses the first table's files.
	s.root.all("CREATE TABLE t AS SELECT 'crashaw@example.com' AS email UNION ALL SELECT 'bo@example.com'",
		"ALTER TABLE t ALTER COLUMN email SET TAGS ('identifier' = 'email')",
		"CREATE TABLE near SHALLOW CLONE t", "CREATE TABLE us.far SHALLOW CLONE near")

	s.restart()
	s.root.all(uncheckedRetention, "DROP TABLE near")
	const erase = "ERASE SUBJECT email = 'crashaw@example.com' REQUEST 'r' RETAIN 0 HOURS"
	if answer := strings.Join(s.root.rows(erase), "\n"); !strings.Contains(answer, "has a clone at s3") {
		t.Errorf("the erasure answers\n%s", answer)
	}
	s.root.want("SELECT status FROM dredge.erasures", "blocked")
	for _, statement := range []string{"DROP TABLE t", "VACUUM t RETAIN 0 HOURS"} {
		s.root.wantError(statement, 1210, "has a clone at s3")
	}

	mount()
	s.root.want("SELECT count(*) FROM us.far", "2")
	s.root.all(uncheckedRetention, erase)
	s.root.want("SELECT status FROM dredge.erasures", "complete")
	s.root.want("SELECT * FROM us.far", "bo@example.com")
	s.wantGone("crashaw")
	s.root.must("DROP TABLE us.far")
	s.restart()
	s.root.must("DROP TABLE t")
}

func TestTodaysFileStaysBesideAnOldLookingNumber(t *testing.T) {
	s := newSite(t)
	s.write("landing/cust_20010203/"+time.Now().UTC().Format("20060102")+".csv", "a")
	s.write("landing/cust_20010203/20200102.csv", "a")
	s.root.must("CREATE RAW ZONE landing LOCATION 'landing' RETENTION 30 DAYS DATED BY 'yyyyMMdd'")
	s.root.want("ENFORCE RETENTION FOR RAW ZONE landing", "landing/cust_20010203/20200102.csv | deleted | ...", "landing | total | NULL | 1 | ...")
}

func TestDryRunsSayWhenStreamsStop(t *testing.T) {
	s := newSite(t)
	s.root.all(uncheckedRetention, "CREATE TABLE t AS SELECT 'Crashaw' AS name UNION ALL SELECT 'Ann'",
		"ALTER TABLE t ALTER COLUMN name SET TAGS ('identifier' = 'name')", "DELETE FROM t WHERE name = 'Ann'")
	const stops = "a Spark stream whose last batch began before version "
	year := time.Now().UTC().AddDate(0, 0, 7).Format("2006")
	s.root.want("VACUUM t DRY RUN", "total | ...", "next cut | t | NULL | from "+year+"... UTC a VACUUM can cut the log; "+stops+"3 cannot...", "remains | ...")
	s.root.want("VACUUM t RETAIN 0 HOURS DRY RUN", "would delete | ...", "total | ...", "would cut log | ..."+stops+"3 cannot...")
	for retain, when := range map[string]string{"": "from " + year, "RETAIN 0 HOURS": "at once, and " + stops + "4 cannot"} {
		answer := strings.Join(s.root.rows("ERASE SUBJECT name = 'Crashaw' "+retain+" DRY RUN"), "\n")
		if !strings.Contains(answer, "the log is cut "+when) {
			t.Errorf("ERASE %s answers\n%s", retain, answer)
		}
	}
	s.root.must("ERASE SUBJECT name = 'Crashaw' RETAIN 0 HOURS")
	s.root.wantError("SELECT * FROM t VERSION AS OF 3", 1017, "oldest that can be read is 4")
}
