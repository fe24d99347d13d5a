package parquet

import (
	"bytes"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/parquet-go/parquet-go/format"

	"dredge/internal/fault"
	"dredge/lakefmt/column"
	"dredge/lakefmt/schema"
)

// A columnEncoder shreds the arrays of one column into the levels and values
// of its leaves, for one row group.
type columnEncoder struct {
	t        schema.Type
	node     *node
	leaf     *leafEncoder
	children []*columnEncoder // nil for a field that is not stored
}

func newColumnEncoder(t schema.Type, n *node, codec format.CompressionCodec) (e *columnEncoder, err error) {
	e = &columnEncoder{t: t, node: n, children: make([]*columnEncoder, len(t.Fields))}
	if n.isLeaf() {
		e.leaf, err = newLeafEncoder(t, n, codec)
		return e, err
	}
	nodes := n.children
	if t.Kind == schema.Array || t.Kind == schema.Map {
		nodes = nodes[0].children
	}
	for i, f := range t.Fields {
		if storesChild(t, f) && err == nil {
			e.children[i], err = newColumnEncoder(f.Type, nodes[0], codec)
			nodes = nodes[1:]
		}
	}
	return e, err
}

// entries are the levels of some rows, as far as they have been shredded.
type entries struct {
	rep, def []uint8
	// rows gives each entry's row in the array at hand, or -1 where an ancestor
	// was NULL or empty, which settled the entry's levels.
	rows []int32
}

func (e *columnEncoder) append(a arrow.Array) error {
	if e.leaf != nil {
		return e.leaf.appendColumn(a)
	}
	return e.shred(a, entries{rep: make([]uint8, a.Len()), def: make([]uint8, a.Len()), rows: column.All(a.Len())})
}

func (e *columnEncoder) shred(a arrow.Array, in entries) error {
	if valid := column.ValidityOf(a); e.node.RepetitionType.V == format.Optional || valid != nil {
		in = entries{in.rep, bytes.Clone(in.def), slices.Clone(in.rows)}
		for i, row := range in.rows {
			switch {
			case row < 0:
			case valid.Valid(int(row)):
				in.def[i] = e.node.def
			case e.node.RepetitionType.V == format.Required:
				return errRequired(e.node)
			default:
				in.rows[i] = -1
			}
		}
	}
	if e.leaf != nil {
		return e.leaf.appendEntries(a, in)
	}
	if e.t.Kind == schema.Array || e.t.Kind == schema.Map {
		in = in.expand(column.Offsets(a), e.node.children[0])
	}
	for i, child := range column.Children(a) {
		if e.children[i] != nil {
			if err := e.children[i].shred(child, in); err != nil {
				return err
			}
		}
	}
	return nil
}

func errRequired(n *node) error { return fault.Invalid.New("column %s cannot be NULL", n) }

// expand gives each element of each list an entry.
func (in entries) expand(offsets []int32, repeated *node) (out entries) {
	for i, row := range in.rows {
		if row < 0 || offsets[row] == offsets[row+1] {
			out = entries{append(out.rep, in.rep[i]), append(out.def, in.def[i]), append(out.rows, -1)}
			continue
		}
		rep := in.rep[i]
		for element := offsets[row]; element < offsets[row+1]; element++ {
			out = entries{append(out.rep, rep), append(out.def, repeated.def), append(out.rows, element)}
			rep = repeated.rep
		}
	}
	return out
}

func (e *columnEncoder) eachLeaf(visit func(*leafEncoder)) {
	if e.leaf != nil {
		visit(e.leaf)
	}
	for _, child := range e.children {
		if child != nil {
			child.eachLeaf(visit)
		}
	}
}

func (e *columnEncoder) size() (total int) {
	e.eachLeaf(func(l *leafEncoder) { total += l.size() })
	return total
}

func (e *columnEncoder) finish() (chunks []*chunkBuilder, err error) {
	e.eachLeaf(func(l *leafEncoder) {
		if err == nil {
			chunks, err = append(chunks, l.out), l.finish()
		}
	})
	return chunks, err
}
