package sqltests

import (
	"bytes"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"

	. "dredge/lakefmt/laketest"
)

// writeParquet stores rows, given as JSON, in a file whose footer has some properties.
func (s *site) writeParquet(name string, fields []arrow.Field, footer map[string]string, rows string) {
	columns := arrow.NewSchema(fields, new(arrow.MetadataFrom(footer)))
	batch, _, err := array.RecordFromJSON(memory.DefaultAllocator, columns, strings.NewReader(rows))
	Check(err)
	var file bytes.Buffer
	w := Must(pqarrow.NewFileWriter(columns, &file, nil, pqarrow.DefaultWriterProps()))
	Check(w.Write(batch))
	Check(w.Close())
	s.write(name, file.String())
}

// plantLegacyTable makes a table of two files. Each row has the numbers that the legacy
// calendar gives to the first moment of the year 1, in a zone so many hours behind UTC.
func (s *site) plantLegacyTable(footer map[string]string, hoursBehind int64) {
	const julianNewYear = -719_164
	fields := []arrow.Field{
		{Name: "id", Type: arrow.PrimitiveTypes.Int32, Nullable: true},
		{Name: "email", Type: arrow.BinaryTypes.String, Nullable: true},
		{Name: "d", Type: arrow.FixedWidthTypes.Date32, Nullable: true},
		{Name: "ts", Type: arrow.FixedWidthTypes.Timestamp_us, Nullable: true},
		{Name: "days", Type: arrow.ListOf(arrow.FixedWidthTypes.Date32), Nullable: true},
	}
	for file := range 2 {
		var rows []string
		for id := 4*file + 1; id <= 4*file+4; id++ {
			rows = append(rows, fmt.Sprintf(`{"id": %d, "email": "person%[1]d@example.org", "d": %d, "ts": %d, "days": [%[2]d]}`,
				id, julianNewYear, (julianNewYear*24+hoursBehind)*3600e6))
		}
		s.writeParquet(fmt.Sprintf("t/%d.parquet", file), fields, footer, "["+strings.Join(rows, ",")+"]")
	}
	s.root.must(uncheckedRetention)
	s.root.must("CONVERT TO DELTA parquet.`" + s.location() + "/t`")
	s.root.must("ALTER TABLE t SET TBLPROPERTIES ('delta.enableChangeDataFeed' = true)")
	s.root.must("ALTER TABLE t ALTER COLUMN email SET TAGS ('identifier' = 'email')")
}

func legacyFooter(zone string) map[string]string {
	return map[string]string{"org.apache.spark.version": "3.5.0", "org.apache.spark.legacyDateTime": "", "org.apache.spark.timeZone": zone}
}

func TestLegacyCalendarSurvivesEveryRewrite(t *testing.T) {
	for name, writer := range map[string]struct {
		footer      map[string]string
		hoursBehind int64
		day, time   string
	}{
		"Spark 2":     {map[string]string{"org.apache.spark.version": "2.4.8"}, 0, "0001-01-01", "00:00:00"},
		"legacy mode": {legacyFooter("UTC"), 0, "0001-01-01", "00:00:00"},
		// The city kept its own mean time until 1883.
		"Los Angeles": {legacyFooter("America/Los_Angeles"), 8, "0001-01-01", "07:52:58"},
		"Gregorian":   {map[string]string{"org.apache.spark.version": "3.5.0"}, 0, "0000-12-30", "00:00:00"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newLocalSite(t)
			s.plantLegacyTable(writer.footer, writer.hoursBehind)
			at := writer.day + " " + writer.time
			row := fmt.Sprintf(`%s | %s.000000 | ["%[1]s"]`, writer.day, at)
			wantRows := func(n int) {
				t.Helper()
				s.root.want("SELECT DISTINCT d, ts, cast(days AS CHAR) FROM t", row)
				s.root.want(fmt.Sprintf("SELECT count(*) FROM t WHERE d = '%s' AND ts = '%s'", writer.day, at), fmt.Sprint(n))
			}
			wantRows(8)
			s.root.must("DELETE FROM t WHERE id = 1")
			s.root.must("UPDATE t SET id = 20 WHERE id = 2")
			s.root.must("MERGE INTO t USING (SELECT 5 AS id) s ON t.id = s.id WHEN MATCHED THEN UPDATE SET id = 50")
			s.root.must("UPDATE t SET d = d, ts = ts WHERE id = 6")
			wantRows(7)
			s.root.want("SELECT DISTINCT d, ts, cast(days AS CHAR) FROM table_changes('t', 3)", row)
			s.root.must("INSERT INTO t SELECT 9, email, d, ts, days FROM t WHERE id = 3")
			for _, rewrite := range []string{"OPTIMIZE t", "OPTIMIZE t ZORDER BY (d, id)", "ALTER TABLE t ADD COLUMN n INT", "REORG TABLE t APPLY (PURGE)"} {
				s.root.must(rewrite)
				wantRows(8)
			}
			s.root.must("ERASE SUBJECT email = 'person8@example.org' RETAIN 0 HOURS")
			s.wantGone("person8@example.org")
			wantRows(7)
			s.checkTables()
		})
	}
}

