package zorder

import (
	"context"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"dredge/exec/spill"
	"dredge/internal/parallel"
	"dredge/lakefmt/column"
)

// drain sorts each run of pieces, and passes on the rows without their place.
func drain(ctx context.Context, runs [][]spill.Piece, write func([]arrow.Array) error) error {
	var wholes, batches pool
	return parallel.Ordered(ctx, 2, len(runs), func(i int) (sorted []*column.Builders, _ error) {
		whole := wholes.get()
		defer wholes.put(whole)
		for _, p := range runs[i] {
			columns, err := p.Read()
			if err != nil {
				return nil, err
			}
			whole.AddRange(columns, 0, columns[0].Len())
		}
		columns := whole.Arrays()
		columns, places := columns[:len(columns)-1], column.Fixed[uint32](columns[len(columns)-1])
		order := slices.Collect(slices.Chunk(sortedOrder(places), column.BatchRows))
		for range order {
			sorted = append(sorted, batches.get())
		}
		for c, values := range columns { // a column at a time, so that it stays in cache
			for at, rows := range order {
				sorted[at].Fit(columns)[c].AppendRows(values, rows)
			}
		}
		return sorted, nil
	}, func(_ int, sorted []*column.Builders) (err error) {
		for i := 0; i < len(sorted) && err == nil; i++ {
			err = write(sorted[i].Arrays())
			batches.put(sorted[i])
		}
		return err
	})
}

// sortedOrder returns the rows in order of their keys, by a stable radix sort.
func sortedOrder(keys []uint32) []int32 {
	const digitBits, digits = 11, 1 << 11
	var differences uint32
	for _, key := range keys {
		differences |= key ^ keys[0]
	}
	from, to := slices.Clone(column.All(len(keys))), make([]int32, len(keys))
	for shift := 0; differences>>shift != 0; shift += digitBits {
		var starts [digits + 1]int32
		for _, key := range keys {
			starts[key>>shift%digits+1]++
		}
		for i := range digits {
			starts[i+1] += starts[i]
		}
		for _, row := range from {
			digit := keys[row] >> shift % digits
			to[starts[digit]] = row
			starts[digit]++
		}
		from, to = to, from
	}
	return from
}
