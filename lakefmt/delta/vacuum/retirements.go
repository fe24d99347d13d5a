package vacuum

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"time"

	"dredge/internal/parallel"
	"dredge/lakefmt/delta"
)

// A retirement is one remove action.
type retirement struct {
	keys []string // the data file, then any vector file
	at   time.Time
	// version is that of its commit, or -1 if only a tombstone is left of it.
	version int64
	// lossy is set if rows or columns went with the file, and did not all move to another.
	lossy bool
}

// readRetirements collects every remove that the log still knows.
func (p *plan) readRetirements(ctx context.Context) (err error) {
	t := p.snapshot.Table
	if p.log, err = t.List(ctx); err != nil {
		return err
	}
	if p.log.Latest() != p.snapshot.Version && !p.DryRun {
		return delta.ErrLost
	}
	commits, err := parallel.Map(ctx, t.Readers(), p.log.Commits, func(ctx context.Context, version int64) (*delta.Actions, error) {
		commit, err := t.ReadCommit(ctx, version, `"remove"`, delta.OpReorg, delta.OpDropColumns)
		if errors.Is(err, fs.ErrNotExist) { // another VACUUM is cutting
			return new(delta.Actions), nil
		}
		return commit, err
	})
	if err != nil {
		return err
	}
	seen, columnsDropped := map[delta.FileID]bool{}, false
	for i, commit := range commits {
		columnsDropped = columnsDropped || commit.Operation() == delta.OpDropColumns
		for _, r := range commit.Removes {
			seen[t.ID(r.Path, r.Vector)] = true
			lossy := r.DataChange || r.Vector != nil || columnsDropped || commit.Operation() == delta.OpReorg
			if err := p.retire(ctx, r, p.log.Commits[i], lossy); err != nil {
				return err
			}
		}
	}
	for _, r := range slices.DeleteFunc(slices.Clone(p.snapshot.Tombstones), func(r *delta.Remove) bool { return seen[t.ID(r.Path, r.Vector)] }) {
		// All that a tombstone tells of its rows is their partition.
		if err := p.retire(ctx, r, -1, len(p.snapshot.Partitions) > 0); err != nil {
			return err
		}
	}
	return nil
}

func (p *plan) retire(ctx context.Context, r *delta.Remove, version int64, lossy bool) (err error) {
	at := time.UnixMilli(r.DeletionTimestamp)
	if r.DeletionTimestamp == 0 && version >= 0 {
		if at, err = p.snapshot.CommitTime(ctx, version); err != nil {
			return err
		}
	}
	// A retired file outside the lake is not ours to delete, and no error.
	if keys, err := p.snapshot.Table.Keys(r.Path, r.Vector); err == nil {
		p.retired = append(p.retired, retirement{keys, at, version, lossy})
	}
	return nil
}
