package parquet

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/parquet-go/parquet-go/format"

	"dredge/lakefmt/column"
	"dredge/lakefmt/schema"
)

// firstGregorianDay is 1582-10-15. From then on, the legacy calendar has the same dates as the Gregorian one.
const firstGregorianDay = -141_427

// FirstSharedInstant is the start of 1900 in UTC. From then on, it has the same timestamps too.
const FirstSharedInstant = -2_208_988_800_000_000

// rebased adds to a leaf's conversion the step from a legacy calendar to the
// Gregorian one. It returns nil if the leaf needs none.
func (c Calendar) rebased(t schema.Type, leaf *node, convert conversion) conversion {
	physical := leaf.Type.V
	isLegacy := c.LegacyTimes
	if physical == format.Int96 {
		isLegacy = c.LegacyInt96
	}
	switch {
	case !isLegacy || t.Legacy:
		return nil
	case physical == format.Int32 && (t.Kind == schema.Date || t.Kind == schema.TimestampNTZ):
		// A date that has been widened is still rebased as a date.
		rebase := eachBelow(firstGregorianDay, func(days int32) int32 { return int32(gregorianDay(int64(days))) })
		return func(stored column.Packed) column.Packed { return convert(rebase(stored)) }
	case physical != format.Int32 && t.Kind == schema.Timestamp && t.Precision == 0:
		rebase := eachBelow(FirstSharedInstant, legacyZoneNamed(c.Zone).gregorianInstant)
		return func(stored column.Packed) column.Packed { return rebase(convert(stored)) }
	}
	return nil
}

// eachBelow changes the values below a limit. Nearly always there are none, and it copies nothing.
func eachBelow[T int32 | int64](limit T, change func(T) T) conversion {
	all := each(func(v T) T {
		if v < limit {
			return change(v)
		}
		return v
	})
	return func(values column.Packed) column.Packed {
		numbers := column.Recast[T](values.Data)
		if len(numbers) == 0 || slices.Min(numbers) >= limit {
			return values
		}
		return all(values)
	}
}

// gregorianDay returns the Gregorian day that has the year, month and day of a legacy one.
// A 29 February that only the Julian calendar has becomes 1 March.
func gregorianDay(days int64) int64 {
	if days >= firstGregorianDay {
		return days
	}
	// Years are counted from 1 March, which puts the leap day last.
	const firstOfMarchInYearZero, daysInFourYears = -719_470, 1461
	since := days - firstOfMarchInYearZero
	year := column.FloorDiv(4*since+3, daysInFourYears)
	dayOfYear := since - column.FloorDiv(year*daysInFourYears, 4)
	return column.DayOf(time.Date(int(year), time.March, 1, 0, 0, 0, 0, time.UTC)) + dayOfYear
}

// A legacyZone is a time zone, and the one offset that Java's old calendar gives it before 1900.
type legacyZone struct {
	location *time.Location
	offset   int64 // in microseconds
}

// gregorianInstant returns the instant at which the zone's clocks showed what the legacy calendar says they did.
func (z legacyZone) gregorianInstant(micros int64) int64 {
	clock := micros + z.offset
	day := column.FloorDiv(clock, column.MicrosPerDay)
	clock += (gregorianDay(day) - day) * column.MicrosPerDay
	return column.InstantOf(clock, z.location)
}

// legacyZones has the zones that were found, by name. There are only some hundreds.
var legacyZones sync.Map

// legacyZoneNamed takes a zone that is missing or unknown for UTC, as a Spark that runs in UTC does.
func legacyZoneNamed(name string) legacyZone {
	if known, ok := legacyZones.Load(name); ok {
		return known.(legacyZone)
	}
	if seconds, isFixed := fixedZone(name); isFixed {
		return legacyZone{time.FixedZone(name, seconds), int64(seconds) * 1e6}
	}
	location, err := time.LoadLocation(name)
	if err != nil || name == "Local" {
		return legacyZone{location: time.UTC}
	}
	// The offset is the zone's standard one when Spark's rebasing was fixed. Summer time only adds to it.
	_, january := time.Date(2020, time.January, 1, 0, 0, 0, 0, location).Zone()
	_, july := time.Date(2020, time.July, 1, 0, 0, 0, 0, location).Zone()
	zone := legacyZone{location, int64(min(january, july)) * 1e6}
	legacyZones.Store(name, zone)
	return zone
}

var fixedZoneName = regexp.MustCompile(`^(?:Z|(?:Etc/)?(?:UTC|GMT)|(?:UTC|GMT)?([+-]\d\d:\d\d))$`)

// fixedZone returns the offset, in seconds, of a zone that has no history.
func fixedZone(name string) (seconds int, ok bool) {
	parts := fixedZoneName.FindStringSubmatch(name)
	if parts == nil {
		return 0, false
	}
	if parts[1] == "" {
		return 0, true
	}
	offset, err := time.ParseDuration(strings.Replace(parts[1], ":", "h", 1) + "m")
	return int(offset.Seconds()), err == nil
}
