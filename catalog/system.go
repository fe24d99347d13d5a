package catalog

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"path"
	"slices"
	"strconv"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"dredge/internal/fault"
	"dredge/lakefmt/column"
	"dredge/lakefmt/delta"
	"dredge/lakefmt/delta/datafile"
	"dredge/lakefmt/delta/vacuum"
	"dredge/lakefmt/schema"
)

// propFormat holds the version of a system table's layout.
const propFormat = "dredge.formatVersion"

// A SystemTable is a Delta table in Dredge's own folder. It comes into being
// with its first row.
type SystemTable struct {
	Name    string
	Format  int64
	Columns schema.Type
}

func (st SystemTable) table(l *Lake) *delta.Table { return l.At(path.Join(SystemDir, st.Name)) }

// KnownVersion is the newest that this process has seen. It asks nothing of storage.
func (st SystemTable) KnownVersion(l *Lake) int64 { return st.table(l).KnownVersion() }

// Latest returns the table's newest snapshot, which is empty if it has none.
func (st SystemTable) Latest(ctx context.Context, l *Lake) (*delta.Snapshot, error) {
	t := st.table(l)
	s, err := t.Latest(ctx)
	if errors.Is(err, fault.NoTable) {
		return t.Empty(), nil
	}
	if err == nil && s.Number(propFormat, 0) > st.Format {
		return nil, fault.Unsupported.New("%s was written by a newer Dredge", t.Dir)
	}
	return s, err
}

// Read returns the first n columns of the rows whose first column is key, or of all rows if that is empty.
func (st SystemTable) Read(ctx context.Context, s *delta.Snapshot, n int, key string) ([][]any, error) {
	if key == "" {
		return readRows(ctx, s, s.Files, st.Columns.Fields[:n])
	}
	stats := delta.StatsKeyOf(schema.Path(st.Columns.Fields[:1]))
	files := slices.DeleteFunc(slices.Clone(s.Files), func(add *delta.Add) bool { return !add.Statistics().Range(stats).MayHold(key) })
	rows, err := readRows(ctx, s, files, st.Columns.Fields[:n])
	return slices.DeleteFunc(rows, func(row []any) bool { return row[0] != key }), err
}

func readRows(ctx context.Context, s *delta.Snapshot, files []*delta.Add, fields []schema.Field) (rows [][]any, err error) {
	for _, add := range files {
		f, err := datafile.Open(ctx, s, add)
		if err != nil {
			return nil, err
		}
		err = f.EachRow(fields, f.Hidden, func(columns []arrow.Array, positions []int32) error {
			rows = append(rows, column.Rows(columns, len(positions))...)
			return nil
		})
		if f.Close(); err != nil {
			return nil, err
		}
	}
	return rows, nil
}

// Once a table has so many small files, the next append gathers them into one.
const (
	smallFileBytes = 256 << 10
	maxSmallFiles  = 32
)

// Append adds the rows that a function makes of the table's newest snapshot.
// After a lost race it asks again.
func (st SystemTable) Append(ctx context.Context, l *Lake, rowsAfter func(*delta.Snapshot) ([][]any, error)) error {
	var small []*delta.Add
	err := st.table(l).Retry(ctx, func() error {
		s, err := st.Latest(ctx, l)
		if err != nil {
			return err
		}
		rows, err := rowsAfter(s)
		if err != nil || len(rows) == 0 {
			return err
		}
		if small = slices.DeleteFunc(slices.Clone(s.Files), func(add *delta.Add) bool { return add.Size > smallFileBytes }); len(small) < maxSmallFiles {
			small = nil
		}
		earlier, err := readRows(ctx, s, small, st.Columns.Fields)
		if err != nil {
			return err
		}
		return st.write(ctx, s, append(earlier, st.withValidText(rows)...), small)
	})
	if err == nil && small != nil {
		st.tidy(ctx, l)
	}
	return err
}

// All returns every row of a small table.
func (st SystemTable) All(ctx context.Context, l *Lake) ([][]any, error) {
	s, err := st.Latest(ctx, l)
	if err != nil {
		return nil, err
	}
	return readRows(ctx, s, s.Files, st.Columns.Fields)
}

