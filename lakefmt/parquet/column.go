package parquet

import (
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/parquet-go/parquet-go/format"

	"dredge/internal/fault"
	"dredge/lakefmt/column"
	"dredge/lakefmt/schema"
)

// A Column is a table's column, or a struct field within one, matched to what
// one file stores. What the file lacks reads as NULL.
type Column struct {
	file   *File
	field  schema.Field
	root   *binding
	leaves []*node // the leaves to read, which bindings refer to by position
	// byPresence is set if the leaves that hold values do not spell all of the column's
	// shape: which structs are NULL, or how many items an array or a map has.
	byPresence bool
}

// A binding matches one type to one node.
type binding struct {
	t     schema.Type
	arrow arrow.DataType
	node  *node // nil if the file lacks it
	// repeated is the node that repeats, for an array or a map.
	repeated *node
	children []*binding
	// leaf is the position of a leaf at or below node. Its levels give the shape.
	leaf    int
	convert conversion
	// rebases is set if convert takes the values out of a legacy calendar.
	rebases bool
}

// Column finds a field in the file: by field id if asked, or else by name.
func (f *File) Column(path schema.Path, byID bool) (*Column, error) {
	n := f.root
	for _, field := range path {
		if n != nil {
			n = n.child(field, byID)
		}
	}
	c := &Column{file: f, field: path.Last()}
	var err error
	if n != nil && n.parent.rep > 0 {
		err = fault.Corrupt.New("column %s is repeated, and the table's is not", n.parent)
	} else {
		c.root, err = c.bind(path.Last().Type, n, false, byID)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", f.name, err)
	}
	return c, nil
}

// Stored reports whether the file holds the column at all.
func (c *Column) Stored() bool { return c.root.node != nil }

func (c *Column) bind(t schema.Type, n *node, isElement, byID bool) (*binding, error) {
	b := &binding{t: t, arrow: column.ArrowType(t), leaf: len(c.leaves)}
	if n == nil {
		return b, nil
	}
	l, isList := n.asList(isElement)
	_, alwaysNull := n.annotation().(*format.NullType)
	if t.Kind == schema.Void && alwaysNull && n.isLeaf() {
		// It holds no value, but its levels tell an empty array from a NULL one.
		c.leaves = append(c.leaves, n)
	}
	if t.Kind == schema.Void || alwaysNull && !isList {
		return b, nil
	}
	b.node, b.repeated = n, l.repeated
	var children []*node
	switch {
	case !t.Kind.IsNested() && !isList && n.isLeaf():
		c.leaves = append(c.leaves, n)
		return b, b.setConversion(c.file)
	case isList && len(l.items) == len(t.Fields) && (t.Kind == schema.Array || t.Kind == schema.Map):
		children = l.items
	case !isList && !n.isLeaf() && (t.Kind == schema.Struct || t.Kind == schema.Variant):
		if t.Kind == schema.Variant && n.child(schema.Field{Name: "typed_value"}, false) != nil {
			return nil, fault.Unsupported.New("column %s is a shredded variant, which is not supported", n)
		}
		for _, field := range t.Fields {
			children = append(children, n.child(field, byID))
		}
	default:
		return nil, fault.Corrupt.New("column %s does not have the shape of %s", n, t)
	}
	for i, child := range children {
		bound, err := c.bind(t.Fields[i].Type, child, isList && child == l.repeated, byID)
		if err != nil {
			return nil, err
		}
		if isList && bound.leaf == len(c.leaves) {
			c.byPresence = true
		}
		b.children = append(b.children, bound)
	}
	if b.leaf == len(c.leaves) {
		c.leaves, c.byPresence = append(c.leaves, n.firstLeaf()), true
	}
	return b, nil
}

func (b *binding) setConversion(f *File) (err error) {
	b.convert, err = conversionTo(b.t, b.node)
	if err != nil || !b.t.Kind.IsTime() {
		return err
	}
	if rebased := f.Calendar().rebased(b.t, b.node, b.convert); rebased != nil {
		b.convert, b.rebases = rebased, true
	}
	return nil
}

// flat returns the leaf of a column that is neither nested nor missing.
func (c *Column) flat() *node {
	if c.root.convert == nil {
		return nil
	}
	return c.root.node
}
