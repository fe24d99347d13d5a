package engine

import (
	"cmp"
	"context"
	"slices"

	"dredge/catalog"
	"dredge/exec"
	"dredge/exec/expr"
	"dredge/internal/fault"
	"dredge/lakefmt/delta"
	"dredge/lakefmt/delta/admin"
	"dredge/lakefmt/schema"
	"dredge/privacy/policy"
	"dredge/server/auth"
)

// A Table is some rows as one principal may see them. No source that it gives has a value that is masked for them.
type Table struct {
	Name Name
	// Columns have the types that the masks give: a hash is a string.
	Columns schema.Type
	// Snapshot is set if the source is a scan, and Current if that is of a table's present state.
	Snapshot *delta.Snapshot
	Current  bool

	session *Session
	// tagged is the version whose tags speak for the columns, if any does.
	tagged *delta.Snapshot
	masks  exec.Masks
	// denied is set if the principal may know of the table, and may not read it.
	denied error
	source func(columns Slots, masks exec.Masks) exec.Source
}

// Slots says which column or struct field each slot of a source is to hold.
type Slots = map[expr.Slot]schema.Path

// Source returns the table's rows.
func (t *Table) Source(columns Slots) exec.Source {
	if t.denied != nil {
		return exec.Rows{Produce: func(context.Context, func([]any) error) error { return t.denied }}
	}
	return t.source(columns, t.masks)
}

// CheckRead fails if the principal may not read the table, as its source would.
func (t *Table) CheckRead() error { return t.denied }

// CheckUse fails if the principal does not see a column as it is stored. A statement
// that changes data must not use such a column, since it would get the wrong rows.
func (t *Table) CheckUse(path schema.Path) error {
	if t.denied == nil && t.masks != nil && t.masks.Of(path) != nil {
		return errMasked(path)
	}
	return t.denied
}

// Tagged returns the table's columns with all the tags that hold for them.
func (t *Table) Tagged(ctx context.Context) ([]schema.Field, error) {
	if t.tagged == nil {
		return t.Columns.Fields, nil
	}
	columns, err := t.session.governed(ctx, t.tagged)
	return slices.Concat(columns.Fields, t.Columns.Fields[len(columns.Fields):]), err
}

// Computed returns a table of no database, whose rows come from what the statement has already been given.
func Computed(name string, columns schema.Type, source func(Slots) exec.Source) *Table {
	unmasked := func(slots Slots, _ exec.Masks) exec.Source { return source(slots) }
	return &Table{Name: Name{Table: name}, Columns: columns, source: unmasked}
}

// Read returns a table of the lake, a folder of Parquet files or a system table. That takes SELECT.
func (s *Session) Read(ctx context.Context, name Name) (*Table, error) {
	if s.Temporary(name) == nil {
		if err := cmp.Or(s.principal.RequireSight(name), s.principal.Require(auth.Need{Privileges: auth.Select, On: name})); err != nil {
			return nil, err
		}
	}
	return s.Describe(ctx, name)
}

// Describe is Read for a principal who has any privilege on the table. Without SELECT, its source fails.
func (s *Session) Describe(ctx context.Context, name Name) (*Table, error) {
	t := &Table{Name: name, session: s}
	if s.Temporary(name) == nil {
		if err := s.principal.RequireSight(name); err != nil {
			return nil, err
		}
		t.denied = s.principal.Require(auth.Need{Privileges: auth.Select, On: name})
	}
	if name.Database == catalog.SystemDatabase && s.Temporary(name) == nil {
		return s.openSystem(ctx, t)
	}
	l, err := s.locate(ctx, name)
	if err != nil {
		return nil, err
	}
	snapshot, err := s.snapshotAt(ctx, l)
	if err != nil {
		return nil, err
	}
	if !catalog.IsReserved(name.Database) && !l.Temporary {
		_, t.Name.Table = catalog.NameOf(l.Table)
	}
	t.Current = l.Exists
	return t.scanning(ctx, snapshot)
}

