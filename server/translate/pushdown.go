package translate

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/analyzer"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/transform"
	"github.com/dolthub/go-mysql-server/sql/types"

	"dredge/exec"
	"dredge/exec/expr"
	"dredge/internal/fault"
	"dredge/lakefmt/column"
	"dredge/lakefmt/schema"
	"dredge/server/session"
	"dredge/server/tables"
	"dredge/server/value"
)

// Pushdown is the analyzer rule that hands to the executor what it can take of a query
// that GMS runs: its derived tables, the conditions on each table, and every IN that has a
// subquery or a tuple, whose NULLs GMS gets wrong.
func Pushdown(ctx *sql.Context, a *analyzer.Analyzer, n sql.Node, _ *plan.Scope, _ analyzer.RuleSelector, _ *sql.QueryFlags) (sql.Node, transform.TreeIdentity, error) {
	s := session.Of(ctx)
	// GMS runs its rules again on each subquery, by when others have reshaped it.
	if s.Planned {
		return n, transform.SameTree, nil
	}
	s.Planned = true
	t, err := New(ctx, a, false)
	if err == nil {
		n, err = (&pushdown{shared: t.shared}).node(n)
	}
	return n, transform.NewTree, session.WireError(err)
}

type pushdown struct{ *shared }

// fresh returns a translator with builds of its own, and a function that runs them once.
func (p *pushdown) fresh() (*Translator, func() error) {
	own := *p.shared
	own.explanation, own.Builds, own.slots = NoExplanation, nil, make([]slotInfo, exec.Position+1)
	env := session.Of(p.ctx).Env()
	return (&Translator{shared: &own}).Scope(), sync.OnceValue(func() error { return exec.RunBuilds(p.ctx, env, own.Builds) })
}

// node works from the top down, so that each condition is met with its subqueries as they were bound.
func (p *pushdown) node(n sql.Node) (_ sql.Node, err error) {
	switch at := n.(type) {
	case *plan.Into:
		if at.Outfile != "" || at.Dumpfile != "" {
			return nil, tables.ErrServerFiles
		}
	case *plan.ResolvedTable:
		if table := TableOf(at); table != nil && table.Snapshot != nil {
			p.Reads[table.Snapshot.Table]++
		}
	case *plan.SubqueryAlias:
		if table, err := p.derived(at); table != nil || err != nil {
			return table, err
		}
	case *plan.Project:
		var correlated []sql.Expression
		for _, item := range at.Projections {
			if ids := idsOf(item); isCorrelated(item) {
				correlated = append(correlated, p.outerFields(item, &ids)...)
			}
		}
		if correlated != nil {
			child, _ := p.supplying(at.Child, correlated)
			if n, err = at.WithChildren(p.ctx, child); err != nil {
				return nil, err
			}
		}
	case *plan.SetOp:
		if at.Offset != nil && at.Limit != nil { // GMS would skip the rows before it sorts them
			sorted := *at
			sorted.Offset, sorted.Limit = nil, nil
			n = plan.NewLimit(at.Limit, plan.NewOffset(at.Offset, &sorted))
		}
	case *plan.CreateView, *plan.ShowCreateTable, *plan.ShowColumns:
		return n, nil
	case *plan.Filter:
		rest := expression.SplitConjunction(p.ctx, at.Expression)
		if n, err = p.push(at.Child, &rest); err != nil {
			return nil, err
		}
		if len(rest) == 0 {
			return p.node(n)
		}
		n = plan.NewFilter(p.ctx, expression.JoinAnd(rest...), n)
	}
	if holder, ok := n.(sql.Expressioner); ok {
		if exprs, changed, err := mapAll(holder.Expressions(), p.expression); err != nil {
			return nil, err
		} else if changed {
			if n, err = holder.WithExpressions(p.ctx, exprs...); err != nil {
				return nil, err
			}
		}
	}
	children, changed, err := mapAll(n.Children(), p.node)
	if err != nil || !changed {
		return n, err
	}
	return n.WithChildren(p.ctx, children...)
}

