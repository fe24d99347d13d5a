package join

import (
	"github.com/apache/arrow-go/v18/arrow"

	"dredge/exec/expr"
	"dredge/internal/fault"
	"dredge/lakefmt/column"
	"dredge/lakefmt/schema"
)

// A Lookup is a correlated subquery as a value: a column of each row's one partner, or NULL if it has none.
type Lookup struct {
	Table  *Table
	Keys   []expr.Expr
	Column expr.Column
}

// Slots implements expr.Node.
func (l Lookup) Slots(visit func(expr.Slot)) { expr.VisitAll(l.Keys, visit) }

// Type implements expr.Expr.
func (l Lookup) Type() schema.Type { return l.Column.Of }

// ErrManyRows is the error of a subquery that is used as one value.
var ErrManyRows = fault.Cardinality.New("Subquery returns more than 1 row")

// Eval implements expr.Expr.
func (l Lookup) Eval(b *expr.Batch, rows expr.Rows) (arrow.Array, error) {
	ids, _, err := l.Table.find(l.Keys, b, rows)
	if err != nil {
		return nil, err
	}
	for i, id := range ids {
		if id >= 0 {
			if ids[i] = l.Table.first[id]; l.Table.next[ids[i]] >= 0 {
				return nil, ErrManyRows
			}
		}
	}
	return column.Take(l.Table.columns[l.Column.Slot], ids), nil
}
