// Package retention deletes the rows and the landed files that have been kept for long enough.
package retention

import (
	"context"
	"math"
	"time"

	"dredge/exec"
	"dredge/exec/dml"
	"dredge/exec/expr"
	"dredge/exec/group"
	"dredge/lakefmt/column"
	"dredge/lakefmt/delta"
	"dredge/lakefmt/schema"
	"dredge/privacy/policy"
	"dredge/privacy/subject"
)

// unitOf is the length of one step of a date or a timestamp, in microseconds.
func unitOf(w policy.Window) int64 {
	if w.Column.Last().Type.Kind == schema.Date {
		return column.MicrosPerDay
	}
	return 1
}

// Expiry is the DELETE of the rows before a table's window. A row whose time is NULL stays.
func Expiry(s *delta.Snapshot, w policy.Window, now time.Time) *dml.Change {
	scan := &exec.Scan{Snapshot: s, Files: s.Files}
	at := subject.Read(scan, w.Column)
	start := column.FloorDiv(w.Start(now).UnixMicro(), unitOf(w))
	scan.Filter = expr.And{expr.Compare{Op: expr.Less, Left: at, Right: expr.Constant{Value: start, Of: at.Of}}}
	key := delta.StatsKeyOf(w.Column)
	return &dml.Change{Target: scan, Predicate: `["retention"]`, MatchesWhole: func(add *delta.Add) bool {
		r := add.Statistics().Range(key)
		latest, known := r.Max.(int64)
		return known && r.NoNulls && latest < start
	}}
}

// Oldest returns the earliest time in a table's window column, in microseconds, or nil.
func Oldest(ctx context.Context, env *exec.Env, s *delta.Snapshot, w policy.Window) (oldest any, _ error) {
	// Statistics are rounded outward, so they only choose the files that are worth reading.
	key, bar := delta.StatsKeyOf(w.Column), int64(math.MaxInt64)
	for _, add := range s.Files {
		if latest, known := add.Statistics().Range(key).Max.(int64); known && add.Vector == nil {
			bar = min(bar, latest)
		}
	}
	scan := &exec.Scan{Snapshot: s, Files: s.Files}
	at := subject.Read(scan, w.Column)
	if bar < math.MaxInt64 {
		scan.Filter = expr.And{expr.Compare{Op: expr.LessOrEqual, Left: at, Right: expr.Constant{Value: bar, Of: at.Of}}}
	}
	least := &group.By{Input: exec.Plan{Source: scan}, Aggregates: []group.Aggregate{{Func: group.Min, Arg: at}}, Columns: []expr.Column{at}}
	err := exec.Plan{Source: least}.Each(ctx, env, func(feed exec.Feed) error {
		return feed(func(b *expr.Batch, rows expr.Rows) error {
			values, err := at.Eval(b, rows)
			if err == nil && values.IsValid(0) {
				oldest = column.Value(values, 0).(int64) * unitOf(w)
			}
			return err
		})
	})
	return oldest, err
}