func TestNewDayInLegacyFile(t *testing.T) {
	s := newLocalSite(t)
	s.plantLegacyTable(legacyFooter("UTC"), 0)
	// The legacy calendar goes from 4 October 1582 to the 15th.
	s.root.must("UPDATE t SET d = '1582-10-10' WHERE id = 1")
	s.root.must("UPDATE t SET d = '2024-02-29' WHERE id = 2")
	s.root.must("OPTIMIZE t")
	s.root.want("SELECT d, ts FROM t WHERE id < 4 ORDER BY id",
		"1582-10-10 | 0001-01-01 00:00:00.000000", "2024-02-29 | 0001-01-01 00:00:00.000000", "0001-01-01 | 0001-01-01 00:00:00.000000")
}

func TestUncertainInstantStaysInItsCalendar(t *testing.T) {
	s := newLocalSite(t)
	s.plantLegacyTable(map[string]string{"org.apache.spark.version": "2.4.8"}, 8)
	s.root.wantError("UPDATE t SET d = '1582-10-10' WHERE id = 1", 1235, "depends on the writer's time zone")
	s.root.want("SELECT DISTINCT d, ts FROM t", "0001-01-01 | 0001-01-01 08:00:00.000000")
}

// pyarrow knows no type for the items of a list that is empty in every row.
func TestListsOfNoKnownTypeStayEmpty(t *testing.T) {
	for _, element := range []string{"void", "string"} {
		s := newLocalSite(t)
		fields := []arrow.Field{
			{Name: "id", Type: arrow.PrimitiveTypes.Int32, Nullable: true},
			{Name: "tags", Type: arrow.ListOf(arrow.Null), Nullable: true},
		}
		log := `{"protocol":{"minReaderVersion":1,"minWriterVersion":2}}` + "\n"
		columns := `{"type":"struct","fields":[{"name":"id","type":"integer"},{"name":"tags","type":{"type":"array","elementType":"` + element + `"}}]}`
		log += fmt.Sprintf(`{"metaData":{"id":"1","format":{"provider":"parquet"},"partitionColumns":[],"schemaString":%q}}`, columns)
		for i, rows := range []string{`[{"id":1,"tags":[]},{"id":2,"tags":[]}]`, `[{"id":3,"tags":[]},{"id":4},{"id":5,"tags":[null]}]`} {
			name := fmt.Sprint(i, ".parquet")
			s.writeParquet("t/"+name, fields, nil, rows)
			size := Must(os.Stat(s.glob("t/" + name)[0])).Size()
			log += fmt.Sprintf("\n"+`{"add":{"path":%q,"partitionValues":{},"size":%d,"modificationTime":1,"dataChange":true}}`, name, size)
		}
		s.write("t/_delta_log/00000000000000000000.json", log)
		for _, statement := range []string{"DELETE FROM t WHERE id = 1", "UPDATE t SET id = 0 WHERE id = 3", "OPTIMIZE t"} {
			s.root.must(statement)
			s.root.want("SELECT tags FROM t ORDER BY id", "[]", "[]", "NULL", "[null]")
		}
	}
}

