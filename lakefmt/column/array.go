// Package column holds values in memory: Arrow arrays for many, Go values for one.
//
// Arrays live on Go's heap, so nobody retains or releases them, and they never
// have an offset. A flat column may be an *array.Dictionary with int32
// indexes; its NULL is then an entry of the dictionary, and the indexes have
// no validity bitmap.
//
// One value is nil, bool, int64 (integers, days of a date, microseconds of a
// timestamp), float64, decimal128.Num (unscaled), string (binaries too), or
// []any: the elements of an array, the fields of a struct or variant, or the
// alternating keys and values of a map.
package column

import (
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"dredge/lakefmt/schema"
)

var flatTypes = [...]arrow.DataType{
	schema.Void:         arrow.Null,
	schema.Boolean:      arrow.FixedWidthTypes.Boolean,
	schema.Byte:         arrow.PrimitiveTypes.Int8,
	schema.Short:        arrow.PrimitiveTypes.Int16,
	schema.Integer:      arrow.PrimitiveTypes.Int32,
	schema.Long:         arrow.PrimitiveTypes.Int64,
	schema.Float:        arrow.PrimitiveTypes.Float32,
	schema.Double:       arrow.PrimitiveTypes.Float64,
	schema.String:       arrow.BinaryTypes.String,
	schema.Binary:       arrow.BinaryTypes.Binary,
	schema.Date:         arrow.FixedWidthTypes.Date32,
	schema.Timestamp:    arrow.FixedWidthTypes.Timestamp_us,
	schema.TimestampNTZ: &arrow.TimestampType{Unit: arrow.Microsecond},
}

// ArrowType is the Arrow type of arrays that hold t.
func ArrowType(t schema.Type) arrow.DataType {
	if t.Precision == schema.Int96 {
		return &arrow.FixedSizeBinaryType{ByteWidth: 12}
	}
	switch t.Kind {
	case schema.Decimal:
		return &arrow.Decimal128Type{Precision: t.Precision, Scale: t.Scale}
	case schema.Array:
		return arrow.ListOf(ArrowType(t.Fields[0].Type))
	case schema.Map:
		return arrow.MapOf(ArrowType(t.Fields[0].Type), ArrowType(t.Fields[1].Type))
	case schema.Struct, schema.Variant:
		fields := make([]arrow.Field, len(t.Fields))
		for i, f := range t.Fields {
			fields[i] = arrow.Field{Name: f.Name, Type: ArrowType(f.Type), Nullable: true}
		}
		return arrow.StructOf(fields...)
	default:
		return flatTypes[t.Kind]
	}
}

// Recast views a slice's memory as another fixed-size type.
func Recast[To, From any](from []From) []To {
	var to To
	var one From
	size := len(from) * int(unsafe.Sizeof(one)) / int(unsafe.Sizeof(to))
	if size == 0 {
		return nil
	}
	return unsafe.Slice((*To)(unsafe.Pointer(unsafe.SliceData(from))), size)
}

