// Package subject knows who is being erased: their identifiers, the links
// between those, and how to recognise them in columns, in text and by keyed hash.
package subject

import (
	"maps"
	"slices"

	"dredge/privacy/identifier"
)

// Unnamed is the kind of the values that an ERASE FROM's condition matched.
// They may be anything, such as a country, so they are never sought in text.
const Unnamed = ""

// An Identifier is a value in its standard form, and its kind.
type Identifier struct{ Kind, Value string }

// NewIdentifier returns the identifier that a value stands for, and false if it is invalid.
func NewIdentifier(form identifier.Form, value string) (Identifier, bool) {
	standard, ok := form.Standard(value)
	if form.Kind != Unnamed && identifier.IsToken(standard) {
		return Identifier{identifier.Token, standard}, true
	}
	return Identifier{form.Kind, standard}, ok && (form.Kind != identifier.Token || form.Hash != "")
}

// A Member is what a set knows of one of its identifiers.
type Member struct {
	// Subject numbers the person. Identifiers that are linked have the same one.
	Subject int32
	// Basis is the ground on which it is theirs.
	Basis Basis
}

// A Basis is a ground on which an identifier is a subject's. The later it is here, the sooner it is in doubt.
type Basis uint8

// The bases.
const (
	// Approved was in doubt, until somebody decided that it is theirs.
	Approved Basis = iota
	// Linked was given, or stands in a live identity row of theirs.
	Linked
	// LinkedInPast stands only in a row that has been changed or deleted, or in an earlier request.
	LinkedInPast
	Owned
	Shared
)

// A Set is the identifiers of some people, in the clear. It is what an open request keeps, encrypted.
type Set struct {
	// Given are the valid identifiers that the statement gave, and Members all that are certainly the subjects'.
	Given   []Identifier
	Members map[Identifier]Member
	// Spellings are how some members were written, if not in their standard form. A lake may have hashed them so.
	Spellings map[Identifier][]string
	// Padded has the kinds in which leading zeros tell two people apart.
	Padded map[string]bool
	// Inherited are the identifiers that earlier requests linked to these people.
	Inherited []Hashes

	// Doubts wait for a decision. Rejected are the identifiers that were decided not to be the subjects'.
	Doubts    []Doubt
	LastDoubt int
	Decisions []Decision
	Rejected  map[Identifier]bool
	// Readings says, of texts in which an identifier may be only a part, whether it is the subject that they name.
	Readings map[string]bool
	// Waived are the tagged columns that have vanished or have a collation, and that somebody has decided to pass over.
	Waived map[string]bool

	// Tuples are, for ERASE FROM, what the erased rows held in the columns that
	// its condition read. They say which rows it meant, with no SQL to run again.
	Tuples map[string]bool
}

// NewSet returns an empty set.
func NewSet() *Set {
	return &Set{
		Members: map[Identifier]Member{}, Spellings: map[Identifier][]string{}, Padded: map[string]bool{},
		Rejected: map[Identifier]bool{}, Readings: map[string]bool{}, Waived: map[string]bool{}, Tuples: map[string]bool{},
	}
}

// Add makes a value a member with no more ado, if it is valid.
func (s *Set) Add(kind, value string) {
	id, ok := NewIdentifier(identifier.Form{Kind: kind}, value)
	if _, known := s.Members[id]; ok && !known {
		s.Members[id] = Member{int32(len(s.Members)), Linked}
	}
}

// NoteSpelling remembers how an identifier was written.
func (s *Set) NoteSpelling(id Identifier, spelling string) {
	_, isDigest := identifier.DigestOf(id.Value)
	if spelling != id.Value && !isDigest && !slices.Contains(s.Spellings[id], spelling) {
		s.Spellings[id] = append(s.Spellings[id], spelling)
	}
}

// Counts returns how many members there are of each kind.
func (s *Set) Counts() map[string]int64 {
	counts := map[string]int64{}
	for id := range s.Members {
		if id.Kind != Unnamed {
			counts[id.Kind]++
		}
	}
	return counts
}

// IndistinctCounts is Counts for the members that are too short, or too like any number, to be sought in text.
func (s *Set) IndistinctCounts() map[string]int64 {
	counts := map[string]int64{}
	for id := range s.Members {
		if class, _, _ := describe(id); class == 0 && id.Kind != Unnamed {
			counts[id.Kind]++
		}
	}
	return counts
}

// Contested recognises the identifiers that are in doubt, or were decided not to be the subjects'. It is nil if there are none.
func (s *Set) Contested() *Matcher {
	contested := slices.Collect(maps.Keys(s.Rejected))
	for _, d := range s.Doubts {
		if d.Identifier != (Identifier{}) {
			contested = append(contested, d.Identifier)
		}
	}
	if contested == nil {
		return nil
	}
	return matcherOfAll(contested, s)
}

// ApprovedLinks recognises the members that were not given, and are members by a decision. It is nil if there are none.
func (s *Set) ApprovedLinks() *Matcher {
	var approved []Identifier
	for id, member := range s.Members {
		if member.Basis == Approved && !slices.Contains(s.Given, id) {
			approved = append(approved, id)
		}
	}
	if approved == nil {
		return nil
	}
	return matcherOfAll(approved, s)
}

// sortedMembers lists the members in an order that does not change from run to run.
func (s *Set) sortedMembers() []Identifier { return slices.SortedFunc(maps.Keys(s.Members), compare) }
