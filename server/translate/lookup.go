package translate

import (
	"bytes"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/plan"

	"dredge/exec"
	"dredge/exec/expr"
	"dredge/exec/join"
	"dredge/internal/fault"
	"dredge/lakefmt/column"
	"dredge/server/session"
)

// scalarSubquery runs one that is not correlated at once, so that its value can prune.
func (t *Translator) scalarSubquery(q *plan.Subquery) (expr.Expr, error) {
	if !q.Correlated().Empty() {
		return t.lookup(q)
	}
	if known, ok := t.scalars[q]; ok {
		return known, nil
	}
	before := len(t.Builds)
	rows, err := t.Scope().Query(q.Query)
	if err != nil {
		return nil, err
	}
	if len(rows.Columns) != 1 {
		return nil, fault.Unsupported.New("a subquery that is used as a value has %d columns", len(rows.Columns))
	}
	t.subqueries = append(t.subqueries, t.finish(rows))
	result, notes := expr.Constant{Of: rows.Columns[0].Type()}, session.Of(t.ctx).Notes
	noted, err := session.Noted(notes, "", join.ErrOtherPlan, func() (_ []byte, err error) {
		if result.Value, err = t.onlyValue(rows, before); err != nil || notes == nil {
			return nil, err
		}
		var stream bytes.Buffer
		err = column.Encode(&stream, []arrow.Array{column.Of(result.Of, result.Value)})
		return stream.Bytes(), err
	})
	if err == nil && notes.Replays() {
		var values []arrow.Array
		if values, err = column.Decode(bytes.NewReader(noted)); err == nil {
			result.Value, t.Builds = column.Value(values[0], 0), t.Builds[:before:before]
		}
	}
	if err == nil {
		t.scalars[q] = result
	}
	return result, err
}

// onlyValue runs a query of one column and at most one row, after the builds that were added since some.
func (t *Translator) onlyValue(rows *Relation, builds int) (value any, _ error) {
	if err := t.runBuildsSince(builds); err != nil {
		return nil, err
	}
	var found atomic.Int64
	err := rows.Plan.Each(t.ctx, session.Of(t.ctx).Env(), func(feed exec.Feed) error {
		return feed(func(b *expr.Batch, chosen expr.Rows) error {
			if found.Add(int64(len(chosen))) > 1 {
				return join.ErrManyRows
			}
			values, err := rows.Columns[0].Eval(b, chosen)
			if err == nil {
				value = column.Value(values, 0)
			}
			return err
		})
	})
	return value, err
}

var errLookup = fault.Unsupported.New("a correlated subquery that is used as a value must be tied to the outer row by equalities alone, with no GROUP BY, ORDER BY or LIMIT")

// lookup turns a correlated subquery into a table that is keyed by what ties it to the outer row.
func (t *Translator) lookup(q *plan.Subquery) (expr.Expr, error) {
	b := t.peel(q.Query)
	items := b.items
	grouped, isAggregate := b.from.(*plan.GroupBy)
	if isAggregate && len(grouped.GroupByExprs) == 0 && b.where == nil {
		b = t.peel(grouped.Child)
	}
	if len(items) != 1 || !isPlainFrom(b.from) {
		return nil, errLookup
	}
	ids := ColumnsOf(b.from)
	own, correlated := Within(splitTuples(b.where), ids)
	r, err := t.From(b.from, own, nil)
	if err != nil {
		return nil, err
	}
	var l join.Lookup
	var keys []expr.Expr
	for _, c := range correlated {
		outer, inner, isKey := keyOf(c, ids)
		if !isKey {
			return nil, errLookup
		}
		probe, key, err := t.operands(outer, inner)
		if err != nil {
			return nil, err
		}
		l.Keys, keys = append(l.Keys, probe), append(keys, key)
	}
	t.narrow(r, l.Keys, keys)
	l.Table = join.NewTable(typesOf(keys))
	if isAggregate {
		return t.lookupAggregates(l, r, keys, grouped.SelectDeps, items[0])
	}
	if !idsOf(t.withoutAlias(items[0])).SubsetOf(ids) {
		return nil, errLookup
	}
	r.items = items
	if err := t.settle(r); err != nil {
		return nil, err
	}
	t.materialize(r, r.Columns)
	l.Column = r.Columns[0].(expr.Column)
	l.Table.Carry(l.Column)
	t.build(r, keys, l.Table)
	return l, nil
}

// lookupAggregates computes the aggregates for every key, and the subquery's value from the outer row's.
func (t *Translator) lookupAggregates(l join.Lookup, r *Relation, keys []expr.Expr, deps []sql.Expression, item sql.Expression) (expr.Expr, error) {
	var functions []sql.Expression
	for _, e := range deps {
		if _, isAggregate := e.(sql.Aggregation); isAggregate {
			functions = append(functions, e)
		}
	}
	if len(keys) == 0 || !idsWithin(functions, r.ids) {
		return nil, errLookup
	}
	keys, results, err := t.summarize(r, keys, functions)
	if err != nil {
		return nil, err
	}
	t.forget(r)
	t.annotate(r, "of", functions...)
	for i, f := range functions {
		if l.Column = results[i].(expr.Column); !l.Table.Carries(l.Column.Slot) {
			l.Table.Carry(l.Column)
		}
		var found expr.Expr = l
		if name := aggregateName(f.(sql.Aggregation)); name == "count" || name == "countdistinct" {
			found = coalesce([]expr.Expr{l, expr.Constant{Value: int64(0), Of: l.Type()}})
		}
		t.columns[f.(sql.IdExpression).Id()] = meaning{expr: found}
	}
	t.build(r, keys, l.Table)
	return t.Value(item)
}
