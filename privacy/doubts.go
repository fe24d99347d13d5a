package privacy

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"dredge/privacy/inventory"
	"dredge/privacy/ledger"
	"dredge/privacy/search"
	"dredge/privacy/subject"
)

func reasonOf(d search.Doubt) string {
	const reason = "a text may name the subject, or may be somebody else's identifier or another number"
	if d.Column == "" {
		return reason
	}
	return reason + " (column " + d.Column + ")"
}

// noteDoubts puts a search's doubts, and the tagged columns that have vanished, beside those that linking has left.
// It reports whether the doubts are other than they were.
func (e *erasure) noteDoubts(readings []search.Doubt) (changed bool) {
	var doubts []subject.Doubt
	for _, t := range e.covered {
		for _, name := range t.Vanished {
			if column := t.Dir + "/" + name; e.Plan.From == "" && !e.set.Waived[column] {
				reason := "the tagged column " + name + " has vanished, and its values may be in another; tag that, and UNSET TAGS on this one"
				doubts = append(doubts, subject.Doubt{Column: column, Path: t.Dir, Reason: reason})
			}
		}
		doubts = append(doubts, e.collationDoubts(t)...)
	}
	for _, d := range readings {
		if !isLedger(d.Table) {
			doubts = append(doubts, subject.Doubt{Reading: d.Text, Path: d.Key, Reason: reasonOf(d)})
		}
	}
	before := e.set.Doubts
	e.set.ReplaceDoubts(func(d subject.Doubt) bool { return d.Identifier == subject.Identifier{} }, doubts)
	return !slices.Equal(before, e.set.Doubts)
}

// collationDoubts are for identifiers that keep their letter case, in columns whose owner may take two spellings for one.
func (e *erasure) collationDoubts(t *inventory.Table) (doubts []subject.Doubt) {
	if !changes(t) || e.Plan.From != "" {
		return nil
	}
	for _, id := range t.Identifiers {
		leaf, _ := id.Leaf()
		column := t.Dir + "/" + id.String()
		if leaf.Type.Collation != "" && id.KeepsCase() && !e.matcher.Column(id.Form).IsEmpty() && !e.set.Waived[column] {
			reason := "column " + id.String() + " has the collation " + leaf.Type.Collation + ", and only the exact spelling was sought; " +
				"erase any other spelling that it holds, then approve"
			doubts = append(doubts, subject.Doubt{Column: column, Path: t.Dir, Reason: reason})
		}
	}
	return doubts
}

// settleDoubts stores the doubts as they stand at the end of an attempt.
func (a *attempt) settleDoubts(ctx context.Context) error {
	readings := a.looseDoubts
	for _, dir := range slices.Sorted(maps.Keys(a.tables)) {
		readings = append(readings, a.tables[dir].doubts...)
	}
	if !a.noteDoubts(readings) {
		return nil
	}
	return a.PutSubjects(ctx, a.Request, a.set, a.matcher)
}

func doubtSteps(doubts []subject.Doubt) (steps []ledger.Step) {
	for _, d := range doubts[:min(len(doubts), listedResidue)] {
		steps = append(steps, ledger.Step{Name: stepDoubt, Path: d.Path, Detail: fmt.Sprintf("doubt %d: %s", d.Number, d.Reason)})
	}
	return steps
}
