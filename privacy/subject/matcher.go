package subject

import (
	"encoding/binary"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/dchest/siphash"

	"dredge/lakefmt/column"
	"dredge/privacy/policy"
)

// A Matcher recognises identifiers, from their values or from keyed hashes of
// them. It is safe for concurrent use.
type Matcher struct {
	sets map[setName]*column.Set
	// words is the most that a phrase has.
	words int
	// indistinct is set if some identifier is not among the phrases.
	indistinct bool
	// key is set if the sets hold hashes.
	key []byte
}

// A setName is a form that identifiers are stored in, then any kind.
type setName = string

const (
	asText   setName = "text/"
	asNumber setName = "number/"
	asPhrase setName = "phrase"
	asTuple  setName = "tuple"
)

const numberBytes = 16

// NewMatcher returns a matcher for a set.
func NewMatcher(s *Set) *Matcher {
	m, values := &Matcher{sets: map[setName]*column.Set{}}, map[setName]*column.Packed{}
	add := func(name setName, width int, value []byte) {
		if values[name] == nil {
			values[name] = &column.Packed{Width: width}
		}
		values[name].Append(value)
	}
	for kind, identifiers := range s.Values {
		for value := range identifiers {
			add(asText+kind, 0, []byte(value))
			if n, ok := numberOf(value); ok {
				add(asNumber+kind, numberBytes, column.Recast[byte]([]decimal128.Num{decimal128.FromBigInt(n)}))
			}
			if phrase, words := distinctive(value); words > 0 && kind != Unnamed && kind != policy.Token {
				add(asPhrase, 0, phrase)
				m.words = max(m.words, words)
			} else {
				m.indistinct = true
			}
		}
	}
	for tuple := range s.Tuples {
		add(asTuple, 0, []byte(tuple))
	}
	for name, all := range values {
		m.put(name, all)
	}
	return m
}

func (m *Matcher) put(name setName, values *column.Packed) {
	m.sets[name] = column.NewSet(values.Width)
	m.sets[name].Add(nil, values)
	m.sets[name].Seal()
}

// Hashes are all that is kept of people once they are erased. Without the key they tell nothing.
type Hashes struct {
	Sets       map[string][]byte
	Words      int
	Indistinct bool
}

// HashKeyBytes is the size of a key for SipHash, whose 128-bit form is quick enough to apply to every value in a lake.
const HashKeyBytes = 16

const hashBytes = 16

func hashed(key []byte, values *column.Packed) *column.Packed {
	k0, k1 := binary.LittleEndian.Uint64(key), binary.LittleEndian.Uint64(key[8:])
	hashes := make([]byte, 0, hashBytes*values.Len())
	for i := range values.Len() {
		lo, hi := siphash.Hash128(k0, k1, values.At(i))
		hashes = binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(hashes, lo), hi)
	}
	return &column.Packed{Width: hashBytes, Data: hashes}
}

// Hashes hashes the identifiers of a matcher that NewMatcher made.
func (m *Matcher) Hashes(key []byte) Hashes {
	h := Hashes{Sets: map[string][]byte{}, Words: m.words, Indistinct: m.indistinct}
	for name, set := range m.sets {
		h.Sets[name] = hashed(key, &set.Values).Data
	}
	return h
}

// Matcher returns one that finds what the hashed one did.
func (h Hashes) Matcher(key []byte) *Matcher {
	m := &Matcher{sets: map[setName]*column.Set{}, words: h.Words, indistinct: h.Indistinct, key: key}
	for name, hashes := range h.Sets {
		m.put(name, &column.Packed{Width: hashBytes, Data: hashes})
	}
	return m
}

// find returns the positions of the values that are in a set.
func (m *Matcher) find(name setName, values *column.Packed) []int32 {
	set := m.sets[name]
	if set == nil {
		return nil
	}
	if m.key != nil {
		values = hashed(m.key, values)
	}
	return set.Present(values)
}

// Kinds lists the kinds of identifier that the matcher knows.
func (m *Matcher) Kinds() (kinds []string) {
	for _, name := range slices.Sorted(maps.Keys(m.sets)) {
		if kind, ok := strings.CutPrefix(name, asText); ok {
			kinds = append(kinds, kind)
		}
	}
	return kinds
}

