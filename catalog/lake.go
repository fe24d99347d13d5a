// Package catalog maps a lake's folders to databases and tables, keeps their
// snapshots, holds the system tables, and groups commits into transactions.
//
// LAKE/db/table is db.table, and a table straight under the lake is in "main".
// Nothing is registered: what is in storage is what there is.
package catalog

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"dredge/internal/fault"
	"dredge/internal/parallel"
	"dredge/lakefmt/delta"
	"dredge/lakefmt/store"
)

const (
	// MainDatabase holds the tables that lie straight under the lake.
	MainDatabase = "main"
	// SystemDatabase holds Dredge's own tables.
	SystemDatabase = "dredge"
	// SystemDir is the folder of Dredge's own tables and files.
	SystemDir = "_dredge"
)

// A Lake is safe for concurrent use.
type Lake struct {
	Store store.Store

	mu     sync.Mutex
	tables map[string]*delta.Table
	views  atomic.Pointer[knownViews]
}

// NewLake returns the catalog of a store.
func NewLake(s store.Store) *Lake { return &Lake{Store: s, tables: map[string]*delta.Table{}} }

// At returns the one Table for a folder, so that all sessions share its snapshot.
func (l *Lake) At(dir string) *delta.Table {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.tables[dir] == nil {
		l.tables[dir] = &delta.Table{Store: l.Store, Dir: dir}
	}
	return l.tables[dir]
}

// Resolve returns the key of a path that is absolute, or relative to the lake.
// Dredge's own folder and the tables' logs cannot be named.
func (l *Lake) Resolve(location string) (key string, err error) {
	if key = path.Clean(location); path.IsAbs(location) || strings.Contains(location, ":/") {
		if key, err = l.Store.Key(location); err != nil {
			return "", err
		}
	}
	folders := strings.Split(strings.ToLower(key), "/")
	switch {
	case !fs.ValidPath(key) || key == ".":
		return "", fault.Denied.New("%s is not inside the lake", location)
	case folders[0] == SystemDir || slices.Contains(folders, delta.LogDir):
		return "", fault.Denied.New("%s is reserved and cannot be named by path", location)
	}
	return key, nil
}

// Find returns the table in a folder, and whether there is one.
func (l *Lake) Find(ctx context.Context, dir string) (*delta.Table, bool, error) {
	if exists, err := l.isTable(ctx, dir); !exists {
		return &delta.Table{Store: l.Store, Dir: dir}, false, err
	}
	return l.At(dir), true, nil
}

func (l *Lake) isTable(ctx context.Context, dir string) (bool, error) {
	return store.Exists(ctx, l.Store, path.Join(dir, delta.LogDir))
}

// folders lists the visible folders in one that are tables, or those that are not.
func (l *Lake) folders(ctx context.Context, dir string, tables bool) (names []string, err error) {
	entries, err := store.ListIfExists(ctx, l.Store, dir)
	for _, e := range entries {
		if e.IsDir && !e.Hidden() {
			// A folder that cannot be examined must not hide the others.
			if isTable, err := l.isTable(ctx, path.Join(dir, e.Name)); err == nil && isTable == tables {
				names = append(names, e.Name)
			}
		}
	}
	return names, err
}

// find returns the visible folder of a name: the exact one, or else the only one in another letter case.
func (l *Lake) find(ctx context.Context, dir, name string, table bool) (string, error) {
	if CheckName(name) != nil {
		return "", nil //nolint:nilerr // nothing can have such a name
	}
	exact := path.Join(dir, name)
	if isTable, _ := l.isTable(ctx, exact); isTable {
		return onlyIf(table, exact), nil
	}
	entries, err := store.ListIfExists(ctx, l.Store, dir)
	var found []string
	for _, e := range entries {
		if e.IsDir && strings.EqualFold(e.Name, name) {
			if isTable, _ := l.isTable(ctx, path.Join(dir, e.Name)); isTable == table {
				found = append(found, path.Join(dir, e.Name))
			}
		}
	}
	switch {
	case slices.Contains(found, exact):
		return exact, nil
	case len(found) > 1:
		return "", fault.Invalid.New("%s could be any of %s; spell it as its folder does", name, strings.Join(found, ", "))
	}
	return strings.Join(found, ""), err
}

func onlyIf(is bool, text string) string {
	if is {
		return text
	}
	return ""
}

// CheckName refuses a name that cannot be a visible folder's.
func CheckName(name string) error {
	if name == "" || len(name) > 255 || strings.ContainsAny(name, "/\\\x00") || name[0] == '_' || name[0] == '.' {
		return fault.Invalid.New("%q cannot name a table or a database: it must be a folder's name that starts with neither _ nor .", name)
	}
	return nil
}

