package parquet

import (
	"github.com/parquet-go/parquet-go/encoding/thrift"

	"dredge/internal/fault"
	"dredge/lakefmt/column"
)

// rangeOf turns bounds into values of the column's type.
func (c *Column) rangeOf(b bounds) (r column.Range) {
	leaf := c.flat()
	if b.empty() {
		return r
	}
	pair := column.Packed{Width: leaf.width}
	pair.Append(b.min)
	pair.Append(b.max)
	values := c.root.convert(pair).Array(c.root.arrow, nil)
	r.Min, r.Max = column.Value(values, 0), column.Value(values, 1)
	if column.Compare(r.Min, r.Max) > 0 { // the stored type does not sort as the column's does
		return column.Range{}
	}
	if c.root.rebases {
		// Rebasing does not keep early timestamps in order, and its result depends on the reader.
		if IsEarly(c.root.t.Kind, r.Min.(int64)) {
			r.Min = nil
		}
		if IsEarly(c.root.t.Kind, r.Max.(int64)) {
			r.Max = nil
		}
	}
	return r
}

// storedRange is rangeOf for bounds that a file states, which leave out NaN:
// a float's maximum says nothing, since NaN is above it.
func (c *Column) storedRange(b bounds, nulls thrift.Null[int64], rows int64) column.Range {
	r := c.rangeOf(b)
	if c.flat().order == floats {
		r.Max = nil
	}
	r.NoNulls, r.AllNull = nulls.Valid && nulls.V == 0 && !b.empty(), nulls.Valid && nulls.V == rows && b.empty()
	return r
}

// GroupRange is what the footer says about the column in a row group.
func (c *Column) GroupRange(group int) column.Range {
	leaf := c.flat()
	if leaf == nil {
		return column.Range{AllNull: !c.Stored()}
	}
	meta := &c.file.footer.RowGroups[group].Columns[leaf.index].Meta
	b, ok := c.file.chunkBounds(group, leaf)
	if !ok {
		return column.Range{}
	}
	return c.storedRange(b, meta.Statistics.NullCount, meta.NumValues)
}

// A PageRange is what a page index says about a run of a row group's rows.
type PageRange struct {
	Group
	column.Range
}

// PageRanges lists a row group's pages, or nothing if it has no page index.
func (c *Column) PageRanges(group int) (ranges []PageRange, err error) {
	leaf := c.flat()
	if leaf == nil {
		return nil, nil
	}
	defer c.file.locate(group, leaf, &err)
	index, err := c.file.readPageIndex(group, leaf)
	if err != nil || !index.hasBounds {
		return nil, err
	}
	for _, p := range index.pages {
		ranges = append(ranges, PageRange{p.Group, c.storedRange(p.bounds, p.nulls, int64(p.Rows))})
	}
	return ranges, nil
}

// A Summary describes a flat column over a whole file.
type Summary struct {
	column.Range
	Nulls int64
}

// Summarize takes what it can from the footer and decodes the rest. A float's
// maximum is NaN's to take, so floats are decoded unless the caller knows
// that the file has none.
func (c *Column) Summarize(noNaN bool) (Summary, error) {
	leaf := c.flat()
	if leaf == nil {
		return Summary{Nulls: int64(c.file.NumRows())}, nil
	}
	var total bounds
	var nulls int64
	for g, group := range c.file.footer.RowGroups {
		count := group.Columns[leaf.index].Meta.Statistics.NullCount
		b, ok := c.file.chunkBounds(g, leaf)
		if !ok || !count.Valid || leaf.order == floats && !noNaN {
			var err error
			if b, count.V, err = c.file.measure(g, leaf); err != nil {
				return Summary{}, err
			}
		}
		total.merge(leaf.order, b)
		nulls += count.V
	}
	s := Summary{Range: c.rangeOf(total), Nulls: nulls}
	if total.nan {
		s.Max = nil
	}
	return s, nil
}

// measure decodes a chunk to find its bounds and count its NULLs.
func (f *File) measure(group int, leaf *node) (b bounds, nulls int64, err error) {
	defer f.locate(group, leaf, &err)
	defer fault.Corrupt.Recover(&err)
	var memory lease
	defer memory.release()
	c, err := f.readChunk(group, leaf, &memory)
	if err != nil {
		return b, 0, err
	}
	s := newChunkSplicer()
	defer s.close()
	present, err := s.eachValue(c, false, func(values *column.Packed) bool {
		b.addAll(leaf.order, values)
		return true
	})
	return b, c.meta.NumValues - present, err
}
