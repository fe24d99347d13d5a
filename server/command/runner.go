package command

import (
	"cmp"
	"encoding/json"
	"os"
	"strings"
	"time"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/analyzer"
	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/planbuilder"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"dredge/catalog"
	"dredge/internal/fault"
	"dredge/lakefmt/delta"
	"dredge/lakefmt/schema"
	"dredge/server/auth"
	"dredge/server/dialect"
	"dredge/server/engine"
	"dredge/server/session"
	"dredge/server/tables"
	"dredge/server/translate"
	"dredge/server/value"
)

// A runner runs one statement and collects its answer.
type runner struct {
	*session.Session
	value.Converter
	ctx        *sql.Context
	analyzer   *analyzer.Analyzer
	parameters map[string]sql.Expression
	Lake       *catalog.Lake
	// onTarget are the privileges that the statement needs on the table that it turns out to change.
	onTarget auth.Privilege

	// flows are where the change that is being bound takes its values from.
	flows []engine.Flow
	// keepsTags is set by a statement that gives its tables their tags itself.
	keepsTags bool

	// upload is the client's file, kept so that the statement can run again after a lost race.
	upload *os.File

	rows     [][]any
	affected int64
}

func newRunner(ctx *sql.Context, a *analyzer.Analyzer, parameters map[string]sql.Expression) (*runner, error) {
	s := session.Of(ctx)
	s.Changing = true
	convert, err := s.Converter(ctx)
	return &runner{ctx: ctx, Session: s, Converter: convert, analyzer: a, parameters: parameters, Lake: s.Engine().Lake()}, err
}

func (r *runner) emit(row ...any) { r.rows = append(r.rows, row) }

func (r *runner) translator() (*translate.Translator, error) {
	return translate.New(r.ctx, r.analyzer, true)
}

// bind has GMS resolve a query's names and check that the user may read its tables.
func (r *runner) bind(query dialect.Text, options ast.ParserOptions) (sql.Node, error) {
	parsed, err := dialect.Query(r.ctx, query, options)
	if err != nil {
		return nil, err
	}
	if _, ok := parsed.(ast.SelectStatement); !ok {
		return nil, fault.Syntax.New("You have an error in your SQL syntax: expected a query")
	}
	tables.Warm(r.ctx, parsed)
	translate.ShieldForeignText(r.ctx, parsed)
	builder := planbuilder.New(r.ctx, r.analyzer.Catalog, nil)
	builder.SetBindingsWithExpr(r.parameters)
	bound, _, err := builder.BindOnly(parsed, query, nil)
	if err != nil {
		return nil, err
	}
	return bound, translate.ResolveForeignText(r.ctx, bound)
}

func (r *runner) options() ast.ParserOptions { return sql.LoadSqlMode(r.ctx).ParserOptions() }

// bindIn binds expressions over a FROM, which may be empty. An empty expression is TRUE.
func (r *runner) bindIn(with, from dialect.Text, options ast.ParserOptions, texts ...dialect.Text) (sql.Node, []sql.Expression, error) {
	list := make([]string, len(texts))
	for i, text := range texts {
		list[i] = "(" + cmp.Or(text, "TRUE") + ")"
	}
	query := with + "SELECT 1 FROM " + cmp.Or(from, "dual") + " WHERE " + tables.ListFunction + "(" + strings.Join(list, ", ") + ")"
	n, err := r.bind(query, options)
	if err != nil {
		return nil, nil, err
	}
	if project, ok := n.(*plan.Project); ok {
		if filter, ok := project.Child.(*plan.Filter); ok && len(filter.Expression.Children()) == len(texts) {
			return filter.Child, filter.Expression.Children(), nil
		}
	}
	return nil, nil, fault.Invalid.New("an aggregate or a window function cannot be used here, except within a subquery")
}

// constant evaluates an expression that reads no table, as text.
func (r *runner) constant(text dialect.Text) (string, error) {
	_, exprs, err := r.bindIn("", "", r.options(), text)
	if err != nil {
		return "", err
	}
	t, err := r.translator()
	if err != nil {
		return "", err
	}
	v, err := t.Constant(exprs[0], schema.Of(schema.String), "an argument")
	spelled, _ := v.(string)
	return spelled, err
}

// time evaluates an expression as a time. It is zero if there is none.
func (r *runner) time(expression dialect.Text, what string) (time.Time, error) {
	if expression == "" {
		return time.Time{}, nil
	}
	text, err := r.constant(expression)
	at, ok := r.Convert(text, schema.Of(schema.String), schema.Of(schema.Timestamp))
	if !ok || err != nil {
		return time.Time{}, cmp.Or(err, fault.Invalid.New("%s must be a date such as '2024-01-31', or a date and a time", what))
	}
	return time.UnixMicro(at.(int64)), nil
}

// named completes a name with the current database.
func (r *runner) named(name dialect.Name) engine.Name { return r.Complete(name.Database, name.Table) }

// open returns a table that the statement has been authorized for.
func (r *runner) open(name dialect.Name) (*delta.Snapshot, error) {
	return r.Open(r.ctx, r.named(name))
}

// version resolves an AS OF.
func (r *runner) version(latest *delta.Snapshot, asOf dialect.AsOf) (int64, error) {
	if asOf == (dialect.AsOf{}) {
		return latest.Version, nil
	}
	operand, err := r.constant(asOf.Version + asOf.Timestamp)
	if err != nil {
		return 0, err
	}
	return tables.VersionOf(r.ctx, latest, operand, asOf.Timestamp != "")
}

// redacted spells conditions for history as Spark does, in a JSON list, but without their literals.
func redacted(conditions ...dialect.Text) string {
	list := []string{}
	for _, condition := range conditions {
		if condition != "" {
			list = append(list, dialect.Redact(condition))
		}
	}
	return spellJSON(list)
}

func spellJSON(v any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(v) // it only ever holds strings
	return strings.TrimSpace(text.String())
}
