package parquet

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	arrowpq "github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"

	"dredge/lakefmt/column"
	. "dredge/lakefmt/laketest"
	"dredge/lakefmt/schema"
)

func openBytes(data []byte) (*File, error) {
	return Open("memory.parquet", bytes.NewReader(data), int64(len(data)))
}

func splice(data []byte, edit Edit) ([]byte, Work) {
	var out Buffer
	_, work, err := Must(openBytes(data)).Splice(context.Background(), &out, edit)
	Check(err)
	return out.Bytes(), work
}

func write(t schema.Type, batches ...[]arrow.Array) []byte {
	var out Buffer
	w := Must(NewWriter(&out, t.Fields, Snappy))
	for _, batch := range batches {
		Check(w.Write(context.Background(), batch))
	}
	Must(w.Close())
	return out.Bytes()
}

// rewrite is the plain path, the scanner feeding the writer, that the splicer must equal.
func rewrite(data []byte, t schema.Type, drop Rows) []byte {
	f := Must(openBytes(data))
	batch := make([]arrow.Array, len(t.Fields))
	for i, field := range t.Fields {
		b := column.NewBuilder(column.ArrowType(field.Type))
		for g := range f.groups {
			Check(Must(f.Column(schema.Path{field}, false)).Kept(drop)(g, func(a arrow.Array) error {
				b.AppendRows(a, column.All(a.Len()))
				return nil
			}))
		}
		batch[i] = b.Array()
	}
	return write(t, batch)
}

func writeWithArrow(t schema.Type, columns []arrow.Array, groupRows int64, options ...arrowpq.WriterProperty) []byte {
	fields := make([]arrow.Field, len(columns))
	for i, f := range t.Fields {
		fields[i] = arrow.Field{Name: f.Name, Type: columns[i].DataType(), Nullable: f.Nullable}
	}
	record := array.NewRecordBatch(arrow.NewSchema(fields, nil), columns, int64(columns[0].Len()))
	var out bytes.Buffer
	table := array.NewTableFromRecords(record.Schema(), []arrow.RecordBatch{record})
	Check(pqarrow.WriteTable(table, &out, groupRows, arrowpq.NewWriterProperties(options...), pqarrow.DefaultWriterProps()))
	return out.Bytes()
}

func randomOptions(rng *rand.Rand) []arrowpq.WriterProperty {
	return []arrowpq.WriterProperty{
		arrowpq.WithCompression(Pick(rng, compress.Codecs.Uncompressed, compress.Codecs.Snappy, compress.Codecs.Snappy,
			compress.Codecs.Zstd, compress.Codecs.Gzip, compress.Codecs.Lz4Raw, compress.Codecs.Brotli)),
		arrowpq.WithDataPageVersion(Pick(rng, arrowpq.DataPageV1, arrowpq.DataPageV2)),
		arrowpq.WithDictionaryDefault(rng.IntN(3) > 0),
		arrowpq.WithDictionaryPageSizeLimit(Pick[int64](rng, 300, 1<<20)),
		arrowpq.WithDataPageSize(Pick[int64](rng, 64, 500, 1<<20)),
		arrowpq.WithBatchSize(Pick[int64](rng, 17, 100)),
		arrowpq.WithPageIndexEnabled(rng.IntN(2) == 0),
		arrowpq.WithStats(rng.IntN(5) > 0),
	}
}

// readWithArrow spells each row as the independent reader sees it.
func readWithArrow(data []byte) ([]string, error) {
	table, err := pqarrow.ReadTable(context.Background(), bytes.NewReader(data), nil, pqarrow.ArrowReadProperties{}, memory.DefaultAllocator)
	if err != nil {
		return nil, err
	}
	rows := make([]string, table.NumRows())
	for c := range int(table.NumCols()) {
		row := 0
		for _, chunk := range table.Column(c).Data().Chunks() {
			for i := range chunk.Len() {
				if _, nested := chunk.DataType().(arrow.NestedType); nested {
					rows[row] += array.NewSlice(chunk, int64(i), int64(i+1)).String() + "|"
				} else {
					rows[row] += chunk.ValueStr(i) + "|"
				}
				row++
			}
		}
	}
	return rows, nil
}

func spell(columns []arrow.Array) []string {
	rows := make([]string, columns[0].Len())
	for _, c := range columns {
		for i := range rows {
			rows[i] += fmt.Sprintf("%#v|", column.Value(c, i))
		}
	}
	return rows
}

