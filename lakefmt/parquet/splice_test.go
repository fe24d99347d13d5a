package parquet

import (
	"bytes"
	"fmt"
	"slices"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	arrowpq "github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"

	"dredge/lakefmt/column"
	. "dredge/lakefmt/laketest"
	"dredge/lakefmt/schema"
)

func TestSpliceEqualsPlainRewrite(t *testing.T) {
	for seed := range 300 {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			rng := Seeded(seed)
			table, n := RandomStruct(rng, 3), 1+rng.IntN(900)
			columns := RandomColumns(rng, table, n)
			source := writeWithArrow(table, columns, Pick[int64](rng, 200, 1000), randomOptions(rng)...)
			if seed%5 == 0 {
				source = write(table, columns)
			}
			wantRows(t, "scan", Must(scan(source, table, 1+rng.IntN(300))), spell(columns))

			drop := randomRows(rng, n)
			spliced, _ := splice(source, Edit{Drop: drop, Reencode: seed%7 == 0})
			want := without(Must(readWithArrow(source)), drop)
			wantRows(t, "splice", Must(readWithArrow(spliced)), want)
			wantRows(t, "rewrite", Must(readWithArrow(rewrite(source, table, drop))), want)
			wantRows(t, "scan of the splice", Must(scan(spliced, table, 128)), without(spell(columns), drop))
			wantTrueMetadata(t, spliced)
		})
	}
}

func TestSpliceKeepsEachEncoding(t *testing.T) {
	encodings := arrowpq.Encodings
	for i, c := range []struct {
		kind     schema.Kind
		encoding arrowpq.Encoding
	}{
		{schema.Integer, encodings.DeltaBinaryPacked}, {schema.Long, encodings.DeltaBinaryPacked},
		{schema.String, encodings.DeltaByteArray}, {schema.String, encodings.DeltaLengthByteArray},
		{schema.Double, encodings.ByteStreamSplit}, {schema.Integer, encodings.ByteStreamSplit}, {schema.Boolean, encodings.RLE},
	} {
		rng, table := Seeded(i), schema.StructOf(schema.Optional("v", schema.Of(c.kind)))
		columns := RandomColumns(rng, table, 3000)
		source := writeWithArrow(table, columns, 3000, arrowpq.WithDictionaryDefault(false), arrowpq.WithEncoding(c.encoding), arrowpq.WithDataPageSize(300))
		drop := randomRows(rng, 3000)
		spliced, _ := splice(source, Edit{Drop: drop})
		wantRows(t, c.encoding.String(), Must(readWithArrow(spliced)), without(Must(readWithArrow(source)), drop))
		if got := Must(openBytes(spliced)).footer.RowGroups[0].Columns[0].Meta.EncodingStats[0].Encoding; int(got) != int(c.encoding) {
			t.Errorf("%s became %s", c.encoding, got)
		}
	}
}

func people(n int) (schema.Type, []any) {
	names := make([]any, n)
	for i := range names {
		names[i] = fmt.Sprintf("person-%05d@example.org", i)
	}
	return schema.StructOf(schema.Optional("email", schema.Of(schema.String))), names
}

func TestDroppedValuesLeaveNoTrace(t *testing.T) {
	table, names := people(2000)
	for seed := range 60 {
		rng := Seeded(seed)
		options := append(randomOptions(rng), arrowpq.WithBloomFilterEnabled(true), arrowpq.WithBloomFilterNDV(2000))
		source := writeWithArrow(table, []arrow.Array{column.Of(table.Fields[0].Type, names...)}, 700, options...)
		// The ends of the file, of a row group and of a page are all in statistics.
		gone, drop := []int{0, 16, 17, 99, 100, 699, 700, 1999, rng.IntN(2000)}, make(Rows, 2000)
		for _, row := range gone {
			drop[row] = 1
		}
		spliced, _ := splice(source, Edit{Drop: drop})
		before, after := inflated(source), inflated(spliced)
		mayHold := Must(Must(Must(openBytes(spliced)).Column(schema.Path(table.Fields), false)).Bloom(0))
		for _, row := range gone {
			if name := names[row].(string); !bytes.Contains(before, []byte(name)) || bytes.Contains(after, []byte(name)) {
				t.Errorf("seed %d: row %d was not there, or still is", seed, row)
			}
		}
		if mayHold(names[0]) && mayHold(names[16]) && mayHold(names[699]) {
			t.Errorf("seed %d: the Bloom filter still knows the dropped values", seed)
		}
		wantTrueMetadata(t, spliced)
	}
}

