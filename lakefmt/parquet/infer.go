package parquet

import (
	"fmt"

	"github.com/parquet-go/parquet-go/format"

	"dredge/internal/fault"
	"dredge/lakefmt/schema"
)

// Schema is the Delta type that reads the whole file, with every field nullable.
func (f *File) Schema() (schema.Type, error) {
	t, err := inferStruct(f.root)
	if err != nil {
		return t, fmt.Errorf("%s: %w", f.name, err)
	}
	return t, nil
}

func inferStruct(n *node) (schema.Type, error) {
	t := schema.StructOf()
	for _, child := range n.children {
		if t.Index(child.Name) >= 0 {
			return t, fault.Unsupported.New("column %s appears twice, in some letter case", child)
		}
		childType, err := infer(child, false)
		if err != nil {
			return t, err
		}
		t.Fields = append(t.Fields, schema.Optional(child.Name, childType))
	}
	return t, nil
}

func infer(n *node, isElement bool) (t schema.Type, err error) {
	if l, ok := n.asList(isElement); ok {
		var items [2]schema.Type
		for i, item := range l.items {
			if items[i], err = infer(item, item == l.repeated); err != nil {
				return t, err
			}
		}
		if l.isMap {
			return schema.MapOf(items[0], items[1], true), nil
		}
		return schema.ArrayOf(items[0], true), nil
	}
	if n.isLeaf() {
		return n.leafType()
	}
	if _, ok := n.annotation().(*format.VariantType); ok {
		return schema.Of(schema.Variant), nil
	}
	return inferStruct(n)
}

var physicalKinds = [...]schema.Kind{
	format.Boolean: schema.Boolean, format.Int32: schema.Integer, format.Int64: schema.Long, format.Int96: schema.Timestamp,
	format.Float: schema.Float, format.Double: schema.Double, format.ByteArray: schema.Binary, format.FixedLenByteArray: schema.Binary,
}

// leafType is the narrowest Delta type that holds a leaf's values.
func (n *node) leafType() (schema.Type, error) {
	kind := physicalKinds[n.Type.V]
	switch a := n.annotation().(type) {
	case *format.NullType:
		kind = schema.Void
	case *format.StringType, *format.EnumType, *format.JsonType:
		kind = schema.String
	case *format.DateType:
		kind = schema.Date
	case *format.TimestampType:
		if kind = schema.TimestampNTZ; a.IsAdjustedToUTC {
			kind = schema.Timestamp
		}
	case *format.DecimalType:
		return schema.ParsePrimitive(schema.DecimalOf(a.Precision, a.Scale).String())
	case *format.IntType:
		bits := int(a.BitWidth)
		if !a.IsSigned {
			bits *= 2
		}
		switch {
		case bits > 64:
			return schema.DecimalOf(20, 0), nil
		case bits > 32:
			kind = schema.Long
		case bits == 16:
			kind = schema.Short
		case bits == 8:
			kind = schema.Byte
		}
	case *format.TimeType:
		return schema.Type{}, fault.Unsupported.New("column %s is a time of day, which Delta has no type for", n)
	case *format.Float16Type:
		return schema.Type{}, fault.Unsupported.New("column %s is a 16-bit float, which Delta has no type for", n)
	}
	return schema.Of(kind), nil
}
