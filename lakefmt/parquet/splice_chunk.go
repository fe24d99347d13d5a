package parquet

import (
	"bytes"
	"sync"

	"github.com/parquet-go/parquet-go/encoding/thrift"

	"dredge/internal/fault"
	"dredge/lakefmt/column"
)

// A chunkSplicer removes rows from one chunk. Its buffers serve chunk after chunk.
type chunkSplicer struct {
	splicing
	decoder pageDecoder
	encoder pageEncoder

	entryDrops, valueDrops []uint8
	rep, def               []uint8
	alive                  []uint8
	kept, gone             column.Packed
	goneRows               []int32
	order, movesBuf        []int32
	entries                column.Packed // the new dictionary, if there are moves
}

// splicing is the state for one chunk.
type splicing struct {
	in    *chunk
	index pageIndex
	drop  Rows // of the row group; nil if it keeps them all
	out   *chunkBuilder
	work  Work

	// moves gives each dictionary entry's new index; nil if all are in use.
	moves []int32
	// dropped encloses the values that have left the chunk, and lost says that any have.
	dropped      bounds
	lost         bool
	droppedNulls int64
}

var chunkSplicers = sync.Pool{New: func() any { return new(chunkSplicer) }}

func newChunkSplicer() *chunkSplicer { return chunkSplicers.Get().(*chunkSplicer) }

func (s *chunkSplicer) close() {
	s.splicing = splicing{}
	s.decoder.forget()
	chunkSplicers.Put(s)
}

func (f *File) spliceChunk(group int, leaf *node, edit Edit) (_ *chunkBuilder, _ Work, err error) {
	defer f.locate(group, leaf, &err)
	defer fault.Corrupt.Recover(&err)
	s := newChunkSplicer()
	defer s.close()
	s.drop = edit.Drop.In(f.groups[group])
	if err := s.load(f, group, leaf); err != nil {
		return nil, Work{}, err
	}
	if err := s.repairDictionary(); err != nil {
		return nil, Work{}, err
	}
	err = s.eachPage(func(i int, p *page, drops []uint8) (bool, error) {
		var stats indexedPage
		if s.index.hasBounds {
			stats = s.index.pages[i]
		}
		if drops != nil || edit.Reencode || s.moves != nil && isDictionary(p.encoding) {
			return true, s.rewritePage(p, drops, stats, edit.Reencode)
		}
		s.work.PagesCopied++
		s.out.add(*p, stats)
		return true, nil
	})
	if err != nil {
		return nil, Work{}, err
	}
	if err := s.repairStatistics(f, group); err != nil {
		return nil, Work{}, err
	}
	return s.out, s.work, s.repairBloom(f, group)
}

func (s *chunkSplicer) load(f *File, group int, leaf *node) (err error) {
	if s.out, err = newChunkBuilder(leaf, f.footer.RowGroups[group].Columns[leaf.index].Meta.Codec); err != nil {
		return err
	}
	if s.in, err = f.readChunk(group, leaf, &s.out.memory); err != nil {
		return err
	}
	if s.index, err = f.readPageIndex(group, leaf); err != nil {
		return err
	}
	if len(s.index.pages) != len(s.in.pages) {
		s.index = pageIndex{}
	}
	for i, p := range s.index.pages {
		if rows := s.in.pages[i].rows; rows >= 0 && rows != p.Rows {
			return fault.Corrupt.New("page %d holds %d rows, but its index says %d", i, rows, p.Rows)
		}
		s.in.pages[i].rows = p.Rows
	}
	s.out.dictionary, s.out.indexed, s.out.index.hasBounds = s.in.dictionary, s.index.pages != nil, s.index.hasBounds
	return nil
}

// eachPage visits the data pages until told to stop. drops has a 1 for each
// entry of the page that goes, or is nil if none does.
func (s *chunkSplicer) eachPage(visit func(i int, p *page, drops []uint8) (more bool, err error)) error {
	row := 0
	for i := range s.in.pages {
		p := &s.in.pages[i]
		var drops []uint8
		if s.drop != nil {
			var err error
			if drops, err = s.dropsIn(p, row); err != nil {
				return err
			}
			row += p.rows
		}
		if more, err := visit(i, p, drops); !more || err != nil {
			return err
		}
	}
	if s.drop != nil && row != s.in.rows {
		return fault.Corrupt.New("the pages hold %d of the row group's %d rows", row, s.in.rows)
	}
	return nil
}

