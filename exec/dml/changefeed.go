package dml

import (
	"context"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"dredge/internal/parallel"
	"dredge/lakefmt/column"
	"dredge/lakefmt/delta"
	"dredge/lakefmt/delta/datafile"
	"dredge/lakefmt/parquet"
	"dredge/lakefmt/schema"
)

// A recorder writes rows to the change data feed.
type recorder struct {
	*datafile.Writer
	// columns are the table's, in the writer's layout.
	columns []schema.Field
}

func newRecorder(r *Run, s *delta.Snapshot, layout datafile.Layout) recorder {
	return recorder{r.Files(s).Changes(layout), layout.Fields[:len(s.Schema.Fields)]}
}

// as returns a function that records rows as one kind of change.
func (w recorder) as(ctx context.Context, kind string) func(row []arrow.Array) error {
	constant := column.Of(delta.ChangeType.Type, kind)
	return func(row []arrow.Array) error {
		return w.Write(ctx, append(slices.Clip(row), column.Repeat(constant, row[0].Len())))
	}
}

// recordOld records the rows of a file that are not in skip.
func (w recorder) recordOld(ctx context.Context, f *datafile.File, skip parquet.Rows, kind string) error {
	record := w.as(ctx, kind)
	return f.EachRow(w.columns, skip, func(row []arrow.Array, _ []int32) error { return record(row) })
}

func (t *task) recordChanges(ctx context.Context) ([]*delta.Add, error) {
	s, n := t.file.Snapshot, t.file.NumRows()
	before := t.file.Layout()
	w := newRecorder(t.Run, s, before)
	if err := w.recordOld(ctx, t.file, t.deleted.Complement(n), delta.Deleted); err != nil {
		return nil, err
	}
	if t.Updated == 0 {
		return w.Close(ctx)
	}
	if err := w.recordOld(ctx, t.file, t.updated.Complement(n), delta.PreImage); err != nil {
		return nil, err
	}
	var files []*delta.Add
	if after := t.updatedLayout(); after.Key(s) != before.Key(s) {
		var err error
		if files, err = w.Close(ctx); err != nil {
			return nil, err
		}
		w = newRecorder(t.Run, s, after)
	}
	if err := t.eachUpdated(w.columns, w.as(ctx, delta.PostImage)); err != nil {
		return nil, err
	}
	more, err := w.Close(ctx)
	return append(files, more...), err
}

// recordFiles writes change data for whole files. A commit that has any must
// have it for all its changes; one that has none lets readers work it out.
func recordFiles(ctx context.Context, r *Run, s *delta.Snapshot, files []*delta.Add, kind string) ([]*delta.Add, error) {
	changes, err := parallel.Map(ctx, parallel.Cores(), files, func(ctx context.Context, add *delta.Add) ([]*delta.Add, error) {
		f, err := datafile.Open(ctx, s, add)
		if err != nil {
			return nil, err
		}
		defer f.Close()
		w := newRecorder(r, s, f.Layout())
		if err := w.recordOld(ctx, f, f.Hidden, kind); err != nil {
			return nil, err
		}
		return w.Close(ctx)
	})
	return slices.Concat(changes...), err
}
