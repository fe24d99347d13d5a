package sqltests

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	. "dredge/lakefmt/laketest"
)

// A record is a row of the model's table: an id, whose row it is, the columns a and b, and any others by name.
type record struct {
	id, person int
	modelRow
	others map[string]*int
}

// A sequence runs random statements on a table, and the same on a list of records.
type sequence struct {
	*site
	model
	rows []record
	// others are the names of the columns after a and b, and kinds their types.
	others []string
	kinds  map[string]string
	// past has the versions that can still be read.
	past        map[string][]record
	mapped      bool
	serial, ran int
	firstPerson int
	trail       string
}

const sequenceLength = 200

// TestSequencesAgreeWithModel runs DREDGE_MODEL_STATEMENTS of them. A seed replays as a subtest.
func TestSequencesAgreeWithModel(t *testing.T) {
	for seed := range Must(strconv.Atoi(cmp.Or(os.Getenv("DREDGE_MODEL_STATEMENTS"), "2000"))) / sequenceLength {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			q := newSequence(t, seed)
			for q.ran < sequenceLength && !t.Failed() {
				q.step()
			}
			if q.checkTables(); t.Failed() {
				t.Log(q.trail)
			}
		})
	}
}

func (q *sequence) kind() string { return Pick(q.rng, slices.Sorted(maps.Keys(spellings))...) }

func (q *sequence) codec() string {
	return "'delta.parquet.compression.codec' = '" + Pick(q.rng, "snappy", "zstd", "gzip", "uncompressed", "lz4_raw", "brotli") + "'"
}

func newSequence(t *testing.T, seed int) *sequence {
	q := &sequence{site: newSite(t), model: model{rng: Seeded(seed)}, kinds: map[string]string{}, past: map[string][]record{}}
	q.types, q.mapped = [2]string{q.kind(), q.kind()}, q.rng.IntN(2) == 0
	properties := []string{q.codec(), fmt.Sprintf("'delta.checkpointInterval' = %d", 1+q.rng.IntN(12))}
	for _, feature := range []string{"enableChangeDataFeed' = true", "enableRowTracking' = true", "enableInCommitTimestamps' = true", "enableDeletionVectors' = true",
		"checkpointPolicy' = 'v2'", "checkpoint.writeStatsAsStruct' = true", "autoOptimize.autoCompact' = true", "dataSkippingNumIndexedCols' = 2"} {
		if q.rng.IntN(3) == 0 {
			properties = append(properties, "'delta."+feature)
		}
	}
	if q.mapped {
		properties = append(properties, "'delta.columnMapping.mode' = '"+Pick(q.rng, "name", "id")+"'")
	}
	q.run("CREATE TABLE k (a %s, b %s)", q.types[0], q.types[1])
	q.run("CREATE TABLE t (id INT, email STRING, a %s, b %s) %s TBLPROPERTIES (%s)", q.types[0], q.types[1],
		Pick(q.rng, "", "", "PARTITIONED BY (b)", "PARTITIONED BY (email)", "PARTITIONED BY (a, b)"), strings.Join(properties, ", "))
	q.run("ALTER TABLE t ALTER COLUMN email SET TAGS ('identifier' = 'email')")
	q.keys = q.insert(q.root, "k", 1+q.rng.IntN(4))
	return q
}

func (q *sequence) run(format string, args ...any) int {
	statement := fmt.Sprintf(format, args...)
	q.ran, q.trail = q.ran+1, q.trail+statement+";\n"
	affected, err := q.root.exec(statement)
	if err != nil {
		q.Fatalf("%s%v", q.trail, err)
	}
	return int(affected)
}

func (q *sequence) wantAffected(got, want int) {
	if got != want {
		q.Errorf("%d rows were affected, and not %d", got, want)
	}
}

func email(person int) string { return fmt.Sprintf("person.%05d@example.com", person) }

// A nested column holds a number in a struct.
const nested = "STRUCT<n: INT>"

func literal(kind string, n *int) string {
	switch {
	case n == nil:
		return "NULL"
	case kind == nested:
		return fmt.Sprintf("named_struct('n', %d)", *n)
	}
	return spellings[kind](*n)
}

func shown(kind string, n *int) string {
	if kind == nested && n != nil {
		return fmt.Sprintf(`{"n":%d}`, *n)
	}
	return strings.TrimSuffix(strings.Trim(literal(kind, n), "'"), "e0")
}

func (q *sequence) cells(r record, spell func(string, *int) string, quote string) []string {
	cells := []string{strconv.Itoa(r.id), quote + email(r.person) + quote, spell(q.types[0], r.modelRow[0]), spell(q.types[1], r.modelRow[1])}
	for _, name := range q.others {
		cells = append(cells, spell(q.kinds[name], r.others[name]))
	}
	return cells
}

