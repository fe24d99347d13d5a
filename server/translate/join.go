package translate

import (
	"errors"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/plan"

	"dredge/exec/expr"
	"dredge/exec/join"
)

// idsOf returns the columns that an expression reads, through its subqueries too.
func idsOf(e sql.Expression) (ids sql.ColSet) {
	switch e := e.(type) {
	case *expression.GetField:
		return sql.NewColSet(e.Id())
	case *plan.Subquery:
		return e.Correlated().Copy()
	case *plan.ExistsSubquery:
		return idsOf(e.Query)
	}
	for _, child := range e.Children() {
		ids = ids.Union(idsOf(child))
	}
	return ids
}

// Leaves lists the tables, views and derived tables of a FROM.
func Leaves(n sql.Node) []sql.Node {
	if j, ok := n.(*plan.JoinNode); ok {
		return slices.Concat(Leaves(j.Left()), Leaves(j.Right()))
	}
	return []sql.Node{n}
}

// ColumnsOf returns the column ids of a FROM.
func ColumnsOf(n sql.Node) (ids sql.ColSet) {
	for _, leaf := range Leaves(n) {
		if leaf, ok := leaf.(plan.TableIdNode); ok {
			ids = ids.Union(leaf.Columns())
		}
	}
	return ids
}

// Within splits conditions into those that read only some columns, and the rest.
func Within(conditions []sql.Expression, ids sql.ColSet) (inside, rest []sql.Expression) {
	for _, c := range conditions {
		if idsOf(c).SubsetOf(ids) {
			inside = append(inside, c)
		} else {
			rest = append(rest, c)
		}
	}
	return inside, rest
}

// A side is something to be joined. An outer side has its own ON.
type side struct {
	node  sql.Node
	outer bool
	on    []sql.Expression
}

// flatten lists the sides of a FROM and the conditions of its inner joins.
func (t *Translator) flatten(n, driver sql.Node) (sides []side, conditions []sql.Expression, err error) {
	j, ok := n.(*plan.JoinNode)
	if !ok {
		return []side{{node: n}}, nil, nil
	}
	if sides, conditions, err = t.flatten(j.Left(), driver); err != nil {
		return nil, nil, err
	}
	on := expression.SplitConjunction(t.ctx, j.Filter)
	switch {
	// Rows in which the driver is all NULL change nothing, so a join that keeps them is an inner one.
	case j.Op == plan.JoinTypeLeftOuter && !slices.Contains(Leaves(j.Right()), driver):
		return append(sides, side{j.Right(), true, on}), conditions, nil
	case j.Op != plan.JoinTypeInner && j.Op != plan.JoinTypeCross && j.Op != plan.JoinTypeLeftOuter:
		return nil, nil, errShape
	}
	right, more, err := t.flatten(j.Right(), driver)
	return append(sides, right...), slices.Concat(conditions, more, on), err
}

// A Target is the table that a statement changes. Its scan drives the joins.
type Target struct {
	Node sql.Node
	// OnlyExistence is set if nothing is wanted from the other tables but whether they match.
	OnlyExistence bool
}

// From translates a FROM and its conditions. With a target, that is scanned and each other table is built into a hash table.
func (t *Translator) From(n sql.Node, where []sql.Expression, target *Target) (*Relation, error) {
	if target == nil {
		return t.joinAll(n, where)
	}
	sides, conditions, err := t.flatten(n, target.Node)
	if err != nil {
		return nil, err
	}
	r, err := t.Target(target.Node)
	if err != nil {
		return nil, err
	}
	sides, conditions = slices.DeleteFunc(sides, func(s side) bool { return s.node == target.Node }), append(conditions, where...)
	for {
		var ready []sql.Expression
		if ready, conditions = Within(conditions, r.ids); len(sides) == 0 {
			ready = append(ready, conditions...)
		}
		filters, err := t.Conditions(ready)
		if r.Filter(filters...); err != nil || len(sides) == 0 {
			return r, err
		}
		next := nextSide(sides, conditions, r.ids)
		s := sides[next]
		if sides = slices.Delete(sides, next, next+1); !s.outer {
			s.on, conditions = Within(conditions, r.ids.Union(ColumnsOf(s.node)))
		}
		if len(sides) == 0 && !s.outer && target.OnlyExistence {
			exists, err := t.exists(s.node, s.on)
			r.Filter(exists)
			if err != nil {
				return nil, err
			}
		} else if err := t.joinSide(r, s); err != nil {
			return nil, err
		}
	}
}