// supplying makes the operators of a query pass on the columns that its subqueries
// read, which GMS forgets at a window or a grouping. It also returns those that the query has.
func (p *pushdown) supplying(n sql.Node, wanted []sql.Expression) (_ sql.Node, has []sql.Expression) {
	if _, isTable := n.(plan.TableIdNode); isTable || len(n.Children()) != 1 {
		has, _ = Within(wanted, ColumnsOf(n))
		return n, has
	}
	child, has := p.supplying(n.Children()[0], wanted)
	with := func(items []sql.Expression) []sql.Expression {
		return append(slices.Clip(items), slices.DeleteFunc(slices.Clone(has), func(field sql.Expression) bool {
			return slices.ContainsFunc(items, func(item sql.Expression) bool { return sameColumn(item, field) })
		})...)
	}
	n, _ = n.WithChildren(p.ctx, child) // it has one child
	switch n := n.(type) {
	case *plan.Project:
		n.Projections = with(n.Projections)
	case *plan.Window:
		n.SelectExprs = with(n.SelectExprs)
	case *plan.GroupBy:
		n.SelectDeps = with(n.SelectDeps)
	}
	return n, has
}

// mapAll maps the items of a list, and reports whether any changed.
func mapAll[T any](items []T, f func(T) (T, error)) (mapped []T, changed bool, err error) {
	mapped = slices.Clone(items)
	for i, item := range items {
		if any(item) == nil {
			continue
		}
		if mapped[i], err = f(item); err != nil {
			return nil, false, err
		}
		changed = changed || !reflect.ValueOf(item).Comparable() || any(mapped[i]) != any(item)
	}
	return mapped, changed, nil
}

// push gives each table under a node the conditions that read only that table, and takes those from the list.
func (p *pushdown) push(n sql.Node, conditions *[]sql.Expression) (_ sql.Node, err error) {
	if j, ok := n.(*plan.JoinNode); ok && (j.Op == plan.JoinTypeInner || j.Op == plan.JoinTypeCross || j.Op == plan.JoinTypeLeftOuter) {
		left, right := j.Left(), j.Right()
		if left, err = p.push(left, conditions); err == nil && j.Op != plan.JoinTypeLeftOuter {
			right, err = p.push(right, conditions)
		}
		if err != nil {
			return nil, err
		}
		return j.WithChildren(p.ctx, left, right)
	}
	table := TableOf(n)
	if table == nil || !table.Plain() {
		return n, nil
	}
	t, build := p.fresh()
	r, err := t.Leaf(n)
	if err != nil {
		return nil, err
	}
	var taken, rest []sql.Expression
	for _, c := range *conditions {
		before := len(t.Builds)
		if !idsOf(c).SubsetOf(r.ids) {
			rest = append(rest, c)
		} else if condition, err := t.Condition(c); errors.Is(err, fault.Unsupported) {
			rest, t.Builds = append(rest, c), t.Builds[:before]
		} else if err != nil {
			return nil, err
		} else {
			taken = append(taken, c)
			r.Filter(condition)
		}
	}
	if *conditions = rest; taken == nil {
		return n, nil
	}
	return p.withTable(n, table.With(&tables.Pushed{Plan: r.Plan, Columns: r.Columns, Build: build}), expression.JoinAnd(taken...))
}

func (p *pushdown) withTable(n sql.Node, table sql.Table, condition sql.Expression) (sql.Node, error) {
	if alias, ok := n.(*plan.TableAlias); ok {
		child, err := p.withTable(alias.Child, table, condition)
		if err != nil {
			return nil, err
		}
		return alias.WithChildren(p.ctx, child)
	}
	replaced, err := n.(*plan.ResolvedTable).WithTable(p.ctx, table)
	if err != nil {
		return nil, err
	}
	return replaced.(*plan.ResolvedTable).WithComment("where " + condition.String()), nil
}

func (p *pushdown) expression(e sql.Expression) (_ sql.Expression, err error) {
	switch at := e.(type) {
	case *plan.InSubquery, *expression.InTuple:
		if _, isList := at.(*expression.InTuple); !isList || len(partsOf(at.Children()[0])) > 1 || !isConstant(at.Children()[1]) || hasNull(at) {
			if bridged, err := p.bridge(e); !errors.Is(err, fault.Unsupported) {
				return bridged, err
			}
		}

	case *plan.Subquery:
		query, err := p.node(at.Query)
		return at.WithQuery(query), err
	}
	if e, err = exactComparison(p.ctx, e, p.strict); err != nil {
		return nil, err
	}
	children, changed, err := mapAll(e.Children(), p.expression)
	if err == nil && changed {
		e, err = e.WithChildren(p.ctx, children...)
	}
	if err != nil {
		return nil, err
	}
	// GMS has a negative zero among its decimals, and groups it apart.
	if op, _, _ := operatorOf(e); op == '*' && types.IsDecimal(e.Type(p.ctx)) {
		e = expression.NewPlus(e, expression.NewLiteral(int8(0), types.Int8))
	}
	return e, nil
}

