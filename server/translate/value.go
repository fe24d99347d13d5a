package translate

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/transform"

	"dredge/exec"
	"dredge/exec/expr"
	"dredge/internal/fault"
	"dredge/lakefmt/column"
	"dredge/lakefmt/schema"
	"dredge/server/session"
	"dredge/server/tables"
	"dredge/server/value"
)

// Value translates an expression to one of its own type.
func (t *Translator) Value(e sql.Expression) (expr.Expr, error) {
	if native, err := t.native(e); native != nil || err != nil {
		return native, err
	}
	if !t.strict && !isFaithful(e.Type(t.ctx)) {
		return nil, errNoKernel
	}
	return t.call(e, value.DeltaType(e.Type(t.ctx)), "an expression")
}

// isExact reports whether an expression's translation has lost nothing of what GMS means by it.
func (t *Translator) isExact(e sql.Expression, translated expr.Expr) bool {
	_, isCall := translated.(*expr.Call)
	return isFaithful(e.Type(t.ctx)) || !isCall && (!isConstant(e) || isNumeric(translated.Type().Kind))
}

// ValueAs translates an expression to be stored as a type. name says, for errors, in what.
func (t *Translator) ValueAs(e sql.Expression, to schema.Type, name string) (expr.Expr, error) {
	if text, ok := stringLiteral(e); ok && to.Kind == schema.Binary {
		return expr.Constant{Value: t.StringFor(text, to), Of: to}, nil
	}
	defer t.setStoring(t.strict && !t.apart)()
	native, err := t.native(e)
	switch {
	case err != nil:
		return nil, err
	case native == nil:
		// GMS's own type for it may have too few decimal places.
		return t.call(e, to, name)
	}
	return t.Cast(native, to, name)
}

func (t *Translator) setStoring(storing bool) (restore func()) {
	before := t.storing
	t.storing = storing
	return func() { t.storing = before }
}

// Constant evaluates, as a value of a type, an expression that reads no column.
func (t *Translator) Constant(e sql.Expression, to schema.Type, name string) (any, error) {
	before := len(t.Builds)
	v, err := t.ValueAs(e, to, name)
	if err == nil {
		err = t.runBuildsSince(before)
	}
	if err != nil {
		return nil, err
	}
	if c, ok := v.(expr.Constant); ok {
		return c.Value, nil
	}
	one, err := v.Eval(expr.BatchOf(1), column.All(1))
	if err != nil {
		return nil, err
	}
	return column.Value(one, 0), nil
}

// runBuildsSince runs at once the builds that were added after some.
func (t *Translator) runBuildsSince(before int) error {
	builds := t.Builds[before:]
	t.Builds = t.Builds[:before:before]
	return exec.RunBuilds(t.ctx, session.Of(t.ctx).Env(), builds)
}

// native translates what needs no call to GMS for each row. For the rest it returns nil.
func (t *Translator) native(e sql.Expression) (expr.Expr, error) {
	if reference, err := t.reference(e); reference != nil || err != nil {
		return reference, cmp.Or(err, t.Use(reference))
	}
	switch e := e.(type) {
	case *expression.Alias:
		return t.native(e.Child)
	case *plan.Subquery:
		return t.scalarSubquery(e)
	case sql.WindowAdaptableExpression:
		return nil, errOperator(e)
	}
	if isCondition(e) {
		p, err := t.Condition(e)
		return expr.Truth{Of: p}, err
	}
	if op, _, _ := operatorOf(e); op != 0 || !isConstant(e) {
		if translated, err := t.kernel(e); !errors.Is(err, errNoKernel) {
			return translated, err
		} else if !isConstant(e) {
			return nil, nil
		}
	}
	c, err := t.constant(e)
	if err == nil && !t.strict && !t.isExact(e, c) {
		err = errNoKernel
	}
	return c, err
}

// reference translates a column or a struct field of a scanned one. For anything else it returns nil.
func (t *Translator) reference(e sql.Expression) (expr.Expr, error) {
	if field, ok := e.(*expression.GetField); ok {
		return t.resolve(field)
	}
	if key := t.groupedAs(e); key != nil {
		return key, nil
	}
	parent, at, ok := tables.FieldOf(t.ctx, e)
	if !ok {
		return nil, nil
	}
	whole, err := t.reference(parent)
	field, _ := t.structField(whole, at)
	return field, err
}

