package sqltests

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	. "dredge/lakefmt/laketest"
)

const uncheckedRetention = "SET spark.databricks.delta.retentionDurationCheck.enabled = false"

// failEachWrite runs statements on a copy of a lake once for each write that
// they make, failing that write in each way. It then starts the server again.
func failEachWrite(t *testing.T, setup, statements []string, check func(s *site, err error)) {
	template := newSite(t)
	for _, statement := range setup {
		template.root.must(statement)
	}
	original := template.path(".")
	for _, how := range []Failure{Refused, TimedOut, Crashed} {
		for n, reached := 0, true; reached && !t.Failed(); n++ {
			t.Run(fmt.Sprint(how, n), func(t *testing.T) {
				s := &site{T: t, lake: t.TempDir(), url: newURL(), state: template.state, memory: template.memory}
				s.edit(func(folder string) error { return os.CopyFS(folder, os.DirFS(original)) })
				s.start()
				s.disk.Fail(n, how)
				var err error
				for i := 0; i < len(statements) && err == nil; i++ {
					_, err = s.root.query(statements[i])
				}
				if reached = s.disk.Failed(); !reached && (err != nil || n == 0) {
					t.Fatalf("with no failure: %v", err)
				}
				s.restart()
				check(s, err)
				s.checkTables()
			})
		}
	}
}

var twoTables = []string{
	"CREATE TABLE a (name STRING, city STRING) PARTITIONED BY (city) TBLPROPERTIES ('delta.checkpointInterval' = '2')",
	"INSERT INTO a VALUES ('Crashaw', 'Oslo'), ('Ann', 'Oslo'), ('Crashaw', 'Crashaw'), ('Bo', 'Rome')",
	"CREATE TABLE b AS SELECT * FROM a",
}

func TestFailedTransactionIsWholeOrAbsent(t *testing.T) {
	transaction := []string{"BEGIN", "DELETE FROM a WHERE name = 'Crashaw'", "DELETE FROM b WHERE name = 'Crashaw'", "COMMIT"}
	failEachWrite(t, twoTables, transaction, func(s *site, err error) {
		counts := s.root.rows("SELECT (SELECT count(*) FROM a), (SELECT count(*) FROM b)")[0]
		allowed := []string{"2 | 2"}
		if err != nil && !strings.Contains(err.Error(), "unknown") {
			allowed = []string{"4 | 4"}
		} else if err != nil {
			allowed = append(allowed, "4 | 4")
		}
		if !slices.Contains(allowed, counts) {
			s.Errorf("the tables have %s rows after: %v", counts, err)
		}
	})
}

func TestFailedDeleteChangesNothing(t *testing.T) {
	failEachWrite(t, twoTables, []string{"DELETE FROM a WHERE name = 'Crashaw'"}, func(s *site, err error) {
		if err == nil {
			s.root.want("SELECT name FROM a ORDER BY 1", "Ann", "Bo")
		} else {
			s.root.want("SELECT count(*) FROM a", "4")
		}
	})
}

func TestFailedVacuumCanBeRepeated(t *testing.T) {
	setup := append(twoTables[:2:2], "DELETE FROM a WHERE name = 'Crashaw'", "INSERT INTO a VALUES ('Cy', 'Rome')", "DELETE FROM a WHERE name = 'Bo'")
	vacuum := []string{uncheckedRetention, "VACUUM a RETAIN 0 HOURS"}
	failEachWrite(t, setup, vacuum, func(s *site, err error) {
		s.root.want("SELECT name FROM a ORDER BY 1", "Ann", "Cy")
		for i := 0; i < len(vacuum) && err != nil; i++ {
			s.root.must(vacuum[i])
		}
		s.wantGone("Crashaw")
		s.root.want("SELECT version FROM dredge.history WHERE table_name = 'a' AND version < 5 ORDER BY 1", "0", "1", "2", "3", "4")
	})
}
