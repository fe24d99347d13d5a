package dml

import (
	"context"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/google/uuid"

	"dredge/catalog"
	"dredge/exec"
	"dredge/exec/zorder"
	"dredge/internal/parallel"
	"dredge/lakefmt/column"
	"dredge/lakefmt/delta"
	"dredge/lakefmt/delta/datafile"
	"dredge/lakefmt/schema"
)

// An Optimize rewrites small files into large ones or, with ZOrder, whole
// partitions so that rows which are close in those columns lie together.
type Optimize struct {
	// Target's filter may read only partition columns.
	Target    *exec.Scan
	ZOrder    []schema.Path
	Predicate string

	// minFiles is how many small files make a partition worth compacting, if more than two.
	minFiles int64
	results  []*result
}

// A bin is files that are rewritten together: of one partition, and with one layout.
type bin struct {
	files  []*delta.Add
	layout datafile.Layout
}

// tagOrder marks the files that one ZORDER wrote, so that a second finds nothing to do.
const tagOrder = "dredge.zorder"

// Snapshot implements Statement.
func (o *Optimize) Snapshot() *delta.Snapshot { return o.Target.Snapshot }

// CanFollow implements Statement. A bin whose files are all still live is still right.
func (*Optimize) CanFollow() bool { return true }

// Run implements Statement.
func (o *Optimize) Run(ctx context.Context, r *Run, s *delta.Snapshot) (*Outcome, error) {
	live, scan := s.FileIDs(), *o.Target
	o.results = slices.DeleteFunc(o.results, func(done *result) bool {
		return slices.ContainsFunc(done.Removes, func(r *delta.Remove) bool { return !live[s.Table.ID(r.Path, r.Vector)] })
	})
	// After a lost race it does not chase files that were added meanwhile, unless nothing else is left.
	if len(o.results) == 0 {
		scan.Files = s.Files
		bins, err := o.bins(ctx, &scan, s)
		if err != nil {
			return nil, err
		}
		r.Files(s)
		if o.results, err = parallel.Map(ctx, o.workers(bins), bins, func(ctx context.Context, b bin) (*result, error) {
			done, err := o.rewrite(ctx, r, s, b, len(bins))
			return &done, err
		}); err != nil {
			return nil, err
		}
	}
	names, _ := json.Marshal(schema.Spell(o.ZOrder)) // strings always marshal
	return rearranged(o.results, delta.Operation{Name: "OPTIMIZE", Parameters: map[string]string{
		"predicate": o.Predicate, "zOrderBy": string(names), "auto": strconv.FormatBool(o.minFiles > 0),
	}}), nil
}

func (o *Optimize) workers(bins []bin) int {
	if len(bins) > 0 && len(o.ZOrder) == 0 && delta.Bytes(bins[0].files) < 4<<20 {
		return parallel.Waiters()
	}
	return parallel.Cores()
}

func (o *Optimize) orderName() string { return strings.Join(schema.Spell(o.ZOrder), ",") + " " }

// worthwhile reports whether rewriting some files of one partition would change anything.
func (o *Optimize) worthwhile(files []*delta.Add) bool {
	if len(o.ZOrder) > 0 {
		tag := files[0].Tags[tagOrder]
		return !strings.HasPrefix(tag, o.orderName()) || slices.ContainsFunc(files, func(a *delta.Add) bool { return a.Tags[tagOrder] != tag || a.Vector != nil })
	}
	return int64(len(files)) >= max(2, o.minFiles) || o.minFiles == 0 && files[0].Vector != nil
}

func (o *Optimize) bins(ctx context.Context, scan *exec.Scan, s *delta.Snapshot) (bins []bin, err error) {
	files, err := scan.Partitions(ctx)
	if err != nil {
		return nil, err
	}
	if len(o.ZOrder) == 0 {
		// Every file that a compaction writes but its last is larger than this.
		files = slices.DeleteFunc(slices.Clone(files), func(a *delta.Add) bool { return a.Size >= s.FileBytes()/2 && a.Vector == nil })
	}
	layouts, err := parallel.Map(ctx, parallel.Cores(), files, func(ctx context.Context, add *delta.Add) (datafile.Layout, error) {
		return datafile.LayoutOf(ctx, s, add)
	})
	if err != nil {
		return nil, err
	}
	places := map[string]int{}
	for i, add := range files {
		key := layouts[i].Key(s)
		if _, known := places[key]; !known {
			places[key], bins = len(bins), append(bins, bin{layout: layouts[i]})
		}
		bins[places[key]].files = append(bins[places[key]].files, add)
	}
	return slices.DeleteFunc(bins, func(b bin) bool { return !o.worthwhile(b.files) }), nil
}

