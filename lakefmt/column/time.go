package column

import (
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
)

const secondsPerDay = 86_400

// Midnight is the start of a date, in UTC. A date can lie further off than microseconds reach.
func Midnight(days int64) time.Time { return time.Unix(days*secondsPerDay, 0).UTC() }

// DayOf is the date of an instant, in UTC.
func DayOf(at time.Time) int64 { return FloorDiv(at.Unix(), secondsPerDay) }

// Micros returns an instant as a timestamp, if one reaches that far.
func Micros(at time.Time) (int64, bool) {
	fits := !at.Before(time.UnixMicro(math.MinInt64)) && !at.After(time.UnixMicro(math.MaxInt64))
	return at.UnixMicro(), fits
}

// FormatTime is time.Format for a layout that starts with the year. A year after 9999
// gets a plus sign, as in ISO 8601 and in Spark.
func FormatTime(at time.Time, layout string) string {
	if at.Year() > 9999 {
		return "+" + at.Format(layout)
	}
	return at.Format(layout)
}

var timeLayouts = []string{
	time.DateOnly, time.DateTime, "2006-1-2 15:4:5", "2006-1-2", "2006-1-2 15:4:5Z07:00", "2006-1-2 15:4:5Z07:00:00",
	"2006-1-2 15:4:5Z0700", "2006-1-2 15:4:5Z07", "2006-1-2 15:4", "2006-1-2 15:4Z07:00",
}

// ParseTime reads a date, or a date and time, in ISO 8601's order. A year
// before 0 or after 9999 has a sign.
func ParseTime(text string, zone *time.Location) (time.Time, bool) {
	if strings.HasPrefix(text, "+") || strings.HasPrefix(text, "-") {
		return parseSignedYear(text, zone)
	}
	text = strings.Replace(text, "T", " ", 1)
	for _, layout := range timeLayouts {
		if at, err := time.ParseInLocation(layout, text, zone); err == nil {
			return at, true
		}
	}
	return time.Time{}, false
}

var signedYear = regexp.MustCompile(`^([+-]\d{4,7})(-.*)$`)

// parseSignedYear has Go parse a year of four digits that has the same days: the calendar repeats every 400 years.
func parseSignedYear(text string, zone *time.Location) (time.Time, bool) {
	parts := signedYear.FindStringSubmatch(text)
	if parts == nil {
		return time.Time{}, false
	}
	year, _ := strconv.Atoi(parts[1]) // it is a few digits
	standIn := 2400 + year%400
	at, ok := ParseTime(strconv.Itoa(standIn)+parts[2], zone)
	return at.AddDate(year-standIn, 0, 0), ok
}

// InstantOf returns the instant at which a zone's clocks show a time, both in microseconds.
// As in Spark, a time that they skip or show twice goes by the offset before the change.
func InstantOf(clock int64, zone *time.Location) int64 {
	offsetAt := func(instant int64) int64 {
		_, seconds := time.UnixMicro(instant).In(zone).Zone()
		return int64(seconds) * 1e6
	}
	before, after := offsetAt(clock-MicrosPerDay), offsetAt(clock+MicrosPerDay)
	if offsetAt(clock-before) != before && offsetAt(clock-after) == after {
		return clock - after
	}
	return clock - before
}
