package column

import (
	"math"
	"math/big"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow/decimal128"

	"dredge/lakefmt/schema"
)

// Convertible reports whether values of one type can be stored in a column of another.
func Convertible(from, to schema.Type) bool {
	switch f, t := from.Kind, to.Kind; {
	case f == schema.Void, f == schema.String && t != schema.Void, t == schema.String, t == schema.Variant:
		return true
	case f.IsNested():
		return f == t || f == schema.Variant
	case f.IsNumber() || f == schema.Boolean:
		return t.IsNumber() || t == schema.Boolean
	default:
		return f == t || f.IsTime() && t.IsTime()
	}
}

// Convert turns a value into one of another type. It reports false if the
// value does not fit or does not parse. Fractions are rounded half away from zero.
func Convert(value any, from, to schema.Type) (any, bool) {
	switch f, t := from.Kind, to.Kind; {
	case value == nil:
		return nil, true
	case f.IsNested() && f == t:
		return convertNested(value.([]any), from, to)
	case f.IsBytes() && t.IsBytes():
		return value, true
	case f == schema.String && t.IsNested():
		if !utf8.ValidString(value.(string)) {
			return nil, false
		}
		return ParseJSON(to, value.(string))
	case f == schema.String:
		return Parse(to, strings.TrimSpace(value.(string)))
	case f.IsNested() || t == schema.Variant:
		text, err := AppendJSON(nil, from, value)
		if err != nil {
			return nil, false
		}
		return Convert(string(text), schema.Of(schema.String), to)
	case t == schema.String && f == schema.Timestamp:
		return Format(schema.Of(schema.TimestampNTZ), value), true
	case t == schema.String:
		return Format(from, value), true
	case f.IsTime() != t.IsTime():
		return nil, false
	case f == schema.Date && t != schema.Date:
		return Micros(Midnight(value.(int64)))
	case f != schema.Date && t == schema.Date:
		return FloorDiv(value.(int64), MicrosPerDay), true
	case f.IsTime():
		return value, true
	}
	return convertNumber(value, from, to)
}

func convertNumber(value any, from, to schema.Type) (any, bool) {
	if b, ok := value.(bool); ok {
		value = int64(Bit(b))
	}
	whole, isWhole := value.(int64)
	real, isReal := value.(float64)
	exact, isExact := value.(decimal128.Num)
	switch t := to.Kind; {
	case !isWhole && !isReal && !isExact || !t.IsNumber() && t != schema.Boolean:
		return nil, false
	case t == schema.Boolean:
		return whole != 0 || real != 0 || exact.Sign() != 0, true
	case t.IsInteger() && isWhole:
		shift := 64 - IntBits(t)
		return whole, whole<<shift>>shift == whole
	case t.IsFloat():
		if isWhole {
			real = float64(whole)
		} else if isExact {
			real, _ = strconv.ParseFloat(Format(from, exact), 64)
		}
		if t == schema.Float {
			return float64(float32(real)), math.IsInf(real, 0) || !math.IsInf(float64(float32(real)), 0)
		}
		return real, true
	case t == schema.Decimal && !isReal && to.Scale >= from.Scale:
		if isWhole {
			exact = decimal128.FromI64(whole)
		}
		room := to.Precision - (to.Scale - from.Scale)
		if exact.Sign() != 0 && (room < 1 || !exact.FitsInPrecision(room)) {
			return nil, false
		}
		return exact.IncreaseScaleBy(to.Scale - from.Scale), true
	}
	number, ok := ParseExact(Format(from, value))
	if !ok {
		return nil, false
	}
	return FromExact(number, to)
}

// FromExact rounds a number to an integer or decimal type, if it fits.
func FromExact(number *big.Rat, to schema.Type) (any, bool) {
	if to.Kind == schema.Decimal {
		return RoundDecimal(number, to)
	}
	whole, err := strconv.ParseInt(number.FloatString(0), 10, IntBits(to.Kind))
	return whole, err == nil
}

// convertNested matches struct fields by name. A field that the value lacks is NULL.
func convertNested(items []any, from, to schema.Type) (any, bool) {
	converted := make([]any, len(items))
	if to.Kind == schema.Struct {
		converted = make([]any, len(to.Fields))
	}
	for i, item := range items {
		source, at, ok := from.Fields[i%len(from.Fields)], i, false
		if to.Kind == schema.Struct {
			if at = to.Index(source.Name); at < 0 {
				return nil, false
			}
		}
		if converted[at], ok = Convert(item, source.Type, to.Fields[at%len(to.Fields)].Type); !ok {
			return nil, false
		}
	}
	return converted, true
}
