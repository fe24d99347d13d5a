// Package schema is Delta's type system and its JSON spelling.
//
// Every nested type lists its children as Fields, so one recursion covers them
// all: an array has "element", a map has "key" and "value", and a variant has
// the two binaries that store it.
package schema

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// A Kind is a type without its parameters.
type Kind uint8

// The kinds. Numbers are in order of widening.
const (
	Void Kind = iota
	Boolean
	Byte
	Short
	Integer
	Long
	Decimal
	Float
	Double
	String
	Binary
	Date
	Timestamp
	TimestampNTZ
	Variant
	Struct
	Array
	Map
)

var kindNames = [...]string{
	"void", "boolean", "byte", "short", "integer", "long", "decimal", "float", "double",
	"string", "binary", "date", "timestamp", "timestamp_ntz", "variant", "struct", "array", "map",
}

func (k Kind) String() string { return kindNames[k] }

// IsInteger reports whether k is a whole number of any width.
func (k Kind) IsInteger() bool { return k >= Byte && k <= Long }

// IsFloat reports whether k is a binary floating-point number.
func (k Kind) IsFloat() bool { return k == Float || k == Double }

// IsNumber reports whether k is numeric.
func (k Kind) IsNumber() bool { return k >= Byte && k <= Double }

// IsBytes reports whether k is a string or a binary.
func (k Kind) IsBytes() bool { return k == String || k == Binary }

// IsTime reports whether k is a date or a timestamp.
func (k Kind) IsTime() bool { return k >= Date && k <= TimestampNTZ }

// IsNested reports whether k has children.
func (k Kind) IsNested() bool { return k >= Variant }

// MaxPrecision is the most digits that a decimal holds.
const MaxPrecision = 38

// A timestamp's Precision is zero, for microseconds, unless its values are
// only being moved from one file to another in one of these stored forms.
const (
	Nanoseconds = 9
	Int96       = 96
)

// A Type is the type of a column or of a part of one. Types are immutable.
type Type struct {
	Kind             Kind
	Precision, Scale int32
	Fields           []Field

	// Length is set for a string that is a CHAR or a VARCHAR.
	Length Length
	// Collation, such as "spark.UTF8_LCASE", is set for a string that does not compare by bytes.
	Collation string
	// Interval, such as "interval day to second", is set for a number that counts months or microseconds.
	Interval string
	// Legacy marks a date or a timestamp whose values are only being moved from
	// one file to another, and so stay in the legacy calendar of those files.
	Legacy bool
}

// A Field is a named child of a type.
type Field struct {
	Name     string
	Type     Type
	Nullable bool
	Metadata map[string]any

	// Physical is the name in data files and statistics under column mapping.
	Physical string
	// ID is the Parquet field id under column mapping, and otherwise zero.
	ID int32
}

// Stored is the name that data files, statistics and partition values use.
func (f Field) Stored() string {
	if f.Physical != "" {
		return f.Physical
	}
	return f.Name
}

// Of returns the type of a kind that has no parameters.
func Of(k Kind) Type {
	if k == Variant {
		return Type{Kind: Variant, Fields: []Field{{Name: "value", Type: Of(Binary)}, {Name: "metadata", Type: Of(Binary)}}}
	}
	return Type{Kind: k}
}

// DecimalOf returns a decimal type.
func DecimalOf(precision, scale int32) Type {
	return Type{Kind: Decimal, Precision: precision, Scale: scale}
}

// StructOf returns a struct type.
func StructOf(fields ...Field) Type { return Type{Kind: Struct, Fields: fields} }

// ArrayOf returns an array type.
func ArrayOf(element Type, containsNull bool) Type {
	return Type{Kind: Array, Fields: []Field{{Name: "element", Type: element, Nullable: containsNull}}}
}

// MapOf returns a map type.
func MapOf(key, value Type, valueContainsNull bool) Type {
	return Type{Kind: Map, Fields: []Field{{Name: "key", Type: key}, {Name: "value", Type: value, Nullable: valueContainsNull}}}
}

