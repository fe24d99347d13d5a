package tables

import (
	"cmp"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"dredge/catalog"
	"dredge/server/session"
)

// Warm has a query's tables looked up side by side, if they are across a network.
func Warm(ctx *sql.Context, query ast.Statement) {
	s := session.Of(ctx)
	if !s.Lake.IsRemote() {
		return
	}
	var names []catalog.Name
	_ = ast.Walk(func(n ast.SQLNode) (bool, error) { // it never fails
		if from, ok := n.(*ast.AliasedTableExpr); ok {
			table, _ := from.Expr.(ast.TableName)
			name := catalog.Name{Database: cmp.Or(table.DbQualifier.String(), ctx.GetCurrentDatabase()), Table: table.Name.String()}
			if name.Table != "" && name.Table != "dual" && !slices.Contains(names, name) && s.TempTables[session.TempKey(name.Database, name.Table)] == nil {
				names = append(names, name)
			}
		}
		return true, nil
	}, query)
	if len(names) > 0 && !s.Notes.Replays() {
		s.Txn(ctx).Warm(ctx, names)
	}
}
