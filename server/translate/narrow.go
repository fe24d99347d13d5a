package translate

import (
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/plan"

	"dredge/exec"
	"dredge/exec/expr"
	"dredge/exec/join"
)

// A correlated subquery becomes a table of all its rows. If it has far more
// than its outer query, the outer rows come first, and only their keys go in.

const (
	narrowingRatio = 8
	// minNarrowed rows are built as quickly as they are filtered.
	minNarrowed = 100_000
)

// filterCorrelated is filter for conditions that have correlated subqueries.
func (t *Translator) filterCorrelated(r *Relation, conditions []sql.Expression) error {
	enclosing := t.outer
	defer func() { t.outer = enclosing }()
	t.outer = nil
	if slices.ContainsFunc(conditions, func(c sql.Expression) bool { return t.largestTable(c) > max(minNarrowed, narrowingRatio*r.rows) }) {
		cache := &exec.Cache{Input: r.Plan}
		t.carryThrough(r, cache)
		r.Plan, t.outer = exec.Plan{Source: cache}, r
	}
	return t.filter(r, conditions)
}

// largestTable is the size of the largest that an expression's correlated subqueries read.
func (t *Translator) largestTable(e sql.Expression) (rows float64) {
	switch e := e.(type) {
	case *plan.ExistsSubquery:
		return t.largestTable(e.Query)
	case *plan.Subquery:
		for pending := []sql.Node{e.Query}; isCorrelated(e) && len(pending) > 0; pending = append(pending[1:], pending[0].Children()...) {
			if table := TableOf(pending[0]); table != nil {
				rows = max(rows, t.estimatedRows(table))
			}
		}
	}
	for _, child := range e.Children() {
		rows = max(rows, t.largestTable(child))
	}
	return rows
}

// narrow keeps the rows of a subquery whose keys some outer row has.
func (t *Translator) narrow(inner *Relation, outerKeys, innerKeys []expr.Expr) {
	if t.outer == nil || len(innerKeys) == 0 || inner.rows < narrowingRatio*t.outer.rows {
		return
	}
	for _, key := range outerKeys {
		if c, ok := key.(expr.Column); !ok || !slices.Contains(t.outer.slots, c.Slot) {
			return
		}
	}
	wanted := join.NewKeySet(typesOf(outerKeys))
	t.Builds = append(t.Builds, exec.Build{Plan: exec.Plan{Source: t.outer.Plan.Source}, Keys: outerKeys, Table: wanted})
	inner.Filter(join.Exists{Probe: join.Probe{Table: wanted, Keys: innerKeys}})
}
