package expr

import (
	"bytes"
	"cmp"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/decimal128"

	"dredge/lakefmt/column"
	"dredge/lakefmt/schema"
)

// An Op is a comparison: the set of outcomes that satisfy it.
type Op uint8

// The outcomes, and the comparisons that are more than one.
const (
	Less Op = 1 << iota
	Equal
	Greater

	LessOrEqual    = Less | Equal
	GreaterOrEqual = Greater | Equal
)

func (o Op) negated() Op { return o ^ (Less | Equal | Greater) }

// Flipped is the comparison with its sides swapped.
func (o Op) Flipped() Op { return o&Equal | o&Less<<2 | o&Greater>>2 }

// accepts is 1 if the outcome of a three-way comparison satisfies o.
func (o Op) accepts(order int) uint8 { return uint8(o) >> (order + 1) & 1 }

// Compare compares two expressions of one flat type. Strings compare by bytes.
type Compare struct {
	Op          Op
	Left, Right Expr
}

// Slots implements Node.
func (c Compare) Slots(visit func(Slot)) {
	c.Left.Slots(visit)
	c.Right.Slots(visit)
}

// Select implements Predicate.
func (c Compare) Select(b *Batch, rows Rows, want bool) (Rows, error) {
	op, t := c.Op, c.Left.Type()
	if !want {
		op = op.negated()
	}
	left, err := c.Left.Eval(b, rows)
	if err != nil {
		return nil, err
	}
	// A step of zero stays on a constant's one value.
	var right arrow.Array
	step := 0
	if constant, ok := c.Right.(Constant); ok {
		if right = column.Of(t, constant.Value); constant.Value == nil {
			return nil, nil
		}
	} else if right, err = c.Right.Eval(b, rows); err != nil {
		return nil, err
	} else {
		right, step = column.Flatten(right), 1
	}
	left = column.Flatten(left)
	flags := make([]uint8, len(rows))
	compareAll(flags, op, t.Kind, column.PackedOf(left), column.PackedOf(right), step)
	if valid := column.Both(column.ValidityOf(left), column.ValidityOf(right)); valid != nil {
		for i := range flags {
			flags[i] &= valid[i>>3] >> (i & 7)
		}
	}
	return Where(rows, flags), nil
}

func compareAll(flags []uint8, op Op, kind schema.Kind, left, right column.Packed, step int) {
	switch {
	case kind.IsBytes() && op == Equal:
		for i := range flags {
			flags[i] = column.Bit(bytes.Equal(left.At(i), right.At(i*step)))
		}
	case kind.IsBytes():
		for i := range flags {
			flags[i] = op.accepts(bytes.Compare(left.At(i), right.At(i*step)))
		}
	case kind == schema.Decimal:
		compareBy(flags, op, left, right, step, decimal128.Num.Cmp)
	case kind == schema.Float:
		compareBy(flags, op, left, right, step, compareFloats[float32])
	case kind == schema.Double:
		compareBy(flags, op, left, right, step, compareFloats[float64])
	case left.Width == 1:
		compareInts[int8](flags, op, left, right, step)
	case left.Width == 2:
		compareInts[int16](flags, op, left, right, step)
	case left.Width == 4:
		compareInts[int32](flags, op, left, right, step)
	default:
		compareInts[int64](flags, op, left, right, step)
	}
}

func compareInts[T int8 | int16 | int32 | int64](flags []uint8, op Op, left, right column.Packed, step int) {
	others := column.Recast[T](right.Data)
	for i, v := range column.Recast[T](left.Data) {
		other := others[i*step]
		flags[i] = uint8(op) >> (column.Bit(v >= other) + column.Bit(v > other)) & 1
	}
}

func compareFloats[T float32 | float64](a, b T) int {
	return cmp.Compare(column.FloatRank(float64(a)), column.FloatRank(float64(b)))
}

func compareBy[T any](flags []uint8, op Op, left, right column.Packed, step int, compare func(a, b T) int) {
	others := column.Recast[T](right.Data)
	for i, v := range column.Recast[T](left.Data) {
		flags[i] = op.accepts(compare(v, others[i*step]))
	}
}

// May implements Predicate.
func (c Compare) May(z Zone, want bool) bool {
	op, left, right := c.Op, RangeOf(c.Left, z), RangeOf(c.Right, z)
	if !want {
		op = op.negated()
	}
	if left.AllNull || right.AllNull {
		return false
	}
	// below compares the least of one side with the greatest of the other.
	below := func(least, greatest any) int {
		if least == nil || greatest == nil {
			return -1
		}
		return column.Compare(least, greatest)
	}
	less, greater := below(left.Min, right.Max), below(right.Min, left.Max)
	if op&Less != 0 && less < 0 || op&Greater != 0 && greater < 0 {
		return true
	}
	if op&Equal == 0 || less > 0 || greater > 0 {
		return false
	}
	constant, ok := c.Right.(Constant)
	if !ok {
		return true
	}
	mayHold := BloomOf(c.Left, z)
	return mayHold == nil || mayHold(constant.Value)
}
