package command

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/dolthub/vitess/go/mysql"

	"dredge/exec/dml"
	"dredge/internal/fault"
	"dredge/lakefmt/delta"
	"dredge/lakefmt/delta/admin"
	"dredge/lakefmt/schema"
	"dredge/lakefmt/store"
	"dredge/privacy/policy"
	"dredge/server/dialect"
	"dredge/server/engine"
	"dredge/server/session"
	"dredge/server/translate"
)

func (r *runner) createTable(c *dialect.CreateTable) (err error) {
	if c.Temporary {
		err = r.createTempTable(c)
	} else {
		err = r.change(c)
	}
	if errors.Is(err, fault.Exists) && c.IfNotExists {
		r.ctx.Warn(mysql.ERTableExists, "%s", err)
		return nil
	}
	return err
}

func (r *runner) createTempTable(c *dialect.CreateTable) error {
	// It has a store of its own, so that nothing of it reaches the lake.
	name, table := r.named(c.Table), &delta.Table{Store: store.NewMemory(), Dir: "temporary"}
	if r.Temporary(name) != nil && !c.Replace || r.TempViews[engine.TempKey(name)] != "" {
		return fault.Exists.New("Table '%s' already exists", c.Table.Table)
	}
	_, err := r.execute(func() (dml.Statement, error) { return r.define(c, table.Empty()) })
	if err == nil {
		r.SetTemporary(name, table)
	}
	return err
}

func (r *runner) createTempView(v *dialect.CreateTempView) error {
	name := r.named(v.View)
	key := engine.TempKey(name)
	if r.TempViews[key] != "" && !v.Replace || r.Temporary(name) != nil {
		return fault.Exists.New("Table '%s' already exists", v.View.Table)
	}
	if len(r.parameters) > 0 || dialect.Mentions(v.Query, v.View.Table) && r.TempViews[key] != "" {
		return fault.Invalid.New("a view can have no parameters, and cannot read itself")
	}
	if err := session.CheckStorable(r.ctx, v.Query); err != nil {
		return err
	}
	r.Changing = false // it is a query, so it needs SELECT on its tables
	_, err := r.bind(v.Query, r.options())
	if err == nil {
		r.TempViews[key] = v.Query
	}
	return err
}

func (r *runner) bindCreate(c *dialect.CreateTable) (dml.Statement, error) {
	base, err := r.Place(r.ctx, r.named(c.Table), c.Replace)
	if err != nil {
		return nil, err
	}
	if c.MustExist && base.Version < 0 {
		return nil, fault.NoTable.New("Table '%s' doesn't exist; use CREATE OR REPLACE TABLE", c.Table.Table)
	}
	return r.define(c, base)
}

// fieldOf puts a column's definition into its metadata, as Spark spells it.
func fieldOf(c dialect.Column) (schema.Field, error) {
	f := c.Field
	f.Metadata = maps.Clone(f.Metadata)
	for key, text := range map[string]string{delta.MetaDefault: c.Default, delta.MetaGenerated: c.Generated} {
		if text != "" {
			f.Metadata[key] = text
		}
	}
	if id := c.Identity; id != nil {
		if f.Type.Kind != schema.Long || id.Step == 0 || c.Default+c.Generated != "" {
			return f, fault.Invalid.New("identity column %s must be a BIGINT, with a step that is not 0 and no other source of values", f.Name)
		}
		f.Metadata[delta.MetaIdentityStart], f.Metadata[delta.MetaIdentityStep] = json.Number(strconv.FormatInt(id.Start, 10)), json.Number(strconv.FormatInt(id.Step, 10))
		f.Metadata[delta.MetaIdentityOpen] = !id.Always
	}
	return f, nil
}

// addConstraint names a constraint, if it has no name, and puts it among the properties.
func addConstraint(properties map[string]string, c dialect.Constraint) error {
	for n := 1; c.Name == ""; n++ {
		if name := fmt.Sprint("check_", n); properties[delta.PropConstraintPrefix+name] == "" {
			c.Name = name
		}
	}
	key := delta.PropConstraintPrefix + strings.ToLower(c.Name)
	if properties[key] != "" {
		return fault.Invalid.New("the table already has a constraint named %s", c.Name)
	}
	properties[key] = c.Condition
	return nil
}

