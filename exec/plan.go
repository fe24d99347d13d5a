// Package exec runs plans over batches of Arrow arrays, on all cores.
//
// A Plan is a source and the steps that its batches are pushed through. Plans
// are immutable and workers own the state. The small side of each join is a
// Build, which runs to its end before the plan that probes it starts.
package exec

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"

	"dredge/exec/expr"
	"dredge/exec/join"
	"dredge/internal/parallel"
)

// A Consumer takes the chosen rows of a batch. The batch is reused afterwards.
type Consumer func(b *expr.Batch, rows expr.Rows) error

// A Feed pushes one worker's share of rows, in order, into a consumer.
type Feed func(Consumer) error

// A Part is a piece of a source, such as a file. It calls work, from at most
// the given number of goroutines, with each of its feeds.
type Part func(ctx context.Context, workers int, work func(Feed) error) error

// A Source is where a plan's rows come from.
type Source interface {
	Parts(ctx context.Context, env *Env) ([]Part, error)
}

// A Step transforms batches.
type Step interface {
	// Then returns a consumer that passes its results to next.
	Then(next Consumer) Consumer
}

// A Plan is a source and its steps.
type Plan struct {
	Source Source
	Steps  []Step
}

// Through returns a consumer that runs the steps before the given one.
func Through(steps []Step, sink Consumer) Consumer {
	for _, step := range slices.Backward(steps) {
		sink = step.Then(sink)
	}
	return sink
}

// Parts implements Source.
func (p Plan) Parts(ctx context.Context, env *Env) ([]Part, error) {
	parts, err := p.Source.Parts(ctx, env)
	for i, part := range parts {
		parts[i] = func(ctx context.Context, workers int, work func(Feed) error) error {
			return part(ctx, workers, func(feed Feed) error {
				return work(func(sink Consumer) error { return feed(Through(p.Steps, sink)) })
			})
		}
	}
	return parts, err
}

// Each calls work concurrently with every feed of the plan.
func (p Plan) Each(ctx context.Context, env *Env, work func(Feed) error) error {
	parts, err := p.Parts(ctx, env)
	if err != nil {
		return err
	}
	return parallel.Each(ctx, parallel.Cores(), len(parts), func(ctx context.Context, i int) error {
		return parts[i](ctx, Share(len(parts)), work)
	})
}

// Share is how many workers each of n concurrent jobs should have.
func Share(n int) int { return (parallel.Cores() + n - 1) / max(n, 1) }

// Count returns the number of the plan's rows.
func (p Plan) Count(ctx context.Context, env *Env) (int64, error) {
	var count atomic.Int64
	if scan, ok := p.Source.(*Scan); ok && len(p.Steps) == 0 {
		known, rest, err := scan.countFromLog(ctx, env)
		if err != nil {
			return 0, err
		}
		count.Store(known)
		p.Source = rest
	}
	err := p.Each(ctx, env, func(feed Feed) error {
		return feed(func(_ *expr.Batch, rows expr.Rows) error {
			count.Add(int64(len(rows)))
			return nil
		})
	})
	return count.Load(), err
}

// Filter keeps the rows in which a condition is true.
type Filter struct{ Condition expr.Predicate }

// Then implements Step.
func (f Filter) Then(next Consumer) Consumer {
	condition := expr.Optimize(f.Condition)
	return func(b *expr.Batch, rows expr.Rows) error {
		rows, err := condition.Select(b, rows, true)
		if err != nil || len(rows) == 0 {
			return err
		}
		return next(b, rows)
	}
}

// Compute adds columns. Each is evaluated when first used.
type Compute map[expr.Slot]expr.Expr

// Then implements Step.
func (c Compute) Then(next Consumer) Consumer {
	return func(b *expr.Batch, rows expr.Rows) error {
		computed := b.Derive(len(rows), func(slot expr.Slot) (arrow.Array, error) {
			if e := c[slot]; e != nil {
				return e.Eval(b, rows)
			}
			return expr.Column{Slot: slot}.Eval(b, rows)
		})
		return next(computed, computed.All())
	}
}

// Join pairs each row with its partners in a table. An outer join keeps the
// rows that have none, beside NULLs.
type Join struct {
	join.Probe
	Outer bool
	// Matched, if set, flags the rows of the table that find a partner.
	Matched []atomic.Bool
}

// Then implements Step.
func (j Join) Then(next Consumer) Consumer {
	return func(b *expr.Batch, rows expr.Rows) error {
		matched, err := j.Match(b, rows, func(pairs join.Pairs, matches expr.Rows) error {
			for i := 0; j.Matched != nil && i < len(matches); i++ {
				j.Matched[pairs.Build[matches[i]]].Store(true)
			}
			return next(pairs.Batch, matches)
		})
		if err != nil || !j.Outer || len(matched) == len(rows) {
			return err
		}
		alone := expr.Without(rows, matched)
		pairs := j.Table.Pair(b, alone, slices.Repeat([]int32{-1}, len(alone)))
		return next(pairs.Batch, pairs.All())
	}
}

// A Build fills a join's table from a plan.
type Build struct {
	Plan  Plan
	Keys  []expr.Expr
	Table *join.Table
}

// RunBuilds runs builds in order, so each may probe those before it.
func RunBuilds(ctx context.Context, env *Env, builds []Build) error {
	for _, build := range builds {
		err := build.Plan.Each(ctx, env, func(feed Feed) error {
			return feed(func(b *expr.Batch, rows expr.Rows) error { return build.Table.Add(build.Keys, b, rows, env.Grown) })
		})
		if err != nil {
			return err
		}
		build.Table.Seal()
		build.Table.Interrupted = func() error { return context.Cause(ctx) }
	}
	return nil
}