func (q *sequence) fresh(n int) (rows []record, values string) {
	var tuples []string
	for range n {
		q.serial++
		r := record{q.serial, q.firstPerson + q.rng.IntN(6), modelRow{q.number(), q.number()}, map[string]*int{}}
		for _, name := range q.others {
			r.others[name] = q.number()
		}
		rows, tuples = append(rows, r), append(tuples, "("+strings.Join(q.cells(r, literal, "'"), ", ")+")")
	}
	return rows, strings.Join(tuples, ", ")
}

func (q *sequence) wantRows(from string, rows []record) {
	var lines []string
	for _, r := range slices.SortedFunc(slices.Values(rows), func(a, b record) int { return a.id - b.id }) {
		lines = append(lines, strings.Join(q.cells(r, shown, ""), " | "))
	}
	q.root.want("SELECT * FROM "+from+" ORDER BY id", lines...)
}

func (q *sequence) remove(gone func(record) bool) int {
	before := len(q.rows)
	q.rows = slices.DeleteFunc(slices.Clone(q.rows), gone)
	return before - len(q.rows)
}

func (q *sequence) step() {
	q.root.must(fmt.Sprintf("SET dredge_pruning = %d, dredge_page_copy = %d, dredge_vectorized = %d, dredge_spark = '%s'",
		q.rng.IntN(2), q.rng.IntN(2), q.rng.IntN(2), Pick(q.rng, "never", "never", "never", "always")))
	q.root.must(uncheckedRetention)
	switch choice := q.rng.IntN(20); {
	case choice < 11:
		q.changeRows()
	case choice < 13:
		q.transact()
	default:
		Pick(q.rng, q.maintain, q.maintain, q.travel, q.alter, q.copyTable, q.erase, q.replaceRows)()
	}
	q.wantRows("t", q.rows)
	q.past[Must(q.root.query("DESCRIBE HISTORY t LIMIT 1"))[0][0]] = q.rows
}

func (q *sequence) changeRows() {
	where := q.condition(2)
	chosen := func(r record) bool { return where.test(r.modelRow) == yes }
	switch choice := q.rng.IntN(4); {
	case choice == 0 || len(q.rows) < 8:
		rows, values := q.fresh(1 + q.rng.IntN(12))
		q.wantAffected(q.run("INSERT INTO t VALUES %s", values), len(rows))
		q.rows = slices.Concat(q.rows, rows)
	case choice == 1:
		q.wantAffected(q.run("DELETE FROM t WHERE %s", where.sql), q.remove(chosen))
	case choice == 2:
		column, n, updated := q.rng.IntN(2), q.number(), 0
		q.rows = slices.Clone(q.rows)
		for i, r := range q.rows {
			if chosen(r) {
				q.rows[i].modelRow[column], updated = n, updated+1
			}
		}
		q.wantAffected(q.run("UPDATE t SET %c = %s WHERE %s", "ab"[column], q.spell(column, n), where.sql), updated)
	default:
		q.merge(where)
	}
}

func (q *sequence) merge(deletes condition) {
	source, selects := map[int]modelRow{}, []string{}
	q.serial++
	for _, id := range []int{q.serial, Pick(q.rng, q.rows...).id, Pick(q.rng, q.rows...).id, Pick(q.rng, q.rows...).id} {
		if _, has := source[id]; !has {
			source[id] = modelRow{new(q.rng.IntN(10)), nil}
			selects = append(selects, fmt.Sprintf("SELECT %d AS id, %s AS new_a", id, q.spell(0, source[id][0])))
		}
	}
	q.wantAffected(q.run("MERGE INTO t USING (%s) s ON t.id = s.id WHEN MATCHED AND %s THEN DELETE WHEN MATCHED THEN UPDATE SET a = new_a "+
		"WHEN NOT MATCHED THEN INSERT (id, email, a) VALUES (s.id, '%s', new_a)", strings.Join(selects, " UNION ALL "), deletes.sql, email(q.firstPerson)), len(source))
	q.remove(func(r record) bool { return source[r.id][0] != nil && deletes.test(r.modelRow) == yes })
	for i, r := range q.rows {
		q.rows[i].modelRow[0] = cmp.Or(source[r.id][0], r.modelRow[0])
	}
	q.rows = append(q.rows, record{id: q.serial, person: q.firstPerson, modelRow: source[q.serial]})
}

func (q *sequence) transact() {
	before := q.rows
	q.run("BEGIN")
	for range 1 + q.rng.IntN(3) {
		q.changeRows()
	}
	if q.wantRows("t", q.rows); q.rng.IntN(2) == 0 {
		q.run("COMMIT")
	} else {
		q.run("ROLLBACK")
		q.rows = before
	}
}

