// Package datafile opens, splices and writes the Parquet files of a Delta
// table, and meets the duties that the table's features put on each file.
package datafile

import (
	"context"
	"errors"
	"io/fs"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"dredge/internal/fault"
	"dredge/internal/parallel"
	"dredge/lakefmt/column"
	"dredge/lakefmt/delta"
	"dredge/lakefmt/parquet"
	"dredge/lakefmt/schema"
	"dredge/lakefmt/store"
)

// A File is an open data file of a snapshot.
type File struct {
	*parquet.File
	Snapshot *delta.Snapshot
	Add      *delta.Add
	// Hidden are the rows that the file's deletion vector hides.
	Hidden parquet.Rows
	// Zone is the time zone for a partition value that names none. Nil is UTC.
	Zone *time.Location

	reader store.Reader
}

// Open reads a data file's footer and deletion vector. A file that is not
// there gives fault.Gone.
func Open(ctx context.Context, s *delta.Snapshot, add *delta.Add) (*File, error) {
	f := &File{Snapshot: s, Add: add}
	err := f.open(ctx)
	if err == nil {
		return f, nil
	}
	if f.Close(); errors.Is(err, fs.ErrNotExist) {
		err = fault.Gone.New("a file of table %s at version %d was vacuumed or removed: %w", s.Table.Dir, s.Version, err)
	}
	return nil, err
}

func (f *File) open(ctx context.Context) error {
	t := f.Snapshot.Table
	key, err := t.Key(f.Add.Path)
	if err != nil {
		return err
	}
	stamp := store.Fresh
	if f.Add.ModificationTime != 0 {
		stamp = store.Stamp{Size: f.Add.Size, Millis: f.Add.ModificationTime}
	}
	if f.reader, err = t.Store.Open(ctx, key, stamp); err != nil {
		return err
	}
	if f.File, err = parquet.Open(key, f.reader, f.reader.Size()); err != nil {
		return err
	}
	if f.Snapshot.HasOddMappingMode() {
		if err := f.CheckMapping(); err != nil {
			return err
		}
	}
	f.Hidden, err = t.Hidden(ctx, f.Add, f.NumRows())
	return err
}

// Workers is how many jobs to run at once, if they write so many bytes in all. One
// more than the cores covers the wait for a sync; small jobs are nearly all waiting.
func Workers(t *delta.Table, jobs int, bytes int64) int {
	switch isRemote := store.IsRemote(t.Store, t.Dir); {
	case bytes < int64(jobs)*(1<<20):
		return max(parallel.Waiters(), store.Readers(t.Store, t.Dir))
	case isRemote:
		return 4 * parallel.Cores()
	}
	return parallel.Cores() + 1
}

// Close releases the file.
func (f *File) Close() {
	if f.reader != nil {
		_ = f.reader.Close() // it was only read
	}
}

// Stored finds a column in the Parquet file. It returns nil for a partition
// column, whose value only the log knows.
func (f *File) Stored(path schema.Path) (*parquet.Column, error) {
	if f.Snapshot.IsPartition(path[0]) {
		return nil, nil
	}
	return f.Column(path, f.Snapshot.ByID())
}

// A Cursor reads a column of one row group, front to back.
type Cursor struct {
	group    parquet.Group
	reader   *parquet.Reader
	constant arrow.Array
	// fill supplies the value of a row tracking column where the file has none.
	fill func(row int) int64
	// padded is the column's type, if it has a CHAR that is to be padded.
	padded *schema.Type
}

// Cursor starts reading a table column, a struct field, or one of RowColumns.
// As Spark does, it pads a CHAR, which writers store with or without its spaces.
func (f *File) Cursor(path schema.Path, group int) (*Cursor, error) {
	stored, err := f.Stored(path)
	if err != nil {
		return nil, err
	}
	c, err := f.cursorOver(stored, path, group)
	if t := path.Last().Type; err == nil && t.HasPadding() {
		c.padded = new(t)
	}
	return c, err
}

// storedCursor is Cursor for values that go into another file. It pads nothing. Where files
// hold the partition columns too, it takes a timestamp from there: the log may lack its zone.
func (f *File) storedCursor(path schema.Path, group int) (*Cursor, error) {
	s := f.Snapshot
	if s.IsPartition(path[0]) && !(s.StoresPartitions() && path[0].Type.Kind == schema.Timestamp) {
		return f.cursorOver(nil, path, group)
	}
	stored, err := f.Column(path, s.ByID())
	if err != nil {
		return nil, err
	}
	if s.IsPartition(path[0]) && !stored.Stored() {
		stored = nil
	}
	return f.cursorOver(stored, path, group)
}

