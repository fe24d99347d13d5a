// Package group is hash aggregation, and so DISTINCT.
//
// Each worker aggregates into a table of its own. A table that outgrows its
// share of memory is emptied into partitions by hash, which go to disk once the
// statement's memory is full. The partitions are then merged one by one, on all cores.
package group

import (
	"context"
	"slices"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/zeebo/xxh3"

	"dredge/exec"
	"dredge/exec/expr"
	"dredge/exec/spill"
	"dredge/internal/parallel"
	"dredge/lakefmt/column"
	"dredge/lakefmt/schema"
)

// A Func is an aggregate function. AVG is a Sum over a Count, and DISTINCT is a second By.
type Func uint8

// The functions.
const (
	Count Func = iota
	// Total adds up counts.
	Total
	Sum
	Min
	Max
	// First is the value in any one row of the group, even if that is NULL.
	First
)

// An Aggregate is a function of each group's values. Count has no Arg if it counts rows.
type Aggregate struct {
	Func Func
	Arg  expr.Expr
}

// Type is the type of its result. A sum of integers is a decimal, and so exact.
func (a Aggregate) Type() schema.Type {
	switch {
	case a.Func == Count || a.Func == Total:
		return schema.Of(schema.Long)
	case a.Func != Sum:
		return a.Arg.Type()
	case a.Arg.Type().Kind.IsFloat():
		return schema.Of(schema.Double)
	}
	return schema.DecimalOf(schema.MaxPrecision, a.Arg.Type().Scale)
}

// By has a row for each distinct key, or exactly one if there are no Keys.
type By struct {
	Input      exec.Plan
	Keys       []expr.Expr
	Aggregates []Aggregate
	// Columns are the keys, then the aggregates.
	Columns []expr.Column
}

const (
	partitionBits = 6
	// maxTableBytes keeps a worker's table near the cache.
	maxTableBytes = 16 << 20
	// fewGroups are merged on one core.
	fewGroups = 20_000
)

// A run is one execution.
type run struct {
	*By
	shelf      *spill.Shelf
	mu         sync.Mutex
	partitions [1 << partitionBits][]spill.Piece
}

// Parts implements exec.Source. It consumes the whole input.
func (g *By) Parts(ctx context.Context, env *exec.Env) ([]exec.Part, error) {
	if len(g.Keys) == 0 && !slices.ContainsFunc(g.Aggregates, func(a Aggregate) bool { return a.Arg != nil }) {
		n, err := g.Input.Count(ctx, env)
		return g.partsOf(slices.Repeat([]arrow.Array{column.Of(schema.Of(schema.Long), n)}, len(g.Aggregates)), 1), err
	}
	r, limit, spilled := &run{By: g, shelf: env.Shelf()}, min(maxTableBytes, env.WorkerMemory()), false
	tables, err := exec.Gather(ctx, env, g.Input, g.newTable, func(t *table, b *expr.Batch, rows expr.Rows) error {
		if err := t.consume(b, rows); err != nil || t.size() < limit {
			return err
		}
		return r.partition(t)
	})
	if err != nil {
		return nil, err
	}
	groups := 0
	for _, t := range tables {
		groups, spilled = groups+t.groups, spilled || t.wasEmptied
	}
	if spilled || groups > fewGroups && len(tables) > 1 {
		err := parallel.Each(ctx, parallel.Cores(), len(tables), func(_ context.Context, i int) error { return r.partition(tables[i]) })
		return r.parts(), err
	}
	if len(tables) == 0 {
		tables = append(tables, g.newTable())
	}
	for _, t := range tables[1:] {
		partial, err := t.result()
		if err != nil {
			return nil, err
		}
		tables[0].merge(partial)
	}
	result, err := tables[0].result()
	return g.partsOf(result, tables[0].groups), err
}

func (g *By) partsOf(result []arrow.Array, n int) []exec.Part {
	return exec.OnePart(func(_ context.Context, sink exec.Consumer) error { return exec.Emit(sink, g.Columns, result, n) })
}

// partition empties a table onto the shelf.
func (r *run) partition(t *table) error {
	partial, err := t.result()
	if err != nil {
		return err
	}
	var rows [1 << partitionBits][]int32
	keys := column.Tuples(partial[:len(r.Keys)], t.groups)
	for i := range t.groups {
		p := xxh3.Hash(keys.At(i)) >> (64 - partitionBits)
		rows[p] = append(rows[p], int32(i))
	}
	for p, chosen := range rows {
		if len(chosen) == 0 {
			continue
		}
		var own column.Builders
		own.Add(partial, chosen)
		piece, err := r.shelf.Keep(own.Arrays(), own.Size())
		if err != nil {
			return err
		}
		r.mu.Lock()
		r.partitions[p] = append(r.partitions[p], piece)
		r.mu.Unlock()
	}
	*t = *r.newTable()
	t.wasEmptied = true
	return nil
}

func (r *run) parts() (parts []exec.Part) {
	for _, pieces := range r.partitions {
		parts = append(parts, exec.OnePart(func(_ context.Context, sink exec.Consumer) error {
			t := r.newTable()
			for _, piece := range pieces {
				partial, err := piece.Read()
				if err != nil {
					return err
				}
				t.merge(partial)
			}
			result, err := t.result()
			if err != nil {
				return err
			}
			return exec.Emit(sink, r.Columns, result, t.groups)
		})...)
	}
	return parts
}
