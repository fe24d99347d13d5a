package catalog

import (
	"context"
	"maps"
	"strings"

	"dredge/internal/parallel"
	"dredge/lakefmt/delta"
)

// Binding a statement asks for each name many times, and an object store takes long over every answer.
// So a transaction remembers what it has found until the statement ends.

type lookup struct{ kind, within, name string }

func remember[T any](t *Transaction, key lookup, find func() (T, bool, error)) (T, bool, error) {
	if known, ok := t.names[key]; ok {
		return known.(T), true, nil
	}
	found, exists, err := find()
	if exists && err == nil {
		t.names[key] = found
	}
	return found, exists, err
}

// Database is Lake.Database.
func (t *Transaction) Database(ctx context.Context, name string) (string, error) {
	found, _, err := remember(t, lookup{"database", "", name}, func() (string, bool, error) {
		found, err := t.Lake.Database(ctx, name)
		return found, true, err
	})
	return found, err
}

// Table is Lake.Table.
func (t *Transaction) Table(ctx context.Context, database, name string) (*delta.Table, bool, error) {
	return remember(t, lookup{"table", database, name}, func() (*delta.Table, bool, error) { return t.Lake.Table(ctx, database, name) })
}

// Find is Lake.Find.
func (t *Transaction) Find(ctx context.Context, dir string) (*delta.Table, bool, error) {
	return remember(t, lookup{"folder", "", dir}, func() (*delta.Table, bool, error) { return t.Lake.Find(ctx, dir) })
}

// Views is Lake.Views.
func (t *Transaction) Views(ctx context.Context) ([]View, error) {
	all, _, err := remember(t, lookup{kind: "views"}, func() ([]View, bool, error) {
		all, err := t.Lake.Views(ctx)
		return all, true, err
	})
	return all, err
}

// A Name is a table's database and name, or DeltaPaths and a path.
type Name struct{ Database, Table string }

// Warm looks up the views and some tables all at once, ahead of binding, which would ask for one after another.
// Whatever fails here fails again there.
func (t *Transaction) Warm(ctx context.Context, names []Name) {
	found, _ := parallel.Map(ctx, parallel.Waiters(), append(names, Name{}), func(ctx context.Context, n Name) (*Transaction, error) {
		own := t.Lake.NewTransaction("")
		own.names, own.pinned = maps.Clone(t.names), maps.Clone(t.pinned)
		var table *delta.Table
		var exists bool
		if n == (Name{}) {
			_, _ = own.Views(ctx)
		} else if dir, err := t.Lake.Resolve(n.Table); err == nil && strings.EqualFold(n.Database, DeltaPaths) {
			table, exists, _ = own.Find(ctx, dir)
		} else if database, err := own.Database(ctx, n.Database); err == nil {
			table, exists, _ = own.Table(ctx, database, n.Table)
		}
		if exists {
			_, _ = own.Snapshot(ctx, table)
		}
		return own, nil
	})
	for _, own := range found {
		if own != nil {
			maps.Copy(t.names, own.names)
			maps.Copy(t.pinned, own.pinned)
		}
	}
}
