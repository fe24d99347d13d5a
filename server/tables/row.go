package tables

import (
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"dredge/lakefmt/schema"
	"dredge/server/dialect"
	"dredge/server/value"
)

// columnFunction stands for a column, given a schema that has only it.
const columnFunction = "dredge_column"

// RowOf spells a FROM that has some columns and is never read. Expressions are
// bound over it for a table that does not exist yet, or that the user may not read.
func RowOf(columns schema.Type) dialect.Text {
	items := make([]string, len(columns.Fields))
	for i, f := range columns.Fields {
		spelled := ast.String(ast.NewStrVal([]byte(schema.StructOf(schema.Optional(f.Name, f.Type.Plain())).JSON())))
		items[i] = columnFunction + "(" + spelled + ") AS " + dialect.QuoteName(f.Name)
	}
	return "(SELECT " + strings.Join(items, ", ") + ") AS `new row`"
}

func newColumn(ctx *sql.Context, args ...sql.Expression) (sql.Expression, error) {
	if len(args) != 1 || len(args[0].Children()) > 0 || !types.IsText(args[0].Type(ctx)) {
		return nil, sql.ErrInvalidArgumentNumber.New(columnFunction, 1, len(args))
	}
	text, err := args[0].Eval(ctx, nil)
	if err != nil {
		return nil, err
	}
	one, err := schema.Parse(value.Text(ctx, text))
	if err != nil || len(one.Fields) != 1 {
		return nil, sql.ErrInvalidArgument.New(columnFunction)
	}
	return &Function{Name: columnFunction, Args: args, Returns: value.SQLType(one.Fields[0].Type), Run: func(*sql.Context, []any) (any, error) { return nil, nil }}, nil
}
