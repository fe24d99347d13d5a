package dml

import (
	"context"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"dredge/exec"
	"dredge/lakefmt/delta"
	"dredge/lakefmt/delta/datafile"
	"dredge/lakefmt/parquet"
	"dredge/lakefmt/store"
)

// A Reorg splices the files that still store hidden rows, dropped columns or unused dictionary entries,
// and those whose footers may list values.
type Reorg struct {
	// Target's filter may read only partition columns.
	Target    *exec.Scan
	Predicate string
	// Rewrite has the paths of files to be written anew whatever they hold. Not even their footers then survive.
	Rewrite map[string]bool
}

// Snapshot implements Statement.
func (g *Reorg) Snapshot() *delta.Snapshot { return g.Target.Snapshot }

// CanFollow implements Statement.
func (*Reorg) CanFollow() bool { return false }

// Run implements Statement.
func (g *Reorg) Run(ctx context.Context, r *Run, s *delta.Snapshot) (*Outcome, error) {
	files, err := g.Target.Partitions(ctx)
	if err != nil {
		return nil, err
	}
	results, err := runBundles(ctx, r, s, g, slices.Collect(slices.Chunk(files, 1)))
	if err != nil {
		return nil, err
	}
	return rearranged(results, delta.Operation{Name: delta.OpReorg, Parameters: map[string]string{"predicate": g.Predicate, "applyPurge": "true"}}), nil
}

type reorgRecipe struct{ Rewrite map[string]bool }

func (g *Reorg) share() (any, []exec.Build) {
	if _, isTemporary := g.Target.Snapshot.Table.Store.(*store.Memory); isTemporary {
		return nil, nil
	}
	return &reorgRecipe{g.Rewrite}, nil
}

func (*Reorg) ready() {}

func (g *Reorg) runBundle(ctx context.Context, r *Run, s *delta.Snapshot, files []*delta.Add) (*result, error) {
	add, output, done := files[0], r.Files(s), new(result)
	defer r.Progress.Done.Add(add.Size)
	f, err := datafile.Open(ctx, s, add)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	done.FilesRead = 1
	if stale, err := isStale(ctx, f); err != nil || !stale && !g.Rewrite[add.Path] {
		return done, err
	}
	done.Removes, done.FilesRewritten, done.BytesTouched = delta.RetireAll(files, false), 1, add.Size
	if done.Deleted, done.Copied = add.Vector.Hides(), int64(f.NumRows())-add.Vector.Hides(); r.DryRun {
		return done, nil
	}
	if g.Rewrite[add.Path] {
		done.Adds, err = writeAnew(ctx, output, f)
		return done, err
	}
	purged, _, err := output.Splice(ctx, f, parquet.Edit{})
	if purged != nil {
		done.Adds = []*delta.Add{purged}
	}
	return done, err
}

// writeAnew leaves strings out of the statistics: a bound that is cut short can read as a value that no row has.
func writeAnew(ctx context.Context, output *datafile.Output, f *datafile.File) ([]*delta.Add, error) {
	layout := f.Layout()
	w := output.RowsOf(layout)
	w.OmitsTextBounds = true
	if err := f.EachRow(layout.Fields, f.Hidden, func(row []arrow.Array, _ []int32) error { return w.Write(ctx, row) }); err != nil {
		return nil, err
	}
	return w.Close(ctx)
}

func isStale(ctx context.Context, f *datafile.File) (bool, error) {
	if dropped, err := f.HasDroppedColumns(); dropped || err != nil || f.Add.Vector != nil {
		return true, err
	}
	return f.HasUnusedEntries(ctx)
}

// rearranged gathers the results of a statement that moves rows and changes none.
func rearranged(results []*result, op delta.Operation) *Outcome {
	o := &Outcome{Operation: op}
	for _, done := range results {
		o.Actions.Append(&done.Actions)
		o.Tally.add(done.Tally)
	}
	sizes := []int64{0}
	for i, add := range o.Actions.Adds {
		add.DataChange, sizes = false, append(sizes[:i], add.Size)
	}
	slices.Sort(sizes)
	o.Operation.Metrics = map[string]int64{
		"numAddedFiles": int64(len(o.Actions.Adds)), "numAddedBytes": delta.Bytes(o.Actions.Adds),
		"numRemovedFiles": int64(len(o.Actions.Removes)), "numRemovedBytes": o.Tally.BytesTouched, "numDeletionVectorRowsRemoved": o.Tally.Deleted,
		"minFileSize": sizes[0], "p25FileSize": sizes[len(sizes)/4], "p50FileSize": sizes[len(sizes)/2],
		"p75FileSize": sizes[3*len(sizes)/4], "maxFileSize": sizes[len(sizes)-1],
	}
	return o
}
