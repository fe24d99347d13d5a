// Package policy reads what a table's tags say about the people in it.
package policy

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"dredge/lakefmt/delta"
	"dredge/lakefmt/schema"
)

// The tags of columns, then those of tables.
const (
	TagIdentifier   = "identifier"
	TagPII          = "pii"
	TagBelongsTo    = "belongs_to"
	TagPlaceholders = "placeholders"
	// TagPseudonym names the lookup table of a column that holds tokens.
	TagPseudonym = "pseudonym"

	TagIdentity = "identity"
	TagOnErase  = "on_erase"
	TagReason   = "reason"
	TagMaxLinks = "max_links"
	// These two are a Window.
	TagRetention       = "retention"
	TagRetentionColumn = "retention_column"
)

// Email is the kind of identifier that ignores letter case and surrounding spaces.
const Email = "email"

// An Action is what an erasure does to a person's rows in a table.
type Action string

// The actions. No tag gives Report: it is for a table that is searched, but whose rows are not ours to change.
const (
	Delete    Action = "delete"
	Anonymize Action = "anonymize"
	Retain    Action = "retain"
	Report    Action = "report"
)

// defaultMaxLinks is more accounts or addresses than one person usually has,
// and fewer than share a placeholder.
const defaultMaxLinks = 10

// An Identifier is a column whose value names a person.
type Identifier struct {
	Path schema.Path
	Kind string
	// Placeholders are values that name nobody.
	Placeholders []string
}

// Personal is a column that describes whoever one of its owners names.
type Personal struct {
	Path schema.Path
	// Owners are positions among the table's identifiers.
	Owners []int
}

// A Policy is a table's tags, interpreted.
type Policy struct {
	Identifiers []Identifier
	// Tokens tie a row to a lookup table. They choose no row for erasing.
	Tokens []Identifier
	// Personal includes the identifiers.
	Personal []Personal
	Action   Action
	Reason   string
	// Identity says that the identifiers in one row name one person, and
	// MaxLinks how many of one kind a value may lead to.
	Identity bool
	MaxLinks int
}

// Of reads a table's policy. It fails on tags that ALTER TABLE would have
// refused, which another engine may have set.
func Of(s *delta.Snapshot) (Policy, error) {
	tags := s.Metadata.Tags()
	p := Policy{Action: Action(strings.ToLower(cmp.Or(tags[TagOnErase], string(Delete)))), Reason: tags[TagReason], MaxLinks: defaultMaxLinks}
	p.Identity = strings.EqualFold(tags[TagIdentity], "true")
	if n, err := strconv.Atoi(tags[TagMaxLinks]); err == nil {
		p.MaxLinks = n
	}
	belongsTo := map[string]string{}
	for _, path := range s.Schema.Paths() {
		tags := delta.TagsOf(path.Last())
		if kind := strings.ToLower(tags[TagIdentifier]); kind != "" {
			p.Identifiers = append(p.Identifiers, Identifier{path, kind, splitList(tags[TagPlaceholders])})
			if tags[TagPseudonym] != "" {
				p.Tokens = append(p.Tokens, Identifier{Path: path, Kind: Token})
			}
		}
		if tags[TagIdentifier]+tags[TagPII]+tags[TagBelongsTo] != "" {
			p.Personal, belongsTo[path.String()] = append(p.Personal, Personal{Path: path}), tags[TagBelongsTo]
		}
	}
	p.findOwners(belongsTo)
	return p, p.check(s)
}

func splitList(list string) (items []string) {
	for item := range strings.SplitSeq(list, ",") {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}

// findOwners groups columns by the identifier that their belongs_to leads to.
// A column that leads to none is anybody's in its row.
func (p *Policy) findOwners(belongsTo map[string]string) {
	identifier := func(name string) int {
		return slices.IndexFunc(p.Identifiers, func(id Identifier) bool { return strings.EqualFold(id.Path.String(), name) })
	}
	party := func(name string) int {
		at := identifier(name)
		// Identifiers may belong to each other, so the least of a circle stands for it.
		for seen := []int{at}; identifier(belongsTo[name]) >= 0; seen = append(seen, at) {
			at = identifier(belongsTo[name])
			if first := slices.Index(seen, at); first >= 0 {
				return slices.Min(seen[first:])
			}
			name = p.Identifiers[at].Path.String()
		}
		return at
	}
	for i, c := range p.Personal {
		own := party(c.Path.String())
		for at, id := range p.Identifiers {
			if p.Identity || own < 0 || own == party(id.Path.String()) {
				p.Personal[i].Owners = append(p.Personal[i].Owners, at)
			}
		}
	}
}

// CanIdentify reports whether a type's values can be identifiers: text, or whole numbers.
func CanIdentify(t schema.Type) bool {
	return t.Kind.IsBytes() || t.Kind.IsInteger() || t.Kind == schema.Decimal && t.Scale == 0
}
