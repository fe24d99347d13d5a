package exec

import (
	"context"
	"errors"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"dredge/exec/expr"
	"dredge/lakefmt/column"
)

// Rows is a source of rows that come one at a time from outside the executor.
type Rows struct {
	Columns []expr.Column
	// Produce calls emit with each row's values, in the order of Columns.
	Produce func(ctx context.Context, emit func(row []any) error) error
}

// Produce returns a Rows.Produce for rows that are at hand.
func Produce(rows [][]any) func(context.Context, func([]any) error) error {
	return func(_ context.Context, emit func([]any) error) (err error) {
		for i := 0; i < len(rows) && err == nil; i++ {
			err = emit(rows[i])
		}
		return err
	}
}

// Parts implements Source.
func (r Rows) Parts(context.Context, *Env) ([]Part, error) {
	return OnePart(r.feed), nil
}

func (r Rows) feed(ctx context.Context, sink Consumer) error {
	builders, n, memo := make([]*column.Builder, len(r.Columns)), 0, expr.Memo{}
	flush := func() error {
		b := expr.NewBatch(n, memo, func(slot expr.Slot) (arrow.Array, error) {
			return builders[slices.IndexFunc(r.Columns, func(c expr.Column) bool { return c.Slot == slot })].Array(), nil
		})
		if n = 0; b.Len == 0 {
			return nil
		}
		return sink(b, b.All())
	}
	err := r.Produce(ctx, func(row []any) error {
		for i, c := range r.Columns {
			if n == 0 {
				builders[i] = column.NewBuilder(column.ArrowType(c.Of))
			}
			builders[i].Append(row[i])
		}
		if n++; n < column.BatchRows {
			return nil
		}
		return errors.Join(flush(), context.Cause(ctx))
	})
	if err != nil {
		return err
	}
	return flush()
}
