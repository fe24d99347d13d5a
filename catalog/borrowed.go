package catalog

import (
	"context"
	"errors"
	"sync"

	"dredge/internal/fault"
	"dredge/internal/parallel"
	"dredge/lakefmt/delta"
	"dredge/lakefmt/store"
)

// Borrowed maps each file in a table's folder that another table uses to that
// table. It also names the tables whose logs are too damaged to tell.
func (l *Lake) Borrowed(ctx context.Context, owner *delta.Table) (borrowed map[string]string, unreadable []string, err error) {
	tables, err := l.All(ctx)
	if err != nil {
		return nil, nil, err
	}
	borrowed = map[string]string{}
	var mu sync.Mutex
	err = parallel.Each(ctx, store.Readers(l.Store, "."), len(tables), func(ctx context.Context, i int) error {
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
