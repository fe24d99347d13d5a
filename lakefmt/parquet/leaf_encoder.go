package parquet

import (
	"bytes"
	"slices"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"dredge/lakefmt/column"
	"dredge/lakefmt/schema"
)

// A page ends with the batch that reaches one of these. Small pages let the
// splicer copy most of a file around a few deleted rows.
const (
	pageRows        = 2 * column.BatchRows
	pageBytes       = 1 << 20
	dictionaryBytes = 1 << 20
)

// A leafEncoder cuts a leaf's entries into pages. It uses a dictionary for as
// long as one saves space, and PLAIN from then on.
type leafEncoder struct {
	out     *chunkBuilder
	storing conversion
	bounds  bounds
	nulls   int64

	dictionary *column.Set
	plain      bool
	// source is the last Arrow dictionary seen, and sourceIDs has the id in our
	// own of each entry that has come up, or -1.
	source    arrow.ArrayData
	sourceIDs []int32

	// The page being filled.
	rep, def      []uint8
	entries, rows int
	indexes       []int32
	values        column.Packed

	present []int32
	picked  column.Packed
}

var pageEncoders = sync.Pool{New: func() any { return new(pageEncoder) }}

func newLeafEncoder(t schema.Type, leaf *node, codec format.CompressionCodec) (*leafEncoder, error) {
	out, err := newChunkBuilder(leaf, codec)
	out.indexed, out.index.hasBounds = true, true
	return &leafEncoder{
		out: out, storing: storing(t, leaf), values: column.Packed{Width: leaf.width},
		dictionary: column.NewSet(leaf.width), plain: leaf.Type.V == format.Boolean,
	}, err
}

func (l *leafEncoder) size() int {
	return l.out.size() + l.values.Size() + l.dictionary.Values.Size() + len(l.indexes) + len(l.def)/8
}

// appendColumn adds the rows of a flat top-level column.
func (l *leafEncoder) appendColumn(a arrow.Array) error {
	n, rows := a.Len(), column.All(a.Len())
	indexes, source, isDictionary := column.Entries(a)
	if isDictionary {
		a, rows = a.(*array.Dictionary).Dictionary(), indexes
	}
	at := len(l.def)
	l.def = slices.Grow(l.def, n)[:at+n]
	if valid := column.ValidityOf(a); valid == nil {
		l.def = append(l.def[:at], bytes.Repeat([]byte{1}, n)...)
	} else {
		present, found := column.Sized(l.present, n), 0
		def := l.def[at:][:len(rows)]
		for i, row := range rows {
			bit := valid[row>>3] >> (row & 7) & 1
			def[i], present[found] = bit, row
			found += int(bit)
		}
		l.present, rows = present, present[:found]
	}
	if len(rows) < n && l.out.leaf.def == 0 {
		return errRequired(l.out.leaf)
	}
	// Hashing a number is as quick as looking it up among many entries.
	if isDictionary && !l.plain && (l.out.leaf.width == 0 || 4*a.Len() <= n) {
		l.addTranslated(a, source, rows)
	} else {
		l.add(a, rows, !isDictionary && len(rows) == n)
	}
	return l.advance(n, n)
}

// appendEntries adds the entries of a leaf within a nested column.
func (l *leafEncoder) appendEntries(a arrow.Array, in entries) error {
	l.rep, l.def = append(l.rep, in.rep...), append(l.def, in.def...)
	l.present = slices.DeleteFunc(append(l.present[:0], in.rows...), func(row int32) bool { return row < 0 })
	l.add(a, l.present, false)
	return l.advance(len(in.rows), countOf(in.rep, 0))
}

// pick returns the chosen rows in their stored form.
func (l *leafEncoder) pick(a arrow.Array, rows []int32, all bool) column.Packed {
	values := column.PackedOf(a)
	if !all {
		l.picked.Reset(values.Width)
		l.picked.AppendRows(&values, rows)
		values = l.picked
	}
	return l.storing(values)
}

func (l *leafEncoder) add(a arrow.Array, rows []int32, all bool) {
	if len(rows) == 0 {
		return
	}
	if values := l.pick(a, rows, all); l.plain {
		l.values.AppendRange(&values, 0, len(rows))
	} else {
		l.indexes = l.dictionary.Add(l.indexes, &values)
	}
}