// Texts returns the positions of the strings that are identifiers of a kind.
func (m *Matcher) Texts(kind string, values column.Packed) []int32 {
	if kind == policy.Email && m.sets[asText+kind] != nil {
		values = folded(values)
	}
	return m.find(asText+kind, &values)
}

// HasNumbers reports whether an identifier of a kind is a number.
func (m *Matcher) HasNumbers(kind string) bool { return m.sets[asNumber+kind] != nil }

// Numbers is Texts for 128-bit decimals.
func (m *Matcher) Numbers(kind string, values column.Packed) []int32 {
	return m.find(asNumber+kind, &values)
}

// Tuples returns the positions of the tuples that an ERASE FROM matched.
func (m *Matcher) Tuples(values column.Packed) []int32 { return m.find(asTuple, &values) }

// Is reports whether one value, spelled as text, is an identifier of a kind.
func (m *Matcher) Is(kind, value string, isNumber bool) bool {
	if !isNumber || value == "" {
		return m.Texts(kind, one([]byte(value))) != nil
	}
	n, ok := numberOf(value)
	return ok && m.Numbers(kind, column.Packed{Width: numberBytes, Data: column.Recast[byte]([]decimal128.Num{decimal128.FromBigInt(n)})}) != nil
}

// Covers reports whether the matcher knows everything in a set.
func (m *Matcher) Covers(s *Set) bool {
	for name, set := range NewMatcher(s).sets {
		if len(m.find(name, &set.Values)) < set.Len() {
			return false
		}
	}
	return true
}

func one(value []byte) column.Packed {
	return column.Packed{Data: value, Offsets: []int32{0, int32(len(value))}}
}

// SeeksText reports whether any identifier is distinctive enough to be sought outside its columns.
func (m *Matcher) SeeksText() bool { return m.words > 0 }

// HasIndistinct reports whether any is not.
func (m *Matcher) HasIndistinct() bool { return m.indistinct }

// Mentions returns the positions of the strings that have a distinctive identifier among their words.
func (m *Matcher) Mentions(values column.Packed) []int32 {
	if !m.SeeksText() || areSingleWords(values) {
		return m.find(asPhrase, &values)
	}
	p := phrases{words: m.words, Packed: column.Packed{Data: make([]byte, 0, len(values.Data))}}
	for i := range values.Len() {
		p.addAll(values.At(i), int32(i), 0)
	}
	found := m.find(asPhrase, &p.Packed)
	for i, at := range found {
		found[i] = p.owners[at]
	}
	return slices.Compact(found)
}

// InText reports whether some text mentions an identifier.
func (m *Matcher) InText(text []byte) bool { return m.Mentions(one(text)) != nil }

// InMetadata is InText for Thrift, which puts a length before each string. That byte may read as a letter.
func (m *Matcher) InMetadata(data []byte) bool {
	if !m.SeeksText() {
		return false
	}
	var p phrases
	for i, length := range data {
		if end := i + 1 + int(length); length > 0 && length < 0x80 && end <= len(data) && (classes[data[i+1]]|classes[data[end-1]])&breaks == 0 {
			p.add(data[i+1:end], 0)
		}
		if len(p.Data) > 1<<20 || i == len(data)-1 {
			if m.find(asPhrase, &p.Packed) != nil {
				return true
			}
			p = phrases{}
		}
	}
	return m.InText(data)
}

// InName is InText for a path, whose last word runs on into its extensions.
func (m *Matcher) InName(name string) bool {
	for ; !m.InText([]byte(name)); name = strings.TrimSuffix(name, path.Ext(name)) {
		if path.Ext(name) == "" {
			return false
		}
	}
	return true
}

var (
	partitionValue = regexp.MustCompile(`=[^/\n]*/|=[^/\s]+$`)
	pathPart       = regexp.MustCompile(`[^/\s:]+`)
)

// Redact makes a path or a message fit to be stored: it drops every partition
// value, and each part that mentions an identifier.
func (m *Matcher) Redact(text string) string {
	const gap = "…"
	text = partitionValue.ReplaceAllStringFunc(text, func(value string) string {
		if strings.HasSuffix(value, "/") {
			return "=" + gap + "/"
		}
		return "=" + gap
	})
	text = pathPart.ReplaceAllStringFunc(text, func(part string) string {
		if m.InName(part) {
			return gap
		}
		return part
	})
	if m.InName(text) { // it has several words
		return gap
	}
	return text
}
