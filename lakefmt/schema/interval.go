package schema

import (
	"slices"
	"strings"
)

// The fields of the two families of interval, longest first.
var (
	MonthFields = []string{"year", "month"}
	TimeFields  = []string{"day", "hour", "minute", "second"}
)

// IntervalOf returns the type of a name such as "interval day to second". It is
// the number that files store: an integer of months, or a long of microseconds.
func IntervalOf(name string) (Type, bool) {
	t := Type{Interval: name}
	if !strings.HasPrefix(name, "interval ") || t.IntervalFields() == nil {
		return Type{}, false
	}
	t.Kind = Long
	if slices.Contains(MonthFields, t.IntervalFields()[0]) {
		t.Kind = Integer
	}
	return t, true
}

// IntervalFields lists the fields that an interval is spelled in, or nothing for another type.
func (t Type) IntervalFields() []string {
	first, last, isRange := strings.Cut(strings.TrimPrefix(t.Interval, "interval "), " to ")
	if !isRange {
		last = first
	}
	for _, family := range [][]string{MonthFields, TimeFields} {
		from, to := slices.Index(family, first), slices.Index(family, last)
		if from >= 0 && (from < to || !isRange) {
			return family[from : to+1]
		}
	}
	return nil
}
