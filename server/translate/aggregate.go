package translate

import (
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/plan"

	"dredge/exec"
	"dredge/exec/expr"
	"dredge/exec/group"
	"dredge/internal/fault"
	"dredge/lakefmt/schema"
	"dredge/server/dialect"
	"dredge/server/tables"
)

// A measure is an aggregate of all of a group's values, or of its distinct ones.
type measure struct {
	group.Aggregate
	// of tells equal arguments from others. It is empty for COUNT(*).
	of       string
	distinct bool
}

// aggregate groups a relation, and returns the columns of the keys and of the measures.
func (t *Translator) aggregate(r *Relation, title string, keys []expr.Expr, measures []measure) (keyColumns, results []expr.Expr) {
	t.describe(r, title)
	aggregates := make([]group.Aggregate, len(measures))
	for i, m := range measures {
		aggregates[i] = m.Aggregate
	}
	if slices.ContainsFunc(measures, func(m measure) bool { return m.distinct }) {
		keys, aggregates = t.deduplicate(r, keys, measures)
	}
	columns := t.group(r, keys, aggregates)
	return columns[:len(keys)], columns[len(keys):]
}

func (t *Translator) group(r *Relation, keys []expr.Expr, aggregates []group.Aggregate) (columns []expr.Expr) {
	g, groups := &group.By{Input: r.Plan, Keys: keys, Aggregates: aggregates}, 1.0
	r.slots = nil
	add := func(of schema.Type) {
		c := t.NewColumn(of)
		g.Columns, columns, r.slots = append(g.Columns, c), append(columns, c), append(r.slots, c.Slot)
	}
	for _, key := range keys {
		add(key.Type())
		groups *= t.distinctValues(key, r.rows)
	}
	for _, a := range aggregates {
		add(a.Type())
	}
	r.Plan, r.rows = exec.Plan{Source: g}, min(r.rows, groups)
	return columns
}

// deduplicate first groups by the keys and the distinct arguments, and returns
// what then aggregates those groups. With several such arguments each row goes
// in once for each, with the others NULL, and only the first copy counts for the other measures.
func (t *Translator) deduplicate(r *Relation, keys []expr.Expr, measures []measure) ([]expr.Expr, []group.Aggregate) {
	var arguments []measure
	for _, m := range measures {
		if m.distinct && !slices.ContainsFunc(arguments, func(a measure) bool { return a.of == m.of }) {
			arguments = append(arguments, m)
		}
	}
	copies := make(exec.Expand, len(arguments))
	inCopy := func(own int, e expr.Expr) expr.Expr {
		if len(copies) == 1 {
			return e
		}
		if e == nil {
			e = expr.Constant{Value: true, Of: schema.Of(schema.Boolean)}
		}
		c := t.NewColumn(e.Type())
		for i := range copies {
			if copies[i] == nil {
				copies[i] = exec.Compute{}
			}
			copies[i][c.Slot] = expr.Constant{Of: e.Type()}
		}
		copies[own][c.Slot] = e
		return c
	}
	innerKeys, inner := slices.Clone(keys), []group.Aggregate(nil)
	for i, a := range arguments {
		innerKeys = append(innerKeys, inCopy(i, a.Arg))
	}
	for _, m := range measures {
		if m.Func != group.First && !m.distinct {
			m.Arg = inCopy(0, m.Arg)
		}
		if !m.distinct {
			inner = append(inner, m.Aggregate)
		}
	}
	if len(copies) > 1 {
		r.Plan.Steps = append(r.Plan.Steps, copies)
	}
	columns := t.group(r, innerKeys, inner)
	outer, partial := make([]group.Aggregate, len(measures)), columns[len(innerKeys):]
	for i, m := range measures {
		if outer[i].Func = m.Func; m.distinct {
			outer[i].Arg = columns[len(keys)+slices.IndexFunc(arguments, func(a measure) bool { return a.of == m.of })]
			continue
		}
		if outer[i].Arg, partial = partial[0], partial[1:]; m.Func == group.Count {
			outer[i].Func = group.Total
		}
	}
	return columns[:len(keys)], outer
}

