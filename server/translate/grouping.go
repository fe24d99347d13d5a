package translate

import (
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/analyzer"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/transform"
)

// SecondOpinion wraps GMS's rule for ONLY_FULL_GROUP_BY. That goes by names, and
// so refuses some valid queries: GROUP BY year(day) ORDER BY its alias, for one.
func SecondOpinion(rule analyzer.RuleFunc) analyzer.RuleFunc {
	return func(ctx *sql.Context, a *analyzer.Analyzer, n sql.Node, scope *plan.Scope, selector analyzer.RuleSelector, flags *sql.QueryFlags) (sql.Node, transform.TreeIdentity, error) {
		_, _, err := rule(ctx, a, n, scope, selector, flags)
		if err != nil && isWellGrouped(n, nil) {
			err = nil
		}
		return n, transform.SameTree, err
	}
}

// isWellGrouped reports whether each GROUP BY in a plan determines the expressions of its query that are above it.
func isWellGrouped(n sql.Node, above []sql.Expression) bool {
	switch n := n.(type) {
	case *plan.GroupBy:
		from := n.Child
		for _, isTable := from.(plan.TableIdNode); !isTable && len(from.Children()) == 1; _, isTable = from.(plan.TableIdNode) {
			from = from.Children()[0]
		}
		if slices.ContainsFunc(above, func(e sql.Expression) bool { return !isDetermined(e, n.GroupByExprs, ColumnsOf(from)) }) {
			return false
		}
		above = nil
	case *plan.Project:
		isInner := len(above) > 0
		for _, item := range n.Projections {
			if _, passesOn := item.(*expression.GetField); !passesOn || !isInner {
				above = append(above, item)
			}
		}
	case *plan.SubqueryAlias, *plan.SetOp:
		above = nil
	case *plan.Sort, *plan.Having, *plan.Window:
		above = append(above, n.(sql.Expressioner).Expressions()...)
	}
	return !slices.ContainsFunc(n.Children(), func(child sql.Node) bool { return !isWellGrouped(child, slices.Clip(above)) })
}

// isDetermined reports whether an expression reads some columns only through keys and aggregates.
func isDetermined(e sql.Expression, keys []sql.Expression, columns sql.ColSet) bool {
	isKey := slices.ContainsFunc(keys, func(key sql.Expression) bool {
		if alias, ok := key.(*expression.Alias); ok {
			key = alias.Child
		}
		return identity(key) == identity(e)
	})
	if _, isAggregate := e.(sql.Aggregation); isAggregate || isKey || !idsOf(e).Intersects(columns) {
		return true
	}
	return len(e.Children()) > 0 && !slices.ContainsFunc(e.Children(), func(child sql.Expression) bool { return !isDetermined(child, keys, columns) })
}
