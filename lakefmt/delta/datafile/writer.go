package datafile

import (
	"context"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"dredge/internal/parallel"
	"dredge/lakefmt/column"
	"dredge/lakefmt/delta"
	"dredge/lakefmt/parquet"
	"dredge/lakefmt/schema"
)

const (
	// writerBytes and maxOpenFiles bound one writer, however many partitions it meets.
	writerBytes  = 96 << 20
	maxOpenFiles = 64
)

// A Writer turns rows into new files, one partition to a file. It is for one goroutine.
type Writer struct {
	// OmitsTextBounds keeps strings out of the statistics, in the files and in the log.
	OmitsTextBounds bool

	fileBytes int64 // at which it starts another file
	output    *Output
	isChange  bool
	layout    Layout
	fields    []schema.Field // that a file stores
	stored    []int          // their positions in a row
	keys      []int          // the partition columns' positions

	partitions []*partition
	ids        *column.Set
	buffered   int
	open       int
	adds       []*delta.Add
}

// A partition gathers rows until they are worth an open file.
type partition struct {
	values   delta.PartitionValues
	pending  []*column.Builder
	target   *target
	file     *parquet.Writer
	buffered int
}

// Rows returns a writer of data files for new rows, which have the table's columns.
func (o *Output) Rows() *Writer { return o.RowsOf(Layout{Fields: o.Snapshot.Schema.Fields}) }

// RowsOf returns a writer of data files for rows that have a layout's fields.
func (o *Output) RowsOf(layout Layout) *Writer {
	s, row := o.Snapshot, layout.Fields
	w := &Writer{fileBytes: s.FileBytes(), output: o, layout: layout, ids: column.NewSet(0), fields: s.DataFields()}
	if s.StoresPartitions() {
		w.fields = append(w.fields, s.Partitions...)
	}
	w.fields = append(w.fields, row[len(s.Schema.Fields):]...)
	for i, f := range w.fields {
		at := schema.StructOf(row...).Index(f.Name)
		w.fields[i], w.stored = row[at], append(w.stored, at)
	}
	for _, f := range s.Partitions {
		w.keys = append(w.keys, s.Schema.Index(f.Name))
	}
	return w
}

// Changes returns a writer of change data files. A row has the table's columns, then its kind of change.
func (o *Output) Changes(layout Layout) *Writer {
	columns := layout.Fields[:len(o.Snapshot.Schema.Fields)]
	layout.Fields = append(slices.Clip(columns), delta.ChangeType)
	w := o.RowsOf(layout)
	w.isChange = true
	return w
}

// Write adds a batch of rows. It keeps none of the arrays.
func (w *Writer) Write(ctx context.Context, row []arrow.Array) error {
	n := row[0].Len()
	stored := make([]arrow.Array, len(w.stored))
	for i, at := range w.stored {
		stored[i] = row[at]
	}
	for id, rows := range w.split(row, n) {
		p := w.partitions[id]
		if err := w.add(ctx, p, stored, rows); err != nil {
			return err
		}
		w.account(p)
	}
	for w.buffered > writerBytes || w.open > maxOpenFiles {
		fullest := slices.MaxFunc(w.partitions, func(a, b *partition) int {
			if w.open > maxOpenFiles {
				return int(column.Bit(a.file != nil)) - int(column.Bit(b.file != nil))
			}
			return a.buffered - b.buffered
		})
		if err := w.relieve(ctx, fullest); err != nil {
			return err
		}
	}
	return nil
}

// split groups a batch's rows by partition.
func (w *Writer) split(row []arrow.Array, n int) map[int32][]int32 {
	if len(w.keys) == 0 {
		if w.partitions == nil {
			w.partitions = []*partition{{}}
		}
		return map[int32][]int32{0: column.All(n)}
	}
	keys := make([]arrow.Array, len(w.keys))
	for i, at := range w.keys {
		keys[i] = row[at]
	}
	tuples, groups := column.Tuples(keys, n), map[int32][]int32{}
	for i, id := range w.ids.Add(nil, &tuples) {
		if int(id) == len(w.partitions) {
			values := delta.PartitionValues{}
			for k, f := range w.output.Snapshot.Partitions {
				values[f.Stored()] = w.layout.spellPartition(f, column.Value(keys[k], i))
			}
			w.partitions = append(w.partitions, &partition{values: values})
		}
		groups[id] = append(groups[id], int32(i))
	}
	return groups
}

