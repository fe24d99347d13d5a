package dml

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"dredge/exec/expr"
	"dredge/internal/fault"
	"dredge/lakefmt/column"
	"dredge/lakefmt/schema"
)

// conformed returns a column's new values as the table will have them, so that its rules see the same.
func (r *Rules) conformed(at int, e expr.Expr) expr.Expr {
	f := r.Columns[at]
	isPartition := slices.ContainsFunc(r.Partitions, func(p schema.Field) bool { return p.Name == f.Name })
	emptyIsNull := isPartition && f.Type.Kind.IsBytes()
	if !emptyIsNull && !f.Type.HasLength() {
		return e
	}
	return conforming{e, f, emptyIsNull}
}

// conforming holds strings to the lengths of CHAR and VARCHAR, and pads CHAR.
type conforming struct {
	expr.Expr
	field schema.Field
	// emptyIsNull is set for a partition column, since the log cannot tell the two apart.
	emptyIsNull bool
}

// Eval implements expr.Expr.
func (c conforming) Eval(b *expr.Batch, rows expr.Rows) (arrow.Array, error) {
	values, err := c.Expr.Eval(b, rows)
	if err != nil {
		return nil, err
	}
	if length, exceeded := column.ExceededLength(c.field.Type, values); exceeded {
		return nil, fault.Constraint.New("a row breaks the length of column %s, %s", c.field.Name, length)
	}
	if c.emptyIsNull {
		values = nullIfEmpty(values)
	}
	return column.Pad(c.field.Type, values), nil
}

func nullIfEmpty(a arrow.Array) arrow.Array {
	a = column.Flatten(a)
	values, filled := column.PackedOf(a), column.NewValidity(a.Len())
	for i := range a.Len() {
		if len(values.At(i)) > 0 {
			filled.Set(i)
		}
	}
	return column.NewBytes(a.DataType(), values, column.Both(filled, column.ValidityOf(a)))
}
