package sqltests

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	. "dredge/lakefmt/laketest"
)

func TestLogin(t *testing.T) {
	s := newSite(t)
	s.root.must("CREATE USER native IDENTIFIED BY 'one'")
	s.root.must("CREATE USER sha IDENTIFIED WITH caching_sha2_password BY 'two'")
	s.restart()
	for _, c := range []struct {
		user, password, tls string
		code                int
	}{
		{"root", rootPassword, "skip-verify", 0}, {"root", rootPassword, "false", 0}, {"native", "one", "skip-verify", 0}, {"native", "one", "false", 0},
		{"sha", "two", "skip-verify", 0}, {"root", "", "skip-verify", 1045}, {"root", "wrong", "false", 1045}, {"native", "", "skip-verify", 1045},
		{"native", "two", "skip-verify", 1045}, {"sha", "one", "skip-verify", 1045}, {"nobody", rootPassword, "skip-verify", 1045},
	} {
		config := s.config(c.user, c.password)
		config.TLSConfig = c.tls
		if _, err := s.dial(config); codeOf(err) != c.code || c.code == 0 && err != nil {
			t.Errorf("%+v: %v", c, err)
		}
	}
	for _, name := range Must(filepath.Glob(s.state + "/*")) {
		if mode := Must(os.Stat(name)).Mode().Perm(); mode != 0o600 {
			t.Errorf("%s has mode %o", name, mode)
		}
	}
}

func TestKillQueryLeavesNothing(t *testing.T) {
	s := newSite(t)
	s.root.numbers("t", 100, "PARTITIONED BY (name)")
	s.root.must("CREATE USER worker IDENTIFIED BY 'p'")
	s.root.must("CREATE USER other IDENTIFIED BY 'p'")
	s.root.must("GRANT SELECT, UPDATE ON main.* TO worker")
	worker, other, done := s.connect("worker", "p"), s.connect("other", "p"), make(chan error)
	go func() {
		_, err := worker.exec("UPDATE t SET id = -1 WHERE name <> 'olga@example.com' AND sleep(IF(id < 50, 0, 30)) = 0")
		done <- err
	}()
	id := s.waitFor("sleep")
	s.root.want("SELECT info FROM information_schema.processlist WHERE id = "+id, "update `t` set `id` = ? where `name` <> ? and ...")
	other.want("SELECT user FROM information_schema.processlist", "other")
	other.wantError("KILL QUERY "+id, 1094, "")
	s.connect("worker", "p").must("KILL QUERY " + id)
	if err := <-done; codeOf(err) != 1317 {
		t.Errorf("got %v", err)
	}
	worker.want("SELECT min(id) FROM t", "0")
	if files := s.glob("t/*/*.parquet"); len(files) != 100 {
		t.Errorf("%d files", len(files))
	}
	s.wantGone("olga")
}

func TestMaxExecutionTime(t *testing.T) {
	c := newSite(t).root
	c.numbers("t", 10, "")
	c.wantError("SELECT /*+ MAX_EXECUTION_TIME(20) */ count(*) FROM t WHERE sleep(30) = 0", 3024, "time exceeded")
	c.must("SET max_execution_time = 20")
	c.wantError("SELECT id FROM t WHERE sleep(30) = 0", 3024, "time exceeded")
	if deleted := c.must("DELETE FROM t WHERE id = 1 AND sleep(0.1) = 0"); deleted != 1 {
		t.Errorf("deleted %d rows", deleted)
	}
}

func TestShutdownInterruptsAndCleansUp(t *testing.T) {
	s := newSite(t)
	s.root.numbers("t", 10, "")
	open, busy, done := s.connect("root", rootPassword), s.connect("root", rootPassword), make(chan error)
	open.must("BEGIN")
	open.must("INSERT INTO t VALUES (10, 'uncommitted')")
	go func() {
		_, err := busy.exec("DELETE FROM t WHERE sleep(30) = 0")
		done <- err
	}()
	s.waitFor("sleep")
	start := time.Now()
	s.stop()
	if err := <-done; err == nil || time.Since(start) > 20*time.Second {
		t.Errorf("got %v after %v", err, time.Since(start))
	}
	s.wantGone("uncommitted")
	s.start()
	s.root.want("SELECT count(*) FROM t", "10")
}

func TestBoundParameters(t *testing.T) {
	c := newSite(t).root
	c.numbers("t", 10, "")
	c.prepares = true
	for _, step := range []struct {
		statement string
		args      []any
		affected  int64
	}{
		{"DELETE FROM t WHERE id = ? OR name IN (?, ?)", []any{"1", "name 2", nil}, 2},
		{"UPDATE t SET name = ? WHERE id > ?", []any{"it's", 7}, 2},
		{"INSERT INTO t VALUES (?, ?), (? + 1, 'x')", []any{20, []byte("bytes"), -5}, 2},
		{"CALL dredge.run('MERGE INTO t USING (SELECT ? AS id) s ON t.id = s.id WHEN MATCHED THEN UPDATE SET name = ?', ?, ?)", []any{0, "zero"}, 1},
	} {
		if affected := c.must(step.statement, step.args...); affected != step.affected {
			t.Errorf("%s: affected %d", step.statement, affected)
		}
	}
	c.want("SELECT id, name FROM t WHERE name NOT LIKE 'name%' ORDER BY id", "-4 | x", "0 | zero", "8 | it's", "9 | it's", "20 | bytes")
	if _, err := c.exec("DELETE FROM t WHERE name = ?", 0); codeOf(err) != 1210 {
		t.Errorf("a number was compared with a string: %v", err)
	}
	c.must("PREPARE old FROM 'SELECT count(*) FROM t VERSION AS OF ?'")
	c.must("SET @version = 1")
	c.want("EXECUTE old USING @version", "8")
	if _, err := c.exec("SELECT nothing FROM t WHERE name = 'petra@example.com' AND id = ?", 1); codeOf(err) != 1054 || strings.Contains(serverLog.text(), "petra") {
		t.Errorf("got %v, or the failed prepare was logged", err)
	}
}

func TestScriptInOnePacketStopsAtItsFirstError(t *testing.T) {
	s := newSite(t)
	config := s.config("root", rootPassword)
	config.MultiStatements = true
	c := Must(s.dial(config))
	if _, err := c.exec("CREATE TABLE t (id INT); /* ; */ INSERT INTO t VALUES (1); DELETE FROM missing; DELETE FROM t; -- end"); codeOf(err) != 1146 {
		t.Errorf("got %v", err)
	}
	c.want("SELECT count(*) FROM t; ", "1")
}

func TestLimits(t *testing.T) {
	c := newSite(t).root
	c.numbers("t", 100, "")
	c.wantError("SELECT "+strings.Repeat("(", 5000)+"1"+strings.Repeat(")", 5000), 1041, "nests more than")
	list := strings.Join(each(50_000, "#", 50), ", ")
	if deleted := c.must("DELETE FROM t WHERE id IN (" + list + ")"); deleted != 50 {
		t.Errorf("deleted %d rows", deleted)
	}
	if deleted := c.must("DELETE FROM t WHERE " + strings.Join(each(3000, "id = #", 40), " OR ")); deleted != 10 {
		t.Errorf("deleted %d rows", deleted)
	}
}