func (q *sequence) replaceRows() {
	switch rows, values := q.fresh(3); q.rng.IntN(4) {
	case 0:
		q.run("TRUNCATE t")
		q.rows = nil
	case 1:
		q.run("INSERT OVERWRITE t VALUES %s", values)
		q.rows = rows
	default:
		lines := "id,email,a,b\n"
		for i, r := range rows {
			lines, rows[i].others = lines+strings.ReplaceAll(strings.Join(q.cells(r, shown, "")[:4], ","), "NULL", "")+"\n", nil
		}
		q.write("landing/rows.csv", lines)
		for range 2 {
			q.run("COPY INTO t FROM 'landing' FILEFORMAT = CSV")
		}
		q.site.remove("landing")
		q.rows = slices.Concat(q.rows, rows)
	}
}

func (q *sequence) maintain() {
	statement := Pick(q.rng, "OPTIMIZE t", "OPTIMIZE t ZORDER BY (id)", "REORG TABLE t APPLY (PURGE)", "VACUUM t", "VACUUM t RETAIN 0 HOURS", "VACUUM t RETAIN 0 HOURS KEEP LOG", "")
	if statement == "" {
		q.restart()
	} else if q.run("%s", statement); strings.Contains(statement, "RETAIN") {
		clear(q.past)
	}
}

func (q *sequence) travel() {
	if len(q.past) == 0 {
		return
	}
	version := Pick(q.rng, slices.Sorted(maps.Keys(q.past))...)
	if q.wantRows("t VERSION AS OF "+version, q.past[version]); q.rng.IntN(2) == 0 {
		q.run("RESTORE t TO VERSION AS OF %s", version)
		q.rows = q.past[version]
	}
}

func (q *sequence) alter() {
	clear(q.past)
	q.serial++
	switch name, last := fmt.Sprint("c", q.serial), len(q.others)-1; {
	case q.rng.IntN(3) == 0 || last > 2 && !q.mapped:
		q.run("ALTER TABLE t SET TBLPROPERTIES (%s)", q.codec())
	case last < 0 || !q.mapped || last < 3 && q.rng.IntN(2) == 0:
		q.others, q.kinds[name] = append(q.others, name), Pick(q.rng, q.kind(), nested)
		q.run("ALTER TABLE t ADD COLUMN %s %s", name, q.kinds[name])
	case q.rng.IntN(2) == 0:
		q.run("ALTER TABLE t DROP COLUMN %s", q.others[0])
		q.others = q.others[1:]
	default:
		q.run("ALTER TABLE t RENAME COLUMN %s TO %s", q.others[last], name)
		for _, r := range q.rows {
			if r.others != nil {
				r.others[name] = r.others[q.others[last]]
			}
		}
		q.others[last], q.kinds[name] = name, q.kinds[q.others[last]]
	}
}

func (q *sequence) copyTable() {
	q.run("CREATE TABLE twin %s", Pick(q.rng, "SHALLOW CLONE t", "DEEP CLONE t", "AS SELECT * FROM t"))
	if q.wantRows("twin", q.rows); q.rng.IntN(3) == 0 {
		q.run("PSEUDONYMIZE TABLE twin (email) BY email INTO vault RETAIN 0 HOURS")
		q.wantRows("(SELECT "+strings.Join(append([]string{"id, v.email, a, b"}, q.others...), ", ")+" FROM twin JOIN vault v ON twin.email = token) j", q.rows)
		q.run("DROP TABLE vault")
	}
	q.run("DELETE FROM twin WHERE id %% 2 = 0")
	q.run("DROP TABLE twin")
}

func (q *sequence) erase() {
	clear(q.past)
	if strings.Contains("DATE TIMESTAMP", q.types[0]) && q.rng.IntN(3) == 0 {
		q.run("ALTER TABLE t SET RETENTION 1 DAY ON a")
		q.run("ENFORCE RETENTION RETAIN 0 HOURS")
		q.remove(func(r record) bool { return r.modelRow[0] != nil })
		return
	}
	person, who := q.firstPerson, "SUBJECT"
	if slices.ContainsFunc(q.rows, func(r record) bool { return r.person == person }) && q.rng.IntN(3) == 0 {
		who = "FROM t WHERE"
	}
	q.run("ERASE %s email = '%s' RETAIN 0 HOURS", who, email(person))
	q.remove(func(r record) bool { return r.person == person })
	q.root.want("SELECT status, detail FROM dredge.erasures WHERE status <> 'complete'")
	q.wantGone(email(person))
	q.firstPerson++
}
