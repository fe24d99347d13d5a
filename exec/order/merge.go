package order

import (
	"bytes"
	"container/heap"
	"context"

	"github.com/apache/arrow-go/v18/arrow"

	"dredge/exec/spill"
	"dredge/lakefmt/column"
)

// A cursor is a place in a run, whose pieces have their encoded keys last.
type cursor struct {
	rest    []spill.Piece
	columns []arrow.Array
	keys    column.Packed
	// The rows from taken to at are in the batch that is being made, at places.
	taken, at int
	places    []int32
}

func (c *cursor) load() (err error) {
	if c.columns, err = c.rest[0].Read(); err == nil {
		last := len(c.columns) - 1
		c.rest, c.columns, c.keys, c.taken, c.at = c.rest[1:], c.columns[:last], column.PackedOf(c.columns[last]), 0, 0
	}
	return err
}

// cursors are a heap, with the least key first.
type cursors []*cursor

func (h cursors) Len() int { return len(h) }
func (h cursors) Less(i, j int) bool {
	return bytes.Compare(h[i].keys.At(h[i].at), h[j].keys.At(h[j].at)) < 0
}
func (h cursors) Swap(i, j int) { h[i], h[j] = h[j], h[i] }
func (h *cursors) Push(c any)   { *h = append(*h, c.(*cursor)) }

func (h *cursors) Pop() (last any) {
	last, *h = (*h)[len(*h)-1], (*h)[:len(*h)-1]
	return last
}

// A merger makes a batch by copying each run's share in one piece, and then shuffling.
type merger struct {
	gathered column.Builders
	copied   int32
	order    []int32
}

func (m *merger) gather(c *cursor) {
	m.gathered.AddRange(c.columns, c.taken, c.at)
	for _, place := range c.places {
		m.order[place], m.copied = m.copied, m.copied+1
	}
	c.taken, c.places = c.at, c.places[:0]
}

func merge(ctx context.Context, runs [][]spill.Piece, emit func(columns []arrow.Array, n int) error) error {
	var open cursors
	for _, run := range runs {
		c := &cursor{rest: run}
		if err := c.load(); err != nil {
			return err
		}
		heap.Push(&open, c)
	}
	for len(open) > 0 && ctx.Err() == nil {
		var m merger
		for len(open) > 0 && len(m.order) < column.BatchRows {
			c := open[0]
			c.places, m.order = append(c.places, int32(len(m.order))), append(m.order, 0)
			if c.at++; c.at == c.keys.Len() {
				if m.gather(c); len(c.rest) == 0 {
					heap.Pop(&open)
					continue
				} else if err := c.load(); err != nil {
					return err
				}
			}
			heap.Fix(&open, 0)
		}
		for _, c := range open {
			m.gather(c)
		}
		var batch column.Builders
		batch.Add(m.gathered.Arrays(), m.order)
		if err := emit(batch.Arrays(), len(m.order)); err != nil {
			return err
		}
	}
	return context.Cause(ctx)
}
