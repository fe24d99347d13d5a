package zorder

import (
	"sync"

	"dredge/exec/spill"
	"dredge/lakefmt/column"

	"github.com/apache/arrow-go/v18/arrow"
)

// A bucket holds the rows of one stretch of the curve. Their last column is their place.
type bucket struct {
	first      uint32
	shelf      *spill.Shelf
	pieceBytes int

	mu      sync.Mutex
	filling column.Builders
	pieces  []spill.Piece
}

func (b *bucket) add(row []arrow.Array, lo, hi int) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.filling.AddRange(row, lo, hi); b.filling.Size() < b.pieceBytes {
		return nil
	}
	return b.putAside()
}

func (b *bucket) putAside() error {
	if b.filling == nil || b.filling[0].Len() == 0 {
		return nil
	}
	defer b.filling.Reset()
	p, err := b.shelf.Copy(b.filling.Arrays())
	b.pieces = append(b.pieces, p)
	return err
}

// runs groups the pieces to be sorted together. Only a bucket whose rows all
// share a place has much more than the limit, and those need no sorting.
func (b *bucket) runs(limit int64) (runs [][]spill.Piece) {
	size := limit
	for _, p := range b.pieces {
		if size >= limit {
			runs, size = append(runs, nil), 0
		}
		runs[len(runs)-1], size = append(runs[len(runs)-1], p), size+p.Size
	}
	return runs
}
