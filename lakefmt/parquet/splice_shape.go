package parquet

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/parquet-go/parquet-go/format"

	"dredge/lakefmt/column"
	"dredge/lakefmt/schema"
)

// A shape is the schema of a spliced file and the source of each of its parts.
type shape struct {
	elements []format.SchemaElement
	parts    []part
	changed  bool
}

// A part is a leaf to splice, or a column to encode at a position in the new file.
type part struct {
	leaf     *node
	put      *NewColumn
	position int
}

// StoresOnly reports whether every leaf of the file belongs to one of the fields.
func (f *File) StoresOnly(fields []schema.Field, byID bool) (bool, error) {
	s, err := f.reshape(Edit{Only: fields, ByID: byID})
	return !s.changed, err
}

func (f *File) reshape(edit Edit) (shape, error) {
	wanted, put, err := f.wantedLeaves(edit)
	if err != nil {
		return shape{}, err
	}
	s := shape{elements: []format.SchemaElement{f.root.SchemaElement}, changed: len(put) > 0 || slices.Contains(wanted, false)}
	columns := 0
	add := func(i int) {
		s.elements, s.parts = append(s.elements, elementsOf(put[i].Field)...), append(s.parts, part{put: &put[i], position: columns})
		columns++
	}
	placed := make([]bool, len(put))
	for _, n := range f.root.children {
		if i := slices.IndexFunc(put, func(c NewColumn) bool { return f.root.child(c.Field, edit.ByID) == n }); i >= 0 {
			add(i)
			placed[i] = true
		} else if s.keep(n, wanted) {
			columns++
		}
	}
	for i := range put {
		if !placed[i] {
			add(i)
		}
	}
	s.elements[0].NumChildren.Set(int32(columns))
	return s, nil
}

// keep adds a node with its wanted leaves, and reports whether it has any.
func (s *shape) keep(n *node, wanted []bool) bool {
	at, children := len(s.elements), int32(0)
	s.elements = append(s.elements, n.SchemaElement)
	for _, child := range n.children {
		children += int32(column.Bit(s.keep(child, wanted)))
	}
	switch {
	case children > 0:
		s.elements[at].NumChildren.Set(children)
	case n.isLeaf() && wanted[n.index]:
		s.parts = append(s.parts, part{leaf: n})
	default:
		s.elements = s.elements[:at]
	}
	return len(s.elements) > at
}

// wantedLeaves marks the leaves that Edit.Only keeps, and returns the columns to encode.
func (f *File) wantedLeaves(edit Edit) (wanted []bool, put []NewColumn, err error) {
	wanted, put = slices.Repeat([]bool{edit.Only == nil}, len(f.leaves)), slices.Clone(edit.Put)
	var spare *Column
	for _, field := range edit.Only {
		if slices.ContainsFunc(edit.Put, func(c NewColumn) bool { return c.Field.Stored() == field.Stored() }) || !storable(field.Type) {
			continue
		}
		c, err := f.Column(schema.Path{field}, edit.ByID)
		if err != nil {
			return nil, nil, err
		}
		if spare = c; c.byPresence {
			// No leaf that stays would say what is NULL or empty, so the column is encoded anew.
			exact, err := f.Column(schema.Path{f.Exact(field, edit.ByID)}, edit.ByID)
			if err != nil {
				return nil, nil, err
			}
			put = append(put, NewColumn{exact.field, exact.Kept(edit.Drop)})
			continue
		}
		for _, leaf := range c.leaves {
			wanted[leaf.index] = true
		}
	}
	if len(put) == 0 && spare != nil && !slices.Contains(wanted, true) {
		// A file needs a column to have rows.
		put = append(put, NewColumn{spare.field, spare.Kept(edit.Drop)})
	}
	return wanted, put, nil
}

// Kept supplies the column's own values in the rows that are not dropped.
func (c *Column) Kept(drop Rows) func(group int, emit func(arrow.Array) error) error {
	return func(group int, emit func(arrow.Array) error) error {
		r := c.Reader(group)
		defer r.Close()
		return c.file.EachKept(group, drop, func(batch Group, kept []int32) error {
			values, err := r.Read(batch.First-c.file.groups[group].First, batch.Rows)
			if err != nil {
				return err
			}
			return emit(column.View(values, kept))
		})
	}
}

// EachKept cuts a row group into batches, and visits those that keep a row
// with the positions of those rows in the batch.
func (f *File) EachKept(group int, drop Rows, visit func(batch Group, kept []int32) error) error {
	var kept []int32
	g := f.groups[group]
	for at := 0; at < g.Rows; at += column.BatchRows {
		batch := Group{First: g.First + at, Rows: min(column.BatchRows, g.Rows-at)}
		if kept = drop.Others(kept[:0], batch); len(kept) > 0 {
			if err := visit(batch, kept); err != nil {
				return err
			}
		}
	}
	return nil
}
