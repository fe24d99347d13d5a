package translate

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/plan"

	"dredge/exec"
	"dredge/exec/expr"
	"dredge/exec/order"
	"dredge/internal/fault"
	"dredge/lakefmt/column"
	"dredge/lakefmt/schema"
)

// Query translates a query that reads no outer column. What the executor has
// no operator for, GMS runs.
func (t *Translator) Query(n sql.Node) (*Relation, error) {
	builds, reads, subqueries := len(t.Builds), maps.Clone(t.Reads), len(t.subqueries)
	r, err := t.settled(n)
	if errors.Is(err, fault.Unsupported) {
		t.Builds, t.Reads, t.subqueries = t.Builds[:builds], reads, t.subqueries[:subqueries]
		r, err = t.external(n)
	}
	if err != nil {
		return nil, err
	}
	if r.Names = namesOf(n.Schema(t.ctx)); len(r.Names) != len(r.Columns) {
		return nil, errShape
	}
	return r, nil
}

// settled translates all of a query. It remembers those that it cannot, which GMS's part of a query offers again.
func (t *Translator) settled(n sql.Node) (*Relation, error) {
	if err := t.declined[n]; err != nil {
		return nil, err
	}
	r, err := t.relation(n)
	if err == nil {
		err = t.settle(r)
	}
	if errors.Is(err, fault.Unsupported) {
		t.declined[n] = err
	}
	return r, err
}

func errOperator(n any) error {
	return fault.Unsupported.New("the executor has no operator for %s", strings.TrimPrefix(fmt.Sprintf("%T", n), "*plan."))
}

func (t *Translator) relation(n sql.Node) (r *Relation, err error) {
	switch n := n.(type) {
	case *plan.Project:
		if r, err = t.relation(n.Child); err == nil {
			t.defineAliases(n.Projections)
			r.items = n.Projections
		}
		return r, err
	case *plan.Filter:
		return t.From(n.Child, expression.SplitConjunction(t.ctx, n.Expression), nil)
	case *plan.Having:
		if r, err = t.relation(n.Child); err == nil {
			err = t.filter(r, expression.SplitConjunction(t.ctx, n.Cond))
		}
		return r, err
	case *plan.GroupBy:
		return t.groupBy(n)
	case *plan.Distinct:
		return t.distinct(n, nil)
	case *plan.Sort:
		if distinct, ok := n.Child.(*plan.Distinct); ok {
			return t.distinct(distinct, n.SortConditions)
		}
		if r, err = t.relation(n.Child); err == nil {
			err = t.sort(r, n.SortConditions)
		}
		return r, err
	case *plan.Limit:
		child, offset := n.Child, sql.Expression(nil)
		if o, ok := child.(*plan.Offset); ok {
			child, offset = o.Child, o.Offset
		}
		if n.CalcFoundRows {
			return nil, errOperator(n)
		} else if r, err = t.relation(child); err == nil {
			err = t.limit(r, offset, n.Limit)
		}
		return r, err
	case *plan.SetOp:
		return t.union(n)
	case *plan.JoinNode, *plan.SubqueryAlias, *plan.TableAlias, *plan.ResolvedTable:
		return t.From(n, nil, nil)
	}
	return nil, errOperator(n)
}

// defineAliases lets later clauses use a select list's names. Each use computes the value again.
func (t *Translator) defineAliases(items []sql.Expression) {
	for _, item := range items {
		if alias, ok := item.(*expression.Alias); ok && alias.Id() != 0 && t.columns[alias.Id()].expr == nil && !idsOf(alias.Child).Contains(alias.Id()) {
			t.columns[alias.Id()] = meaning{alias: alias.Child}
		}
	}
}

// key translates an expression that rows are grouped or sorted by.
func (t *Translator) key(e sql.Expression) (expr.Expr, error) {
	if hasCollation(e) {
		return nil, errNoKernel
	}
	key, err := t.Value(e)
	if err == nil && key.Type().Kind.IsNested() {
		return nil, errNoKernel
	}
	return key, err
}

func (t *Translator) sort(r *Relation, conditions sql.SortConditions) error {
	keys := make([]expr.Expr, len(conditions))
	for i, c := range conditions {
		var err error
		if keys[i], err = t.key(c.Expr); err != nil {
			return err
		}
	}
	t.sortBy(r, conditions, keys)
	return nil
}

func (t *Translator) sortBy(r *Relation, conditions sql.SortConditions, keys []expr.Expr) {
	sorted := new(order.By)
	for i, c := range conditions {
		sorted.Keys = append(sorted.Keys, order.Key{Expr: keys[i], Descending: c.Order == sql.Descending})
	}
	t.describe(r, "Sort", conditions.ToExpressions()...)
	t.carryThrough(r, sorted)
	sorted.Input, r.Plan = r.Plan, exec.Plan{Source: sorted}
}

