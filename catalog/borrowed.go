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
// table. It also names the tables whose logs are so damaged that they may use more. It fails
// if the table has a clone in a lake that is not mounted.
func (l *Lake) Borrowed(ctx context.Context, owner *delta.Table) (borrowed map[string]string, unreadable []string, err error) {
	return l.BorrowedUsing(ctx, store.NewResolver(l.Store), owner)
}

// BorrowedUsing is Borrowed for a caller that asks about many tables. With one resolver, the lake's folders are listed once.
func (l *Lake) BorrowedUsing(ctx context.Context, resolver *store.Resolver, owner *delta.Table) (map[string]string, []string, error) {
	dir, err := l.RealDir(owner.Dir)
	if err != nil {
		return nil, nil, err
	}
	tables, err := l.All(ctx)
	if err != nil {
		return nil, nil, err
	}
	return l.borrowedBy(ctx, resolver, tables, dir)
}

// borrowedBy is Borrowed for some tables and a real folder.
func (l *Lake) borrowedBy(ctx context.Context, resolver *store.Resolver, tables []*delta.Table, dir string) (map[string]string, []string, error) {
	if err := l.checkClonesAreMounted(ctx, dir); err != nil {
		return nil, nil, err
	}
	borrowed := map[string]string{}
	var unreadable []string
	var mu sync.Mutex
	err := parallel.Each(ctx, store.Readers(l.Store, "."), len(tables), func(ctx context.Context, i int) error {
		t := tables[i]
		if t.Dir == dir {
			return nil
		}
		keys, isDamaged, err := t.FilesWithin(ctx, resolver, dir)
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
