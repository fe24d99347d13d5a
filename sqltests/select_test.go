package sqltests

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strings"
	"testing"
	"time"

	. "dredge/lakefmt/laketest"
)

// numbers makes a table of the numbers below a million, in ten files.
func (s *site) numbers() {
	s.root.must("CREATE TABLE k AS WITH RECURSIVE n (i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < 999) SELECT i FROM n")
	s.root.must("CREATE TABLE numbers PARTITIONED BY (part) AS SELECT a.i * 1000 + b.i AS n, concat('text ', CAST(b.i * 1000 + a.i AS CHAR)) AS s, b.i % 10 AS part FROM k a, k b")
}

func TestQueriesSpillPastTheirMemory(t *testing.T) {
	s := newSite(t)
	s.numbers()
	s.memory = 4 << 20
	s.restart()
	for query, want := range map[string][]string{
		"SELECT count(*), sum(c), max(s) FROM (SELECT s, count(*) AS c FROM numbers GROUP BY s) t": {"1000000 | 1000000 | text 999999"},
		"SELECT count(DISTINCT s), count(DISTINCT n % 700000), count(*) FROM numbers":              {"1000000 | 700000 | 1000000"},
		"SELECT n, s FROM numbers ORDER BY n DESC LIMIT 2 OFFSET 899998":                           {"100001 | text 1100", "100000 | text 100"},
		"SELECT count(*), max(b.s) FROM numbers a JOIN numbers b ON a.s = b.s":                     {"1000000 | text 999999"},
	} {
		s.root.want(query, want...)
		if plan := s.root.rows("EXPLAIN ANALYZE " + query); !strings.HasSuffix(plan[len(plan)-1], "spilled=true") {
			t.Errorf("%s did not spill:\n%s", query, strings.Join(plan, "\n"))
		}
	}
	rows, next := Must(s.root.conn.QueryContext(context.Background(), "SELECT n FROM numbers ORDER BY n")), 0
	for n := 0; rows.Next() && rows.Scan(&n) == nil && n == next; {
		next++
	}
	if Check(rows.Close()); next != 1_000_000 {
		t.Errorf("the sorted rows go wrong at %d", next)
	}
}

func heap() uint64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return stats.HeapAlloc
}

// Of a result that has no end to speak of, the server holds only what the client is about to read.
func TestResultsStream(t *testing.T) {
	s := newSite(t)
	s.numbers()
	for _, vectorized := range []int{0, 1} {
		for _, args := range [][]any{nil, {0}} {
			c := s.connect("root", rootPassword)
			c.must(fmt.Sprint("SET dredge_vectorized = ", vectorized))
			ctx, hangUp := context.WithCancel(context.Background())
			query := "SELECT repeat('x', 200), a.i, b.i, c.i FROM k a, k b, k c" + strings.Repeat(" WHERE a.i >= ?", len(args))
			rows, before := Must(c.conn.QueryContext(ctx, query, args...)), heap()
			for range 400_000 {
				rows.Next()
			}
			if grown := int64(heap() - before); grown > 40<<20 || rows.Err() != nil {
				t.Errorf("%s, vectorized %d: the heap grew by %d MiB: %v", query, vectorized, grown>>20, rows.Err())
			}
			hangUp()
		}
	}
	s.root.await("SELECT count(*) FROM information_schema.processlist WHERE command = 'Query'", "1")
}

func TestErrorWithinAResultKeepsTheConnection(t *testing.T) {
	s := newSite(t)
	s.numbers()
	for _, s.root.prepares = range []bool{false, true} {
		s.root.wantError("SELECT 9223372036854775807 - 900000 + n FROM numbers ORDER BY n", 1690, "out of the range")
		s.root.want("SELECT 1", "1")
	}
}

func TestTimeLimitEndsAJoinWithinOneBatch(t *testing.T) {
	s := newSite(t)
	s.numbers()
	s.root.must("SET max_execution_time = 500")
	s.root.wantError("SELECT count(*) FROM numbers a, numbers b WHERE a.s < b.s", 3024, "")
}

