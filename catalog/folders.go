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
	return store.DeleteInOrder(ctx, l.Store, []string{name + "/"})
}

// CheckFree refuses a folder for a new table if VACUUM would then take other
// files for the table's orphans, or another table's VACUUM would take its files.
func (l *Lake) CheckFree(ctx context.Context, dir string) error {
	files, err := store.Files(ctx, l.Store, dir)
	if len(files) > 0 && !l.isUnborn(ctx, dir) {
		return fault.Invalid.New("the folder %s is not empty; to make a table of Parquet files, use CONVERT TO DELTA", dir)
	}
	return cmp.Or(err, l.CheckOutsideTables(ctx, dir))
}

// isUnborn reports whether a folder has only what a table's creation has written so far, or left.
func (l *Lake) isUnborn(ctx context.Context, dir string) bool {
	is, _ := store.Exists(ctx, l.Store, (&delta.Table{Dir: dir}).UnbornKey()) // in doubt, it is somebody's folder
	return is
}

// CheckOutsideTables refuses a folder that is within a table's, or that holds one.
func (l *Lake) CheckOutsideTables(ctx context.Context, dir string) error {
	dir, err := l.RealDir(dir)
	if err != nil {
		return err
	}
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
