package command

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"
	"github.com/tidwall/gjson"

	"dredge/exec"
	"dredge/exec/dml"
	"dredge/exec/expr"
	"dredge/internal/fault"
	"dredge/lakefmt/delta"
	"dredge/lakefmt/schema"
	"dredge/server/dialect"
	"dredge/server/engine"
	"dredge/server/tables"
	"dredge/server/translate"
)

// writing is what a statement needs to give a table new rows: its rules and its defaults.
type writing struct {
	*runner
	table      *delta.Snapshot
	columns    schema.Type
	rules      *dml.Rules
	defaults   dml.Values
	unusable   []unusable
	identities []*dml.Identity
}

// sparkSyntax reads the expressions that tables store, which are Spark's.
var sparkSyntax = ast.ParserOptions{PipesAsConcat: true}

func metaText(f schema.Field, key string) string {
	text, _ := f.Metadata[key].(string)
	return text
}

// writing binds a table's stored expressions. They read a row whose slots are the columns' positions.
func (r *runner) writing(statement *translate.Translator, s *delta.Snapshot) *writing {
	w := &writing{runner: r, table: s, columns: s.Schema, rules: &dml.Rules{Columns: s.Schema.Fields, Generated: dml.Values{}}, defaults: dml.Values{}}
	w.rules.Partitions = s.Partitions
	row := make([]expr.Expr, len(s.Schema.Fields))
	for at, f := range s.Schema.Fields {
		row[at] = expr.Column{Slot: expr.Slot(at), Of: f.Type}
	}
	// One that cannot be bound stops only the writes that come to evaluate it.
	bind := func(what string, text dialect.Text, of schema.Type, use func(*translate.Translator, sql.Expression) (expr.Expr, error)) expr.Expr {
		t, e, err := r.bindStored(statement, s, row, text)
		var bound expr.Expr
		if err == nil {
			bound, err = use(t, e)
		}
		if err == nil {
			return bound
		}
		err = fault.Unsupported.New("table %s has %s, which Dredge cannot evaluate: %w", s.Table.Dir, what, err)
		w.unusable = append(w.unusable, unusable{text, err})
		return failing(err, of, columnsIn(text, s.Schema, row))
	}
	for _, c := range constraintsOf(s) {
		holds := bind(c.Name, c.Condition, schema.Of(schema.Boolean), func(t *translate.Translator, e sql.Expression) (expr.Expr, error) {
			condition, err := t.Condition(e)
			return expr.Truth{Of: condition}, err
		})
		w.rules.Checks = append(w.rules.Checks, dml.Check{Name: c.Name, Condition: conditionOf(holds)})
	}
	for at, f := range s.Schema.Fields {
		value := func(t *translate.Translator, e sql.Expression) (expr.Expr, error) {
			v, err := t.ValueAs(e, f.Type, "column "+f.Name)
			if err != nil {
				return nil, err
			}
			return expr.ValidText(v, "column "+f.Name), nil
		}
		if text := metaText(f, delta.MetaGenerated); text != "" {
			w.rules.Generated[at] = bind("an expression for column "+f.Name, text, f.Type, value)
		}
		if text := metaText(f, delta.MetaDefault); text != "" {
			w.defaults[at] = bind("an expression for column "+f.Name, text, f.Type, value)
		}
		if id := dml.IdentityOf(s, at); id != nil {
			w.defaults[at], w.identities = id, append(w.identities, id)
		}
	}
	return w
}

// rules is writing, for a statement that is not bound from SQL.
func (r *runner) rules(s *delta.Snapshot) (*dml.Rules, []exec.Build, error) {
	t, err := r.translator()
	if err != nil {
		return nil, nil, err
	}
	return r.writing(t, s).rules, t.Builds, nil
}

// constraintsOf lists a table's CHECK constraints and column invariants, each named for an error.
func constraintsOf(s *delta.Snapshot) (all []dialect.Constraint) {
	for _, key := range slices.Sorted(maps.Keys(s.Metadata.Configuration)) {
		if name, ok := strings.CutPrefix(strings.ToLower(key), delta.PropConstraintPrefix); ok {
			all = append(all, dialect.Constraint{Name: "the CHECK constraint " + name, Condition: s.Property(key)})
		}
	}
	for _, path := range s.Schema.Paths() {
		if text := gjson.Get(metaText(path.Last(), delta.MetaInvariant), "expression.expression").Str; text != "" {
			all = append(all, dialect.Constraint{Name: "the invariant of column " + path.String(), Condition: text})
		}
	}
	return all
}

// bindStored binds an expression over the columns of a table, which may not exist yet.
func (r *runner) bindStored(statement *translate.Translator, s *delta.Snapshot, row []expr.Expr, text dialect.Text) (*translate.Translator, sql.Expression, error) {
	from, exprs, err := r.bindIn("", tables.RowOf(s.Schema), sparkSyntax, text)
	if err != nil {
		return nil, nil, err
	}
	if dialect.Mentions(text, "SELECT") {
		return nil, nil, fault.Invalid.New("it may not have a subquery")
	}
	if dialect.Mentions(text, "date_format") && !strings.Contains(text, "%") {
		return nil, nil, fault.Invalid.New("its date_format has Spark's letters, and Dredge knows only MySQL's, such as %%Y")
	}
	for _, quoted := range dialect.DoubleQuoted(text) {
		if s.Schema.Index(quoted) >= 0 {
			return nil, nil, fault.Invalid.New(`"%s" is a string to Spark and a column to delta-rs; use single quotes or backticks`, quoted)
		}
	}
	t := statement.Apart()
	return t, exprs[0], t.Define(translate.ColumnsOf(from), s.Schema.Names(), row)
}

