package command

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"dredge/catalog"
	"dredge/exec/dml"
	"dredge/internal/fault"
	"dredge/lakefmt/delta"
	"dredge/lakefmt/schema"
	"dredge/privacy/policy"
	"dredge/server/auth"
	"dredge/server/dialect"
)

// altering is a table's definition as ALTER TABLE changes it.
type altering struct {
	before   *delta.Snapshot
	metadata *delta.Metadata
	columns  schema.Type
	// operation is what Spark calls the change, and tightens says that the rows must be checked against it.
	operation string
	tightens  bool
	// vanished are the recorded tags whose columns the table has lost.
	vanished []catalog.Tag
}

// An alteration is a bound ALTER TABLE.
type alteration struct {
	dml.Alter
	// tags are what the lake's record is to hold for the table afterwards, and wasTagged says that it holds any now.
	tags      []catalog.Tag
	wasTagged bool
}

func (r *runner) alterTable(statement *dialect.AlterTable) error {
	var bound *alteration
	_, err := r.execute(func() (_ dml.Statement, err error) {
		bound, err = r.bindAlter(statement)
		return bound, err
	})
	if err != nil || !bound.wasTagged {
		return err
	}
	return catalog.NotRecorded(r.Lake.ReplaceTags(r.ctx, bound.Base.Table, bound.tags))
}

// bindAlter starts from the table with its recorded tags, and so writes back any that another engine has dropped.
func (r *runner) bindAlter(statement *dialect.AlterTable) (*alteration, error) {
	s, err := r.open(statement.Table)
	if err != nil {
		return nil, err
	}
	before, drifted, err := r.Lake.Recorded(r.ctx, s)
	if err != nil {
		return nil, err
	}
	a := &altering{before: before, metadata: before.Metadata.With(nil), columns: before.Schema, vanished: vanishedIn(drifted)}
	for _, change := range statement.Changes {
		if err := a.apply(change); err != nil {
			return nil, err
		}
	}
	definition, after, err := checkedDefinition(s, a.metadata, a.columns)
	if err != nil {
		return nil, err
	}
	if len(a.vanished) < len(vanishedIn(drifted)) {
		err = r.Principal().Require(onLake(auth.Tag))
	}
	if err := cmp.Or(err, r.requireForTags(before, after), r.requireForRules(before, after), policy.CheckOwners(after.Schema)); err != nil {
		return nil, err
	}
	if err := r.checkNewIdentifiers(before, after); err != nil {
		return nil, err
	}
	t, err := r.translator()
	if err != nil {
		return nil, err
	}
	w := r.writing(t, after)
	if err := w.checkNoNewUnusable(t, before); err != nil {
		return nil, err
	}
	return &alteration{
		Alter:     dml.Alter{Base: s, After: after, Definition: definition, Operation: a.operation, Rules: w.rules, Builds: t.Builds, ChecksRows: a.tightens},
		tags:      append(catalog.TagsIn(after), a.vanished...),
		wasTagged: len(drifted)+len(catalog.TagsIn(before)) > 0,
	}, nil
}

// checkedDefinition returns the actions that redefine a table, and the table after them, if its tags then make sense.
func checkedDefinition(s *delta.Snapshot, metadata *delta.Metadata, columns schema.Type) (definition *delta.Actions, after *delta.Snapshot, err error) {
	if definition, err = s.Define(metadata, columns); err == nil {
		after, err = s.With(definition)
	}
	if err == nil {
		_, err = policy.Of(after)
	}
	if err == nil {
		_, err = policy.WindowOf(after)
	}
	return definition, after, err
}

func (a *altering) named(operation string) {
	// VACUUM looks for dropped columns by this name.
	if a.operation != delta.OpDropColumns {
		a.operation = operation
	}
}

func (a *altering) apply(change any) error {
	switch c := change.(type) {
	case dialect.AddColumn:
		a.named("ADD COLUMNS")
		return a.add(c)
	case dialect.DropColumn:
		a.named(delta.OpDropColumns)
		if _, err := pathOf(a.columns, c.Path); err != nil && c.IfExists {
			return nil
		}
		return a.remove(c.Path, "")
	case dialect.RenameColumn:
		a.named("RENAME COLUMN")
		if err := a.remove(c.Path, c.To); err != nil {
			return err
		}
		return a.followRename(strings.Join(c.Path, "."), strings.Join(append(slices.Clone(c.Path[:len(c.Path)-1]), c.To), "."))
	case dialect.AlterColumn:
		a.named("CHANGE COLUMN")
		if c.Tags != nil {
			return a.tag(c)
		}
		return a.edit(c.Path, func(fields []schema.Field, at int) ([]schema.Field, error) { return fields, a.alter(&fields[at], c) })
	case dialect.Constraint:
		a.named("ADD CONSTRAINT")
		a.tightens = true
		return addConstraint(a.metadata.Configuration, c)
	case dialect.DropConstraint:
		a.named("DROP CONSTRAINT")
		key := delta.PropConstraintPrefix + strings.ToLower(c.Name)
		if a.metadata.Configuration[key] == "" && !c.IfExists {
			return fault.Invalid.New("the table has no constraint named %s", c.Name)
		}
		delete(a.metadata.Configuration, key)
		return nil
	case dialect.SetRetention:
		path, err := pathOf(a.columns, c.Column)
		if err != nil {
			return err
		}
		return a.apply(dialect.SetTags{policy.TagRetention: c.Rule, policy.TagRetentionColumn: path.Stored()})
	case dialect.SetTags:
		a.named("SET TBLPROPERTIES")
		properties := map[string]string{}
		for name, value := range c {
			properties[delta.TagPrefix+name] = value
		}
		return a.set(properties)
	case dialect.UnsetProperties:
		a.named("UNSET TBLPROPERTIES")
		var err error
		a.metadata, err = a.metadata.Unset(c)
		return err
	default:
		a.named("SET TBLPROPERTIES")
		return a.set(change.(dialect.SetProperties))
	}
}