func TestDictionariesOfOtherRowGroupsAreCleared(t *testing.T) {
	table, names := people(100)
	categorical := column.NewDictionary(slices.Clone(column.All(100)), column.Of(table.Fields[0].Type, names...))
	source := writeWithArrow(table, []arrow.Array{categorical}, 25)
	victim := []byte(names[3].(string))
	if copies := bytes.Count(source, victim); copies < 4 {
		t.Fatalf("the writer stored %d copies; the test needs one in each row group", copies)
	}
	drop := make(Rows, 100)
	drop[3] = 1
	spliced, _ := splice(source, Edit{Drop: drop})
	if bytes.Contains(inflated(spliced), victim) {
		t.Error("the dropped value is still in a dictionary")
	}
	wantRows(t, "splice", Must(readWithArrow(spliced)), without(Must(readWithArrow(source)), drop))
}

func TestOnlyTouchedPagesAreRewritten(t *testing.T) {
	table, names := people(1000)
	for dictionary, rewritten := range map[bool]int{false: 1, true: 2} { // the dictionary's last entry moves too
		source := writeWithArrow(table, []arrow.Array{column.Of(table.Fields[0].Type, names...)}, 1000, arrowpq.WithDictionaryDefault(dictionary),
			arrowpq.WithBatchSize(100), arrowpq.WithDataPageSize(1), arrowpq.WithCompression(compress.Codecs.Snappy))
		drop := make(Rows, 1000)
		drop[130] = 1
		if _, work := splice(source, Edit{Drop: drop}); work != (Work{PagesCopied: 10 - rewritten, PagesRewritten: rewritten}) {
			t.Errorf("dictionary %v: %+v", dictionary, work)
		}
		if _, work := splice(source, Edit{Drop: drop, Reencode: true}); work.PagesCopied != 0 {
			t.Errorf("with copying off: %+v", work)
		}
	}
}

func TestSpliceDropsAndAddsColumns(t *testing.T) {
	text, number := schema.Of(schema.String), schema.Of(schema.Long)
	secret, city := schema.Optional("secret", text), schema.Optional("city", text)
	before := schema.StructOf(secret, schema.Optional("home", schema.StructOf(secret, city)), schema.Optional("work", schema.StructOf(secret)))
	source := write(before, []arrow.Array{
		column.Of(text, "hush", "hush", "hush"),
		column.Of(before.Fields[1].Type, []any{"hush", "Oslo"}, nil, []any{"hush", "Rome"}),
		column.Of(before.Fields[2].Type, nil, []any{"hush"}, []any{"hush"}),
	})
	added := schema.Optional("id", number)
	after := schema.StructOf(schema.Optional("home", schema.StructOf(city)), schema.Optional("work", schema.StructOf(city)), added)
	spliced, _ := splice(source, Edit{Drop: Rows{0, 0, 1}, Only: after.Fields[:2], Put: []NewColumn{{added, func(_ int, emit func(arrow.Array) error) error {
		return emit(column.Of(number, int64(7), int64(8)))
	}}}})
	if bytes.Contains(inflated(spliced), []byte("hush")) {
		t.Error("a dropped column's value is still stored")
	}
	wantRows(t, "scan", Must(scan(spliced, after, 10)), spell([]arrow.Array{
		column.Of(after.Fields[0].Type, []any{"Oslo"}, nil), column.Of(after.Fields[1].Type, nil, []any{nil}), column.Of(number, int64(7), int64(8)),
	}))
	if rows := Must(readWithArrow(spliced)); len(rows) != 2 {
		t.Errorf("the independent reader sees %d rows", len(rows))
	}
}

func TestWriterAcrossPagesAndSkippingReader(t *testing.T) {
	for seed := range 6 {
		rng := Seeded(seed)
		table := RandomStruct(rng, 1)
		var batches [][]arrow.Array
		var want []string
		for range 6 {
			batches = append(batches, RandomColumns(rng, table, 7000))
			want = append(want, spell(batches[len(batches)-1])...)
		}
		data := write(table, batches...)
		wantRows(t, "scan", Must(scan(data, table, column.BatchRows)), want)
		wantTrueMetadata(t, data)

		late := make([]arrow.Array, len(table.Fields))
		for i, f := range table.Fields {
			r := Must(Must(openBytes(data)).Column(schema.Path{f}, false)).Reader(0)
			Must(r.Read(5, 3))
			late[i] = Must(r.Read(41_000, 100))
		}
		wantRows(t, "after skipping pages", spell(late), want[41_000:41_100])
	}
}
