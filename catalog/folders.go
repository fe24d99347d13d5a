package catalog

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"dredge/internal/fault"
	"dredge/lakefmt/delta"
	"dredge/lakefmt/store"
)

// databaseMarker keeps the folder of a database that has no tables.
const databaseMarker = ".database"

// CreateDatabase makes a database's folder.
func (l *Lake) CreateDatabase(ctx context.Context, name string) error {
	if err := CheckName(name); err != nil {
		return err
	}
	if _, exists, err := l.Table(ctx, MainDatabase, name); err != nil {
		return err
	} else if exists {
		return fault.Invalid.New("the folder %s holds the table %s.%s", name, MainDatabase, name)
	}
	if err := l.Store.PutIfAbsent(ctx, path.Join(name, databaseMarker), nil); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

// DropDatabase removes a database's views and its folder, which must hold nothing else.
func (l *Lake) DropDatabase(ctx context.Context, name string) error {
	entries, err := store.ListIfExists(ctx, l.Store, name)
	if err != nil {
		return err
	}
	if at := slices.IndexFunc(entries, func(e store.Entry) bool { return e.Name != databaseMarker }); at >= 0 {
		return fault.Invalid.New("the folder of database %s still holds %s, which is not a table and is not Dredge's to delete", name, entries[at].Name)
	}
	if err := l.ChangeViews(ctx, func(v View) bool { return strings.EqualFold(v.Database, name) }); err != nil {
		return err
	}
	if err := store.Shred(ctx, l.Store, path.Join(name, databaseMarker)); err != nil {
		return err
	}
	return l.Store.Delete(ctx, name+"/")
}

// CheckFree refuses a folder for a new table if VACUUM would then take other
// files for the table's orphans, or another table's VACUUM would take its files.
func (l *Lake) CheckFree(ctx context.Context, dir string) error {
	files, err := store.Files(ctx, l.Store, dir)
	if len(files) > 0 {
		return fault.Invalid.New("the folder %s is not empty; to make a table of Parquet files, use CONVERT TO DELTA", dir)
	}
	return cmp.Or(err, l.CheckOutsideTables(ctx, dir))
}

// CheckOutsideTables refuses a folder that is within a table's, or that holds one.
func (l *Lake) CheckOutsideTables(ctx context.Context, dir string) error {
	for parent := path.Dir(dir); parent != "."; parent = path.Dir(parent) {
		if isTable, err := l.isTable(ctx, parent); err != nil {
			return err
		} else if isTable {
			return fault.Invalid.New("the folder %s is inside table %s", dir, parent)
		}
	}
	within, err := l.below(ctx, dir)
	if len(within) > 0 {
		return fault.Invalid.New("the folder %s holds the table %s", dir, within[0].Dir)
	}
	return err
}

// Drop deletes a table's own folder, except for any table within it. The log
// goes last, so that a drop which is cut short can be run again.
func (l *Lake) Drop(ctx context.Context, t *delta.Table) error {
	if _, err := t.Latest(ctx); errors.Is(err, fault.Unsupported) && strings.Contains(err.Error(), "catalog-managed") {
		return err
	}
	borrowed, _, err := l.Borrowed(ctx, t)
	if err != nil {
		return err
	}
	for _, clone := range borrowed {
		return fault.Invalid.New("table %s cannot be dropped: its clone %s still uses its files", t.Dir, clone)
	}
	defer t.Forget()
	var data, log, folders, nested []string
	err = store.Walk(ctx, l.Store, t.Dir, func(dir string, entries []store.Entry) ([]store.Entry, error) {
		if dir != t.Dir && slices.Contains(entries, store.Entry{Name: delta.LogDir, IsDir: true}) {
			folders, nested = slices.DeleteFunc(folders, func(parent string) bool { return strings.HasPrefix(dir, parent) }), append(nested, dir)
			return nil, nil
		}
		folders = append(folders, dir+"/")
		for _, e := range entries {
			if key := path.Join(dir, e.Name); !e.IsDir && store.Within(key, t.LogKey("")) {
				log = append(log, key)
			} else if !e.IsDir {
				data = append(data, key)
			}
		}
		return entries, nil
	})
	if err == nil {
		err = l.Store.Delete(ctx, data...)
	}
	if slices.Reverse(folders); err == nil {
		err = store.DeleteInOrder(ctx, l.Store, slices.Concat(log, folders))
	}
	if err == nil {
		store.Purge(ctx, l.Store, t.Dir+"/", func(r store.Remnant) bool {
			return !slices.ContainsFunc(nested, func(dir string) bool { return store.Within(r.Key, dir) })
		})
	}
	return err
}
