package sqltests

import (
	"fmt"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
)

// numbers creates a table of the numbers below n in one file.
func (c *client) numbers(table string, n int, clauses string) {
	c.must("CREATE TABLE IF NOT EXISTS digits AS SELECT * FROM (VALUES ROW(0), ROW(1), ROW(2), ROW(3), ROW(4), ROW(5), ROW(6), ROW(7), ROW(8), ROW(9)) v (d)")
	terms, tables := []string{"0"}, []string{"(SELECT 1) one"}
	for i, scale := 0, 1; scale < n; i, scale = i+1, scale*10 {
		terms, tables = append(terms, fmt.Sprintf("%d * d%d.d", scale, i)), append(tables, fmt.Sprint("digits d", i))
	}
	c.must(fmt.Sprintf("CREATE TABLE %s %s AS SELECT id, concat('name ', id) AS name FROM (SELECT %s AS id FROM %s) n WHERE id < %d",
		table, clauses, strings.Join(terms, " + "), strings.Join(tables, ", "), n))
}

// race runs each list of statements on a connection of its own, spread over two servers.
func (s *site) race(lists ...[]string) (affected int64) {
	var group sync.WaitGroup
	var mu sync.Mutex
	servers := []*site{s, s.another()}
	for i, list := range lists {
		c := servers[i%2].connect("root", rootPassword)
		c.must("SET spark.databricks.delta.retentionDurationCheck.enabled = false")
		group.Go(func() {
			for _, statement := range list {
				n, err := c.exec(statement)
				mu.Lock()
				if affected += n; err != nil {
					s.Errorf("%s: %v", statement, err)
				}
				mu.Unlock()
			}
		})
	}
	group.Wait()
	return affected
}

func each(n int, format string, first int) (statements []string) {
	for i := range n {
		statements = append(statements, strings.ReplaceAll(format, "#", strconv.Itoa(first+i)))
	}
	return statements
}

func TestDeletesOfOneFileAllLand(t *testing.T) {
	s := newSite(t)
	s.root.numbers("t", 1000, "")
	const statement = "DELETE FROM t WHERE id = #"
	if deleted := s.race(each(15, statement, 0), each(15, statement, 15), each(15, statement, 30), each(15, statement, 40)); deleted != 55 {
		t.Errorf("the clients were told of %d rows, want 55", deleted)
	}
	s.root.want("SELECT count(*), count(DISTINCT id), min(id) FROM t", "945 | 945 | 55")
	if files := len(s.glob("t/*.parquet")); files != 56 {
		t.Errorf("%d files for 56 versions: a lost race left some behind", files)
	}
}

func TestDeleteRacesOptimizeAndVacuum(t *testing.T) {
	s := newSite(t)
	s.root.numbers("t", 1000, "TBLPROPERTIES ('delta.enableRowTracking' = true)")
	s.race(each(25, "DELETE FROM t WHERE id = #", 0), each(10, "OPTIMIZE t", 0), each(25, "INSERT INTO t VALUES (#, 'new')", 1000),
		each(6, "VACUUM t RETAIN 0 HOURS", 0), each(25, "UPDATE t SET name = 'changed' WHERE id = #", 500))
	s.root.want("SELECT count(*), count(DISTINCT id), min(id), sum(name = 'changed') FROM t", "1000 | 1000 | 25 | 25")
	s.root.want("SELECT count(*) - max(version) FROM dredge.history WHERE table_name = 't'", "1")
	s.checkTables()
}

func TestMergesInsertANewKeyOnce(t *testing.T) {
	s := newSite(t)
	s.root.must("CREATE TABLE t (id INT, n INT)")
	merges := each(15, "MERGE INTO t USING (SELECT # AS id) s ON t.id = s.id WHEN MATCHED THEN UPDATE SET n = n + 1 WHEN NOT MATCHED THEN INSERT VALUES (id, 1)", 0)
	s.race(merges, merges, merges)
	s.root.want("SELECT count(*), min(n), max(n) FROM t", "15 | 3 | 3")
}

// meanwhile starts a statement, runs others once it is under way, and returns its error.
func (s *site) meanwhile(statement string, others ...string) error {
	done, slow := make(chan error), s.connect("root", rootPassword)
	go func() {
		_, err := slow.exec(statement)
		done <- err
	}()
	s.waitFor("sleep")
	time.Sleep(50 * time.Millisecond) // it is bound by then, and sleeps for much longer
	for _, other := range others {
		s.root.must(other)
	}
	return <-done
}

// waitFor returns the connection that runs a statement with some text in it.
func (s *site) waitFor(text string) string {
	for {
		if ids := s.root.rows("SELECT id FROM information_schema.processlist WHERE id <> connection_id() AND info LIKE '%" + text + "%'"); ids != nil {
			return ids[0]
		}
		time.Sleep(time.Millisecond)
	}
}

func TestConstraintAddedMeanwhileIsEnforced(t *testing.T) {
	s := newSite(t)
	s.root.must("CREATE TABLE t (id INT)")
	if err := s.meanwhile("INSERT INTO t VALUES (sleep(0.4) - 1)", "ALTER TABLE t ADD CONSTRAINT positive CHECK (id > 0)"); codeOf(err) != 3819 {
		t.Errorf("got %v", err)
	}
	if files := s.glob("t/*.parquet"); files != nil {
		t.Errorf("left %v", files)
	}
}

func TestDeleteCoversRowsAddedMeanwhileAndSurvivesALogCut(t *testing.T) {
	s := newSite(t)
	s.root.must("CREATE TABLE t AS SELECT 1 AS id UNION SELECT 2 UNION SELECT 3")
	s.root.must("SET spark.databricks.delta.retentionDurationCheck.enabled = false")
	err := s.meanwhile("DELETE FROM t WHERE id = 1 AND sleep(0.5) = 0", "DELETE FROM t WHERE id = 2", "INSERT INTO t VALUES (1), (4)", "VACUUM t RETAIN 0 HOURS")
	if err != nil {
		t.Fatal(err)
	}
	s.root.want("SELECT id FROM t ORDER BY id", "3", "4")
	s.checkTables()
}

func TestTwoCopiesLoadAFileOnce(t *testing.T) {
	s := newSite(t)
	s.write("landing/a.csv", "id\n1\n2\n")
	copies := each(1, "COPY INTO t FROM 'landing' FILEFORMAT = CSV", 0)
	s.root.must("CREATE TABLE t (id INT)")
	if loaded := s.race(copies, copies, copies, copies); loaded != 2 {
		t.Errorf("loaded %d rows", loaded)
	}
}
