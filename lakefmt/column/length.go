package column

import (
	"slices"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"dredge/lakefmt/schema"
)

// AppendPadded appends text, and as many spaces as it needs to have so many characters.
func AppendPadded(dst, text []byte, characters int) []byte {
	dst = append(dst, text...)
	for range characters - utf8.RuneCount(text) {
		dst = append(dst, ' ')
	}
	return dst
}

// PadValue is Pad for one flat value.
func PadValue(t schema.Type, value any) any {
	text, isText := value.(string)
	if !isText || t.Length.Padding() == 0 {
		return value
	}
	return string(AppendPadded(nil, []byte(text), t.Length.Padding()))
}

// Pad fills each CHAR within an array of some type with spaces, up to its length.
func Pad(t schema.Type, a arrow.Array) arrow.Array {
	if !t.HasPadding() {
		return a
	}
	if t.Kind == schema.String {
		return padStrings(a, t.Length.Padding())
	}
	children := Children(a)
	for i, child := range children {
		children[i] = Pad(t.Fields[i].Type, child)
	}
	if t.Kind == schema.Struct {
		return NewStruct(a.DataType(), a.Len(), ValidityOf(a), children)
	}
	return NewList(a.DataType(), Offsets(a), ValidityOf(a), children)
}

func padStrings(a arrow.Array, characters int) arrow.Array {
	isShort := func(text []byte) bool { return utf8.RuneCount(text) < characters }
	// Most CHARs are codes that are all of full length, and those keep their dictionary.
	if d, ok := a.(*array.Dictionary); ok && d.Dictionary().Len() <= a.Len() && !anyString(d.Dictionary(), isShort) {
		return a
	}
	a = Flatten(a)
	if !anyString(a, isShort) {
		return a
	}
	values, valid := PackedOf(a), ValidityOf(a)
	padded := Packed{Offsets: make([]int32, 1, a.Len()+1)}
	for i := range a.Len() {
		if valid.Valid(i) {
			padded.Data = AppendPadded(padded.Data, values.At(i), characters)
		}
		padded.Offsets = append(padded.Offsets, int32(len(padded.Data)))
	}
	return NewBytes(a.DataType(), padded, valid)
}

func anyString(a arrow.Array, test func([]byte) bool) bool {
	values, valid := PackedOf(a), ValidityOf(a)
	for i := range a.Len() {
		if valid.Valid(i) && test(values.At(i)) {
			return true
		}
	}
	return false
}

// ExceededLength returns a CHAR or VARCHAR within a type that has too long a value in an array.
// Spaces at the end count, as they do in Spark's Delta tables.
func ExceededLength(t schema.Type, a arrow.Array) (schema.Length, bool) {
	var exceeded schema.Length
	found := t.HasLength() && AnyLeaf(t, a, func(leaf schema.Type, values arrow.Array) bool {
		exceeded = leaf.Length
		limit := leaf.Length.Characters
		return leaf.Length.Kind != "" && anyString(values, func(text []byte) bool {
			return len(text) > limit && utf8.RuneCount(text) > limit
		})
	})
	return exceeded, found
}

// AnyLeaf reports whether any of the flat arrays within an array passes a test.
// It passes by what lies under a NULL.
func AnyLeaf(t schema.Type, a arrow.Array, test func(leaf schema.Type, values arrow.Array) bool) bool {
	if !t.Kind.IsNested() {
		return test(t, Flatten(a))
	}
	if a.NullN() > 0 {
		a = Take(a, slices.DeleteFunc(slices.Clone(All(a.Len())), func(row int32) bool { return a.IsNull(int(row)) }))
	}
	for i, child := range Children(a) {
		if AnyLeaf(t.Fields[i].Type, child, test) {
			return true
		}
	}
	return false
}
