package expr

import (
	"github.com/apache/arrow-go/v18/arrow"

	"dredge/lakefmt/column"
	"dredge/lakefmt/schema"
)

// A Branch gives a value to the rows that satisfy a condition.
type Branch struct {
	When Predicate
	Then Expr
}

// Case takes each row's value from the first branch that it satisfies, or else
// is NULL. A branch is evaluated only for its own rows.
type Case struct {
	Branches []Branch
	Of       schema.Type
}

// Slots implements Node.
func (c Case) Slots(visit func(Slot)) {
	for _, branch := range c.Branches {
		branch.When.Slots(visit)
		branch.Then.Slots(visit)
	}
}

// Type implements Expr.
func (c Case) Type() schema.Type { return c.Of }

// Eval implements Expr.
func (c Case) Eval(b *Batch, rows Rows) (arrow.Array, error) {
	// places are one more than where each row's value is, so that zero is NULL.
	values, places, open := column.NewBuilder(column.ArrowType(c.Of)), make([]int32, b.Len), rows
	for _, branch := range c.Branches {
		chosen, err := branch.When.Select(b, open, true)
		if err != nil {
			return nil, err
		} else if len(chosen) == 0 {
			continue
		}
		own, err := branch.Then.Eval(b, chosen)
		if err != nil || len(chosen) == len(rows) {
			return own, err
		}
		for i, row := range chosen {
			places[row] = int32(values.Len() + i + 1)
		}
		values.AppendRows(own, column.All(len(chosen)))
		open = Without(open, chosen)
	}
	return column.Take(values.Array(), mapped(rows, func(row int32) int32 { return places[row] - 1 })), nil
}
