package delta

import (
	"fmt"
	"strings"

	"dredge/internal/fault"
	"dredge/lakefmt/column"
	"dredge/lakefmt/schema"
)

// nullPartition is how a folder's name spells NULL.
const nullPartition = "__HIVE_DEFAULT_PARTITION__"

// text returns a column's value as the log spells it.
func (p PartitionValues) text(f schema.Field) string {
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
func (a *Add) Partition(f schema.Field) (any, error) {
	text := a.PartitionValues.text(f)
	if text == "" {
		return nil, nil
	}
	value, ok := column.Parse(f.Type, text)
	if !ok {
		return nil, fault.Corrupt.New("%s: the value of partition column %s is not a valid %s", a.Path, f.Name, f.Type)
	}
	return value, nil
}

// SpellPartition returns a value as the log spells it.
func SpellPartition(f schema.Field, value any) string {
	if value == nil {
		return ""
	}
	return column.Format(f.Type, value)
}

// PartitionDir is the folder that Hive's convention gives to a partition.
func (s *Snapshot) PartitionDir(values PartitionValues) string {
	folders := make([]string, len(s.Partitions))
	for i, f := range s.Partitions {
		value := escapeFolder(values.text(f))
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
