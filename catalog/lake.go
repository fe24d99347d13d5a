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
	// DeltaPaths and ParquetPaths are databases in which a table's name is its path.
	DeltaPaths   = "delta"
	ParquetPaths = "parquet"
)

// IsReserved reports whether a database's name is not a folder's.
func IsReserved(database string) bool {
	return slices.Contains([]string{DeltaPaths, ParquetPaths, SystemDatabase, "mysql", "information_schema"}, strings.ToLower(database))
}

// A Lake is safe for concurrent use.
type Lake struct {
	Store store.Store

	mu     sync.Mutex
	tables map[string]*delta.Table
	views  atomic.Pointer[knownViews]
	record atomic.Pointer[Record]
}

// NewLake returns the catalog of a store.
func NewLake(s store.Store) *Lake { return &Lake{Store: s, tables: map[string]*delta.Table{}} }

// IsRemote reports whether any of the lake is across a network.
func (l *Lake) IsRemote() bool {
	return slices.ContainsFunc(append(store.Mounts(l.Store), "."), func(dir string) bool { return store.IsRemote(l.Store, dir) })
}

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
	if err := checkNameable(key, location); err != nil {
		return "", err
	}
	if _, err := l.RealDir(key); err != nil {
		return "", err
	}
	return key, nil
}

func checkNameable(key, location string) error {
	folders := strings.Split(strings.ToLower(key), "/")
	switch {
	case !fs.ValidPath(key) || key == ".":
		return fault.Denied.New("%s is not inside the lake", location)
	case folders[0] == SystemDir || slices.Contains(folders, delta.LogDir) || strings.Contains("/"+key, "/"+store.VersionFolder):
		return fault.Denied.New("%s is reserved and cannot be named by path", location)
	}
	return nil
}

// RealDir returns the one name of a folder that passes through no symbolic link. The folder need not exist.
// It fails with fault.Denied if a link leads out of the lake, or to a folder that cannot be named.
// In a bucket it asks nothing of storage.
func (l *Lake) RealDir(dir string) (string, error) {
	realDir, err := store.RealKey(l.Store, dir)
	if err != nil || realDir == dir {
		return realDir, err
	}
	if err := checkNameable(realDir, dir); err != nil {
		return "", err
	}
	return realDir, nil
}

// Find returns the table in a folder, and whether there is one.
func (l *Lake) Find(ctx context.Context, dir string) (*delta.Table, bool, error) {
	if exists, err := l.isTable(ctx, dir); !exists {
		return &delta.Table{Store: l.Store, Dir: dir}, false, err
	}
	return l.At(dir), true, nil
}

func (l *Lake) isTable(ctx context.Context, dir string) (bool, error) {
	return store.Exists(ctx, l.Store, path.Join(dir, delta.LogDir)+"/")
}

// unlessBarred drops the error of a folder that may not be examined, which must not hide the others.
func unlessBarred(err error) error {
	if errors.Is(err, fs.ErrPermission) {
		return nil
	}
	return err
}

// sortFolders parts the folders among some entries into tables and others.
func (l *Lake) sortFolders(ctx context.Context, dir string, entries []store.Entry) (byIsTable map[bool][]store.Entry, _ error) {
	folders := slices.DeleteFunc(slices.Clone(entries), func(e store.Entry) bool { return !e.IsDir })
	kinds, err := parallel.Map(ctx, store.Readers(l.Store, dir), folders, func(ctx context.Context, e store.Entry) (*bool, error) {
		isTable, err := l.isTable(ctx, path.Join(dir, e.Name))
		if err != nil {
			return nil, unlessBarred(err)
		}
		return &isTable, nil
	})
	byIsTable = map[bool][]store.Entry{}
	for i, isTable := range kinds {
		if isTable != nil {
			byIsTable[*isTable] = append(byIsTable[*isTable], folders[i])
		}
	}
	return byIsTable, err
}

// folders lists the folders in one that are tables, or those that are not.
func (l *Lake) folders(ctx context.Context, dir string, tables bool, skip func(store.Entry) bool) (names []string, _ error) {
	entries, err := store.ListIfExists(ctx, l.Store, dir)
	if err != nil {
		return nil, err
	}
	sorted, err := l.sortFolders(ctx, dir, slices.DeleteFunc(entries, skip))
	for _, e := range sorted[tables] {
		names = append(names, e.Name)
	}
	return names, err
}

// find returns the visible folder of a name: the exact one, or else the only one in another letter case.
func (l *Lake) find(ctx context.Context, dir, name string, table bool) (string, error) {
	if CheckName(name) != nil {
		return "", nil //nolint:nilerr // nothing can have such a name
	}
	exact := path.Join(dir, name)
	if table {
		if isTable, err := l.isTable(ctx, exact); isTable || unlessBarred(err) != nil {
			return onlyIf(isTable, exact), err
		}
	}
	found, err := l.folders(ctx, dir, table, func(e store.Entry) bool { return !strings.EqualFold(e.Name, name) })
	switch {
	case slices.Contains(found, name):
		return exact, nil
	case len(found) > 1:
		return "", fault.Invalid.New("%s could be any of %s; spell it as its folder does", name, strings.Join(found, ", "))
	}
	return onlyIf(found != nil, path.Join(dir, strings.Join(found, ""))), err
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
	names, err := l.folders(ctx, ".", false, store.Entry.Hidden)
	return append(slices.DeleteFunc(names, func(name string) bool { return isMain(name) || l.isUnborn(ctx, name) }), MainDatabase), err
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
		if isTable, err := l.isTable(ctx, dir); unlessBarred(err) != nil {
			return nil, err
		} else if isTable {
			continue
		}
		names, err := l.folders(ctx, dir, true, store.Entry.Hidden)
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
		found, err := l.find(ctx, dir, name, true)
		if err != nil {
			return nil, false, err
		}
		if found == "" {
			continue
		}
		// A link must not give a name to one of Dredge's own tables.
		if _, err := l.RealDir(found); err != nil {
			return nil, false, err
		}
		return l.At(found), true, nil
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
		return DeltaPaths, t.Dir
	}
}

// All lists every table in the lake, at any depth, but none inside another's folder.
func (l *Lake) All(ctx context.Context) ([]*delta.Table, error) { return l.below(ctx, ".") }

// SystemTables lists Dredge's own tables.
func (l *Lake) SystemTables(ctx context.Context) ([]*delta.Table, error) {
	return l.below(ctx, SystemDir)
}

func (l *Lake) below(ctx context.Context, root string) (tables []*delta.Table, err error) {
	err = store.Walk(ctx, l.Store, root, func(dir string, entries []store.Entry) ([]store.Entry, error) {
		sorted, err := l.sortFolders(ctx, dir, slices.DeleteFunc(entries, func(e store.Entry) bool { return path.Join(dir, e.Name) == SystemDir }))
		for _, e := range sorted[true] {
			tables = append(tables, l.At(path.Join(dir, e.Name)))
		}
		return sorted[false], err
	})
	return tables, err
}
