package expr

import (
	"math"
	"math/big"
	"math/bits"

	"github.com/apache/arrow-go/v18/arrow"

	"dredge/internal/fault"
	"dredge/lakefmt/column"
	"dredge/lakefmt/schema"
)

// Arithmetic applies + - * / or % to two longs, two doubles or two decimals.
// A result that does not fit is an error, and a division by zero is NULL unless Strict is set.
//
// Decimals that are added or subtracted have the scale of the result, and a
// product has the sum of its factors' scales. A quotient is cut to its own
// scale, or rounded if Rounds is set.
type Arithmetic struct {
	Op          byte
	Left, Right Expr
	Of          schema.Type
	Rounds      bool
	Strict      bool
}

// ErrDivisionByZero is for a value that would be stored.
var ErrDivisionByZero = fault.DivisionByZero.New("Division by 0")

// Slots implements Node.
func (a Arithmetic) Slots(visit func(Slot)) {
	a.Left.Slots(visit)
	a.Right.Slots(visit)
}

// Type implements Expr.
func (a Arithmetic) Type() schema.Type { return a.Of }

// An operand's mask is zero for a constant, which keeps every row on its one value.
type operand struct {
	values arrow.Array
	valid  column.Validity
	mask   int
}

func operandOf(e Expr, b *Batch, rows Rows) (operand, error) {
	if c, ok := e.(Constant); ok && c.Value != nil {
		return operand{values: column.Of(c.Of, c.Value)}, nil
	}
	values, err := e.Eval(b, rows)
	if err != nil {
		return operand{}, err
	}
	values = column.Flatten(values)
	return operand{values, column.ValidityOf(values), -1}, nil
}

// A calculation is one batch of an Arithmetic. What lies under a NULL is
// computed too, so only a valid row may fail.
type calculation struct {
	Arithmetic
	left, right   operand
	n             int
	valid         column.Validity
	overflowed    bool
	dividedByZero bool
}

func (c *calculation) overflow(row int) { c.overflowed = c.overflowed || c.valid.Valid(row) }

// Eval implements Expr.
func (a Arithmetic) Eval(b *Batch, rows Rows) (result arrow.Array, err error) {
	c := &calculation{Arithmetic: a, n: len(rows)}
	if c.left, err = operandOf(a.Left, b, rows); err != nil {
		return nil, err
	}
	if c.right, err = operandOf(a.Right, b, rows); err != nil {
		return nil, err
	}
	c.valid = column.Both(c.left.valid, c.right.valid)
	switch t := column.ArrowType(a.Of); a.Of.Kind {
	case schema.Long:
		values := c.longs()
		result = column.NewFixed(t, values, c.valid)
	case schema.Double:
		values := c.doubles()
		result = column.NewFixed(t, values, c.valid)
	default:
		values := c.decimals()
		result = column.NewFixed(t, values, c.valid)
	}
	if c.dividedByZero && a.Strict {
		return nil, ErrDivisionByZero
	}
	if c.overflowed {
		return nil, fault.Range.New("the result of %c is out of the range of a %s", a.Op, a.Of.Kind)
	}
	return result, nil
}

// divisors calls divide for each valid row whose divisor is not zero, and makes the others NULL.
func (c *calculation) divisors(isZero func(i int) bool, divide func(row, left, right int)) {
	valid := column.NewValidity(c.n)
	for i := range c.n {
		switch {
		case !c.valid.Valid(i):
		case isZero(i & c.right.mask):
			c.dividedByZero = true
		default:
			valid.Set(i)
			divide(i, i&c.left.mask, i&c.right.mask)
		}
	}
	c.valid = valid
}