func TestProcessListShowsProgress(t *testing.T) {
	s := newSite(t)
	s.numbers()
	ctx, hangUp := context.WithCancel(context.Background())
	defer hangUp()
	Must(s.connect("root", rootPassword).conn.QueryContext(ctx, "SELECT * FROM numbers, k WHERE s <> 'Prospero'"))
	s.root.want("SHOW PROCESSLIST", "... | running | show processlist", "... | running: ...% of ...B | select * from `numbers` , `k` where `s` <> ?")
}

func TestParametersInCommands(t *testing.T) {
	s := newSite(t)
	c := s.root
	c.must("CREATE TABLE t (id INT, email STRING, price DECIMAL(20, 2))")
	c.must("INSERT INTO t VALUES (?, ?, ?), (2, 'bo@example.com', 1), (3, 'cy@example.com', 1)", 1, "o'neil@example.com", "123456789012345678.91")
	c.must("ALTER TABLE t ALTER COLUMN email SET TAGS ('identifier' = 'email')")
	if n := c.must("DELETE FROM t AS x WHERE x.id = ?", 2) + c.must("MERGE INTO t USING (SELECT ? AS id) s ON t.id = s.id WHEN MATCHED THEN UPDATE SET price = price + ?", 3, 0.5); n != 2 {
		t.Errorf("%d rows were changed", n)
	}
	var then, now string
	Check(c.conn.QueryRowContext(context.Background(), "SELECT (SELECT sum(price) FROM t VERSION AS OF ?), sum(price) FROM t TIMESTAMP AS OF ? WHERE id > ?", 1, time.Now().UTC().Add(time.Hour), 1).Scan(&then, &now))
	if then != "123456789012345680.91" || now != "1.50" {
		t.Errorf("the sums are %s and %s", then, now)
	}
	c.must(uncheckedRetention)
	c.must("ERASE SUBJECT email IN (?, ?) REQUEST ? RETAIN ? HOURS", "O'Neil@example.com", nil, "R", 0)
	c.want("SELECT request_id, status, skipped, rows_erased FROM dredge.erasures", "R | complete | 1 | 1")
	s.wantGone("neil@example.com")
}

func TestQueryLogOutlivesRestartsAndExpires(t *testing.T) {
	s := newSite(t)
	for _, user := range []string{"root", "MyPassw0rd"} {
		if _, err := s.dial(s.config(user, "wrong")); codeOf(err) != 1045 {
			t.Fatal(err)
		}
	}
	for range 70 {
		s.root.must("SELECT count(*) FROM dredge.query_log")
	}
	s.restart()
	s.root.want("SELECT user_name, client_host, error_code FROM dredge.query_log WHERE outcome = 'login failed' ORDER BY 1", "NULL | 127.0.0.1 | 1045", "root | 127.0.0.1 | 1045")
	s.root.want("SELECT count(*) FROM dredge.query_log WHERE statement LIKE 'select count%' AND row_count = 1", "70")
	if files := len(Must(s.engine.Lake().At("_dredge/query_log").Latest(context.Background())).Files); files > 33 {
		t.Errorf("the log has %d files", files)
	}
	s.wantGone("MyPassw0rd")

	s.stop()
	s.logRetention = time.Second
	time.Sleep(s.logRetention)
	s.start()
	s.root.must("SELECT 'new'")
	s.root.want("SELECT statement FROM dredge.query_log", "select ?")
}

func TestMonitor(t *testing.T) {
	s := newSite(t)
	for _, statement := range append(taggedTables[:3:3], "ERASE SUBJECT id = 1 RECEIVED '2020-01-01'") {
		s.root.must(statement)
	}
	s.root.wantError("SELECT nothing", 1054, "")
	monitor := httptest.NewServer(s.engine.Monitor())
	defer monitor.Close()
	for path, parts := range map[string][]string{
		"/healthz": {"ok"},
		"/metrics": {`dredge_statements_total{code="1054"} 1`, "dredge_connections 1", `dredge_erasures{status="pending"} 1`, "dredge_erasures_overdue 1"},
	} {
		response := Must(http.Get(monitor.URL + path))
		body := string(Must(io.ReadAll(response.Body)))
		Check(response.Body.Close())
		for _, part := range parts {
			if !strings.Contains(body, part) {
				t.Errorf("%s lacks %s:\n%s", path, part, body)
			}
		}
	}
}
