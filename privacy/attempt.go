package privacy

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"dredge/exec"
	"dredge/exec/dml"
	"dredge/internal/parallel"
	"dredge/lakefmt/delta"
	"dredge/lakefmt/delta/vacuum"
	"dredge/privacy/inventory"
	"dredge/privacy/search"
)

// maxRepairs is how often an attempt repairs what its search finds. One repair
// can call for another: a splice leaves a file to purge, and that a log to cut.
const maxRepairs = 3

// An attempt takes a request as far as it can go now.
type attempt struct {
	*erasure
	tables map[string]*tableState
	loose  []residue
	// files and bytes were searched.
	files, bytes int64
}

// tableState is where one table stands. One worker at a time has it.
type tableState struct {
	verdict
	trail
	failure error
	purged  vacuum.Report
}

func (e *erasure) run(ctx context.Context) (Outcome, error) {
	a := &attempt{erasure: e, tables: map[string]*tableState{}}
	for _, t := range e.covered {
		a.stateOf(t).remove = changes(t) && !e.IsMove()
		// Whatever its rows say, an ERASE FROM's table may have the condition in another engine's commit.
		a.stateOf(t).needsFence = t.Condition != nil && !e.IsMove()
		a.stateOf(t).purge = e.IsMove()
	}
	for round := 0; round <= maxRepairs; round++ {
		repaired := slices.DeleteFunc(slices.Clone(e.covered), func(t *inventory.Table) bool { return !a.stateOf(t).canRepair() })
		if round > 0 && len(repaired) == 0 {
			break
		}
		if err := a.repairAll(ctx, repaired); err != nil {
			return Outcome{}, err
		}
		if round > 0 || slices.ContainsFunc(repaired, func(t *inventory.Table) bool { return a.stateOf(t).fencedAt.After(a.Plan.Cleared) }) {
			a.Plan.Cleared = never
		}
		if err := a.verify(ctx, repaired, round == 0); err != nil {
			return Outcome{}, err
		}
	}
	return a.conclude(ctx)
}

func (a *attempt) stateOf(t *inventory.Table) *tableState {
	if a.tables[t.Dir] == nil {
		a.tables[t.Dir] = new(tableState)
	}
	return a.tables[t.Dir]
}

// each runs a step on some tables. A table's failure is its own, and ends its part in the attempt.
func (a *attempt) each(ctx context.Context, tables []*inventory.Table, step func(context.Context, *inventory.Table, *tableState) error) error {
	return parallel.Each(ctx, parallel.Cores(), len(tables), func(ctx context.Context, i int) error {
		if state := a.tables[tables[i].Dir]; state.failure == nil {
			state.failure = step(ctx, tables[i], state)
		}
		return context.Cause(ctx)
	})
}

// repairAll changes every table before it purges any, so that no clone still
// uses a file that has to go. Clones are purged last, once those files are gone.
func (a *attempt) repairAll(ctx context.Context, tables []*inventory.Table) error {
	clones := slices.DeleteFunc(slices.Clone(tables), func(t *inventory.Table) bool { return !t.IsClone })
	sources := slices.DeleteFunc(slices.Clone(tables), func(t *inventory.Table) bool { return t.IsClone })
	return errors.Join(a.each(ctx, tables, a.change), a.each(ctx, sources, a.purge), a.each(ctx, clones, a.purge))
}

func (a *attempt) change(ctx context.Context, t *inventory.Table, state *tableState) (err error) {
	if state.remove {
		if err := a.commit(ctx, t, false, a.removal); err != nil {
			return err
		}
	}
	if state.trail, err = a.trailOf(ctx, t); err != nil || len(state.scrub) == 0 && (!state.needsFence || state.fence > 0) {
		return err
	}
	err = a.commit(ctx, t, true, func(now *inventory.Table) (dml.Statement, error) {
		files := slices.DeleteFunc(slices.Clone(now.Snapshot.Files), func(add *delta.Add) bool { _, flagged := state.scrub[add.Path]; return !flagged })
		return &dml.Reorg{Target: &exec.Scan{Snapshot: now.Snapshot, Files: files}, Predicate: "[]", Rewrite: state.scrub}, nil
	})
	if err == nil {
		state.trail, err = a.trailOf(ctx, t)
	}
	return err
}

// purge follows a fence at once, even if nothing can go yet. Its VACUUM START is
// then the version that the log is cut at later, which no other commit can delay.
func (a *attempt) purge(ctx context.Context, t *inventory.Table, state *tableState) error {
	s, err := t.Latest(ctx)
	fence := state.fence
	if err != nil || !state.purge && (fence == 0 || fence < s.Version) {
		return err
	}
	report, err := vacuum.Run(ctx, t.Table, a.vacuumOptions(t, max(state.cutBefore, min(fence, 1)*(fence+1)), fence == 0))
	if err == nil {
		state.purged.Deleted, state.purged.Cut = append(state.purged.Deleted, report.Deleted...), max(state.purged.Cut, report.Cut)
		state.purged.Stuck = report.Stuck
	}
	return err
}

// verify searches storage and judges what it finds: everything at first, and
// then what has been repaired, with any table that has appeared since.
func (a *attempt) verify(ctx context.Context, repaired []*inventory.Table, everything bool) error {
	if err := a.survey(ctx); err != nil {
		return err
	}
	s := a.fullSearch()
	if !everything {
		s.Loose, s.Tables = nil, slices.DeleteFunc(s.Tables, func(t *inventory.Table) bool {
			return a.tables[t.Dir] != nil && !slices.ContainsFunc(repaired, func(r *inventory.Table) bool { return r.Dir == t.Dir })
		})
	}
	s.Suspect = map[string]time.Time{}
	for _, t := range s.Tables {
		if a.stateOf(t).fence > 0 {
			s.Suspect[t.Dir] = a.Started
		}
	}
	result, err := s.Run(ctx)
	if err != nil {
		return err
	}
	findings := map[*inventory.Table][]search.Finding{}
	for _, f := range result.Findings {
		findings[f.Table] = append(findings[f.Table], f)
	}
	if everything {
		a.files, a.bytes = result.Files, result.Bytes
		for _, f := range findings[nil] {
			a.loose = append(a.loose, looseResidue(f))
		}
	}
	maps.DeleteFunc(a.tables, func(dir string, _ *tableState) bool { return a.inventory.Table(dir) == nil })
	return parallel.Each(ctx, parallel.Cores(), len(s.Tables), func(ctx context.Context, i int) error {
		t, state := s.Tables[i], a.tables[s.Tables[i].Dir]
		justRemoved := state.remove
		state.verdict = a.judge(ctx, t, findings[t], state)
		// Rows that a removal has just passed by are not ones that it can reach.
		state.remove = state.remove && !justRemoved
		return context.Cause(ctx)
	})
}
