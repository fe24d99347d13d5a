package column

import (
	"encoding/base64"
	"encoding/json"
	"math"
	"strings"

	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/go-json-experiment/json/jsontext"

	"dredge/lakefmt/schema"
)

// AppendJSON spells a value as JSON. Structs and maps are objects, binaries
// are base64, and floats that JSON lacks are the strings "NaN" and "Infinity".
func AppendJSON(dst []byte, t schema.Type, value any) ([]byte, error) {
	switch v := value.(type) {
	case nil:
		return append(dst, "null"...), nil
	case []any:
		if t.Kind == schema.Variant {
			return appendVariant(dst, v)
		}
		return appendNested(dst, t, v)
	case bool, decimal128.Num:
		return append(dst, Format(t, v)...), nil
	case float64:
		if !math.IsNaN(v) && !math.IsInf(v, 0) {
			return append(dst, Format(t, v)...), nil
		}
	case int64:
		if t.Kind.IsInteger() {
			return append(dst, Format(t, v)...), nil
		}
	case string:
		if t.Kind == schema.Binary {
			value = base64.StdEncoding.EncodeToString([]byte(v))
		}
	}
	return AppendQuoted(dst, Format(t, value)), nil
}

// AppendQuoted spells a JSON string. Invalid UTF-8 becomes U+FFFD.
func AppendQuoted(dst []byte, text string) []byte {
	dst, _ = jsontext.AppendQuote(dst, text)
	return dst
}

func appendNested(dst []byte, t schema.Type, items []any) (_ []byte, err error) {
	brackets := "{}"
	if t.Kind == schema.Array {
		brackets = "[]"
	}
	dst = append(dst, brackets[0])
	for i := 0; i < len(items) && err == nil; i++ {
		if i > 0 {
			dst = append(dst, ',')
		}
		field := t.Fields[i%len(t.Fields)]
		switch t.Kind {
		case schema.Struct:
			dst = append(AppendQuoted(dst, field.Name), ':')
		case schema.Map:
			var key []byte
			if key, err = AppendJSON(nil, field.Type, items[i]); err != nil {
				return nil, err
			}
			if key[0] != '"' {
				key = AppendQuoted(nil, string(key))
			}
			dst = append(append(dst, key...), ':')
			field = t.Fields[1]
			i++
		}
		dst, err = AppendJSON(dst, field.Type, items[i])
	}
	return append(dst, brackets[1]), err
}

// ParseJSON reads a value that AppendJSON could have spelled. Object keys
// match struct fields in any letter case, and one that matches none is a failure.
func ParseJSON(t schema.Type, text string) (any, bool) {
	tree, ok := DecodeJSON(text)
	if !ok {
		return nil, false
	}
	return FromJSON(t, tree)
}

// DecodeJSON reads JSON into maps and slices, keeping numbers as json.Number.
func DecodeJSON(text string) (tree any, ok bool) {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	return tree, decoder.Decode(&tree) == nil && !decoder.More()
}

// FromJSON converts what DecodeJSON returned to a value of the given type.
func FromJSON(t schema.Type, tree any) (any, bool) {
	if tree == nil {
		return nil, true
	}
	switch {
	case t.Kind == schema.Variant:
		return variantOf(tree)
	case t.Kind.IsNested():
		return nestedFromJSON(t, tree)
	}
	text, quoted := tree.(string)
	if !quoted {
		spelled, err := json.Marshal(tree)
		if err != nil {
			return nil, false
		}
		text = string(spelled)
	} else if t.Kind == schema.Binary {
		data, err := base64.StdEncoding.DecodeString(text)
		return string(data), err == nil
	}
	return Parse(t, text)
}

func nestedFromJSON(t schema.Type, tree any) (any, bool) {
	items, good := []any{}, true
	convert := func(f schema.Field, tree any) any {
		item, ok := FromJSON(f.Type, tree)
		good = good && ok
		return item
	}
	object, isObject := tree.(map[string]any)
	switch list, isList := tree.([]any); {
	case t.Kind == schema.Array && isList:
		for _, element := range list {
			items = append(items, convert(t.Fields[0], element))
		}
	case t.Kind == schema.Map && isObject:
		for _, key := range sortedKeys(object) {
			items = append(items, convert(t.Fields[0], key), convert(t.Fields[1], object[key]))
		}
	case t.Kind == schema.Struct && isObject:
		items = make([]any, len(t.Fields))
		for key, child := range object {
			if i := t.Index(key); i >= 0 {
				items[i] = convert(t.Fields[i], child)
			} else if child != nil {
				return nil, false
			}
		}
	default:
		return nil, false
	}
	return items, good
}
