package schema

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"dredge/internal/fault"
)

// MaxDepth is how deeply types may nest.
const MaxDepth = 100

// Parse reads the schemaString of a table.
func Parse(text string) (Type, error) {
	var tree any
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber() // identity columns keep 64-bit integers in their metadata
	if err := decoder.Decode(&tree); err != nil {
		return Type{}, fault.Corrupt.New("the table's schema is not JSON: %w", err)
	}
	t, err := parseType(tree, 0)
	if err == nil && t.Kind != Struct {
		err = fault.Corrupt.New("the table's schema is not a struct")
	}
	return t, err
}

func parseType(tree any, depth int) (Type, error) {
	if depth > MaxDepth {
		return Type{}, fault.Limit.New("the table's schema nests more than %d levels", MaxDepth)
	}
	if name, ok := tree.(string); ok {
		return ParsePrimitive(name)
	}
	object, _ := tree.(map[string]any)
	var err error
	child := func(tree any) (t Type) {
		if err == nil {
			t, err = parseType(tree, depth+1)
		}
		return t
	}
	var t Type
	switch object["type"] {
	case "array":
		t = ArrayOf(child(object["elementType"]), object["containsNull"] != false)
	case "map":
		t = MapOf(child(object["keyType"]), child(object["valueType"]), object["valueContainsNull"] != false)
	case "udt":
		t = child(object["sqlType"])
	case "struct":
		t = StructOf()
		fields, _ := object["fields"].([]any)
		for _, item := range fields {
			field, _ := item.(map[string]any)
			name, _ := field["name"].(string)
			metadata, _ := field["metadata"].(map[string]any)
			f := Field{Name: name, Type: child(field["type"]), Nullable: field["nullable"] != false, Metadata: metadata}
			f.readTextMetadata()
			t.Fields = append(t.Fields, f)
		}
	default:
		err = fault.Corrupt.New("the table's schema has a field with no type")
	}
	return t, err
}

// ParsePrimitive reads the name of a type that is not a struct, array or map.
func ParsePrimitive(name string) (Type, error) {
	var precision, scale int32
	if _, err := fmt.Sscanf(name, "decimal(%d,%d)", &precision, &scale); err == nil {
		if precision < 1 || precision > MaxPrecision || scale < 0 || scale > precision {
			return Type{}, fault.Unsupported.New("type %s is not supported", name)
		}
		return DecimalOf(precision, scale), nil
	}
	if interval, ok := IntervalOf(name); ok {
		return interval, nil
	}
	switch k := slices.Index(kindNames[:Struct], name); {
	case name == "decimal":
		return DecimalOf(10, 0), nil
	case name == "null":
		return Of(Void), nil
	case k >= 0:
		return Of(Kind(k)), nil
	}
	return Type{}, fault.Unsupported.New("type %s is not supported", name)
}

// JSON spells t as a schemaString.
func (t Type) JSON() string {
	text, err := json.Marshal(t.tree(true))
	if err != nil {
		panic(err) // metadata only ever holds what JSON can
	}
	return string(text)
}

func (t Type) tree(isTable bool) any {
	switch t.Kind {
	case Array:
		return struct {
			Type         string `json:"type"`
			ElementType  any    `json:"elementType"`
			ContainsNull bool   `json:"containsNull"`
		}{"array", t.Fields[0].Type.tree(false), t.Fields[0].Nullable}
	case Map:
		return struct {
			Type              string `json:"type"`
			KeyType           any    `json:"keyType"`
			ValueType         any    `json:"valueType"`
			ValueContainsNull bool   `json:"valueContainsNull"`
		}{"map", t.Fields[0].Type.tree(false), t.Fields[1].Type.tree(false), t.Fields[1].Nullable}
	case Struct:
		type field struct {
			Name     string         `json:"name"`
			Type     any            `json:"type"`
			Nullable bool           `json:"nullable"`
			Metadata map[string]any `json:"metadata"`
		}
		fields := make([]field, len(t.Fields))
		for i, f := range t.Fields {
			fields[i] = field{f.Name, f.Type.tree(false), f.Nullable, f.storedMetadata(isTable)}
		}
		return struct {
			Type   string  `json:"type"`
			Fields []field `json:"fields"`
		}{"struct", fields}
	default:
		return t.String()
	}
}
