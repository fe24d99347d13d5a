package expr

import (
	"github.com/apache/arrow-go/v18/arrow"

	"dredge/lakefmt/column"
	"dredge/lakefmt/schema"
)

// A Column reads a slot.
type Column struct {
	Slot Slot
	Of   schema.Type
}

// Slots implements Node.
func (c Column) Slots(visit func(Slot)) { visit(c.Slot) }

// Type implements Expr.
func (c Column) Type() schema.Type { return c.Of }

// Eval implements Expr.
func (c Column) Eval(b *Batch, rows Rows) (arrow.Array, error) {
	values, err := b.Column(c.Slot)
	if err != nil || len(rows) == b.Len {
		return values, err
	}
	return column.View(values, rows), nil
}

// A Constant is one value for all rows.
type Constant struct {
	Value any
	Of    schema.Type
}

// Slots implements Node.
func (Constant) Slots(func(Slot)) {}

// Type implements Expr.
func (c Constant) Type() schema.Type { return c.Of }

// Eval implements Expr.
func (c Constant) Eval(_ *Batch, rows Rows) (arrow.Array, error) {
	return column.Repeat(column.Of(c.Of, c.Value), len(rows)), nil
}

// A Call is a function that has no kernel. It runs once for each row or, on a
// dictionary, once for each entry.
type Call struct {
	Args    []Expr
	Returns schema.Type
	// Func is called concurrently. It may not keep args.
	Func     func(args []any) (any, error)
	Volatile bool
}

// Slots implements Node.
func (c *Call) Slots(visit func(Slot)) {
	if VisitAll(c.Args, visit); c.Volatile {
		visit(volatile)
	}
}

// Type implements Expr.
func (c *Call) Type() schema.Type { return c.Returns }

// Eval implements Expr.
func (c *Call) Eval(b *Batch, rows Rows) (arrow.Array, error) {
	args, err := EvalAll(c.Args, b, rows)
	if err != nil {
		return nil, err
	}
	if len(args) == 1 && !c.Volatile && !c.Returns.Kind.IsNested() && c.Returns.Kind != schema.Void {
		if indexes, result, ok := perEntry(b, c, args[0], len(rows), func(entries arrow.Array) (arrow.Array, error) {
			return c.run([]arrow.Array{entries}, entries.Len())
		}); ok {
			return column.NewDictionary(indexes, result), nil
		}
	}
	return c.run(args, len(rows))
}

func (c *Call) run(args []arrow.Array, n int) (arrow.Array, error) {
	out, row := column.NewBuilder(column.ArrowType(c.Returns)), make([]any, len(args))
	for i := range n {
		for a, values := range args {
			row[a] = column.Value(values, i)
		}
		value, err := c.Func(row)
		if err != nil {
			return nil, err
		}
		out.Append(value)
	}
	return out.Array(), nil
}

// Truth is a condition as a boolean value.
type Truth struct{ Of Predicate }

// Slots implements Node.
func (t Truth) Slots(visit func(Slot)) { t.Of.Slots(visit) }

// Type implements Expr.
func (Truth) Type() schema.Type { return schema.Of(schema.Boolean) }

// Eval implements Expr.
func (t Truth) Eval(b *Batch, rows Rows) (arrow.Array, error) {
	isTrue, err := t.Of.Select(b, rows, true)
	if err != nil {
		return nil, err
	}
	isFalse, err := t.Of.Select(b, Without(rows, isTrue), false)
	bits, valid := column.NewValidity(len(rows)), column.NewValidity(len(rows))
	for i, row := range rows {
		if len(isTrue) > 0 && isTrue[0] == row {
			isTrue = isTrue[1:]
			bits.Set(i)
			valid.Set(i)
		} else if len(isFalse) > 0 && isFalse[0] == row {
			isFalse = isFalse[1:]
			valid.Set(i)
		}
	}
	return column.NewBools(len(rows), bits, valid), err
}

// RangeOf is what a zone's statistics say about an expression.
func RangeOf(e Expr, z Zone) column.Range {
	switch e := e.(type) {
	case Constant:
		return column.Exactly(e.Value)
	case Column:
		return z.Range(e.Slot)
	case Cast:
		if keepsValues(e) {
			return RangeOf(e.Arg, z)
		}
	}
	return column.Range{}
}

// BloomOf is the Bloom filter test of a zone for an expression, or nil.
func BloomOf(e Expr, z Zone) func(any) bool {
	switch e := e.(type) {
	case Column:
		return z.Bloom(e.Slot)
	case Cast:
		if keepsValues(e) {
			return BloomOf(e.Arg, z)
		}
	}
	return nil
}

// keepsValues reports whether a cast leaves the Go form of each value as it is.
func keepsValues(c Cast) bool {
	from, to := c.Arg.Type().Kind, c.To.Kind
	return from.IsInteger() && to.IsInteger() || from.IsBytes() && to.IsBytes()
}