// addTranslated hashes each entry of an Arrow dictionary once. Only entries
// that a row uses get into the file.
func (l *leafEncoder) addTranslated(entries arrow.Array, source arrow.ArrayData, rows []int32) {
	if l.source != source {
		l.source, l.sourceIDs = source, slices.Repeat([]int32{-1}, entries.Len())
	}
	l.indexes = column.Extended(l.indexes, len(rows))
	ids, added, fresh := l.sourceIDs, l.indexes[len(l.indexes)-len(rows):], 0
	for _, row := range rows { // added first lists the entries that are new
		isNew := column.Bit(ids[row] == -1)
		added[fresh], fresh = row, fresh+int(isNew)
		ids[row] -= int32(isNew)
	}
	if fresh > 0 {
		values := l.pick(entries, added[:fresh], false)
		for i, id := range l.dictionary.Add(make([]int32, 0, fresh), &values) {
			ids[added[i]] = id
		}
	}
	for i, row := range rows {
		added[i] = ids[row]
	}
}

func (l *leafEncoder) advance(entries, rows int) error {
	l.entries, l.rows = l.entries+entries, l.rows+rows
	if l.rows >= pageRows || l.values.Size()+4*len(l.indexes) >= pageBytes || !l.plain && l.dictionary.Values.Size() >= dictionaryBytes {
		return l.flushPage()
	}
	return nil
}

func (l *leafEncoder) flushPage() (err error) {
	if l.entries == 0 {
		return nil
	}
	leaf, entries := l.out.leaf, &l.dictionary.Values
	if !l.plain && len(l.out.pages) == 0 && 10*entries.Len() >= 9*len(l.indexes) && len(l.indexes) > 0 {
		// Nearly every value is new, so a dictionary would only add indexes.
		l.values.AppendRows(entries, l.indexes)
		l.plain, l.indexes, l.dictionary = true, nil, column.NewSet(leaf.width)
	}
	e := pageEncoders.Get().(*pageEncoder)
	defer pageEncoders.Put(e)
	form, values := pageForm{kind: format.DataPage, encoding: format.Plain}, &l.values
	if !l.plain {
		form.encoding = format.RLEDictionary
	}
	e.start(leaf, form, l.entries, l.rep, l.def)
	present := len(l.indexes) + values.Len()
	if l.plain {
		e.body, err = appendValues(e.body, leaf, format.Plain, values)
	} else {
		e.body, values = appendIndexes(e.body, l.indexes, entries.Len()), e.distinct(entries, l.indexes)
	}
	if err != nil {
		return err
	}
	stats := indexedPage{nulls: thrift.New(int64(l.entries - present)), allNull: present == 0}
	stats.bounds.addAll(leaf.order, values)
	l.bounds.merge(leaf.order, stats.bounds)
	l.nulls += stats.nulls.V

	p, err := e.finish(l.out)
	l.out.add(p, stats)
	l.rep, l.def, l.indexes, l.entries, l.rows = l.rep[:0], l.def[:0], l.indexes[:0], 0, 0
	l.values.Reset(leaf.width)
	l.plain = l.plain || entries.Size() >= dictionaryBytes
	return err
}

// distinct returns the entries that some indexes use, each once.
func (e *pageEncoder) distinct(entries *column.Packed, indexes []int32) *column.Packed {
	e.used = column.Sized(e.used, entries.Len())
	clear(e.used)
	for _, index := range indexes {
		e.used[index] = 1
	}
	e.usedRows = positionsOf(e.usedRows, e.used)
	e.packed.Reset(entries.Width)
	e.packed.AppendRows(entries, e.usedRows)
	return &e.packed
}

func (l *leafEncoder) finish() error {
	if err := l.flushPage(); err != nil {
		return err
	}
	l.out.meta.Statistics = l.bounds.statistics(l.out.leaf, thrift.New(l.nulls), true)
	e := pageEncoders.Get().(*pageEncoder)
	defer pageEncoders.Put(e)
	return e.setDictionary(l.out, pageForm{kind: format.DictionaryPage, encoding: format.Plain}, &l.dictionary.Values)
}
