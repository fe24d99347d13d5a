package expr

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"time"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"

	"dredge/lakefmt/column"
	"dredge/lakefmt/schema"
)

// A Unary is a kernel for a function of one value. On a dictionary it runs once for each entry.
type Unary struct {
	Arg     Expr
	Returns schema.Type
	// Func maps a flat array to another.
	Func func(arrow.Array) arrow.Array
}

// Slots implements Node.
func (u *Unary) Slots(visit func(Slot)) { u.Arg.Slots(visit) }

// Type implements Expr.
func (u *Unary) Type() schema.Type { return u.Returns }

// Eval implements Expr.
func (u *Unary) Eval(b *Batch, rows Rows) (arrow.Array, error) {
	values, err := u.Arg.Eval(b, rows)
	if err != nil {
		return nil, err
	}
	if indexes, result, ok := perEntry(b, u, values, len(rows), func(entries arrow.Array) (arrow.Array, error) { return u.Func(entries), nil }); ok {
		return column.NewDictionary(indexes, result), nil
	}
	return u.Func(column.Flatten(values)), nil
}

// MapText applies a function that appends a new string for each one given.
func MapText(text Expr, appendMapped func(dst, text []byte) []byte) Expr {
	return &Unary{Arg: text, Returns: schema.Of(schema.String), Func: func(a arrow.Array) arrow.Array {
		in, valid := column.PackedOf(a), column.ValidityOf(a)
		out := column.Packed{Data: make([]byte, 0, len(in.Data)), Offsets: make([]int32, a.Len()+1)}
		for i := range a.Len() {
			if valid.Valid(i) {
				out.Data = appendMapped(out.Data, in.At(i))
			}
			out.Offsets[i+1] = int32(len(out.Data))
		}
		return column.NewBytes(arrow.BinaryTypes.String, out, valid)
	}}
}

// MeasureText applies a function that counts something in a string.
func MeasureText(text Expr, measure func([]byte) int) Expr {
	return &Unary{Arg: text, Returns: schema.Of(schema.Long), Func: func(a arrow.Array) arrow.Array {
		in := column.PackedOf(a)
		return column.NewFixed(arrow.PrimitiveTypes.Int64, mapped(column.All(a.Len()), func(i int32) int64 { return int64(measure(in.At(int(i)))) }), column.ValidityOf(a))
	}}
}

// MapTime applies a function to the clock time of each date or timestamp. It returns an integer or a date.
func MapTime(times Expr, returns schema.Kind, f func(time.Time) int) Expr {
	unit := int64(1)
	if times.Type().Kind == schema.Date {
		unit = column.MicrosPerDay
	}
	return &Unary{Arg: times, Returns: schema.Of(returns), Func: func(a arrow.Array) arrow.Array {
		values := mapped(column.Longs(a), func(v int64) int32 { return int32(f(time.UnixMicro(v * unit).UTC())) })
		return column.NewFixed(column.ArrowType(schema.Of(returns)), values, column.ValidityOf(a))
	}}
}

// AppendSHA256 is SHA2(text, 256).
func AppendSHA256(dst, text []byte) []byte {
	sum := sha256.Sum256(text)
	return hex.AppendEncode(dst, sum[:])
}

// AppendUpper is UPPER.
func AppendUpper(dst, text []byte) []byte { return appendRecased(dst, text, 'a', bytes.ToUpper) }

// AppendLower is LOWER.
func AppendLower(dst, text []byte) []byte { return appendRecased(dst, text, 'A', bytes.ToLower) }

// appendRecased flips the ASCII letters from first on, and leaves other text to the library.
func appendRecased(dst, text []byte, first byte, recase func([]byte) []byte) []byte {
	at, all := len(dst), byte(0)
	dst = append(dst, text...)
	for i, c := range text {
		all |= c
		dst[at+i] = c ^ column.Bit(c-first < 26)<<5
	}
	if all >= utf8.RuneSelf && utf8.Valid(text) {
		return append(dst[:at], recase(text)...)
	}
	return dst
}

// Substring takes up to n characters from a position, which counts from 1 or, if negative, from the end.
func Substring(position, n int64) func(dst, text []byte) []byte {
	skip := func(text []byte, characters int64) []byte {
		for ; characters > 0 && len(text) > 0; characters-- {
			_, size := utf8.DecodeRune(text)
			text = text[size:]
		}
		return text
	}
	return func(dst, text []byte) []byte {
		before := position - 1
		if position < 0 {
			before = int64(utf8.RuneCount(text)) + position
		}
		if before < 0 {
			return dst
		}
		text = skip(text, before)
		return append(dst, text[:len(text)-len(skip(text, n))]...)
	}
}

// Concat joins strings. It is NULL if any is.
type Concat []Expr

// Slots implements Node.
func (c Concat) Slots(visit func(Slot)) { VisitAll(c, visit) }

// Type implements Expr.
func (Concat) Type() schema.Type { return schema.Of(schema.String) }

// Eval implements Expr.
func (c Concat) Eval(b *Batch, rows Rows) (arrow.Array, error) {
	var valid column.Validity
	parts, masks := make([]column.Packed, len(c)), make([]int, len(c))
	for p, e := range c {
		o, err := operandOf(e, b, rows)
		if err != nil {
			return nil, err
		}
		parts[p], masks[p], valid = column.PackedOf(o.values), o.mask, column.Both(valid, o.valid)
	}
	out := column.Packed{Offsets: make([]int32, len(rows)+1)}
	for i := range rows {
		for p := 0; p < len(parts) && valid.Valid(i); p++ {
			out.Data = append(out.Data, parts[p].At(i&masks[p])...)
		}
		out.Offsets[i+1] = int32(len(out.Data))
	}
	return column.NewBytes(arrow.BinaryTypes.String, out, valid), nil
}
