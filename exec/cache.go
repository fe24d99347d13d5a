package exec

import (
	"context"
	"sync"

	"dredge/exec/expr"
	"dredge/exec/spill"
	"dredge/lakefmt/column"
)

// A Cache runs a plan once, for any number of readers.
type Cache struct {
	Carried
	Input Plan

	once    sync.Once
	batches []cached
	err     error
}

type cached struct {
	spill.Piece
	rows int
}

// Parts implements Source.
func (c *Cache) Parts(ctx context.Context, env *Env) (parts []Part, _ error) {
	c.once.Do(func() { c.err = c.fill(ctx, env) })
	for _, batch := range c.batches {
		parts = append(parts, OnePart(func(_ context.Context, sink Consumer) error {
			arrays, err := batch.Read()
			if err != nil {
				return err
			}
			return Emit(sink, c.Columns, arrays, batch.rows)
		})...)
	}
	return parts, c.err
}

func (c *Cache) fill(ctx context.Context, env *Env) error {
	type worker struct {
		columns column.Builders
		rows    int
	}
	var mu sync.Mutex
	keep := func(w *worker) error {
		piece, err := env.Shelf().Keep(w.columns.Arrays(), w.columns.Size())
		mu.Lock()
		defer mu.Unlock()
		c.batches, *w = append(c.batches, cached{piece, w.rows}), worker{}
		return err
	}
	workers, err := Gather(ctx, env, c.Input, func() *worker { return new(worker) }, func(w *worker, b *expr.Batch, rows expr.Rows) error {
		arrays, err := c.Load(b)
		if err != nil {
			return err
		}
		w.columns.Add(arrays, rows)
		if w.rows += len(rows); w.rows < column.BatchRows {
			return nil
		}
		return keep(w)
	})
	for i := 0; i < len(workers) && err == nil; i++ {
		err = keep(workers[i])
	}
	return err
}
