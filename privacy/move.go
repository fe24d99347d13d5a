package privacy

import (
	"context"
	"time"

	"dredge/exec/dml"
	"dredge/lakefmt/delta"
	"dredge/lakefmt/schema"
	"dredge/privacy/ledger"
	"dredge/privacy/subject"
)

// A Mover replaces a table's personal values, in one statement that it passes through fence.
type Mover func(fence func(dml.Statement) dml.Statement) error

// Move records a request, has values moved out of a table, and then clears
// their stored copies as an erasure does. by is the column that names the
// people. The caller holds the lock, and only the options' retention is used.
func (o *Eraser) Move(ctx context.Context, s *delta.Snapshot, by schema.Path, options Options, move Mover) (Outcome, error) {
	dir, err := o.Lake.RealDir(s.Table.Dir)
	if err != nil {
		return Outcome{}, err
	}
	options.Regulation = ledger.Pseudonymize
	r := o.newRequest(options)
	r.Plan.From, r.Plan.Condition, r.Plan.Linked = dir, [][]string{storedNames(by)}, true
	r.Plan.Starts[dir] = ledger.Start{TableID: s.Metadata.ID, Version: s.Version}
	r.Plan.Retention = options.Retention
	e := o.newErasure(r, subject.NewSet())
	if err := e.open(ctx); err != nil {
		return Outcome{}, err
	}
	if err := move(func(statement dml.Statement) dml.Statement { return fenced{statement, r.ID, false} }); err != nil {
		return Outcome{}, err
	}
	if err := e.survey(ctx); err != nil {
		return Outcome{}, err
	}
	return e.run(ctx)
}

// closeMove completes a move. It erased nobody, so it has no receipt.
func (a *attempt) closeMove(ctx context.Context) error {
	a.Status, a.Detail, a.Completed, a.NextAttempt = ledger.Complete, "", time.Now(), time.Time{}
	if state := a.tables[a.Plan.From]; state == nil || state.fence == 0 {
		a.Detail = "it ended before the table was changed; run PSEUDONYMIZE again"
	}
	if err := a.Save(ctx, a.Request); err != nil {
		return err
	}
	return a.Sweep(ctx)
}