// This is no script, since a prepared statement cannot return a year that has a sign.
func TestExtremeYears(t *testing.T) {
	s := newLocalSite(t)
	s.root.must("CREATE TABLE t (id INT, d DATE, ts TIMESTAMP, pd DATE, pts TIMESTAMP) PARTITIONED BY (pd, pts)")
	s.root.must(`INSERT INTO t SELECT id, day, day, day, day FROM (SELECT 1 AS id UNION SELECT 2) ids,
		(SELECT '+10000-01-01' AS day UNION SELECT '-0044-03-15' UNION SELECT '9999-12-31') days`)
	s.root.must("INSERT INTO t VALUES (3, '+5881580-07-11', '+294247-01-10 04:00:54.775807', '+10000-01-01', '+10000-01-01')")
	s.root.must("DELETE FROM t WHERE id = 1")
	s.root.must("UPDATE t SET id = 4 WHERE id = 2")
	s.root.must("OPTIMIZE t")
	s.root.want("SELECT * FROM t ORDER BY d",
		"4 | -0044-03-15 | -0044-03-15 00:00:00.000000 | -0044-03-15 | -0044-03-15 00:00:00.000000",
		"4 | 9999-12-31 | 9999-12-31 00:00:00.000000 | 9999-12-31 | 9999-12-31 00:00:00.000000",
		"4 | +10000-01-01 | +10000-01-01 00:00:00.000000 | +10000-01-01 | +10000-01-01 00:00:00.000000",
		"3 | +5881580-07-11 | +294247-01-10 04:00:54.775807 | +10000-01-01 | +10000-01-01 00:00:00.000000")
	s.root.want("SELECT count(*) FROM t WHERE d > '9999-12-31' AND ts > '9999-12-31' AND pd = '+10000-01-01'", "2")
	s.root.want("SELECT count(*) FROM t WHERE d < '0001-01-01' AND ts < '0001-01-01' AND pts < '0001-01-01'", "1")
	s.root.wantError("INSERT INTO t (d) VALUES ('+5881580-07-12')", 1366, "column d")
	s.root.wantError("INSERT INTO t (ts) VALUES ('+294248-01-01')", 1366, "column ts")
	s.checkTables()
}

// Iceberg's readers take a partition column from the file, which knows the instant that the log does not.
func TestPartitionInTheFileKeepsItsInstant(t *testing.T) {
	s := newLocalSite(t)
	s.root.must(uncheckedRetention)
	s.root.must("CREATE TABLE t (id INT, p INT, at TIMESTAMP) PARTITIONED BY (p, at) TBLPROPERTIES ('delta.feature.materializePartitionColumns' = 'supported')")
	for range 3 {
		s.root.must("INSERT INTO t VALUES (1, 0, '2024-01-01 08:00:00'), (2, 0, '2024-01-01 08:00:00'), (3, 0, '2024-01-01 08:00:00')")
	}
	for _, commit := range s.glob("t/_delta_log/*.json") {
		text := strings.ReplaceAll(string(Must(os.ReadFile(commit))), `"2024-01-01T08:00:00.000000Z"`, `"2024-01-01 00:00:00"`)
		Check(os.WriteFile(commit, []byte(text), 0o600))
	}
	s.restart()
	s.root.must(uncheckedRetention)
	for _, statement := range []string{"DELETE FROM t WHERE id = 1", "UPDATE t SET p = 1 WHERE id = 2", "OPTIMIZE t", "VACUUM t RETAIN 0 HOURS"} {
		s.root.must(statement)
	}
	s.root.want("SELECT at, count(*) FROM t GROUP BY at", "2024-01-01 00:00:00.000000 | 6")
	for i, file := range s.glob("t/*/*/*.parquet") {
		s.write(fmt.Sprintf("copies/%d.parquet", i), string(Must(os.ReadFile(file))))
	}
	s.root.want("SELECT at, count(*) FROM parquet.`"+s.location()+"/copies` GROUP BY at", "2024-01-01 08:00:00.000000 | 6")
}