// nextSide prefers a side that a condition ties to those already joined.
func nextSide(sides []side, conditions []sql.Expression, joined sql.ColSet) int {
	isReady := func(s side) bool {
		own := ColumnsOf(s.node)
		_, waiting := Within(s.on, joined.Union(own))
		usable, _ := Within(conditions, joined.Union(own))
		return len(waiting) == 0 && (s.outer || slices.ContainsFunc(usable, func(c sql.Expression) bool { return idsOf(c).Intersects(joined) }))
	}
	return max(0, slices.IndexFunc(sides, isReady))
}

func (t *Translator) joinSide(r *Relation, s side) error {
	own, on := Within(s.on, ColumnsOf(s.node))
	build, err := t.From(s.node, own, nil)
	if err != nil {
		return err
	}
	columns, kind := r.Columns, plan.JoinTypeInner
	if s.outer {
		kind = plan.JoinTypeLeftOuter
	}
	err = t.join(r, build, on, kind)
	r.Columns = columns
	return err
}

// Hint is the condition by which a join prunes its probe side.
func Hint(probe join.Probe) expr.Predicate {
	return join.Exists{Probe: join.Probe{Table: probe.Table, Keys: probe.Keys}}
}

// keyOf returns the sides of an equality between the build side's columns and only others.
func keyOf(condition sql.Expression, build sql.ColSet) (probe, built sql.Expression, ok bool) {
	equals, ok := condition.(*expression.Equals)
	if !ok {
		return nil, nil, false
	}
	for _, pair := range [][2]sql.Expression{{equals.Left(), equals.Right()}, {equals.Right(), equals.Left()}} {
		if ids := idsOf(pair[1]); !ids.Empty() && ids.SubsetOf(build) && !idsOf(pair[0]).Intersects(build) && !isVolatile(equals) {
			return pair[0], pair[1], true
		}
	}
	return nil, nil, false
}

// splitTuples turns (a, b) = (c, d) into a = c and b = d.
func splitTuples(conditions []sql.Expression) (split []sql.Expression) {
	for _, c := range conditions {
		equals, ok := c.(*expression.Equals)
		if !ok || len(partsOf(equals.Left())) != len(partsOf(equals.Right())) {
			split = append(split, c)
			continue
		}
		for i, left := range partsOf(equals.Left()) {
			split = append(split, expression.NewEquals(left, partsOf(equals.Right())[i]))
		}
	}
	return split
}

// Probe builds a relation into a hash table, keyed by the equalities among the
// conditions. Without keepRows it keeps only keys, if the conditions allow.
func (t *Translator) Probe(build *Relation, conditions []sql.Expression, keepRows bool) (probe join.Probe, err error) {
	var keys []expr.Expr
	var residual []sql.Expression
	for _, c := range splitTuples(conditions) {
		outer, inner, isKey := keyOf(c, build.ids)
		if isKey {
			l, r, err := t.operands(outer, inner)
			if isKey = err == nil; isKey {
				probe.Keys, keys = append(probe.Keys, l), append(keys, r)
			} else if !errors.Is(err, errNoKernel) {
				return probe, err
			}
		}
		if !isKey {
			residual = append(residual, c)
		}
	}
	t.narrow(build, probe.Keys, keys)
	if probe.Table = join.NewKeySet(typesOf(keys)); keepRows || residual != nil {
		probe.Table = join.NewTable(typesOf(keys))
		t.carryThrough(build, probe.Table)
	}
	t.build(build, keys, probe.Table)
	if residual != nil {
		probe.Residual, err = t.Conditions(residual)
	}
	return probe, err
}
