package translate

import (
	"bytes"
	"cmp"
	"math"
	"reflect"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/expression/function"
	"github.com/dolthub/go-mysql-server/sql/types"

	"dredge/exec/expr"
	"dredge/lakefmt/column"
	"dredge/lakefmt/schema"
	"dredge/server/dialect"
	"dredge/server/tables"
	"dredge/server/value"
)

// kernel translates an expression that the executor has a kernel for. For any other it fails with errNoKernel.
func (t *Translator) kernel(e sql.Expression) (expr.Expr, error) {
	if op, _, _ := operatorOf(e); op != 0 {
		return t.arithmetic(e)
	}
	switch e := e.(type) {
	case *expression.Case:
		return t.caseOf(e)
	case *expression.Convert:
		return t.convert(e)
	case *tables.Function:
		switch e.Name {
		case dialect.DecimalFunction:
			return t.toDecimal(e)
		case tables.TokenFunction:
			return t.token(e)
		}
	case sql.FunctionExpression:
		if hasCollation(e) || len(e.Children()) == 0 {
			break
		}
		name := strings.ToLower(e.FunctionName())
		for _, family := range []func(string, sql.Expression) (expr.Expr, error){t.conditional, t.ofText, t.ofTime, t.ofNumber} {
			if translated, err := family(name, e); translated != nil || err != nil {
				return translated, err
			}
		}
	}
	return nil, errNoKernel
}

// argument translates a kernel's operand, which must mean the same as it does to GMS.
func (t *Translator) argument(e sql.Expression) (expr.Expr, error) {
	switch e.(type) {
	case *expression.Interval, expression.Tuple, *expression.CollatedExpression:
		return nil, errNoKernel
	}
	v, err := t.Value(e)
	if err == nil && !t.isExact(e, v) {
		return nil, errNoKernel
	}
	return v, err
}

func (t *Translator) arguments(exprs []sql.Expression) (_ []expr.Expr, err error) {
	args := make([]expr.Expr, len(exprs))
	for i := 0; i < len(args) && err == nil; i++ {
		args[i], err = t.argument(exprs[i])
	}
	return args, err
}

// whole returns a constant argument that is an integer.
func (t *Translator) whole(e sql.Expression) (int64, error) {
	if isConstant(e) {
		c, err := t.constant(e)
		if n, ok := c.Value.(int64); err != nil || ok && c.Of.Kind.IsInteger() {
			return n, err
		}
	}
	return 0, errNoKernel
}

// unify gives the alternatives of a CASE or a UNION one type. Kinds that MySQL would turn into text are left to GMS.
func (t *Translator) unify(values []expr.Expr) (_ []expr.Expr, err error) {
	common := schema.Of(schema.Void)
	for _, v := range values {
		switch of := v.Type(); {
		case of.Kind == schema.Void || of.Equal(common):
		case common.Kind == schema.Void:
			common = of
		case of.Kind == schema.Decimal && common.Kind == schema.Decimal:
			common = decimalWith(max(of.Precision-of.Scale, common.Precision-common.Scale), max(of.Scale, common.Scale))
		case isNumeric(of.Kind) && isNumeric(common.Kind), of.Kind.IsTime() && common.Kind.IsTime():
			if common, err = t.commonType(common, of); err != nil {
				return nil, err
			}
		default:
			return nil, errNoKernel
		}
	}
	alike := make([]expr.Expr, len(values))
	for i := 0; i < len(values) && err == nil; i++ {
		alike[i], err = t.Cast(values[i], common, "a CASE or a UNION")
	}
	return alike, err
}

func (t *Translator) caseOf(e *expression.Case) (expr.Expr, error) {
	var conditions, values []sql.Expression
	for _, branch := range e.Branches {
		if conditions, values = append(conditions, branch.Cond), append(values, branch.Value); e.Expr != nil {
			conditions[len(conditions)-1] = expression.NewEquals(e.Expr, branch.Cond)
		}
	}
	if e.Else != nil {
		values = append(values, e.Else)
	}
	return t.branches(conditions, values)
}

// branches takes a last value with no condition for the ELSE.
func (t *Translator) branches(conditions, values []sql.Expression) (expr.Expr, error) {
	if slices.ContainsFunc(conditions, isVolatile) {
		return nil, errNoKernel
	}
	whens, err := t.Conditions(conditions)
	if err != nil {
		return nil, err
	}
	thens, err := t.arguments(values)
	if err == nil {
		thens, err = t.unify(thens)
	}
	if err != nil {
		return nil, err
	}
	c := expr.Case{Of: thens[0].Type()}
	for i, then := range thens {
		c.Branches = append(c.Branches, expr.Branch{When: expr.Optimize(append(whens, expr.And{})[i]), Then: then})
	}
	return c, nil
}

