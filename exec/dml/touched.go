package dml

import (
	"slices"

	"dredge/exec/expr"
)

// Touched returns the rules that an update of some columns has to apply. The others read only values
// that stay as they are. Those may be masked for whoever updates, and an error could quote them.
func (r *Rules) Touched(set Values) *Rules {
	touched := *r
	touched.Generated, touched.Checks = Values{}, nil
	isSet := func(slot expr.Slot) bool { return set[int(slot)] != nil }
	for at, generator := range r.Generated {
		if set[at] != nil || slices.ContainsFunc(expr.SlotsOf(generator), isSet) {
			touched.Generated[at] = generator
		}
	}
	changes := func(slot expr.Slot) bool { return isSet(slot) || touched.Generated[int(slot)] != nil }
	for _, check := range r.Checks {
		if slices.ContainsFunc(expr.SlotsOf(check.Condition), changes) {
			touched.Checks = append(touched.Checks, check)
		}
	}
	return &touched
}

// Reads lists the positions of the columns that the rules' expressions read.
func (r *Rules) Reads() (positions []int) {
	note := func(slot expr.Slot) { positions = append(positions, int(slot)) }
	for _, generator := range r.Generated {
		generator.Slots(note)
	}
	for _, check := range r.Checks {
		check.Condition.Slots(note)
	}
	return positions
}
