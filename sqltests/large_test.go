package sqltests

import (
	"strings"
	"testing"
)

func (c *client) lastMetrics(table string) string {
	return c.rows("SELECT operation_metrics FROM dredge.history WHERE table_name = '" + table + "' ORDER BY version DESC LIMIT 1")[0]
}

func (c *client) wantMetric(table, metric string) {
	c.Helper()
	if got := c.lastMetrics(table); !strings.Contains(got, metric) {
		c.Errorf("%s lacks %s", got, metric)
	}
}

func TestSkippedPagesDoNotShiftRows(t *testing.T) {
	c := newSite(t).root
	c.numbers("t", 100_000, "")
	c.must("OPTIMIZE t ZORDER BY id")
	c.must("DELETE FROM t WHERE id IN (99990, 200000)")
	c.wantMetric("t", `"numPagesRewritten":"2"`)
	c.must("SET dredge_page_copy = 0")
	c.must("DELETE FROM t WHERE name = 'name 70001'")
	c.wantMetric("t", `"numPagesCopied":"0"`)
	c.want("SELECT count(*), sum(id), sum(name = concat('name ', id)) FROM t", "99998 | 4999780009 | 99998")

	// An update copies the pages of the column that it does not assign.
	c.must("SET dredge_page_copy = 1")
	c.must("UPDATE t SET id = -id WHERE id % 2 = 0")
	c.wantMetric("t", `"numPagesCopied":"7","numPagesRewritten":"0"`)
	c.want("SELECT sum(name = concat('name ', abs(id))), sum(id < 0) FROM t", "99998 | 49998")
}

func TestWorkPastTheMemoryBudgetSpills(t *testing.T) {
	s := newSite(t)
	s.memory = 1 << 20
	s.restart()
	c := s.root
	c.numbers("t", 300_000, "TBLPROPERTIES ('delta.targetFileSize' = '256kb')")
	c.must("CREATE TABLE source AS SELECT id + 150000 AS id, concat('NEW ', name) AS name FROM t")
	c.must("MERGE INTO t USING source s ON t.id = s.id WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *")
	c.wantMetric("t", `"spilledToDisk":"1"`)
	const summary = "SELECT count(*), sum(id), sum(name = concat('NEW name ', id - 150000)) FROM t"
	c.want(summary, "450000 | 101249775000 | 300000")

	const sparse = "EXPLAIN DELETE FROM t WHERE id IN (7, 222222)"
	c.must("OPTIMIZE t ZORDER BY name, id")
	c.must("OPTIMIZE t ZORDER BY id")
	c.wantMetric("t", `"spilledToDisk":"1"`)
	c.want(summary, "450000 | 101249775000 | 300000")
	c.want(sparse, "t | 1... | 2 | 2 | 0 | ...")
	if left := holders("NEW name", s.state); left != nil {
		t.Errorf("spill files are left: %v", left)
	}
	s.checkTables()
}

func TestAutomaticCompaction(t *testing.T) {
	c := newSite(t).root
	c.must("CREATE TABLE t (id INT) TBLPROPERTIES ('delta.autoOptimize.autoCompact' = true)")
	for _, insert := range each(51, "INSERT INTO t VALUES (#)", 0) {
		c.must(insert)
	}
	c.want("SELECT num_files, (SELECT count(*) FROM t) FROM dredge.tables", "2 | 51")

	c.numbers("spread", 100, "PARTITIONED BY (name)")
	c.must("CREATE TABLE one TBLPROPERTIES ('delta.autoOptimize.optimizeWrite' = true) AS SELECT * FROM spread")
	c.wantMetric("one", `"numFiles":"1"`)
}

func TestDeleteGathersTinyFiles(t *testing.T) {
	s := newSite(t)
	c := s.root
	c.must("CREATE TABLE t (id INT, name STRING, p INT) PARTITIONED BY (p) TBLPROPERTIES ('delta.enableChangeDataFeed' = true)")
	for _, insert := range each(20, "INSERT INTO t VALUES (#, 'Stayer', 1), (#, 'Tinyleaver', 1), (#, 'Stayer', 2)", 0) {
		c.must(insert)
	}
	c.must("DELETE FROM t WHERE name LIKE 'Tiny%' OR id = 3 AND p = 1")
	c.wantMetric("t", `"numAddedFiles":"1"`)
	c.want("SELECT p, count(*), sum(id), max(name) FROM t GROUP BY p ORDER BY p", "1 | 19 | 187 | Stayer", "2 | 20 | 190 | Stayer")
	c.want("SELECT count(*) FROM table_changes('t', 21)", "21")
	c.must(uncheckedRetention)
	c.must("VACUUM t RETAIN 0 HOURS")
	s.wantGone("Tinyleaver")
	s.checkTables()
}
