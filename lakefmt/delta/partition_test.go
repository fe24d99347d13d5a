package delta_test

import (
	"testing"
	"time"

	"dredge/lakefmt/delta"
	. "dredge/lakefmt/laketest"
	"dredge/lakefmt/schema"
)

func TestPartitionValues(t *testing.T) {
	zone := Must(time.LoadLocation("America/Los_Angeles"))
	for _, c := range []struct{ of, stored, want string }{
		{"date", "+10000-01-01", "+10000-01-01"},
		{"date", "10000-02-29", "+10000-02-29"},
		{"date", "-0004-02-29", "-0004-02-29"},
		{"date", "+10100-02-29", ""},
		{"date", "+9999999-01-01", ""},
		{"timestamp", "+10000-01-01T00:00:00.000000Z", "+10000-01-01T00:00:00.000000Z"},
		{"timestamp", "2024-01-01 00:00:00+01:00", "2023-12-31T23:00:00.000000Z"},
		{"timestamp", "2024-01-01 00:00:00", "2024-01-01T08:00:00.000000Z"},
		{"timestamp", "2024-11-03 01:30:00", "2024-11-03T08:30:00.000000Z"}, // the clocks show it twice
		{"timestamp", "2024-03-10 02:30:00", "2024-03-10T10:30:00.000000Z"}, // they skip it
		{"timestamp", "+300000-01-01 00:00:00", ""},
		{"timestamp_ntz", "2024-01-01 00:00:00", "2024-01-01 00:00:00"},
		{"interval year to month", "INTERVAL '-14' MONTH", "INTERVAL '-1-2' YEAR TO MONTH"},
		{"interval year", "INTERVAL '999999999999' YEAR", ""},
		{"interval year", "INTERVAL '1' DAY", ""},
		{"interval hour to second", "INTERVAL '1 02:03:04.50' DAY TO SECOND", "INTERVAL '26:03:04.5' HOUR TO SECOND"},
		{"interval day", "INTERVAL '9999999999999999999' DAY", ""},
	} {
		f := schema.Optional("p", Must(schema.ParsePrimitive(c.of)))
		add := delta.Add{PartitionValues: delta.PartitionValues{"p": c.stored}}
		value, err := add.PartitionIn(f, zone)
		if got := delta.SpellPartition(f, value); got != c.want || (err != nil) != (c.want == "") {
			t.Errorf("the %s %q reads as %q, %v; want %q", c.of, c.stored, got, err, c.want)
		}
		if kept := add.RespellPartition(f, value, zone); err == nil && kept != c.stored {
			t.Errorf("a rewrite makes %q of %q", kept, c.stored)
		}
	}
}
