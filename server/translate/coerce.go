package translate

import (
	"errors"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/types"

	"dredge/exec/expr"
	"dredge/internal/fault"
	"dredge/lakefmt/column"
	"dredge/lakefmt/schema"
	"dredge/server/value"
)

// errNoKernel says that GMS must compute something.
var errNoKernel = fault.Unsupported.New("the executor has no kernel for these types here; in a join, IN or EXISTS, CAST one side to the other's type")

// operand translates one side of a comparison.
func (t *Translator) operand(e sql.Expression) (expr.Expr, error) {
	if _, isTuple := e.(expression.Tuple); isTuple || hasCollation(e) {
		return nil, errNoKernel
	}
	// A quotient is compared with all the places that it has, not with those that it would be shown with.
	if op, _, _ := operatorOf(e); op != 0 {
		if n, err := t.number(e); !errors.Is(err, errNoKernel) {
			return n.Expr, err
		}
	}
	v, err := t.Value(e)
	// GMS's type for a computed decimal does not bound its places.
	if _, isCall := v.(*expr.Call); err == nil && isCall && v.Type().Kind == schema.Decimal && v.Type().Scale > 0 {
		return nil, errNoKernel
	}
	return v, err
}

func hasCollation(e sql.Expression) bool {
	_, is := e.(*expression.CollatedExpression)
	return is || slices.ContainsFunc(e.Children(), hasCollation)
}

// operands translates both sides of a comparison to one type.
func (t *Translator) operands(left, right sql.Expression) (l, r expr.Expr, err error) {
	if l, err = t.operand(left); err != nil {
		return nil, nil, err
	}
	if r, err = t.operand(right); err != nil {
		return nil, nil, err
	}
	return t.coerce(l, r)
}

// coerce gives two expressions one type in which they compare exactly. A
// constant takes the other side's type where it can, so that statistics apply.
func (t *Translator) coerce(l, r expr.Expr) (_, _ expr.Expr, err error) {
	if err := t.checkComparable(l, r); err != nil {
		return nil, nil, err
	}
	l, r = t.alignPadding(l, r)
	if l, err = t.unquote(l, r.Type()); err != nil {
		return nil, nil, err
	}
	if r, err = t.unquote(r, l.Type()); err != nil {
		return nil, nil, err
	}
	common, err := t.commonType(l.Type(), r.Type())
	if t.fits(r, l.Type()) {
		common, err = l.Type(), nil
	} else if t.fits(l, r.Type()) {
		common, err = r.Type(), nil
	}
	if a, b := l.Type(), r.Type(); errors.Is(err, errNoKernel) && a.Kind == schema.Decimal && b.Kind == schema.Decimal && !t.isStored(l) && !t.isStored(r) {
		// A sum's type has all 38 digits, which its values will hardly need.
		common, err = decimalWith(schema.MaxPrecision, max(a.Scale, b.Scale)), nil
	}
	if err != nil {
		return nil, nil, err
	}
	if l, err = t.Cast(l, common, "a comparison"); err != nil {
		return nil, nil, err
	}
	r, err = t.Cast(r, common, "a comparison")
	return l, r, err
}

// isStored reports whether an expression is a table's column that may use all the digits of a decimal.
func (t *Translator) isStored(e expr.Expr) bool {
	c, ok := e.(expr.Column)
	return ok && !t.apart && t.slots[c.Slot].scan != nil && c.Of.Precision > 18
}

func isNumeric(k schema.Kind) bool { return k.IsNumber() || k == schema.Boolean }

// unquote reads a constant string as the number or the time that it is compared with.
func (t *Translator) unquote(e expr.Expr, other schema.Type) (expr.Expr, error) {
	c, _ := e.(expr.Constant)
	text, isText := c.Value.(string)
	if !isText || !isNumeric(other.Kind) && !other.Kind.IsTime() {
		return e, nil
	}
	if text = strings.TrimSpace(text); other.Kind.IsTime() {
		c.Of = schema.Of(max(other.Kind, schema.Timestamp))
		if other.Kind == schema.Date {
			c.Of.Kind = schema.TimestampNTZ
		}
		if at, ok := t.Convert(text, schema.Of(schema.String), c.Of); ok {
			return expr.Constant{Value: at, Of: c.Of}, nil
		}
	} else if c.Value, c.Of = value.Number(text); c.Value != nil {
		return c, nil
	} else if c.Value, isText = column.Parse(other, text); isText { // 'true', 'NaN'
		return expr.Constant{Value: c.Value, Of: other}, nil
	}
	if t.strict {
		return nil, fault.Value.New("a %s is compared with a string that is not a valid one", other)
	}
	return nil, errNoKernel
}

