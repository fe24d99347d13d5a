package sqltests

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	. "dredge/lakefmt/laketest"
)

func (c *client) all(statements ...string) {
	c.Helper()
	for _, statement := range statements {
		c.must(statement)
	}
}

func TestAccountsOutliveRestarts(t *testing.T) {
	s := newSite(t)
	s.root.all(taggedTables...)
	s.root.all("CREATE ROLE readers, support", "CREATE USER ana IDENTIFIED BY 'pw'", "GRANT SELECT ON main.* TO readers", "GRANT readers, support TO ana",
		"GRANT PII email TO readers AS HASH", "GRANT PII email TO support", "SET DEFAULT ROLE readers TO ana")
	const query = "SELECT email FROM people WHERE name = 'Bo'"
	hash := s.connect("ana", "pw").rows(query)[0]
	s.restart()
	ana := s.connect("ana", "pw")
	if ana.want(query, hash); strings.Contains(hash, "@") {
		t.Errorf("%s is no hash", hash)
	}
	ana.must("SET ROLE ALL")
	ana.want(query, "bo@example.com")
	ana.must("SET ROLE support")
	ana.wantError(query, 1044, "")
}

func TestMaskedPlansAndErrorsTellNothing(t *testing.T) {
	s := newSite(t)
	s.root.all(taggedTables...)
	s.root.all("CREATE USER ana IDENTIFIED BY 'pw'", "GRANT SELECT ON main.* TO ana")
	ana := s.connect("ana", "pw")
	for _, table := range []string{"people", "orders"} {
		var plans []string
		for _, guess := range []string{"1", "9"} {
			line := ana.rows("EXPLAIN ANALYZE SELECT name FROM " + table + " WHERE id = " + guess)[1]
			plans = append(plans, line[strings.Index(line, "(rows"):])
		}
		if plans[0] != plans[1] || !strings.Contains(plans[0], "files_skipped=0") {
			t.Errorf("the plans tell which id exists: %v", plans)
		}
	}
	file := s.glob("orders/id=1/*.parquet")[0]
	s.edit(func(string) error { return os.Truncate(file, 10) })
	s.restart()
	ana = s.connect("ana", "pw")
	ana.wantError("SELECT name FROM orders", 1194, "orders/id=…/part-")
}

func TestInterruptedPseudonymizeCanBeRepeated(t *testing.T) {
	const statement = "PSEUDONYMIZE TABLE people (name) BY email INTO vault RETAIN 0 HOURS"
	failEachWrite(t, taggedTables[:3], []string{uncheckedRetention, statement}, func(s *site, _ error) {
		s.root.all(uncheckedRetention, statement, "FINISH ERASURES")
		s.root.want("SELECT id, v.email, v.name FROM people JOIN vault v ON people.email = token ORDER BY id", "1 | crashaw@example.com | Crashaw", "2 | bo@example.com | Bo")
		s.root.want("SELECT status, detail FROM dredge.erasures WHERE status <> 'complete'")
		s.root.must("DROP TABLE vault")
		s.wantGone("rashaw")
	})
}

func TestDroppingAMonthReadsNoDataFile(t *testing.T) {
	s := newSite(t)
	s.root.all("CREATE TABLE t (at TIMESTAMP, month INT) PARTITIONED BY (month)", "INSERT INTO t VALUES ('2020-01-01', 1), ('2020-01-31', 1), (now(), 2)", "ALTER TABLE t SET RETENTION 36 MONTHS ON at")
	for _, file := range s.glob("t/*/*.parquet") {
		s.edit(func(string) error { return os.Truncate(file, 0) })
	}
	s.root.want("ENFORCE RETENTION", "t | deleted | 2 | 1 | ...read: 0...", "t | purged | ...", "t | remains | ...within the retention period")
}

func TestRawZoneGoesByModificationTime(t *testing.T) {
	s := newLocalSite(t)
	Check(os.MkdirAll(s.path("landing/old"), 0o755))
	s.root.all("CREATE TABLE t AS SELECT 1 AS id", "CREATE RAW ZONE landing LOCATION 'landing' RETENTION 30 DAYS")
	Check(os.Symlink("../t", s.path("landing/link")))
	for name, days := range map[string]int{"landing/old/a.csv": 31, "landing/2020-01-01.csv": 29, "t/orphan": 99} {
		Check(os.WriteFile(s.path(name), nil, 0o600))
		Check(os.Chtimes(s.path(name), time.Time{}, time.Now().AddDate(0, 0, -days)))
	}
	s.root.want("ENFORCE RETENTION FOR RAW ZONE landing", "landing/old/a.csv | deleted | ...", "landing | total | NULL | 1 | ...")
	if left := Must(os.ReadDir(s.path("landing"))); len(left) != 2 {
		t.Errorf("the zone has %v", left)
	}
}

func TestEvents(t *testing.T) {
	s := newSite(t)
	s.root.all("CREATE TABLE runs (n INT)", "CREATE USER ana IDENTIFIED BY 'pw'", "GRANT SELECT ON main.* TO ana")
	ana := s.connect("ana", "pw")
	ana.wantError("CREATE EVENT e ON SCHEDULE EVERY 1 DAY DO SELECT 1", 1142, "EVENT")
	s.root.wantError("CREATE EVENT e ON SCHEDULE EVERY 1 DAY DO BEGIN VACUUM runs; VACUM runs; END", 1064, "")
	s.root.wantError("CREATE EVENT e ON SCHEDULE AT '2020-01-01' DO VACUUM runs", 1210, "never run")
	s.root.all("GRANT EVENT ON main.* TO ana",
		"CREATE EVENT nightly ON SCHEDULE EVERY 1 DAY STARTS now() + INTERVAL 1 SECOND COMMENT 'upkeep' DO BEGIN INSERT INTO runs VALUES (CASE WHEN true THEN 1 END); ENFORCE RETENTION; VACUUM runs; END",
		"CREATE EVENT off ON SCHEDULE EVERY 1 SECOND DISABLE DO DELETE FROM runs",
		"CREATE EVENT thief ON SCHEDULE AT now() DO LOAD DATA LOCAL INFILE '"+filepath.Join(s.state, "format")+"' INTO TABLE runs")
	ana.must("CREATE EVENT once ON SCHEDULE AT now() + INTERVAL 1 SECOND DO DELETE FROM runs")
	s.restart()
	s.root.await("SELECT client_host, user_name, statement, error_code FROM dredge.query_log WHERE client_host LIKE 'event%' ORDER BY 1, started_at",
		"event main.nightly | root | insert into `runs` ... | NULL", "event main.nightly | root | `enforce` `retention` | NULL", "event main.nightly | root | `vacuum` `runs` | NULL",
		"event main.once | ana | delete from `runs` | 1142", "event main.thief | root | load data ... | 1290")
	s.root.want("SELECT * FROM runs", "1")
	s.root.want("SELECT event_name, interval_value, interval_field, status FROM information_schema.events ORDER BY 1", "nightly | 1 | DAY | ENABLED", "off | 1 | SECOND | DISABLED")
	s.root.want("SHOW CREATE EVENT nightly", "nightly | ...ENFORCE RETENTION; VACUUM runs; END...")
	s.root.must("ALTER EVENT off ENABLE")
	s.root.await("SELECT * FROM runs")
	s.root.all("DROP EVENT off", "DROP EVENT IF EXISTS off")
	s.root.want("SHOW EVENTS", "main | nightly | ...")
}
