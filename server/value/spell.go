package value

import (
	"strconv"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/vitess/go/sqltypes"

	"dredge/lakefmt/column"
	"dredge/lakefmt/schema"
)

// SpellRows spells n rows for a client. Binaries go as they are, so a column may have been spelled already.
func (c Converter) SpellRows(ctx *sql.Context, arrays []arrow.Array, kinds []schema.Type, as sql.Schema, n int) ([][]sqltypes.Value, error) {
	width := len(arrays)
	rows, cells := make([][]sqltypes.Value, n), make([]sqltypes.Value, n*width)
	for i := range rows {
		rows[i] = cells[i*width : (i+1)*width]
	}
	for at, a := range arrays {
		a = column.Flatten(a)
		valid, wire, spell := column.ValidityOf(a), as[at].Type.Type(), c.speller(ctx, a, kinds[at], as[at].Type)
		size := 16 * n
		if kinds[at].Kind.IsBytes() {
			size = len(column.PackedOf(a).Data)
		}
		text := make([]byte, 0, size)
		for i, row := range rows {
			if !valid.Valid(i) {
				continue
			}
			start := len(text)
			var err error
			if text, err = spell(text, i); err != nil {
				return nil, err
			}
			row[at] = sqltypes.MakeTrusted(wire, text[start:])
		}
	}
	return rows, nil
}

// speller returns a function that appends one value that is not NULL.
func (c Converter) speller(ctx *sql.Context, a arrow.Array, t schema.Type, as sql.Type) func(dst []byte, row int) ([]byte, error) {
	switch k := t.Kind; {
	case k == schema.Binary || k == schema.String:
		values := column.PackedOf(a)
		return func(dst []byte, row int) ([]byte, error) { return append(dst, values.At(row)...), nil }
	case k == schema.Boolean || k.IsInteger():
		values := column.Longs(a)
		return func(dst []byte, row int) ([]byte, error) { return strconv.AppendInt(dst, values[row], 10), nil }
	case k == schema.Decimal:
		values := column.Wides(a)
		return func(dst []byte, row int) ([]byte, error) { return appendDecimal(dst, values[row], int(t.Scale)), nil }
	case k == schema.Date:
		values := column.Longs(a)
		return func(dst []byte, row int) ([]byte, error) {
			return appendDate(dst, column.Midnight(values[row])), nil
		}
	case k.IsTime():
		values, zone, hasFraction := column.Longs(a), time.UTC, as.(sql.DatetimeType).Precision() > 0
		if k == schema.Timestamp {
			zone = c.Zone
		}
		return func(dst []byte, row int) ([]byte, error) {
			return appendTime(dst, time.UnixMicro(values[row]).In(zone), hasFraction), nil
		}
	}
	return func(dst []byte, row int) ([]byte, error) {
		spelled, err := as.SQL(ctx, nil, c.ToSQL(column.Value(a, row), t))
		return append(dst, spelled.Raw()...), err
	}
}

func appendDecimal(dst []byte, v column.Wide, places int) []byte {
	var buffer [48]byte
	digits := strconv.AppendInt(buffer[:0], int64(v.Lo), 10)
	if !v.IsLong() {
		digits = v.Big().Append(nil, 10)
	}
	if digits[0] == '-' {
		dst, digits = append(dst, '-'), digits[1:]
	}
	whole := max(0, len(digits)-places)
	if dst = append(dst, digits[:whole]...); whole == 0 {
		dst = append(dst, '0')
	}
	if places == 0 {
		return dst
	}
	dst = append(dst, '.')
	for range places - len(digits) {
		dst = append(dst, '0')
	}
	return append(dst, digits[whole:]...)
}

func appendPair(dst []byte, n int) []byte { return append(dst, byte('0'+n/10), byte('0'+n%10)) }

// appendDate and appendTime are several times as fast as time.AppendFormat.
func appendDate(dst []byte, at time.Time) []byte {
	year, month, day := at.Date()
	if year < 0 || year > 9999 {
		return append(dst, column.FormatTime(at, time.DateOnly)...)
	}
	dst = append(appendPair(appendPair(dst, year/100), year%100), '-')
	return appendPair(append(appendPair(dst, int(month)), '-'), day)
}

func appendTime(dst []byte, at time.Time, hasFraction bool) []byte {
	hour, minute, second := at.Clock()
	dst = appendPair(append(appendDate(dst, at), ' '), hour)
	dst = appendPair(append(appendPair(append(dst, ':'), minute), ':'), second)
	if micros := at.Nanosecond() / 1000; hasFraction || micros > 0 {
		dst = appendPair(appendPair(appendPair(append(dst, '.'), micros/10000), micros/100%100), micros%100)
	}
	return dst
}
