package delta

import (
	"math"
	"math/big"
	"strings"

	"github.com/tidwall/gjson"

	"dredge/lakefmt/column"
	"dredge/lakefmt/parquet"
	"dredge/lakefmt/schema"
)

// Stats are the statistics of a data file, as the log has them.
type Stats struct{ json string }

// Statistics returns the file's statistics. Malformed ones say nothing.
func (a *Add) Statistics() Stats {
	if !gjson.Valid(a.Stats) {
		return Stats{}
	}
	return Stats{a.Stats}
}

// Records is the number of rows in the file, hidden ones included.
func (s Stats) Records() (int64, bool) {
	count := gjson.Get(s.json, "numRecords")
	return count.Int(), count.Type == gjson.Number && count.Int() >= 0
}

// HasRecords reports whether the statistics count the file's rows.
func (s Stats) HasRecords() bool {
	_, known := s.Records()
	return known
}

// Rows is the number of the file's rows that are in the table, if the log knows.
func (a *Add) Rows() (int64, bool) {
	records, known := a.Statistics().Records()
	return records - a.Vector.Hides(), known
}

// A StatsKey addresses one column within any file's statistics.
type StatsKey struct {
	t               schema.Type
	min, max, nulls string
	nested          bool
}

// StatsKeyOf prepares the look-up of a column or struct field.
func StatsKeyOf(path schema.Path) StatsKey {
	var key string
	for _, f := range path {
		key += "." + gjson.Escape(f.Stored())
	}
	return StatsKey{path.Last().Type, "minValues" + key, "maxValues" + key, "nullCount" + key, len(path) > 1}
}

// Bounds returns a column's minimum and maximum just as they are spelled.
func (s Stats) Bounds(key StatsKey) (bounds []string) {
	for _, bound := range gjson.GetMany(s.json, key.min, key.max) {
		switch bound.Type {
		case gjson.String:
			bounds = append(bounds, bound.Str)
		case gjson.Number:
			bounds = append(bounds, bound.Raw)
		default:
		}
	}
	return bounds
}

// HasFiniteMax reports whether a float column has a maximum that is a number.
func (s Stats) HasFiniteMax(key StatsKey) bool {
	return gjson.Get(s.json, key.max).Type == gjson.Number
}

// Range returns what the statistics prove about a column. Writers cut and
// round their bounds, so each is widened by as much as any writer loses: a
// file wrongly skipped is a person silently not erased.
func (s Stats) Range(key StatsKey) (r column.Range) {
	if key.t.Kind.IsNested() {
		return r
	}
	lowest := gjson.Get(s.json, key.min)
	if hasBounds(key.t) {
		r.Min, r.Max = widen(key.t, lowest, -1), widen(key.t, gjson.Get(s.json, key.max), 1)
	}
	if latest, ok := r.Max.(int64); ok && r.Min == nil && parquet.IsEarly(key.t.Kind, latest) {
		r.Max = nil // leaving the legacy calendar can lift an earlier value above it
	}
	if r.Min != nil && r.Max != nil && column.Compare(r.Min, r.Max) > 0 {
		return column.Range{}
	}
	if nulls := gjson.Get(s.json, key.nulls); nulls.Type == gjson.Number {
		records, known := s.Records()
		// Writers disagree on whether a NULL struct counts for its fields.
		r.NoNulls = nulls.Int() == 0 && !key.nested && lowest.Type != gjson.Null
		r.AllNull = known && nulls.Int() == records && lowest.Type == gjson.Null
	}
	return r
}

// widen reads a bound and moves it outward: down for a sign of -1, up for 1.
func widen(t schema.Type, bound gjson.Result, sign int64) any {
	text := bound.Raw
	if bound.Type == gjson.String {
		text = bound.Str
	} else if bound.Type != gjson.Number || !t.Kind.IsNumber() {
		return nil
	}
	switch t.Kind {
	case schema.String:
		return widenString(text, sign)
	case schema.Decimal:
		return widenDecimal(t, text, sign)
	case schema.Binary, schema.Boolean:
		return nil
	}
	value, ok := column.Parse(t, text)
	if !ok {
		return nil
	}
	switch v, _ := value.(int64); {
	case t.Kind.IsFloat():
		// NaN is above every number and may be missing from a maximum. A double's
		// minimum may have been spelled when the column was a float.
		if f := value.(float64); sign < 0 && !math.IsNaN(f) && !math.IsInf(f, 0) {
			return f - math.Abs(f)*1e-6 - 1e-44
		}
		return nil
	case t.Kind.IsTime() && text < "1583", t.Kind == schema.Timestamp && v < parquet.FirstSharedInstant:
		return nil // its writer may have used the legacy calendar, or its year has a sign
	case t.Kind == schema.Timestamp && !strings.HasSuffix(text, "Z"):
		return v + sign*61e6 // its zone offset may have lost its seconds
	case t.Kind == schema.Timestamp, t.Kind == schema.TimestampNTZ:
		return v + sign*1000 // cut to milliseconds
	}
	return value
}

// widenString treats every maximum as a prefix: writers cut long strings, and
// pad them with nothing or with a character that is not the largest. U+FFFD
// and "?" also stand for what a writer could not spell.
func widenString(text string, sign int64) string {
	text, _, _ = strings.Cut(text, "\uFFFD")
	if text = strings.TrimRight(text, "?\x7F\U0010FFFF"); sign > 0 {
		return text + "\xFF\xFF"
	}
	return text
}

// widenDecimal allows for a bound that has passed through a double.
func widenDecimal(t schema.Type, text string, sign int64) any {
	exact, ok := column.ParseExact(text)
	if !ok {
		return nil
	}
	margin := new(big.Rat).Mul(new(big.Rat).Abs(exact), big.NewRat(sign, 1<<48))
	value, fits := column.RoundDecimal(exact.Add(exact, margin), t)
	if !fits {
		return nil
	}
	return value
}
