package translate

import (
	"errors"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/plan"

	"dredge/exec"
	"dredge/exec/expr"
	"dredge/exec/join"
	"dredge/internal/fault"
	"dredge/lakefmt/schema"
	"dredge/server/value"
)

// comparisonOf returns the operator of a comparison.
func comparisonOf(e sql.Expression) (op expr.Op, ok bool) {
	switch e.(type) {
	case *expression.Equals, *expression.NullSafeEquals:
		op = expr.Equal
	case *expression.LessThan:
		op = expr.Less
	case *expression.LessThanOrEqual:
		op = expr.LessOrEqual
	case *expression.GreaterThan:
		op = expr.Greater
	case *expression.GreaterThanOrEqual:
		op = expr.GreaterOrEqual
	}
	return op, op != 0
}

func isCondition(e sql.Expression) bool {
	switch e.(type) {
	case *expression.And, *expression.Or, *expression.Not, *expression.IsNull, *expression.IsTrue, *expression.Between, *expression.Like,
		*expression.InTuple, *plan.InSubquery, *plan.ExistsSubquery:
		return true
	}
	_, ok := comparisonOf(e)
	return ok
}

// Conditions translates the parts of an AND.
func (t *Translator) Conditions(parts []sql.Expression) (all expr.And, _ error) {
	for _, part := range parts {
		p, err := t.Condition(part)
		if err != nil {
			return nil, err
		}
		all = append(all, p)
	}
	return all, nil
}

// Condition translates an expression that chooses rows.
func (t *Translator) Condition(e sql.Expression) (expr.Predicate, error) {
	// Conditions may be tried in any order, so one of them cannot guard another's division.
	defer t.setStoring(false)()
	if t.hasCollated {
		if err := t.checkCollations(e); err != nil {
			return nil, err
		}
	}
	switch e := e.(type) {
	case *expression.And:
		return t.Conditions(expression.SplitConjunction(t.ctx, e))
	case *expression.Or:
		return t.anyOf(expression.SplitDisjunction(e))
	case *expression.Not:
		p, err := t.Condition(e.Child)
		return expr.Not{Of: p}, err
	case *expression.IsTrue:
		p, err := t.Condition(e.Child)
		return expr.Is{Of: p, Value: strings.HasSuffix(e.String(), expression.IsTrueStr)}, err
	case *expression.IsNull:
		v, err := t.Value(e.Child)
		if errors.Is(err, errNoKernel) {
			return t.inGMS(e)
		}
		return expr.IsNull{Of: v}, err
	case *expression.Like:
		return t.like(e)
	case *expression.Between:
		return t.Conditions([]sql.Expression{expression.NewGreaterThanOrEqual(e.Val, e.Lower), expression.NewLessThanOrEqual(e.Val, e.Upper)})
	case *expression.InTuple:
		return t.inList(partsOf(e.Left()), e.Right().(expression.Tuple))
	case *plan.InSubquery:
		return t.in(partsOf(e.LeftChild), e.RightChild.(*plan.Subquery))
	case *plan.ExistsSubquery:
		return t.existsSubquery(e.Query)
	}
	if op, ok := comparisonOf(e); ok {
		return t.comparison(op, e)
	}
	return t.truthOf(e)
}

func (t *Translator) inGMS(condition sql.Expression) (expr.Predicate, error) {
	v, err := t.call(condition, schema.Of(schema.Boolean), "a condition")
	return expr.Holds{Of: v}, err
}

func (t *Translator) like(e *expression.Like) (expr.Predicate, error) {
	if e.Escape != nil || !isConstant(e.RightChild) || hasCollation(e) {
		return t.inGMS(e)
	}
	sides, err := t.arguments([]sql.Expression{e.LeftChild, e.RightChild})
	if err != nil && !errors.Is(err, errNoKernel) {
		return nil, err
	}
	if err := t.checkComparable(sides...); err != nil {
		return nil, err
	}
	if pattern, _ := sides[1].(expr.Constant); err == nil && sides[0].Type().Kind == schema.String && pattern.Of.Kind == schema.String && pattern.Value != nil {
		return expr.Like(sides[0], pattern.Value.(string))
	}
	return t.inGMS(e)
}

// anyOf turns equalities of one column with constants into a set, as long generated lists have them.
func (t *Translator) anyOf(parts []sql.Expression) (expr.Predicate, error) {
	var constants expression.Tuple
	for _, part := range parts {
		if equals, ok := part.(*expression.Equals); ok && isConstant(equals.Right()) && sameColumn(equals.Left(), parts[0].Children()[0]) {
			constants = append(constants, equals.Right())
		} else {
			break
		}
	}
	if len(constants) == len(parts) {
		return t.inList(parts[0].Children()[:1], constants)
	}
	all, err := t.Conditions(parts)
	return expr.Or(all), err
}

func sameColumn(a, b sql.Expression) bool {
	x, isColumn := a.(*expression.GetField)
	y, isOther := b.(*expression.GetField)
	return isColumn && isOther && x.Id() == y.Id()
}

