package dml

import (
	"context"

	"dredge/exec"
	"dredge/lakefmt/delta"
)

// An Insert adds the rows of a plan to a table, which it may also create, redefine or empty.
type Insert struct {
	// Base is the table before the statement, and Definition any new protocol and metadata.
	Base       *delta.Snapshot
	Definition delta.Actions
	// Replaced are the files that the new rows take the place of.
	Replaced []*delta.Add

	Builds     []exec.Build
	Inputs     []Input
	Rules      *Rules
	Identities []*Identity

	Operation delta.Operation
	outcome   *Outcome
}

// An Input is some rows, and how they make the table's.
type Input struct {
	Plan   exec.Plan
	Values Values
}

// Snapshot implements Statement.
func (in *Insert) Snapshot() *delta.Snapshot { return in.Base }

// CanFollow implements Statement.
func (in *Insert) CanFollow() bool {
	return in.Operation.BlindAppend && in.Base.Version >= 0 && len(in.Definition.Txns) == 0
}

// Run implements Statement.
func (in *Insert) Run(ctx context.Context, r *Run, s *delta.Snapshot) (*Outcome, error) {
	if in.outcome != nil {
		return in.outcome, nil
	}
	if len(in.Replaced) > 0 {
		if err := s.CheckRemove(); err != nil {
			return nil, err
		}
	}
	after, err := s.With(&in.Definition)
	if err != nil {
		return nil, err
	}
	o := &Outcome{Operation: in.Operation, Actions: in.Definition}
	o.Actions.Removes, o.Tally.FilesDropped, o.Tally.BytesTouched = delta.RetireAll(in.Replaced, true), int64(len(in.Replaced)), delta.Bytes(in.Replaced)
	for _, add := range in.Replaced {
		rows, _ := add.Rows()
		o.Tally.Deleted += rows
	}
	if err := exec.RunBuilds(ctx, r.Env, in.Builds); err != nil {
		return nil, err
	}
	rows := newInserter(r, after, in.Rules)
	for _, input := range in.Inputs {
		if err := rows.insert(ctx, input.Plan, []Action{{Set: input.Values}}); err != nil {
			return nil, err
		}
	}
	if o.Actions.Adds, o.Tally.Inserted, err = rows.close(ctx); err != nil {
		return nil, err
	}
	markIdentities(after, in.Identities, &o.Actions)
	o.Affected, o.Operation.Metrics = o.Tally.Inserted, map[string]int64{
		"numFiles": int64(len(o.Actions.Adds)), "numOutputRows": o.Tally.Inserted, "numOutputBytes": delta.Bytes(o.Actions.Adds),
	}
	if len(in.Replaced) > 0 {
		o.Operation.Metrics["numRemovedFiles"], o.Operation.Metrics["numRemovedBytes"] = o.Tally.FilesDropped, o.Tally.BytesTouched
	}
	in.outcome = o
	return o, recordRest(ctx, r, after, o, in.Replaced, o.Actions.Adds)
}
