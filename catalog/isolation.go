package catalog

import (
	"context"
	"slices"
	"time"

	"dredge/internal/fault"
	"dredge/lakefmt/delta"
)

// An Isolation says what an open transaction sees of the commits of others.
type Isolation int

const (
	// ReadCommitted shows each statement what was committed before it.
	ReadCommitted Isolation = iota
	// RepeatableRead shows every statement the lake as it was at the transaction's first read.
	RepeatableRead
	// Serializable also refuses to commit a change if any table that was read has changed since.
	Serializable
)

// reads is what an open transaction keeps in order to read the same again.
type reads struct {
	// since is the moment that the transaction sees. Its first statement just reads the latest versions.
	since            time.Time
	isFirstStatement bool
	held             map[*delta.Table]*delta.Snapshot
	// locked are the tables that must be unchanged at the commit. isLocking adds those of the current statement.
	locked    []*delta.Table
	isLocking bool
}

// StartSnapshot makes this the moment that a repeatable read sees.
func (t *Transaction) StartSnapshot() {
	// Commits are stamped in milliseconds. Waiting for the next one puts each wholly before or after.
	t.reads.since = time.Now().Truncate(time.Millisecond).Add(time.Millisecond)
	time.Sleep(time.Until(t.reads.since))
}

// LockReads is FOR UPDATE for the current statement. Delta has no locks, so nobody
// waits: the transaction keeps the versions that it reads, and cannot commit over newer ones.
func (t *Transaction) LockReads() { t.reads.isLocking = true }

func (t *Transaction) noteFirstRead(table *delta.Table) {
	if t.Stages(table) && t.Isolation >= RepeatableRead && t.reads.since.IsZero() {
		t.StartSnapshot()
		t.reads.isFirstStatement = true
	}
}

// isolated returns the version of a table that the transaction is to see.
func (t *Transaction) isolated(ctx context.Context, latest *delta.Snapshot) (*delta.Snapshot, error) {
	r, table := &t.reads, latest.Table
	locks := r.isLocking || t.Isolation == Serializable
	if !t.Stages(table) || t.Isolation == ReadCommitted && !locks && r.held[table] == nil {
		return latest, nil
	}
	if r.held[table] == nil {
		s, err := r.first(ctx, latest)
		if err != nil {
			return nil, err
		}
		if r.held == nil {
			r.held = map[*delta.Table]*delta.Snapshot{}
		}
		r.held[table] = s
	}
	if locks && !slices.Contains(r.locked, table) {
		r.locked = append(r.locked, table)
	}
	s := r.held[table]
	if s.Version != latest.Version && !standsFor(s, latest) {
		return nil, errRedefined(table)
	}
	return s, nil
}

// standsFor reports whether an old version can be shown in place of the latest: it has
// the same columns and tags, and nobody has been erased since.
func standsFor(old, latest *delta.Snapshot) bool {
	return old.Schema.Equal(latest.Schema) && slices.Equal(TagsIn(old), TagsIn(latest)) && latest.CheckFence(old.Version) == nil
}

func errRedefined(table *delta.Table) error {
	return fault.Conflict.New("table %s has been created, altered or erased from since the transaction began; start it again", table.Dir)
}

// first chooses the version of a table that the transaction has not read before.
func (r *reads) first(ctx context.Context, latest *delta.Snapshot) (*delta.Snapshot, error) {
	if r.since.IsZero() || r.isFirstStatement {
		return latest, nil
	}
	for version := latest.Version; version >= 0; version-- {
		written, err := latest.WrittenAt(ctx, version)
		switch {
		case err != nil:
			return nil, err
		case written.Before(r.since) && version == latest.Version:
			return latest, nil
		case written.Before(r.since):
			return latest.Table.At(ctx, version)
		}
	}
	return nil, errRedefined(latest.Table)
}

func (r *reads) checkLocked(ctx context.Context) error {
	for _, table := range r.locked {
		latest, err := table.Latest(ctx)
		if err != nil {
			return err
		}
		if read := r.held[table]; len(latest.FilesNotIn(read))+len(read.FilesNotIn(latest)) > 0 {
			return fault.Conflict.New("another writer has changed table %s, which the transaction had read", table.Dir)
		}
	}
	return nil
}