// truthOf translates a value that is used as a condition.
func (t *Translator) truthOf(e sql.Expression) (expr.Predicate, error) {
	boolean := schema.Of(schema.Boolean)
	if kind := value.DeltaType(e.Type(t.ctx)).Kind; kind != schema.Boolean && kind != schema.Void && !kind.IsNumber() {
		if t.strict {
			return nil, fault.Invalid.New("a condition is a %s, not true or false", kind)
		}
		v, err := t.call(expression.NewNot(expression.NewNot(e)), boolean, "a condition")
		return expr.Holds{Of: v}, err
	}
	v, err := t.ValueAs(e, boolean, "a condition")
	return expr.Holds{Of: v}, err
}

func partsOf(e sql.Expression) []sql.Expression {
	if tuple, ok := e.(expression.Tuple); ok {
		return tuple
	}
	return []sql.Expression{e}
}

func (t *Translator) comparison(op expr.Op, e sql.Expression) (expr.Predicate, error) {
	left, right := partsOf(e.Children()[0]), partsOf(e.Children()[1])
	if len(left) != len(right) {
		return nil, sql.ErrInvalidOperandColumns.New(len(left), len(right))
	}
	if len(left) > 1 && op == expr.Equal {
		parts := make([]sql.Expression, len(left))
		for i := range parts {
			parts[i], _ = e.WithChildren(t.ctx, left[i], right[i]) // it has two children
		}
		return t.Conditions(parts)
	}
	l, r, err := t.operands(e.Children()[0], e.Children()[1])
	if errors.Is(err, errNoKernel) {
		return t.inGMS(e)
	} else if err != nil {
		return nil, err
	}
	if _, isConstant := l.(expr.Constant); isConstant {
		op, l, r = op.Flipped(), r, l
	}
	compare := expr.Compare{Op: op, Left: l, Right: r}
	if _, nullSafe := e.(*expression.NullSafeEquals); nullSafe {
		return expr.Or{expr.Is{Of: compare, Value: true}, expr.And{expr.IsNull{Of: l}, expr.IsNull{Of: r}}}, nil
	}
	return compare, nil
}

// inList makes a key set of a list of constants. Any other list is a run of equalities.
func (t *Translator) inList(left []sql.Expression, list expression.Tuple) (expr.Predicate, error) {
	keys, rows, err := t.listKeys(left, list)
	if errors.Is(err, errNoKernel) {
		equalities := make([]sql.Expression, len(list))
		for i, item := range list {
			equalities[i] = expression.NewEquals(tupleOf(left), item)
		}
		all, err := t.Conditions(equalities)
		return expr.Or(all), err
	} else if err != nil {
		return nil, err
	}
	source, table := exec.Rows{Produce: exec.Produce(rows)}, join.NewKeySet(typesOf(keys))
	build := exec.Build{Table: table}
	for _, key := range keys {
		c := t.NewColumn(key.Type())
		source.Columns, build.Keys = append(source.Columns, c), append(build.Keys, c)
	}
	build.Plan.Source = source
	t.Builds = append(t.Builds, build)
	return join.In{Table: table, Keys: keys}, nil
}

func tupleOf(parts []sql.Expression) sql.Expression {
	if len(parts) == 1 {
		return parts[0]
	}
	return expression.Tuple(parts)
}

// listKeys converts a list to the types of its left side, if every item is exactly a value of those.
func (t *Translator) listKeys(left []sql.Expression, list expression.Tuple) (keys []expr.Expr, rows [][]any, err error) {
	if len(list) == 1 || !isConstant(list) {
		return nil, nil, errNoKernel
	}
	keys = make([]expr.Expr, len(left))
	for i, part := range left {
		if keys[i], err = t.operand(part); err != nil {
			return nil, nil, err
		}
		if kind := keys[i].Type().Kind; kind == schema.Void || kind.IsNested() {
			return nil, nil, errNoKernel
		}
		if isChar(keys[i]) && !t.isStoredChar(keys[i]) {
			return nil, nil, errNoKernel // each equality trims it
		}
	}
	for _, item := range list {
		parts := partsOf(item)
		if len(parts) != len(left) {
			return nil, nil, sql.ErrInvalidOperandColumns.New(len(left), len(parts))
		}
		row := make([]any, len(parts))
		for i, part := range parts {
			r, err := t.operand(part)
			if err == nil {
				_, r, err = t.coerce(keys[i], r)
			}
			if err != nil {
				return nil, nil, err
			}
			c, isConstant := r.(expr.Constant)
			if row[i] = c.Value; !isConstant || !c.Of.Equal(keys[i].Type()) {
				return nil, nil, errNoKernel
			}
		}
		rows = append(rows, row)
	}
	return keys, rows, nil
}

func typesOf(exprs []expr.Expr) []schema.Type {
	types := make([]schema.Type, len(exprs))
	for i, e := range exprs {
		types[i] = e.Type()
	}
	return types
}
