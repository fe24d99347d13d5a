package parquet

import (
	"sync"

	"github.com/apache/arrow-go/v18/arrow"

	"dredge/internal/fault"
	"dredge/lakefmt/column"
)

// A leafReader cuts a chunk's pages into batches of whole rows.
type leafReader struct {
	leaf       *node
	chunk      *chunk
	memory     lease
	dictionary column.Packed
	entries    arrow.Array // the dictionary as the column's type, once asked for

	// The cursor.
	decoder      pageDecoder
	nextPage     int
	row          int // rows started so far
	entry, value int // positions in the open page
	pageEntries  int
	pageIndexes  []int32
	pageValues   column.Packed

	// The batch. It holds indexes for as long as its pages do, and then values.
	rep, def []uint8
	indexed  bool
	indexes  []int32
	values   column.Packed
	spaced   []int32
}

var leafReaders = sync.Pool{New: func() any { return new(leafReader) }}

func newLeafReader(f *File, group int, leaf *node) (_ *leafReader, err error) {
	l := leafReaders.Get().(*leafReader)
	l.leaf, l.nextPage, l.row, l.entry, l.pageEntries = leaf, 0, 0, 0, 0
	if l.chunk, err = f.readChunk(group, leaf, &l.memory); err == nil && l.chunk.dictionary != nil {
		l.dictionary, err = l.decoder.dictionary(l.chunk)
	}
	return l, err
}

func (l *leafReader) close() {
	l.memory.release()
	l.decoder.forget()
	l.chunk, l.dictionary, l.entries, l.pageValues = nil, column.Packed{}, nil, column.Packed{}
	leafReaders.Put(l)
}

// read makes rows first to first+n the batch.
func (l *leafReader) read(first, n int) error {
	if err := l.advance(first, false); err != nil {
		return err
	}
	l.rep, l.def, l.indexes, l.indexed = l.rep[:0], l.def[:0], l.indexes[:0], l.chunk.dictionary != nil
	l.values.Reset(l.leaf.width)
	return l.advance(first+n, true)
}

// advance moves the cursor to the start of a row, collecting what it passes or not.
func (l *leafReader) advance(row int, collect bool) error {
	// A repeated leaf's row may go on in the next page, so it ends only where
	// the next one starts.
	for l.row < row || l.leaf.rep > 0 {
		if l.entry == l.pageEntries {
			if l.nextPage == len(l.chunk.pages) {
				break
			}
			p := &l.chunk.pages[l.nextPage]
			l.nextPage++
			if !collect && l.leaf.rep == 0 && l.row+p.rows <= row {
				l.row += p.rows
			} else if err := l.openPage(p); err != nil {
				return err
			}
			continue
		}
		end := l.span(row)
		if end == l.entry {
			break
		}
		l.pass(end, collect)
	}
	if l.row != row || row == l.chunk.rows && l.entry < l.pageEntries {
		return fault.Corrupt.New("the pages do not hold the row group's %d rows", l.chunk.rows)
	}
	return nil
}

func (l *leafReader) openPage(p *page) (err error) {
	if err := l.decoder.open(l.chunk, p); err != nil {
		return err
	}
	l.entry, l.value, l.pageEntries = 0, 0, p.entries
	if !isDictionary(p.encoding) {
		l.pageValues, err = l.decoder.values()
		return err
	}
	if l.pageIndexes, err = l.decoder.indexes(); err != nil {
		return err
	}
	return checkIndexes(l.pageIndexes, l.dictionary.Len())
}

// span returns the entry of the open page at which a row starts, or the page's
// end, and counts the rows up to there.
func (l *leafReader) span(row int) int {
	if l.leaf.rep == 0 {
		n := min(row-l.row, l.pageEntries-l.entry)
		l.row += n
		return l.entry + n
	}
	for i, rep := range l.decoder.rep[l.entry:] {
		if l.row += int(column.Bit(rep == 0)); l.row > row {
			l.row--
			return l.entry + i
		}
	}
	return l.pageEntries
}

func (l *leafReader) pass(end int, collect bool) {
	d, from, firstValue := &l.decoder, l.entry, l.value
	l.entry = end
	if l.leaf.def == 0 {
		l.value = end
	} else {
		l.value += countOf(d.def[from:end], l.leaf.def)
	}
	if !collect {
		return
	}
	if l.leaf.def > 0 {
		l.def = append(l.def, d.def[from:end]...)
	}
	if l.leaf.rep > 0 {
		l.rep = append(l.rep, d.rep[from:end]...)
	}
	switch {
	case !isDictionary(d.page.encoding):
		l.resolve()
		l.values.AppendRange(&l.pageValues, firstValue, l.value)
	case l.indexed:
		l.indexes = append(l.indexes, l.pageIndexes[firstValue:l.value]...)
	default:
		l.values.AppendRows(&l.dictionary, l.pageIndexes[firstValue:l.value])
	}
}

// resolve replaces the batch's indexes with their values.
func (l *leafReader) resolve() {
	if l.indexed {
		l.values.AppendRows(&l.dictionary, l.indexes)
		l.indexed = false
	}
}
