package translate

import (
	"math"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/plan"

	"dredge/exec"
	"dredge/exec/expr"
)

// innerInputs lists what the inner joins of a FROM join, and their conditions.
func (t *Translator) innerInputs(n sql.Node) (inputs []sql.Node, conditions []sql.Expression) {
	j, ok := n.(*plan.JoinNode)
	if !ok || j.Op != plan.JoinTypeInner && j.Op != plan.JoinTypeCross {
		return []sql.Node{n}, nil
	}
	left, leftOn := t.innerInputs(j.Left())
	right, rightOn := t.innerInputs(j.Right())
	return append(left, right...), slices.Concat(leftOn, rightOn, expression.SplitConjunction(t.ctx, j.Filter))
}

// joinAll translates a query's FROM and WHERE. It filters each input, and then
// keeps making the join that should give the fewest rows, building its smaller side.
func (t *Translator) joinAll(n sql.Node, where []sql.Expression) (*Relation, error) {
	inputs, conditions := t.innerInputs(n)
	conditions = splitTuples(t.factored(append(conditions, where...)))
	// A correlated subquery costs a probe for each row, so it waits until the joins have thinned them.
	var last []sql.Expression
	conditions = slices.DeleteFunc(conditions, func(c sql.Expression) bool {
		if waits := isCorrelated(c); !waits {
			return false
		}
		last = append(last, c)
		return true
	})
	relations := make([]*Relation, len(inputs))
	for i, input := range inputs {
		var own []sql.Expression
		own, conditions = Within(conditions, ColumnsOf(input))
		var err error
		if relations[i], err = t.input(input, append(own, t.implied(conditions, ColumnsOf(input))...)); err != nil {
			return nil, err
		}
	}
	for len(relations) > 1 {
		probe, build, rows := t.cheapestJoin(relations, conditions)
		var on []sql.Expression
		on, conditions = Within(conditions, probe.ids.Union(build.ids))
		if err := t.join(probe, build, on, plan.JoinTypeInner); err != nil {
			return nil, err
		}
		probe.rows, relations = rows, slices.DeleteFunc(relations, func(r *Relation) bool { return r == build })
	}
	if err := t.filter(relations[0], conditions); err != nil || last == nil {
		return relations[0], err
	}
	return relations[0], t.filterCorrelated(relations[0], last)
}

func isCorrelated(e sql.Expression) bool {
	switch e := e.(type) {
	case *plan.Subquery:
		return !e.Correlated().Empty()
	case *plan.ExistsSubquery:
		return isCorrelated(e.Query)
	}
	return slices.ContainsFunc(e.Children(), isCorrelated)
}

func (t *Translator) cheapestJoin(relations []*Relation, conditions []sql.Expression) (probe, build *Relation, rows float64) {
	least := math.Inf(1)
	for i, a := range relations {
		for _, b := range relations[:i] {
			on, _ := Within(conditions, a.ids.Union(b.ids))
			n, hasKey := t.joinedRows(a, b, on)
			cost := math.Log(n)
			if !hasKey {
				cost += 1e6 // only when nothing else is left
			}
			if cost < least || probe == nil {
				least, rows, probe, build = cost, n, b, a
			}
		}
	}
	if probe.rows < build.rows {
		probe, build = build, probe
	}
	return probe, build, rows
}

// input translates a table or an outer join, and the conditions that read only it.
func (t *Translator) input(n sql.Node, conditions []sql.Expression) (*Relation, error) {
	j, ok := n.(*plan.JoinNode)
	if !ok {
		r, err := t.Leaf(n)
		if err != nil {
			return nil, err
		}
		return r, t.filter(r, conditions)
	}
	var leftOwn, rightOwn []sql.Expression
	on := splitTuples(t.factored(expression.SplitConjunction(t.ctx, j.Filter)))
	if j.Op == plan.JoinTypeLeftOuter {
		leftOwn, conditions = Within(conditions, ColumnsOf(j.Left()))
		rightOwn, on = Within(on, ColumnsOf(j.Right()))
	} else if j.Op != plan.JoinTypeFullOuter {
		return nil, errOperator(j)
	}
	left, err := t.joinAll(j.Left(), leftOwn)
	if err != nil {
		return nil, err
	}
	right, err := t.joinAll(j.Right(), rightOwn)
	if err != nil {
		return nil, err
	}
	rows, _ := t.joinedRows(left, right, on)
	if err := t.join(left, right, on, j.Op); err != nil {
		return nil, err
	}
	left.rows = max(left.rows, rows)
	return left, t.filter(left, conditions)
}

// join builds one relation into a table, and has the other probe it.
func (t *Translator) join(r, build *Relation, on []sql.Expression, kind plan.JoinType) error {
	probe, err := t.Probe(build, on, true)
	if err != nil {
		return err
	}
	t.subqueries = slices.DeleteFunc(t.subqueries, func(n *Note) bool { return n == build.note })
	t.describe(r, "Hash "+kind.String(), on...)
	t.addInput(r, build.note)
	if kind == plan.JoinTypeFullOuter {
		full := &exec.FullJoin{Input: r.Plan, Probe: probe}
		t.carryThrough(r, full)
		r.Plan = exec.Plan{Source: full}
	} else {
		if scan := r.Scan(); scan != nil && kind == plan.JoinTypeInner {
			scan.Hints = append(scan.Hints, Hint(probe))
		}
		r.Plan.Steps = append(r.Plan.Steps, exec.Join{Probe: probe, Outer: kind != plan.JoinTypeInner})
	}
	r.ids, r.slots, r.Columns = r.ids.Union(build.ids), append(r.slots, build.slots...), []expr.Expr(nil)
	return nil
}

// factored takes out of each OR the conditions that all its alternatives have, which may be a join's keys.
func (t *Translator) factored(conditions []sql.Expression) (all []sql.Expression) {
	for _, c := range conditions {
		alternatives := t.alternatives(c)
		common := slices.DeleteFunc(slices.Clone(alternatives[0]), func(part sql.Expression) bool {
			return len(alternatives) == 1 || isVolatile(part) || slices.ContainsFunc(alternatives[1:], func(parts []sql.Expression) bool {
				return !slices.ContainsFunc(parts, func(other sql.Expression) bool { return identity(other) == identity(part) })
			})
		})
		// The OR stays, so this changes no answer.
		all = append(append(all, common...), c)
	}
	return all
}

// alternatives splits a condition at its ORs, and each of those at its ANDs.
func (t *Translator) alternatives(condition sql.Expression) (all [][]sql.Expression) {
	for _, alternative := range expression.SplitDisjunction(condition) {
		all = append(all, expression.SplitConjunction(t.ctx, alternative))
	}
	return all
}

// implied returns what the ORs over several tables say about one, where each alternative says something.
func (t *Translator) implied(conditions []sql.Expression, ids sql.ColSet) (implied []sql.Expression) {
	for _, c := range conditions {
		alternatives, own := t.alternatives(c), []sql.Expression(nil)
		for _, parts := range alternatives {
			if inside, _ := Within(parts, ids); inside != nil {
				own = append(own, expression.JoinAnd(inside...))
			}
		}
		if len(own) == len(alternatives) && len(own) > 1 && !isVolatile(c) {
			implied = append(implied, expression.JoinOr(own...))
		}
	}
	return implied
}
