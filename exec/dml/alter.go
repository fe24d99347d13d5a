package dml

import (
	"context"

	"dredge/exec"
	"dredge/exec/expr"
	"dredge/lakefmt/delta"
	"dredge/lakefmt/delta/datafile"
	"dredge/lakefmt/schema"
)

// An Alter gives a table a new definition.
type Alter struct {
	Base, After *delta.Snapshot
	Definition  *delta.Actions
	Operation   string
	// ChecksRows is set if the table's rows must first be held to the new Rules.
	ChecksRows bool
	Rules      *Rules
	Builds     []exec.Build
}

// Snapshot implements Statement.
func (a *Alter) Snapshot() *delta.Snapshot { return a.Base }

// CanFollow implements Statement.
func (*Alter) CanFollow() bool { return false }

// Run implements Statement.
func (a *Alter) Run(ctx context.Context, r *Run, s *delta.Snapshot) (*Outcome, error) {
	o := &Outcome{Operation: delta.Operation{Name: a.Operation}, Actions: *a.Definition}
	if a.ChecksRows {
		if err := a.checkRows(ctx, r); err != nil {
			return nil, err
		}
	}
	// Row tracking starts with an id for every row. A file gets them by being added again.
	for _, add := range s.Files {
		if !a.After.TracksRows() || add.BaseRowID != nil {
			continue
		}
		again := *add
		if again.DataChange = false; !again.Statistics().HasRecords() {
			f, err := datafile.Open(ctx, s, add)
			if err != nil {
				return nil, err
			}
			again.Stats, err = s.Measure(f.File, nil, delta.Stats{})
			if f.Close(); err != nil {
				return nil, err
			}
		}
		o.Actions.Adds = append(o.Actions.Adds, &again)
	}
	return o, nil
}

func (a *Alter) checkRows(ctx context.Context, r *Run) error {
	if err := exec.RunBuilds(ctx, r.Env, a.Builds); err != nil {
		return err
	}
	scan, row := &exec.Scan{Snapshot: a.After, Files: a.After.Files, Columns: map[expr.Slot]schema.Path{}}, exec.Compute{}
	for at, f := range a.After.Schema.Fields {
		slot := expr.Slot(len(a.After.Schema.Fields) + at)
		scan.Columns[slot], row[expr.Slot(at)] = schema.Path{f}, expr.Column{Slot: slot, Of: f.Type}
	}
	return exec.Plan{Source: scan, Steps: []exec.Step{row}}.Each(ctx, r.Env, func(feed exec.Feed) error { return feed(a.Rules.Check) })
}
