package zorder

import (
	"context"
	"os"
	"slices"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"

	"dredge/exec"
	"dredge/exec/spill"
	"dredge/internal/parallel"
	"dredge/lakefmt/column"
	"dredge/lakefmt/parquet"
	"dredge/lakefmt/schema"
)

// sortBytes is what sorting takes for each row: its place, and two lists of row numbers.
const sortBytes = 12

// A bucket holds the rows of one stretch of the curve. Its last field is their place.
type bucket struct {
	fields []schema.Field
	first  uint32
	// limit is the most bytes that are sorted at once. Only a bucket in which
	// very many rows share a place gets past it, and those need no sorting.
	limit int

	mu       sync.Mutex
	builders []*column.Builder

	file     *os.File
	writer   *parquet.Writer
	buffered int
}

// spill puts the bucket on disk, with at most so many bytes of it in memory.
func (b *bucket) spill(env *exec.Env, buffered int) (err error) {
	if b.file, err = spill.NewFile(env.SpillDir); err != nil {
		return err
	}
	env.NoteSpill()
	b.buffered = buffered
	b.writer, err = parquet.NewWriter(b.file, b.fields, parquet.Snappy)
	return err
}

func (b *bucket) close() {
	if b.file != nil {
		_ = b.file.Close() // nothing in it is wanted
	}
}

func (b *bucket) add(ctx context.Context, row []arrow.Array, rows []int32) error {
	if len(rows) == 0 {
		return nil
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.writer == nil {
		b.hold(row, rows)
		return nil
	}
	share := make([]arrow.Array, len(row))
	for c, values := range row {
		share[c] = column.View(values, rows)
	}
	if err := b.writer.Write(ctx, share); err != nil || b.writer.Buffered() < b.buffered {
		return err
	}
	return b.writer.Flush()
}

// hold keeps rows in memory, and returns the bytes held.
func (b *bucket) hold(row []arrow.Array, rows []int32) (size int) {
	for c, values := range row {
		if c == len(b.builders) {
			b.builders = append(b.builders, column.NewBuilder(values.DataType()))
		}
		b.builders[c].AppendRows(values, rows)
		size += b.builders[c].Size()
	}
	return size
}

// drain passes on the bucket's rows in order, without their place.
func (b *bucket) drain(ctx context.Context, write func([]arrow.Array) error) error {
	if b.writer != nil {
		if err := b.load(ctx, write); err != nil {
			return err
		}
	}
	return b.sortHeld(ctx, write)
}

func (b *bucket) load(ctx context.Context, write func([]arrow.Array) error) error {
	f, err := b.writer.Close()
	if err != nil {
		return err
	}
	for g, group := range f.Groups() {
		readers, row := make([]*parquet.Reader, len(b.fields)), make([]arrow.Array, len(b.fields))
		for c, field := range b.fields {
			stored, err := f.Column(schema.Path{field}, false)
			if err != nil {
				return err
			}
			readers[c] = stored.Reader(g)
		}
		for at := 0; at < group.Rows && err == nil; at += column.BatchRows {
			n := min(column.BatchRows, group.Rows-at)
			for c := 0; c < len(row) && err == nil; c++ {
				row[c], err = readers[c].Read(at, n)
			}
			if err == nil && b.hold(row, column.All(n)) > 2*b.limit {
				err = b.sortHeld(ctx, write)
			}
		}
		for _, r := range readers {
			r.Close()
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (b *bucket) sortHeld(ctx context.Context, write func([]arrow.Array) error) error {
	if b.builders == nil {
		return nil
	}
	columns := make([]arrow.Array, len(b.builders))
	for c, builder := range b.builders {
		columns[c] = builder.Array()
	}
	b.builders = nil
	order := sortedOrder(column.Fixed[uint32](columns[len(columns)-1]))
	batches := slices.Collect(slices.Chunk(order, column.BatchRows))
	return parallel.Ordered(ctx, parallel.Cores(), len(batches), func(i int) ([]arrow.Array, error) {
		row := make([]arrow.Array, len(columns)-1)
		for c := range row {
			row[c] = column.Take(columns[c], batches[i])
		}
		return row, nil
	}, func(_ int, row []arrow.Array) error { return write(row) })
}

// sortedOrder returns the rows in order of place, by a stable radix sort on its two halves.
func sortedOrder(places []uint32) []int32 {
	from, to := slices.Clone(column.All(len(places))), make([]int32, len(places))
	for _, shift := range []int{0, 16} {
		starts := make([]int32, 1<<16+1)
		for _, place := range places {
			starts[place>>shift&0xFFFF+1]++
		}
		if slices.Contains(starts, int32(len(places))) {
			continue
		}
		for i := 1; i < len(starts); i++ {
			starts[i] += starts[i-1]
		}
		for _, row := range from {
			digit := places[row] >> shift & 0xFFFF
			to[starts[digit]] = row
			starts[digit]++
		}
		from, to = to, from
	}
	return from
}
