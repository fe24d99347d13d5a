package inventory

import (
	"context"
	"errors"
	"path"
	"slices"
	"strings"
	"sync"

	"dredge/catalog"
	"dredge/exec"
	"dredge/exec/expr"
	"dredge/internal/fault"
	"dredge/internal/parallel"
	"dredge/lakefmt/delta"
	"dredge/lakefmt/schema"
	"dredge/lakefmt/store"
	"dredge/privacy/policy"
)

// A Table is a table's folder, log and policy.
type Table struct {
	*delta.Table
	policy.Policy
	// Snapshot has the tags that the table inherits. It is nil if the table cannot be read.
	Snapshot *delta.Snapshot
	// Unreadable is set if the table may have tags, and they or its rows cannot be read.
	Unreadable error
	Items      []Item
	IsClone    bool
	// Condition has the columns by which ERASE FROM knows the rows that it erases.
	Condition []schema.Path
}

func (t *Table) open(ctx context.Context, lake *catalog.Lake) {
	s, err := t.Latest(ctx)
	if err == nil {
		t.Snapshot, t.IsClone, _ = lake.WithInheritedTags(ctx, s) // a source that cannot be read is a finding of its own
		t.Policy, t.Unreadable = policy.Of(t.Snapshot)
	} else if s == nil || s.Metadata == nil || s.Metadata.MentionsTags() {
		t.Unreadable = err
	}
}

// IsSystem reports whether the table is one of Dredge's own.
func (t *Table) IsSystem() bool { return store.Within(t.Dir, catalog.SystemDir) }

// Name is the table's name in SQL.
func (t *Table) Name() string {
	database, name := catalog.NameOf(t.Table)
	return database + "." + name
}

// Former describes the Parquet files in the table's folder that are not live:
// removed files, change data and orphans. It also returns the other items.
func (t *Table) Former() (files []*delta.Add, others []Item) {
	live, partitions := map[string]bool{}, map[string]delta.PartitionValues{}
	for _, add := range t.Snapshot.Files {
		key, _ := t.Key(add.Path) // opening the file reports a bad path
		live[key] = true
	}
	for _, r := range t.Snapshot.Tombstones {
		key, _ := t.Key(r.Path)
		partitions[key] = r.PartitionValues
	}
	for _, item := range t.Items {
		values, removed := partitions[item.Key]
		switch {
		case live[item.Key]:
		case !item.HasBytes() || store.Within(item.Key, t.LogKey("")) || !removed && !strings.HasSuffix(item.Key, ".parquet"):
			others = append(others, item)
		default:
			if len(values) == 0 {
				values = t.PartitionOf(path.Dir(item.Key))
			}
			files = append(files, &delta.Add{Path: t.LogPath(item.Key), PartitionValues: values})
		}
	}
	return files, others
}

// PartitionOf reads the partition values that a folder's path spells.
func (t *Table) PartitionOf(dir string) delta.PartitionValues {
	values := delta.PartitionValues{}
	for folder := range strings.SplitSeq(strings.TrimPrefix(dir, t.Dir), "/") {
		if name, value, ok := delta.ParsePartitionFolder(folder); ok {
			values[name] = value
		}
	}
	return values
}

// ScanStored runs a scan over every row that the table still stores: live,
// hidden, removed, or in its change feed. sink is called by one worker at a
// time. It reports whether all the live files could be read. An orphan that
// cannot is no loss: it was never a part of the table.
func (t *Table) ScanStored(ctx context.Context, env *exec.Env, scan exec.Scan, sink exec.Consumer) (whole bool, err error) {
	live := slices.Clone(t.Snapshot.Files)
	for i, add := range live {
		if add.Vector != nil {
			live[i] = &delta.Add{Path: add.Path, PartitionValues: add.PartitionValues, Size: add.Size}
		}
	}
	former, _ := t.Former()
	scan.Snapshot = t.Snapshot
	if _, err = scanFiles(ctx, env, scan, former, sink); err != nil {
		return false, err
	}
	return scanFiles(ctx, env, scan, live, sink)
}

func scanFiles(ctx context.Context, env *exec.Env, scan exec.Scan, files []*delta.Add, sink exec.Consumer) (whole bool, err error) {
	var mu sync.Mutex
	whole = true
	err = parallel.Each(ctx, parallel.Cores(), len(files), func(ctx context.Context, i int) error {
		one := scan
		one.Files = files[i : i+1]
		err := exec.Plan{Source: &one}.Each(ctx, env, func(feed exec.Feed) error {
			return feed(func(b *expr.Batch, rows expr.Rows) error {
				mu.Lock()
				defer mu.Unlock()
				return sink(b, rows)
			})
		})
		if !errors.Is(err, fault.Corrupt) && !errors.Is(err, fault.Gone) && !errors.Is(err, fault.Unsupported) {
			return err
		}
		mu.Lock()
		defer mu.Unlock()
		whole = false
		return nil
	})
	return whole, err
}
