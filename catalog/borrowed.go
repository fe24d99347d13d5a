package catalog

import (
	"context"
	"slices"
	"sync"

	"dredge/internal/parallel"
	"dredge/lakefmt/delta"
	"dredge/lakefmt/store"
)

// Borrowed maps the real key of each file in a table's folder that another table uses to that
// table. It also names the tables whose logs are so damaged that they may use more.
func (l *Lake) Borrowed(ctx context.Context, owner *delta.Table) (borrowed map[string]string, unreadable []string, err error) {
	dir, err := l.RealDir(owner.Dir)
	if err != nil {
		return nil, nil, err
	}
	tables, err := l.All(ctx)
	if err != nil {
		return nil, nil, err
	}
	return l.borrowedBy(ctx, tables, dir)
}

// borrowedBy is Borrowed for some tables and a real folder.
func (l *Lake) borrowedBy(ctx context.Context, tables []*delta.Table, dir string) (borrowed map[string]string, unreadable []string, err error) {
	borrowed = map[string]string{}
	var mu sync.Mutex
	err = parallel.Each(ctx, store.Readers(l.Store, "."), len(tables), func(ctx context.Context, i int) error {
		t := tables[i]
		if t.Dir == dir {
			return nil
		}
		keys, isDamaged, err := t.FilesWithin(ctx, dir)
		if err != nil {
			return err
		}
		mu.Lock()
		defer mu.Unlock()
		if isDamaged {
			unreadable = append(unreadable, t.Dir)
		}
		for _, key := range keys {
			borrowed[key] = t.Dir
		}
		return nil
	})
	slices.Sort(unreadable)
	return borrowed, unreadable, err
}