// edit changes the list of fields that holds the one at a path.
func (a *altering) edit(parts []string, change func(fields []schema.Field, at int) ([]schema.Field, error)) error {
	if _, err := pathOf(a.columns, parts); err != nil {
		return err
	}
	return a.within(&a.columns, parts[:len(parts)-1], func(parent *schema.Type) (err error) {
		parent.Fields, err = change(parent.Fields, parent.Index(parts[len(parts)-1]))
		return err
	})
}

// within copies the structs down to one, and lets change alter that.
func (a *altering) within(t *schema.Type, parts []string, change func(*schema.Type) error) error {
	if t.Fields = slices.Clone(t.Fields); len(parts) > 0 {
		return a.within(&t.Fields[t.Index(parts[0])].Type, parts[1:], change)
	}
	return change(t)
}

func (a *altering) add(c dialect.AddColumn) error {
	if _, err := pathOf(a.columns, c.Parent); err != nil {
		return err
	}
	f, err := fieldOf(c.Column)
	if err != nil {
		return err
	}
	if !f.Nullable || c.Column.Default+c.Column.Generated != "" || c.Column.Identity != nil {
		return fault.Invalid.New("the new column %s is NULL in every row, so it cannot be NOT NULL, generated or have a default yet; add it, then ALTER COLUMN", f.Name)
	}
	return a.within(&a.columns, c.Parent, func(parent *schema.Type) error {
		at := len(parent.Fields)
		if c.First || c.After != "" {
			at = parent.Index(c.After) + 1
		}
		if parent.Kind != schema.Struct || c.After != "" && at == 0 {
			return fault.NoColumn.New("there is no such place for column %s", f.Name)
		}
		parent.Fields = slices.Insert(parent.Fields, at, f)
		return nil
	})
}

// remove drops a column, or renames it if given a new name.
func (a *altering) remove(parts []string, newName string) error {
	if !a.before.Mapped() {
		return fault.Invalid.New("dropping or renaming a column needs column mapping: first SET TBLPROPERTIES ('%s' = 'name')", delta.PropColumnMapping)
	}
	if err := a.checkUnused(parts); err != nil {
		return err
	}
	return a.edit(parts, func(fields []schema.Field, at int) ([]schema.Field, error) {
		partition := slices.Index(a.metadata.PartitionColumns, fields[at].Name)
		switch isPartition := partition >= 0 && len(parts) == 1; {
		case newName == "" && (isPartition || len(fields) == 1):
			return nil, fault.Invalid.New("%s cannot be dropped: it is a partition column, or the only one left", fields[at].Name)
		case newName == "":
			return slices.Delete(fields, at, at+1), nil
		case isPartition:
			a.metadata.PartitionColumns = slices.Clone(a.metadata.PartitionColumns)
			a.metadata.PartitionColumns[partition] = newName
		}
		fields[at].Name = newName
		return fields, nil
	})
}

// checkUnused refuses to change a column that something else in the table depends on.
func (a *altering) checkUnused(parts []string) error {
	name := parts[len(parts)-1]
	users := constraintsOf(&delta.Snapshot{Metadata: a.metadata, Schema: a.columns})
	for _, f := range a.columns.Fields {
		users = append(users, dialect.Constraint{Name: "generated column " + f.Name, Condition: metaText(f, delta.MetaGenerated)})
	}
	users = append(users,
		dialect.Constraint{Name: "the table's clustering", Condition: strings.Join(schema.Spell(a.before.ClusteringColumns()), " ")},
		dialect.Constraint{Name: delta.PropStatsColumns, Condition: a.metadata.Configuration[delta.PropStatsColumns]})
	for _, user := range users {
		if dialect.Mentions(user.Condition, name) {
			return fault.Invalid.New("column %s is used by %s", name, user.Name)
		}
	}
	return nil
}

func (a *altering) alter(f *schema.Field, c dialect.AlterColumn) error {
	metadata := map[string]any{}
	maps.Copy(metadata, f.Metadata)
	f.Metadata = metadata
	switch {
	case c.Nullable != nil:
		if f.Nullable, a.tightens = *c.Nullable, a.tightens || !*c.Nullable; !f.Nullable && len(c.Path) > 1 {
			return fault.Unsupported.New("a struct's field cannot be made NOT NULL; add a CHECK constraint")
		}
	case c.Comment != nil:
		metadata[delta.MetaComment] = *c.Comment
	case c.Default != nil:
		if metadata[delta.MetaDefault] = *c.Default; *c.Default == "" {
			delete(metadata, delta.MetaDefault)
		}
	case f.Type.Kind == schema.String && c.Type.Kind == schema.String:
		if !f.Type.Length.WidensTo(c.Type.Length) {
			return fault.Invalid.New("column %s cannot change to %s: it can only become a STRING, or a VARCHAR that is no shorter", f.Name, c.Type.Length)
		}
		f.Type.Length = c.Type.Length
	case !f.Type.Equal(*c.Type):
		if !f.Type.WidensTo(*c.Type) || !a.before.Enabled(delta.PropTypeWidening) || a.before.StoresPartitions() {
			return fault.Invalid.New("column %s cannot change from %s to %s: a type can only widen, and only where %s is true", f.Name, f.Type, c.Type, delta.PropTypeWidening)
		}
		delta.Widen(f, *c.Type)
		return a.checkUnused(c.Path)
	}
	return nil
}

func (a *altering) set(properties map[string]string) (err error) {
	a.metadata, err = a.metadata.SetKeepingFiles(properties)
	return err
}