func coalesce(values []expr.Expr) expr.Expr {
	c := expr.Case{Of: values[0].Type()}
	for _, v := range values {
		c.Branches = append(c.Branches, expr.Branch{When: expr.Not{Of: expr.IsNull{Of: v}}, Then: v})
	}
	c.Branches[len(values)-1].When = expr.And{}
	return c
}

func (t *Translator) conditional(name string, e sql.Expression) (expr.Expr, error) {
	args := e.Children()
	switch {
	case name == "if":
		return t.branches(args[:1], args[1:])
	case isVolatile(e):
	case name == "nullif":
		return t.branches([]sql.Expression{expression.NewEquals(args[0], args[1])}, []sql.Expression{expression.NewLiteral(nil, types.Null), args[0]})
	case name == "coalesce" || name == "ifnull":
		values, err := t.arguments(args)
		if err == nil {
			values, err = t.unify(values)
		}
		if err != nil {
			return nil, err
		}
		return coalesce(values), nil
	}
	return nil, nil
}

// convert has the casts that cannot fail, since MySQL's give NULL or clip where ours are errors.
func (t *Translator) convert(e *expression.Convert) (expr.Expr, error) {
	v, err := t.argument(e.Child)
	if err != nil {
		return nil, err
	}
	from, declared := v.Type(), e.Type(t.ctx)
	switch to := value.DeltaType(declared); {
	case to.Kind == schema.Long && declared == types.Int64 && (from.Kind.IsInteger() || from.Kind == schema.Boolean),
		to.Kind == schema.Double && isNumeric(from.Kind),
		to.Kind == schema.Date && from.Kind.IsTime():
		return t.Cast(v, to, "a CAST")
	}
	return nil, errNoKernel
}

func (t *Translator) toDecimal(e *tables.Function) (expr.Expr, error) {
	n, err := t.number(e.Args[0])
	if err != nil || n.Type().Kind.IsFloat() || e.Returns.(sql.DecimalType).Precision() > schema.MaxPrecision {
		return nil, cmp.Or(err, errNoKernel)
	}
	return expr.CastTo(n.Expr, value.DeltaType(e.Returns), "a CAST")
}

func (t *Translator) token(e *tables.Function) (expr.Expr, error) {
	args, err := t.arguments(e.Args)
	if err != nil {
		return nil, err
	}
	key, _ := args[0].(expr.Constant)
	kind, _ := args[1].(expr.Constant)
	if key.Value == nil || kind.Value == nil || args[2].Type().Kind != schema.String {
		return nil, errNoKernel
	}
	return expr.MapText(args[2], tables.Tokenizer(value.Text(t.ctx, key.Value), value.Text(t.ctx, kind.Value))), nil
}

var textMaps = map[string]func(dst, text []byte) []byte{
	"lower": expr.AppendLower, "lcase": expr.AppendLower, "upper": expr.AppendUpper, "ucase": expr.AppendUpper,
	"ltrim": func(dst, text []byte) []byte { return append(dst, bytes.TrimLeft(text, " ")...) },
	"rtrim": func(dst, text []byte) []byte { return append(dst, bytes.TrimRight(text, " ")...) },
}

var textFunctions = []string{"length", "character_length", "concat", "substring", "left", "right", "trim", "sha2"}

func (t *Translator) ofText(name string, e sql.Expression) (expr.Expr, error) {
	if textMaps[name] == nil && !slices.Contains(textFunctions, name) {
		return nil, nil
	}
	args, texts := e.Children(), 1
	if name == "concat" || name == "trim" {
		texts = len(args)
	}
	values, err := t.arguments(args[:texts])
	if err != nil || slices.ContainsFunc(values, func(v expr.Expr) bool { return v.Type().Kind != schema.String }) {
		return nil, cmp.Or(err, errNoKernel)
	}
	numbers := []int64{0, math.MaxInt64}
	for i, arg := range args[texts:] {
		if numbers[i], err = t.whole(arg); err != nil {
			return nil, err
		}
	}
	mapping := textMaps[name]
	switch {
	case name == "length":
		return expr.MeasureText(values[0], func(text []byte) int { return len(text) }), nil
	case name == "character_length":
		return expr.MeasureText(values[0], utf8.RuneCount), nil
	case name == "concat":
		return expr.Concat(values), nil
	case name == "substring":
		mapping = expr.Substring(numbers[0], numbers[1])
	case name == "left":
		mapping = expr.Substring(1, numbers[0])
	case name == "sha2" && numbers[0] == 256:
		mapping = expr.AppendSHA256
	case name == "trim" && e.String() == function.NewTrim(args[0], expression.NewLiteral(" ", types.LongText), "b").String():
		mapping = func(dst, text []byte) []byte { return append(dst, bytes.Trim(text, " ")...) }
	case mapping == nil:
		return nil, errNoKernel
	}
	return expr.MapText(values[0], mapping), nil
}

