package dml

import (
	"context"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"dredge/lakefmt/delta"
	"dredge/lakefmt/delta/datafile"
	"dredge/lakefmt/parquet"
)

// A tiny file costs more to create and sync than its rows cost to encode. So
// where a partition has many, what a delete leaves of them goes into one.
const (
	tinyFileBytes = 128 << 10
	minBundle     = 16
	maxBundle     = 128
)

// bundles groups the files whose tasks run one after another, into a shared file.
func bundles(s *delta.Snapshot, files []*delta.Add) (all [][]*delta.Add) {
	var dirs []string
	tiny := map[string][]*delta.Add{}
	for _, add := range files {
		if add.Size > tinyFileBytes {
			all = append(all, []*delta.Add{add})
			continue
		}
		dir := s.PartitionDir(add.PartitionValues)
		if tiny[dir] = append(tiny[dir], add); len(tiny[dir]) == 1 {
			dirs = append(dirs, dir)
		}
	}
	for _, dir := range dirs {
		size := maxBundle
		if len(tiny[dir]) < minBundle {
			size = 1
		}
		all = slices.AppendSeq(all, slices.Chunk(tiny[dir], size))
	}
	return all
}

func (c *Change) runBundle(ctx context.Context, r *Run, s *delta.Snapshot, files []*delta.Add) (*result, error) {
	var shared survivors
	if len(files) > 1 {
		shared = survivors{}
	}
	all := new(result)
	for _, add := range files {
		done, err := c.runTask(ctx, r, s, add, shared)
		if err != nil {
			return nil, err
		}
		all.merge(done)
	}
	adds, err := shared.close(ctx)
	all.Adds = append(all.Adds, adds...)
	return all, err
}

// survivors has a writer for each layout among a bundle's files.
type survivors map[string]*datafile.Writer

func (s survivors) close(ctx context.Context) (all []*delta.Add, _ error) {
	for _, w := range s {
		adds, err := w.Close(ctx)
		if err != nil {
			return nil, err
		}
		all = append(all, adds...)
	}
	return all, nil
}

func (s survivors) take(ctx context.Context, output *datafile.Output, f *datafile.File, deleted parquet.Rows) error {
	layout := f.Layout()
	key := layout.Key(f.Snapshot)
	if s[key] == nil {
		s[key] = output.RowsOf(layout)
	}
	return f.EachRow(layout.Fields, deleted.Union(f.Hidden), func(row []arrow.Array, _ []int32) error { return s[key].Write(ctx, row) })
}