// scan spells each row as our own reader sees it, in batches of the given size.
func scan(data []byte, t schema.Type, batchRows int) (rows []string, err error) {
	f, err := openBytes(data)
	if err != nil {
		return nil, err
	}
	for g, group := range f.groups {
		readers := make([]*Reader, len(t.Fields))
		for i, field := range t.Fields {
			c, err := f.Column(schema.Path{field}, false)
			if err != nil {
				return nil, err
			}
			readers[i] = c.Reader(g)
			defer readers[i].Close()
		}
		for at := 0; at < group.Rows; at += batchRows {
			batch := make([]arrow.Array, len(readers))
			for i, r := range readers {
				if batch[i], err = r.Read(at, min(batchRows, group.Rows-at)); err != nil {
					return nil, err
				}
			}
			rows = append(rows, spell(batch)...)
		}
	}
	return rows, nil
}

func randomRows(rng *rand.Rand, n int) Rows {
	drop, share := make(Rows, n), Pick(rng, 0.002, 0.1, 0.5, 0.98)
	for i := range drop {
		drop[i] = column.Bit(rng.Float64() < share)
	}
	for i, end := rng.IntN(n+1), rng.IntN(n+1); i < end && share < 0.5; i++ {
		drop[i] = 1
	}
	return drop
}

func without(rows []string, drop Rows) (kept []string) {
	for i, row := range rows {
		if drop[i] == 0 {
			kept = append(kept, row)
		}
	}
	return kept
}

func wantRows(t *testing.T, what string, got, want []string) {
	t.Helper()
	if slices.Equal(got, want) {
		return
	}
	for i := range min(len(got), len(want)) {
		if got[i] != want[i] {
			t.Fatalf("%s: row %d is\n%s\nwant\n%s", what, i, got[i], want[i])
		}
	}
	t.Fatalf("%s: %d rows, want %d", what, len(got), len(want))
}

// wantTrueMetadata checks that every dictionary entry is in use, and that
// statistics, page indexes and Bloom filters hold for the values.
func wantTrueMetadata(t *testing.T, data []byte) {
	t.Helper()
	f := Must(openBytes(data))
	for g := range f.groups {
		for _, leaf := range f.leaves {
			s := newChunkSplicer()
			Check(s.load(f, g, leaf))
			var dictionary column.Packed
			if s.in.dictionary != nil {
				if bytes.IndexByte(Must(s.findAlive()), 0) >= 0 {
					t.Errorf("column %s keeps an unused dictionary entry", leaf)
				}
				dictionary = Must(s.decoder.dictionary(s.in))
			}
			encloses := func(what string, stated, actual bounds) {
				if o := leaf.order; !actual.empty() && (stated.empty() || o.compare(stated.min, actual.min) > 0 || o.compare(stated.max, actual.max) < 0) {
					t.Errorf("column %s: %s bounds %v miss %v", leaf, what, stated, actual)
				}
			}
			filter := Must(f.readBloom(g, leaf))
			for i := range s.in.pages {
				values := Must(s.valuesOf(s.in, &s.in.pages[i], &dictionary))
				var actual bounds
				actual.addAll(leaf.order, &values)
				if s.index.hasBounds {
					encloses("page", s.index.pages[i].bounds, actual)
				}
				if filter != nil {
					before := slices.Clone(filter)
					if insertAll(filter, &values); !slices.Equal(before, filter) {
						t.Errorf("column %s: the Bloom filter lacks a value", leaf)
					}
				}
			}
			actual, nulls, err := f.measure(g, leaf)
			Check(err)
			if stated, ok := f.chunkBounds(g, leaf); ok {
				encloses("chunk", stated, actual)
			} else if leaf.order.stored() && !actual.empty() && !actual.nan {
				t.Errorf("column %s has no bounds", leaf)
			}
			if stated := s.in.meta.Statistics; stated.NaNCount.Valid && actual.nan {
				t.Errorf("column %s has a NaN, and states %d", leaf, stated.NaNCount.V)
			}
			if stated := s.in.meta.Statistics.NullCount; leaf.rep == 0 && stated.Valid && stated.V != nulls {
				t.Errorf("column %s states %d NULLs and has %d", leaf, stated.V, nulls)
			}
		}
	}
}

// inflated is a file's bytes, followed by those of all its pages after decompression.
func inflated(data []byte) []byte {
	f, all := Must(openBytes(data)), slices.Clone(data)
	for g := range f.groups {
		for _, leaf := range f.leaves {
			c, d := Must(f.readChunk(g, leaf, new(lease))), new(pageDecoder)
			for i := range c.pages {
				Check(d.open(c, &c.pages[i]))
				all = append(all, d.encoded...)
			}
			if c.dictionary != nil {
				all = append(all, Must(d.dictionary(c)).Data...)
			}
		}
	}
	return all
}
