package delta

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"slices"

	"dredge/internal/parallel"
	"dredge/lakefmt/store"
)

// Replay builds the snapshot of a version, or the latest if that is negative,
// from the files of a listing.
func (t *Table) Replay(ctx context.Context, log *Listing, version int64) (*Snapshot, error) {
	if version < 0 {
		version = log.Latest()
	}
	seg, err := t.segment(log, version)
	if err != nil {
		return nil, err
	}
	commit := parallel.Start(func() (store.Info, error) { return t.Store.Stat(ctx, t.CommitKey(version)) })
	base := t.Empty()
	if seg.checkpoint != nil {
		stored, err := t.readCheckpoint(ctx, *seg.checkpoint)
		if err != nil {
			return nil, err
		}
		// A checkpoint is reconciled already, so its files need no hashing.
		base.Version, base.lastVacuum, base.Files, base.Tombstones = seg.checkpoint.Version, seg.checkpoint.Version, stored.Adds, stored.Removes
		base.applySettings(stored)
	}
	commits, err := parallel.Map(ctx, t.Readers(), seg.commits, func(ctx context.Context, key string) (*Actions, error) {
		return t.readActions(ctx, key)
	})
	if err != nil {
		return nil, err
	}
	info, err := commit()
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	return base.apply(commits, version, info)
}

// Empty is the snapshot that the first commit of a table builds on.
func (t *Table) Empty() *Snapshot {
	return &Snapshot{Table: t, Version: -1, lastVacuum: -1, Txns: map[string]*Txn{}, Domains: map[string]*Domain{}}
}

// With returns the snapshot as it would be after some actions, at the same
// version. A transaction reads its own writes through it.
func (s *Snapshot) With(actions *Actions) (*Snapshot, error) {
	next, err := s.apply([]*Actions{actions}, s.Version, s.commit)
	if err != nil {
		return nil, err
	}
	return next, next.unreadable
}

// apply returns the snapshot after some commits.
func (s *Snapshot) apply(commits []*Actions, version int64, commit store.Info) (*Snapshot, error) {
	next := *s
	next.Version, next.commit, next.Txns, next.Domains = version, commit, maps.Clone(s.Txns), maps.Clone(s.Domains)
	changes := newFileChanges(s.Table, commits)
	for i, c := range commits {
		next.applySettings(c)
		changes.record(c)
		if c.is(OpVacuumStart) {
			next.lastVacuum = version - int64(len(commits)-1-i)
		}
	}
	next.Files, next.Tombstones = changes.applyTo(s.Files, s.Tombstones)
	if !next.described || next.Metadata != s.Metadata || next.Protocol != s.Protocol {
		if err := next.describe(); err != nil {
			return nil, s.Table.named(err)
		}
	}
	return &next, nil
}

func (s *Snapshot) applySettings(a *Actions) {
	if a.Protocol != nil {
		s.Protocol = a.Protocol
	}
	if a.Metadata != nil {
		s.Metadata = a.Metadata
	}
	for _, txn := range a.Txns {
		s.Txns[txn.AppID] = txn
	}
	for _, d := range a.Domains {
		if s.Domains[d.Domain] = d; d.Removed {
			delete(s.Domains, d.Domain)
		}
	}
}

// A FileID tells logical files apart: one data file under two deletion vectors is two.
type FileID struct{ path, vector string }

// ID is the identity of the file that an action names.
func (t *Table) ID(logPath string, vector *Vector) FileID {
	return FileID{t.canonical(logPath), vector.id()}
}

// fileChanges is the net effect of a run of commits on the table's files.
type fileChanges struct {
	table   *Table
	adds    []*Add // nil where superseded
	removes []*Remove
	added   map[string]int // a path's place in adds
	removed map[FileID]int // a file's place in removes, or -1 if it was added last
}

func newFileChanges(t *Table, commits []*Actions) *fileChanges {
	adds := 0
	for _, c := range commits {
		adds += len(c.Adds)
	}
	return &fileChanges{table: t, added: make(map[string]int, adds), removed: map[FileID]int{}}
}

func (c *fileChanges) record(a *Actions) {
	for _, remove := range a.Removes {
		id := c.table.ID(remove.Path, remove.Vector)
		if at, ok := c.added[id.path]; ok && c.adds[at] != nil && c.adds[at].Vector.id() == id.vector {
			c.adds[at] = nil
		}
		if at, ok := c.removed[id]; ok && at >= 0 {
			c.removes[at] = nil
		}
		c.removed[id], c.removes = len(c.removes), append(c.removes, remove)
	}
	for _, add := range a.Adds {
		id := c.table.ID(add.Path, add.Vector)
		if at, ok := c.added[id.path]; ok {
			c.adds[at] = nil
		}
		if at, ok := c.removed[id]; ok && at >= 0 {
			c.removes[at], c.removed[id] = nil, -1
		}
		c.added[id.path], c.adds = len(c.adds), append(c.adds, add)
	}
}

func (c *fileChanges) applyTo(files []*Add, tombstones []*Remove) ([]*Add, []*Remove) {
	if len(c.adds)+len(c.removes) == 0 {
		return files, tombstones
	}
	files = slices.DeleteFunc(slices.Clone(files), func(add *Add) bool {
		id := c.table.ID(add.Path, add.Vector)
		_, added := c.added[id.path]
		_, removed := c.removed[id]
		return added || removed
	})
	tombstones = slices.DeleteFunc(slices.Clone(tombstones), func(remove *Remove) bool {
		id := c.table.ID(remove.Path, remove.Vector)
		at, added := c.added[id.path]
		_, removed := c.removed[id]
		return removed || added && c.adds[at] != nil && c.adds[at].Vector.id() == id.vector
	})
	for _, add := range c.adds {
		files = appendIf(files, add)
	}
	for _, remove := range c.removes {
		tombstones = appendIf(tombstones, remove)
	}
	return files, tombstones
}