var timeParts = map[string]func(time.Time) int{
	"year": time.Time.Year, "day": time.Time.Day, "dayofmonth": time.Time.Day, "dayofyear": time.Time.YearDay,
	"hour": time.Time.Hour, "minute": time.Time.Minute, "second": time.Time.Second,
	"month":     func(at time.Time) int { return int(at.Month()) },
	"quarter":   func(at time.Time) int { return (int(at.Month()) + 2) / 3 },
	"dayofweek": func(at time.Time) int { return int(at.Weekday()) + 1 },
	"weekday":   func(at time.Time) int { return (int(at.Weekday()) + 6) % 7 },
}

func dayNumber(at time.Time) int { return int(column.DayOf(at)) }

// clock translates a date or a timestamp to what the session's clock shows.
func (t *Translator) clock(e sql.Expression) (expr.Expr, error) {
	v, err := t.argument(e)
	switch {
	case err != nil || !v.Type().Kind.IsTime():
		return nil, cmp.Or(err, errNoKernel)
	case v.Type().Kind == schema.Timestamp:
		return t.Cast(v, schema.Of(schema.TimestampNTZ), "a time")
	}
	return v, nil
}

func (t *Translator) ofTime(name string, e sql.Expression) (expr.Expr, error) {
	args := e.Children()
	if name == "extract" {
		unit, _ := t.constant(args[0])
		name, _ = unit.Value.(string)
		name, args = strings.ToLower(name), args[1:]
	}
	if timeParts[name] == nil && name != "date" && name != "datediff" {
		return nil, nil
	}
	at, err := t.clock(args[0])
	switch {
	case err != nil:
		return nil, err
	case name == "date":
		return t.Cast(at, schema.Of(schema.Date), "a date")
	case name != "datediff":
		return expr.MapTime(at, schema.Integer, timeParts[name]), nil
	}
	since, err := t.clock(args[1])
	if err != nil {
		return nil, err
	}
	return expr.Arithmetic{Op: '-', Left: expr.MapTime(at, schema.Integer, dayNumber), Right: expr.MapTime(since, schema.Integer, dayNumber), Of: schema.Of(schema.Long)}, nil
}

func (t *Translator) ofNumber(name string, e sql.Expression) (expr.Expr, error) {
	args := slices.DeleteFunc(slices.Clone(e.Children()), func(arg sql.Expression) bool { return arg == nil })
	if name == "abs" && !isVolatile(e) {
		zero := expression.NewLiteral(int8(0), types.Int8)
		if _, err := t.number(args[0]); err != nil {
			return nil, err
		}
		return t.branches([]sql.Expression{expression.NewLessThan(args[0], zero)}, []sql.Expression{expression.NewMinus(zero, args[0]), args[0]})
	} else if name != "round" {
		return nil, nil
	}
	// A quotient is rounded from all the places that it has, not from those that it would be shown with.
	n, err := t.number(args[0])
	var places int64
	if err == nil && len(args) > 1 {
		places, err = t.whole(args[1])
	}
	if err != nil || n.Type().Kind != schema.Decimal || places < 0 {
		return nil, cmp.Or(err, errNoKernel)
	}
	return expr.CastTo(n.Expr, decimalWith(n.Type().Precision-n.Type().Scale+1, int32(min(places, int64(n.places)))), "ROUND")
}

// aggregateName is the name of GMS's type, in lower case. Not every aggregate has a name of its own.
func aggregateName(f sql.Aggregation) string {
	if named, ok := f.(sql.FunctionExpression); ok && slices.Contains([]string{"sum", "avg"}, strings.ToLower(named.FunctionName())) {
		return strings.ToLower(named.FunctionName())
	}
	return strings.ToLower(reflect.Indirect(reflect.ValueOf(f)).Type().Name())
}
