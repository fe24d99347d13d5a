package vacuum

import (
	"context"
	"fmt"
	"time"

	"dredge/lakefmt/delta"
	"dredge/lakefmt/store"
)

// abandonedAfter is the age from which an orphan may go before VACUUM START has told
// the writers. A younger one may be a file that another process is about to commit.
const abandonedAfter = time.Hour

// start commits VACUUM START. If the disk has no room for that, it first deletes some of the
// files that were to go anyway, and adds them to a list. The latest version uses none of them,
// so a crash in between loses nothing, and the next VACUUM finds them gone and cuts the log.
func (p *plan) start(ctx context.Context, deleted *[]File) (*delta.Snapshot, error) {
	op := p.startOperation()
	started, err := p.snapshot.Commit(ctx, op, new(delta.Actions))
	if !store.IsFull(err) {
		return started, err
	}
	spare, listErr := p.spareFiles(ctx)
	if listErr != nil {
		return nil, listErr
	}
	// Each batch is twice the last, since one file is usually enough and a disk can also stay full.
	for size := 1; len(spare) > 0 && store.IsFull(err); size *= 2 {
		batch := spare[:min(size, len(spare))]
		spare = spare[len(batch):]
		makeRoom := func() error {
			keys := make([]string, len(batch))
			for i, f := range batch {
				keys[i] = f.Key
			}
			lake := p.snapshot.Table.Store
			// A versioned bucket gains room only when the old versions go too.
			if err := store.Shred(ctx, lake, keys...); err != nil {
				return err
			}
			*deleted = union(*deleted, batch)
			return lake.Sync()
		}
		started, err = p.snapshot.CommitAfter(ctx, makeRoom, op)
	}
	return started, err
}

// spareFiles returns the files that can go before VACUUM START: abandoned orphans, then retired files.
func (p *plan) spareFiles(ctx context.Context) ([]File, error) {
	var orphans, retired []File
	for _, f := range p.Deleted {
		if _, isRetired := p.retiredAt[f.Key]; isRetired {
			retired = append(retired, f)
			continue
		}
		info, err := p.stat(ctx, f.Key)
		if err != nil {
			return nil, err
		}
		if time.Since(info.Modified) >= abandonedAfter {
			orphans = append(orphans, f)
		}
	}
	return append(orphans, retired...), nil
}

// explainFull says how far a VACUUM got before a full disk stopped it. Other errors stay as they are.
func explainFull(err error, t *delta.Table, deleted []File) error {
	switch {
	case !store.IsFull(err):
		return err
	case len(deleted) == 0:
		return fmt.Errorf("table %s has no removed file that is past the retention, nor an orphan that is over an hour old: %w", t.Dir, err)
	}
	return fmt.Errorf("VACUUM freed %d bytes of table %s, and needs more room to finish; free some, then run it again: %w", Bytes(deleted), t.Dir, err)
}
