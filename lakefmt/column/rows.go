package column

import (
	"github.com/apache/arrow-go/v18/arrow"

	"dredge/lakefmt/schema"
)

// Rows copies n rows out of some columns.
func Rows(columns []arrow.Array, n int) [][]any {
	rows := make([][]any, n)
	for i := range rows {
		rows[i] = make([]any, len(columns))
		for c, a := range columns {
			rows[i][c] = Value(a, i)
		}
	}
	return rows
}

// FromRows is the inverse of Rows.
func FromRows(fields []schema.Field, rows [][]any) []arrow.Array {
	columns := make([]arrow.Array, len(fields))
	for c, f := range fields {
		b := NewBuilder(ArrowType(f.Type))
		for _, row := range rows {
			b.Append(row[c])
		}
		columns[c] = b.Array()
	}
	return columns
}

// NullIfZero turns a zero value, such as an empty string, into NULL.
func NullIfZero[T comparable](value T) any {
	var zero T
	if value == zero {
		return nil
	}
	return value
}

// NullIfNil turns a pointer into the value that it points to, or NULL.
func NullIfNil[T any](pointer *T) any {
	if pointer == nil {
		return nil
	}
	return *pointer
}
