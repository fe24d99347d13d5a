package catalog

import (
	"context"
	"log/slog"
	"path"
	"slices"
	"strings"

	"dredge/lakefmt/delta"
	"dredge/lakefmt/store"
)

// A tableFolder is what dropping a table deletes. A link counts as a file, and is never followed.
type tableFolder struct {
	data, log []string
	// folders end in a slash, and come deepest first.
	folders []string
	// nested are the tables within the folder, which stay.
	nested []string
}

func (l *Lake) listFolder(ctx context.Context, t *delta.Table) (*tableFolder, error) {
	f := new(tableFolder)
	err := store.Walk(ctx, l.Store, t.Dir, func(dir string, entries []store.Entry) ([]store.Entry, error) {
		if dir != t.Dir && delta.HoldsLog(entries) {
			f.folders = slices.DeleteFunc(f.folders, func(parent string) bool { return strings.HasPrefix(dir, parent) })
			f.nested = append(f.nested, dir)
			return nil, nil
		}
		f.folders = append(f.folders, dir+"/")
		for _, e := range entries {
			key := path.Join(dir, e.Name)
			switch {
			case e.IsDir:
			case key == t.LogKey("") || store.Within(key, t.LogKey("")):
				f.log = append(f.log, key)
			default:
				f.data = append(f.data, key)
			}
		}
		return entries, nil
	})
	slices.Reverse(f.folders)
	return f, err
}

func (f *tableFolder) isNested(key string) bool {
	return slices.ContainsFunc(f.nested, func(dir string) bool { return store.Within(key, dir) })
}

// splitData parts the files outside the log into those that a snapshot does not use, and those that it does.
func (f *tableFolder) splitData(s *delta.Snapshot) (spare, live []string) {
	if s == nil {
		return f.data, nil
	}
	isLive := map[string]bool{}
	for _, add := range s.Files {
		keys, _ := s.Table.Keys(add.Path, add.Vector) // a file outside the lake is not in the folder
		for _, key := range keys {
			isLive[key] = true
		}
	}
	for _, key := range f.data {
		if isLive[key] {
			live = append(live, key)
		} else {
			spare = append(spare, key)
		}
	}
	return spare, live
}

// deleteFolder leaves the log for last, so that the folder is a table for as long as it holds data.
func (l *Lake) deleteFolder(ctx context.Context, t *delta.Table) error {
	defer t.Forget()
	f, err := l.listFolder(ctx, t)
	if err != nil {
		return err
	}
	if err := l.Store.Delete(ctx, f.data...); err != nil {
		return err
	}
	if err := l.Store.Sync(); err != nil {
		return err
	}
	if err := store.DeleteInOrder(ctx, l.Store, slices.Concat(f.log, f.folders)); err != nil {
		return err
	}
	isClear := store.Purge(ctx, l.Store, t.Dir+"/", func(r store.Remnant) bool { return !f.isNested(r.Key) })
	if !isClear {
		slog.Warn("the bucket may still keep old versions of a dropped table's files", "table", t.Dir)
	}
	return nil
}
