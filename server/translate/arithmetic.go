package translate

import (
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"

	"dredge/exec/expr"
	"dredge/lakefmt/column"
	"dredge/lakefmt/schema"
)

// MySQL shows a quotient with four more places than its dividend, and keeps
// its digits in groups of nine for the arithmetic around it.
const (
	divisionPlaces = 4
	digitGroup     = 9
	maxScale       = 30
)

// A number is a part of a calculation, and how many places it would be shown with.
type number struct {
	expr.Expr
	places int32
}

// arithmetic translates a tree of + - * / and %.
func (t *Translator) arithmetic(e sql.Expression) (expr.Expr, error) {
	n, err := t.number(e)
	if err != nil {
		return nil, err
	}
	if of := n.Type(); of.Kind == schema.Decimal && n.places != of.Scale {
		return expr.CastTo(n.Expr, decimalWith(of.Precision-of.Scale+1, n.places), "a calculation")
	}
	return n.Expr, nil
}

func decimalWith(digits, places int32) schema.Type {
	return schema.DecimalOf(max(1, min(digits+places, schema.MaxPrecision)), places)
}

func operatorOf(e sql.Expression) (op byte, left, right sql.Expression) {
	switch e := e.(type) {
	case *expression.Arithmetic:
		return e.Op[0], e.LeftChild, e.RightChild
	case *expression.Div:
		return '/', e.LeftChild, e.RightChild
	case *expression.Mod:
		return '%', e.LeftChild, e.RightChild

	}
	return 0, nil, nil
}

func (t *Translator) number(e sql.Expression) (number, error) {
	op, left, right := operatorOf(e)
	if op == 0 || t.groupedAs(e) != nil {
		v, err := t.argument(e)
		if err == nil && !isNumeric(v.Type().Kind) {
			err = errNoKernel
		}
		if err != nil {
			return number{}, err
		}
		return number{v, v.Type().Scale}, nil
	}
	l, err := t.number(left)
	if err != nil {
		return number{}, err
	}
	r, err := t.number(right)
	if err != nil {
		return number{}, err
	}
	n := number{}
	a, lKind, rKind := expr.Arithmetic{Op: op, Left: l.Expr, Right: r.Expr, Strict: t.storing}, l.Type().Kind, r.Type().Kind
	switch {
	case lKind < schema.Decimal && rKind < schema.Decimal && op != '/':
		a.Of = schema.Of(schema.Long)
	case op == '%':
		return n, errNoKernel
	case lKind.IsFloat() || rKind.IsFloat():
		a.Of = schema.Of(schema.Double)
		err = alike(&a, a.Of)
	default:
		n.places, err = typeDecimal(&a, l, r)
	}
	if n.Expr = a; err == nil && isConstant(e) {
		n.Expr, err = folded(a)
	}
	return n, err
}

func alike(a *expr.Arithmetic, to schema.Type) (err error) {
	if a.Left, err = expr.CastTo(a.Left, to, "a calculation"); err == nil {
		a.Right, err = expr.CastTo(a.Right, to, "a calculation")
	}
	return err
}

// digitsOf is the decimal type that holds an exact number's values.
func digitsOf(t schema.Type) schema.Type {
	if t.Kind == schema.Boolean {
		return schema.DecimalOf(1, 0)
	}
	return t.Digits()
}

// typeDecimal gives an operation on exact numbers its type, and returns the places that it is shown with.
func typeDecimal(a *expr.Arithmetic, l, r number) (places int32, err error) {
	x, y := digitsOf(l.Type()), digitsOf(r.Type())
	xDigits, yDigits := x.Precision-x.Scale, y.Precision-y.Scale
	groups := func(places int32) int32 { return (places + digitGroup - 1) / digitGroup * digitGroup }
	switch a.Op {
	case '*':
		a.Of, places = decimalWith(xDigits+yDigits, x.Scale+y.Scale), l.places+r.places
	case '/':
		kept := groups(x.Scale) + groups(y.Scale)
		a.Of, places = decimalWith(xDigits+y.Scale, groups(kept+max(0, divisionPlaces-(kept-x.Scale-y.Scale)))), l.places+divisionPlaces
	default:
		a.Of, places = decimalWith(max(xDigits, yDigits)+1, max(x.Scale, y.Scale)), max(l.places, r.places)
		if x.Scale != a.Of.Scale {
			a.Left, err = expr.CastTo(a.Left, decimalWith(xDigits, a.Of.Scale), "a calculation")
		} else if y.Scale != a.Of.Scale {
			a.Right, err = expr.CastTo(a.Right, decimalWith(yDigits, a.Of.Scale), "a calculation")
		}
	}
	// With more places, too few of the 38 digits are left for the whole part. GMS has 65.
	if max(a.Of.Scale, places) > 2*digitGroup+divisionPlaces {
		return 0, errNoKernel
	}
	return places, err
}

// folded evaluates an expression that reads no column.
func folded(e expr.Expr) (expr.Expr, error) {
	one, err := e.Eval(expr.BatchOf(1), column.All(1))
	if err != nil {
		return nil, err
	}
	return expr.Constant{Value: column.Value(one, 0), Of: e.Type()}, nil
}
