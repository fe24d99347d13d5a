package privacy

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"dredge/exec/dml"
	"dredge/lakefmt/delta/vacuum"
	"dredge/privacy/inventory"
	"dredge/privacy/ledger"
	"dredge/privacy/policy"
	"dredge/privacy/search"
)

// preview is DRY RUN: what an erasure would change, what history it would cost, and what it could not remove.
func (e *erasure) preview(ctx context.Context) (Outcome, error) {
	found, err := e.fullSearch().Run(ctx)
	if err != nil {
		return Outcome{}, err
	}
	steps := e.resolveSteps()
	for _, t := range e.covered {
		if t.Unreadable != nil || t.IsSystem() {
			continue
		}
		own := slices.DeleteFunc(slices.Clone(found.Findings), func(f search.Finding) bool { return f.Table != t })
		more, err := e.previewTable(ctx, t, own)
		if err != nil {
			more = residueSteps([]residue{{path: t.Dir, detail: "the table could not be changed: " + err.Error()}})
		}
		steps = append(steps, more...)
	}
	var left []residue
	for _, f := range found.Findings {
		if wouldRemain(f) {
			left = append(left, residueOf(f, "", never))
		}
	}
	e.noteDoubts(found.Doubts)
	return Outcome{e.ID, "dry run", slices.Concat(steps, e.exemptSteps(), doubtSteps(e.set.Doubts), residueSteps(left))}, context.Cause(ctx)
}

// wouldRemain reports whether a finding is one that an erasure cannot repair.
func wouldRemain(f search.Finding) bool {
	t := f.Table
	switch {
	case t == nil || f.Place == search.Unreadable || f.Place == search.OtherFile:
		return true
	case f.Place != search.LiveRows || t.Condition != nil || isLedger(t):
		return false
	}
	var tagged []string
	for _, id := range t.Identifiers {
		tagged = append(tagged, id.Column.String())
	}
	for _, mention := range t.Mentions {
		tagged = append(tagged, mention.Column.String())
	}
	isTagged := func(column string) bool { return slices.Contains(tagged, column) }
	return t.Action == policy.Search || !slices.ContainsFunc(strings.Split(f.Detail, ", "), isTagged)
}

func (e *erasure) previewTable(ctx context.Context, t *inventory.Table, findings []search.Finding) ([]ledger.Step, error) {
	switch t.Action {
	case policy.Retain:
		step, err := e.retained(ctx, t)
		return []ledger.Step{step}, err
	case policy.Search:
		return []ledger.Step{{Name: string(t.Action), Path: t.Dir}}, nil
	}
	statement, err := e.removal(ctx, t)
	if err != nil {
		return nil, err
	}
	tally, err := dml.Explain(ctx, e.Env, statement)
	if err != nil {
		return nil, err
	}
	steps := []ledger.Step{{
		Name: string(t.Action), Path: t.Dir, Rows: tally.Deleted + tally.Updated, Bytes: tally.BytesTouched,
		Detail: fmt.Sprintf("in %d of %d files", tally.FilesRewritten+tally.FilesDropped, tally.FilesInTable),
	}}
	var cut int64
	for _, f := range findings {
		if f.Place == search.Log {
			cut = max(cut, e.cutFor(f))
		}
	}
	isFenced := t.Condition != nil || slices.ContainsFunc(findings, holdsRows)
	options := e.vacuumOptions(t, cut, !isFenced)
	options.DryRun = true
	report, err := vacuum.Run(ctx, t.Table, options)
	if err != nil {
		return nil, err
	}
	if wait, waits := report.Waits(t.Snapshot.Version + 1); isFenced {
		report.Cut = t.Snapshot.Version + 1
	} else if waits {
		report.Cut = wait.Cut
	}
	if report.Cut > 0 {
		detail := fmt.Sprintf("time travel and the change feed lose versions %d and earlier, whatever the table's log settings; DESCRIBE HISTORY keeps them", report.Cut-1)
		warning, err := e.streamWarning(t.Snapshot, report, isFenced)
		if err != nil {
			return nil, err
		}
		detail += "; " + warning
		steps = append(steps, ledger.Step{Name: stepPurge, Path: t.Dir, Bytes: tally.BytesTouched + vacuum.Bytes(report.Deleted) + vacuum.Bytes(report.Waiting), Detail: detail})
	}
	return steps, nil
}
