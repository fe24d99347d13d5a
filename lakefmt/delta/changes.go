package delta

import (
	"context"
	"slices"
	"time"

	"dredge/internal/fault"
	"dredge/lakefmt/schema"
)

// The change data feed's folder, column and kinds of change.
const (
	ChangeDir = "_change_data"

	Inserted  = "insert"
	Deleted   = "delete"
	PreImage  = "update_preimage"
	PostImage = "update_postimage"
)

// ChangeType is the column that change data files add to the table's.
var ChangeType = schema.Optional("_change_type", schema.Of(schema.String))

// A Change is a file that holds rows of the change data feed.
type Change struct {
	File    *Add
	Version int64
	Time    time.Time
	// Type is the kind of change of all its rows, or "" if the file has the column.
	Type string
	// Except, if set, is the same data file under another vector. Only the
	// rows that it hides have changed.
	Except *Add
}

// Changes lists the change data feed of a run of versions, and returns the
// snapshot whose schema reads it. It fails if any part of the feed is gone.
func (t *Table) Changes(ctx context.Context, from, to int64) (*Snapshot, []Change, error) {
	latest, err := t.Latest(ctx)
	if err != nil {
		return nil, nil, err
	}
	// A commit's changes show the version before it.
	if err := latest.CheckFence(from - 1); err != nil {
		return nil, nil, err
	}
	end, err := t.At(ctx, to)
	if err != nil {
		return nil, nil, err
	}
	if from > to {
		return nil, nil, fault.Invalid.New("the change feed of table %s cannot start at version %d and end at %d", t.Dir, from, to)
	}
	if flaws := end.changeFeedFlaws(); len(flaws) > 0 {
		return nil, nil, fault.Invalid.New("the change feed of table %s cannot be read: %s", t.Dir, flaws[0])
	}
	s, err := t.At(ctx, from)
	if err != nil {
		return nil, nil, err
	}
	var versions []int64
	for v := from; v <= to; v++ {
		versions = append(versions, v)
	}
	times, err := end.CommitTimes(ctx, versions)
	if err != nil {
		return nil, nil, err
	}
	var changes []Change
	for i, version := range versions {
		if times[i].IsZero() {
			return nil, nil, fault.Gone.New("version %d of table %s was vacuumed or has expired", version, t.Dir)
		}
		commit, err := t.ReadCommit(ctx, version)
		if err != nil {
			return nil, nil, err
		}
		before := s
		if version > from {
			if s, err = s.apply([]*Actions{commit}, version, s.commit); err != nil {
				return nil, nil, err
			}
		} else if len(commit.Changes) == 0 && slices.ContainsFunc(commit.Removes, func(r *Remove) bool { return r.DataChange && !r.ExtendedFileMetadata }) {
			if before, err = t.At(ctx, version-1); err != nil {
				return nil, nil, err
			}
		}
		if !s.ChangeFeed() {
			return nil, nil, fault.Invalid.New("table %s did not record changes at version %d: %s was off", t.Dir, version, PropChangeFeed)
		}
		found := before.changesOf(commit)
		files := make([]*Add, len(found))
		for j := range found {
			found[j].Version, found[j].Time, files[j] = version, times[i], found[j].File
		}
		if err := s.CheckStored(ctx, files); err != nil {
			return nil, nil, err
		}
		changes = append(changes, found...)
	}
	return end, changes, nil
}

// changesOf reads a commit that follows this snapshot.
func (s *Snapshot) changesOf(commit *Actions) (changes []Change) {
	for _, file := range commit.Changes {
		changes = append(changes, Change{File: file})
	}
	if changes != nil {
		return changes
	}
	added, removed := map[string]*Add{}, map[string]*Add{}
	for _, add := range commit.Adds {
		added[s.Table.canonical(add.Path)] = add
	}
	for _, r := range commit.Removes {
		if !r.DataChange {
			continue
		}
		file := &Add{Path: r.Path, PartitionValues: r.PartitionValues, Size: r.Size, Vector: r.Vector}
		if !r.ExtendedFileMetadata { // old writers left the partition values out
			if at := slices.IndexFunc(s.Files, func(a *Add) bool { return a.Path == r.Path }); at >= 0 {
				file = s.Files[at]
			}
		}
		removed[s.Table.canonical(r.Path)] = file
		changes = append(changes, Change{File: file, Type: Deleted, Except: added[s.Table.canonical(r.Path)]})
	}
	for _, add := range commit.Adds {
		if add.DataChange {
			changes = append(changes, Change{File: add, Type: Inserted, Except: removed[s.Table.canonical(add.Path)]})
		}
	}
	return changes
}