func (w *Writer) add(ctx context.Context, p *partition, stored []arrow.Array, rows []int32) error {
	if p.pending == nil && len(rows) == stored[0].Len() && len(rows) >= column.BatchRows/4 {
		return w.encode(ctx, p, stored)
	}
	if p.pending == nil {
		for _, f := range w.fields {
			p.pending = append(p.pending, column.NewBuilder(column.ArrowType(f.Type)))
		}
	}
	for i, b := range p.pending {
		b.AppendRows(stored[i], rows)
	}
	if p.pending[0].Len() < column.BatchRows {
		return nil
	}
	return w.drain(ctx, p)
}

func (w *Writer) drain(ctx context.Context, p *partition) error {
	if p.pending == nil {
		return nil
	}
	batch := make([]arrow.Array, len(p.pending))
	for i, b := range p.pending {
		batch[i] = b.Array()
	}
	p.pending = nil
	return w.encode(ctx, p, batch)
}

func (w *Writer) encode(ctx context.Context, p *partition, batch []arrow.Array) error {
	if p.file == nil {
		if err := w.start(ctx, p); err != nil {
			return err
		}
		w.open++
	}
	if err := p.file.Write(ctx, batch); err != nil || p.file.Size() < w.fileBytes {
		return err
	}
	return w.endFile(p)
}

func (w *Writer) start(ctx context.Context, p *partition) error {
	var err error
	codec := w.output.Snapshot.Codec()
	if p.target, err = w.output.create(ctx, p.values, w.isChange); err != nil {
		return err
	}
	if p.file, err = parquet.NewWriter(p.target, w.fields, codec); err != nil {
		return err
	}
	p.file.SetCalendar(w.layout.Calendar)
	if w.OmitsTextBounds {
		p.file.OmitTextBounds()
	}
	return nil
}

func (w *Writer) account(p *partition) {
	w.buffered -= p.buffered
	if p.buffered = 0; p.file != nil {
		p.buffered = p.file.Buffered()
	}
	for _, b := range p.pending {
		p.buffered += b.Size()
	}
	w.buffered += p.buffered
}

// relieve frees a partition's memory, and its file too if many are open.
func (w *Writer) relieve(ctx context.Context, p *partition) error {
	defer w.account(p)
	if err := w.drain(ctx, p); err != nil || p.file == nil {
		return err
	}
	if w.open > maxOpenFiles || p.file.Buffered() < writerBytes/maxOpenFiles {
		return w.endFile(p)
	}
	return p.file.Flush()
}

func (w *Writer) endFile(p *partition) error {
	f, err := p.file.Close()
	if err != nil {
		return err
	}
	indexed := w.output.indexed
	if w.OmitsTextBounds {
		indexed = slices.DeleteFunc(slices.Clone(indexed), func(path schema.Path) bool { return path.Last().Type.Kind.IsBytes() })
	}
	add, err := w.output.finish(p.target, f, p.values, w.isChange, indexed, delta.Stats{})
	p.file, w.open, w.adds = nil, w.open-1, append(w.adds, add)
	return err
}

// Close ends the files and returns their actions.
func (w *Writer) Close(ctx context.Context) ([]*delta.Add, error) {
	// Each partition ends under a writer of its own, so that their syncs overlap.
	last, err := parallel.Map(ctx, parallel.Waiters(), w.partitions, func(_ context.Context, p *partition) ([]*delta.Add, error) {
		own := *w
		own.adds = nil
		err := own.drain(ctx, p)
		if err == nil && p.file != nil {
			err = own.endFile(p)
		}
		return own.adds, err
	})
	return append(w.adds, slices.Concat(last...)...), err
}