// Text views bytes as a string. The bytes must not change while it is in use.
func Text(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

// Sized returns buf with length n and unspecified contents, reusing its memory if it can.
func Sized[T any](buf []T, n int) []T {
	if cap(buf) < n {
		return make([]T, n, n+n/8)
	}
	return buf[:n]
}

// Extended returns buf with n more items of unspecified contents. It doubles
// where append would add a quarter, and so copy a large buffer five times over.
func Extended[T any](buf []T, n int) []T {
	if n > cap(buf)-len(buf) {
		buf = append(make([]T, 0, max(2*cap(buf), len(buf)+n)), buf...)
	}
	return buf[:len(buf)+n]
}

// A Validity is an Arrow validity bitmap. Nil means that nothing is NULL.
type Validity []byte

// NewValidity returns a bitmap of n NULLs.
func NewValidity(n int) Validity { return make(Validity, (n+7)/8) }

// Valid reports whether row i is not NULL.
func (v Validity) Valid(i int) bool { return v == nil || v[i>>3]&(1<<(i&7)) != 0 }

// Set marks row i as not NULL.
func (v Validity) Set(i int) { v[i>>3] |= 1 << (i & 7) }

// ValidityOf returns the bitmap of an array that is not a dictionary.
func ValidityOf(a arrow.Array) Validity {
	switch {
	case a.NullN() == 0:
		return nil
	case a.DataType().ID() == arrow.NULL:
		return NewValidity(a.Len())
	default:
		return a.NullBitmapBytes()
	}
}

// Both returns the rows that are valid in a and in b.
func Both(a, b Validity) Validity {
	if a == nil {
		return b
	} else if b == nil {
		return a
	}
	both := make(Validity, min(len(a), len(b)))
	for i := range both {
		both[i] = a[i] & b[i]
	}
	return both
}

func assemble(t arrow.DataType, n int, valid Validity, children []arrow.Array, buffers ...[]byte) arrow.Array {
	if t.ID() == arrow.NULL {
		return array.NewNull(n)
	}
	all := make([]*memory.Buffer, 1, 3)
	nulls := 0
	if valid != nil {
		if nulls = n - bitutil.CountSetBits(valid, 0, n); nulls > 0 {
			all[0] = memory.NewBufferBytes(valid)
		}
	}
	for _, b := range buffers {
		all = append(all, memory.NewBufferBytes(b))
	}
	data := make([]arrow.ArrayData, len(children))
	for i, child := range children {
		data[i] = child.Data()
	}
	return array.MakeFromData(array.NewData(t, n, all, data, nulls, 0))
}

// NewFixed wraps values of a fixed-width type other than boolean.
func NewFixed[T any](t arrow.DataType, values []T, valid Validity) arrow.Array {
	data := Recast[byte](values)
	return assemble(t, len(data)/t.(arrow.FixedWidthDataType).Bytes(), valid, nil, data)
}

// NewBools wraps n booleans given as a bitmap.
func NewBools(n int, bits []byte, valid Validity) arrow.Array {
	return assemble(arrow.FixedWidthTypes.Boolean, n, valid, nil, bits)
}

// NewBytes wraps strings or binaries.
func NewBytes(t arrow.DataType, values Packed, valid Validity) arrow.Array {
	if len(values.Offsets) == 0 {
		values.Offsets = []int32{0}
	}
	return assemble(t, len(values.Offsets)-1, valid, nil, Recast[byte](values.Offsets), values.Data)
}

// NewStruct wraps n structs.
func NewStruct(t arrow.DataType, n int, valid Validity, fields []arrow.Array) arrow.Array {
	return assemble(t, n, valid, fields)
}

// NewList wraps arrays, given their elements, or maps, given their keys and values.
func NewList(t arrow.DataType, offsets []int32, valid Validity, children []arrow.Array) arrow.Array {
	if m, ok := t.(*arrow.MapType); ok {
		children = []arrow.Array{NewStruct(m.Elem(), children[0].Len(), nil, children)}
	}
	return assemble(t, len(offsets)-1, valid, children, Recast[byte](offsets))
}

// NewDictionary wraps indexes into a flat array of entries.
func NewDictionary(indexes []int32, entries arrow.Array) arrow.Array {
	t := &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int32, ValueType: entries.DataType()}
	return array.NewDictionaryArray(t, NewFixed(t.IndexType, indexes, nil), entries)
}

// Entries splits a dictionary array. The entries keep their identity from
// batch to batch, so work done on them can be remembered.
func Entries(a arrow.Array) (indexes []int32, entries arrow.ArrayData, ok bool) {
	d, ok := a.(*array.Dictionary)
	if !ok {
		return nil, nil, false
	}
	return Fixed[int32](d.Indices()), d.Data().Dictionary(), true
}

// Fixed views the values of a fixed-width array other than boolean.
func Fixed[T any](a arrow.Array) []T {
	if a.Len() == 0 {
		return nil
	}
	return Recast[T](a.Data().Buffers()[1].Bytes()[:a.Len()*a.DataType().(arrow.FixedWidthDataType).Bytes()])
}

// Offsets views the offsets of a string, binary, array or map column.
func Offsets(a arrow.Array) []int32 {
	if a.Len() == 0 {
		return []int32{0}
	}
	return Recast[int32](a.Data().Buffers()[1].Bytes())[:a.Len()+1]
}

// Children returns a struct's fields, an array's elements, or a map's keys and values.
func Children(a arrow.Array) []arrow.Array {
	switch a := a.(type) {
	case *array.Map:
		return []arrow.Array{a.Keys(), a.Items()}
	case *array.List:
		return []arrow.Array{a.ListValues()}
	case *array.Struct:
		fields := make([]arrow.Array, a.NumField())
		for i := range fields {
			fields[i] = a.Field(i)
		}
		return fields
	default:
		return nil
	}
}
