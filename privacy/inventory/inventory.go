// Package inventory lists everything that a lake stores, and which table, if
// any, each file belongs to. It goes by storage: a log forgets files, and
// never knew those of a failed write.
package inventory

import (
	"context"
	"errors"
	"path"
	"slices"
	"strings"

	"dredge/catalog"
	"dredge/internal/fault"
	"dredge/internal/parallel"
	"dredge/lakefmt/delta"
	"dredge/lakefmt/store"
	"dredge/privacy/policy"
)

// An Inventory is a lake at one moment.
type Inventory struct {
	Store store.Store
	// Tables include Dredge's own, and those in another's folder.
	Tables []*Table
	// Loose is what lies outside them all.
	Loose []Item
}

// An Item is a file, a symbolic link or an empty folder.
type Item struct {
	Key           string
	IsDir, IsLink bool
}

// Take lists a lake and reads its tables' logs.
func Take(ctx context.Context, lake *catalog.Lake) (*Inventory, error) {
	inv := &Inventory{Store: lake.Store}
	if err := inv.list(ctx, lake, ".", &inv.Loose); err != nil {
		return nil, err
	}
	_ = parallel.Each(ctx, parallel.Cores(), len(inv.Tables), func(ctx context.Context, i int) error { // each table keeps its own error
		inv.Tables[i].open(ctx, lake)
		return nil
	})
	inv.Tables = slices.DeleteFunc(inv.Tables, func(t *Table) bool {
		neverCommitted := errors.Is(t.Unreadable, fault.NoTable)
		if neverCommitted {
			inv.Loose = append(inv.Loose, t.Items...)
		}
		return neverCommitted
	})
	return inv, context.Cause(ctx)
}

func (inv *Inventory) list(ctx context.Context, lake *catalog.Lake, dir string, into *[]Item) error {
	entries, err := store.ListIfExists(ctx, lake.Store, dir)
	if dir != "." && (err != nil || len(entries) == 0) {
		// A folder that cannot be listed fails again when it is searched, which reports it.
		*into = append(*into, Item{Key: dir, IsDir: true})
		return context.Cause(ctx)
	}
	if dir != "." && slices.ContainsFunc(entries, func(e store.Entry) bool { return e.Name == delta.LogDir && (e.IsDir || e.IsLink) }) {
		t := &Table{Table: lake.At(dir)}
		inv.Tables, into = append(inv.Tables, t), &t.Items
	}
	for i := 0; i < len(entries) && err == nil; i++ {
		if key := path.Join(dir, entries[i].Name); entries[i].IsDir {
			err = inv.list(ctx, lake, key, into)
		} else {
			*into = append(*into, Item{Key: key, IsLink: entries[i].IsLink})
		}
	}
	return err
}

// Table returns the table in a folder, or nil.
func (inv *Inventory) Table(dir string) *Table {
	if at := slices.IndexFunc(inv.Tables, func(t *Table) bool { return t.Dir == dir }); at >= 0 {
		return inv.Tables[at]
	}
	return nil
}

// KindsByName guesses the kind of identifier that a column of a loose file
// holds: it is named for the kind, or like a tagged column. Everything has an "id".
func (inv *Inventory) KindsByName() map[string]string {
	kinds := map[string]string{}
	for _, t := range inv.Tables {
		for _, id := range t.Identifiers {
			if t.Action != policy.Report {
				kinds[id.Kind], kinds[strings.ToLower(id.Path.Last().Name)] = id.Kind, id.Kind
			}
		}
	}
	delete(kinds, "id")
	return kinds
}
