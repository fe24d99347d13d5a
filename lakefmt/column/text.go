package column

import (
	"math"
	"math/big"
	"strconv"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow/decimal128"

	"dredge/lakefmt/schema"
)

// Format spells a flat value that is not NULL, as partition values do.
func Format(t schema.Type, value any) string {
	switch v := value.(type) {
	case bool:
		return strconv.FormatBool(v)
	case int64:
		switch t.Kind {
		case schema.Date:
			return FormatTime(Midnight(v), time.DateOnly)
		case schema.Timestamp:
			return FormatTime(time.UnixMicro(v).UTC(), "2006-01-02T15:04:05.000000Z")
		case schema.TimestampNTZ:
			return FormatTime(time.UnixMicro(v).UTC(), "2006-01-02 15:04:05.999999")
		default:
			return strconv.FormatInt(v, 10)
		}
	case float64:
		if math.IsInf(v, 0) {
			return strings.TrimPrefix(strconv.FormatFloat(v, 'g', -1, 64), "+") + "inity"
		}
		return strconv.FormatFloat(v, 'g', -1, floatBits(t))
	case decimal128.Num:
		return new(big.Rat).SetFrac(v.BigInt(), PowerOfTen(t.Scale)).FloatString(int(t.Scale))
	default:
		return value.(string)
	}
}

func floatBits(t schema.Type) int {
	if t.Kind == schema.Float {
		return 32
	}
	return 64
}

// IntBits is the width of an integer type.
func IntBits(k schema.Kind) int { return 8 << (k - schema.Byte) }

// PowerOfTen returns 10 to the n.
func PowerOfTen(n int32) *big.Int {
	return new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(n)), nil)
}

// Parse reads a flat value. A time without a zone is in UTC, and a decimal
// with more places than its type is rounded half up.
func Parse(t schema.Type, text string) (any, bool) {
	switch k := t.Kind; {
	case k.IsBytes():
		return text, true
	case k == schema.Boolean:
		v, err := strconv.ParseBool(strings.ToLower(text))
		return v, err == nil
	case k.IsInteger():
		v, err := strconv.ParseInt(text, 10, IntBits(k))
		return v, err == nil
	case k.IsFloat():
		v, err := strconv.ParseFloat(text, floatBits(t))
		return v, err == nil
	case k == schema.Decimal:
		exact, ok := ParseExact(text)
		if !ok {
			return nil, false
		}
		return RoundDecimal(exact, t)
	case k.IsTime():
		at, ok := ParseTime(text, time.UTC)
		if k == schema.Date {
			days := DayOf(at)
			return days, ok && days >= math.MinInt32 && days <= math.MaxInt32
		}
		micros, fits := Micros(at)
		return micros, ok && fits
	default:
		return nil, false
	}
}

// ParseExact reads a number in plain or scientific notation without rounding.
func ParseExact(text string) (*big.Rat, bool) {
	// big.Rat also reads fractions, other bases and exponents that exhaust memory.
	_, exponent, _ := strings.Cut(strings.ToLower(text), "e")
	if len(exponent) > 4 || len(text) > 400 || strings.Trim(text, "0123456789+-.eE") != "" {
		return nil, false
	}
	return new(big.Rat).SetString(text)
}

// RoundDecimal rounds a number half up to a decimal type, if it fits.
func RoundDecimal(exact *big.Rat, t schema.Type) (decimal128.Num, bool) {
	scaled := new(big.Rat).Mul(exact, new(big.Rat).SetInt(PowerOfTen(t.Scale)))
	unscaled, _ := new(big.Int).SetString(scaled.FloatString(0), 10)
	if unscaled.CmpAbs(PowerOfTen(t.Precision)) >= 0 {
		return decimal128.Num{}, false
	}
	return decimal128.FromBigInt(unscaled), true
}