// Optional returns a nullable field.
func Optional(name string, t Type) Field { return Field{Name: name, Type: t, Nullable: true} }

// Index returns the position of the child of that name in any letter case, or -1.
func (t Type) Index(name string) int {
	return slices.IndexFunc(t.Fields, func(f Field) bool { return strings.EqualFold(f.Name, name) })
}

// Names lists the names of t's children.
func (t Type) Names() []string {
	names := make([]string, len(t.Fields))
	for i, f := range t.Fields {
		names[i] = f.Name
	}
	return names
}

// Plain returns the type without what ties it to one table: physical names,
// ids, NOT NULL, lengths and collations. An interval becomes the number that it is read as.
func (t Type) Plain() Type {
	t.Length, t.Collation, t.Interval = Length{}, "", ""
	t.Fields = slices.Clone(t.Fields)
	for i, f := range t.Fields {
		t.Fields[i] = Field{Name: f.Name, Type: f.Type.Plain(), Nullable: t.Kind != Variant && (t.Kind != Map || i > 0)}
	}
	return t
}

// Precisions spells the precision of every type within t, which String leaves out for timestamps.
func (t Type) Precisions() string {
	spelled := strconv.Itoa(int(t.Precision))
	for _, f := range t.Fields {
		spelled += " " + f.Type.Precisions()
	}
	return spelled
}

// Contains reports whether t or any type within it is of the given kind.
func (t Type) Contains(k Kind) bool {
	return t.Kind == k || slices.ContainsFunc(t.Fields, func(f Field) bool { return f.Type.Contains(k) })
}

// Equal compares kinds, parameters and child names, but not nullability, nor what Plain takes from a flat type.
func (t Type) Equal(other Type) bool {
	return t.Kind == other.Kind && t.Precision == other.Precision && t.Scale == other.Scale && t.Legacy == other.Legacy &&
		slices.EqualFunc(t.Fields, other.Fields, func(a, b Field) bool {
			return strings.EqualFold(a.Name, b.Name) && a.Type.Equal(b.Type)
		})
}

func (t Type) String() string {
	if t.Interval != "" {
		return t.Interval
	}
	parts := make([]string, len(t.Fields))
	for i, f := range t.Fields {
		parts[i] = f.Type.String()
		if t.Kind == Struct {
			parts[i] = f.Name + ":" + parts[i]
		}
	}
	switch t.Kind {
	case Decimal:
		return fmt.Sprintf("decimal(%d,%d)", t.Precision, t.Scale)
	case Struct, Array, Map:
		return fmt.Sprintf("%s<%s>", t.Kind, strings.Join(parts, ","))
	default:
		return t.Kind.String()
	}
}

// A Path leads from a table's column down through struct fields.
type Path []Field

// Last is the field that the path names.
func (p Path) Last() Field { return p[len(p)-1] }

func (p Path) String() string { return strings.Join(StructOf(p...).Names(), ".") }

// IsVariant reports whether the path names a column that is a variant, or has one within it.
func (p Path) IsVariant() bool { return len(p) > 0 && p.Last().Type.Contains(Variant) }

// Stored spells the path by the names that a rename leaves alone.
func (p Path) Stored() string {
	names := make([]string, len(p))
	for i, f := range p {
		names[i] = f.Stored()
	}
	return strings.Join(names, ".")
}

// Spell names some paths.
func Spell(paths []Path) []string {
	names := make([]string, len(paths))
	for i, p := range paths {
		names[i] = p.String()
	}
	return names
}

// Paths lists the fields of a struct and of the structs within it, depth first.
func (t Type) Paths() []Path {
	if t.Kind != Struct {
		return nil
	}
	var paths []Path
	for _, f := range t.Fields {
		paths = append(paths, Path{f})
		for _, below := range f.Type.Paths() {
			paths = append(paths, append(Path{f}, below...))
		}
	}
	return paths
}
