package dml

import (
	"context"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"dredge/exec"
	"dredge/internal/parallel"
	"dredge/lakefmt/column"
	"dredge/lakefmt/delta"
	"dredge/lakefmt/delta/datafile"
	"dredge/lakefmt/parquet"
	"dredge/lakefmt/schema"
)

// A result is what the tasks of some files did. It has no actions if they stay as they are.
type result struct {
	delta.Actions
	Tally
	read []delta.FileID
	// Unrecorded are the files that went whole, with no change data written for them.
	Unrecorded []*delta.Add
}

func (r *result) merge(other *result) {
	r.Append(&other.Actions)
	r.add(other.Tally)
	r.Unrecorded = append(r.Unrecorded, other.Unrecorded...)
}

// A task changes one file.
type task struct {
	*Run
	change *Change
	file   *datafile.File
	// survivors, if not nil, takes the rows that a delete leaves.
	survivors survivors
	edits
	result
}

func (c *Change) runTask(ctx context.Context, r *Run, s *delta.Snapshot, add *delta.Add, shared survivors) (*result, error) {
	defer r.Progress.Done.Add(add.Size)
	t := &task{Run: r, change: c, survivors: shared}
	var err error
	if t.file, err = datafile.Open(ctx, s, add); err != nil {
		return nil, err
	}
	defer t.file.Close()
	t.room = r.Share(parallel.Cores() + 1)
	defer t.room.Close()
	start := time.Now()
	if err := t.find(ctx); err != nil {
		return nil, err
	}
	t.FilesRead, t.Finding = 1, time.Since(start)
	t.Deleted, t.Updated = int64(t.deleted.Count()), int64(t.updated.Count())
	remaining := int64(t.file.NumRows()-t.file.Hidden.Count()) - t.Deleted
	switch {
	case t.Deleted+t.Updated == 0:
	case remaining == 0:
		t.drop(add)
	default:
		t.FilesRewritten, t.BytesTouched, t.Copied = 1, add.Size, remaining-t.Updated
		if t.Removes = []*delta.Remove{add.Retire(true)}; !r.DryRun {
			err = t.rewrite(ctx)
		}
		if err == nil && !r.DryRun && s.ChangeFeed() {
			t.Changes, err = t.recordChanges(ctx)
		}
	}
	t.Rewriting = time.Since(start) - t.Finding
	return new(t.result), err
}

// drop retires a file all of whose rows go.
func (r *result) drop(add *delta.Add) {
	r.FilesDropped, r.BytesTouched, r.Removes, r.Unrecorded = 1, add.Size, []*delta.Remove{add.Retire(true)}, []*delta.Add{add}
}

func (t *task) find(ctx context.Context) error {
	c, n := t.change, t.file.NumRows()
	t.groups, t.deleted, t.values = t.file.Groups(), make(parquet.Rows, n), make([]*newValues, len(t.file.Groups()))
	if len(c.assigned) > 0 {
		t.updated = make(parquet.Rows, n)
	}
	defer t.seal()
	return c.Target.Read(ctx, t.Env, t.file, parallel.Cores(), func(group int, feed exec.Feed) error {
		return feed(exec.Through(c.Steps, c.consumer(&editor{edits: &t.edits, change: c, group: group})))
	})
}

// rewrite splices the file. Updated rows either stay in it, where each
// assigned column is encoded anew and all other pages are copied, or move to a
// file of their own, which costs only as much as there are updated rows.
func (t *task) rewrite(ctx context.Context) error {
	output := t.Files(t.file.Snapshot)
	if t.survivors != nil && t.Updated == 0 {
		return t.survivors.take(ctx, output, t.file, t.deleted)
	}
	drop, moves := t.deleted, t.Updated > 0 && t.movesUpdates()
	var patches []datafile.Patch
	if moves {
		drop = drop.Union(t.updated)
	} else if t.Updated > 0 {
		patches = t.patches()
	}
	add, work, err := output.Splice(ctx, t.file, parquet.Edit{Drop: drop, Reencode: t.NoPageCopy}, patches...)
	if err != nil {
		return err
	}
	if t.PagesCopied, t.PagesRewritten = int64(work.PagesCopied), int64(work.PagesRewritten); add != nil {
		t.Adds = append(t.Adds, add)
	}
	if moves {
		return t.moveUpdates(ctx)
	}
	return nil
}

func (t *task) patches() (patches []datafile.Patch) {
	patch := func(f schema.Field, newValues func(updated []int32) arrow.Array) {
		patches = append(patches, datafile.Patch{Field: f, Apply: func(old arrow.Array, positions []int32) arrow.Array {
			return t.overlay(old, positions, newValues)
		}})
	}
	for i, at := range t.change.assigned {
		patch(t.file.Snapshot.Schema.Fields[at], func(updated []int32) arrow.Array { return t.newValue(i, updated) })
	}
	// An updated row keeps its id, and takes the version of this commit.
	if hidden := datafile.RowColumns(t.file.Snapshot); hidden != nil {
		patch(hidden[1], func(updated []int32) arrow.Array { return column.Repeat(column.Of(hidden[1].Type, nil), len(updated)) })
	}
	return patches
}
