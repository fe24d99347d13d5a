package column

import (
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"dredge/lakefmt/schema"
)

// BatchRows is how many rows move through operators at a time.
const BatchRows = 8192

var (
	zeros    = make([]int32, BatchRows)
	sequence = countTo(BatchRows)
)

func countTo(n int) []int32 {
	rows := make([]int32, n)
	for i := range rows {
		rows[i] = int32(i)
	}
	return rows
}

// All returns the row numbers 0 to n-1. Callers must not change them.
func All(n int) []int32 {
	if n <= BatchRows {
		return sequence[:n:n]
	}
	return countTo(n)
}

// Take returns the chosen rows in new memory. A negative row gives a NULL.
func Take(a arrow.Array, rows []int32) arrow.Array {
	b := NewBuilder(a.DataType())
	b.AppendRows(a, rows)
	return b.Array()
}

// View is Take for rows that are not negative, but keeps a dictionary as one.
func View(a arrow.Array, rows []int32) arrow.Array {
	if d, ok := a.(*array.Dictionary); ok {
		return NewDictionary(indexesOf(nil, d, rows), d.Dictionary())
	}
	return Take(a, rows)
}

func indexesOf(buf []int32, d *array.Dictionary, rows []int32) []int32 {
	all, chosen := Fixed[int32](d.Indices()), Sized(buf, len(rows))
	for i, row := range rows {
		if row >= 0 {
			row = all[row]
		}
		chosen[i] = row
	}
	return chosen
}

// Flatten returns an array that is not a dictionary.
func Flatten(a arrow.Array) arrow.Array {
	if d, ok := a.(*array.Dictionary); ok {
		return Take(d.Dictionary(), Fixed[int32](d.Indices()))
	}
	return a
}

// Of builds an array from single values.
func Of(t schema.Type, values ...any) arrow.Array {
	b := NewBuilder(ArrowType(t))
	for _, v := range values {
		b.Append(v)
	}
	return b.Array()
}

// Repeat returns n copies of the one row of an array.
func Repeat(one arrow.Array, n int) arrow.Array {
	rows := zeros
	if n > len(rows) {
		rows = make([]int32, n)
	}
	if _, nested := one.DataType().(arrow.NestedType); nested || one.DataType().ID() == arrow.NULL {
		return Take(one, rows[:n])
	}
	return NewDictionary(rows[:n], one)
}
