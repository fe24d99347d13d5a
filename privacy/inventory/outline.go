package inventory

import (
	"slices"

	"dredge/catalog"
	"dredge/lakefmt/delta"
	"dredge/lakefmt/schema"
	"dredge/privacy/policy"
)

// An Outline is a table and its policy as they travel to a worker. A column is its place among the schema's paths.
type Outline struct {
	Snapshot    delta.Outline
	Action      policy.Action
	Identifiers []outlined
	Personal    []outlined
	Condition   []int
}

type outlined struct {
	Column int
	Kind   string
	Owners []int
}

// Outline returns that of a table which can be read.
func (t *Table) Outline() (o Outline, err error) {
	paths := t.Snapshot.Schema.Paths()
	place := func(p schema.Path) int {
		return slices.IndexFunc(paths, func(other schema.Path) bool { return len(other) == len(p) && other.String() == p.String() })
	}
	for _, id := range t.Identifiers {
		o.Identifiers = append(o.Identifiers, outlined{Column: place(id.Path), Kind: id.Kind})
	}
	for _, personal := range t.Personal {
		o.Personal = append(o.Personal, outlined{Column: place(personal.Path), Owners: personal.Owners})
	}
	for _, path := range t.Condition {
		o.Condition = append(o.Condition, place(path))
	}
	o.Action = t.Action
	o.Snapshot, err = t.Snapshot.Outline()
	return o, err
}

// In returns the table, with no files and no items.
func (o Outline) In(lake *catalog.Lake) (t *Table, err error) {
	t = &Table{Table: lake.At(o.Snapshot.Dir), Policy: policy.Policy{Action: o.Action}}
	if t.Snapshot, err = o.Snapshot.Of(t.Table); err != nil {
		return nil, err
	}
	paths := t.Snapshot.Schema.Paths()
	for _, id := range o.Identifiers {
		t.Identifiers = append(t.Identifiers, policy.Identifier{Path: paths[id.Column], Kind: id.Kind})
	}
	for _, personal := range o.Personal {
		t.Personal = append(t.Personal, policy.Personal{Path: paths[personal.Column], Owners: personal.Owners})
	}
	for _, column := range o.Condition {
		t.Condition = append(t.Condition, paths[column])
	}
	return t, nil
}
