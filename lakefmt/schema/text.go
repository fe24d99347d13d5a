package schema

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Delta has one string type. What makes a string a CHAR or a VARCHAR, or gives it a
// collation, is in the metadata of a field. Parse moves that into the Type, and JSON
// moves it back, so it follows a field that is renamed, added or dropped.
const (
	// metaLength holds a column's whole type in Spark's SQL, such as "array<char(2)>".
	metaLength = "__CHAR_VARCHAR_TYPE_STRING"
	// metaCollations maps a path from the field, such as "tags.element", to a collation.
	metaCollations = "__COLLATIONS"
)

// MaxPadding is the longest CHAR that is padded. A batch of longer ones would not fit in memory.
const MaxPadding = 1 << 16

// A Length limits a string to so many characters. The zero Length is no limit.
type Length struct {
	// Kind is "char" or "varchar".
	Kind       string
	Characters int
}

// The kinds of Length.
const (
	Char    = "char"
	Varchar = "varchar"
)

func (l Length) String() string { return fmt.Sprintf("%s(%d)", l.Kind, l.Characters) }

// Padding is the length up to which a value is filled with spaces, or zero.
func (l Length) Padding() int {
	if l.Kind != Char || l.Characters > MaxPadding {
		return 0
	}
	return l.Characters
}

// WidensTo reports whether a column may change to another length, as in Spark.
func (l Length) WidensTo(wider Length) bool {
	if l == wider || wider.Kind == "" {
		return true
	}
	return l.Kind != "" && wider.Kind == Varchar && wider.Characters >= l.Characters
}

// HasLength reports whether t or any type within it is a CHAR or a VARCHAR.
func (t Type) HasLength() bool { return t.has(func(t Type) bool { return t.Length.Kind != "" }) }

// HasPadding reports whether t or any type within it is a CHAR.
func (t Type) HasPadding() bool { return t.has(func(t Type) bool { return t.Length.Padding() > 0 }) }

// HasCollation reports whether t or any type within it is a string that does not compare by bytes.
func (t Type) HasCollation() bool { return t.has(func(t Type) bool { return t.Collation != "" }) }

func (t Type) has(test func(Type) bool) bool {
	return test(t) || slices.ContainsFunc(t.Fields, func(f Field) bool { return f.Type.has(test) })
}

// readTextMetadata moves lengths and collations from a field's metadata into its type.
// A spelling of lengths that does not match the type stays where it is.
func (f *Field) readTextMetadata() {
	if spelled, ok := f.Metadata[metaLength].(string); ok {
		r := lengthReader{rest: spelled}
		limited := r.read(f.Type)
		if !r.failed && r.rest == "" && limited.HasLength() {
			f.Type = limited
			delete(f.Metadata, metaLength)
		}
	}
	if collations, ok := f.Metadata[metaCollations].(map[string]any); ok {
		f.Type = withCollations(f.Type, "", collations)
		delete(f.Metadata, metaCollations)
	}
}

// A lengthReader reads a type in Spark's SQL, guided by the type that it must spell.
type lengthReader struct {
	rest   string
	failed bool
}

var (
	primitiveSpelling = regexp.MustCompile(`^[^,>(]+(\([\d, ]+\))?`)
	lengthSpelling    = regexp.MustCompile(`^(char|varchar)\((\d{1,10})\)$`)
	plainName         = regexp.MustCompile(`^[A-Za-z_]\w*$`)
)

func (r *lengthReader) read(t Type) Type {
	if t.Kind <= Variant {
		spelled := primitiveSpelling.FindString(r.rest)
		r.rest = r.rest[len(spelled):]
		if parts := lengthSpelling.FindStringSubmatch(spelled); parts != nil && t.Kind == String {
			characters, _ := strconv.Atoi(parts[2]) // it is a few digits
			t.Length = Length{parts[1], characters}
		}
		return t
	}
	t.Fields = slices.Clone(t.Fields)
	r.expect(t.Kind.String() + "<")
	for i, f := range t.Fields {
		if i > 0 {
			r.expect(",")
		}
		if t.Kind == Struct {
			r.expect(f.Name+":", quoteName(f.Name)+":")
		}
		t.Fields[i].Type = r.read(f.Type)
	}
	r.expect(">")
	return t
}

func (r *lengthReader) expect(spellings ...string) {
	for _, spelled := range spellings {
		if len(r.rest) >= len(spelled) && strings.EqualFold(r.rest[:len(spelled)], spelled) {
			r.rest = r.rest[len(spelled):]
			return
		}
	}
	r.failed = true
}

func quoteName(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" }

var sparkNames = map[Kind]string{Byte: "tinyint", Short: "smallint", Integer: "int", Long: "bigint"}

// sparkSQL spells a type with its lengths.
func (t Type) sparkSQL() string {
	switch {
	case t.Length.Kind != "":
		return t.Length.String()
	case t.Collation != "":
		_, name, _ := strings.Cut(t.Collation, ".")
		return "string collate " + name
	case t.Kind.IsInteger() && t.Interval == "":
		return sparkNames[t.Kind]
	case t.Kind <= Variant:
		return t.String()
	}
	parts := make([]string, len(t.Fields))
	for i, f := range t.Fields {
		parts[i] = f.Type.sparkSQL()
		if t.Kind != Struct {
			continue
		}
		name := f.Name
		if !plainName.MatchString(name) {
			name = quoteName(name)
		}
		parts[i] = name + ":" + parts[i]
	}
	return fmt.Sprintf("%s<%s>", t.Kind, strings.Join(parts, ","))
}

// withCollations finds the collation of each string that lies some steps below a field.
// It goes by the end of each path, since the field may have had another name.
func withCollations(t Type, steps string, collations map[string]any) Type {
	if t.Kind == Array || t.Kind == Map {
		t.Fields = slices.Clone(t.Fields)
		for i, f := range t.Fields {
			t.Fields[i].Type = withCollations(f.Type, steps+"."+f.Name, collations)
		}
	}
	if t.Kind != String {
		return t
	}
	shortest := ""
	for path, value := range collations {
		collation, _ := value.(string)
		if !strings.HasSuffix(path, steps) || strings.EqualFold(collation, "spark.UTF8_BINARY") {
			continue
		}
		if shortest == "" || len(path) < len(shortest) {
			shortest, t.Collation = path, collation
		}
	}
	return t
}

// listCollations is the inverse of withCollations.
func listCollations(t Type, path string, into map[string]any) {
	if t.Collation != "" {
		into[path] = t.Collation
	}
	if t.Kind == Array || t.Kind == Map {
		for _, f := range t.Fields {
			listCollations(f.Type, path+"."+f.Name, into)
		}
	}
}

// storedMetadata is the inverse of readTextMetadata. Spark looks for lengths only on a table's columns.
func (f Field) storedMetadata(isColumn bool) map[string]any {
	metadata := map[string]any{}
	maps.Copy(metadata, f.Metadata)
	if isColumn && f.Type.HasLength() {
		metadata[metaLength] = f.Type.sparkSQL()
	}
	collations := map[string]any{}
	listCollations(f.Type, f.Name, collations)
	if len(collations) > 0 {
		metadata[metaCollations] = collations
	}
	return metadata
}