// limit takes expressions that may be nil.
func (t *Translator) limit(r *Relation, offset, rows sql.Expression) error {
	counts := [2]int64{0, math.MaxInt64}
	for i, e := range []sql.Expression{offset, rows} {
		if e == nil {
			continue
		}
		n, err := t.Constant(e, schema.Of(schema.Double), "LIMIT")
		if count, ok := n.(float64); err != nil || !ok || count < 0 {
			return errOperator(&plan.Limit{})
		} else {
			counts[i] = int64(min(count, 1<<60))
		}
	}
	t.Limit(r, counts[0], min(counts[1], 1<<60))
	return nil
}

// Limit keeps some rows after skipping others.
func (t *Translator) Limit(r *Relation, offset, rows int64) {
	if sorted, ok := r.Plan.Source.(*order.By); ok && len(r.Plan.Steps) == 0 {
		sorted.Top = offset + rows
	}
	t.describe(r, fmt.Sprintf("Limit %d, after %d", rows, offset))
	limit := &exec.Limit{Input: r.Plan, Offset: offset, Rows: rows}
	t.carryThrough(r, limit)
	r.Plan, r.rows = exec.Plan{Source: limit}, min(r.rows, float64(rows))
}

// unconverted drops the casts by which GMS makes the sides of a UNION alike. They lose digits.
func unconverted(ctx *sql.Context, n sql.Node) sql.Node {
	project, ok := n.(*plan.Project)
	if !ok {
		return n
	}
	converts := false
	same := slices.EqualFunc(project.Projections, project.Child.Schema(ctx), func(item sql.Expression, c *sql.Column) bool {
		if alias, ok := item.(*expression.Alias); ok && alias.Name() == c.Name {
			item, converts = alias.Child, true
			if convert, ok := item.(*expression.Convert); ok {
				item = convert.Child
			}
		}
		field, ok := item.(*expression.GetField)
		return ok && field.TableId() == 0 && field.Name() == c.Name
	})
	if _, isGrouped := project.Child.(*plan.GroupBy); !same || !converts || isGrouped {
		return n
	}
	return project.Child
}

func (t *Translator) union(n *plan.SetOp) (*Relation, error) {
	if n.SetOpType != plan.UnionType {
		return nil, errOperator(n)
	}
	var sides []*Relation
	for _, child := range n.Children() {
		side, err := t.Scope().Query(unconverted(t.ctx, child))
		if err != nil {
			return nil, err
		}
		sides = append(sides, side)
	}
	if len(sides[0].Columns) != len(sides[1].Columns) {
		return nil, errShape
	}
	r, computed := &Relation{Names: sides[0].Names, rows: sides[0].rows + sides[1].rows}, []exec.Compute{{}, {}}
	for i := range sides[0].Columns {
		both, err := t.unify([]expr.Expr{sides[0].Columns[i], sides[1].Columns[i]})
		if err != nil {
			return nil, err
		}
		c := t.NewColumn(both[0].Type())
		computed[0][c.Slot], computed[1][c.Slot], r.Columns, r.slots = both[0], both[1], append(r.Columns, c), append(r.slots, c.Slot)
	}
	var union exec.Union
	t.describe(r, "Union")
	for i, side := range sides {
		t.addInput(r, t.finish(side))
		union = append(union, exec.Plan{Source: side.Plan, Steps: []exec.Step{computed[i]}})
	}
	if r.Plan.Source = union; r.rows <= column.BatchRows {
		r.Plan.Source = exec.Serial{Plan: r.Plan} // rows that are typed in are expected to keep their order
	}
	if n.Distinct {
		if slices.ContainsFunc(r.Columns, func(c expr.Expr) bool { return c.Type().Kind.IsNested() }) {
			return nil, errNoKernel
		}
		r.Columns, _ = t.aggregate(r, "Distinct", r.Columns, nil)
	}
	return r, t.orderUnion(r, n)
}

// orderUnion finds the columns of a UNION's ORDER BY by their names.
func (t *Translator) orderUnion(r *Relation, n *plan.SetOp) error {
	for _, c := range n.SortConditions {
		sql.Inspect(t.ctx, c.Expr, func(_ *sql.Context, e sql.Expression) bool {
			if field, ok := e.(*expression.GetField); ok {
				named := func(name string) bool { return strings.EqualFold(name, field.Name()) }
				if at := slices.IndexFunc(r.Names, named); at >= 0 && !slices.ContainsFunc(r.Names[at+1:], named) {
					t.columns[field.Id()] = meaning{expr: r.Columns[at]}
				}
			}
			return true
		})
	}
	if len(n.SortConditions) > 0 {
		if err := t.sort(r, n.SortConditions); err != nil {
			return err
		}
	}
	if n.Limit == nil && n.Offset == nil {
		return nil
	}
	return t.limit(r, n.Offset, n.Limit)
}