func (o *Optimize) rewrite(ctx context.Context, r *Run, s *delta.Snapshot, b bin, bins int) (done result, err error) {
	done.Removes, done.BytesTouched = delta.RetireAll(b.files, false), delta.Bytes(b.files)
	done.FilesRead, done.FilesRewritten = int64(len(b.files)), int64(len(b.files))
	for _, add := range b.files {
		rows, _ := add.Rows()
		done.Deleted, done.Copied = done.Deleted+add.Vector.Hides(), done.Copied+rows
	}
	if r.DryRun {
		return done, nil
	}
	if err := r.Expect(ctx, done.BytesTouched); err != nil {
		return done, err
	}
	w := r.Files(s).RowsOf(b.layout)
	write := func(row []arrow.Array) error { return w.Write(ctx, row) }
	if len(o.ZOrder) == 0 {
		err = concatenate(ctx, r, s, b, write)
	} else {
		sorter := zorder.Sorter{Snapshot: s, Files: b.files, Fields: b.layout.Fields, Keys: o.ZOrder, Env: r.Env, Memory: r.Budget() / int64(min(bins, parallel.Cores()))}
		err = sorter.Sort(ctx, write)
	}
	if err != nil {
		return done, err
	}
	done.Adds, err = w.Close(ctx)
	if tag := o.orderName() + uuid.NewString(); len(o.ZOrder) > 0 {
		for _, add := range done.Adds {
			add.Tags = map[string]string{tagOrder: tag}
		}
	}
	return done, err
}

// smallFileBytes is the size up to which a file is read whole, ahead of the writer.
const smallFileBytes = 1 << 20

// concatenate passes on the rows of a bin's files, in order.
func concatenate(ctx context.Context, r *Run, s *delta.Snapshot, b bin, write func([]arrow.Array) error) error {
	read := func(add *delta.Add, visit func([]arrow.Array) error) error {
		defer r.Progress.Done.Add(add.Size)
		f, err := datafile.Open(ctx, s, add)
		if err != nil {
			return err
		}
		defer f.Close()
		return f.EachRow(b.layout.Fields, f.Hidden, func(row []arrow.Array, _ []int32) error { return visit(row) })
	}
	return parallel.Ordered(ctx, 16, len(b.files), func(i int) (batches [][]arrow.Array, err error) {
		if b.files[i].Size > smallFileBytes {
			return nil, nil
		}
		err = read(b.files[i], func(row []arrow.Array) error {
			own := make([]arrow.Array, len(row))
			for c, values := range row {
				own[c] = column.View(values, column.All(values.Len()))
			}
			batches = append(batches, own)
			return nil
		})
		return batches, err
	}, func(i int, batches [][]arrow.Array) (err error) {
		if b.files[i].Size > smallFileBytes {
			return read(b.files[i], write)
		}
		for j := 0; j < len(batches) && err == nil; j++ {
			err = write(batches[j])
		}
		return err
	})
}

const (
	propAutoCompact = "delta.autoOptimize.autoCompact"
	// autoCompactFiles is Spark's threshold.
	autoCompactFiles = 50
)

// AutoCompact follows a committed change. If the table asks for it, it compacts
// the partitions that have many small files, in a commit of its own.
func AutoCompact(ctx context.Context, env *exec.Env, txn *catalog.Transaction, after *Outcome) error {
	s := after.Snapshot
	if !s.Enabled(propAutoCompact) || txn.Stages(s.Table) || !slices.ContainsFunc(after.Actions.Adds, func(a *delta.Add) bool { return a.DataChange }) {
		return nil
	}
	_, err := Execute(ctx, env, txn, func() (Statement, error) {
		txn.Refresh()
		latest, err := txn.Snapshot(ctx, s.Table)
		if err != nil {
			return nil, err
		}
		return &Optimize{Target: &exec.Scan{Snapshot: latest}, Predicate: "[]", minFiles: autoCompactFiles}, nil
	})
	return err
}