// volatileFunctions give another value at each call. NOW and its like do not: they are fixed for the statement.
var volatileFunctions = []string{"rand", "uuid", "uuid_short", "random_bytes", "sleep", "sysdate", "get_lock", "release_lock"}

func isVolatile(e sql.Expression) bool {
	if own, ok := e.(*tables.Function); ok && own.Volatile {
		return true
	}
	f, ok := e.(sql.FunctionExpression)
	return ok && slices.Contains(volatileFunctions, strings.ToLower(f.FunctionName())) || slices.ContainsFunc(e.Children(), isVolatile)
}

// ReadsRows reports whether an expression has a column or a subquery in it.
func ReadsRows(e sql.Expression) bool {
	switch e.(type) {
	case *expression.GetField, *plan.Subquery, *plan.ExistsSubquery, sql.WindowAdaptableExpression:
		return true
	}
	return slices.ContainsFunc(e.Children(), ReadsRows)
}

func isConstant(e sql.Expression) bool { return !ReadsRows(e) && !isVolatile(e) }

func (t *Translator) constant(e sql.Expression) (expr.Constant, error) {
	v, err := t.evaluator(e, t.storing)(nil)
	if err != nil {
		return expr.Constant{}, err
	}
	natural, of, err := value.Natural(t.ctx, v)
	// A value alone does not tell a date from a time, or how wide an integer is meant to be.
	declared := value.DeltaType(e.Type(t.ctx))
	if of.Kind == schema.Long && declared.Kind.IsInteger() {
		declared.Kind = max(declared.Kind, schema.Integer)
	} else if of.Kind != schema.Void && !(of.Kind.IsTime() && declared.Kind.IsTime()) && !(of.Kind == schema.Binary && declared.Kind == schema.String) {
		declared = of
	}
	if typed, ok := t.Convert(natural, of, declared); ok {
		return expr.Constant{Value: typed, Of: declared}, err
	}
	return expr.Constant{Value: natural, Of: of}, err
}

// Cast converts an expression to a type, reading clock times in the session's zone.
func (t *Translator) Cast(e expr.Expr, to schema.Type, name string) (expr.Expr, error) {
	from := e.Type()
	if t.Zone == time.UTC || (from.Kind == schema.Timestamp) == (to.Kind == schema.Timestamp) || !column.Convertible(from, to) {
		return expr.CastTo(e, to, name)
	}
	convert := func(args []any) (any, error) {
		if v, ok := t.Convert(args[0], from, to); ok {
			return v, nil
		}
		return nil, expr.ErrValue(name, to)
	}
	if c, ok := e.(expr.Constant); ok {
		v, err := convert([]any{c.Value})
		return expr.Constant{Value: v, Of: to}, err
	}
	return &expr.Call{Args: []expr.Expr{e}, Returns: to, Func: convert}, nil
}

// call makes a function of an expression. Its columns, subqueries and INs become the arguments.
func (t *Translator) call(e sql.Expression, returns schema.Type, name string) (expr.Expr, error) {
	c := &expr.Call{Returns: returns, Volatile: isVolatile(e)}
	body, err := t.extractArguments(e, c, true)
	if err != nil {
		return nil, err
	}
	t.define(c, body, func(v any) (any, error) {
		if converted, ok := t.FromSQL(t.ctx, v, returns); ok {
			return converted, nil
		}
		return nil, expr.ErrValue(name, returns)
	})
	return c, nil
}

// spelled is a call whose values are the bytes that GMS would send for them. It also returns their type.
func (t *Translator) spelled(e sql.Expression) (expr.Expr, sql.Type, error) {
	c := &expr.Call{Returns: schema.Of(schema.Binary)}
	body, err := t.extractArguments(e, c, true)
	if err != nil {
		return nil, nil, err
	}
	of := body.Type(t.ctx)
	t.define(c, body, func(v any) (any, error) {
		if v == nil {
			return nil, nil
		}
		text, err := of.SQL(t.ctx, nil, v)
		if text.IsNull() {
			return nil, err
		}
		return text.ToString(), err
	})
	if len(c.Args) == 0 {
		constant, err := folded(c)
		return constant, of, err
	}
	return c, of, nil
}

