package tables

import (
	"reflect"
	"strings"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/expression/function/aggregation"
	"github.com/dolthub/go-mysql-server/sql/transform"
	"github.com/dolthub/go-mysql-server/sql/types"
)

// exactSum is SUM of integers and decimals, which GMS adds up as floats.
type exactSum struct{ *aggregation.Sum }

func newSum(ctx *sql.Context, args ...sql.Expression) (sql.Expression, error) {
	if len(args) != 1 {
		return nil, sql.ErrInvalidArgumentNumber.New("sum", 1, len(args))
	}
	if t := args[0].Type(ctx); types.IsInteger(t) || types.IsDecimal(t) {
		return exactSum{aggregation.NewSum(args[0])}, nil
	}
	return aggregation.NewSum(args[0]), nil
}

func (s exactSum) Type(ctx *sql.Context) sql.Type {
	var scale uint8
	if decimal, ok := s.Child.Type(ctx).(sql.DecimalType); ok {
		scale = decimal.Scale()
	}
	return types.MustCreateDecimalType(types.DecimalTypeMaxPrecision, scale)
}

func (exactSum) IsNullable(*sql.Context) bool { return true }

func (s exactSum) WithChildren(ctx *sql.Context, children ...sql.Expression) (sql.Expression, error) {
	sum, err := s.Sum.WithChildren(ctx, children...)
	if err != nil {
		return nil, err
	}
	return exactSum{sum.(*aggregation.Sum)}, nil
}

func (s exactSum) WithId(id sql.ColumnId) sql.IdExpression { //nolint:revive // GMS's name
	return exactSum{s.Sum.WithId(id).(*aggregation.Sum)}
}

func (s exactSum) WithWindow(ctx *sql.Context, window *sql.WindowDefinition) sql.WindowAdaptableExpression {
	return exactSum{s.Sum.WithWindow(ctx, window).(*aggregation.Sum)}
}

func (s exactSum) NewBuffer(ctx *sql.Context) (sql.AggregationBuffer, error) {
	child, err := transform.Clone(ctx, s.Child) // DISTINCT keeps state in it
	return &total{child: child}, err
}

// A total is a running sum and the number of values in it.
type total struct {
	child    sql.Expression
	sum      apd.Decimal
	values   int
	averages bool
}

func (t *total) Update(ctx *sql.Context, row sql.Row) error {
	v, err := t.child.Eval(ctx, row)
	if v == nil || err != nil {
		return err
	}
	addend, ok := v.(*apd.Decimal)
	if whole := reflect.ValueOf(v); whole.CanInt() {
		addend = apd.New(whole.Int(), 0)
	} else if !ok {
		if v, _, err = types.InternalDecimalType.Convert(ctx, v); err != nil {
			return err
		}
		addend = v.(*apd.Decimal)
	}
	t.values++
	_, err = apd.BaseContext.Add(&t.sum, &t.sum, addend)
	return err
}

func (t *total) Eval(*sql.Context) (any, error) {
	if t.values == 0 {
		return nil, nil
	}
	if t.averages {
		places := averagePlaces - min(0, t.sum.Exponent) // GMS's own rounding of a quotient rounds twice
		return sql.DecimalRound(types.DecimalDiv(&t.sum, apd.New(int64(t.values), 0), places+1, true), places)
	}
	return new(apd.Decimal).Set(&t.sum), nil
}

func (t *total) Dispose(ctx *sql.Context) { expression.Dispose(ctx, t.child) }

func (s exactSum) NewWindowFunction(ctx *sql.Context) (sql.WindowFunction, error) {
	framed, err := s.Sum.NewWindowFunction(ctx)
	return &windowSum{WindowFunction: framed, child: s.Child}, err
}

// windowSum takes each frame's sum as the difference of two running totals.
type windowSum struct {
	sql.WindowFunction
	child    sql.Expression
	first    int
	running  []total
	averages bool
}

func (w *windowSum) StartPartition(ctx *sql.Context, partition sql.WindowInterval, rows sql.WindowBuffer) error {
	w.first, w.running = partition.Start, make([]total, partition.End-partition.Start+1)
	for i, row := range rows[partition.Start:partition.End] {
		next := &w.running[i+1]
		next.child, next.values = w.child, w.running[i].values
		next.sum.Set(&w.running[i].sum)
		if err := next.Update(ctx, row); err != nil {
			return err
		}
	}
	return nil
}

func (w *windowSum) Compute(ctx *sql.Context, frame sql.WindowInterval, _ sql.WindowBuffer) (any, error) {
	if frame.End <= frame.Start {
		return nil, nil
	}
	before, after := &w.running[frame.Start-w.first], &w.running[frame.End-w.first]
	within := total{values: after.values - before.values, averages: w.averages}
	if _, err := apd.BaseContext.Sub(&within.sum, &after.sum, &before.sum); err != nil {
		return nil, err
	}
	return within.Eval(ctx)
}

// exactAverage is AVG of integers and decimals. It is a sum, divided as MySQL does.
type exactAverage struct{ exactSum }

func newAverage(ctx *sql.Context, args ...sql.Expression) (sql.Expression, error) {
	sum, err := newSum(ctx, args...)
	if exact, ok := sum.(exactSum); ok {
		return exactAverage{exact}, nil
	} else if err != nil {
		return nil, sql.ErrInvalidArgumentNumber.New("avg", 1, len(args))
	}
	return aggregation.NewAvg(args[0]), nil
}

const averagePlaces = 4

func (exactAverage) FunctionName() string { return "avg" }
func (a exactAverage) String() string     { return "AVG" + strings.TrimPrefix(a.exactSum.String(), "SUM") }

func (a exactAverage) Type(ctx *sql.Context) sql.Type {
	return types.MustCreateDecimalType(types.DecimalTypeMaxPrecision, min(a.exactSum.Type(ctx).(sql.DecimalType).Scale()+averagePlaces, types.DecimalTypeMaxScale))
}

func (a exactAverage) WithChildren(ctx *sql.Context, children ...sql.Expression) (sql.Expression, error) {
	sum, err := a.exactSum.WithChildren(ctx, children...)
	if err != nil {
		return nil, err
	}
	return exactAverage{sum.(exactSum)}, nil
}

func (a exactAverage) WithId(id sql.ColumnId) sql.IdExpression { //nolint:revive // GMS's name
	return exactAverage{a.exactSum.WithId(id).(exactSum)}
}

func (a exactAverage) WithWindow(ctx *sql.Context, window *sql.WindowDefinition) sql.WindowAdaptableExpression {
	return exactAverage{a.exactSum.WithWindow(ctx, window).(exactSum)}
}

func (a exactAverage) NewBuffer(ctx *sql.Context) (sql.AggregationBuffer, error) {
	child, err := transform.Clone(ctx, a.Child)
	return &total{child: child, averages: true}, err
}

func (a exactAverage) NewWindowFunction(ctx *sql.Context) (sql.WindowFunction, error) {
	framed, err := a.Sum.NewWindowFunction(ctx)
	return &windowSum{WindowFunction: framed, child: a.Child, averages: true}, err
}
