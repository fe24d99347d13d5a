package delta

import (
	"fmt"
	"regexp"
	"strings"
	"time"

	"dredge/internal/fault"
	"dredge/lakefmt/column"
	"dredge/lakefmt/schema"
)

// nullPartition is how a folder's name spells NULL.
const nullPartition = "__HIVE_DEFAULT_PARTITION__"

// Text returns a column's value as the log spells it.
func (p PartitionValues) Text(f schema.Field) string {
	text, found := p[f.Stored()]
	if !found {
		for name, value := range p {
			if strings.EqualFold(name, f.Stored()) {
				return value
			}
		}
	}
	return text
}

// Partition returns the value that a partition column has throughout a file.
// It reads a timestamp that names no time zone in UTC.
func (a *Add) Partition(f schema.Field) (any, error) { return a.PartitionIn(f, nil) }

// PartitionIn is Partition for a reader in some time zone. Nil is UTC.
//
// A timestamp that names no zone is the clock time of its writer, whose zone the log does
// not record. Spark takes that for the reader's own, and so do we.
func (a *Add) PartitionIn(f schema.Field, zone *time.Location) (any, error) {
	text := a.PartitionValues.Text(f)
	if text == "" {
		return nil, nil
	}
	value, ok := parsePartition(f.Type, text)
	if !ok {
		return nil, fault.Corrupt.New("%s: the value of partition column %s is not a valid %s", a.Path, f.Name, f.Type)
	}
	if f.Type.Kind == schema.Timestamp && zone != nil && zone != time.UTC && !namesZone.MatchString(text) {
		return column.InstantOf(value.(int64), zone), nil
	}
	return value, nil
}

var namesZone = regexp.MustCompile(`:.*[Z+-]`)

func parsePartition(t schema.Type, text string) (any, bool) {
	if t.Interval != "" {
		return column.ParseInterval(t, text)
	}
	if t.Kind.IsTime() && strings.IndexByte(text, '-') > len("9999") && text[0] != '+' {
		text = "+" + text // not every writer gives a long year its sign
	}
	return column.Parse(t, text)
}

// SpellPartition returns a value as the log spells it.
func SpellPartition(f schema.Field, value any) string {
	switch {
	case value == nil:
		return ""
	case f.Type.Interval != "":
		return column.FormatInterval(f.Type, value.(int64))
	default:
		return column.Format(f.Type, value)
	}
}

// RespellPartition is SpellPartition for a row that comes from this file, and was read in some
// time zone. If the row still has the file's value, it keeps the file's spelling, which
// may mean more to another reader than it does to us.
func (a *Add) RespellPartition(f schema.Field, value any, zone *time.Location) string {
	old, err := a.PartitionIn(f, zone)
	if err == nil && SpellPartition(f, old) == SpellPartition(f, value) {
		return a.PartitionValues.Text(f)
	}
	return SpellPartition(f, value)
}

// AsPartition returns a value as a scan would give it back from a partition column:
// NULL for an empty string, and a CHAR padded.
func AsPartition(f schema.Field, value any) any {
	if value == "" {
		return nil
	}
	return column.PadValue(f.Type, value)
}

// PartitionDir is the folder that Hive's convention gives to a partition.
func (s *Snapshot) PartitionDir(values PartitionValues) string {
	folders := make([]string, len(s.Partitions))
	for i, f := range s.Partitions {
		value := escapeFolder(values.Text(f))
		if value == "" {
			value = nullPartition
		}
		folders[i] = escapeFolder(f.Stored()) + "=" + value
	}
	return strings.Join(folders, "/")
}

func escapeFolder(text string) string {
	var escaped strings.Builder
	for _, c := range []byte(text) {
		if c < ' ' || strings.IndexByte("\"#%'*/:=?\\\x7F{[]^", c) >= 0 {
			fmt.Fprintf(&escaped, "%%%02X", c)
		} else {
			escaped.WriteByte(c)
		}
	}
	return escaped.String()
}

// ParsePartitionFolder splits the name of a folder such as "day=2024-01-31".
func ParsePartitionFolder(folder string) (name, value string, ok bool) {
	if name, value, ok = strings.Cut(folder, "="); value == nullPartition {
		value = ""
	}
	return unescape(name), unescape(value), ok && name != ""
}
