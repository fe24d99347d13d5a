package delta

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"dredge/lakefmt/column"
	"dredge/lakefmt/parquet"
	"dredge/lakefmt/schema"
)

const (
	defaultIndexedColumns = 32
	statsStringBytes      = 32

	// ClusteringDomain holds the columns that a table is clustered by.
	ClusteringDomain = "delta.clustering"
)

// IndexedColumns lists the flat columns and struct fields that get statistics.
func (s *Snapshot) IndexedColumns() (indexed []schema.Path) {
	listed, hasList := s.statsColumns()
	clustering, limit, seen := s.ClusteringColumns(), s.Number(PropIndexedColumns, defaultIndexedColumns), int64(0)
	for _, path := range schema.StructOf(s.DataFields()...).Paths() {
		kind, name := path.Last().Type.Kind, path.String()
		if kind == schema.Struct {
			continue
		}
		seen++
		wanted := limit < 0 || seen <= limit
		if hasList {
			wanted = slices.ContainsFunc(listed, func(parts []string) bool { return startsWith(path, parts) })
		}
		if (wanted || slices.ContainsFunc(clustering, func(p schema.Path) bool { return p.String() == name })) && !kind.IsNested() && kind != schema.Void {
			indexed = append(indexed, path)
		}
	}
	return indexed
}

// ClusteringColumns lists the columns that the table is clustered by.
func (s *Snapshot) ClusteringColumns() (columns []schema.Path) {
	domain := s.Domains[ClusteringDomain]
	if domain == nil {
		return nil
	}
	paths := s.Schema.Paths()
	for _, parts := range gjson.Get(domain.Configuration, "clusteringColumns").Array() {
		for _, path := range paths {
			if slices.EqualFunc(path, parts.Array(), func(f schema.Field, part gjson.Result) bool { return f.Stored() == part.Str }) {
				columns = append(columns, path)
			}
		}
	}
	return columns
}

// Measure spells the statistics of a data file, given IndexedColumns. If the
// file holds only rows of one whose statistics are known, pass those as source.
func (s *Snapshot) Measure(f *parquet.File, indexed []schema.Path, source Stats) (string, error) {
	var mins, maxes, nulls statsObject
	for _, path := range indexed {
		c, err := f.Column(path, s.ByID())
		if err != nil {
			return "", err
		}
		t := path.Last().Type
		summary, err := c.Summarize(t.Kind.IsFloat() && source.HasFiniteMax(StatsKeyOf(path)))
		if err != nil {
			return "", err
		}
		if hasBounds(t) {
			mins.add(path, spellBound(t, summary.Min, s.statsPrefixBytes(), column.TruncateDown))
			maxes.add(path, spellBound(t, summary.Max, s.statsPrefixBytes(), column.TruncateUp))
		}
		nulls.add(path, strconv.AppendInt(nil, summary.Nulls, 10))
	}
	text := `{"numRecords":` + strconv.Itoa(f.NumRows()) + `,"minValues":` + mins.close() + `,"maxValues":` + maxes.close() + `,"nullCount":` + nulls.close()
	if s.Protocol.Supports(DeletionVectors) {
		text += `,"tightBounds":true`
	}
	return text + "}", nil
}

// hasBounds reports whether the log's minimum and maximum of a type mean the same to everyone.
// The protocol gives intervals none. It has those of a collated string in the order of
// bytes, but a Spark that does not know the feature writes and reads them in the collation's.
func hasBounds(t schema.Type) bool { return t.Interval == "" && t.Collation == "" }

// spellBound returns nil for a bound that JSON, or other readers, cannot hold.
func spellBound(t schema.Type, value any, limit int, truncate func(string, int) string) []byte {
	switch v := value.(type) {
	case nil, bool:
		return nil
	case float64:
		if math.IsInf(v, 0) {
			return nil
		}
	case string:
		if v = truncate(v, limit); t.Kind == schema.Binary || limit == 0 || len(v) > limit+utf8.UTFMax || !utf8.ValidString(v) {
			return nil
		}
		value = v
	case int64:
		at := time.UnixMicro(v).UTC()
		if t.Kind == schema.Date {
			at = column.Midnight(v)
		}
		switch {
		case t.Kind.IsTime() && (at.Year() < 1 || at.Year() > 9999):
			return nil
		case t.Kind == schema.Timestamp:
			return []byte(at.Format(`"2006-01-02T15:04:05.000Z"`))
		case t.Kind == schema.TimestampNTZ:
			return []byte(at.Format(`"2006-01-02T15:04:05.000"`))
		}
	}
	text, _ := column.AppendJSON(nil, t, value) // only a variant can fail
	return text
}

// A statsObject spells values, given depth first, as nested JSON objects.
type statsObject struct {
	text []byte
	open schema.Path
}

func (o *statsObject) add(path schema.Path, value []byte) {
	if value == nil {
		return
	}
	shared := 0
	for shared < min(len(o.open), len(path)-1) && o.open[shared].Name == path[shared].Name {
		shared++
	}
	if o.text = append(o.text, strings.Repeat("}", len(o.open)-shared)...); len(o.text) > 0 {
		o.text = append(o.text, ',')
	}
	for _, f := range path[shared:] {
		o.text = append(column.AppendQuoted(o.text, f.Stored()), ":{"...)
	}
	o.text, o.open = append(o.text[:len(o.text)-1], value...), path[:len(path)-1]
}

func (o *statsObject) close() string {
	return "{" + string(o.text) + strings.Repeat("}", len(o.open)+1)
}