func hasNull(e sql.Expression) bool {
	literal, ok := e.(*expression.Literal)
	return ok && literal.Value() == nil || slices.ContainsFunc(e.Children(), hasNull)
}

// outerFields collects, from an expression and its subqueries, a reference to each of some columns.
func (p *pushdown) outerFields(e sql.Expression, wanted *sql.ColSet) (fields []sql.Expression) {
	switch e := e.(type) {
	case *expression.GetField:
		if wanted.Contains(e.Id()) {
			wanted.Remove(e.Id())
			return []sql.Expression{e}
		}
	case *plan.Subquery:
		transform.InspectExpressions(p.ctx, e.Query, func(_ *sql.Context, inner sql.Expression) bool {
			if inner != nil {
				fields = append(fields, p.outerFields(inner, wanted)...)
			}
			return false
		})
	}
	for _, child := range e.Children() {
		fields = append(fields, p.outerFields(child, wanted)...)
	}
	return fields
}

// bridge returns a function by which GMS has the executor decide a condition, a row at a time.
func (p *pushdown) bridge(e sql.Expression) (sql.Expression, error) {
	t, build := p.fresh()
	wanted := idsOf(e)
	// GMS tells expressions apart by their text.
	f := &tables.Function{Name: "vectorized[" + e.String() + "]", Args: p.outerFields(e, &wanted), Returns: types.Boolean}
	columns := make([]expr.Column, len(f.Args))
	for i, arg := range f.Args {
		field := arg.(*expression.GetField)
		if field.Table() == "" && types.IsDecimal(field.Type(p.ctx)) && value.DeltaType(field.Type(p.ctx)).Scale > 0 {
			return nil, errNoKernel
		}
		columns[i] = t.NewColumn(value.DeltaType(field.Type(p.ctx)))
		t.columns[field.Id()] = meaning{expr: columns[i]}
	}
	condition, err := t.Condition(e)
	f.Run = func(ctx *sql.Context, args []any) (any, error) {
		if err := build(); err != nil {
			return nil, err
		}
		row := expr.NewBatch(1, expr.Memo{}, func(slot expr.Slot) (arrow.Array, error) {
			at := int(slot - columns[0].Slot)
			v, ok := t.FromSQL(ctx, args[at], columns[at].Of)
			if !ok {
				return nil, expr.ErrValue(f.Args[at].String(), columns[at].Of)
			}
			return column.Of(columns[at].Of, v), nil
		})
		truth, err := expr.Truth{Of: condition}.Eval(row, row.All())
		if err != nil {
			return nil, err
		}
		return column.Value(truth, 0), nil
	}
	return f, err
}

// derived returns a table whose rows the executor computes, to stand for a derived table. It returns nil if it cannot.
func (p *pushdown) derived(n *plan.SubqueryAlias) (sql.Node, error) {
	if !n.Correlated.Empty() || n.IsLateral || checkSuited(p.ctx, p.analyzer, n.Child, nil) != nil {
		return nil, nil
	}
	t, build := p.fresh()
	r, err := t.settled(n.Child)
	names := namesOf(n.Schema(p.ctx))
	if errors.Is(err, fault.Unsupported) || err == nil && len(r.Columns) != len(names) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	columns := schema.StructOf()
	for i, c := range r.Columns {
		if columns.Index(names[i]) >= 0 {
			return nil, nil
		}
		columns.Fields = append(columns.Fields, schema.Optional(names[i], c.Type()))
	}
	table := tables.Computed(n.Name(), columns, func(wanted map[expr.Slot]schema.Path) exec.Source {
		renamed := exec.Compute{}
		for slot, path := range wanted {
			renamed[slot] = r.Columns[columns.Index(path[0].Name)]
		}
		return built{build, exec.Plan{Source: r.Plan, Steps: []exec.Step{renamed}}}
	})
	return plan.NewResolvedTable(table, sql.UnresolvedDatabase(""), nil).WithComment("all of the derived table").(plan.TableIdNode).WithId(n.Id()).WithColumns(n.Columns()), nil
}

// built is a plan that runs its builds first.
type built struct {
	build func() error
	plan  exec.Plan
}

func (b built) Parts(ctx context.Context, env *exec.Env) ([]exec.Part, error) {
	if err := b.build(); err != nil {
		return nil, err
	}
	return b.plan.Parts(ctx, env)
}