func (s *Session) snapshotAt(ctx context.Context, l Located) (*delta.Snapshot, error) {
	switch isParquet := l.Name.Database == catalog.ParquetPaths; {
	case isParquet && l.Exists:
		return nil, fault.Invalid.New("%s is a Delta table, whose folder also holds deleted rows; name it delta.`%s`", l.Dir, l.Name.Table)
	case isParquet:
		// A table's folder also holds the rows that were deleted from it.
		if err := s.engine.lake.CheckOutsideTables(ctx, l.Dir); err != nil {
			return nil, err
		}
		return admin.Survey(ctx, l.Table, nil)
	case !l.Exists:
		return nil, l.ErrMissing()
	}
	return s.txn.Snapshot(ctx, l.Table)
}

func scanOf(s *delta.Snapshot) func(Slots, exec.Masks) exec.Source {
	return func(columns Slots, masks exec.Masks) exec.Source {
		return &exec.Scan{Snapshot: s, Files: s.Files, Columns: columns, Masks: masks}
	}
}

func (t *Table) scanning(ctx context.Context, s *delta.Snapshot) (*Table, error) {
	t.Snapshot, t.source = s, scanOf(s)
	return t.masked(ctx, s)
}

// masked gives the table the columns and masks of a version, and some columns after those.
func (t *Table) masked(ctx context.Context, s *delta.Snapshot, more ...schema.Field) (*Table, error) {
	masks, err := t.session.masksOf(ctx, s)
	if err != nil {
		return nil, err
	}
	columns := s.Schema
	if masks != nil {
		t.masks, columns = masks, masks.Columns
	}
	t.tagged, t.Columns = s, schema.StructOf(slices.Concat(columns.Fields, more)...)
	return t, nil
}

// Stored returns a table with no masks, for a statement that has been authorized to rewrite it.
// The values must go nowhere but back into the same columns.
func (s *Session) Stored(snapshot *delta.Snapshot) (*Table, error) {
	if err := s.requireWritable(snapshot.Table); err != nil {
		return nil, err
	}
	return &Table{Columns: snapshot.Schema, Snapshot: snapshot, source: scanOf(snapshot)}, nil
}

// Version returns the log of a version of a table, under today's tags, once it is sure that all its files are still there.
func (s *Session) Version(ctx context.Context, latest *delta.Snapshot, version int64) (*delta.Snapshot, error) {
	old, err := latest.Table.At(ctx, version)
	if err != nil {
		return nil, err
	}
	tagged, err := s.underTodaysTags(ctx, old, latest)
	return tagged, cmp.Or(err, latest.CheckFence(version), old.CheckStored(ctx, old.FilesNotIn(latest)))
}

func (s *Session) underTodaysTags(ctx context.Context, old, latest *delta.Snapshot) (*delta.Snapshot, error) {
	if s.Clearance().All {
		return old.TaggedAs(latest), nil
	}
	latest, err := s.engine.lake.Governed(ctx, latest)
	return policy.AsOf(old, latest), err
}

// other returns a table for other rows of the same name, under the same privileges.
func (t *Table) other() *Table { return &Table{Name: t.Name, session: t.session, denied: t.denied} }

// At returns an earlier version of a Current table.
func (t *Table) At(ctx context.Context, version int64) (*Table, error) {
	old, err := t.session.Version(ctx, t.Snapshot, version)
	if err != nil {
		return nil, err
	}
	return t.other().scanning(ctx, old)
}

// Changes returns the change data feed of a Current table, from one version to another.
func (t *Table) Changes(ctx context.Context, from, to int64) (*Table, error) {
	end, changes, err := t.Snapshot.Table.Changes(ctx, from, min(to, t.Snapshot.Version))
	if err != nil {
		return nil, err
	}
	return t.feedOf(ctx, end, changes)
}

// NoChanges returns a feed with no rows, for a statement that needs only its columns.
func (t *Table) NoChanges(ctx context.Context) (*Table, error) { return t.feedOf(ctx, t.Snapshot, nil) }

func (t *Table) feedOf(ctx context.Context, end *delta.Snapshot, changes []delta.Change) (*Table, error) {
	end, err := t.session.underTodaysTags(ctx, end, t.Snapshot)
	if err != nil {
		return nil, err
	}
	feed := t.other()
	feed.source = func(columns Slots, masks exec.Masks) exec.Source {
		return &exec.ChangeFeed{Snapshot: end, Changes: changes, Columns: columns, Masks: masks}
	}
	return feed.masked(ctx, end, exec.ChangeColumns...)
}
