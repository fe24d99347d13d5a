package catalog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"dredge/internal/fault"
	"dredge/lakefmt/delta"
	"dredge/lakefmt/store"
)

// Drop deletes a table's own folder, except for any table within it. Its intent
// is stored first, so that the next start finishes a drop that is cut short.
func (l *Lake) Drop(ctx context.Context, t *delta.Table) error {
	s, err := t.LatestUnchecked(ctx)
	if err != nil && !isBrokenLog(err) {
		return err
	}
	if s != nil && s.Protocol != nil && s.Protocol.IsCatalogManaged() {
		return fault.Unsupported.New("table %s is catalog-managed, so only its catalog may drop it", t.Dir)
	}
	contents, err := l.listForDrop(ctx, t)
	if err != nil {
		return err
	}
	drop := &intendedDrop{Table: t.Dir, At: time.Now()}
	if s != nil && s.Metadata != nil {
		drop.ID = s.Metadata.ID
	}
	ctx = context.WithoutCancel(ctx)
	key, err := l.recordIntent(ctx, intent{Format: intentFormat, Drop: drop})
	switch {
	case store.IsFull(err):
		l.forgetIntent(ctx, key)
		key, err = l.makeRoomToDrop(ctx, drop, s, contents)
	case err != nil && l.forgetIntent(ctx, key):
		return err
	}
	if err == nil {
		err = l.deleteTable(ctx, t)
	}
	if err != nil && key == "" {
		return fmt.Errorf("what is left of table %s is unknown; drop it again: %w", t.Dir, err)
	}
	if err != nil {
		return fmt.Errorf("what is left of table %s is unknown; drop it again, or the next start will: %w", t.Dir, err)
	}
	if key != "" {
		l.forgetIntent(ctx, key)
	}
	return nil
}

// isBrokenLog reports whether a log will never be read, as opposed to storage failing just now.
func isBrokenLog(err error) bool {
	return errors.Is(err, fault.Corrupt) || errors.Is(err, fault.NoTable) || errors.Is(err, fault.Gone)
}

// listForDrop lists a table's folder, and refuses with fault.Invalid if any of it is not the table's alone.
func (l *Lake) listForDrop(ctx context.Context, t *delta.Table) (*tableFolder, error) {
	realDir, err := l.RealDir(t.Dir)
	if err != nil {
		return nil, err
	}
	if realDir != t.Dir {
		return nil, fault.Invalid.New("%s leads through a link to the table %s; drop that by its own name, or remove the link", t.Dir, realDir)
	}
	contents, err := l.listFolder(ctx, t)
	if err != nil {
		return nil, err
	}
	others, err := l.All(ctx)
	if err != nil {
		return nil, err
	}
	for _, dir := range contents.nested {
		others = append(others, l.At(dir))
	}
	borrowed, _, err := l.borrowedBy(ctx, store.NewResolver(l.Store), others, t.Dir)
	if err != nil {
		return nil, err
	}
	for key, clone := range borrowed {
		if !contents.isNested(key) {
			return nil, fault.Invalid.New("table %s cannot be dropped: its clone %s still uses its files", t.Dir, clone)
		}
	}
	return contents, nil
}

// makeRoomToDrop deletes a table's files until the disk has room for the intent, and returns the intent's key.
// That is empty if there never is room. The files that the table can spare go first, so that a crash leaves it
// whole. A crash after that leaves a table that reports its missing files, and can be dropped again.
func (l *Lake) makeRoomToDrop(ctx context.Context, drop *intendedDrop, s *delta.Snapshot, contents *tableFolder) (string, error) {
	spare, live := contents.splitData(s)
	// Each batch is twice the last, since one file is usually enough and a disk can also stay full.
	size := 1
	for _, keys := range [][]string{spare, live} {
		for len(keys) > 0 {
			batch := keys[:min(size, len(keys))]
			keys, size = keys[len(batch):], 2*size
			if err := store.Shred(ctx, l.Store, batch...); err != nil {
				return "", err
			}
			key, err := l.recordIntent(ctx, intent{Format: intentFormat, Drop: drop})
			if err == nil {
				return key, nil
			}
			l.forgetIntent(ctx, key)
		}
	}
	return "", nil
}

type intendedDrop struct {
	Table string    `json:"table"`
	ID    string    `json:"id"`
	At    time.Time `json:"at"`
}

// finishDrop spares a table that has been made in the folder since.
func (l *Lake) finishDrop(ctx context.Context, drop *intendedDrop) error {
	t := l.At(drop.Table)
	s, err := t.LatestUnchecked(ctx)
	if err == nil && s.Metadata != nil && s.Metadata.ID != drop.ID {
		return nil
	} else if err != nil && !isBrokenLog(err) {
		return err
	} else if err == nil {
		return l.deleteUnlessShared(ctx, t)
	}
	// Half a log has no id, but it has nothing newer than the drop.
	entries, err := store.ListIfExists(ctx, l.Store, t.LogKey(""))
	for i := 0; i < len(entries) && err == nil; i++ {
		var info store.Info
		if info, err = l.Store.Stat(ctx, t.LogKey(entries[i].Name)); !entries[i].IsDir && info.Modified.After(drop.At) {
			return nil
		}
	}
	isTable, statErr := l.isTable(ctx, t.Dir)
	if err != nil || statErr != nil {
		return cmp.Or(err, statErr)
	} else if !isTable {
		return l.ReplaceTags(ctx, t, nil)
	}
	return l.deleteUnlessShared(ctx, t)
}

// deleteUnlessShared gives up an interrupted drop if the table has been cloned since, or its name is a link.
func (l *Lake) deleteUnlessShared(ctx context.Context, t *delta.Table) error {
	_, err := l.listForDrop(ctx, t)
	if errors.Is(err, fault.Invalid) || errors.Is(err, fault.Denied) {
		slog.Warn("an interrupted DROP TABLE is given up", "reason", err)
		return nil
	}
	if err != nil {
		return err
	}
	return l.deleteTable(ctx, t)
}

// deleteTable ends a table's tags only once its rows are gone.
func (l *Lake) deleteTable(ctx context.Context, t *delta.Table) error {
	if err := l.deleteFolder(ctx, t); err != nil {
		return err
	}
	if err := l.forgetClone(ctx, t.Dir); err != nil {
		return err
	}
	return l.ReplaceTags(ctx, t, nil)
}
