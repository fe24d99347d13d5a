package datafile

import (
	"context"
	"path"
	"slices"
	"strings"

	"dredge/lakefmt/delta"
	"dredge/lakefmt/store"
)

// Adopt takes over the files that workers wrote with a label, and that some actions add.
// It deletes all others with that label: those of tasks that failed, or were run twice.
func (o *Output) Adopt(ctx context.Context, label string, actions *delta.Actions) error {
	ctx = context.WithoutCancel(ctx)
	t, adopted := o.Snapshot.Table, map[string]bool{}
	for _, add := range slices.Concat(actions.Adds, actions.Changes) {
		key, err := t.Key(add.Path)
		if err != nil {
			return err
		}
		adopted[key], o.targets = true, append(o.targets, &target{table: t, key: key})
	}
	isStray := func(key string) bool { return strings.Contains(path.Base(key), label) && !adopted[key] }
	// Uploads go first, so that none becomes a file behind the listing.
	store.Purge(ctx, t.Store, t.Dir+"/", func(r store.Remnant) bool { return isStray(r.Key) })
	var strays []*target
	err := store.Walk(ctx, t.Store, t.Dir, func(dir string, entries []store.Entry) ([]store.Entry, error) {
		for _, e := range entries {
			if key := path.Join(dir, e.Name); isStray(key) {
				strays = append(strays, &target{table: t, key: key})
			}
		}
		return slices.DeleteFunc(entries, func(e store.Entry) bool { return e.Name == delta.LogDir }), nil
	})
	if err != nil {
		return err
	}
	return remove(ctx, strays)
}
