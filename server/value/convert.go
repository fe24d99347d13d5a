package value

import (
	"context"
	"fmt"
	"math"
	"math/big"
	"reflect"
	"time"

	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"dredge/lakefmt/column"
	"dredge/lakefmt/schema"
)

// A Converter converts values for a session in some time zone.
type Converter struct{ Zone *time.Location }

// relabel keeps a time's clock and changes its zone.
func relabel(t time.Time, zone *time.Location) time.Time {
	if t.Location() == zone {
		return t
	}
	return time.Date(t.Year(), t.Month(), t.Day(), t.Hour(), t.Minute(), t.Second(), t.Nanosecond(), zone)
}

// ToSQL converts a value of a Delta type.
func (c Converter) ToSQL(v any, t schema.Type) any {
	switch v := v.(type) {
	case bool:
		return int8(column.Bit(v))
	case decimal128.Num:
		return apd.NewWithBigInt(new(apd.BigInt).SetMathBigInt(v.BigInt()), -t.Scale)
	case []any:
		return &Nested{t, v}
	case float64:
		if t.Kind == schema.Float {
			return float32(v)
		}
	case string:
		if t.Kind == schema.Binary {
			return []byte(v)
		}
	case int64:
		switch t.Kind {
		case schema.Byte:
			return int8(v)
		case schema.Short:
			return int16(v)
		case schema.Integer:
			return int32(v)
		case schema.Date:
			return column.Midnight(v)
		case schema.Timestamp:
			return relabel(time.UnixMicro(v).In(c.Zone), time.UTC)
		case schema.TimestampNTZ:
			return time.UnixMicro(v).UTC()
		}
	}
	return v
}

// Natural returns an SQL value as the Delta value that loses nothing of it.
func Natural(ctx context.Context, v any) (any, schema.Type, error) {
	switch v := v.(type) {
	case nil:
		return nil, schema.Of(schema.Void), nil
	case string:
		return v, schema.Of(schema.String), nil
	case []byte:
		return string(v), schema.Of(schema.Binary), nil
	case bool:
		return v, schema.Of(schema.Boolean), nil
	case float32:
		return float64(v), schema.Of(schema.Float), nil
	case float64:
		return v, schema.Of(schema.Double), nil
	case time.Time:
		clock := relabel(v, time.UTC)
		if micros, fits := column.Micros(clock); fits {
			return micros, schema.Of(schema.TimestampNTZ), nil
		}
		return column.DayOf(clock), schema.Of(schema.Date), nil // only a date lies so far off
	case *apd.Decimal:
		number, t := Number(v.Text('f'))
		// Its zeros at the end say how many places a calculation with it is shown with.
		if digits := t.Digits(); -v.Exponent > t.Scale && t.Kind <= schema.Decimal && digits.Precision-t.Scale-v.Exponent <= schema.MaxPrecision {
			exact, _ := column.ParseExact(v.Text('f'))
			t = schema.DecimalOf(max(int32(v.NumDigits()), -v.Exponent), -v.Exponent)
			number, _ = column.RoundDecimal(exact, t)
		}
		return number, t, nil
	case *Nested:
		return v.Value, v.Type, nil
	case sql.JSONWrapper:
		text, err := types.JsonToMySqlString(ctx, v)
		return text, schema.Of(schema.String), err
	case fmt.Stringer:
		return v.String(), schema.Of(schema.String), nil
	}
	switch r := reflect.ValueOf(v); {
	case r.CanInt():
		return r.Int(), schema.Of(schema.Long), nil
	case r.CanUint() && r.Uint() <= math.MaxInt64:
		return int64(r.Uint()), schema.Of(schema.Long), nil
	case r.CanUint():
		return decimal128.FromU64(r.Uint()), schema.DecimalOf(20, 0), nil
	default:
		return nil, schema.Type{}, sql.ErrInvalidType.New(r.Type().String())
	}
}

// Text spells an SQL value. NULL is empty.
func Text(ctx context.Context, v any) string {
	text, _ := Converter{time.UTC}.FromSQL(ctx, v, schema.Of(schema.String))
	spelled, _ := text.(string)
	return spelled
}

// Number reads a numeric literal as an integer or a decimal, or as a double if
// it has too many whole digits for either. It returns nil if the text is no number.
func Number(text string) (any, schema.Type) {
	if whole, ok := column.Parse(schema.Of(schema.Long), text); ok {
		return whole, schema.Of(schema.Long)
	}
	if exact, ok := column.ParseExact(text); ok {
		places, _ := exact.FloatPrec()
		digits := len(new(big.Int).Quo(new(big.Int).Abs(exact.Num()), exact.Denom()).String())
		t := schema.DecimalOf(int32(min(digits+places, schema.MaxPrecision)), int32(max(0, min(places, schema.MaxPrecision-digits))))
		if number, fits := column.RoundDecimal(exact, t); fits && (number.Sign() != 0 || exact.Sign() == 0) {
			return number, t
		}
		real, _ := exact.Float64()
		return real, schema.Of(schema.Double)
	}
	return nil, schema.Of(schema.Void)
}

// Convert is column.Convert with clock times in the session's zone.
func (c Converter) Convert(v any, from, to schema.Type) (any, bool) {
	clock := schema.Of(schema.TimestampNTZ)
	switch {
	case v == nil || c.Zone == time.UTC || (from.Kind == schema.Timestamp) == (to.Kind == schema.Timestamp):
		return column.Convert(v, from, to)
	case from.Kind == schema.Timestamp:
		return column.Convert(c.ToSQL(v, from).(time.Time).UnixMicro(), clock, to)
	case from.Kind == schema.String:
		at, ok := column.ParseTime(v.(string), c.Zone)
		micros, fits := column.Micros(at)
		return micros, ok && fits
	}
	micros, ok := column.Convert(v, from, clock)
	if !ok {
		return nil, false
	}
	return relabel(time.UnixMicro(micros.(int64)).UTC(), c.Zone).UnixMicro(), true
}

// FromSQL converts an SQL value to a Delta type, and reports false if it does not fit.
func (c Converter) FromSQL(ctx context.Context, v any, to schema.Type) (any, bool) {
	natural, from, err := Natural(ctx, v)
	if err != nil {
		return nil, false
	}
	return c.Convert(natural, from, to)
}
