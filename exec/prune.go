package exec

import (
	"context"
	"slices"
	"strings"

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

// Partitions returns the files of the partitions that the filter chooses. It
// fails if the filter reads any other column.
func (s *Scan) Partitions(ctx context.Context) ([]*delta.Add, error) {
	if !s.onPartitions(s.Filter) {
		return nil, fault.Invalid.New("the WHERE of this statement may use only partition columns")
	}
	return s.Prune(ctx, new(Env))
}

// pruneRun is how many files one job of pruning takes.
const pruneRun = 512

func (s *Scan) conditions() expr.And {
	return expr.Conjuncts(append(slices.Clip(s.Filter), s.Hints...))
}

// Prune returns the files that may hold a match. Conditions on partition
// columns are decided exactly, and the others by statistics.
func (s *Scan) Prune(ctx context.Context, env *Env) ([]*delta.Add, error) {
	var exact, inexact expr.And
	for _, p := range s.conditions() {
		if s.onPartitions(p) {
			exact = append(exact, p)
		} else {
			inexact = append(inexact, p)
		}
	}
	if env.NoPruning || len(exact)+len(inexact) == 0 {
		return s.Files, nil
	}
	keys := map[expr.Slot]delta.StatsKey{}
	for _, slot := range expr.SlotsOf(inexact) {
		if path := s.described(slot); path != nil {
			keys[slot] = delta.StatsKeyOf(path)
		}
	}
	runs := slices.Collect(slices.Chunk(s.Files, pruneRun))
	kept, err := parallel.Map(ctx, parallel.Cores(), runs, func(_ context.Context, files []*delta.Add) (kept []*delta.Add, _ error) {
		b := expr.NewBatch(len(files), expr.Memo{}, func(slot expr.Slot) (arrow.Array, error) { return s.partitionColumn(files, slot) })
		rows, err := exact.Select(b, b.All(), true)
		for _, row := range rows {
			if add := files[row]; len(inexact) == 0 || inexact.May(fileZone{s, add, add.Statistics(), keys}, true) {
				kept = append(kept, add)
			}
		}
		return kept, err
	})
	return slices.Concat(kept...), err
}

func (s *Scan) partitionColumn(files []*delta.Add, slot expr.Slot) (arrow.Array, error) {
	field := s.Columns[slot][0]
	values := column.NewBuilder(column.ArrowType(field.Type))
	for _, add := range files {
		value, err := add.PartitionIn(field, s.Zone)
		if err != nil {
			return nil, err
		}
		values.Append(column.PadValue(field.Type, value))
	}
	return values.Array(), nil
}

// A fileZone is what the log says about a file.
type fileZone struct {
	scan  *Scan
	add   *delta.Add
	stats delta.Stats
	keys  map[expr.Slot]delta.StatsKey
}

func (z fileZone) Range(slot expr.Slot) column.Range {
	path := z.scan.described(slot)
	if path == nil {
		return column.Range{}
	}
	if !z.scan.Snapshot.IsPartition(path[0]) {
		return paddedRange(path.Last().Type, z.stats.Range(z.keys[slot]))
	}
	value, err := z.add.PartitionIn(path[0], z.scan.Zone)
	if err != nil {
		return column.Range{} // reading the file reports it
	}
	return column.Exactly(column.PadValue(path[0].Type, value))
}

// paddedRange widens the range of a CHAR's stored values to hold them once they are padded.
func paddedRange(t schema.Type, stored column.Range) column.Range {
	greatest, known := stored.Max.(string)
	if !known || t.Length.Padding() == 0 {
		return stored
	}
	// Spaces can lift a value above the greatest only where that has a space or a control character.
	if end := strings.IndexFunc(greatest, func(r rune) bool { return r <= ' ' }); end >= 0 {
		greatest = greatest[:end]
	}
	stored.Max = greatest + "\xFF"
	return stored
}

func (fileZone) Bloom(expr.Slot) func(any) bool { return nil }

// A groupZone is what a file says about a row group or, through pages, about a run of its rows.
type groupZone struct {
	scan    *Scan
	group   int
	columns map[expr.Slot]*parquet.Column
	pages   map[expr.Slot][]parquet.PageRange
	err     error
}

func (z *groupZone) typeOf(slot expr.Slot) schema.Type { return z.scan.described(slot).Last().Type }

func (z *groupZone) Range(slot expr.Slot) column.Range {
	if pages := z.pages[slot]; len(pages) > 0 {
		return paddedRange(z.typeOf(slot), pages[0].Range)
	}
	if c := z.columns[slot]; c != nil {
		return paddedRange(z.typeOf(slot), c.GroupRange(z.group))
	}
	return column.Range{}
}

func (z *groupZone) Bloom(slot expr.Slot) func(any) bool {
	c := z.columns[slot]
	if c == nil || z.pages != nil || z.typeOf(slot).HasPadding() {
		return nil
	}
	mayHold, err := c.Bloom(z.group)
	if err != nil {
		z.err = err
	}
	return mayHold
}

// runsToRead returns the runs of a row group's rows that its statistics, Bloom
// filters and page indexes do not rule out.
func (s *Scan) runsToRead(env *Env, f *datafile.File, group int) (runs []parquet.Group, err error) {
	whole, conditions := f.Groups()[group], s.conditions()
	if env.NoPruning || len(conditions) == 0 {
		return []parquet.Group{whole}, nil
	}
	z := &groupZone{scan: s, group: group, columns: map[expr.Slot]*parquet.Column{}}
	for _, slot := range expr.SlotsOf(conditions) {
		if path := s.described(slot); path != nil {
			if z.columns[slot], err = f.Stored(path); err != nil {
				return nil, err
			}
		}
	}
	if !conditions.May(z, true) || z.err != nil {
		return nil, z.err
	}
	z.pages = map[expr.Slot][]parquet.PageRange{}
	for slot, c := range z.columns {
		if c != nil {
			if z.pages[slot], err = c.PageRanges(group); err != nil {
				return nil, err
			}
		}
	}
	// Columns cut their pages at different rows. Each run lies within one page of every column.
	for row, end := 0, 0; row < whole.Rows; row = end {
		end = whole.Rows
		for slot, pages := range z.pages {
			for len(pages) > 0 && pages[0].First+pages[0].Rows <= row {
				pages = pages[1:]
			}
			if z.pages[slot] = pages; len(pages) > 0 {
				end = min(end, pages[0].First+pages[0].Rows)
			}
		}
		if last := len(runs) - 1; end-row < whole.Rows && !conditions.May(z, true) {
			continue
		} else if last >= 0 && runs[last].First+runs[last].Rows == whole.First+row {
			runs[last].Rows += end - row
		} else {
			runs = append(runs, parquet.Group{First: whole.First + row, Rows: end - row})
		}
	}
	return runs, nil
}
