package exec

import (
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"dredge/exec/expr"
	"dredge/internal/fault"
	"dredge/internal/parallel"
	"dredge/lakefmt/column"
	"dredge/lakefmt/delta"
	"dredge/lakefmt/delta/datafile"
	"dredge/lakefmt/parquet"
	"dredge/lakefmt/schema"
)

// Position is the slot in which a scan gives each row's position in its file.
// Only the target of a change is asked for it.
const Position expr.Slot = 0

// A Scan reads the rows of a snapshot's files that satisfy a filter.
type Scan struct {
	Snapshot *delta.Snapshot
	Files    []*delta.Add
	// Columns says what each slot holds. Only those that get used are read.
	Columns map[expr.Slot]schema.Path
	Filter  expr.And
	// Hints are conditions that later steps enforce. The scan only prunes by them.
	Hints expr.And
	// Masks may be nil.
	Masks Masks
	// FilesRead, if set, counts the files that pruning does not spare.
	FilesRead *atomic.Int64
	// Zone is the time zone for partition values that name none. Nil is UTC.
	Zone *time.Location
}

// ErrWorkerScans keeps a worker from taking a table for empty. It knows no files but those of its tasks.
var ErrWorkerScans = fault.Unsupported.New("a worker cannot run this statement; SET dredge_spark = 'never'")

// Parts implements Source: a part for each file that pruning leaves.
func (s *Scan) Parts(ctx context.Context, env *Env) ([]Part, error) {
	if env.IsWorker {
		return nil, ErrWorkerScans
	}
	files, err := s.Prune(ctx, env)
	if err == nil {
		err = env.Expect(ctx, delta.Bytes(files))
	}
	parts, ahead := make([]Part, len(files)), newLookahead(ctx, env, s, files)
	for i, add := range files {
		parts[i] = func(ctx context.Context, workers int, work func(Feed) error) error {
			defer env.Progress.Done.Add(add.Size)
			r, err := ahead.take(ctx, i)
			if err != nil {
				return err
			}
			defer r.file.Close()
			if s.FilesRead != nil {
				s.FilesRead.Add(1)
			}
			return r.each(ctx, workers, func(_ int, feed Feed) error { return work(feed) })
		}
	}
	return parts, err
}

// Read calls work with a feed for each row group of a file that may hold a match.
func (s *Scan) Read(ctx context.Context, env *Env, f *datafile.File, workers int, work func(group int, feed Feed) error) error {
	r, err := s.start(ctx, env, f, new(habit))
	if err != nil {
		return err
	}
	return r.each(ctx, workers, work)
}

// A reading is a scan of one file.
type reading struct {
	*Scan
	env  *Env
	file *datafile.File
	// runs has the rows to read of each row group.
	runs [][]parquet.Group

	habit *habit
	asked sync.Map // the slots that have been prefetched
}

func (s *Scan) start(ctx context.Context, env *Env, f *datafile.File, h *habit) (*reading, error) {
	f.Zone = s.Zone
	r := &reading{Scan: s, env: env, file: f, habit: h, runs: make([][]parquet.Group, len(f.Groups()))}
	err := parallel.Each(ctx, f.Snapshot.Table.Readers(), len(r.runs), func(_ context.Context, group int) (err error) {
		r.runs[group], err = s.runsToRead(env, f, group)
		return err
	})
	r.prefetch(0)
	return r, err
}

func (r *reading) each(ctx context.Context, workers int, work func(group int, feed Feed) error) error {
	return parallel.Each(ctx, workers, len(r.runs), func(ctx context.Context, group int) error {
		if len(r.runs[group]) == 0 {
			return nil
		}
		r.prefetch(group)
		return work(group, func(sink Consumer) error { return r.feed(ctx, group, Filter{r.Filter}.Then(sink)) })
	})
}

func (r *reading) feed(ctx context.Context, group int, sink Consumer) error {
	f, cursors, memo := r.file, map[expr.Slot]*datafile.Cursor{}, expr.Memo{}
	defer func() {
		r.habit.note(maps.Keys(cursors))
		for _, c := range cursors {
			c.Close()
		}
	}()
	var batch parquet.Group
	load := func(slot expr.Slot) (arrow.Array, error) {
		if slot == Position {
			return positions(batch), nil
		}
		path, mask := r.Columns[slot], r.MaskOf(slot)
		if mask != nil && mask.Stored == nil {
			return column.Repeat(column.Of(path.Last().Type, nil), batch.Rows), nil
		} else if mask != nil {
			path = mask.Stored
		}
		if cursors[slot] == nil {
			c, err := f.Cursor(path, group)
			if err != nil {
				return nil, err
			}
			cursors[slot] = c
			r.env.noteRead(r.Snapshot.Table, path)
		}
		values, err := cursors[slot].Read(batch)
		if mask != nil && err == nil {
			values = mask.Apply(values)
		}
		return values, err
	}
	for _, run := range r.runs[group] {
		for first, end := run.First, run.First+run.Rows; first < end; first += column.BatchRows {
			if err := context.Cause(ctx); err != nil {
				return err
			}
			batch = parquet.Group{First: first, Rows: min(column.BatchRows, end-first)}
			rows := column.All(batch.Rows)
			if f.Hidden.In(batch) != nil {
				rows = f.Hidden.Others(nil, batch)
			}
			if err := sink(expr.NewBatch(batch.Rows, memo, load), rows); err != nil {
				return err
			}
		}
	}
	return nil
}

func positions(batch parquet.Group) arrow.Array {
	values := make([]int32, batch.Rows)
	for i := range values {
		values[i] = int32(batch.First + i)
	}
	return column.NewFixed(arrow.PrimitiveTypes.Int32, values, nil)
}

// TakesWholeFiles reports whether every row of each file that Prune leaves satisfies the filter.
func (s *Scan) TakesWholeFiles(env *Env) bool {
	return len(s.Filter) == 0 || !env.NoPruning && s.onPartitions(s.Filter)
}

// countFromLog counts the files that need no reading, and returns a scan of the others.
func (s *Scan) countFromLog(ctx context.Context, env *Env) (count int64, rest *Scan, err error) {
	if !s.TakesWholeFiles(env) || env.NoPruning {
		return 0, s, nil
	}
	files, err := s.Prune(ctx, env)
	if err != nil {
		return 0, nil, err
	}
	rows, err := parallel.Map(ctx, parallel.Cores(), files, func(_ context.Context, add *delta.Add) (int64, error) {
		if rows, known := add.Rows(); known {
			return rows, nil
		}
		return -1, nil
	})
	rest = new(*s)
	rest.Files = nil
	for i, n := range rows {
		if count += max(0, n); n < 0 {
			rest.Files = append(rest.Files, files[i])
		}
	}
	return count, rest, err
}

// onPartitions reports whether a condition reads no column but partition columns.
func (s *Scan) onPartitions(p expr.Predicate) bool {
	return !slices.ContainsFunc(expr.SlotsOf(p), func(slot expr.Slot) bool {
		return s.described(slot) == nil || !s.Snapshot.IsPartition(s.Columns[slot][0])
	})
}
