package parquet

import (
	"bytes"
	"encoding/binary"

	"github.com/apache/arrow-go/v18/arrow"

	"dredge/internal/fault"
	"dredge/lakefmt/column"
)

// A Reader decodes one column of one row group, front to back. It touches
// storage only when first asked for rows, and decompresses only the pages that
// hold them.
type Reader struct {
	column *Column
	group  int
	leaves []*leafReader
}

// Reader starts reading the column in a row group.
func (c *Column) Reader(group int) *Reader { return &Reader{column: c, group: group} }

// Read returns n rows, from the given row of the group on. Calls must move
// forward. The array is valid until the next call.
func (r *Reader) Read(first, n int) (_ arrow.Array, err error) {
	c := r.column
	if !c.Stored() {
		return column.Repeat(column.Of(c.root.t, nil), n), nil
	}
	at := c.root.node
	defer func() { c.file.locate(r.group, at, &err) }()
	defer fault.Corrupt.Recover(&err)
	for i, leaf := range c.leaves {
		if at = leaf; i == len(r.leaves) {
			l, err := newLeafReader(c.file, r.group, leaf)
			if err != nil {
				return nil, err
			}
			r.leaves = append(r.leaves, l)
		}
		if err := r.leaves[i].read(first, n); err != nil {
			return nil, err
		}
	}
	at = c.root.node
	if c.flat() != nil && r.leaves[0].indexed {
		return r.leaves[0].asDictionary(c.root, n), nil
	}
	return r.assemble(c.root, slots{}, n)
}

// Close returns the reader's memory, and with it that of the last array.
func (r *Reader) Close() {
	for _, l := range r.leaves {
		l.close()
	}
	r.leaves = nil
}

// slots says which of a leaf's entries start an item of an array being
// assembled: those that repeat no deeper than rep and are defined down to def.
type slots struct{ def, rep uint8 }

func (r *Reader) assemble(b *binding, in slots, n int) (arrow.Array, error) {
	if b.node == nil {
		return column.Take(column.Of(b.t, nil), make([]int32, n)), nil
	}
	l := r.leaves[b.leaf]
	presentAt := b.node.def
	if b.repeated == b.node { // a bare repeated field is never NULL, only empty
		presentAt--
	}
	valid, found := l.validity(in, presentAt, n)
	if found != n {
		return nil, fault.Corrupt.New("the column's leaves disagree about its shape")
	}
	if b.convert != nil {
		l.resolve()
		return spread(b.convert(l.values), valid, n).Array(b.arrow, valid), nil
	}
	var offsets []int32
	items := n
	if b.repeated != nil {
		inner := slots{b.repeated.def, b.repeated.rep}
		offsets = l.offsets(in, inner, n)
		in, items = inner, int(offsets[n])
	}
	children := make([]arrow.Array, len(b.children))
	for i, child := range b.children {
		var err error
		if children[i], err = r.assemble(child, in, items); err != nil {
			return nil, err
		}
	}
	if b.repeated == nil {
		return column.NewStruct(b.arrow, n, valid, children), nil
	}
	if len(children) == 2 && children[0].NullN() > 0 {
		return nil, fault.Corrupt.New("a map has a NULL key")
	}
	return column.NewList(b.arrow, offsets, valid, children), nil
}

// validity marks the slots whose entry is defined down to presentAt, and counts the slots.
func (l *leafReader) validity(in slots, presentAt uint8, n int) (column.Validity, int) {
	if len(l.rep) == 0 {
		if presentAt == 0 || countOf(l.def, l.leaf.def) == n {
			return nil, n
		}
		valid, at := column.NewValidity(n), 0
		for ; l.leaf.def == 1 && at+8 <= n; at += 8 {
			valid[at/8] = gatherBits(binary.LittleEndian.Uint64(l.def[at:]))
		}
		for ; at < n; at++ {
			valid[at>>3] |= column.Bit(l.def[at] >= presentAt) << (at & 7)
		}
		return valid, n
	}
	valid, found := column.NewValidity(len(l.def)+1), 0
	for i, def := range l.def {
		starts := column.Bit(l.rep[i] <= in.rep) & column.Bit(def >= in.def)
		valid[found>>3] |= starts & column.Bit(def >= presentAt) << (found & 7)
		found += int(starts)
	}
	return valid, found
}

// offsets counts the inner slots that come before each of the n outer ones.
func (l *leafReader) offsets(outer, inner slots, n int) []int32 {
	offsets, at, items := make([]int32, n+1), 0, int32(0)
	for i, def := range l.def {
		offsets[at] = items
		at += int(column.Bit(l.rep[i] <= outer.rep) & column.Bit(def >= outer.def))
		items += int32(column.Bit(l.rep[i] <= inner.rep) & column.Bit(def >= inner.def))
	}
	offsets[n] = items
	return offsets
}

// spread moves values apart to leave a place for each NULL.
func spread(values column.Packed, valid column.Validity, n int) column.Packed {
	if values.Len() == n {
		return values
	}
	rows, next := make([]int32, n+1), int32(0)
	if values.Width == 0 {
		if len(values.Offsets) > 0 {
			for i := range n {
				rows[i] = values.Offsets[next]
				next += int32(valid[i>>3] >> (i & 7) & 1)
			}
			rows[n] = values.Offsets[next]
		}
		return column.Packed{Data: values.Data, Offsets: rows}
	}
	for i := range n {
		bit := int32(valid[i>>3] >> (i & 7) & 1)
		rows[i] = next | (bit - 1)
		next += bit
	}
	spaced := column.Packed{Width: values.Width}
	spaced.AppendRows(&values, rows[:n])
	return spaced
}

// asDictionary wraps a batch of indexes. From the chunk's first NULL on, that is one more entry, at the end.
func (l *leafReader) asDictionary(b *binding, n int) arrow.Array {
	null := l.dictionary.Len()
	if l.entries == nil && len(l.indexes) == n {
		l.entries = b.convert(l.dictionary).Array(b.arrow, nil)
	} else if l.entries == nil || len(l.indexes) < n && l.entries.Len() == null {
		valid, entries := bytes.Repeat([]byte{0xFF}, null/8+1), b.convert(l.dictionary)
		valid[null/8] >>= 8 - null%8
		entries.Append(make([]byte, entries.Width))
		l.entries = entries.Array(b.arrow, valid)
	}
	if len(l.indexes) == n {
		return column.NewDictionary(l.indexes, l.entries)
	}
	dense, spaced, next := append(l.indexes, 0), column.Sized(l.spaced, n), 0
	maxLevel := l.leaf.def
	for i, def := range l.def {
		present := int32(column.Bit(def == maxLevel))
		spaced[i], next = dense[next]&-present|int32(null)&(present-1), next+int(present)
	}
	l.spaced = spaced
	return column.NewDictionary(spaced, l.entries)
}
