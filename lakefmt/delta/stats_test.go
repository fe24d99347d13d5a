package delta_test

import (
	"fmt"
	"math"
	"testing"

	"dredge/lakefmt/column"
	"dredge/lakefmt/delta"
	. "dredge/lakefmt/laketest"
	"dredge/lakefmt/schema"
)

func TestBoundsThatWritersCutStillHoldTheValue(t *testing.T) {
	for _, c := range []struct{ why, kind, min, max, inside, outside string }{
		{"milliseconds", "timestamp", `"2024-01-01T00:00:00.000Z"`, `"2024-01-01T00:00:00.123Z"`, "2024-01-01 00:00:00.123999", "2024-01-01 00:00:01"},
		{"no zone", "timestamp_ntz", `"2024-01-01T00:00:00.000"`, `"2024-01-01T00:00:00.123"`, "2024-01-01 00:00:00.123999", "2023-12-31 23:59:59"},
		{"an offset's seconds", "timestamp", `"1900-01-01T00:19:32.000+00:19"`, `"1900-01-01T00:19:32.000+00:19"`, "1900-01-01 00:00:00", "1900-01-01 00:05:00"},
		{"a cut string", "string", `"aaaa"`, `"abcd"`, "abcdefgh", "abce"},
		{"padding with DEL", "string", `"a"`, `"abc\u007f"`, "abcé", "abd"},
		{"padding with U+FFFD", "string", `"a"`, `"abc\ufffd"`, "abc😀", "b"},
		{"half a surrogate pair", "string", `"abc?"`, `"abc?"`, "abc😀", "abb"},
		{"a decimal through a double", "decimal(38,0)", `1`, `1.2345678901234567e+30`, "1234567890123456789012345678901", "1234567890200000000000000000000"},
		{"a float spelled short", "float", `0.1`, `0.1`, "0.1", "0.09"},
		{"a wide integer", "long", `9007199254740993`, `9007199254740993`, "9007199254740993", "9007199254740992"},
		{"a null bound", "integer", `1`, `null`, "7", "0"},
		{"a bound of another type", "integer", `"many"`, `5`, "-7", "6"},
		{"a zone's early history", "timestamp", `"1850-01-01T08:00:00.000Z"`, `"2000-01-01T00:00:00.000Z"`, "1850-01-01 07:52:58", "2000-01-02"},
		{"the Julian calendar", "date", `"1500-01-10"`, `"2000-01-01"`, "1500-01-01", "2000-01-02"},
	} {
		f := schema.Optional("c", Must(schema.ParsePrimitive(c.kind)))
		add := delta.Add{Stats: fmt.Sprintf(`{"numRecords":2,"minValues":{"c":%s},"maxValues":{"c":%s},"nullCount":{"c":0}}`, c.min, c.max)}
		r := add.Statistics().Range(delta.StatsKeyOf(schema.Path{f}))
		for text, want := range map[string]bool{c.inside: true, c.outside: false} {
			if value, ok := column.Parse(f.Type, text); !ok || r.MayHold(value) != want {
				t.Errorf("%s: %v may hold %s: want %t", c.why, r, text, want)
			}
		}
	}
}

func TestDoubtfulStatisticsRuleOutNothing(t *testing.T) {
	key := delta.StatsKeyOf(schema.Path{schema.Optional("c", schema.Of(schema.Double))})
	for _, stats := range []string{
		``, `{}`, `{"minValues":{"c":NaN}`, `{"minValues":{"c":"NaN"},"maxValues":{"c":"NaN"}}`, `{"nullCount":{"c":0}}`,
		`{"numRecords":2,"minValues":{"c":0},"maxValues":{"c":0.5},"nullCount":{"c":2}}`,
	} {
		r := (&delta.Add{Stats: stats}).Statistics().Range(key)
		if !r.MayHold(1.0) || !r.MayHold(math.NaN()) {
			t.Errorf("%s gives %v", stats, r)
		}
	}
}
