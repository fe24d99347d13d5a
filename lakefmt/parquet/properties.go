package parquet

import (
	"bytes"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

// A footer's properties are key-value pairs in which a writer may store
// anything, values of rows included. So both lists here name what is known to
// be harmless, and every other key is suspect.

// keptKeys are the properties that survive a splice. They tell readers which
// calendar and time zone the copied pages use, and cannot hold a row's value.
//
// No writer's copy of the schema is among them. A Delta reader takes the schema
// from the log, and a copy can hold comments, defaults and an enum's values.
var keptKeys = []string{
	keySparkVersion, keyLegacyTimes, keyLegacyInt96, keyTimeZone, keyUndeclared,
	"writer.time.zone", // Hive and Trino
	"writer.date.proleptic",
	"writer.zone.conversion.legacy",
	"is.date.correct", // Drill and Dremio
	"original.created.by",
}

// ordinaryPrefixes start the other keys that common writers give to every file
// or field, and that say nothing of its rows.
var ordinaryPrefixes = []string{
	"org.apache.spark.sql.parquet.row.metadata",
	"com.databricks.spark.",
	"writer.model.name",
	// delta-rs copies the metadata of the table's columns into the Arrow schema.
	"delta.",
	"dredge.",
	"comment",
	"__CHAR_VARCHAR_TYPE_STRING",
	"PARQUET:field_id",
	"parquet.field.",
	"ARROW:extension:name",
	// Unlike an Enum, a Polars Categorical keeps its values out of the schema.
	"_PL_CATEGORICAL",
}

// keptProperties returns the properties for a spliced copy of the file.
func (f *File) keptProperties() []property {
	var kept []property
	for _, p := range f.footer.Properties {
		if slices.Contains(keptKeys, p.Key) {
			kept = append(kept, p)
		}
	}
	return kept
}

// footerMayListValues reports whether a property of the file, or of one of its
// chunks, may hold values of rows. No spliced file has such a property.
func (f *File) footerMayListValues() bool {
	for _, group := range f.footer.RowGroups {
		for i := range group.Columns {
			if len(group.Columns[i].Meta.Properties) > 0 {
				return true
			}
		}
	}
	for _, p := range f.footer.Properties {
		if p.Key == arrowSchemaKey {
			if arrowSchemaMayListValues(p.Value.V) {
				return true
			}
		} else if mayListValues(p.Key, []byte(p.Value.V)) {
			return true
		}
	}
	return false
}

func arrowSchemaMayListValues(encoded string) bool {
	pairs, err := arrowMetadata(encoded)
	if err != nil {
		return true
	}
	return slices.ContainsFunc(pairs, func(p arrowPair) bool { return mayListValues(string(p.key), p.value) })
}

func mayListValues(key string, value []byte) bool {
	switch {
	case slices.Contains(keptKeys, key):
		return false
	case key == "pandas":
		return pandasMayListValues(value)
	case key == "ARROW:extension:metadata":
		return len(value) > 0 && string(value) != "{}"
	}
	return !slices.ContainsFunc(ordinaryPrefixes, func(prefix string) bool { return strings.HasPrefix(key, prefix) })
}

// pandasMayListValues looks for a frame's attrs, and for an index of consecutive
// ids, which pandas stores as its first and last value and not as a column.
func pandasMayListValues(description []byte) bool {
	if !gjson.ValidBytes(description) {
		return true
	}
	if len(gjson.GetBytes(description, "attributes").Map()) > 0 {
		return true
	}
	for _, index := range gjson.GetBytes(description, "index_columns").Array() {
		if index.Get("name").Type != gjson.Null {
			return true
		}
	}
	return false
}

// searchArrowSchema visits the metadata that Base64 hides in the footer's Arrow schema.
func (f *File) searchArrowSchema(holds func([]byte) bool) bool {
	for _, p := range f.footer.Properties {
		if p.Key != arrowSchemaKey {
			continue
		}
		// Of a damaged schema this searches the part that can be read. footerMayListValues reports the damage.
		pairs, _ := arrowMetadata(p.Value.V)
		for _, pair := range pairs {
			text := pair.value
			if bytes.HasPrefix(pair.key, []byte("_PL_ENUM_VALUES")) {
				text = polarsEnumLines(text)
			}
			if holds(pair.key) || holds(text) {
				return true
			}
		}
	}
	return false
}

// polarsEnumLines puts each value of an Enum on a line of its own. Polars writes
// "2;ab3;cde", in which the next length would read as the end of a word.
func polarsEnumLines(list []byte) []byte {
	var lines []byte
	for {
		digits, rest, _ := bytes.Cut(list, []byte(";"))
		length, err := strconv.Atoi(string(digits))
		if err != nil || length < 0 || length > len(rest) {
			return append(lines, list...)
		}
		lines = append(lines, rest[:length]...)
		lines = append(lines, '\n')
		list = rest[length:]
	}
}

// SummarizedFiles returns the paths of the files that a summary such as
// _metadata describes, relative to its folder. An ordinary file has none.
func (f *File) SummarizedFiles() []string {
	var paths []string
	for _, group := range f.footer.RowGroups {
		for i := range group.Columns {
			if path := group.Columns[i].FilePath; path != "" {
				paths = append(paths, path)
			}
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}
