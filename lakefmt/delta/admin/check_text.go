package admin

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"unicode/utf8"

	"dredge/internal/parallel"
	"dredge/lakefmt/delta"
	"dredge/lakefmt/store"
)

// checkCommitText looks at the bytes of the commits, since parsing them replaces any that are not UTF-8.
func checkCommitText(ctx context.Context, t *delta.Table) error {
	log, err := t.List(ctx)
	if err != nil {
		return err
	}
	return parallel.Each(ctx, t.Readers(), len(log.Commits), func(ctx context.Context, i int) error {
		key := t.CommitKey(log.Commits[i])
		data, err := store.ReadAll(ctx, t.Store, key)
		if errors.Is(err, fs.ErrNotExist) {
			return nil // a VACUUM has just cut it from the log
		}
		if err == nil && !utf8.Valid(data) {
			return fmt.Errorf("%s has a string that is not valid UTF-8", key)
		}
		return err
	})
}

// partitionTextProblem reports a partition value that is not UTF-8. It leaves out the file's path, which holds the value.
func partitionTextProblem(s *delta.Snapshot, add *delta.Add) error {
	for _, f := range s.Partitions {
		if !utf8.ValidString(add.PartitionValues[f.Stored()]) {
			return fmt.Errorf("table %s: a value of partition column %s is not valid UTF-8", s.Table.Dir, f.Name)
		}
	}
	return nil
}
