package dml

import (
	"context"
	"maps"
	"slices"
	"sync/atomic"

	"dredge/exec"
	"dredge/exec/expr"
	"dredge/exec/join"
	"dredge/internal/fault"
	"dredge/lakefmt/delta"
)

// A Merge joins the target to a source and acts on the pairs, and on the rows
// of either side that have no partner.
type Merge struct {
	Change
	// Source is probed with the target's rows. It is among the Builds.
	Source                        join.Probe
	Matched, NotMatched, BySource []Action
	Identities                    []*Identity
	// Parameters describe the clauses for history, without their literals.
	Parameters map[string]string

	matchedSource []atomic.Bool
	counts        [2][2]atomic.Int64 // matched or by source; deleted or updated
}

// CanFollow implements Statement. Any new row of the target can turn an insert into an update.
func (*Merge) CanFollow() bool { return false }

// Run implements Statement.
func (m *Merge) Run(ctx context.Context, r *Run, s *delta.Snapshot) (*Outcome, error) {
	if len(m.Matched)+len(m.BySource) > 0 {
		if err := s.CheckRemove(); err != nil {
			return nil, err
		}
	}
	if err := m.prepare(ctx, r, m); err != nil {
		return nil, err
	}
	o, dropped, err := m.runTasks(ctx, r, s, m)
	if err != nil {
		return nil, err
	}
	rows := newInserter(r, s, m.Rules)
	if err := rows.insert(ctx, exec.Plan{Source: unmatched{m}}, m.NotMatched); err != nil {
		return nil, err
	}
	inserted, count, err := rows.close(ctx)
	if err != nil {
		return nil, err
	}
	o.Actions.Adds, o.Tally.Inserted = append(o.Actions.Adds, inserted...), count
	markIdentities(s, m.Identities, &o.Actions)
	if err := recordRest(ctx, r, s, o, dropped, inserted); err != nil {
		return nil, err
	}
	t := o.Tally
	o.Affected = t.Inserted + t.Updated + t.Deleted
	o.Operation = delta.Operation{Name: "MERGE", Parameters: m.Parameters, Metrics: o.fileMetrics("Target", m.started)}
	maps.Copy(o.Operation.Metrics, map[string]int64{
		"numSourceRows": int64(m.Source.Table.Rows()), "numOutputRows": t.Inserted + t.Updated + t.Copied,
		"numTargetRowsInserted": t.Inserted, "numTargetRowsUpdated": t.Updated, "numTargetRowsDeleted": t.Deleted, "numTargetRowsCopied": t.Copied,
		"numTargetRowsMatchedDeleted": m.counts[0][0].Load(), "numTargetRowsMatchedUpdated": m.counts[0][1].Load(),
		"numTargetRowsNotMatchedBySourceDeleted": m.counts[1][0].Load(), "numTargetRowsNotMatchedBySourceUpdated": m.counts[1][1].Load(),
	})
	return o, nil
}

func (m *Merge) ready() {
	m.assign(slices.Concat(m.Matched, m.BySource))
	m.consumer, m.matchedSource = m.consume, make([]atomic.Bool, m.Source.Table.Rows())
}

// tell puts into a worker's report what its tasks have matched.
func (m *Merge) tell(done *report) {
	for row := range m.matchedSource {
		if m.matchedSource[row].Load() {
			done.Matched = append(done.Matched, int32(row))
		}
	}
	for i := range 4 {
		done.Counts[i/2][i%2] = m.counts[i/2][i%2].Load()
	}
}

// absorb is the inverse of tell.
func (m *Merge) absorb(done report) {
	for _, row := range done.Matched {
		m.matchedSource[row].Store(true)
	}
	for i := range 4 {
		m.counts[i/2][i%2].Add(done.Counts[i/2][i%2])
	}
}

var errAmbiguous = fault.Invalid.New("several source rows match the same row of the target, which the MERGE may update; make the source unique on the ON condition")

func (m *Merge) consume(e *editor) exec.Consumer {
	updates := slices.ContainsFunc(m.Matched, func(a Action) bool { return a.Set != nil })
	act := func(counts *[2]atomic.Int64, actions []Action, b *expr.Batch, rows expr.Rows) error {
		deleted, updated, err := e.act(actions, b, rows)
		counts[0].Add(deleted)
		counts[1].Add(updated)
		return err
	}
	return func(b *expr.Batch, rows expr.Rows) error {
		previous := int32(-1)
		matched, err := m.Source.Match(b, rows, func(pairs join.Pairs, matches expr.Rows) error {
			for _, pair := range matches {
				// The pairs of one target row come together.
				if updates && pairs.Probe[pair] == previous {
					return errAmbiguous
				}
				previous = pairs.Probe[pair]
				m.matchedSource[pairs.Build[pair]].Store(true)
			}
			return act(&m.counts[0], m.Matched, pairs.Batch, matches)
		})
		if err != nil || len(m.BySource) == 0 {
			return err
		}
		return act(&m.counts[1], m.BySource, b, expr.Without(rows, matched))
	}
}

// unmatched is the source of the rows that found no partner in the target.
type unmatched struct{ *Merge }

func (u unmatched) Parts(context.Context, *exec.Env) ([]exec.Part, error) {
	if len(u.NotMatched) == 0 {
		return nil, nil
	}
	return exec.OnePart(func(_ context.Context, sink exec.Consumer) error {
		return u.Source.Table.EachUnmatched(u.matchedSource, sink, nil) // these clauses read only the source
	}), nil
}
