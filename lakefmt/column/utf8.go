package column

import (
	"slices"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/parquet/variant"

	"dredge/lakefmt/schema"
)

// HoldsText reports whether a value of a type can be, or contain, a string.
func HoldsText(t schema.Type) bool { return t.Contains(schema.String) || t.Contains(schema.Variant) }

// FirstNotUTF8 returns the first row of an array that has, at any depth, a string that is not valid UTF-8, or -1.
func FirstNotUTF8(t schema.Type, a arrow.Array) int {
	if buffersAreUTF8(t, a) {
		return -1
	}
	// The bad bytes may belong to no row: they may lie under a NULL, or in an unused dictionary entry.
	for i := range a.Len() {
		if !IsUTF8(t, Value(a, i)) {
			return i
		}
	}
	return -1
}

// buffersAreUTF8 is the quick test for FirstNotUTF8, which does not ask which bytes are in use.
func buffersAreUTF8(t schema.Type, a arrow.Array) bool {
	if !HoldsText(t) || a.NullN() == a.Len() {
		return true
	}
	a = Flatten(a)
	switch t.Kind {
	case schema.String:
		return packedIsUTF8(PackedOf(a))
	case schema.Variant:
		return false // only decoding tells a variant's strings from its numbers
	}
	for i, child := range Children(a) {
		if !buffersAreUTF8(t.Fields[i].Type, child) {
			return false
		}
	}
	return true
}

// packedIsUTF8 makes one pass over all the bytes, which is much faster than one for each value.
// If they are valid as a whole, a value can be bad only by starting or ending within a character.
func packedIsUTF8(values Packed) bool {
	if !utf8.Valid(values.Data) {
		return false
	}
	for _, offset := range values.Offsets {
		if int(offset) < len(values.Data) && !utf8.RuneStart(values.Data[offset]) {
			return false
		}
	}
	return true
}

// IsUTF8 reports whether every string in a value is valid UTF-8.
func IsUTF8(t schema.Type, value any) bool {
	switch v := value.(type) {
	case string:
		return t.Kind != schema.String || utf8.ValidString(v)
	case []any:
		if t.Kind == schema.Variant {
			return variantIsUTF8(v)
		}
		for i, item := range v {
			if !IsUTF8(t.Fields[i%len(t.Fields)].Type, item) {
				return false
			}
		}
	}
	return true
}

// variantIsUTF8 takes a variant's value and metadata. One that cannot be decoded is not valid.
func variantIsUTF8(parts []any) (isValid bool) {
	value, _ := parts[0].(string)
	metadata, _ := parts[1].(string)
	valueBytes, metadataBytes := []byte(value), []byte(metadata)
	isHigh := func(b byte) bool { return b >= utf8.RuneSelf }
	if !slices.ContainsFunc(valueBytes, isHigh) && !slices.ContainsFunc(metadataBytes, isHigh) {
		return true
	}
	defer func() {
		// The library panics on some malformed values.
		if recover() != nil {
			isValid = false
		}
	}()
	v, err := variant.New(metadataBytes, valueBytes)
	budget := len(valueBytes)
	return err == nil && variantNodeIsUTF8(v, &budget)
}

// variantNodeIsUTF8 visits at most budget nodes. Each takes at least a byte, unless damaged offsets make nodes overlap.
func variantNodeIsUTF8(v variant.Value, budget *int) bool {
	*budget--
	if *budget < 0 {
		return false
	}
	switch v.Type() {
	case variant.String:
		return utf8.ValidString(v.Value().(string))
	case variant.Array:
		for element := range v.Value().(variant.ArrayValue).Values() {
			if !variantNodeIsUTF8(element, budget) {
				return false
			}
		}
	case variant.Object:
		for key, member := range v.Value().(variant.ObjectValue).Values() {
			if !utf8.ValidString(key) || !variantNodeIsUTF8(member, budget) {
				return false
			}
		}
	}
	return true
}
