package delta

import (
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// An interval is the value of a property such as delta.logRetentionDuration.
type interval struct {
	time.Duration
	// isPortable is set if Spark can read it too. Spark has no nanoseconds, and fractions only of seconds.
	isPortable bool
}

var intervalUnits = map[string]time.Duration{
	"week": 7 * 24 * time.Hour, "day": 24 * time.Hour, "hour": time.Hour, "minute": time.Minute,
	"second": time.Second, "millisecond": time.Millisecond, "microsecond": time.Microsecond, "nanosecond": time.Nanosecond,
}

// intervalTerm matches a sign, a number and a unit at the start of some text.
var intervalTerm = regexp.MustCompile(`^\s*([-+]?)\s*(\d+\.?\d*|\.\d+)\s+([a-z]+?)s?(?:\s+|$)`)

// parseInterval reads text such as "interval 1 day -2 hours". Months and years
// have no fixed length, so it takes only none of them.
func parseInterval(text string) (interval, bool) {
	rest := strings.TrimPrefix(strings.ToLower(strings.TrimSpace(text)), "interval ")
	if rest == "" {
		return interval{}, false
	}
	total, isPortable := 0.0, true
	for rest != "" {
		term := intervalTerm.FindStringSubmatch(rest)
		if term == nil {
			return interval{}, false
		}
		rest = rest[len(term[0]):]
		count, err := strconv.ParseFloat(term[1]+term[2], 64)
		unit, isKnown := intervalUnits[term[3]]
		isNoMonths := count == 0 && (term[3] == "month" || term[3] == "year")
		if err != nil || !isKnown && !isNoMonths {
			return interval{}, false
		}
		if unit == time.Nanosecond || unit != time.Second && strings.Contains(term[2], ".") {
			isPortable = false
		}
		total += count * float64(unit)
	}
	return interval{time.Duration(min(total, math.MaxInt64/2)), isPortable}, total >= 0
}
