// Package zorder sorts rows along a Z-order curve, on disk if need be.
//
// A sample of the keys fixes the curve and cuts it into stretches that each
// fit in the processor's cache. Rows are dealt into a bucket for each stretch,
// which puts them aside in pieces, in a nameless file once memory is full.
// The buckets are then sorted one by one.
package zorder

import (
	"cmp"
	"context"
	"errors"
	"math"
	"math/bits"
	"slices"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"

	"dredge/exec"
	"dredge/exec/spill"
	"dredge/internal/parallel"
	"dredge/lakefmt/column"
	"dredge/lakefmt/delta"
	"dredge/lakefmt/delta/datafile"
	"dredge/lakefmt/schema"
)

// A Sorter sorts the rows of some files.
type Sorter struct {
	Snapshot *delta.Snapshot
	Files    []*delta.Add
	Fields   []schema.Field
	Keys     []schema.Path
	Env      *exec.Env
	// Memory is how many bytes of rows may be held at once.
	Memory int64
}

const (
	sampleRows = 1 << 16
	cacheBytes = 8 << 20
	// With more buckets than this, each gets too few of a batch's rows to copy them quickly.
	manyBuckets = 256
	pieceBytes  = 256 << 10
)

// Sort passes on the rows in order.
func (s *Sorter) Sort(ctx context.Context, write func([]arrow.Array) error) error {
	samples, size, err := s.sample(ctx)
	if err != nil || samples[0].Len() == 0 {
		return err
	}
	c := newCurve(s.Keys, samples)
	// Half of the memory is for the shelf, and half for filling and sorting buckets.
	pieces := spill.NewShelf(s.Env.SpillDir, spill.UpTo(s.Memory/2))
	defer s.Env.Release(pieces)
	stretch := min(max(cacheBytes, size/manyBuckets), s.Memory/int64(16*parallel.Cores()))
	buckets := s.buckets(c.places(samples), int(1+size/stretch), pieces)
	if err := s.deal(ctx, c, buckets); err != nil {
		return err
	}
	var runs [][]spill.Piece
	for _, b := range buckets {
		if err := b.putAside(); err != nil {
			return err
		}
		b.filling, runs = nil, append(runs, b.runs(2*stretch)...)
	}
	return drain(ctx, runs, write)
}

// each visits every batch of every file, concurrently, with its keys before its fields.
func (s *Sorter) each(ctx context.Context, withFields bool, visit func(f *datafile.File, row []arrow.Array, positions []int32) error) error {
	paths := slices.Clone(s.Keys)
	for _, f := range s.Fields {
		if withFields {
			paths = append(paths, schema.Path{f})
		}
	}
	return parallel.Each(ctx, parallel.Cores(), len(s.Files), func(ctx context.Context, i int) error {
		f, err := datafile.Open(ctx, s.Snapshot, s.Files[i])
		if err != nil {
			return err
		}
		defer f.Close()
		if withFields {
			defer s.Env.Progress.Done.Add(s.Files[i].Size)
		}
		for g := range f.Groups() {
			if err := f.EachRowIn(g, paths, f.Hidden, func(row []arrow.Array, positions []int32) error {
				return cmp.Or(context.Cause(ctx), visit(f, row, positions))
			}); err != nil {
				return err
			}
		}
		return nil
	})
}

// sample returns evenly spaced keys, and about how many bytes all the rows take in memory.
func (s *Sorter) sample(ctx context.Context) (samples []arrow.Array, size int64, err error) {
	var rows int64
	for _, add := range s.Files {
		n, known := add.Rows()
		if !known {
			n = add.Size / 32
		}
		rows += n
	}
	step, builders := int(1+rows/sampleRows), make([]*column.Builder, len(s.Keys))
	for k, key := range s.Keys {
		builders[k] = column.NewBuilder(column.ArrowType(key.Last().Type))
	}
	var mu sync.Mutex
	var skip int
	var largest *delta.Add
	rows = 0
	err = s.each(ctx, false, func(f *datafile.File, row []arrow.Array, _ []int32) error {
		mu.Lock()
		defer mu.Unlock()
		var chosen []int32
		for ; skip < row[0].Len(); skip += step {
			chosen = append(chosen, int32(skip))
		}
		skip, rows = skip-row[0].Len(), rows+int64(row[0].Len())
		for k, b := range builders {
			b.AppendRows(row[k], chosen)
		}
		if largest == nil || f.Add.Size > largest.Size {
			largest = f.Add
		}
		return nil
	})
	for _, b := range builders {
		samples = append(samples, b.Array())
	}
	if err != nil || largest == nil {
		return samples, 0, err
	}
	width, err := s.rowBytes(ctx, largest)
	return samples, rows * width, err
}

var errEnough = errors.New("enough")

// rowBytes measures a row in memory, by a file's first batch, with its place.
func (s *Sorter) rowBytes(ctx context.Context, add *delta.Add) (width int64, _ error) {
	f, err := datafile.Open(ctx, s.Snapshot, add)
	if err != nil {
		return 0, err
	}
	defer f.Close()
	err = f.EachRow(s.Fields, f.Hidden, func(row []arrow.Array, positions []int32) error {
		for _, values := range row {
			b := column.NewBuilder(values.DataType())
			b.AppendRows(values, column.All(values.Len()))
			width += int64(b.Size())
		}
		width = width/int64(len(positions)) + 4
		return errEnough
	})
	if errors.Is(err, errEnough) {
		err = nil
	}
	return width, err
}

// buckets cuts the curve into at most n stretches that have equal shares of the sample.
func (s *Sorter) buckets(places []uint32, n int, pieces *spill.Shelf) (buckets []*bucket) {
	slices.Sort(places)
	firsts := []uint32{0}
	for i := 1; i < n; i++ {
		first := places[i*len(places)/n]
		// A place that very many rows share gets a bucket to itself.
		if firsts = append(firsts, first); first == places[(i-1)*len(places)/n] {
			firsts = append(firsts, max(first, first+1))
		}
	}
	slices.Sort(firsts)
	for _, first := range slices.Compact(firsts) {
		buckets = append(buckets, &bucket{first: first, shelf: pieces, pieceBytes: min(pieceBytes, int(s.Memory)/4/n)})
	}
	return buckets
}

func (s *Sorter) deal(ctx context.Context, c *curve, buckets []*bucket) error {
	var scratch pool
	lasts := slices.Repeat([]uint32{math.MaxUint32}, 1<<bits.Len(uint(len(buckets)))-1)
	for i, b := range buckets[1:] {
		lasts[i] = b.first - 1
	}
	return s.each(ctx, true, func(_ *datafile.File, row []arrow.Array, _ []int32) error {
		places := c.places(row[:len(s.Keys)])
		row = append(slices.Clip(row[len(s.Keys):]), column.NewFixed(arrow.PrimitiveTypes.Int32, places, nil))
		homes := countBelow(lasts, places)
		// Shuffled here, within cache, each bucket's share is one run to copy.
		order, shuffled := sortedOrder(homes), scratch.get()
		defer scratch.put(shuffled)
		shuffled.Add(row, order)
		row = shuffled.Arrays()
		for lo, hi := 0, 0; lo < len(order); lo = hi {
			home := homes[order[lo]]
			for hi < len(order) && homes[order[hi]] == home {
				hi++
			}
			if err := buckets[home].add(row, lo, hi); err != nil {
				return err
			}
		}
		return nil
	})
}
