package expr

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow/array"

	"dredge/lakefmt/column"
	"dredge/lakefmt/schema"
)

// And is true where all its conditions are. With none it is always true.
type And []Predicate

// Or is true where any of its conditions is. With none it is always false.
type Or []Predicate

// Slots implements Node.
func (a And) Slots(visit func(Slot)) { VisitAll(a, visit) }

// Slots implements Node.
func (o Or) Slots(visit func(Slot)) { VisitAll(o, visit) }

// Select implements Predicate.
func (a And) Select(b *Batch, rows Rows, want bool) (Rows, error) {
	return selectAmong(a, b, rows, want, want)
}

// Select implements Predicate.
func (o Or) Select(b *Batch, rows Rows, want bool) (Rows, error) {
	return selectAmong(o, b, rows, want, !want)
}

// May implements Predicate.
func (a And) May(z Zone, want bool) bool { return mayAmong(a, z, want, want) }

// May implements Predicate.
func (o Or) May(z Zone, want bool) bool { return mayAmong(o, z, want, !want) }

// selectAmong returns the rows in which all the conditions are want, or any
// is. Each condition sees only the rows that those before it left undecided.
func selectAmong(conditions []Predicate, b *Batch, rows Rows, want, all bool) (Rows, error) {
	open, all := rows, all || len(conditions) == 1
	for _, p := range conditions {
		if len(open) == 0 {
			break
		}
		chosen, err := p.Select(b, open, want)
		if err != nil {
			return nil, err
		}
		if all {
			open = chosen
		} else {
			open = Without(open, chosen)
		}
	}
	if all {
		return open, nil
	}
	return Without(rows, open), nil
}

func mayAmong(conditions []Predicate, z Zone, want, all bool) bool {
	return all != slices.ContainsFunc(conditions, func(p Predicate) bool { return p.May(z, want) != all })
}

// Not swaps true and false.
type Not struct{ Of Predicate }

// Slots implements Node.
func (n Not) Slots(visit func(Slot)) { n.Of.Slots(visit) }

// Select implements Predicate.
func (n Not) Select(b *Batch, rows Rows, want bool) (Rows, error) { return n.Of.Select(b, rows, !want) }

// May implements Predicate.
func (n Not) May(z Zone, want bool) bool { return n.Of.May(z, !want) }

// Is is "IS TRUE" or "IS FALSE". It is never NULL.
type Is struct {
	Of    Predicate
	Value bool
}

// Slots implements Node.
func (is Is) Slots(visit func(Slot)) { is.Of.Slots(visit) }

// Select implements Predicate.
func (is Is) Select(b *Batch, rows Rows, want bool) (Rows, error) {
	chosen, err := is.Of.Select(b, rows, is.Value)
	if want || err != nil {
		return chosen, err
	}
	return Without(rows, chosen), nil
}

// May implements Predicate.
func (is Is) May(z Zone, want bool) bool { return !want || is.Of.May(z, is.Value) }

// IsNull is "IS NULL".
type IsNull struct{ Of Expr }

// Slots implements Node.
func (n IsNull) Slots(visit func(Slot)) { n.Of.Slots(visit) }

// Select implements Predicate.
func (n IsNull) Select(b *Batch, rows Rows, want bool) (Rows, error) {
	values, err := n.Of.Eval(b, rows)
	if err != nil {
		return nil, err
	}
	valid, flags := column.Present(values), make([]uint8, len(rows))
	for i := range flags {
		flags[i] = column.Bit(valid.Valid(i) != want)
	}
	return Where(rows, flags), nil
}

// May implements Predicate.
func (n IsNull) May(z Zone, want bool) bool {
	r := RangeOf(n.Of, z)
	return want && !r.NoNulls || !want && !r.AllNull
}

// Holds is a boolean value as a condition.
type Holds struct{ Of Expr }

// Unknown is the condition that is always NULL.
var Unknown Predicate = Holds{Constant{nil, schema.Of(schema.Boolean)}}

// Slots implements Node.
func (h Holds) Slots(visit func(Slot)) { h.Of.Slots(visit) }

// Select implements Predicate.
func (h Holds) Select(b *Batch, rows Rows, want bool) (Rows, error) {
	values, err := h.Of.Eval(b, rows)
	if err != nil {
		return nil, err
	}
	bools, flags := column.Flatten(values).(*array.Boolean), make([]uint8, len(rows))
	for i := range flags {
		flags[i] = column.Bit(bools.IsValid(i) && bools.Value(i) == want)
	}
	return Where(rows, flags), nil
}

// May implements Predicate.
func (h Holds) May(z Zone, want bool) bool { return RangeOf(h.Of, z).MayHold(want) }

// Conjuncts splits a condition at its ANDs.
func Conjuncts(p Predicate) (all []Predicate) {
	and, ok := p.(And)
	if !ok {
		return []Predicate{p}
	}
	for _, part := range and {
		all = append(all, Conjuncts(part)...)
	}
	return all
}
