package sqltests

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	. "dredge/lakefmt/laketest"
)

type usage struct{ goroutines, files, heapMiB int }

func measure() usage {
	runtime.GC()
	runtime.GC() // pools let go at the second
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	return usage{runtime.NumGoroutine(), len(Must(os.ReadDir("/dev/fd"))), int(memory.HeapAlloc >> 20)}
}

// wantNoLeak allows the heap some room, since the tables' snapshots have grown.
func wantNoLeak(t *testing.T, before usage) {
	leaks := func(now usage) bool {
		return now.goroutines > before.goroutines || now.files > before.files || now.heapMiB > before.heapMiB+32
	}
	after := measure() // it may catch the query log at a write, so a leak is what lasts
	for start := time.Now(); leaks(after) && time.Since(start) < 20*time.Second; after = measure() {
		time.Sleep(50 * time.Millisecond)
	}
	if leaks(after) {
		t.Errorf("%+v became %+v", before, after)
	} else {
		t.Logf("%+v became %+v", before, after)
	}
}

// TestLoad runs for DREDGE_LOAD_TIME. Rows come and go in pairs that sum to nothing, and each writer has ids of its own.
func TestLoad(t *testing.T) {
	const connections, writers, each = 200, 40, 100
	s := newLocalSite(t)
	s.root.numbers("large", 1_000_000, "")
	s.root.must("CREATE TABLE t AS SELECT id, id * sign AS v FROM large, (SELECT 1 AS sign UNION SELECT -1) s WHERE id < " + strconv.Itoa(writers*each))
	before := measure()
	ctx, cancel := context.WithTimeout(t.Context(), Must(time.ParseDuration(cmp.Or(os.Getenv("DREDGE_LOAD_TIME"), "4s"))))
	defer cancel()
	var clients sync.WaitGroup
	var mu sync.Mutex
	took := map[string][]time.Duration{}
	loop := func(kind string, pause time.Duration, turn func(c *client, n int)) {
		c := s.connect("root", rootPassword)
		c.must(uncheckedRetention)
		clients.Go(func() {
			defer c.hangUp()
			for n := 0; ctx.Err() == nil && !t.Failed(); n++ {
				start := time.Now()
				turn(c, n)
				mu.Lock()
				took[kind] = append(took[kind], time.Since(start))
				mu.Unlock()
				time.Sleep(pause)
			}
		})
	}
	change := func(c *client, rows int64, format string, args ...any) {
		if affected, err := c.exec(fmt.Sprintf(format, args...)); err != nil || affected != rows && rows >= 0 {
			t.Errorf("%s affected %d rows: %v", format, affected, err)
		}
	}
	loop("large delete", 0, func(c *client, n int) {
		change(c, 100_000, "DELETE FROM large WHERE id %% 10 = %d", n%10)
		change(c, -1, "RESTORE large TO VERSION AS OF %d", 2*n)
	})
	loop("upkeep", time.Second, func(c *client, _ int) {
		change(c, -1, "OPTIMIZE t")
		change(c, -1, "VACUUM t RETAIN 0.01 HOURS")
	})
	for writer := range writers {
		loop("delete, read and insert", 200*time.Millisecond, func(c *client, n int) {
			id := writer*each + n%each
			change(c, 2, "DELETE FROM t WHERE id = %d", id)
			c.want(fmt.Sprintf("SELECT count(*) FROM t WHERE id DIV %d = %d", each, writer), strconv.Itoa(2*each-2))
			change(c, 2, "INSERT INTO t VALUES (%d, %d), (%[1]d, -%[2]d)", id, n)
		})
	}
	for range connections - writers - 2 {
		loop("read", 200*time.Millisecond, func(c *client, _ int) { c.want("SELECT sum(v), count(*) % 2 FROM t", "0 | 0") })
	}
	clients.Wait()
	for kind, times := range took {
		slices.Sort(times)
		t.Logf("%s: %d times, median %v, 99th percentile %v", kind, len(times), times[len(times)/2], times[len(times)*99/100])
	}
	s.root.want("SELECT count(*), count(DISTINCT id), sum(v) FROM t", fmt.Sprint(2*writers*each, " | ", writers*each, " | 0"))
	s.checkTables()
	wantNoLeak(t, before)
}

func TestSlowAndVanishedClientsFreeWhatTheyHeld(t *testing.T) {
	s := newLocalSite(t)
	s.memory, s.limits.Stall = 8<<20, 300*time.Millisecond
	s.restart()
	s.root.numbers("t", 1_000_000, "")
	before := measure()
	for i := range 12 {
		c := s.connect("root", rootPassword)
		c.all("BEGIN", "INSERT INTO t VALUES (-1, 'uncommitted')")
		ctx, cancel := context.WithCancel(t.Context())
		rows := Must(c.conn.QueryContext(ctx, "SELECT *, repeat(name, 9) FROM t"+Pick(Seeded(i), "", " ORDER BY name")))
		if i%2 == 0 { // the others stay, and read no more
			cancel()
		}
		t.Cleanup(func() {
			cancel()
			_ = rows.Close()
		})
	}
	s.root.want("SELECT count(*) FROM t WHERE id < 5", "5")
	s.root.await("SELECT count(*) FROM information_schema.processlist", "1")
	s.wantGone("uncommitted")
	// The clients' own halves of the connections are in this process too.
	wantNoLeak(t, usage{before.goroutines + 3*12, before.files + 6, before.heapMiB})
}