// column finds a column that a statement gives a value to.
func (w *writing) column(name string) (int, error) {
	at := w.columns.Index(name)
	if at < 0 {
		return 0, fault.NoColumn.New("Unknown column '%s' in the table", name)
	}
	return at, nil
}

func isIdentity(f schema.Field) bool { return f.Metadata[delta.MetaIdentityStart] != nil }

// inserts completes the values of new rows with the table's defaults.
func (w *writing) inserts(given dml.Values) (dml.Values, error) {
	all := maps.Clone(w.defaults)
	for at, e := range given {
		if f := w.columns.Fields[at]; isIdentity(f) && f.Metadata[delta.MetaIdentityOpen] != true {
			return nil, fault.Invalid.New("column %s is GENERATED ALWAYS AS IDENTITY and takes no value", f.Name)
		}
		all[at] = expr.ValidText(e, "column "+w.columns.Fields[at].Name)
	}
	return all, nil
}

// A traced value is a bound expression, and a field with the tags of the columns that it is made from.
type traced struct {
	sql.Expression
	origin schema.Field
}

func (w *writing) traced(from sql.Node, exprs []sql.Expression) (values []traced, err error) {
	origins := make([]schema.Field, len(exprs))
	if !w.Notes.Replays() { // a worker commits nothing, and opens no log
		origins, err = translate.OriginsOf(w.ctx, from, exprs)
	}
	for i, e := range exprs {
		values = append(values, traced{e, origins[i]})
	}
	return values, err
}

// flow notes that a column gets values from an origin, whose tags must then follow.
func (w *writing) flow(to schema.Path, from schema.Field) {
	w.flows = append(w.flows, engine.Flow{To: to, From: from})
}

// updates translates assignments. old are the columns of the table, which goes by the name given.
func (w *writing) updates(t *translate.Translator, table string, old []expr.Expr, set []dialect.Assignment, values []traced) (dml.Values, error) {
	all, seen := dml.Values{}, map[string]bool{}
	for i, a := range set {
		path, at, err := w.assigned(table, a.Column)
		if err != nil {
			return nil, err
		}
		if isIdentity(path[0]) || seen[path.String()] {
			return nil, fault.Invalid.New("column %s cannot be assigned: it is an identity column, or is assigned twice", path)
		}
		seen[path.String()] = true
		var e expr.Expr = expr.Constant{Of: path.Last().Type}
		switch {
		case a.Value != "":
			if e, err = t.ValueAs(values[i].Expression, path.Last().Type, "column "+path.String()); err != nil {
				return nil, err
			}
			e = expr.ValidText(e, "column "+path.String())
			w.flow(path, values[i].origin)
		case w.rules.Generated[at] != nil:
			continue
		case len(path) == 1 && w.defaults[at] != nil:
			e = w.defaults[at]
		}
		if len(path) > 1 {
			e = withField(cmp.Or(all[at], old[at]), path, e)
		}
		all[at] = e
	}
	if len(all) == 0 {
		return nil, fault.Invalid.New("the statement assigns nothing but generated columns")
	}
	return all, w.requireClearRules(all, seen)
}

// requireClearRules refuses an update that would have a constraint or a generated column read a masked value
// which the update does not replace. Whether it then failed would tell the value.
func (w *writing) requireClearRules(set dml.Values, assigned map[string]bool) error {
	touched := w.rules.Touched(set)
	read := touched.Reads()
	return w.RequireClear(w.ctx, w.table, func(path schema.Path) bool {
		at := w.columns.Index(path[0].Name)
		return slices.Contains(read, at) && !assigned[path[:1].String()] && touched.Generated[at] == nil
	})
}

// assigned resolves the left side of an assignment, which may start with the table's name.
func (w *writing) assigned(table string, parts []string) (path schema.Path, at int, err error) {
	if at := slices.IndexFunc(parts[:min(2, len(parts)-1)], func(part string) bool { return strings.EqualFold(part, table) }); at >= 0 && w.columns.Index(parts[at+1]) >= 0 {
		parts = parts[at+1:]
	}
	path, err = pathOf(w.columns, parts)
	return path, w.columns.Index(parts[0]), err
}

// pathOf resolves a column and the struct fields below it.
func pathOf(t schema.Type, parts []string) (path schema.Path, _ error) {
	for _, part := range parts {
		at := t.Index(part)
		if at < 0 || t.Kind != schema.Struct {
			return nil, fault.NoColumn.New("Unknown column '%s' in the table", strings.Join(parts, "."))
		}
		path, t = append(path, t.Fields[at]), t.Fields[at].Type
	}
	return path, nil
}

// withField returns a struct column with one field replaced. As in Spark, a NULL struct comes into being.
func withField(whole expr.Expr, path schema.Path, field expr.Expr) expr.Expr {
	var replace func(v any, path schema.Path, with any) any
	replace = func(v any, path schema.Path, with any) any {
		if len(path) == 1 {
			return with
		}
		fields := make([]any, len(path[0].Type.Fields))
		if v != nil {
			copy(fields, v.([]any))
		}
		at := path[0].Type.Index(path[1].Name)
		fields[at] = replace(fields[at], path[1:], with)
		return fields
	}
	return &expr.Call{Args: []expr.Expr{whole, field}, Returns: path[0].Type, Func: func(args []any) (any, error) {
		return replace(args[0], path, args[1]), nil
	}}
}
