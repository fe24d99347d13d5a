package sqltests

import (
	"bytes"
	"context"
	"errors"
	"sync"
	"testing"
	"time"

	"dredge/exec/cluster"
	"dredge/server"
)

// workers is a cluster within this process. Like a speculating Spark, it runs each slice twice and keeps one result.
type workers struct {
	mu      sync.Mutex
	jobs    int
	carried []byte
	// afterSlice, if set, is called once a slice has been run.
	afterSlice func() error
}

func (w *workers) Run(ctx context.Context, key, job []byte, slices [][]byte, done func(int)) (results [][]byte, err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	results = make([][]byte, len(slices))
	for i := 0; i < 2*len(slices) && err == nil; i++ {
		if results[i/2], err = cluster.Work(ctx, key, job, slices[i/2], server.Worker(1<<30)); err == nil && w.afterSlice != nil {
			err = w.afterSlice()
		}
		done(i / 2)
	}
	w.jobs, w.carried = w.jobs+1, bytes.Join([][]byte{w.carried, job, bytes.Join(slices, nil), bytes.Join(results, nil)}, nil)
	return results, err
}

func (s *site) wantJobs(n int, statement string, args ...any) {
	s.Helper()
	before := s.workers.jobs
	if s.root.must(statement, args...); s.workers.jobs-before != n {
		s.Errorf("%s took %d jobs", statement, s.workers.jobs-before)
	}
}

func TestEachKindOfTaskGoesToWorkers(t *testing.T) {
	s := newSite(t)
	s.root.all(taggedTables...)
	s.wantJobs(0, "UPDATE orders SET name = 'small' WHERE id = 2")
	s.root.all(uncheckedRetention, "SET dredge_spark = 'always'", "CREATE TEMPORARY TABLE k AS SELECT 2 AS id UNION ALL SELECT 7", "SET @mark = 1.50, time_zone = '+02:00'")
	s.wantJobs(0, "DELETE FROM k WHERE id = 9")
	s.wantJobs(1, "MERGE INTO orders o USING k ON o.id = k.id WHEN MATCHED THEN UPDATE SET name = 'merged' WHEN NOT MATCHED THEN INSERT (id, name) VALUES (k.id, 'new')")
	s.wantJobs(1, "UPDATE orders SET name = concat(name, @mark, ?, ?, (SELECT max(id) FROM k), hour(from_unixtime(0))) WHERE id IN (SELECT id FROM k)", "é", 0.25)
	s.root.want("SELECT name FROM orders WHERE id > 1 ORDER BY id", "merged1.50é0.2572", "new1.50é0.2572")
	s.wantJobs(1, "DELETE FROM orders WHERE name < ?", time.Now().Format("n2006"))
	s.wantJobs(1, "REORG TABLE orders APPLY (PURGE)")
	s.wantJobs(3, "ERASE SUBJECT email = 'crashaw@example.com' REQUEST 'r' RETAIN 0 HOURS")
	s.wantJobs(1, "VERIFY ERASURE 'r'")
	s.root.want("SELECT status FROM dredge.erasures", "complete")
	if s.wantGone("rashaw"); bytes.Contains(s.workers.carried, []byte("rashaw")) {
		t.Error("the scheduler could read a key")
	}
}

func TestJobsLeaveNoStrayFiles(t *testing.T) {
	s := newSite(t)
	s.root.numbers("n", 100, "")
	s.root.must("CREATE TABLE t PARTITIONED BY (part) AS SELECT id, id % 10 AS part FROM n")
	s.root.must("SET dredge_spark = 'always'")
	before := len(s.glob("t/*/*.parquet"))
	s.workers.afterSlice = func() error { return errors.New("the executor is lost") }
	if s.root.wantError("DELETE FROM t WHERE id % 7 = 0", 1105, "executor is lost"); len(s.glob("t/*/*.parquet")) != before {
		t.Error("a failed job left files")
	}
	s.workers.afterSlice = nil
	s.root.all("BEGIN", "UPDATE t SET id = -id", "DELETE FROM t WHERE id < -50", "ROLLBACK", "UPDATE t SET id = id + 1")
	if after := len(s.glob("t/*/*.parquet")); after != 2*before {
		t.Errorf("%d files became %d", before, after)
	}
	s.root.want("SELECT count(*), sum(id) FROM t", "100 | 5050")
}
