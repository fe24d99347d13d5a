// Package subject knows who is being erased: their identifiers, the links
// between those, and how to recognise them in columns, in text and by keyed hash.
package subject

import (
	"math/big"
	"regexp"
	"strings"

	"dredge/privacy/policy"
)

// Unnamed is the kind of the values that an ERASE FROM's condition matched.
// They may be anything, such as a country, so they are never sought in text.
const Unnamed = ""

// A Set is the identifiers of some people, in the clear.
type Set struct {
	// Values has the identifiers of each kind, as Normal spells them.
	Values map[string]map[string]bool
	// Tuples are, for ERASE FROM, what the erased rows held in the columns that
	// its condition read. They say which rows it meant, with no SQL to run again.
	Tuples map[string]bool
}

// NewSet returns an empty set.
func NewSet() *Set { return &Set{Values: map[string]map[string]bool{}, Tuples: map[string]bool{}} }

// Normal spells an identifier as it is compared. It is empty for one that names nobody.
func Normal(kind, value string) string {
	if trimmed := strings.TrimSpace(value); kind == policy.Email || trimmed == "" {
		return lower(trimmed)
	}
	return value
}

// Add adds an identifier, and reports false if it is empty.
func (s *Set) Add(kind, value string) bool {
	if value = Normal(kind, value); value == "" {
		return false
	}
	if kind != Unnamed && policy.IsToken([]byte(value)) {
		kind = policy.Token
	}
	if s.Values[kind] == nil {
		s.Values[kind] = map[string]bool{}
	}
	s.Values[kind][value] = true
	return true
}

// Counts returns how many identifiers there are of each kind.
func (s *Set) Counts() map[string]int64 {
	counts := map[string]int64{}
	for kind, values := range s.Values {
		if kind != Unnamed {
			counts[kind] = int64(len(values))
		}
	}
	return counts
}

// Indistinct counts the identifiers that are too short, or too like any number, to be sought in text.
func (s *Set) Indistinct() (n int64) {
	for kind, values := range s.Values {
		for value := range values {
			if _, words := distinctive(value); words == 0 && kind != Unnamed {
				n++
			}
		}
	}
	return n
}

var wholeNumber = regexp.MustCompile(`^([+-]?\d{1,38})(\.0*)?$`)

// numberOf reads an identifier as a column of numbers would hold it.
func numberOf(value string) (*big.Int, bool) {
	if value[0] > '9' {
		return nil, false
	}
	parts := wholeNumber.FindStringSubmatch(value)
	if parts == nil {
		return nil, false
	}
	return new(big.Int).SetString(parts[1], 10)
}
