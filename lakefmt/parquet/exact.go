package parquet

import (
	"slices"
	"time"

	"github.com/parquet-go/parquet-go/format"

	"dredge/lakefmt/schema"
)

// Exact returns a field with each timestamp that this file stores as
// nanoseconds or INT96 marked so. Reading and writing such a field moves its
// values as they are stored, where a plain timestamp is cut to microseconds.
// Likewise it marks the values that must stay in the legacy calendar of CalendarToKeep.
func (f *File) Exact(field schema.Field, byID bool) schema.Field {
	if c, err := f.Column(schema.Path{field}, byID); err == nil { // reading reports any mismatch
		field.Type = c.root.exact()
	}
	if HasCalendar(field.Type) && f.CalendarToKeep().IsLegacy() {
		field.Type = markLegacy(field.Type)
	}
	return field
}

func markLegacy(t schema.Type) schema.Type {
	t.Legacy = t.Kind == schema.Date || t.Kind == schema.Timestamp
	t.Fields = slices.Clone(t.Fields)
	for i, f := range t.Fields {
		t.Fields[i].Type = markLegacy(f.Type)
	}
	return t
}

func (b *binding) exact() schema.Type {
	t := b.t
	if b.children != nil {
		t.Fields = slices.Clone(t.Fields)
		for i, child := range b.children {
			t.Fields[i].Type = child.exact()
		}
	}
	if b.convert == nil || t.Kind != schema.Timestamp && t.Kind != schema.TimestampNTZ {
		return t
	}
	if stamp, ok := b.node.annotation().(*format.TimestampType); ok && stamp.Unit.Value != nil && stamp.Unit.Value.Duration() == time.Nanosecond {
		t.Precision = schema.Nanoseconds
	} else if b.node.Type.V == format.Int96 {
		t.Precision = schema.Int96
	}
	return t
}
