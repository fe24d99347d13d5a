package translate

import (
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"dredge/exec/expr"
	"dredge/lakefmt/schema"
)

// kernel translates a function that the executor has a kernel for. For any other it returns nil.
func (t *Translator) kernel(e sql.Expression) (expr.Expr, error) {
	f, ok := e.(sql.FunctionExpression)
	if !ok {
		return nil, nil
	}
	args := f.Children()
	if f.FunctionName() != "sha2" || !isConstant(args[1]) || !types.IsText(args[0].Type(t.ctx)) {
		return nil, nil
	}
	bits, err := t.constant(args[1])
	if err != nil || bits.(expr.Constant).Value != int64(256) {
		return nil, err
	}
	arg, err := t.ValueAs(args[0], schema.Of(schema.Binary), "SHA2")
	return expr.SHA256{Of: arg}, err
}
