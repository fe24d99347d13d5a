package exec

import (
	"context"
	"errors"
	"io"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"dredge/exec/expr"
	"dredge/internal/parallel"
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
	return []Part{func(ctx context.Context, _ int, work func(Feed) error) error {
		return work(func(sink Consumer) error { return r.feed(ctx, sink) })
	}}, nil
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

// A Stream yields what a plan's batches were turned into, in the plan's order,
// while its workers run a bounded way ahead.
type Stream[T any] struct {
	parts   chan chan T
	current chan T
	cancel  context.CancelFunc
	done    chan struct{}
	err     error
}

// NewStream starts a plan. convert runs on the workers, and must copy what it keeps.
func NewStream[T any](ctx context.Context, env *Env, plan Plan, convert func(*expr.Batch, expr.Rows) (T, error)) (*Stream[T], error) {
	parts, err := plan.Parts(ctx, env)
	if err != nil {
		return nil, err
	}
	s := &Stream[T]{parts: make(chan chan T, len(parts)), done: make(chan struct{})}
	outputs := make([]chan T, len(parts))
	for i := range outputs {
		outputs[i] = make(chan T)
		s.parts <- outputs[i]
	}
	close(s.parts)
	ctx, s.cancel = context.WithCancel(ctx)
	go func() {
		defer close(s.done)
		s.err = parallel.Each(ctx, parallel.Cores(), len(parts), func(ctx context.Context, i int) error {
			err := parts[i](ctx, 1, func(feed Feed) error {
				return feed(func(b *expr.Batch, rows expr.Rows) error {
					item, err := convert(b, rows)
					if err != nil {
						return err
					}
					select {
					case outputs[i] <- item:
						return nil
					case <-ctx.Done():
						return context.Cause(ctx)
					}
				})
			})
			if err == nil {
				close(outputs[i])
			}
			return err
		})
	}()
	return s, nil
}

// Next returns the next item, or io.EOF.
func (s *Stream[T]) Next() (item T, _ error) {
	for ok := false; ; s.current = nil {
		if s.current == nil {
			if s.current, ok = <-s.parts; !ok {
				return item, io.EOF
			}
		}
		select {
		case item, ok = <-s.current:
			if ok {
				return item, nil
			}
		case <-s.done:
			// Items are handed over directly, so none is waiting.
			if s.err != nil {
				return item, s.err
			}
		}
	}
}

// Close stops the workers and waits for them.
func (s *Stream[T]) Close() {
	s.cancel()
	<-s.done
}
