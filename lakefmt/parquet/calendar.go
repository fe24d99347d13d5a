package parquet

import (
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"dredge/lakefmt/column"
	"dredge/lakefmt/schema"
)

// The footer's properties that say how a file counts its dates and timestamps.
const (
	keySparkVersion = "org.apache.spark.version"
	keyLegacyTimes  = "org.apache.spark.legacyDateTime"
	keyLegacyInt96  = "org.apache.spark.legacyINT96"
	keyTimeZone     = "org.apache.spark.timeZone"
	keyUndeclared   = "dredge.calendar.undeclared"
)

// declaringVersion is the first Spark that knows all those keys. Spark heeds them only beside a
// version. Without one it goes by a setting, under which Spark 3 refuses to read an early date.
const declaringVersion = "3.2.0"

// A Calendar is how a file counts early dates and timestamps. The zero Calendar is
// Parquet's own, the Gregorian calendar extended backwards.
//
// Spark 2, and later versions in their LEGACY mode, use Java's old calendar instead.
// It is Julian before 15 October 1582, and knows no zone's history before 1900. So
// the same stored number means another day, or another instant, in such a file.
type Calendar struct {
	// LegacyTimes is for dates and for timestamps of 64 bits, and LegacyInt96 for the others.
	LegacyTimes, LegacyInt96 bool
	// Zone is the writer's time zone, if the calendar is legacy and the file says.
	Zone string
	// Undeclared is set if a Java writer does not say which calendar it used. Such
	// a file is read as Gregorian, but other readers may be set up to know better.
	Undeclared bool
}

// IsLegacy reports whether any values need rebasing to be Gregorian.
func (c Calendar) IsLegacy() bool { return c.LegacyTimes || c.LegacyInt96 }

func (f *File) property(key string) (value string, found bool) {
	at := slices.IndexFunc(f.footer.Properties, func(p property) bool { return p.Key == key })
	if at < 0 {
		return "", false
	}
	return f.footer.Properties[at].Value.V, true
}

// Calendar is the calendar that the footer declares.
func (f *File) Calendar() Calendar {
	version, bySpark := f.property(keySparkVersion)
	if !bySpark {
		_, undeclared := f.property(keyUndeclared)
		return Calendar{Undeclared: undeclared || strings.HasPrefix(f.footer.CreatedBy, "parquet-mr")}
	}
	_, legacyTimes := f.property(keyLegacyTimes)
	_, legacyInt96 := f.property(keyLegacyInt96)
	// Spark too compares its versions as text.
	c := Calendar{LegacyTimes: legacyTimes || version < "3.0.0", LegacyInt96: legacyInt96 || version < "3.1.0"}
	if c.IsLegacy() {
		c.Zone, _ = f.property(keyTimeZone)
	}
	return c
}

// CalendarToKeep is the calendar of a file that takes this one's values as they are
// stored. That is the zero Calendar wherever the statistics show that it makes no difference.
func (f *File) CalendarToKeep() Calendar {
	c := f.Calendar()
	if c == (Calendar{}) || !slices.ContainsFunc(f.leaves, func(leaf *node) bool { return f.mayDependOn(c, leaf) }) {
		return Calendar{}
	}
	return c
}

// mayDependOn reports whether a leaf may hold a value that is early enough for the calendar to matter.
func (f *File) mayDependOn(c Calendar, leaf *node) bool {
	if leaf.Type.V == format.Int96 {
		return c.LegacyInt96 || c.Undeclared // it has no statistics
	}
	t, err := leaf.leafType()
	if err != nil || t.Kind != schema.Date && t.Kind != schema.Timestamp || !c.LegacyTimes && !c.Undeclared {
		return false
	}
	convert, err := conversionTo(t, leaf)
	if err != nil {
		return true
	}
	for group := range f.groups {
		b, trusted := f.chunkBounds(group, leaf)
		if !trusted {
			return true
		}
		if b.empty() {
			continue
		}
		least := column.Packed{Width: leaf.width}
		least.Append(b.min)
		if HasEarlyValue(t, convert(least).Array(column.ArrowType(t), nil)) {
			return true
		}
	}
	return false
}

// properties declares the calendar.
func (c Calendar) properties() []property {
	if c.Undeclared {
		return []property{{Key: keyUndeclared, Value: thrift.New("")}}
	}
	all := []property{{Key: keySparkVersion, Value: thrift.New(declaringVersion)}}
	if c.LegacyTimes {
		all = append(all, property{Key: keyLegacyTimes, Value: thrift.New("")})
	}
	if c.LegacyInt96 {
		all = append(all, property{Key: keyLegacyInt96, Value: thrift.New("")})
	}
	if c.Zone != "" {
		all = append(all, property{Key: keyTimeZone, Value: thrift.New(c.Zone)})
	}
	return all
}

// HasCalendar reports whether a type has values that a calendar applies to.
// Spark has never rebased a timestamp that has no zone.
func HasCalendar(t schema.Type) bool { return t.Contains(schema.Date) || t.Contains(schema.Timestamp) }

// IsEarly reports whether the calendars may disagree on a date or a timestamp, in whichever it is counted.
func IsEarly(kind schema.Kind, value int64) bool {
	switch kind {
	case schema.Date:
		return value < firstGregorianDay
	case schema.Timestamp:
		return value < FirstSharedInstant+column.MicrosPerDay // rebasing can move a value past that instant
	default:
		return false
	}
}

// HasEarlyValue reports whether an array holds a date or a timestamp on which the calendars may disagree.
func HasEarlyValue(t schema.Type, a arrow.Array) bool {
	return HasCalendar(t) && column.AnyLeaf(t, a, hasEarlyValue)
}

func hasEarlyValue(t schema.Type, a arrow.Array) bool {
	if !HasCalendar(t) {
		return false
	}
	for i, value := range column.Longs(a) {
		if IsEarly(t.Kind, value) && a.IsValid(i) {
			return true
		}
	}
	return false
}

// HasUncertainValue reports whether an array that was read under the calendar holds
// a timestamp which Spark may read as another instant. An early one depends on the
// writer's zone, which may be unknown, and on that zone's history, which gets revised.
func (c Calendar) HasUncertainValue(t schema.Type, a arrow.Array) bool {
	if _, isFixed := fixedZone(c.Zone); isFixed || !c.IsLegacy() {
		return false
	}
	return column.AnyLeaf(t, a, func(leaf schema.Type, values arrow.Array) bool {
		return leaf.Kind == schema.Timestamp && hasEarlyValue(leaf, values)
	})
}