// Databases lists the lake's databases, apart from the system database.
func (l *Lake) Databases(ctx context.Context) ([]string, error) {
	names, err := l.folders(ctx, ".", false)
	return append(slices.DeleteFunc(names, isMain), MainDatabase), err
}

func isMain(database string) bool { return strings.EqualFold(database, MainDatabase) }

// Database returns a database's name as its folder spells it.
func (l *Lake) Database(ctx context.Context, name string) (string, error) {
	if isMain(name) {
		return MainDatabase, nil
	}
	dir, err := l.find(ctx, ".", name, false)
	if dir == "" && err == nil {
		err = fault.NoDatabase.New("Unknown database '%s'", name)
	}
	return dir, err
}

// dirsOf lists the folders that hold a database's tables. New tables go into the first.
func dirsOf(database string) []string {
	if database == MainDatabase {
		return []string{".", MainDatabase}
	}
	return []string{database}
}

// Tables lists the tables of a database, given as Database spells it.
func (l *Lake) Tables(ctx context.Context, database string) (all []string, err error) {
	for _, dir := range dirsOf(database) {
		if isTable, _ := l.isTable(ctx, dir); isTable {
			continue
		}
		names, err := l.folders(ctx, dir, true)
		if err != nil {
			return nil, err
		}
		all = append(all, names...)
	}
	return all, nil
}

// Table finds a table in a database, given as Database spells it. If there is
// none it returns where one of that name would be, and false.
func (l *Lake) Table(ctx context.Context, database, name string) (_ *delta.Table, exists bool, err error) {
	for _, dir := range dirsOf(database) {
		if found, err := l.find(ctx, dir, name, true); err != nil {
			return nil, false, err
		} else if found != "" {
			return l.At(found), true, nil
		}
	}
	return &delta.Table{Store: l.Store, Dir: path.Join(dirsOf(database)[0], name)}, false, nil
}

// NameOf returns the database and name of a table. One that lies deeper than
// a database's folder is in "delta", under its path.
func NameOf(t *delta.Table) (database, name string) {
	switch folders := strings.Split(t.Dir, "/"); len(folders) {
	case 1:
		return MainDatabase, t.Dir
	case 2:
		return folders[0], folders[1]
	default:
		return "delta", t.Dir
	}
}

// All lists every table in the lake, at any depth, but none inside another's folder.
func (l *Lake) All(ctx context.Context) ([]*delta.Table, error) { return l.below(ctx, ".") }

// SystemTables lists Dredge's own tables.
func (l *Lake) SystemTables(ctx context.Context) ([]*delta.Table, error) {
	return l.below(ctx, SystemDir)
}

func (l *Lake) below(ctx context.Context, root string) (tables []*delta.Table, err error) {
	err = store.Walk(ctx, l.Store, root, func(dir string, entries []store.Entry) (enter []store.Entry, err error) {
		for _, e := range entries {
			if key := path.Join(dir, e.Name); !e.IsDir || key == SystemDir {
				continue
			} else if isTable, err := l.isTable(ctx, key); isTable {
				tables = append(tables, l.At(key))
			} else if err == nil {
				enter = append(enter, e)
			}
		}
		return enter, nil
	})
	return tables, err
}

// Borrowed maps each file in a table's folder that another table uses to that
// table. It also names the tables whose logs are too damaged to tell.
func (l *Lake) Borrowed(ctx context.Context, owner *delta.Table) (borrowed map[string]string, unreadable []string, err error) {
	tables, err := l.All(ctx)
	if err != nil {
		return nil, nil, err
	}
	borrowed = map[string]string{}
	var mu sync.Mutex
	err = parallel.Each(ctx, parallel.Cores(), len(tables), func(ctx context.Context, i int) error {
		t := tables[i]
		if t.Dir == owner.Dir {
			return nil
		}
		s, err := t.LatestUnchecked(ctx)
		mu.Lock()
		defer mu.Unlock()
		if errors.Is(err, fault.Corrupt) {
			unreadable = append(unreadable, t.Dir)
			return nil
		} else if errors.Is(err, fault.NoTable) {
			return nil
		} else if err != nil {
			return err
		}
		for _, add := range s.Files {
			keys, _ := t.Keys(add.Path, add.Vector) // a file outside the lake is not the owner's
			for _, key := range keys {
				if store.Within(key, owner.Dir) {
					borrowed[key] = t.Dir
				}
			}
		}
		return nil
	})
	return borrowed, unreadable, err
}
