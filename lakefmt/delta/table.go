// Package delta reads and writes the log of a Delta table, as PROTOCOL.md in
// delta-io/delta lays it down.
//
// A table is a folder of Parquet files and, in _delta_log, a numbered JSON
// file for each commit. A commit is a list of actions, one a line; replaying
// them gives a Snapshot. A checkpoint stores a snapshot as Parquet, so that a
// reader replays only the commits after it.
//
// A Table is safe for concurrent use. Snapshots and actions are immutable.
package delta

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"sync"

	"dredge/internal/fault"
	"dredge/lakefmt/store"
)

// LogDir is the folder of a table that holds its log.
const LogDir = "_delta_log"

// A Table is the folder of a Delta table, which need not exist yet. It keeps
// its newest snapshot, so a later call reads only the commits since.
type Table struct {
	Store store.Store
	// Dir is the key of the table's folder.
	Dir string

	// turn is held by a writer that has lost a race, so that those in one
	// process queue up instead of beating each other for ever.
	turn sync.Mutex
	// committing is read-locked by each Commit.
	committing sync.RWMutex

	mu     sync.Mutex
	latest *Snapshot
}

// LogKey is the key of a file in the table's log.
func (t *Table) LogKey(name string) string { return path.Join(t.Dir, LogDir, name) }

// Real returns the table under the name of its folder that passes through no link. Usually that is t itself.
func (t *Table) Real() (*Table, error) {
	dir, err := store.RealKey(t.Store, t.Dir)
	if err != nil || dir == t.Dir {
		return t, err
	}
	return &Table{Store: t.Store, Dir: dir}, nil
}

// HoldsLog reports whether a folder with these entries is a table.
func HoldsLog(entries []store.Entry) bool {
	return slices.ContainsFunc(entries, func(e store.Entry) bool { return e.Name == LogDir && (e.IsDir || e.IsLink) })
}

// Readers is how many of the table's small files to read at once.
func (t *Table) Readers() int { return store.Readers(t.Store, t.Dir) }

// UnbornKey is that of an empty file which is in the folder from before a new table's first
// data file until its first commit. If a crash leaves it, the files beside it are orphans.
func (t *Table) UnbornKey() string { return path.Join(t.Dir, ".dredge-unborn") }

func (t *Table) named(err error) error { return fmt.Errorf("table %s: %w", t.Dir, err) }

// Latest returns the newest snapshot. It fails with fault.NoTable if the
// folder has no log, and by name on a feature that we cannot read.
func (t *Table) Latest(ctx context.Context) (*Snapshot, error) {
	s, err := t.LatestUnchecked(ctx)
	if err != nil {
		return nil, err
	}
	return s, s.unreadable
}

// LatestUnchecked is Latest without the check of features. The snapshot lists
// the table's files, and may have no schema.
func (t *Table) LatestUnchecked(ctx context.Context) (*Snapshot, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	s, err := t.catchUp(ctx, t.latest)
	if s == nil && err == nil {
		s, err = t.load(ctx, -1)
	}
	if t.latest = s; err != nil {
		return nil, err
	}
	return s, nil
}

// KnownVersion is that of the kept snapshot, or -1.
func (t *Table) KnownVersion() int64 {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.latest == nil {
		return -1
	}
	return t.latest.Version
}

// Hold keeps this process's other writers from committing. The holder itself uses Publish and RetryHeld.
func (t *Table) Hold() (release func()) {
	t.committing.Lock()
	return t.committing.Unlock
}

// Forget drops the kept snapshot, after the log was changed other than by a commit.
func (t *Table) Forget() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.latest = nil
}

// catchUpLimit is how many commits are read one by one. Past it, a checkpoint
// and parallel reads are quicker.
const catchUpLimit = 500

// catchUp applies the commits after a snapshot. It returns nil if the log has
// to be read afresh.
func (t *Table) catchUp(ctx context.Context, s *Snapshot) (*Snapshot, error) {
	if s == nil {
		return nil, nil
	}
	var commits []*Actions
	var last store.Info
	for {
		version := s.Version + int64(len(commits)) + 1
		commit, err := t.ReadCommit(ctx, version)
		if errors.Is(err, fs.ErrNotExist) {
			break
		} else if err != nil {
			return nil, err
		}
		// VACUUM may have cut tombstones out of the log, which we must not write back.
		if commits = append(commits, commit); len(commits) > catchUpLimit || commit.is(OpVacuumEnd) {
			return nil, nil
		}
		if last, err = t.Store.Stat(ctx, t.CommitKey(version)); err != nil {
			return nil, nil //nolint:nilerr // a fresh read reports what is wrong
		}
	}
	// Commits go oldest first. So if ours is still there, the next one is
	// missing because it is not written yet, and the table is still the same one.
	if !t.stillHas(ctx, s) {
		return nil, nil
	}
	if len(commits) == 0 {
		return s, nil
	}
	return s.apply(commits, s.Version+int64(len(commits)), last)
}

func (t *Table) stillHas(ctx context.Context, s *Snapshot) bool {
	info, err := t.Store.Stat(ctx, t.CommitKey(s.Version))
	return err == nil && info.Equal(s.commit)
}

// At returns the snapshot of a version. It does not look for the version's
// data files; Snapshot.CheckStored does.
func (t *Table) At(ctx context.Context, version int64) (*Snapshot, error) {
	latest, err := t.Latest(ctx)
	switch {
	case err != nil || version == latest.Version:
		return latest, err
	case version < 0 || version > latest.Version:
		return nil, fault.Invalid.New("table %s has no version %d; its latest is %d", t.Dir, version, latest.Version)
	}
	s, err := t.load(ctx, version)
	if err != nil {
		return nil, err
	}
	return s, s.unreadable
}

// load replays the log up to a version, or to its end if that is negative.
func (t *Table) load(ctx context.Context, version int64) (s *Snapshot, err error) {
	for range 3 { // a clean-up may remove files between the listing and the reading
		var log *Listing
		if log, err = t.List(ctx); err != nil {
			return nil, err
		}
		if s, err = t.Replay(ctx, log, version); !errors.Is(err, fs.ErrNotExist) {
			return s, err
		}
	}
	return nil, fault.Corrupt.New("table %s: a file of the log is missing: %w", t.Dir, err)
}
