package order

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"dredge/exec/expr"
	"dredge/lakefmt/column"
	"dredge/lakefmt/schema"
)

// A Key is an expression of a flat type to sort by. NULL is the least value.
type Key struct {
	expr.Expr
	Descending bool
}

// upTo is the condition that a row sorts no later than a value.
func (k Key) upTo(value any) expr.Predicate {
	bar := expr.Constant{Value: value, Of: k.Type()}
	switch {
	case value == nil && k.Descending:
		return expr.And{}
	case value == nil:
		return expr.IsNull{Of: k.Expr}
	case k.Descending:
		return expr.Compare{Op: expr.GreaterOrEqual, Left: k.Expr, Right: bar}
	}
	return expr.Not{Of: expr.Is{Of: expr.Compare{Op: expr.Greater, Left: k.Expr, Right: bar}, Value: true}}
}

// appender returns a function that appends a row's value as bytes which compare as the values do.
func appender(kind schema.Kind, a arrow.Array) func(dst []byte, row int) []byte {
	signed := func(dst []byte, v int64) []byte { return binary.BigEndian.AppendUint64(dst, uint64(v)^1<<63) }
	switch {
	case kind.IsBytes():
		values := column.PackedOf(a)
		// Two zeros end it, so a zero within it is followed by a one.
		return func(dst []byte, row int) []byte {
			text := values.At(row)
			if bytes.IndexByte(text, 0) >= 0 {
				text = bytes.ReplaceAll(text, []byte{0}, []byte{0, 1})
			}
			return append(append(dst, text...), 0, 0)
		}
	case kind.IsFloat():
		values := column.Doubles(a)
		return func(dst []byte, row int) []byte { return signed(dst, column.FloatRank(values[row])) }
	case kind == schema.Decimal:
		values := column.Wides(a)
		return func(dst []byte, row int) []byte {
			return binary.BigEndian.AppendUint64(signed(dst, values[row].Hi), values[row].Lo)
		}
	}
	values := column.Longs(a)
	return func(dst []byte, row int) []byte { return signed(dst, values[row]) }
}

// encode returns each row's keys as one string of bytes.
func encode(keys []Key, b *expr.Batch, rows expr.Rows) (arrow.Array, error) {
	appenders, valid := make([]func([]byte, int) []byte, len(keys)), make([]column.Validity, len(keys))
	for k, key := range keys {
		values, err := key.Eval(b, rows)
		if err != nil {
			return nil, err
		}
		values = column.Flatten(values)
		appenders[k], valid[k] = appender(key.Type().Kind, values), column.ValidityOf(values)
	}
	out := column.Packed{Data: make([]byte, 0, 16*len(keys)*len(rows)), Offsets: make([]int32, len(rows)+1)}
	for i := range rows {
		for k, key := range keys {
			start := len(out.Data)
			if out.Data = append(out.Data, column.Bit(valid[k].Valid(i))); valid[k].Valid(i) {
				out.Data = appenders[k](out.Data, i)
			}
			for at := start; key.Descending && at < len(out.Data); at++ {
				out.Data[at] ^= 0xFF
			}
		}
		out.Offsets[i+1] = int32(len(out.Data))
	}
	return column.NewBytes(arrow.BinaryTypes.Binary, out, nil), nil
}

// sortedRows returns the rows in the order of their encoded keys, and equal ones in their own.
func sortedRows(encoded arrow.Array) []int32 {
	// Most comparisons end within the first bytes, which travel with the row.
	type entry struct {
		high, low uint64
		row       int32
	}
	keys, entries := column.PackedOf(encoded), make([]entry, encoded.Len())
	for i := range entries {
		var head [16]byte
		copy(head[:], keys.At(i))
		entries[i] = entry{binary.BigEndian.Uint64(head[:]), binary.BigEndian.Uint64(head[8:]), int32(i)}
	}
	slices.SortFunc(entries, func(a, b entry) int {
		switch {
		case a.high != b.high:
			return cmp.Compare(a.high, b.high)
		case a.low != b.low:
			return cmp.Compare(a.low, b.low)
		}
		return cmp.Or(bytes.Compare(keys.At(int(a.row)), keys.At(int(b.row))), int(a.row-b.row))
	})
	rows := make([]int32, len(entries))
	for i, e := range entries {
		rows[i] = e.row
	}
	return rows
}