// define has a call evaluate an expression of its arguments, and convert the value.
func (t *Translator) define(c *expr.Call, body sql.Expression, convert func(any) (any, error)) {
	argTypes := make([]schema.Type, len(c.Args))
	for i, arg := range c.Args {
		argTypes[i] = arg.Type()
	}
	// GMS's expressions cache things, so each worker gets a copy of its own.
	storing := t.storing
	evaluators := sync.Pool{New: func() any {
		own, err := transform.Clone(t.ctx, body)
		if err != nil {
			panic(err) // extractArguments has just rebuilt the same tree
		}
		return t.evaluator(own, storing)
	}}
	c.Func = func(args []any) (any, error) {
		for i, arg := range args {
			args[i] = t.ToSQL(arg, argTypes[i])
		}
		evaluate := evaluators.Get()
		defer evaluators.Put(evaluate)
		v, err := evaluate.(func(sql.Row) (any, error))(args)
		if err != nil {
			return nil, err
		}
		return convert(v)
	}
}

func (t *Translator) extractArguments(e sql.Expression, c *expr.Call, isRoot bool) (sql.Expression, error) {
	e = t.withoutAlias(e)
	arg, err := t.reference(e)
	switch e.(type) {
	case sql.WindowAdaptableExpression:
		return nil, errOperator(e)
	case *plan.Subquery, *plan.ExistsSubquery, *plan.InSubquery, *expression.InTuple:
		if _, isValue := e.(*plan.Subquery); isValue || !isRoot {
			arg, err = t.native(e)
		}
	}
	if err != nil {
		return nil, err
	}
	if arg != nil {
		if err := t.Use(arg); err != nil {
			return nil, err
		}
		slot, isColumn := arg.(expr.Column)
		at := slices.IndexFunc(c.Args, func(known expr.Expr) bool { k, ok := known.(expr.Column); return ok && isColumn && k.Slot == slot.Slot })
		if at < 0 {
			at, c.Args = len(c.Args), append(c.Args, arg)
		}
		return expression.NewGetField(at, value.SQLType(arg.Type()), e.String(), true), nil
	}
	if e, err = exactComparison(t.ctx, e, t.strict); err != nil || len(e.Children()) == 0 {
		return e, err
	}
	children := slices.Clone(e.Children())
	for i, child := range children {
		if children[i], err = t.extractArguments(child, c, false); err != nil {
			return nil, err
		}
	}
	return e.WithChildren(t.ctx, children...)
}

// strictSession notes the warnings that are errors in a statement that changes data.
type strictSession struct {
	*session.Session
	// truncated says that a string was cut short to make a number.
	truncated, dividedByZero bool
}

const errTruncatedValue, errDivisionByZero = 1292, 1365

func (s *strictSession) Warn(w *sql.Warning) {
	s.truncated = s.truncated || w.Code == errTruncatedValue
	s.dividedByZero = s.dividedByZero || w.Code == errDivisionByZero
}

// evaluator returns a function, for one goroutine, that evaluates an expression in GMS.
func (t *Translator) evaluator(e sql.Expression, storing bool) func(sql.Row) (any, error) {
	if !t.strict {
		return func(row sql.Row) (any, error) { return e.Eval(t.ctx, row) }
	}
	watched, ctx := &strictSession{Session: session.Of(t.ctx)}, t.ctx.WithContext(t.ctx.Context)
	ctx.Session = watched
	return func(row sql.Row) (any, error) {
		watched.truncated, watched.dividedByZero = false, false
		v, err := e.Eval(ctx, row)
		if watched.dividedByZero && storing {
			return nil, expr.ErrDivisionByZero
		}
		if watched.truncated {
			return nil, fault.Value.New("a string that is not a valid number or time was used as one")
		}
		return v, err
	}
}
