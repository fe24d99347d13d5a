package datafile

import (
	"context"
	"fmt"
	"slices"
	"time"

	"dredge/lakefmt/delta"
	"dredge/lakefmt/parquet"
	"dredge/lakefmt/schema"
)

// A Layout is what a new file must share with an old one to take its rows with nothing
// lost or reinterpreted. Read the rows as its Fields, and write them with Output.RowsOf.
type Layout struct {
	// Fields are the table's columns as the old file stores them, then RowColumns.
	Fields   []schema.Field
	Calendar parquet.Calendar
	// Assigned names the columns that have been given new values.
	Assigned []string

	// source has the partition values. A row that stays in its partition keeps their very bytes.
	source *delta.Add
	zone   *time.Location
}

func plainLayout(s *delta.Snapshot, add *delta.Add) Layout {
	return Layout{Fields: slices.Concat(s.Schema.Fields, RowColumns(s)), source: add}
}

// PlainLayout has the table's own types and the Gregorian calendar, and keeps only the partition values.
func (f *File) PlainLayout() Layout {
	l := plainLayout(f.Snapshot, f.Add)
	l.zone = f.Zone
	return l
}

// Layout returns the file's layout.
func (f *File) Layout() Layout {
	s, l := f.Snapshot, f.PlainLayout()
	l.Calendar = f.CalendarToKeep()
	if s.StoresPartitions() && !l.Calendar.IsLegacy() {
		return l // Iceberg's readers need microseconds
	}
	for i, field := range s.Schema.Fields {
		if !s.IsPartition(field) {
			l.Fields[i] = f.Exact(field, s.ByID())
		}
	}
	return l
}

// LayoutOf is File.Layout, for a file that it opens only if need be.
func LayoutOf(ctx context.Context, s *delta.Snapshot, add *delta.Add) (Layout, error) {
	stored := schema.StructOf(s.DataFields()...)
	if !parquet.HasCalendar(stored) && !stored.Contains(schema.TimestampNTZ) {
		return plainLayout(s, add), nil
	}
	f, err := Open(ctx, s, add)
	if err != nil {
		return Layout{}, err
	}
	defer f.Close()
	return f.Layout(), nil
}

// Key is equal for the layouts of files whose rows can share a writer.
func (l Layout) Key(s *delta.Snapshot) string {
	// A folder's name would not do: NULL shares it with the text that stands for NULL there.
	var partition []string
	for _, f := range s.Partitions {
		if !slices.Contains(l.Assigned, f.Name) {
			partition = append(partition, f.Name, l.source.PartitionValues.Text(f))
		}
	}
	return fmt.Sprintf("%q %v %v", partition, schema.StructOf(l.Fields...).Precisions(), l.Calendar)
}

// spellPartition returns a partition column's value as the log is to spell it.
func (l Layout) spellPartition(f schema.Field, value any) string {
	if l.source == nil {
		return delta.SpellPartition(f, value)
	}
	if !slices.Contains(l.Assigned, f.Name) {
		return l.source.PartitionValues.Text(f)
	}
	return l.source.RespellPartition(f, value, l.zone)
}
