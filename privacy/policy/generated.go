package policy

import (
	"regexp"
	"slices"
	"strings"

	"dredge/lakefmt/delta"
	"dredge/lakefmt/schema"
)

// WithGenerated returns a table's columns with the tags that the generated ones have from their sources.
//
// These tags are never stored. They follow from the expression, so they hold for any engine's table and for
// a tag that was set later. An erasure needs none of them: it deletes the row, or generates the value anew.
func WithGenerated(columns schema.Type) schema.Type {
	stored := columns
	for at, f := range stored.Fields {
		expression, _ := f.Metadata[delta.MetaGenerated].(string)
		if expression == "" {
			continue
		}
		for _, origin := range originsOf(expression, stored) {
			f = Carried(f, origin)
		}
		columns.Fields = slices.Clone(columns.Fields)
		columns.Fields[at] = f
	}
	return columns
}

const (
	namePattern = "(?:`(?:[^`]|``)*`|[\\pL\\pN_$]+)"
	pathPattern = namePattern + `(?:\s*\.\s*` + namePattern + `)*`
	// copyPattern is a column within functions that leave an identifier the same identifier.
	copyPattern = `(?:(?:lower|lcase|upper|ucase|trim|ltrim|rtrim)\s*\(\s*)*(` + pathPattern + `)[\s)]*`
)

var (
	nameInPath    = regexp.MustCompile(namePattern)
	stringOrPath  = regexp.MustCompile(`(?s)'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|(` + pathPattern + `)`)
	copyOfColumn  = regexp.MustCompile(`(?i)^[\s(]*` + copyPattern + `$`)
	hashOfColumn  = regexp.MustCompile(`(?i)^[\s(]*(md5|sha1|sha2)\s*\(\s*` + copyPattern + `(?:,\s*(?:256|0))?[\s)]*$`)
	commentMarker = regexp.MustCompile(`/\*|--|#`)
)

// originsOf returns fields with the tags that an expression's value has from each column that it reads.
func originsOf(expression string, columns schema.Type) []schema.Field {
	if parts := copyOfColumn.FindStringSubmatch(expression); parts != nil {
		return []schema.Field{fieldAt(columns, parts[1])}
	}
	if parts := hashOfColumn.FindStringSubmatch(expression); parts != nil {
		algorithm := strings.Replace(strings.ToLower(parts[1]), "sha2", "sha256", 1)
		return []schema.Field{Hashed(fieldAt(columns, parts[2]), algorithm)}
	}
	var read []schema.Field
	for _, parts := range stringOrPath.FindAllStringSubmatch(expression, -1) {
		read = append(read, fieldAt(columns, parts[1]))
		// To Spark this is a string, and to delta-rs a column.
		if name, isQuoted := strings.CutPrefix(parts[0], `"`); isQuoted {
			read = append(read, fieldAt(columns, "`"+strings.ReplaceAll(strings.TrimSuffix(name, `"`), "`", "``")+"`"))
		}
	}
	// A quote within a comment would hide the names after it, so then any column whose name appears counts.
	if commentMarker.MatchString(expression) {
		bare := func(text string) string { return strings.ToLower(strings.ReplaceAll(text, "`", "")) }
		isAbsent := func(f schema.Field) bool { return !strings.Contains(bare(expression), bare(f.Name)) }
		read = append(read, slices.DeleteFunc(slices.Clone(columns.Fields), isAbsent)...)
	}
	return []schema.Field{madeFrom(read...)}
}

// madeFrom returns a field that has the categories of some others, and is no identifier.
func madeFrom(origins ...schema.Field) schema.Field {
	result := schema.Field{Type: schema.Of(schema.Boolean)}
	for _, origin := range origins {
		result = Carried(result, origin)
	}
	return result
}

// fieldAt follows a dotted name as far as it leads through structs, and skips a table's name before it.
// The field has the tags of the structs around it too.
func fieldAt(columns schema.Type, path string) (found schema.Field) {
	within := columns
	for _, name := range nameInPath.FindAllString(path, -1) {
		if name[0] == '`' {
			name = strings.ReplaceAll(name[1:len(name)-1], "``", "`")
		}
		if at := within.Index(name); at >= 0 && within.Kind == schema.Struct {
			found = Carried(within.Fields[at], schema.Field{Metadata: found.Metadata})
			within = found.Type
		}
	}
	return found
}
