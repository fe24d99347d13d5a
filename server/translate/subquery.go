package translate

import (
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/plan"

	"dredge/exec/expr"
	"dredge/exec/join"
	"dredge/internal/fault"
)

// asSet drops what cannot change which rows a query has.
func asSet(n sql.Node) sql.Node {
	switch n := n.(type) {
	case *plan.Distinct:
		return asSet(n.Child)
	case *plan.Sort:
		return asSet(n.Child)
	}
	return n
}

var errCorrelated = fault.Unsupported.New("a correlated IN or EXISTS can have only SELECT, FROM and WHERE")

// correlatedBlock splits a subquery that reads outer columns.
func (t *Translator) correlatedBlock(n sql.Node) (block, error) {
	b := t.peel(asSet(n))
	if !isPlainFrom(b.from) {
		return b, errCorrelated
	}
	return b, nil
}

func isPlainFrom(n sql.Node) bool {
	return !slices.ContainsFunc(Leaves(n), func(leaf sql.Node) bool {
		_, isUnion := leaf.(*plan.SetOp)
		_, isTable := leaf.(plan.TableIdNode)
		return isUnion || !isTable
	})
}

// A block is a query that is only SELECT, FROM and WHERE.
type block struct {
	items []sql.Expression
	from  sql.Node
	where []sql.Expression
}

// peel splits a query into a block. Where it is more than that, from is not a table or a join.
func (t *Translator) peel(n sql.Node) (b block) {
	for project, ok := n.(*plan.Project); ok; project, ok = n.(*plan.Project) {
		if n = project.Child; b.items == nil {
			b.items = project.Projections
		} else {
			t.defineAliases(project.Projections)
		}
	}
	for filter, ok := n.(*plan.Filter); ok; filter, ok = n.(*plan.Filter) {
		b.where, n = append(b.where, expression.SplitConjunction(t.ctx, filter.Expression)...), filter.Child
	}
	b.from = n
	return b
}

func (t *Translator) existsSubquery(q *plan.Subquery) (expr.Predicate, error) {
	n := q.Query
	if limit, ok := n.(*plan.Limit); ok && isConstant(limit.Limit) && limit.Limit.String() != "0" {
		n = limit.Child
	}
	if q.Correlated().Empty() {
		r, err := t.Scope().Query(asSet(n))
		if err != nil {
			return nil, err
		}
		probe, err := t.Probe(r, nil, false)
		return join.Exists{Probe: probe}, err
	}
	b, err := t.correlatedBlock(n)
	if err != nil {
		return nil, err
	}
	return t.exists(b.from, b.where)
}

// exists is true for an outer row if a FROM has a row that satisfies some conditions.
func (t *Translator) exists(from sql.Node, conditions []sql.Expression) (expr.Predicate, error) {
	ids := ColumnsOf(from)
	own, correlated := Within(conditions, ids)
	// "By e-mail or by phone" has no one key, but each of its halves has.
	if !slices.ContainsFunc(splitTuples(correlated), func(c sql.Expression) bool { _, _, ok := keyOf(c, ids); return ok }) {
		for i, c := range correlated {
			if alternatives := expression.SplitDisjunction(c); len(alternatives) > 1 {
				return t.existsAny(from, slices.Concat(own, correlated[:i], correlated[i+1:]), alternatives)
			}
		}
	}
	build, err := t.From(from, own, nil)
	if err != nil {
		return nil, err
	}
	probe, err := t.Probe(build, correlated, false)
	return join.Exists{Probe: probe}, err
}

// maxBuilds keeps alternatives within alternatives from multiplying without end.
const maxBuilds = 1000

func (t *Translator) existsAny(from sql.Node, common, alternatives []sql.Expression) (expr.Predicate, error) {
	var any expr.Or
	for _, alternative := range alternatives {
		if len(t.Builds) > maxBuilds {
			return nil, fault.Limit.New("the statement needs more than %d joins", maxBuilds)
		}
		p, err := t.exists(from, slices.Concat(common, expression.SplitConjunction(t.ctx, alternative)))
		if err != nil {
			return nil, err
		}
		any = append(any, p)
	}
	return any, nil
}

func (t *Translator) in(left []sql.Expression, q *plan.Subquery) (expr.Predicate, error) {
	if !q.Correlated().Empty() {
		return t.correlatedIn(left, q)
	}
	r, err := t.Scope().Query(asSet(q.Query))
	if err != nil {
		return nil, err
	}
	if _, isRow := left[0].(*plan.Subquery); isRow && len(r.Columns) != len(left) {
		return nil, errNoKernel
	} else if len(r.Columns) != len(left) {
		return nil, sql.ErrInvalidOperandColumns.New(len(left), len(r.Columns))
	}
	keys := make([]expr.Expr, len(left))
	for i, part := range left {
		if keys[i], err = t.Value(part); err != nil {
			return nil, err
		}
		if hasCollation(part) {
			return nil, errNoKernel
		}
		if err := t.Use(r.Columns[i]); err != nil {
			return nil, err
		}
		if keys[i], r.Columns[i], err = t.coerce(keys[i], r.Columns[i]); err != nil {
			return nil, err
		}
	}
	table := join.NewKeySet(typesOf(keys))
	t.build(r, r.Columns, table)
	return join.In{Table: table, Keys: keys}, nil
}

// correlatedIn is true if some row of the subquery is equal, NULL if for some that is unknown, and otherwise false.
func (t *Translator) correlatedIn(left []sql.Expression, q *plan.Subquery) (expr.Predicate, error) {
	b, err := t.correlatedBlock(q.Query)
	if err != nil {
		return nil, err
	}
	if len(b.items) != len(left) {
		return nil, sql.ErrInvalidOperandColumns.New(len(left), len(b.items))
	}
	items := make([]sql.Expression, len(b.items))
	for i, item := range b.items {
		items[i] = t.withoutAlias(item)
	}
	equal := expression.NewEquals(tupleOf(left), tupleOf(items))
	found, err := t.exists(b.from, append(slices.Clip(b.where), equal))
	if err != nil {
		return nil, err
	}
	unknown, err := t.exists(b.from, append(slices.Clip(b.where), expression.NewIsNull(equal)))
	return expr.Or{found, expr.And{expr.Unknown, unknown}}, err
}

func (t *Translator) withoutAlias(e sql.Expression) sql.Expression {
	switch e := e.(type) {
	case *expression.Alias:
		return t.withoutAlias(e.Child)
	case *expression.GetField:
		if alias := t.columns[e.Id()].alias; alias != nil {
			return t.withoutAlias(alias)
		}
	}
	return e
}
