// Package order sorts rows. Each worker sorts what fits its share of memory
// into a run, on disk once the statement's memory is full, and the runs are
// merged as they are read. A worker that needs only the first rows keeps only those.
package order

import (
	"context"
	"maps"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"dredge/exec"
	"dredge/exec/expr"
	"dredge/exec/spill"
	"dredge/internal/parallel"
	"dredge/lakefmt/column"
)

// By has the rows of a plan in order.
type By struct {
	exec.Carried
	Input exec.Plan
	Keys  []Key
	// Top, unless zero, is how many of the first rows are wanted.
	Top int64
}

const (
	maxRunBytes = 64 << 20
	// pieceRows are read from each run at a time.
	pieceRows = 2048
)

// A sorter is one worker's state.
type sorter struct {
	*By
	shelf *spill.Shelf
	// rows has the carried columns, the first key, and all the keys encoded.
	rows column.Builders
	runs [][]spill.Piece
	// candidates, once the top is full, is false for a row that cannot get into it.
	candidates expr.Predicate
}

// Parts implements exec.Source. It consumes the whole input.
func (o *By) Parts(ctx context.Context, env *exec.Env) ([]exec.Part, error) {
	const manyColumns = 4
	scan, isScan := o.Input.Source.(*exec.Scan)
	if !isScan || len(o.Input.Steps) > 0 || o.Top == 0 || o.Top > column.BatchRows || len(o.Columns) < manyColumns || expr.IsVolatile(o.Keys[0]) || expr.IsVolatile(scan.Filter) {
		return o.sort(ctx, env)
	}
	// Reading the first key twice spares decoding the other columns of rows that get into the top only for a while.
	bar := expr.Column{Slot: barSlot(scan), Of: o.Keys[0].Type()}
	first := &By{Carried: exec.Carried{Columns: []expr.Column{bar}}, Keys: o.Keys[:1], Top: o.Top}
	first.Input = exec.Plan{Source: scan, Steps: []exec.Step{exec.Compute{bar.Slot: o.Keys[0].Expr}}}
	narrowed, seen := *scan, int64(0)
	err := exec.Plan{Source: first}.Each(ctx, env, func(feed exec.Feed) error {
		return feed(func(b *expr.Batch, rows expr.Rows) error {
			values, err := bar.Eval(b, rows)
			if seen += int64(len(rows)); err == nil && seen >= o.Top && seen-o.Top < int64(len(rows)) {
				narrowed.Filter = append(slices.Clip(scan.Filter), o.Keys[0].upTo(column.Value(values, len(rows)-1-int(seen-o.Top))))
			}
			return err
		})
	})
	if err != nil {
		return nil, err
	}
	second := *o
	second.Input.Source = &narrowed
	return second.sort(ctx, env)
}

// barSlot is one that a scan does not use.
func barSlot(scan *exec.Scan) expr.Slot {
	return 1 + slices.Max(slices.Collect(maps.Keys(scan.Columns)))
}

func (o *By) sort(ctx context.Context, env *exec.Env) ([]exec.Part, error) {
	limit := min(maxRunBytes, env.WorkerMemory())
	sorters, err := exec.Gather(ctx, env, o.Input, func() *sorter { return &sorter{By: o, shelf: env.Shelf()} }, func(s *sorter, b *expr.Batch, rows expr.Rows) error {
		if err := s.consume(b, rows); err != nil || int64(s.rows.Size()) < limit {
			return err
		}
		return s.endRun()
	})
	if err != nil {
		return nil, err
	}
	err = parallel.Each(ctx, parallel.Cores(), len(sorters), func(_ context.Context, i int) error { return sorters[i].endRun() })
	var runs [][]spill.Piece
	for _, s := range sorters {
		runs = append(runs, s.runs...)
	}
	return exec.OnePart(func(ctx context.Context, sink exec.Consumer) error {
		return merge(ctx, runs, func(arrays []arrow.Array, n int) error { return exec.Emit(sink, o.Columns, arrays, n) })
	}), err
}

func (s *sorter) consume(b *expr.Batch, rows expr.Rows) (err error) {
	if s.candidates != nil {
		// The other columns of a batch with no candidate are never decoded.
		if rows, err = s.candidates.Select(b, rows, true); err != nil || len(rows) == 0 {
			return err
		}
	}
	carried, err := s.Load(b)
	if err != nil {
		return err
	}
	chosen := b.Derive(len(rows), func(slot expr.Slot) (arrow.Array, error) { return expr.Column{Slot: slot}.Eval(b, rows) })
	encoded, err := encode(s.Keys, chosen, chosen.All())
	if err != nil {
		return err
	}
	if s.rows == nil {
		for _, c := range s.Columns {
			s.rows = append(s.rows, column.NewBuilder(column.ArrowType(c.Of)))
		}
		s.rows = append(s.rows, column.NewBuilder(column.ArrowType(s.Keys[0].Type())), column.NewBuilder(encoded.DataType()))
	}
	own := s.rows[:len(carried)]
	own.Add(carried, rows)
	s.rows[len(carried)+1].AppendRange(encoded, 0, len(rows))
	if s.Top == 0 {
		return nil
	}
	leading, err := s.Keys[0].Eval(chosen, chosen.All())
	if err != nil {
		return err
	}
	if s.rows[len(carried)].AppendRows(leading, chosen.All()); int64(s.rows[len(carried)].Len()) >= 2*s.Top+256 {
		s.trim()
	}
	return nil
}

// sorted returns what the sorter holds, and the order of the rows that are wanted.
func (s *sorter) sorted() ([]arrow.Array, []int32) {
	arrays := s.rows.Arrays()
	order := sortedRows(arrays[len(arrays)-1])
	if s.rows = nil; s.Top > 0 {
		order = order[:min(s.Top, int64(len(order)))]
	}
	return arrays, order
}

// trim keeps the top, whose last row then sets the bar for the first key.
func (s *sorter) trim() {
	arrays, order := s.sorted()
	s.rows.Add(arrays, order)
	s.candidates = s.Keys[0].upTo(column.Value(arrays[len(s.Columns)], int(order[len(order)-1])))
}

func (s *sorter) endRun() error {
	if s.rows == nil {
		return nil
	}
	arrays, order := s.sorted()
	arrays = slices.Delete(arrays, len(s.Columns), len(s.Columns)+1)
	var run []spill.Piece
	for rows := range slices.Chunk(order, pieceRows) {
		var own column.Builders
		own.Add(arrays, rows)
		piece, err := s.shelf.Keep(own.Arrays(), own.Size())
		if err != nil {
			return err
		}
		run = append(run, piece)
	}
	s.runs = append(s.runs, run)
	return nil
}
