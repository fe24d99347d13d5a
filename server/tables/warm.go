package tables

import (
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"dredge/server/engine"
	"dredge/server/session"
)

// Warm has a query's tables looked up side by side, if they are across a network.
func Warm(ctx *sql.Context, query ast.Statement) {
	s := session.Of(ctx)
	if !s.Engine().Lake().IsRemote() || s.Notes.Replays() {
		return
	}
	var names []engine.Name
	_ = ast.Walk(func(n ast.SQLNode) (bool, error) { // it never fails
		if from, ok := n.(*ast.AliasedTableExpr); ok {
			table, _ := from.Expr.(ast.TableName)
			name := s.Complete(table.DbQualifier.String(), table.Name.String())
			if name.Table != "" && name.Table != "dual" && !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
		return true, nil
	}, query)
	s.Warm(ctx, names)
}
