package sqltests

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"testing"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
	pqschema "github.com/apache/arrow-go/v18/parquet/schema"

	"dredge/lakefmt/column"
	. "dredge/lakefmt/laketest"
	ours "dredge/lakefmt/parquet"
	"dredge/lakefmt/schema"
)

func TestRewritesKeepRowsOfEveryType(t *testing.T) {
	s := newSite(t)
	s.memory = 1 << 20
	s.restart()
	for seed := range 25 {
		rng, table := Seeded(seed), fmt.Sprint("t", seed)
		random := RandomStruct(rng, 3)
		for part := range 3 {
			rows, out := Pick(rng, 1, 40, 900), new(ours.Buffer)
			ids := make([]any, rows)
			for i := range ids {
				ids[i] = rng.Int64N(1000)
			}
			id := schema.Optional("id", schema.Of(schema.Long))
			w := Must(ours.NewWriter(out, append(slices.Clip(random.Fields), id), ours.Snappy))
			Check(w.Write(t.Context(), append(RandomColumns(rng, random, rows), column.Of(id.Type, ids...))))
			Must(w.Close())
			s.write(fmt.Sprintf("%s/%d.parquet", table, part), out.String())
		}
		s.root.must("CONVERT TO DELTA parquet.`" + table + "`")
		sorted := func() []string { return slices.Sorted(slices.Values(s.root.rows("SELECT * FROM " + table))) }
		want := sorted()
		for _, rewrite := range []string{"OPTIMIZE %[1]s", "OPTIMIZE %[1]s ZORDER BY id", "INSERT OVERWRITE %[1]s SELECT * FROM %[1]s"} {
			if s.root.must(fmt.Sprintf(rewrite, table)); !slices.Equal(sorted(), want) {
				t.Fatalf("seed %d: %s changed the rows of %s", seed, rewrite, random)
			}
		}
	}
	s.checkTables()
}

// A table shows microseconds, but what other engines stored must stay as it is.
func TestRewritesKeepNanoseconds(t *testing.T) {
	var stamp parquet.Int96
	copy(stamp[:], "\x01\x02\x03\x04\x05\x00\x00\x00\x07\x8a\x25\x00")
	const nanos = 0x1708070605040301
	columns := pqschema.MustGroup(pqschema.NewGroupNode("schema", parquet.Repetitions.Required, pqschema.FieldList{
		pqschema.NewInt64Node("id", parquet.Repetitions.Required, -1),
		pqschema.NewInt96Node("old", parquet.Repetitions.Required, -1),
		pqschema.MustPrimitive(pqschema.NewPrimitiveNodeLogical("fine", parquet.Repetitions.Required,
			pqschema.NewTimestampLogicalType(true, pqschema.TimeUnitNanos), parquet.Types.Int64, -1, -1)),
	}, -1))
	var out bytes.Buffer
	w := file.NewParquetWriter(&out, columns)
	group := Must(w.AppendRowGroupChecked())
	Must(Must(group.NextColumn()).(*file.Int64ColumnChunkWriter).WriteBatch([]int64{1, 2}, nil, nil))
	Must(Must(group.NextColumn()).(*file.Int96ColumnChunkWriter).WriteBatch([]parquet.Int96{stamp, stamp}, nil, nil))
	Must(Must(group.NextColumn()).(*file.Int64ColumnChunkWriter).WriteBatch([]int64{nanos, nanos}, nil, nil))
	Check(w.Close())

	for statement, files := range map[string]int{
		"DELETE FROM t WHERE id = 2": 2, "DELETE FROM t WHERE id > 1": 20, "OPTIMIZE t": 2, "OPTIMIZE t ZORDER BY fine": 2,
		"UPDATE t SET id = 3": 2, "UPDATE t SET old = NULL, fine = NULL WHERE id = 2": 2,
	} {
		s := newSite(t)
		for i := range files {
			s.write(fmt.Sprintf("t/%d.parquet", i), out.String())
		}
		for _, step := range []string{"CONVERT TO DELTA parquet.`t`", statement, uncheckedRetention, "VACUUM t RETAIN 0 HOURS"} {
			s.root.must(step)
		}
		if _, err := os.Stat(s.path("t/0.parquet")); err == nil {
			t.Errorf("%s rewrote nothing", statement)
		}
		if holders(string(stamp[:]), s.path("t")) == nil || holders("\x01\x03\x04\x05\x06\x07\x08\x17", s.path("t")) == nil {
			t.Errorf("%s changed a timestamp", statement)
		}
	}
}