// fits reports whether a constant is exactly a value of a type.
func (t *Translator) fits(e expr.Expr, to schema.Type) bool {
	c, ok := e.(expr.Constant)
	if !ok || to.Kind.IsNested() || to.Kind == schema.Void {
		return false
	}
	if c.Value == nil {
		return true
	}
	if from := c.Of.Kind; !(isNumeric(from) && isNumeric(to.Kind) || from.IsTime() && to.Kind.IsTime() || from.IsBytes() && to.Kind.IsBytes()) {
		return false
	}
	there, ok := t.Convert(c.Value, c.Of, to)
	if !ok || to.Kind == schema.Float && c.Of.Kind == schema.Decimal { // a FLOAT is compared as a DOUBLE
		return false
	}
	back, ok := t.Convert(there, to, c.Of)
	return ok && column.Compare(back, c.Value) == 0
}

func errMismatch(a, b schema.Kind) error {
	return fault.Invalid.New("a statement that changes data cannot compare a %s with a %s; quote the value, or CAST one side", a, b)
}

func (t *Translator) commonType(a, b schema.Type) (schema.Type, error) {
	if a.Kind > b.Kind {
		a, b = b, a
	}
	switch {
	case b.Kind.IsNested():
		return a, errNoKernel
	case b.Kind == schema.Void:
		return schema.Of(schema.Boolean), nil
	case a.Kind == schema.Void, a.Equal(b), a.Kind.IsBytes() && b.Kind.IsBytes(), isNumeric(a.Kind) && b.Kind.IsInteger():
		return b, nil
	case b.Kind.IsFloat():
		return schema.Of(schema.Double), nil
	case b.Kind == schema.Decimal:
		if a = a.Digits(); a.Kind == schema.Boolean {
			a = schema.DecimalOf(1, 0)
		}
		scale, digits := max(a.Scale, b.Scale), max(a.Precision-a.Scale, b.Precision-b.Scale)
		if scale+digits > schema.MaxPrecision {
			return a, errNoKernel
		}
		return schema.DecimalOf(scale+digits, scale), nil
	case a.Kind == schema.Timestamp:
		return a, nil
	case a.Kind.IsTime(), t.strict && a.Kind == schema.String:
		return schema.Of(max(b.Kind, schema.Timestamp)), nil
	case t.strict:
		return a, errMismatch(b.Kind, a.Kind)
	}
	return a, errNoKernel
}

// exactComparison mends a comparison that GMS will make: a quoted number
// compares exactly with an integer or a decimal, where GMS would go through a
// double. If strict, it refuses to compare any other string with a number.
func exactComparison(ctx *sql.Context, e sql.Expression, strict bool) (sql.Expression, error) {
	operands := slices.Clone(e.Children())
	_, isComparison := comparisonOf(e)
	switch e := e.(type) {
	case *expression.Between, *expression.InTuple:
	case *expression.Case:
		if e.Expr == nil {
			return e, nil
		}
		for _, branch := range e.Branches {
			if _, err := exactComparison(ctx, expression.NewEquals(e.Expr, branch.Cond), strict); err != nil {
				return nil, err
			}
		}
		return trimCase(ctx, e), nil
	default:
		if f, ok := e.(sql.FunctionExpression); !isComparison && !(ok && (f.FunctionName() == "nullif" || f.FunctionName() == "field")) {
			return e, nil
		}
	}
	_, isList := e.(*expression.InTuple)
	if isList {
		operands = append(operands[:1], partsOf(operands[1])...)
	}
	_, isFunction := e.(sql.FunctionExpression)
	changed := !isFunction && trimOperands(ctx, operands)
	for i := 1; i < len(operands); i++ {
		for _, pair := range [][2]int{{0, i}, {i, 0}} {
			mended, err := mendOperand(ctx, operands[pair[0]], operands[pair[1]], strict)
			if err != nil {
				return nil, err
			} else if mended != nil {
				operands[pair[0]], changed = mended, true
			}
		}
	}
	switch {
	case !changed:
		return e, nil
	case isList:
		return e.WithChildren(ctx, operands[0], expression.Tuple(operands[1:]))
	}
	return e.WithChildren(ctx, operands...)
}

// mendOperand returns a number to stand for a quoted one, or nil.
func mendOperand(ctx *sql.Context, e, other sql.Expression, strict bool) (sql.Expression, error) {
	if !types.IsText(e.Type(ctx)) || !types.IsNumber(other.Type(ctx)) {
		return nil, nil
	}
	if literal, ok := e.(*expression.Literal); ok {
		if number, of := value.Number(strings.TrimSpace(value.Text(ctx, literal.Value()))); number != nil {
			return expression.NewLiteral(value.Converter{}.ToSQL(number, of), value.SQLType(of)), nil
		}
	}
	if strict {
		return nil, errMismatch(schema.String, value.DeltaType(other.Type(ctx)).Kind)
	}
	return nil, nil
}
