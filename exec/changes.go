package exec

import (
	"context"
	"time"

	"dredge/exec/expr"
	"dredge/lakefmt/delta"
	"dredge/lakefmt/delta/datafile"
	"dredge/lakefmt/schema"
)

// ChangeColumns are what the change data feed adds to a table's columns.
var ChangeColumns = []schema.Field{
	delta.ChangeType, schema.Optional("_commit_version", schema.Of(schema.Long)), schema.Optional("_commit_timestamp", schema.Of(schema.Timestamp)),
}

// A ChangeFeed reads rows of a table's change data feed.
type ChangeFeed struct {
	Snapshot *delta.Snapshot
	Changes  []delta.Change
	// Columns may name the table's columns and ChangeColumns.
	Columns map[expr.Slot]schema.Path
	Masks   Masks
	// Zone is as for a Scan.
	Zone *time.Location
}

// Parts implements Source.
func (c *ChangeFeed) Parts(_ context.Context, env *Env) ([]Part, error) {
	scan, parts := &Scan{Snapshot: c.Snapshot, Columns: c.Columns, Masks: c.Masks, Zone: c.Zone}, make([]Part, len(c.Changes))
	for i, change := range c.Changes {
		parts[i] = func(ctx context.Context, workers int, work func(Feed) error) error {
			f, err := c.open(ctx, change)
			if err != nil {
				return err
			}
			defer f.Close()
			return scan.Read(ctx, env, f, workers, func(_ int, feed Feed) error {
				return work(func(sink Consumer) error { return feed(c.constants(change).Then(sink)) })
			})
		}
	}
	return parts, nil
}

// open hides the rows that did not change.
func (c *ChangeFeed) open(ctx context.Context, change delta.Change) (*datafile.File, error) {
	f, err := datafile.Open(ctx, c.Snapshot, change.File)
	if err != nil || change.Except == nil {
		return f, err
	}
	changed, err := c.Snapshot.Table.Hidden(ctx, change.Except, f.NumRows())
	if err != nil {
		f.Close()
		return nil, err
	}
	f.Hidden = f.Hidden.Union(changed.Complement(f.NumRows()))
	return f, nil
}

func (c *ChangeFeed) constants(change delta.Change) Compute {
	constants := Compute{}
	for i, value := range []any{change.Type, change.Version, change.Time.UnixMicro()} {
		for slot, path := range c.Columns {
			if path[0].Name == ChangeColumns[i].Name && value != "" {
				constants[slot] = expr.Constant{Value: value, Of: path[0].Type}
			}
		}
	}
	return constants
}
