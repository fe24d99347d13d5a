package admin

import (
	"context"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"

	"dredge/internal/parallel"
	"dredge/lakefmt/column"
	"dredge/lakefmt/delta"
	"dredge/lakefmt/delta/datafile"
	"dredge/lakefmt/schema"
)

// Check decodes a whole table and lists where its log, files and statistics
// disagree, where its definition is unusable, and where it stores a string
// that is not UTF-8. A problem names a place and never a row's value.
func Check(ctx context.Context, t *delta.Table) (problems []string, err error) {
	t.Forget()
	s, err := t.Latest(ctx)
	if err != nil {
		return []string{err.Error()}, context.Cause(ctx)
	}
	if err := checkLog(ctx, s); err != nil {
		problems = append(problems, err.Error())
	}
	problems = append(problems, s.Flaws()...)
	if err := checkCommitText(ctx, t); err != nil {
		problems = append(problems, err.Error())
	}
	found, err := parallel.Map(ctx, parallel.Cores(), s.Files, func(ctx context.Context, add *delta.Add) (string, error) {
		if err := checkFile(ctx, s, add); err != nil {
			return err.Error(), context.Cause(ctx)
		}
		return "", nil
	})
	return append(problems, slices.DeleteFunc(found, func(p string) bool { return p == "" })...), err
}

// checkLog holds the newest checkpoint to a replay from the start of the log.
func checkLog(ctx context.Context, s *delta.Snapshot) error {
	t := s.Table
	log, err := t.List(ctx)
	if err != nil {
		return err
	}
	if version, ok := t.LastCheckpoint(ctx); ok && !slices.ContainsFunc(log.Checkpoints, func(c delta.Checkpoint) bool { return c.Version == version }) {
		return fmt.Errorf("table %s: _last_checkpoint names version %d, which has no complete checkpoint", t.Dir, version)
	}
	// The replay starts from the oldest point after which no commit is missing.
	unbroken := s.Version + 1
	for log.HasCommit(unbroken - 1) {
		unbroken--
	}
	start := slices.IndexFunc(log.Checkpoints, func(c delta.Checkpoint) bool { return c.Version+1 >= unbroken })
	if unbroken == 0 {
		start = -1
	}
	log.Checkpoints = log.Checkpoints[max(0, start) : start+1]
	replayed, err := t.Replay(ctx, log, s.Version)
	if err != nil {
		return err
	}
	if len(replayed.Files) != len(s.Files) || len(s.FilesNotIn(replayed)) > 0 || !replayed.Schema.Equal(s.Schema) {
		return fmt.Errorf("table %s: its newest checkpoint disagrees with its commits", t.Dir)
	}
	return nil
}

func checkFile(ctx context.Context, s *delta.Snapshot, add *delta.Add) error {
	if err := partitionTextProblem(s, add); err != nil {
		return err
	}
	f, err := datafile.Open(ctx, s, add)
	if err != nil {
		return err
	}
	defer f.Close()
	name, stats := s.Table.Dir+"/"+add.Path, add.Statistics()
	if f.Size() != add.Size {
		return fmt.Errorf("%s has %d bytes, and the log says %d", name, f.Size(), add.Size)
	}
	if records, known := stats.Records(); known && records != int64(f.NumRows()) {
		return fmt.Errorf("%s has %d rows, and the log says %d", name, f.NumRows(), records)
	}
	if !utf8.ValidString(add.Stats) {
		return fmt.Errorf("%s: its statistics are not valid UTF-8", name)
	}
	if err := f.CheckMapping(); err != nil {
		return err
	}
	return f.EachRow(s.Schema.Fields, f.Hidden, func(columns []arrow.Array, positions []int32) error {
		for i, field := range s.Schema.Fields {
			if row := column.FirstNotUTF8(field.Type, columns[i]); row >= 0 {
				return fmt.Errorf("%s: row %d: column %s has a string that is not valid UTF-8", name, positions[row]+1, field.Name)
			}
			if path := outOfRange(stats, schema.Path{field}, columns[i], nil); path != nil && !s.IsPartition(field) {
				return fmt.Errorf("%s: the statistics of column %s do not hold for its values", name, path)
			}
		}
		return nil
	})
}

// outOfRange returns a field whose values its statistics would hide, or nil.
func outOfRange(stats delta.Stats, path schema.Path, values arrow.Array, parents column.Validity) schema.Path {
	values = column.Flatten(values)
	valid := column.Both(parents, column.ValidityOf(values))
	if t := path.Last().Type; t.Kind == schema.Struct {
		for i, child := range column.Children(values) {
			if found := outOfRange(stats, append(slices.Clip(path), t.Fields[i]), child, valid); found != nil {
				return found
			}
		}
		return nil
	}
	r := stats.Range(delta.StatsKeyOf(path))
	for i := 0; i < values.Len() && r != (column.Range{}); i++ {
		if !valid.Valid(i) {
			if r.NoNulls {
				return path
			}
		} else if !r.MayHold(column.Value(values, i)) {
			return path
		}
	}
	return nil
}
