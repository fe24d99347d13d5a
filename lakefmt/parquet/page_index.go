package parquet

import (
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"dredge/internal/fault"
)

// A pageIndex is a chunk's offset index and, if hasBounds, its column index.
type pageIndex struct {
	pages     []indexedPage
	hasBounds bool
}

type indexedPage struct {
	Group  // rows within the row group
	offset int64
	size   int32
	bounds bounds
	nulls  thrift.Null[int64]
	// allNull tells empty bounds that are so from those that only saw NaN.
	allNull bool
}

// readPageIndex returns an empty index if the chunk has none.
func (f *File) readPageIndex(group int, leaf *node) (index pageIndex, err error) {
	ref := &f.footer.RowGroups[group].Columns[leaf.index]
	if ref.OffsetIndexLength == 0 {
		return index, nil
	}
	f.indexes.Do(f.prefetchIndexes)
	var offsets offsetIndex
	if err := f.readStruct(ref.OffsetIndexOffset, int64(ref.OffsetIndexLength), &offsets); err != nil {
		return index, err
	}
	index.pages = make([]indexedPage, len(offsets.Pages))
	end := f.groups[group].Rows
	for i := len(offsets.Pages) - 1; i >= 0; i-- {
		first := int(offsets.Pages[i].FirstRowIndex)
		if first < 0 || first > end || i == 0 && first != 0 {
			return index, fault.Corrupt.New("the offset index does not match the row group")
		}
		index.pages[i].Group, end = Group{First: first, Rows: end - first}, first
	}
	if ref.ColumnIndexLength == 0 || !f.sortsByType(leaf) {
		return index, nil
	}
	var stats columnIndex
	if err := f.readStruct(ref.ColumnIndexOffset, int64(ref.ColumnIndexLength), &stats); err != nil {
		return index, err
	}
	n := len(index.pages)
	if len(stats.NullPages) != n || len(stats.Mins) != n || len(stats.Maxes) != n {
		return index, fault.Corrupt.New("the column index does not match the offset index")
	}
	for i := range index.pages {
		var ok bool
		p := &index.pages[i]
		if len(stats.NullCounts) == n && stats.NullCounts[i] >= 0 {
			p.nulls = thrift.New(stats.NullCounts[i])
		}
		if p.allNull = stats.NullPages[i]; !p.allNull {
			p.bounds, ok = storedBounds(leaf, stats.Mins[i], stats.Maxes[i])
		} else {
			// With statistics off, parquet-mr has marked full pages as NULL.
			ok = p.nulls.V > 0 || p.Rows == 0
		}
		if !ok {
			return index, nil
		}
	}
	index.hasBounds = n > 0
	return index, nil
}

// offsetIndex spells the index of a chunk that starts at the given offset.
func (x *pageIndex) offsetIndex(start int64) *offsetIndex {
	out := &offsetIndex{Pages: make([]format.PageLocation, len(x.pages))}
	for i, p := range x.pages {
		out.Pages[i] = format.PageLocation{Offset: start + p.offset, CompressedPageSize: p.size, FirstRowIndex: int64(p.First)}
	}
	return out
}

// columnIndex spells the pages' bounds, or returns nil if one has none.
func (x *pageIndex) columnIndex(leaf *node) *columnIndex {
	if !x.hasBounds || !leaf.order.stored() {
		return nil
	}
	out := new(columnIndex)
	ascending, descending := true, true
	var last bounds
	for _, p := range x.pages {
		b := p.bounds.forStorage(leaf)
		if b.nan || b.empty() && !p.allNull {
			return nil
		}
		out.NullPages, out.Mins, out.Maxes = append(out.NullPages, p.allNull), append(out.Mins, b.min), append(out.Maxes, b.max)
		if p.nulls.Valid {
			out.NullCounts = append(out.NullCounts, p.nulls.V)
		}
		if b.empty() {
			continue
		}
		if !last.empty() {
			lo, hi := leaf.order.compare(last.min, b.min), leaf.order.compare(last.max, b.max)
			ascending, descending = ascending && lo <= 0 && hi <= 0, descending && lo >= 0 && hi >= 0
		}
		last = b
	}
	if len(out.NullCounts) < len(x.pages) {
		out.NullCounts = nil
	}
	if ascending {
		out.Order = format.Ascending
	} else if descending {
		out.Order = format.Descending
	}
	return out
}
