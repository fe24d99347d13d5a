package exec

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"dredge/exec/expr"
	"dredge/exec/join"
	"dredge/lakefmt/column"
	"dredge/lakefmt/schema"
)

// OnePart is the parts of a source that has a single feed.
func OnePart(feed func(ctx context.Context, sink Consumer) error) []Part {
	return []Part{func(ctx context.Context, _ int, work func(Feed) error) error {
		return work(func(sink Consumer) error { return feed(ctx, sink) })
	}}
}

// Emit passes on n rows that are at hand, a batch at a time. The arrays are those of the columns, in order.
func Emit(sink Consumer, columns []expr.Column, arrays []arrow.Array, n int) error {
	memo := expr.Memo{}
	for first := 0; first < n; first += column.BatchRows {
		rows := min(column.BatchRows, n-first)
		b := expr.NewBatch(rows, memo, func(slot expr.Slot) (arrow.Array, error) {
			values := arrays[slices.IndexFunc(columns, func(c expr.Column) bool { return c.Slot == slot })]
			if rows == n {
				return values, nil
			}
			part := column.NewBuilder(values.DataType())
			part.AppendRange(values, first, first+rows)
			return part.Array(), nil
		})
		if err := sink(b, b.All()); err != nil {
			return err
		}
	}
	return nil
}

// Carried are the columns that an operator has to copy, because something after it uses them.
type Carried struct{ Columns []expr.Column }

// Carries reports whether a column is among them.
func (c *Carried) Carries(slot expr.Slot) bool {
	return slices.ContainsFunc(c.Columns, func(known expr.Column) bool { return known.Slot == slot })
}

// Carry adds one. It must come before the plan runs.
func (c *Carried) Carry(column expr.Column) { c.Columns = append(c.Columns, column) }

// Load returns all the rows of the carried columns.
func (c *Carried) Load(b *expr.Batch) (_ []arrow.Array, err error) {
	arrays := make([]arrow.Array, len(c.Columns))
	for i := 0; i < len(arrays) && err == nil; i++ {
		arrays[i], err = b.Column(c.Columns[i].Slot)
	}
	return arrays, err
}

// A Limit passes on a run of a plan's rows, in the plan's order, and then stops it.
type Limit struct {
	Carried
	Input        Plan
	Offset, Rows int64
}

// Parts implements Source.
func (l *Limit) Parts(_ context.Context, env *Env) ([]Part, error) {
	return OnePart(func(ctx context.Context, sink Consumer) error {
		if l.Rows == 0 {
			return nil
		}
		type batch struct {
			arrays []arrow.Array
			n      int64
		}
		stream, err := NewStream(ctx, env, l.Input, func(b *expr.Batch, rows expr.Rows) (batch, error) {
			var own column.Builders
			arrays, err := l.Load(b)
			if rows = rows[:min(int64(len(rows)), l.Offset+l.Rows)]; err == nil {
				own.Add(arrays, rows)
			}
			return batch{own.Arrays(), int64(len(rows))}, err
		})
		if err != nil {
			return err
		}
		defer stream.Close()
		for seen := int64(0); seen < l.Offset+l.Rows; {
			next, err := stream.Next()
			if errors.Is(err, ErrEnd) {
				return nil
			} else if err != nil {
				return err
			}
			if lo, hi := max(0, l.Offset-seen), min(next.n, l.Offset+l.Rows-seen); lo < hi {
				err = Emit(func(b *expr.Batch, rows expr.Rows) error { return sink(b, rows[lo:hi]) }, l.Columns, next.arrays, int(next.n))
			}
			if seen += next.n; err != nil {
				return err
			}
		}
		return nil
	}), nil
}

// A Union has the rows of all its plans, which use the same slots.
type Union []Plan

// Parts implements Source.
func (u Union) Parts(ctx context.Context, env *Env) (all []Part, _ error) {
	for _, plan := range u {
		parts, err := plan.Parts(ctx, env)
		if err != nil {
			return nil, err
		}
		all = append(all, parts...)
	}
	return all, nil
}

// Serial has a plan's rows in one feed, and so in their order.
type Serial struct{ Plan }

// Parts implements Source.
func (s Serial) Parts(_ context.Context, env *Env) ([]Part, error) {
	return OnePart(func(ctx context.Context, sink Consumer) error { return s.run(ctx, env, sink) }), nil
}

func (s Serial) run(ctx context.Context, env *Env, sink Consumer) error {
	parts, err := s.Plan.Parts(ctx, env)
	for i := 0; i < len(parts) && err == nil; i++ {
		err = parts[i](ctx, 1, func(feed Feed) error { return feed(sink) })
	}
	return err
}

// Expand passes on each batch several times, with other computed columns each time.
type Expand []Compute

// Then implements Step.
func (e Expand) Then(next Consumer) Consumer {
	return func(b *expr.Batch, rows expr.Rows) (err error) {
		for i := 0; i < len(e) && err == nil; i++ {
			err = e[i].Then(next)(b, rows)
		}
		return err
	}
}

// A FullJoin is an outer Join that also keeps the table's rows which found no partner.
type FullJoin struct {
	Carried // of the input
	Input   Plan
	join.Probe
}

// Parts implements Source.
func (j *FullJoin) Parts(_ context.Context, env *Env) ([]Part, error) {
	return OnePart(func(ctx context.Context, sink Consumer) error {
		matched := make([]atomic.Bool, j.Table.Rows())
		if err := (Serial{Plan{j.Input, []Step{Join{Probe: j.Probe, Outer: true, Matched: matched}}}}).run(ctx, env, sink); err != nil {
			return err
		}
		return j.Table.EachUnmatched(matched, sink, func(slot expr.Slot) schema.Type {
			return j.Columns[slices.IndexFunc(j.Columns, func(c expr.Column) bool { return c.Slot == slot })].Of
		})
	}), nil
}

// A Tap counts the rows that pass it, and notes when the last did.
type Tap struct{ Rows, LastMicro atomic.Int64 }

// Then implements Step.
func (t *Tap) Then(next Consumer) Consumer {
	return func(b *expr.Batch, rows expr.Rows) error {
		t.Rows.Add(int64(len(rows)))
		t.LastMicro.Store(time.Now().UnixMicro())
		return next(b, rows)
	}
}