func (c *calculation) longs() []int64 {
	out, x, y := make([]int64, c.n), column.Longs(c.left.values), column.Longs(c.right.values)
	if c.Op == '%' {
		c.divisors(func(i int) bool { return y[i] == 0 }, func(row, l, r int) { out[row] = x[l] % y[r] })
		return out
	}
	op, xMask, yMask := c.Op, c.left.mask, c.right.mask
	for i := range out {
		var exact column.Wide
		switch l, r := x[i&xMask], y[i&yMask]; op {
		case '+':
			exact = column.WideOf(l).Plus(column.WideOf(r))
		case '-':
			exact = column.WideOf(l).Plus(column.WideOf(r).Negated())
		default:
			exact = column.Product(l, r)
		}
		if out[i] = int64(exact.Lo); !exact.IsLong() {
			c.overflow(i)
		}
	}
	return out
}

func (c *calculation) doubles() []float64 {
	out, x, y := make([]float64, c.n), column.Doubles(c.left.values), column.Doubles(c.right.values)
	if c.Op == '/' {
		c.divisors(func(i int) bool { return y[i] == 0 }, func(row, l, r int) { out[row] = x[l] / y[r] })
		return out
	}
	for i := range out {
		switch l, r := x[i&c.left.mask], y[i&c.right.mask]; c.Op {
		case '+':
			out[i] = l + r
		case '-':
			out[i] = l - r
		default:
			out[i] = l * r
		}
	}
	return out
}

func (c *calculation) decimals() []column.Wide {
	out, x, y := make([]column.Wide, c.n), column.Wides(c.left.values), column.Wides(c.right.values)
	xMask, yMask := c.left.mask, c.right.mask
	var fits bool
	switch c.Op {
	case '*':
		for i := range out {
			if l, r := x[i&xMask], y[i&yMask]; l.IsLong() && r.IsLong() {
				out[i] = column.Product(int64(l.Lo), int64(r.Lo))
			} else if out[i], fits = column.WideOfBig(new(big.Int).Mul(l.Big(), r.Big())); !fits {
				c.overflow(i)
			}
		}
	case '/':
		shift := c.Of.Scale - c.Left.Type().Scale + c.Right.Type().Scale
		c.divisors(func(i int) bool { return y[i] == column.Wide{} }, func(row, l, r int) {
			if out[row], fits = quotient(x[l], shift, y[r], c.Rounds); !fits {
				c.overflowed = true
			}
		})
	default:
		subtracts := c.Op == '-'
		for i := range out {
			r := y[i&yMask]
			if subtracts {
				r = r.Negated()
			}
			if out[i] = x[i&xMask].Plus(r); !out[i].Fits() {
				c.overflow(i)
			}
		}
	}
	return out
}

// maxLongDigits is the highest power of ten that fits 64 bits.
const maxLongDigits = 18

func tenTo(n int32) int64 { return int64(math.Pow10(int(n))) }

// quotient is x times ten to the shift, over y. It is cut, or rounded half away from zero.
func quotient(x column.Wide, shift int32, y column.Wide, rounds bool) (column.Wide, bool) {
	negative := x.Hi^y.Hi < 0
	if x.Hi < 0 {
		x = x.Negated()
	}
	if y.Hi < 0 {
		y = y.Negated()
	}
	var q column.Wide
	if x.IsLong() && y.IsLong() && shift <= maxLongDigits {
		scaled := column.Product(int64(x.Lo), tenTo(shift))
		lo, rest := bits.Div64(uint64(scaled.Hi)%y.Lo, scaled.Lo, y.Lo)
		q = column.Wide{Lo: lo, Hi: int64(uint64(scaled.Hi) / y.Lo)}.Plus(column.Wide{Lo: uint64(column.Bit(rounds && 2*rest >= y.Lo))})
	} else {
		whole, rest := new(big.Int).QuoRem(new(big.Int).Mul(x.Big(), column.PowerOfTen(shift)), y.Big(), new(big.Int))
		if rounds && rest.Lsh(rest, 1).Cmp(y.Big()) >= 0 {
			whole.Add(whole, big.NewInt(1))
		}
		var fits bool
		if q, fits = column.WideOfBig(whole); !fits {
			return q, false
		}
	}
	if negative {
		q = q.Negated()
	}
	return q, true
}
