package column

import (
	"fmt"
	"math/big"
	"regexp"
	"strings"

	"dredge/lakefmt/schema"
)

// intervalUnits gives each field of an interval in months or in microseconds, and what precedes it.
var intervalUnits = map[string]struct {
	size   uint64
	format string
}{
	"year": {12, ""}, "month": {1, "-%d"},
	"day": {MicrosPerDay, ""}, "hour": {3600e6, " %02d"}, "minute": {60e6, ":%02d"}, "second": {1e6, ":%02d"},
}

// FormatInterval spells an interval as a literal, such as INTERVAL '1-6' YEAR TO MONTH.
func FormatInterval(t schema.Type, count int64) string {
	text, rest := "", uint64(count)
	if count < 0 {
		text, rest = "-", -rest
	}
	fields := t.IntervalFields()
	for i, field := range fields {
		unit := intervalUnits[field]
		if i == 0 {
			unit.format = "%d"
		}
		text += fmt.Sprintf(unit.format, rest/unit.size)
		rest %= unit.size
	}
	if rest > 0 && fields[len(fields)-1] == "second" {
		text += strings.TrimRight(fmt.Sprintf(".%06d", rest), "0")
	}
	return fmt.Sprintf("INTERVAL '%s' %s", text, strings.ToUpper(strings.TrimPrefix(t.Interval, "interval ")))
}

var intervalLiteral = regexp.MustCompile(`^interval '([+-]?)(\d{1,19}(?:[-: ]\d{1,2}){0,3}(?:\.\d{1,9})?)' ([a-z ]+)$`)

// ParseInterval is the inverse of FormatInterval. The literal may have other fields of the type's family.
func ParseInterval(t schema.Type, text string) (int64, bool) {
	parts := intervalLiteral.FindStringSubmatch(strings.ToLower(text))
	if parts == nil {
		return 0, false
	}
	spelled, ok := schema.IntervalOf("interval " + parts[3])
	numbers := strings.FieldsFunc(parts[2], func(r rune) bool { return strings.ContainsRune("-: ", r) })
	if !ok || spelled.Kind != t.Kind || len(numbers) != len(spelled.IntervalFields()) {
		return 0, false
	}
	total := new(big.Rat)
	for i, field := range spelled.IntervalFields() {
		number, _ := ParseExact(numbers[i]) // the pattern lets only numbers through
		total.Add(total, number.Mul(number, new(big.Rat).SetUint64(intervalUnits[field].size)))
	}
	if parts[1] == "-" {
		total.Neg(total)
	}
	count, fits := FromExact(total, t)
	return count.(int64), fits
}
