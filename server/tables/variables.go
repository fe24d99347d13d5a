package tables

import (
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"dredge/server/dialect"
	"dredge/server/value"
)

// newVariable is @name := value within a query, as ODBC drivers write it, or a reading of
// @name there. GMS has no such assignment, and would fix a variable's type before it ran.
func newVariable(ctx *sql.Context, args ...sql.Expression) (sql.Expression, error) {
	if len(args) != 1 && len(args) != 2 {
		return nil, sql.ErrInvalidArgumentNumber.New(dialect.VariableFunction, "1 or 2", len(args))
	}
	f := &Function{Name: dialect.VariableFunction, Args: args, Returns: types.LongText, Volatile: true}
	f.Run = func(ctx *sql.Context, args []any) (any, error) {
		name := value.Text(ctx, args[0])
		if len(args) == 2 {
			return args[1], ctx.SetUserVariable(ctx, name, args[1], f.Returns)
		}
		_, v, err := ctx.GetUserVariable(ctx, name)
		if v == nil {
			return nil, err
		}
		return value.Text(ctx, v), err
	}
	if len(args) == 2 {
		f.Returns = args[1].Type(ctx)
	}
	return f, nil
}
