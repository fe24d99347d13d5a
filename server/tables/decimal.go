package tables

import (
	"strconv"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/types"

	"dredge/internal/fault"
	"dredge/server/dialect"
	"dredge/server/session"
)

// newDecimal is CAST(x AS DECIMAL(precision, scale)). GMS's own does not round
// to a scale of zero, and gives 0 for a value that does not fit.
func newDecimal(_ *sql.Context, args ...sql.Expression) (sql.Expression, error) {
	if len(args) != 3 {
		return nil, sql.ErrInvalidArgumentNumber.New(dialect.DecimalFunction, 3, len(args))
	}
	precision, _ := strconv.ParseUint(args[1].String(), 10, 8) // one that is too large is refused below
	scale, _ := strconv.ParseUint(args[2].String(), 10, 8)
	to, err := types.CreateColumnDecimalType(uint8(precision), uint8(scale))
	if err != nil {
		return nil, session.WireError(fault.Invalid.New("%s", err.Error()))
	}
	from := args[0]
	return &Function{Name: dialect.DecimalFunction, Args: args, Returns: to, Run: func(ctx *sql.Context, args []any) (any, error) {
		exact, err := expression.NewConvert(expression.NewLiteral(args[0], from.Type(ctx)), expression.ConvertToDecimal).Eval(ctx, nil)
		if err != nil {
			return nil, err
		}
		rounded, _, err := to.Convert(ctx, exact)
		if err != nil {
			return nil, fault.Invalid.New("a value is out of range for %s", to)
		}
		return rounded, nil
	}}, nil
}
