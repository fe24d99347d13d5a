package command

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"dredge/exec/dml"
	"dredge/exec/expr"
	"dredge/internal/fault"
	"dredge/lakefmt/delta"
	"dredge/lakefmt/schema"
	"dredge/privacy/identifier"
	"dredge/privacy/policy"
	"dredge/privacy/suggest"
)

// A moved column is one of the table's, and its place in the lookup.
type moved struct {
	schema.Field
	into string
}

var text = schema.Of(schema.String)

// choose finds the columns to move, with the one that names the person first.
func (p *pseudonymizing) choose(s *delta.Snapshot) error {
	p.columns = nil
	for _, name := range append([]string{p.By}, p.Columns...) {
		path, err := pathOf(s.Schema, []string{name})
		if err != nil {
			return err
		}
		f := path[0]
		if slices.ContainsFunc(p.columns, func(c moved) bool { return c.Name == f.Name }) {
			continue
		}
		switch isBy := p.columns == nil; {
		case f.Type.Kind.IsNested() || isBy && !policy.CanIdentify(f.Type):
			return fault.Invalid.New("column %s is %s; BY takes text or a whole number, and the others any plain value", f.Name, f.Type)
		case metaText(f, delta.MetaGenerated) != "" || isIdentity(f):
			return fault.Invalid.New("column %s is generated, so it cannot hold a token", f.Name)
		case !f.Nullable && f.Type.Kind != schema.String && !isBy:
			return fault.Invalid.New("column %s is not text, so it would become NULL; first ALTER COLUMN %[1]s DROP NOT NULL", f.Name)
		case strings.EqualFold(f.Name, identifier.Token) && !isBy:
			return fault.Invalid.New("a lookup has a column named %s of its own; rename the table's first", identifier.Token)
		}
		if err := (&altering{before: s, metadata: s.Metadata, columns: s.Schema}).checkUnused([]string{f.Name}); err != nil {
			return err
		}
		p.columns = append(p.columns, moved{f, f.Name})
	}
	return p.RequireClear(p.ctx, s, func(path schema.Path) bool {
		return slices.ContainsFunc(p.columns, func(c moved) bool { return c.Name == path[0].Name })
	})
}

func kindOf(f schema.Field) string { return strings.ToLower(delta.TagsOf(f)[policy.TagIdentifier]) }

// match gives each moved column its place among a lookup's, and the tags that it needs. The
// one that names the person goes by its kind, so that buyer_email finds email.
func (p *pseudonymizing) match(lookup schema.Type) (schema.Type, error) {
	by, isNew := &p.columns[0], len(lookup.Fields) == 1
	at := slices.IndexFunc(lookup.Fields, func(f schema.Field) bool { return kindOf(f) != "" && kindOf(f) == kindOf(by.Field) })
	if kindOf(by.Field) == "" && !isNew {
		at = max(1, lookup.Index(by.Name))
	}
	switch {
	case at > 0:
		by.into, p.kind = lookup.Fields[at].Name, kindOf(lookup.Fields[at])
	case !isNew:
		return lookup, fault.Invalid.New("the lookup has no identifier of the kind %s, by which to know the people in it", kindOf(by.Field))
	default:
		p.kind = cmp.Or(kindOf(by.Field), suggest.GuessKind(by.Name))
	}
	by.Field, lookup.Fields = policy.WithTags(by.Field, map[string]string{policy.TagIdentifier: p.kind}), slices.Clone(lookup.Fields)
	for i := range p.columns {
		c := &p.columns[i]
		if policy.Categories(c.Field) == nil {
			c.Field = policy.WithTags(c.Field, map[string]string{policy.TagPII: policy.Unsorted})
		}
		if err := p.RequireCleared(c.Field); err != nil {
			return lookup, err
		}
		if lookup.Index(c.into) < 0 && i == 0 {
			lookup.Fields = append(lookup.Fields, schema.Optional(c.into, text))
		} else if lookup.Index(c.into) < 0 {
			lookup.Fields = append(lookup.Fields, schema.Optional(c.into, c.Type))
		}
		into := &lookup.Fields[lookup.Index(c.into)]
		*into = policy.Carried(*into, policy.WithTags(c.Field, map[string]string{policy.TagPseudonym: ""}))
	}
	return lookup, nil
}

// defineLookup makes the lookup, or gives it the columns that it lacks.
func (p *pseudonymizing) defineLookup() (dml.Statement, error) {
	base, err := p.open(p.Lookup)
	if errors.Is(err, fault.NoTable) {
		base, err = p.Place(p.ctx, p.named(p.Lookup), false)
	}
	if err != nil {
		return nil, err
	}
	metadata, columns := base.Metadata, base.Schema
	if base.Version < 0 {
		metadata = delta.NewMetadata(nil, map[string]string{delta.TagPrefix + policy.TagIdentity: "true"})
		columns = schema.StructOf(policy.WithTags(schema.Optional(identifier.Token, text), map[string]string{policy.TagIdentifier: identifier.Token}))
	} else if kindOf(columns.Fields[0]) != identifier.Token || columns.Fields[0].Name != identifier.Token || base.Table.Store != p.Lake.Store {
		return nil, fault.Invalid.New("table %s is not a lookup that PSEUDONYMIZE made", p.Lookup.Table)
	}
	if columns, err = p.match(columns); err != nil {
		return nil, err
	}
	p.lookupHasRows = len(base.Files) > 0
	return redefinition(base, metadata, columns, map[bool]string{true: "CREATE TABLE", false: "ADD COLUMNS"}[base.Version < 0])
}

// redefinition is a statement that gives a table some columns, unless it has just those.
func redefinition(s *delta.Snapshot, metadata *delta.Metadata, columns schema.Type, operation string) (dml.Statement, error) {
	in := &dml.Insert{Base: s, Operation: delta.Operation{Name: operation}}
	if s.Version >= 0 && columns.JSON() == s.Schema.JSON() {
		return in, nil
	}
	definition, err := s.Define(metadata, columns)
	if err != nil {
		return nil, err
	}
	in.Definition = *definition
	return in, nil
}

// tagTable marks the columns that will hold tokens. They keep their other tags,
// so a value that arrives later is still masked and erased. A number cannot hold
// a token, so a table that names people by one is written anew.
func (p *pseudonymizing) tagTable() (dml.Statement, error) {
	s, err := p.open(p.Table)
	if err != nil {
		return nil, err
	}
	columns := schema.StructOf(slices.Clone(s.Schema.Fields)...)
	for i, c := range p.columns {
		if i == 0 || c.Type.Kind == schema.String {
			c.Field = policy.WithTags(c.Field, map[string]string{policy.TagPseudonym: p.Lookup.Table})
			c.Type = text
		}
		at := columns.Index(c.Name)
		if at < 0 {
			return nil, errChanged
		}
		columns.Fields[at] = c.Field
	}
	if columns.Equal(s.Schema) {
		return redefinition(s, s.Metadata, columns, "CHANGE COLUMN")
	}
	t, err := p.translator()
	if err != nil {
		return nil, err
	}
	// Every column is copied as it is, masked or not.
	rows, err := t.Stored(s)
	if err != nil {
		return nil, err
	}
	in, err := p.create(t, s, s.Metadata, columns, rows)
	if err != nil {
		return nil, err
	}
	for at, copied := range in.Inputs[0].Values {
		in.Inputs[0].Values[at] = expr.AnyText(copied)
	}
	in.Operation.Name = "CREATE OR REPLACE TABLE AS SELECT"
	return in, nil
}
