package parquet

import (
	"slices"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"dredge/lakefmt/column"
	"dredge/lakefmt/schema"
)

// storable reports whether a type has a place in a file. Delta never stores void.
func storable(t schema.Type) bool {
	switch t.Kind {
	case schema.Struct:
		return slices.ContainsFunc(t.Fields, func(f schema.Field) bool { return storable(f.Type) })
	case schema.Array, schema.Map:
		return !t.Contains(schema.Void)
	default:
		return t.Kind != schema.Void
	}
}

func groupElement(name string, repetition format.FieldRepetitionType, fields []schema.Field) []format.SchemaElement {
	elements := []format.SchemaElement{{Name: name, RepetitionType: thrift.New(repetition), NumChildren: thrift.New[int32](0)}}
	for _, f := range fields {
		if storable(f.Type) {
			elements = append(elements, elementsOf(f)...)
			elements[0].NumChildren.V++
		}
	}
	return elements
}

// elementsOf spells a field as Spark does, with timestamps as microseconds.
func elementsOf(f schema.Field) []format.SchemaElement {
	e := format.SchemaElement{Name: f.Stored(), FieldID: f.ID, RepetitionType: thrift.New(format.Required)}
	if f.Nullable {
		e.RepetitionType.V = format.Optional
	}
	annotate := func(logical format.LogicalTypeValue, converted deprecated.ConvertedType) {
		e.LogicalType.Value, e.ConvertedType = logical, thrift.New(converted)
	}
	var below []format.SchemaElement
	switch t := f.Type; t.Kind {
	case schema.Struct, schema.Variant:
		group := groupElement("", format.Required, t.Fields)
		e.NumChildren, below = group[0].NumChildren, group[1:]
	case schema.Array:
		annotate(&format.ListType{}, deprecated.List)
		e.NumChildren, below = thrift.New[int32](1), groupElement("list", format.Repeated, t.Fields)
	case schema.Map:
		annotate(&format.MapType{}, deprecated.Map)
		e.NumChildren, below = thrift.New[int32](1), groupElement("key_value", format.Repeated, t.Fields)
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