// cursorOver reads a column of the file or, given none, repeats a partition value.
func (f *File) cursorOver(stored *parquet.Column, path schema.Path, group int) (*Cursor, error) {
	c := &Cursor{group: f.Groups()[group]}
	if stored == nil {
		value, err := f.Add.PartitionIn(path[0], f.Zone)
		c.constant = column.Of(path[0].Type, value)
		return c, err
	}
	c.reader = stored.Reader(group)
	switch s, add := f.Snapshot, f.Add; {
	case !s.TracksRows():
	case path[0].Name == s.Property(delta.PropRowIDColumn) && add.BaseRowID != nil:
		c.fill = func(row int) int64 { return *add.BaseRowID + int64(row) }
	case path[0].Name == s.Property(delta.PropRowVersionColumn) && add.DefaultRowCommitVersion != nil:
		c.fill = func(int) int64 { return *add.DefaultRowCommitVersion }
	}
	return c, nil
}

// Read returns a run of the file's rows. The array is valid until the next call.
func (c *Cursor) Read(rows parquet.Group) (arrow.Array, error) {
	values, err := c.readStored(rows)
	if err != nil || c.padded == nil {
		return values, err
	}
	return column.Pad(*c.padded, values), nil
}

func (c *Cursor) readStored(rows parquet.Group) (arrow.Array, error) {
	if c.constant != nil {
		return column.Repeat(c.constant, rows.Rows), nil
	}
	values, err := c.reader.Read(rows.First-c.group.First, rows.Rows)
	if err != nil || c.fill == nil {
		return values, err
	}
	values = column.Flatten(values)
	filled, valid := column.Fixed[int64](values), column.ValidityOf(values)
	for i := range filled {
		if !valid.Valid(i) {
			filled[i] = c.fill(rows.First + i)
		}
	}
	return column.NewFixed(values.DataType(), filled, nil), nil
}

// Close returns the cursor's memory.
func (c *Cursor) Close() {
	if c.reader != nil {
		c.reader.Close()
	}
}

// RowColumns are the hidden columns, id then commit version, in which a table
// that tracks rows keeps those of copied rows. Other tables have none.
func RowColumns(s *delta.Snapshot) []schema.Field {
	if !s.TracksRows() {
		return nil
	}
	long := schema.Of(schema.Long)
	return []schema.Field{schema.Optional(s.Property(delta.PropRowIDColumn), long), schema.Optional(s.Property(delta.PropRowVersionColumn), long)}
}

func pathsOf(fields ...schema.Field) []schema.Path {
	paths := make([]schema.Path, len(fields))
	for i := range fields {
		paths[i] = fields[i : i+1]
	}
	return paths
}

// EachRow reads some columns of the rows that are not in skip, in order. The
// arrays hold only those rows, whose positions in the file come with them.
// A CHAR comes as it is stored.
func (f *File) EachRow(fields []schema.Field, skip parquet.Rows, visit func(columns []arrow.Array, positions []int32) error) error {
	var stored []*parquet.Column
	for _, path := range pathsOf(fields...) {
		if c, _ := f.Stored(path); c != nil { // its cursor reports any error
			stored = append(stored, c)
		}
	}
	f.Prefetch(stored, func(g int) bool { return skip.CountIn(f.Groups()[g]) < f.Groups()[g].Rows })
	for g := range f.Groups() {
		if err := f.EachRowIn(g, pathsOf(fields...), skip, visit); err != nil {
			return err
		}
	}
	return nil
}

// EachRowIn is EachRow for one row group, and for struct fields too.
func (f *File) EachRowIn(group int, paths []schema.Path, skip parquet.Rows, visit func([]arrow.Array, []int32) error) (err error) {
	cursors, columns := make([]*Cursor, len(paths)), make([]arrow.Array, len(paths))
	for i, path := range paths {
		if cursors[i], err = f.storedCursor(path, group); err != nil {
			return err
		}
		defer cursors[i].Close()
	}
	return f.EachKept(group, skip, func(batch parquet.Group, kept []int32) error {
		for i, c := range cursors {
			if columns[i], err = c.Read(batch); err != nil {
				return err
			}
			if len(kept) < batch.Rows {
				columns[i] = column.View(columns[i], kept)
			}
		}
		for i := range kept {
			kept[i] += int32(batch.First)
		}
		return visit(columns, kept)
	})
}
