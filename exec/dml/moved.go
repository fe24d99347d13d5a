package dml

import (
	"context"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"dredge/internal/fault"
	"dredge/lakefmt/delta/datafile"
	"dredge/lakefmt/parquet"
	"dredge/lakefmt/schema"
)

// A file of fewer rows is never split in two.
const rowsWorthSplitting = 100_000

// movesUpdates reports whether the updated rows go to a file of their own.
func (t *task) movesUpdates() bool {
	s, assigned := t.file.Snapshot, t.change.assigned
	for _, at := range assigned {
		// Encoding a column anew would cut the other rows' timestamps to microseconds, or change their calendar.
		if f := s.Schema.Fields[at]; s.IsPartition(f) || !t.file.Exact(f, s.ByID()).Type.Equal(f.Type) {
			return true
		}
	}
	return t.needsGregorian() || 2*len(assigned) > len(s.Schema.Fields) && t.file.NumRows() >= rowsWorthSplitting
}

// needsGregorian reports whether a new value would mean something else in the file's calendar.
func (t *task) needsGregorian() bool {
	if !t.file.Calendar().IsLegacy() {
		return false
	}
	s := t.file.Snapshot
	for _, group := range t.values {
		for i := 0; group != nil && i < len(group.columns); i++ {
			f := s.Schema.Fields[t.change.assigned[i]]
			if !s.IsPartition(f) && parquet.HasEarlyValue(f.Type, group.columns[i]) {
				return true
			}
		}
	}
	return false
}

// updatedLayout is the layout of the updated rows. What was not assigned stays as it is stored, if it can.
func (t *task) updatedLayout() datafile.Layout {
	layout := t.file.Layout()
	if t.needsGregorian() {
		layout = t.file.PlainLayout()
	}
	for _, at := range t.change.assigned {
		f := t.file.Snapshot.Schema.Fields[at]
		layout.Fields[at] = f
		layout.Assigned = append(layout.Assigned, f.Name)
	}
	return layout
}

// eachUpdated visits the updated rows with their new values. fields start with the table's columns.
func (t *task) eachUpdated(fields []schema.Field, visit func(row []arrow.Array) error) error {
	assigned := t.change.assigned
	var unassigned []schema.Field
	for at, f := range fields {
		if !slices.Contains(assigned, at) {
			unassigned = append(unassigned, f)
		}
	}
	return t.file.EachRow(unassigned, t.updated.Complement(t.file.NumRows()), func(old []arrow.Array, positions []int32) error {
		row := make([]arrow.Array, len(fields))
		for at := range row {
			if i := slices.Index(assigned, at); i >= 0 {
				row[at] = t.newValue(i, positions)
			} else {
				row[at], old = old[0], old[1:]
			}
		}
		return visit(row)
	})
}

func (t *task) moveUpdates(ctx context.Context) error {
	s, layout := t.file.Snapshot, t.updatedLayout()
	if t.needsGregorian() {
		if err := t.checkCertain(); err != nil {
			return err
		}
	}
	if s.TracksRows() {
		// An updated row keeps its id, and takes the version of this commit.
		layout.Fields = layout.Fields[:len(s.Schema.Fields)+1]
	}
	w := t.Files(s).RowsOf(layout)
	if err := t.eachUpdated(layout.Fields, func(row []arrow.Array) error { return w.Write(ctx, row) }); err != nil {
		return err
	}
	adds, err := w.Close(ctx)
	t.Adds = append(t.Adds, adds...)
	return err
}

// checkCertain refuses to take out of its calendar a timestamp that the statement leaves
// as it is, unless we are sure which instant that is.
func (t *task) checkCertain() error {
	s, calendar := t.file.Snapshot, t.file.Calendar()
	var kept []schema.Field
	for at, f := range s.Schema.Fields {
		// A statement may assign a nested column and still keep some of its parts.
		isReplaced := slices.Contains(t.change.assigned, at) && !f.Type.Kind.IsNested()
		if !isReplaced && !s.IsPartition(f) && f.Type.Contains(schema.Timestamp) {
			kept = append(kept, f)
		}
	}
	return t.file.EachRow(kept, t.updated.Complement(t.file.NumRows()), func(row []arrow.Array, _ []int32) error {
		for i, f := range kept {
			if calendar.HasUncertainValue(f.Type, row[i]) {
				return fault.Unsupported.New("column %s has a timestamp before 1900 in Spark's legacy calendar, which "+
					"depends on the writer's time zone, so its row cannot take another early date or time; "+
					"first rewrite the table with Spark, in the rebase mode CORRECTED", f.Name)
			}
		}
		return nil
	})
}
