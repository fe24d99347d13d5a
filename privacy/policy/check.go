package policy

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"dredge/internal/fault"
	"dredge/lakefmt/delta"
	"dredge/lakefmt/schema"
)

var (
	columnTags = []string{TagIdentifier, TagPII, TagBelongsTo, TagPlaceholders, TagPseudonym}
	tableTags  = []string{TagIdentity, TagOnErase, TagReason, TagMaxLinks, TagRetention, TagRetentionColumn}
	plainName  = regexp.MustCompile(`^\w{0,64}$`)
)

// checkNames refuses unknown tags, since a misspelled one would silently leave a person behind.
func checkNames(tags map[string]string, known []string, of string) error {
	for name := range tags {
		if !slices.Contains(known, name) {
			return fault.Invalid.New("%s has the unknown tag '%s'; it can have %s", of, name, strings.Join(known, ", "))
		}
	}
	return nil
}

func (p *Policy) check(s *delta.Snapshot) error {
	tags := s.Metadata.Tags()
	links, linksErr := strconv.Atoi(tags[TagMaxLinks])
	switch {
	case !slices.Contains([]string{"", "true", "false"}, strings.ToLower(tags[TagIdentity])):
		return fault.Invalid.New("the tag %s must be true or false", TagIdentity)
	case !slices.Contains([]Action{Delete, Anonymize, Retain}, p.Action):
		return fault.Invalid.New("the tag %s must be delete, anonymize or retain", TagOnErase)
	case p.Action == Retain && strings.TrimSpace(p.Reason) == "":
		return fault.Invalid.New("a table that retains personal data needs the tag %s, with the legal ground for it", TagReason)
	case tags[TagMaxLinks] != "" && (linksErr != nil || links < 1):
		return fault.Invalid.New("the tag %s must be a positive number", TagMaxLinks)
	}
	for _, path := range s.Schema.Paths() {
		if err := p.checkColumn(s, path); err != nil {
			return err
		}
	}
	return checkNames(tags, tableTags, "the table")
}

func (p *Policy) checkColumn(s *delta.Snapshot, path schema.Path) error {
	f, tags := path.Last(), delta.TagsOf(path.Last())
	switch owner := tags[TagBelongsTo]; {
	case !plainName.MatchString(tags[TagIdentifier]) || slices.ContainsFunc(Categories(f), func(name string) bool { return !plainName.MatchString(name) }):
		return fault.Invalid.New("column %s: the tag %s takes one word, such as customer_id, and %s one or several between commas", path, TagIdentifier, TagPII)
	case tags[TagIdentifier] != "" && !CanIdentify(f.Type):
		return fault.Invalid.New("column %s is %s, and an identifier must be text or a whole number", path, f.Type)
	case owner != "" && !slices.ContainsFunc(schema.Spell(s.Schema.Paths()), func(name string) bool { return strings.EqualFold(name, owner) }):
		return fault.NoColumn.New("column %s belongs to %s, which the table would not have", path, owner)
	case p.Action == Anonymize && !f.Nullable && tags[TagIdentifier]+tags[TagPII]+owner != "":
		return fault.Invalid.New("column %s is NOT NULL, so it could not be anonymized; first ALTER COLUMN %[1]s DROP NOT NULL", path)
	}
	return checkNames(tags, columnTags, "column "+path.String())
}
