package expr

import (
	"github.com/apache/arrow-go/v18/arrow"

	"dredge/internal/fault"
	"dredge/lakefmt/column"
)

// ValidText returns a value to be stored, which fails if it is or contains a
// string that is not UTF-8. Other engines cannot read a file that has such a
// string. name says, for errors, where the value is stored.
func ValidText(e Expr, name string) Expr {
	if _, isChecked := e.(validText); isChecked || !column.HoldsText(e.Type()) {
		return e
	}
	if c, ok := e.(Constant); ok && column.IsUTF8(c.Of, c.Value) {
		return e
	}
	return validText{e, name}
}

// AnyText undoes ValidText, for a value that is only copied from another writer's row.
func AnyText(e Expr) Expr {
	if checked, ok := e.(validText); ok {
		return checked.Expr
	}
	return e
}

type validText struct {
	Expr
	name string
}

func (v validText) Eval(b *Batch, rows Rows) (arrow.Array, error) {
	values, err := v.Expr.Eval(b, rows)
	if err != nil {
		return nil, err
	}
	values = column.Flatten(values)
	if column.FirstNotUTF8(v.Type(), values) >= 0 {
		return nil, fault.Value.New("Incorrect string value for %s: it is not valid UTF-8", v.name)
	}
	return values, nil
}
