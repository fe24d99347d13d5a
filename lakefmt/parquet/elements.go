package parquet

import (
	"slices"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"dredge/lakefmt/column"
	"dredge/lakefmt/schema"
)

// storable reports whether a column has a place in a file. Void has none, nor has a struct without fields.
func storable(t schema.Type) bool {
	if t.Kind == schema.Struct {
		return slices.ContainsFunc(t.Fields, func(f schema.Field) bool { return f.Type.Kind == schema.Void || storable(f.Type) })
	}
	isUnstorable := func(f schema.Field) bool { return f.Type.Kind != schema.Void && !storable(f.Type) }
	return t.Kind != schema.Void && !slices.ContainsFunc(t.Fields, isUnstorable)
}

// storesChild reports whether a file has a node for a child of a nested type. Delta leaves void
// out, but where nothing else would say what is NULL or empty, a leaf without values does.
func storesChild(parent schema.Type, child schema.Field) bool {
	if child.Type.Kind != schema.Void {
		return storable(child.Type)
	}
	return parent.Kind != schema.Struct || !slices.ContainsFunc(parent.Fields, func(f schema.Field) bool { return storable(f.Type) })
}

func groupElement(name string, repetition format.FieldRepetitionType, t schema.Type) []format.SchemaElement {
	elements := []format.SchemaElement{{Name: name, RepetitionType: thrift.New(repetition), NumChildren: thrift.New[int32](0)}}
	for _, f := range t.Fields {
		if storesChild(t, f) {
			elements = append(elements, elementsOf(f)...)
			elements[0].NumChildren.V++
		}
	}
	return elements
}

// elementsOf spells a field as Spark does, with timestamps as microseconds.
func elementsOf(f schema.Field) []format.SchemaElement {
	e := format.SchemaElement{Name: f.Stored(), FieldID: f.ID, RepetitionType: thrift.New(format.Required)}
	if f.Nullable || f.Type.Kind == schema.Void {
		e.RepetitionType.V = format.Optional
	}
	annotate := func(logical format.LogicalTypeValue, converted deprecated.ConvertedType) {
		e.LogicalType.Value, e.ConvertedType = logical, thrift.New(converted)
	}
	var below []format.SchemaElement
	switch t := f.Type; t.Kind {
	case schema.Struct, schema.Variant:
		group := groupElement("", format.Required, t)
		e.NumChildren, below = group[0].NumChildren, group[1:]
	case schema.Array:
		annotate(&format.ListType{}, deprecated.List)
		e.NumChildren, below = thrift.New[int32](1), groupElement("list", format.Repeated, t)
	case schema.Map:
		annotate(&format.MapType{}, deprecated.Map)
		e.NumChildren, below = thrift.New[int32](1), groupElement("key_value", format.Repeated, t)
	case schema.Void:
		e.Type.Set(format.Int32)
		e.LogicalType.Value = &format.NullType{}
	case schema.Byte, schema.Short:
		e.Type.Set(format.Int32)
		annotate(&format.IntType{BitWidth: int8(column.IntBits(t.Kind)), IsSigned: true}, deprecated.Int8+deprecated.ConvertedType(t.Kind-schema.Byte))
	case schema.Date:
		e.Type.Set(format.Int32)
		annotate(&format.DateType{}, deprecated.Date)
	case schema.Timestamp, schema.TimestampNTZ:
		e.Type.Set(format.Int64)
		zoned := t.Kind == schema.Timestamp
		annotate(&format.TimestampType{IsAdjustedToUTC: zoned, Unit: format.TimeUnit{Value: &format.MicroSeconds{}}}, deprecated.TimestampMicros)
		switch e.ConvertedType.Valid = zoned && t.Precision == 0; t.Precision {
		case schema.Nanoseconds:
			e.LogicalType.Value.(*format.TimestampType).Unit.Value = &format.NanoSeconds{}
		case schema.Int96:
			e.Type.V, e.LogicalType.Value = format.Int96, nil
		}
	case schema.String:
		e.Type.Set(format.ByteArray)
		annotate(&format.StringType{}, deprecated.UTF8)
	case schema.Decimal:
		annotate(&format.DecimalType{Precision: t.Precision, Scale: t.Scale}, deprecated.Decimal)
		e.Precision, e.Scale = thrift.New(t.Precision), thrift.New(t.Scale)
		switch {
		case t.Precision <= 9:
			e.Type.Set(format.Int32)
		case t.Precision <= 18:
			e.Type.Set(format.Int64)
		default:
			e.Type.Set(format.FixedLenByteArray)
			e.TypeLength.Set(int32(column.PowerOfTen(t.Precision).BitLen()/8 + 1))
		}
	default:
		e.Type.Set(format.Type(slices.Index(physicalKinds[:], t.Kind)))
	}
	return append([]format.SchemaElement{e}, below...)
}
