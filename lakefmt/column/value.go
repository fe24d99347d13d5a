package column

import (
	"cmp"
	"math"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
)

// MicrosPerDay converts between dates and timestamps.
const MicrosPerDay = 86_400_000_000

// Value copies row i out of an array, in the form that the package comment gives.
func Value(a arrow.Array, i int) any {
	if a.IsNull(i) {
		return nil
	}
	switch a := a.(type) {
	case *array.Dictionary:
		return Value(a.Dictionary(), a.GetValueIndex(i))
	case *array.String:
		return strings.Clone(a.Value(i))
	case *array.Binary:
		return string(a.Value(i))
	case *array.Boolean:
		return a.Value(i)
	case *array.Int8:
		return int64(a.Value(i))
	case *array.Int16:
		return int64(a.Value(i))
	case *array.Int32:
		return int64(a.Value(i))
	case *array.Int64:
		return a.Value(i)
	case *array.Date32:
		return int64(a.Value(i))
	case *array.Timestamp:
		return int64(a.Value(i))
	case *array.Float32:
		return float64(a.Value(i))
	case *array.Float64:
		return a.Value(i)
	case *array.Decimal128:
		return a.Value(i)
	case *array.Struct:
		return items(a, i, i+1)
	case *array.List, *array.Map:
		offsets := Offsets(a)
		return items(a, int(offsets[i]), int(offsets[i+1]))
	default:
		return nil
	}
}

func items(a arrow.Array, lo, hi int) []any {
	children := Children(a)
	values := make([]any, 0, (hi-lo)*len(children))
	for i := lo; i < hi; i++ {
		for _, child := range children {
			values = append(values, Value(child, i))
		}
	}
	return values
}

// Compare orders two flat values of one type, neither of them NULL.
func Compare(a, b any) int {
	switch a := a.(type) {
	case bool:
		return cmp.Compare(Bit(a), Bit(b.(bool)))
	case int64:
		return cmp.Compare(a, b.(int64))
	case float64:
		return cmp.Compare(FloatRank(a), FloatRank(b.(float64)))
	case decimal128.Num:
		return a.Cmp(b.(decimal128.Num))
	default:
		return strings.Compare(a.(string), b.(string))
	}
}

// FloatRank maps floats to integers in Spark's order: the zeros are equal,
// and NaN equals itself and is above everything else.
func FloatRank(f float64) int64 {
	switch {
	case math.IsNaN(f):
		return math.MaxInt64
	case f < 0:
		return -int64(math.Float64bits(-f))
	default:
		return int64(math.Float64bits(f) &^ (1 << 63))
	}
}

// A Range is what statistics say about one column in some rows. The zero
// Range says nothing.
type Range struct {
	// Min and Max enclose every value that is not NULL. Nil is unknown.
	Min, Max any
	// NoNulls and AllNull are set only when they are known to hold.
	NoNulls, AllNull bool
}

// MayHold reports whether the rows may hold a value that is not NULL.
func (r Range) MayHold(value any) bool {
	return !r.AllNull && (r.Min == nil || Compare(r.Min, value) <= 0) && (r.Max == nil || Compare(value, r.Max) <= 0)
}

// Exactly is the range of rows that all hold one value.
func Exactly(value any) Range {
	return Range{Min: value, Max: value, NoNulls: value != nil, AllNull: value == nil}
}

// FloorDiv divides, rounding down, as times before 1970 need.
func FloorDiv(a, b int64) int64 {
	q := a / b
	if a%b < 0 {
		q--
	}
	return q
}