var aggregateFuncs = map[string][]group.Func{
	"count": {group.Count}, "countdistinct": {group.Count}, "sum": {group.Sum}, "avg": {group.Sum, group.Count},
	"min": {group.Min}, "max": {group.Max}, "anyvalue": {group.First}, "first": {group.First},
}

// measuresOf translates an aggregate function, or a column that stands beside the aggregates.
func (t *Translator) measuresOf(e sql.Expression) (measures []measure, _ error) {
	funcs, arg, distinct := []group.Func{group.First}, e, false
	if f, ok := e.(sql.Aggregation); ok {
		name := aggregateName(f)
		if funcs, distinct = aggregateFuncs[name], name == "countdistinct"; funcs == nil || len(e.Children()) != 1 {
			return nil, fault.Unsupported.New("the executor has no kernel for the aggregate %s", name)
		}
		arg = e.Children()[0]
	}
	if inner, ok := arg.(*expression.DistinctExpression); ok {
		arg, distinct = inner.Child, funcs[0] == group.Sum
	}
	if same, ok := arg.(*tables.Function); ok && same.Name == dialect.SameFunction {
		arg = same.Args[0]
	}
	if literal, ok := arg.(*expression.Literal); ok && funcs[0] == group.Count && !distinct && literal.Value() != nil {
		return []measure{{Aggregate: group.Aggregate{Func: group.Count}}}, nil
	}
	translated := t.key
	if funcs[0] == group.First || funcs[0] == group.Count && !distinct {
		translated = t.Value
	}
	values, err := translated(arg)
	if err != nil {
		return nil, err
	}
	if funcs[0] == group.Sum && !isNumeric(values.Type().Kind) {
		return nil, errNoKernel
	}
	for _, f := range funcs {
		measures = append(measures, measure{group.Aggregate{Func: f, Arg: values}, identity(arg), distinct})
	}
	return measures, nil
}

// identity is equal for expressions that are written alike and read the same columns.
func identity(e sql.Expression) string { return e.String() + idsOf(e).String() }

// summarize groups a relation by keys. It returns their columns, and those of some aggregate functions.
func (t *Translator) summarize(r *Relation, keys []expr.Expr, functions []sql.Expression) (keyColumns, results []expr.Expr, _ error) {
	var all []measure
	parts := make([][]int, len(functions))
	for i, f := range functions {
		measures, err := t.measuresOf(f)
		if err != nil {
			return nil, nil, err
		}
		for _, m := range measures {
			at := slices.IndexFunc(all, func(known measure) bool {
				return known.Func == m.Func && known.of == m.of && known.distinct == m.distinct
			})
			if at < 0 {
				at, all = len(all), append(all, m)
			}
			parts[i] = append(parts[i], at)
		}
	}
	if err := t.checkComparable(keys...); err != nil {
		return nil, nil, err
	}
	keyColumns, columns := t.aggregate(r, "Aggregate", keys, all)
	for _, at := range parts {
		result := columns[at[0]]
		if len(at) == 2 {
			result = average(result, columns[at[1]])
		}
		results = append(results, result)
	}
	t.materialize(r, results)
	return keyColumns, results, nil
}

func average(sum, count expr.Expr) expr.Expr {
	of := sum.Type()
	if of.Kind == schema.Double {
		return expr.Arithmetic{Op: '/', Left: sum, Right: expr.Cast{Arg: count, To: of}, Of: of}
	}
	return expr.Arithmetic{Op: '/', Left: sum, Right: count, Of: schema.DecimalOf(schema.MaxPrecision, max(of.Scale, min(of.Scale+divisionPlaces, maxScale))), Rounds: true}
}

