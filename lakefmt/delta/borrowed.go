package delta

import (
	"context"
	"errors"
	"io/fs"

	"dredge/internal/fault"
	"dredge/lakefmt/store"
)

// FilesWithin returns the real keys of the table's live files that lie in a folder, given by its real key.
// A shallow clone names another table's files, and so does a table that has links to them.
//
// If the log is damaged, it returns every such file that the readable part of the log adds, so
// that the table can still be repaired. The answer may then lack some.
func (t *Table) FilesWithin(ctx context.Context, resolver *store.Resolver, dir string) (keys []string, isDamaged bool, _ error) {
	var adds []*Add
	s, err := t.LatestUnchecked(ctx)
	switch {
	case err == nil:
		adds = s.Files
	case errors.Is(err, fault.NoTable):
		return nil, false, nil
	case errors.Is(err, fault.Corrupt):
		isDamaged = true
		if adds, err = t.readableAdds(ctx); err != nil {
			return nil, true, err
		}
	default:
		return nil, false, err
	}
	keys, err = t.AddedWithin(ctx, resolver, adds, dir)
	return keys, isDamaged, err
}

// AddedWithin is FilesWithin for some of the table's files.
func (t *Table) AddedWithin(ctx context.Context, resolver *store.Resolver, adds []*Add, dir string) (keys []string, _ error) {
	for _, add := range adds {
		named, _ := t.Keys(add.Path, add.Vector) // a file outside the lake is not in the folder
		for _, key := range named {
			realKey, err := resolver.RealKey(ctx, key)
			if err != nil {
				return nil, err
			}
			if store.Within(realKey, dir) {
				keys = append(keys, realKey)
			} else if store.Within(key, dir) { // the folder has a link through which the table reaches the file
				keys = append(keys, key)
			}
		}
	}
	return keys, nil
}

// readableAdds returns the add actions of every file in the log that is not itself damaged.
func (t *Table) readableAdds(ctx context.Context) (adds []*Add, _ error) {
	log, err := t.List(ctx)
	if err != nil {
		return nil, err
	}
	sidecars, err := store.ListIfExists(ctx, t.Store, t.LogKey(SidecarDir))
	if err != nil {
		return nil, err
	}
	var names []string
	for _, f := range log.Files {
		names = append(names, f.Name)
	}
	for _, e := range sidecars {
		names = append(names, SidecarDir+"/"+e.Name)
	}
	for _, name := range names {
		actions, err := t.ReadLogFile(ctx, t.LogKey(name))
		if errors.Is(err, fault.Corrupt) || errors.Is(err, fault.Unsupported) || errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return nil, err
		}
		adds = append(adds, actions.Adds...)
	}
	return adds, nil
}
