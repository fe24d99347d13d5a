package expr

import (
	"math"

	"github.com/apache/arrow-go/v18/arrow"

	"dredge/internal/fault"
	"dredge/lakefmt/column"
	"dredge/lakefmt/schema"
)

// A Cast converts to another type, and fails on a value that does not fit.
type Cast struct {
	Arg Expr
	To  schema.Type
	// Name says, for errors, what the value is for.
	Name string
}

// CastTo returns e as another type.
func CastTo(e Expr, to schema.Type, name string) (Expr, error) {
	from := e.Type()
	switch {
	case from.Equal(to):
		return e, nil
	case !column.Convertible(from, to):
		return nil, fault.Invalid.New("%s is %s and cannot take a %s", name, to, from)
	}
	if c, ok := e.(Constant); ok {
		if value, ok := column.Convert(c.Value, from, to); ok {
			return Constant{value, to}, nil
		}
	}
	return Cast{e, to, name}, nil
}

// ErrValue is the error for a value that does not fit a type. It never quotes the value.
func ErrValue(name string, t schema.Type) error {
	return fault.Value.New("a value for %s is not a valid %s", name, t)
}

// Slots implements Node.
func (c Cast) Slots(visit func(Slot)) { c.Arg.Slots(visit) }

// Type implements Expr.
func (c Cast) Type() schema.Type { return c.To }

// Eval implements Expr.
func (c Cast) Eval(b *Batch, rows Rows) (arrow.Array, error) {
	values, err := c.Arg.Eval(b, rows)
	if err != nil {
		return nil, err
	}
	values = column.Flatten(values)
	if converted := c.kernel(values); converted != nil {
		return converted, nil
	}
	from, out := c.Arg.Type(), column.NewBuilder(column.ArrowType(c.To))
	for i := range values.Len() {
		value, ok := column.Convert(column.Value(values, i), from, c.To)
		if !ok {
			return nil, ErrValue(c.Name, c.To)
		}
		out.Append(value)
	}
	return out.Array(), nil
}

func mapped[From, To any](values []From, convert func(From) To) []To {
	out := make([]To, len(values))
	for i, v := range values {
		out[i] = convert(v)
	}
	return out
}

// kernel converts the common cases without boxing. For any other, or if a value may not fit, it returns nil.
func (c Cast) kernel(values arrow.Array) arrow.Array {
	from, to, valid := c.Arg.Type().Kind, column.ArrowType(c.To), column.ValidityOf(values)
	isWhole := from == schema.Boolean || from.IsInteger()
	switch k := c.To.Kind; {
	case from.IsBytes() && k.IsBytes(), from > schema.Date && k > schema.Date && from.IsTime() && k.IsTime():
		return column.PackedOf(values).Array(to, valid)
	case isWhole && k == schema.Long:
		return column.NewFixed(to, column.Longs(values), valid)
	case isWhole && k == schema.Double:
		return column.NewFixed(to, mapped(column.Longs(values), func(v int64) float64 { return float64(v) }), valid)
	case from == schema.Float && k == schema.Double:
		return column.NewFixed(to, column.Doubles(values), valid)
	case from == schema.Date && k.IsTime():
		return column.NewFixed(to, mapped(column.Longs(values), func(days int64) int64 { return days * column.MicrosPerDay }), valid)
	case from.IsTime() && k == schema.Date:
		return column.NewFixed(to, mapped(column.Longs(values), func(v int64) int32 { return int32(column.FloorDiv(v, column.MicrosPerDay)) }), valid)
	case (isWhole || from == schema.Decimal) && k == schema.Decimal:
		if rescaled := rescale(column.Wides(values), c.Arg.Type().Scale, c.To); rescaled != nil {
			return column.NewFixed(to, rescaled, valid)
		}
	case from == schema.Decimal && k == schema.Double:
		// One division of exact doubles is rounded correctly.
		unit, exact := math.Pow10(int(c.Arg.Type().Scale)), c.Arg.Type().Scale <= 22
		doubles := mapped(column.Wides(values), func(v column.Wide) float64 {
			exact = exact && v.IsLong() && v.Lo+1<<53 < 1<<54
			return float64(int64(v.Lo)) / unit
		})
		if exact {
			return column.NewFixed(to, doubles, valid)
		}
	}
	return nil
}

func rescale(values []column.Wide, scale int32, to schema.Type) []column.Wide {
	shift := to.Scale - scale
	if shift > maxLongDigits || shift < -maxLongDigits {
		return nil
	}
	out, unit := make([]column.Wide, len(values)), tenTo(max(shift, -shift))
	limit := tenTo(min(to.Precision, maxLongDigits))
	for i, v := range values {
		switch {
		case shift < 0:
			v, _ = quotient(v, 0, column.WideOf(unit), true) // it only gets smaller
		case v.IsLong():
			v = column.Product(int64(v.Lo), unit)
		case shift > 0:
			return nil
		}
		if out[i] = v; (!v.IsLong() || int64(v.Lo) >= limit || int64(v.Lo) <= -limit) && !v.Num().FitsInPrecision(to.Precision) {
			return nil
		}
	}
	return out
}