func (t *Translator) groupBy(n *plan.GroupBy) (*Relation, error) {
	r, err := t.relation(n.Child)
	if err != nil {
		return nil, err
	}
	keys, keyOf := make([]expr.Expr, len(n.GroupByExprs)), map[sql.ColumnId]int{}
	for i, e := range n.GroupByExprs {
		if keys[i], err = t.key(e); err != nil {
			return nil, err
		}
		if id, ok := e.(*expression.Alias); ok && id.Id() != 0 {
			keyOf[id.Id()] = i
		}
		if field, ok := t.withoutAlias(e).(*expression.GetField); ok {
			keyOf[field.Id()] = i
		}
	}
	// A column that is no key has any one of its values in the group. An expression of it that is a key then has the key's.
	functions := slices.DeleteFunc(slices.Clone(n.SelectDeps), func(e sql.Expression) bool {
		field, isColumn := e.(*expression.GetField)
		if !isColumn {
			return false
		}
		_, isKey := keyOf[field.Id()]
		return isKey || !r.ids.Contains(field.Id())
	})
	if !idsWithin(functions, r.ids) {
		return nil, errShape
	}
	keyColumns, results, err := t.summarize(r, keys, functions)
	if err != nil {
		return nil, err
	}
	t.forget(r)
	t.annotate(r, "by", n.GroupByExprs...)
	t.annotate(r, "of", functions...)
	for id, at := range keyOf {
		t.columns[id] = meaning{expr: keyColumns[at]}
	}
	t.grouped = map[string]expr.Expr{}
	for i, e := range n.GroupByExprs {
		if e = t.withoutAlias(e); !idsOf(e).Empty() {
			t.grouped[identity(e)] = keyColumns[i]
		}
	}
	for i, f := range functions {
		t.columns[f.(sql.IdExpression).Id()] = meaning{expr: results[i]}
	}
	r.Columns, r.items = nil, n.SelectDeps
	return r, nil
}

func (t *Translator) groupedAs(e sql.Expression) expr.Expr {
	if len(t.grouped) == 0 {
		return nil
	}
	return t.grouped[identity(e)]
}

func idsWithin(exprs []sql.Expression, ids sql.ColSet) bool {
	_, outside := Within(exprs, ids)
	return outside == nil
}

// forget ends the meaning of a relation's columns, once an operator has replaced them.
func (t *Translator) forget(r *Relation) {
	r.ids.ForEach(func(id sql.ColumnId) { delete(t.columns, id) })
	r.ids = sql.ColSet{}
}

// distinct groups by the select list. Grouping loses the order, so a sort below it moves above.
func (t *Translator) distinct(n *plan.Distinct, conditions sql.SortConditions) (r *Relation, err error) {
	child := n.Child
	if project, ok := child.(*plan.Project); ok {
		if sort, ok := project.Child.(*plan.Sort); ok {
			conditions, child = sort.SortConditions, plan.NewProject(t.ctx, project.Projections, sort.Child)
		}
	}
	if r, err = t.relation(child); err != nil {
		return nil, err
	}
	items := r.items
	if err := t.settle(r); err != nil {
		return nil, err
	}
	if slices.ContainsFunc(r.Columns, func(c expr.Expr) bool { return c.Type().Kind.IsNested() }) || slices.ContainsFunc(items, hasCollation) {
		return nil, errNoKernel
	}
	sortKeys := make([]measure, len(conditions))
	for i, c := range conditions {
		sortKeys[i].Func = group.First
		if sortKeys[i].Arg, err = t.key(c.Expr); err != nil {
			return nil, err
		}
	}
	if err := t.checkComparable(r.Columns...); err != nil {
		return nil, err
	}
	var firsts []expr.Expr
	r.Columns, firsts = t.aggregate(r, "Distinct", r.Columns, sortKeys)
	// Nothing from below the grouping may be read above it.
	clear(t.grouped)
	if clear(t.columns); conditions != nil {
		t.sortBy(r, conditions, firsts)
	}
	return r, nil
}
