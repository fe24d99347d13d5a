// Package zorder sorts rows along a Z-order curve, on disk if need be.
//
// A sample of the keys fixes the curve and cuts it into stretches that each
// fit in memory. Rows are dealt into a bucket for each stretch, which is a
// nameless Parquet file if there is more than one. Each bucket is then sorted
// in memory, in order.
package zorder

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sort"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"

	"dredge/exec"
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

const sampleRows = 1 << 16

var placeField = schema.Field{Name: "_place on the curve", Type: schema.Of(schema.Integer)}

// Sort passes on the rows in order.
func (s *Sorter) Sort(ctx context.Context, write func([]arrow.Array) error) error {
	samples, size, err := s.sample(ctx)
	if err != nil || samples[0].Len() == 0 {
		return err
	}
	c := newCurve(s.Keys, samples)
	buckets, err := s.buckets(c.places(samples), size)
	for _, b := range buckets {
		defer b.close()
	}
	if err != nil {
		return err
	}
	if err := s.deal(ctx, c, buckets); err != nil {
		return err
	}
	for _, b := range buckets {
		if err := b.drain(ctx, write); err != nil {
			return err
		}
	}
	return nil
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

// rowBytes measures a row in memory, by a file's first batch, and adds what sorting it takes.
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
		width = width/int64(len(positions)) + sortBytes
		return errEnough
	})
	if errors.Is(err, errEnough) {
		err = nil
	}
	return width, err
}

// buckets cuts the curve where the sample says that each stretch fits in memory.
func (s *Sorter) buckets(places []uint32, size int64) (buckets []*bucket, err error) {
	slices.Sort(places)
	n, fields := int(1+size/s.Memory), append(slices.Clip(s.Fields), placeField)
	for i := range n {
		b := &bucket{fields: fields, first: places[i*len(places)/n], limit: int(s.Memory)}
		if i > 0 && b.first == buckets[len(buckets)-1].first {
			continue
		}
		if buckets = append(buckets, b); n > 1 {
			if err := b.spill(s.Env, int(s.Memory)/n); err != nil {
				return buckets, err
			}
		}
	}
	buckets[0].first = 0
	return buckets, nil
}

func (s *Sorter) deal(ctx context.Context, c *curve, buckets []*bucket) error {
	return s.each(ctx, true, func(_ *datafile.File, row []arrow.Array, _ []int32) error {
		places := c.places(row[:len(s.Keys)])
		row = append(slices.Clip(row[len(s.Keys):]), column.NewFixed(arrow.PrimitiveTypes.Int32, places, nil))
		shares := make([][]int32, len(buckets))
		for i, place := range places {
			at := sort.Search(len(buckets), func(b int) bool { return buckets[b].first > place }) - 1
			shares[at] = append(shares[at], int32(i))
		}
		for at, rows := range shares {
			if err := buckets[at].add(ctx, row, rows); err != nil {
				return err
			}
		}
		return nil
	})
}