// Rewrite stores what edit makes of all the rows of a small table. After a lost race it asks again.
func (st SystemTable) Rewrite(ctx context.Context, l *Lake, edit func([][]any) ([][]any, error)) error {
	var version int64
	err := st.table(l).Retry(ctx, func() error {
		s, err := st.Latest(ctx, l)
		if err != nil {
			return err
		}
		before, err := readRows(ctx, s, s.Files, st.Columns.Fields)
		if err != nil {
			return err
		}
		rows, err := edit(slices.Clone(before))
		if err != nil || slices.EqualFunc(before, rows, slices.Equal) {
			return err
		}
		if err := st.checkText(before, rows); err != nil {
			return err
		}
		version = s.Version + 1
		return st.write(ctx, s, rows, s.Files)
	})
	if err == nil && version%maxSmallFiles == maxSmallFiles-1 {
		st.tidy(ctx, l)
	}
	return err
}

// Expire deletes the rows whose first column is a time before another.
func (st SystemTable) Expire(ctx context.Context, l *Lake, before time.Time) error {
	var stale []*delta.Add
	stats := delta.StatsKeyOf(schema.Path(st.Columns.Fields[:1]))
	isBefore := func(micros any) bool { at, known := micros.(int64); return known && at < before.UnixMicro() }
	err := st.table(l).Retry(ctx, func() error {
		s, err := st.Latest(ctx, l)
		if err != nil {
			return err
		}
		if stale = slices.DeleteFunc(slices.Clone(s.Files), func(add *delta.Add) bool { return !isBefore(add.Statistics().Range(stats).Min) }); len(stale) == 0 {
			return nil
		}
		mixed := slices.DeleteFunc(slices.Clone(stale), func(add *delta.Add) bool { return isBefore(add.Statistics().Range(stats).Max) })
		rows, err := readRows(ctx, s, mixed, st.Columns.Fields)
		if err != nil {
			return err
		}
		return st.write(ctx, s, slices.DeleteFunc(rows, func(row []any) bool { return isBefore(row[0]) }), stale)
	})
	if err == nil && len(stale) > 0 {
		st.tidy(ctx, l)
	}
	return err
}

// tidy deletes the files and commits that no reader can still be using.
func (st SystemTable) tidy(ctx context.Context, l *Lake) {
	_, err := vacuum.Run(ctx, st.table(l), vacuum.Options{
		Retention: new(time.Hour), Unchecked: true,
		Borrowed: func(context.Context) (map[string]string, error) { return nil, nil },
		Archive:  func(context.Context, *delta.Snapshot, []delta.Event) error { return nil },
	})
	if err != nil {
		slog.Warn("old files of a system table are left for the next time", "table", st.Name)
	}
}

// write makes one attempt to commit rows in place of some files.
func (st SystemTable) write(ctx context.Context, s *delta.Snapshot, rows [][]any, replaced []*delta.Add) (err error) {
	actions, after := new(delta.Actions), s
	// A later format only adds columns, which are NULL in the rows of an earlier one.
	if s.Version < 0 || s.Number(propFormat, 0) < st.Format {
		metadata := cmp.Or(s.Metadata, delta.NewMetadata(nil, nil)).With(map[string]string{propFormat: strconv.FormatInt(st.Format, 10)})
		if actions, err = s.Define(metadata, st.Columns); err != nil {
			return err
		}
		if after, err = s.With(actions); err != nil {
			return err
		}
	}
	output := datafile.NewOutput(after)
	defer func() { err = output.Settle(ctx, err) }()
	w := output.Rows()
	for batch := range slices.Chunk(rows, column.BatchRows) {
		if err := w.Write(ctx, column.FromRows(st.Columns.Fields, batch)); err != nil {
			return err
		}
	}
	if actions.Adds, err = w.Close(ctx); err != nil {
		return err
	}
	actions.Removes = delta.RetireAll(replaced, true)
	_, err = s.Commit(ctx, delta.Operation{Name: "WRITE", BlindAppend: len(replaced) == 0 && actions.Metadata == nil}, actions)
	return err
}
