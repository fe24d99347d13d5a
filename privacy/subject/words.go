package subject

import (
	"bytes"
	"net/url"
	"strings"
	"unicode"
	"unicode/utf8"

	"dredge/lakefmt/column"
)

// Outside its own columns an identifier is sought as whole words, so that
// ann@example.com is not seen in joann@example.com. A word is made of the
// characters of an e-mail address, less any punctuation at its ends.

// The classes of a byte.
const (
	breaks  = 1 << iota // ends a word
	edge                // is not a part of a word at either end
	capital             // may change when the case is lowered
	atSign
	escape // starts a URL's escape
	blank
	wide // is a part of a longer character
)

var classes = func() (table [256]uint8) {
	for c := range table {
		switch r := rune(c); {
		case c >= utf8.RuneSelf:
			table[c] = wide | capital | blank
		case unicode.IsUpper(r):
			table[c] = capital
		case unicode.IsSpace(r):
			table[c] = breaks | blank
		case strings.ContainsRune(".-_'", r):
			table[c] = edge
		case r == '@':
			table[c] = atSign
		case r == '%':
			table[c] = escape
		case !unicode.IsLower(r) && !unicode.IsDigit(r) && r != '+':
			table[c] = breaks
		}
	}
	return table
}()

// classesIn is the union of the classes of some bytes.
func classesIn(data []byte) (all uint8) {
	for ; len(data) >= 8; data = data[8:] {
		all |= classes[data[0]] | classes[data[1]] | classes[data[2]] | classes[data[3]] | classes[data[4]] | classes[data[5]] | classes[data[6]] | classes[data[7]]
	}
	for _, c := range data {
		all |= classes[c]
	}
	return all
}

// firstIdeograph starts the scripts that put no space between words.
const firstIdeograph = 0x2E80

// nextWord finds the first word at or after an offset. It is empty if there is none.
func nextWord(text []byte, at int) (start, end int) {
	for start = at; at <= len(text); {
		size, ends := 1, at == len(text) || classes[text[at]]&breaks != 0
		if !ends && classes[text[at]]&wide != 0 {
			var r rune
			r, size = utf8.DecodeRune(text[at:])
			ends = r >= firstIdeograph || !unicode.IsLetter(r)
		}
		if ends {
			for start < at && classes[text[start]]&edge != 0 {
				start++
			}
			for end = at; end > start && classes[text[end-1]]&edge != 0; {
				end--
			}
			if start < end {
				return start, end
			}
			start = at + size
		}
		at += size
	}
	return len(text), len(text)
}

const (
	// A shorter identifier, unless it has an @, could be anything.
	minDistinctive = 8
	minAddress     = len("a@b")
	maxWords       = 6
	// MaxPhrase is the longest identifier that is sought in text.
	MaxPhrase = 320
)

// distinctive returns an identifier as it is sought in text, and its number of
// words. That is zero if a match would say nothing about a person.
func distinctive(value string) (phrase []byte, words int) {
	text, first, last := []byte(value), 0, 0
	for start, end := nextWord(text, 0); start < end; start, end = nextWord(text, end) {
		if words, last = words+1, end; words == 1 {
			first = start
		}
	}
	phrase = text[first:last]
	if words > maxWords || !longEnough(phrase) || len(bytes.Trim(phrase, "0123456789")) == 0 || strings.ContainsFunc(value[:first]+value[last:], unicode.IsLetter) {
		return nil, 0
	}
	return appendPhrase(nil, phrase), words
}

func longEnough(phrase []byte) bool {
	return len(phrase) <= MaxPhrase && (len(phrase) >= minDistinctive || len(phrase) >= minAddress && bytes.IndexByte(phrase, '@') >= 0)
}

// appendPhrase lowers the case of what looks like an e-mail address.
func appendPhrase(dst, phrase []byte) []byte {
	if bytes.IndexByte(phrase, '@') < 0 {
		return append(dst, phrase...)
	}
	return appendLower(dst, phrase)
}

func appendLower(dst, text []byte) []byte {
	at, all := len(dst), uint8(0)
	dst = append(dst, text...)
	for i, c := range text {
		all |= c
		dst[at+i] = c | column.Bit(c-'A' < 26)<<5
	}
	if all >= utf8.RuneSelf && utf8.Valid(text) {
		return append(dst[:at], bytes.ToLower(text)...)
	}
	return dst
}

func lower(text string) string { return string(appendLower(nil, []byte(text))) }

// folded returns e-mail addresses as Normal spells them.
func folded(values column.Packed) column.Packed {
	if classesIn(values.Data)&(capital|blank) == 0 {
		return values
	}
	out := column.Packed{Data: make([]byte, 0, len(values.Data)), Offsets: make([]int32, values.Len()+1)}
	for i := range values.Len() {
		out.Data = appendLower(out.Data, bytes.TrimSpace(values.At(i)))
		out.Offsets[i+1] = int32(len(out.Data))
	}
	return out
}

// phrases collects the runs of words that could be identifiers, each with the value that it came from.
type phrases struct {
	column.Packed
	owners []int32
	words  int
}

func (p *phrases) add(phrase []byte, owner int32) {
	if longEnough(phrase) {
		if len(p.Offsets) == 0 {
			p.Offsets = append(p.Offsets, 0)
		}
		p.Data = appendPhrase(p.Data, phrase)
		p.Offsets, p.owners = append(p.Offsets, int32(len(p.Data))), append(p.owners, owner)
	}
}

// maxEscapes allows for a folder's name, which is escaped once more in a log.
const maxEscapes = 2

func (p *phrases) addAll(text []byte, owner int32, escapes int) {
	var starts [maxWords]int
	n := 0
	for start, end := nextWord(text, 0); start < end; start, end = nextWord(text, end) {
		starts[n%maxWords], n = start, n+1
		for back := 1; back <= min(n, p.words); back++ {
			first := starts[(n-back)%maxWords]
			if p.add(text[first:end], owner); first > 0 && text[first-1] == '\\' {
				p.add(text[first+1:end], owner) // the n of JSON's \n is not the word's
			}
		}
		if word := text[start:end]; escapes < maxEscapes && bytes.IndexByte(word, '%') >= 0 {
			if plain, err := url.PathUnescape(string(word)); err == nil {
				p.addAll([]byte(plain), owner, escapes+1)
			}
		}
	}
}

// areSingleWords reports whether each value is just one word as it stands,
// which holds for most columns of identifiers and spares cutting them up.
func areSingleWords(values column.Packed) bool {
	all := classesIn(values.Data)
	if all&(breaks|escape|wide) != 0 || all&atSign != 0 && all&capital != 0 {
		return false
	}
	for i := 0; all&edge != 0 && i < values.Len(); i++ {
		if v := values.At(i); len(v) > 0 && (classes[v[0]]|classes[v[len(v)-1]])&edge != 0 {
			return false
		}
	}
	return true
}