// define binds a CREATE TABLE on top of an empty table, or of the one that it replaces.
func (r *runner) define(c *dialect.CreateTable, base *delta.Snapshot) (dml.Statement, error) {
	t, err := r.translator()
	if err != nil {
		return nil, err
	}
	var rows *translate.Relation
	if c.Query != "" {
		if rows, err = r.query(t, c.Query); err != nil {
			return nil, err
		}
	}
	metadata, columns, err := r.definition(c, rows)
	if err != nil {
		return nil, err
	}
	if err := r.requireForTableTags(nil, delta.NewMetadata(nil, c.Properties).Tags()); err != nil {
		return nil, err
	}
	if rows != nil {
		columns = carryTags(columns, rows.Names, rows.Origins, policy.Carried)
	}
	if base.Version >= 0 { // a table that is replaced keeps its tags, which its old versions need too
		replaced, _, err := r.Lake.Recorded(r.ctx, base)
		if err != nil {
			return nil, err
		}
		columns = carryTags(columns, replaced.Schema.Names(), replaced.Schema.Fields, policy.Kept)
		metadata = keepTags(metadata, replaced)
	}
	in, err := r.create(t, base, metadata, columns, rows)
	if err != nil {
		return nil, err
	}
	if in.Operation.Name = "CREATE TABLE"; c.Replace {
		in.Operation.Name = "CREATE OR REPLACE TABLE"
	}
	if rows != nil {
		in.Operation.Name += " AS SELECT"
	}
	return in, nil
}

// create gives a table its definition and any rows, whose columns go by name.
func (r *runner) create(t *translate.Translator, base *delta.Snapshot, metadata *delta.Metadata, columns schema.Type, rows *translate.Relation) (*dml.Insert, error) {
	definition, after, err := checkedDefinition(base, admin.Succeed(base, metadata), columns)
	if err != nil {
		return nil, err
	}
	w := r.writing(t, after)
	if len(w.unusable) > 0 {
		return nil, w.unusable[0].err
	}
	in := new(dml.Insert)
	if rows != nil {
		if in, err = w.insert(t, rows, rows.Names, dml.Values{}); err != nil {
			return nil, err
		}
	}
	in.Base, in.Definition, in.Replaced, in.Builds = base, *definition, base.Files, t.Builds
	in.Operation.Parameters = map[string]string{"partitionBy": spellJSON(append([]string{}, metadata.PartitionColumns...))}
	return in, nil
}

func (r *runner) definition(c *dialect.CreateTable, rows *translate.Relation) (*delta.Metadata, schema.Type, error) {
	columns, metadata := schema.StructOf(), delta.NewMetadata(slices.Clone(c.PartitionedBy), nil)
	if c.Like != nil {
		like, err := r.open(*c.Like)
		if err != nil {
			return nil, columns, err
		}
		if like, err = r.Lake.Governed(r.ctx, like); err != nil {
			return nil, columns, err
		}
		metadata, columns = admin.Fresh(like.Metadata), like.Schema
	}
	metadata, err := metadata.Set(c.Properties)
	if err != nil {
		return nil, columns, err
	}
	for _, column := range c.Columns {
		f, err := fieldOf(column)
		if err != nil {
			return nil, columns, err
		}
		columns.Fields = append(columns.Fields, f)
	}
	for i := 0; rows != nil && i < len(rows.Names); i++ {
		if columns.Index(rows.Names[i]) < 0 {
			columns.Fields = append(columns.Fields, schema.Optional(rows.Names[i], rows.Columns[i].Type().Plain()))
		}
	}
	if len(columns.Fields) == 0 {
		return nil, columns, fault.Invalid.New("a table needs columns; COPY INTO can create one from files")
	}
	for i, name := range metadata.PartitionColumns {
		if at := columns.Index(name); at >= 0 {
			metadata.PartitionColumns[i] = columns.Fields[at].Name
		}
	}
	metadata.Description = cmp.Or(c.Comment, metadata.Description)
	for _, constraint := range c.Constraints {
		if err := addConstraint(metadata.Configuration, constraint); err != nil {
			return nil, columns, err
		}
	}
	return metadata, columns, nil
}
