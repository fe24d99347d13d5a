package parquet

import (
	"slices"
	"strings"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"

	"dredge/internal/fault"
	"dredge/lakefmt/schema"
)

// maxTreeDepth keeps levels within a byte: a list takes two nodes.
const maxTreeDepth = 2*schema.MaxDepth + 2

// A node is one element of a file's schema.
type node struct {
	format.SchemaElement
	parent   *node
	children []*node
	// def and rep are the levels of an entry in which this node is present.
	def, rep uint8

	// The rest describes a leaf.
	index int // among the file's leaves
	width int // of a value in memory; zero for a byte array
	order order
}

// buildTree links the schema's depth-first list of elements.
func buildTree(elements []format.SchemaElement) (root *node, leaves []*node, err error) {
	nodes, next := make([]node, len(elements)), 0
	var build func(parent *node, depth int) (*node, error)
	build = func(parent *node, depth int) (*node, error) {
		if next == len(elements) {
			return nil, fault.Corrupt.New("the schema ends early")
		}
		if depth > maxTreeDepth {
			return nil, fault.Limit.New("the schema nests more than %d levels", maxTreeDepth)
		}
		n := &nodes[next]
		*n = node{SchemaElement: elements[next], parent: parent}
		next++
		if parent != nil {
			n.def, n.rep = parent.def, parent.rep
			if n.RepetitionType.V != format.Required {
				n.def++
			}
			if n.repeated() {
				n.rep++
			}
			if n.NumChildren.V == 0 {
				n.index, leaves = len(leaves), append(leaves, n)
				return n, n.describeLeaf()
			}
		}
		for range n.NumChildren.V {
			child, err := build(n, depth+1)
			if err != nil {
				return nil, err
			}
			n.children = append(n.children, child)
		}
		if parent != nil && n.isLeaf() {
			return nil, fault.Corrupt.New("column %s has a negative number of children", n)
		}
		return n, nil
	}
	root, err = build(nil, 0)
	return root, leaves, err
}

func (n *node) describeLeaf() error {
	switch n.Type.V {
	case format.Boolean:
		n.width = 1
	case format.Int32, format.Float:
		n.width = 4
	case format.Int64, format.Double:
		n.width = 8
	case format.Int96:
		n.width = 12
	case format.FixedLenByteArray:
		n.width = int(n.TypeLength.V)
	}
	if !n.Type.Valid || n.Type.V != format.ByteArray && n.width <= 0 {
		return fault.Corrupt.New("column %s has no valid type", n)
	}
	n.order = orderOf(n)
	return nil
}

func (n *node) isLeaf() bool   { return len(n.children) == 0 }
func (n *node) repeated() bool { return n.RepetitionType.V == format.Repeated }

func (n *node) path() []string {
	if n.parent == nil {
		return nil
	}
	return append(n.parent.path(), n.Name)
}

func (n *node) String() string { return strings.Join(n.path(), ".") }

func (n *node) firstLeaf() *node {
	for !n.isLeaf() {
		n = n.children[0]
	}
	return n
}

// child finds the child that stores a field: by id, or else by name, where an
// exact match beats one in another letter case.
func (n *node) child(f schema.Field, byID bool) *node {
	var at int
	if name := f.Stored(); byID && f.ID != 0 {
		at = slices.IndexFunc(n.children, func(c *node) bool { return c.FieldID == f.ID })
	} else if at = slices.IndexFunc(n.children, func(c *node) bool { return c.Name == name }); at < 0 {
		at = slices.IndexFunc(n.children, func(c *node) bool { return strings.EqualFold(c.Name, name) })
	}
	if at < 0 {
		return nil
	}
	return n.children[at]
}

// A list is how a file spells an array or a map: the repeated node, and the
// nodes of the element, or of the key and value.
type list struct {
	repeated *node
	items    []*node
	isMap    bool
}

// asList applies the backward-compatibility rules of Parquet's LogicalTypes.md.
// A repeated node that is the element of its own list is no list again.
func (n *node) asList(isElement bool) (list, bool) {
	if n.repeated() && !isElement {
		return list{repeated: n, items: []*node{n}}, true
	}
	if len(n.children) != 1 || !n.children[0].repeated() {
		return list{}, false
	}
	repeated := n.children[0]
	switch n.annotation().(type) {
	case *format.MapType:
		return list{repeated, repeated.children, len(repeated.children) == 2}, len(repeated.children) == 1 || len(repeated.children) == 2
	case *format.ListType:
		if len(repeated.children) != 1 || repeated.children[0].repeated() || repeated.Name == "array" || repeated.Name == n.Name+"_tuple" {
			return list{repeated: repeated, items: []*node{repeated}}, true
		}
		return list{repeated: repeated, items: repeated.children}, true
	default:
		return list{}, false
	}
}

// annotation is the node's logical type, from either of Parquet's two spellings.
func (n *node) annotation() format.LogicalTypeValue {
	if n.LogicalType.Value != nil || !n.ConvertedType.Valid {
		return n.LogicalType.Value
	}
	switch c := n.ConvertedType.V; c {
	case deprecated.UTF8, deprecated.Enum, deprecated.Json:
		return &format.StringType{}
	case deprecated.Map, deprecated.MapKeyValue:
		return &format.MapType{}
	case deprecated.List:
		return &format.ListType{}
	case deprecated.Decimal:
		return &format.DecimalType{Precision: n.Precision.V, Scale: n.Scale.V}
	case deprecated.Date:
		return &format.DateType{}
	case deprecated.TimeMillis, deprecated.TimeMicros:
		return &format.TimeType{}
	case deprecated.TimestampMillis:
		return &format.TimestampType{IsAdjustedToUTC: true, Unit: format.TimeUnit{Value: &format.MilliSeconds{}}}
	case deprecated.TimestampMicros:
		return &format.TimestampType{IsAdjustedToUTC: true, Unit: format.TimeUnit{Value: &format.MicroSeconds{}}}
	case deprecated.Uint8, deprecated.Uint16, deprecated.Uint32, deprecated.Uint64:
		return &format.IntType{BitWidth: 8 << (c - deprecated.Uint8)}
	case deprecated.Int8, deprecated.Int16, deprecated.Int32, deprecated.Int64:
		return &format.IntType{BitWidth: 8 << (c - deprecated.Int8), IsSigned: true}
	default:
		return &format.BsonType{}
	}
}