// dropsIn maps dropped rows to the entries of a page, given the rows started before it.
func (s *chunkSplicer) dropsIn(p *page, row int) ([]uint8, error) {
	if p.rows < 0 {
		if err := s.decoder.open(s.in, p); err != nil {
			return nil, err
		}
	}
	if row+p.rows > s.in.rows {
		return nil, fault.Corrupt.New("the pages hold more than the row group's %d rows", s.in.rows)
	}
	if s.in.leaf.rep == 0 {
		return s.drop.In(Group{row, p.rows}), nil
	}
	// The page may start with the rest of the row before it.
	if before := max(0, row-1); s.drop.In(Group{before, row + p.rows - before}) == nil {
		return nil, nil
	}
	if err := s.decoder.open(s.in, p); err != nil {
		return nil, err
	}
	if row == 0 && p.entries > 0 && s.decoder.rep[0] != 0 {
		return nil, fault.Corrupt.New("the chunk starts within a row")
	}
	drops, at := column.Sized(s.entryDrops, p.entries), row-1
	for i, rep := range s.decoder.rep {
		at += int(column.Bit(rep == 0))
		drops[i] = s.drop[at]
	}
	if s.entryDrops = drops; bytes.IndexByte(drops, 1) < 0 {
		return nil, nil
	}
	return drops, nil
}

// repairStatistics keeps the chunk's bounds unless a dropped value could show in them.
func (s *chunkSplicer) repairStatistics(f *File, group int) error {
	leaf, nulls := s.in.leaf, s.in.meta.Statistics.NullCount
	if nulls.V -= s.droppedNulls; !nulls.Valid || nulls.V < 0 {
		nulls = thrift.Null[int64]{}
	}
	b, trusted := f.chunkBounds(group, leaf)
	if leaf.order.stored() && (!trusted || b.mayShow(leaf.order, s.dropped)) {
		old := b
		b = bounds{}
		present, err := s.eachValue(&s.out.chunk, true, func(values *column.Packed) bool {
			b.addAll(leaf.order, values)
			// The old bounds are often still there, and then nothing lies beyond them.
			return old.empty() || b.empty() || !bytes.Equal(b.min, old.min) || !bytes.Equal(b.max, old.max)
		})
		if err != nil {
			return err
		}
		if present >= 0 {
			nulls.Set(s.out.meta.NumValues - present)
		}
	}
	s.out.meta.Statistics = b.statistics(leaf, nulls, !trusted || s.in.meta.Statistics.NaNCount == thrift.New[int64](0))
	return nil
}

// repairBloom refills a Bloom filter: its bits would confirm a guess at a dropped value.
func (s *chunkSplicer) repairBloom(f *File, group int) (err error) {
	if s.out.filter, err = f.readBloom(group, s.in.leaf); s.out.filter == nil || !s.lost {
		return err
	}
	s.out.filter.Reset()
	_, err = s.eachValue(&s.out.chunk, true, func(values *column.Packed) bool {
		insertAll(s.out.filter, values)
		return true
	})
	return err
}

// eachValue visits every value of a chunk, some maybe more than once, until
// told to stop. If the dictionary is known to be in full use, its pages are
// not opened. The result counts the entries that have a value, or is -1 if
// some were not seen.
func (s *chunkSplicer) eachValue(c *chunk, allInUse bool, visit func(*column.Packed) bool) (present int64, err error) {
	s.decoder.forget()
	var dictionary column.Packed
	if c.dictionary != nil {
		if dictionary, err = s.decoder.dictionary(c); err != nil || allInUse && !visit(&dictionary) {
			return -1, err
		}
	}
	counted := true
	for i := range c.pages {
		p := &c.pages[i]
		if allInUse && isDictionary(p.encoding) {
			counted = false
			continue
		}
		values, err := s.valuesOf(c, p, &dictionary)
		if err != nil || !visit(&values) {
			return -1, err
		}
		present += int64(s.decoder.present)
	}
	if !counted {
		return -1, nil
	}
	return present, nil
}

func (s *chunkSplicer) valuesOf(c *chunk, p *page, dictionary *column.Packed) (column.Packed, error) {
	if err := s.decoder.open(c, p); err != nil {
		return column.Packed{}, err
	}
	if !isDictionary(p.encoding) {
		return s.decoder.values()
	}
	indexes, err := s.decoder.indexes()
	if err == nil {
		err = checkIndexes(indexes, dictionary.Len())
	}
	if err != nil {
		return column.Packed{}, err
	}
	s.kept.Reset(dictionary.Width)
	s.kept.AppendRows(dictionary, indexes)
	return s.kept, nil
}
