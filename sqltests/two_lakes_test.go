package sqltests

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	. "dredge/lakefmt/laketest"
)

// maskedLake returns a user of a lake whose columns n, d, s and day are masked for them. The seed draws only those values.
// The partitions of table c have other names in each lake, and the same rows: how rows are grouped in files is no secret.
func maskedLake(t *testing.T, seed int) (root, masked *client) {
	s := newSite(t)
	shared, secret := Seeded(0), Seeded(seed)
	rows := func(n int) string {
		var all []string
		for range n {
			hidden := func(kind string) string { return Pick(secret, append(literals[kind], "NULL")...) }
			all = append(all, fmt.Sprintf("(%d, %s, %s, %s, %s, %s, %s)", shared.IntN(12),
				hidden("int"), hidden("dec"), Pick(shared, literals["real"]...), hidden("text"), hidden("date"), Pick(shared, literals["time"]...)))
		}
		return strings.Join(all, ", ")
	}
	const columns = " (id, n, d, f, s, day, at) "
	withRules := strings.TrimSuffix(randomColumns, ")") + ", size INT GENERATED ALWAYS AS (length(s)), CONSTRAINT few CHECK (id < 50 OR s < 'b'))"
	s.root.all(
		"CREATE TABLE a "+randomColumns+" TBLPROPERTIES ('delta.enableChangeDataFeed' = 'true')",
		"CREATE TABLE b "+withRules,
		"INSERT INTO a VALUES "+rows(20), "INSERT INTO a VALUES "+rows(20), "INSERT INTO b"+columns+"VALUES "+rows(20),
		fmt.Sprintf("CREATE TABLE c PARTITIONED BY (s) AS SELECT id, n, d, f, md5(concat(id %% 3, %d)) AS s, day, at FROM a", seed),
		"CREATE VIEW v AS SELECT * FROM a",
		"CREATE USER ana IDENTIFIED BY 'pw'", "GRANT ALL ON *.* TO ana",
	)
	for _, table := range []string{"a", "b", "c"} {
		for _, column := range []string{"n", "d", "s", "day"} {
			s.root.must("ALTER TABLE " + table + " ALTER COLUMN " + column + " SET TAGS ('pii' = 'secret')")
		}
	}
	return s.root, s.connect("ana", "pw")
}

// probes are ways in which a statement could depend on a value. T stands for a table.
var probes = []string{
	"SELECT * FROM T AS x WHERE {cond}",
	"SELECT id, {text}, {dec} FROM v AS x WHERE {cond}",
	"SELECT id, {text} FROM T VERSION AS OF 1 AS x WHERE {cond}",
	"SELECT id, {int}, _change_type FROM table_changes('a', 1, 2) AS x WHERE {cond}",
	"SELECT min(s), max(n), count(d), count(DISTINCT day) FROM T",
	"SELECT id, rank() OVER (ORDER BY {text}) FROM T AS x",
	"SELECT json_length({s}), CAST({s} AS DATE), {n} * 9223372036854775807 FROM T AS x",
	"SELECT (SELECT id FROM T AS x WHERE {cond})",
	"SELECT size FROM b AS x WHERE size > {int}",
	"EXPLAIN SELECT id FROM T AS x WHERE {cond}",
	"EXPLAIN ANALYZE SELECT id FROM T AS x WHERE {cond}",
	"EXPLAIN DELETE FROM T AS x WHERE {cond}",
	"DELETE FROM T AS x WHERE id = 11 AND {cond}",
	"DELETE FROM T AS x WHERE id = 10 AND id IN (SELECT {int} FROM v AS x)",
	"UPDATE T AS x SET f = {real} WHERE {cond}",
	"UPDATE T AS x SET id = id + 50 WHERE f > 100",
	"UPDATE T AS x SET id = {int} % 12 WHERE f = 0",
	"INSERT INTO a (id, f) SELECT {id}, {real} FROM T AS x WHERE id = 3 AND {cond} LIMIT 0",
	"INSERT INTO b (id, s) VALUES (3, 'typed')",
	"MERGE INTO T AS x USING (SELECT 4 AS k) y ON id = k AND {cond} WHEN MATCHED THEN UPDATE SET f = {real}",
	"CREATE OR REPLACE TABLE copy AS SELECT id, {text} AS p FROM T AS x",
	"CREATE OR REPLACE TABLE copy DEEP CLONE T",
	"CREATE OR REPLACE TABLE copy DEEP CLONE T TBLPROPERTIES ('delta.constraints.k' = 'json_length(s) > 0')",
	"SELECT * FROM copy",
	"UPDATE copy SET id = id + 1",
	"ALTER TABLE copy ALTER COLUMN s UNSET TAGS ('pii')",
	"ALTER TABLE copy ADD CONSTRAINT k CHECK (s IS NULL OR s < 'b')",
	"ALTER TABLE copy ALTER COLUMN n SET NOT NULL",
	"ALTER TABLE copy SET RETENTION 5 YEARS ON day",
	"ENFORCE RETENTION DRY RUN",
	"OPTIMIZE T ZORDER BY (n)",
	"OPTIMIZE c WHERE s > '8'",
	"INSERT OVERWRITE c PARTITION (s = 'a') SELECT id, NULL, NULL, f, NULL, at FROM a",
	"ERASE FROM T AS x WHERE {cond} DRY RUN",
	"PSEUDONYMIZE TABLE T (n) BY s INTO vault",
	"SUGGEST TAGS",
	"SHOW CREATE TABLE T",
	"SHOW TBLPROPERTIES T",
	"SELECT table_name, version, operation, rows_deleted FROM dredge.history",
	"SELECT * FROM information_schema.column_statistics",
}

var (
	tableHole = regexp.MustCompile(`\bT\b`)
	// These are random names, and sizes and times, which the manual says that a mask does not hide.
	physicalColumn = regexp.MustCompile(`bytes|_size$|^request_id$`)
	physical       = regexp.MustCompile(`(bytes\w*|_ms)=[\d.]+|[\d-]+ [\d:]+ UTC`)
)

func outcome(c *client, statement string) string {
	table, err := c.query(statement)
	for _, row := range table {
		for i, name := range c.columns {
			if physicalColumn.MatchString(name) {
				row[i] = ""
			}
		}
	}
	rows := append(spell(table), c.rows("SELECT row_count()")[0])
	slices.Sort(rows)
	return physical.ReplaceAllString(fmt.Sprint(rows, err), "")
}

func TestMaskedValuesChangeNoAnswerAndNoError(t *testing.T) {
	firstRoot, first := maskedLake(t, 1)
	secondRoot, second := maskedLake(t, 2)
	answered, telling := 0, 0
	for seed := range 2 * *randomQueries {
		w := writer{Rand: Seeded(seed), tables: []string{"x"}}
		statement := w.fill(tableHole.ReplaceAllString(Pick(w.Rand, probes...), Pick(w.Rand, "a", "b", "c")), 1)
		if seed%3 == 0 {
			statement, _ = w.query()
		}
		got, other := outcome(first, statement), outcome(second, statement)
		if got != other {
			t.Errorf("seed %d: %s\nin one lake: %s\nin the other: %s", seed, statement, got, other)
		}
		if strings.HasSuffix(got, succeeded) {
			answered++
		}
		if strings.HasPrefix(statement, "SELECT") && outcome(firstRoot, statement) != outcome(secondRoot, statement) {
			telling++
		}
	}
	if answered < *randomQueries || telling < *randomQueries/2 {
		t.Errorf("only %d statements were answered, and only %d told the lakes apart for root", answered, telling)
	}
}
