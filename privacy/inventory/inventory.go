// Package inventory lists everything that a lake stores, and which table, if
// any, each file belongs to. It goes by storage: a log forgets files, and
// never knew those of a failed write.
package inventory

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"dredge/catalog"
	"dredge/internal/fault"
	"dredge/internal/parallel"
	"dredge/lakefmt/delta"
	"dredge/lakefmt/store"
	"dredge/privacy/policy"
	"dredge/privacy/scanner"
)

// An Inventory is a lake at one moment.
type Inventory struct {
	Store store.Store
	// Links remembers the lake's symbolic links for as long as the inventory is in use.
	Links *store.Resolver
	// Tables include Dredge's own, and those in another's folder.
	Tables []*Table
	// Loose is what lies outside them all.
	Loose []Item
	// Remnants are keyed by their paths.
	Remnants map[string]*store.Remnant
	// Unlisted is why old versions could not be looked for.
	Unlisted error
}

// An Item is a file, a symbolic link, an empty folder, or a remnant under its path.
type Item struct {
	Key           string
	IsDir, IsLink bool
	Remnant       *store.Remnant
}

// HasBytes reports whether the item can be opened.
func (i Item) HasBytes() bool {
	return !i.IsDir && !i.IsLink && (i.Remnant == nil || i.Remnant.Kind == store.OldVersion)
}

// Take lists a lake and reads its tables' logs.
func Take(ctx context.Context, lake *catalog.Lake) (*Inventory, error) {
	inv := &Inventory{Store: lake.Store, Links: store.NewResolver(lake.Store), Remnants: map[string]*store.Remnant{}}
	entries, err := store.ListIfExists(ctx, lake.Store, ".")
	if err == nil {
		err = inv.list(ctx, lake, store.Listing{Dir: ".", Entries: entries}, &inv.Loose)
	}
	if err != nil {
		return nil, err
	}
	inv.listRemnants(ctx)
	record, err := lake.Record(ctx)
	if err != nil {
		return nil, err
	}
	_ = parallel.Each(ctx, store.Readers(lake.Store, "."), len(inv.Tables), func(ctx context.Context, i int) error { // each table keeps its own error
		inv.Tables[i].open(ctx, lake, record)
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

func (inv *Inventory) list(ctx context.Context, lake *catalog.Lake, l store.Listing, into *[]Item) error {
	if l.Dir != "." && len(l.Entries) == 0 || l.Err != nil {
		if l.Err != nil && !errors.Is(l.Err, fs.ErrPermission) {
			return l.Err
		}
		// A folder that may not be listed fails again when it is searched, which reports it.
		*into = append(*into, Item{Key: l.Dir, IsDir: true})
		return context.Cause(ctx)
	}
	if l.Dir != "." && delta.HoldsLog(l.Entries) {
		t := &Table{Table: lake.At(l.Dir)}
		inv.Tables, into = append(inv.Tables, t), &t.Items
	}
	for _, e := range l.Entries {
		if !e.IsDir {
			*into = append(*into, Item{Key: path.Join(l.Dir, e.Name), IsLink: e.IsLink})
		}
	}
	below, err := store.ListBelow(ctx, lake.Store, l.Dir, l.Entries)
	for i := 0; i < len(below) && err == nil; i++ {
		err = inv.list(ctx, lake, below[i], into)
	}
	return err
}

// listRemnants comes after the files, so that one which is deleted meanwhile is seen in one form or the other.
func (inv *Inventory) listRemnants(ctx context.Context) {
	owners := map[string]*[]Item{".": &inv.Loose}
	for _, t := range inv.Tables {
		owners[t.Dir] = &t.Items
	}
	var remnants []store.Remnant
	remnants, inv.Unlisted = inv.Store.Remnants(ctx, "")
	for _, r := range remnants {
		dir := path.Dir(r.Key)
		for owners[dir] == nil {
			dir = path.Dir(dir)
		}
		inv.Remnants[r.Path()], *owners[dir] = &r, append(*owners[dir], Item{Key: r.Path(), Remnant: &r})
	}
}

// Table returns the table in a folder, or nil.
func (inv *Inventory) Table(dir string) *Table {
	if at := slices.IndexFunc(inv.Tables, func(t *Table) bool { return t.Dir == dir }); at >= 0 {
		return inv.Tables[at]
	}
	return nil
}

// Exempt takes out what lies in a folder, but for the tables there, which keep their own rules.
func (inv *Inventory) Exempt(dir string) {
	isWithin := func(item Item) bool { return item.Key == dir || store.Within(item.Key, dir) }
	inv.Loose = slices.DeleteFunc(inv.Loose, isWithin)
	for _, t := range inv.Tables {
		if store.Within(dir, t.Dir) {
			t.Items = slices.DeleteFunc(t.Items, isWithin)
		}
	}
}

// vagueNames say nothing of what a column holds.
var vagueNames = []string{"id", "key", "value", "element", "no", "number", "code", "name", "to", "from", "ref", "uuid", "guid", "data"}

// KindsByName guesses the kind of identifier that an untagged column or a field holds: it is named for the
// kind, or like a tagged column. The names are as scanner.FoldName spells them.
func (inv *Inventory) KindsByName() map[string]string {
	kinds := map[string]string{}
	var all []policy.Identifier
	for _, t := range inv.Tables {
		if t.Action != policy.Search {
			all = append(all, t.Identifiers...)
		}
	}
	for _, id := range all {
		names := id.Names()
		name := scanner.FoldName(names[len(names)-1])
		if slices.Contains(vagueNames, name) && len(names) > 1 {
			name = strings.TrimSuffix(scanner.FoldName(names[len(names)-2]), "s") + name
		}
		kinds[name] = id.Kind
	}
	// A kind's own name goes before any column's.
	for _, id := range all {
		kinds[scanner.FoldName(id.Kind)] = id.Kind
	}
	for _, name := range append(vagueNames, "") {
		delete(kinds, name)
	}
	return kinds
}
