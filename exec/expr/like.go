package expr

import (
	"bytes"
	"regexp"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"dredge/lakefmt/column"
	"dredge/lakefmt/schema"
)

// Like is SQL's LIKE with a constant pattern, in which a backslash escapes.
func Like(text Expr, pattern string) (Predicate, error) {
	matches, err := compileLike(pattern)
	return Holds{&Unary{Arg: text, Returns: schema.Of(schema.Boolean), Func: func(a arrow.Array) arrow.Array {
		values, bits := column.PackedOf(a), column.NewValidity(a.Len())
		for i := range a.Len() {
			bits[i>>3] |= column.Bit(matches(values.At(i))) << (i & 7)
		}
		return column.NewBools(a.Len(), bits, column.ValidityOf(a))
	}}}, err
}

func compileLike(pattern string) (func([]byte) bool, error) {
	// pieces are the texts between the percent signs.
	pieces, expression, hasSingle := [][]byte{nil}, "", false
	for i := 0; i < len(pattern); i++ {
		switch c := pattern[i]; {
		case c == '%':
			pieces, expression = append(pieces, nil), expression+".*"
		case c == '_':
			hasSingle, expression = true, expression+"."
		default:
			if c == '\\' && i+1 < len(pattern) {
				i++
			}
			pieces[len(pieces)-1], expression = append(pieces[len(pieces)-1], pattern[i]), expression+regexp.QuoteMeta(pattern[i:i+1])
		}
	}
	first, last := pieces[0], pieces[len(pieces)-1]
	switch {
	case hasSingle:
		compiled, err := regexp.Compile("(?s)^" + strings.ToValidUTF8(expression, "\uFFFD") + "$")
		return compiled.Match, err
	case len(pieces) == 1:
		return func(text []byte) bool { return bytes.Equal(text, first) }, nil
	}
	middle := pieces[1 : len(pieces)-1]
	return func(text []byte) bool {
		if len(text) < len(first)+len(last) || !bytes.HasPrefix(text, first) || !bytes.HasSuffix(text, last) {
			return false
		}
		text = text[len(first) : len(text)-len(last)]
		for _, piece := range middle {
			at := bytes.Index(text, piece)
			if at < 0 {
				return false
			}
			text = text[at+len(piece):]
		}
		return true
	}, nil
}
