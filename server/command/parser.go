// Package command runs the statements of Dredge's dialect. It binds their
// pieces with go-mysql-server, and calls the engine. privileges.go says who may run each.
package command

import (
	"context"
	"fmt"
	"strconv"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/analyzer"
	"github.com/dolthub/go-mysql-server/sql/types"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"dredge/internal/fault"
	"dredge/lakefmt/schema"
	"dredge/server/dialect"
	"dredge/server/session"
	"dredge/server/value"
)

// Parser implements sql.Parser. A statement of ours reaches GMS as a plan node that runs itself.
type Parser struct {
	// Analyzer is set once the analyzer that uses this parser has been built.
	Analyzer *analyzer.Analyzer
}

// ParseSimple implements sql.Parser.
func (p *Parser) ParseSimple(query string) (ast.Statement, error) {
	statement, _, _, err := p.ParseWithOptions(context.Background(), query, ';', false, ast.ParserOptions{})
	return statement, err
}

// Parse implements sql.Parser.
func (p *Parser) Parse(ctx *sql.Context, query string, multi bool) (ast.Statement, string, string, error) {
	return p.ParseWithOptions(ctx, query, ';', multi, sql.LoadSqlMode(ctx).ParserOptions())
}

// ParseOneWithOptions implements sql.Parser.
func (p *Parser) ParseOneWithOptions(ctx context.Context, query string, options ast.ParserOptions) (ast.Statement, int, error) {
	statement, _, rest, err := p.ParseWithOptions(ctx, query, ';', true, options)
	return statement, len(query) - len(rest), err
}

// ParseWithOptions implements sql.Parser.
func (p *Parser) ParseWithOptions(ctx context.Context, query string, _ rune, multi bool, options ast.ParserOptions) (_ ast.Statement, source, rest string, err error) {
	if options.AnsiQuotes {
		query = dialect.WithBackticks(query)
	}
	parsed, err := dialect.Parse(query)
	if err == nil && parsed.Rest != "" && !multi {
		err = fault.Syntax.New("You have an error in your SQL syntax: this client sends one statement at a time")
	}
	if err != nil {
		return inject(refusal{session.WireError(err)}), query, "", nil
	}
	if parsed.Statement == nil {
		statement, err := dialect.Query(ctx, parsed.Source, options)
		return statement, parsed.Source, parsed.Rest, err
	}
	injected := inject(&node{analyzer: p.Analyzer, statement: parsed.Statement})
	for i := range parsed.Parameters {
		injected.Children = append(injected.Children, ast.NewValArg([]byte(":v"+strconv.Itoa(i+1))))
	}
	return injected, parsed.Source, parsed.Rest, nil
}

// inject leaves privileges to the statement, which knows its tables only once it is bound.
func inject(statement ast.Injectable) ast.InjectedStatement {
	return ast.InjectedStatement{Statement: statement, Auth: ast.AuthInformation{AuthType: ast.AuthType_IGNORE}}
}

// A refusal fails when it is bound. GMS would turn a parser's own error into text, and lose its code.
type refusal struct{ err error }

func (r refusal) WithResolvedChildren(context.Context, []any) (any, error) { return nil, r.err }

// A node is a statement of ours within GMS.
type node struct {
	analyzer   *analyzer.Analyzer
	statement  dialect.Statement
	parameters map[string]sql.Expression
}

func (n *node) WithResolvedChildren(_ context.Context, children []any) (any, error) {
	bound := &node{n.analyzer, n.statement, map[string]sql.Expression{}}
	for i, child := range children {
		bound.parameters["v"+strconv.Itoa(i+1)] = child.(sql.Expression)
	}
	return bound, nil
}

func (n *node) Resolved() bool       { return true }
func (n *node) IsReadOnly() bool     { return handlerOf(n.statement).effect == reads }
func (n *node) Children() []sql.Node { return nil }
func (n *node) String() string       { return fmt.Sprintf("%T", n.statement) }

func (n *node) WithChildren(*sql.Context, ...sql.Node) (sql.Node, error) { return n, nil }

func (n *node) Schema(ctx *sql.Context) sql.Schema {
	if show, ok := n.statement.(*dialect.ShowGrants); ok {
		return sql.Schema{{Name: "Grants for " + accountOf(session.Of(ctx), show.For).String(), Type: types.LongText}}
	}
	if columns := handlerOf(n.statement).columns; columns.Kind == schema.Struct {
		return value.SQLSchema("", "", columns.Fields)
	}
	return types.OkResultSchema
}

func (n *node) RowIter(ctx *sql.Context, _ sql.Row) (sql.RowIter, error) {
	rows, err := n.run(ctx)
	if err != nil {
		return nil, session.WireError(err)
	}
	return sql.RowsToRowIter(rows...), nil
}

func (n *node) run(ctx *sql.Context) (_ []sql.Row, err error) {
	defer fault.Internal.Recover(&err)
	h, s := handlerOf(n.statement), session.Of(ctx)
	r, err := newRunner(ctx, n.analyzer, n.parameters)
	if err != nil {
		return nil, err
	}
	if r.onTarget, err = authorize(s, n.statement); err != nil {
		return nil, err
	}
	if h.effect == commits {
		if err := s.StandAlone(ctx); err != nil {
			return nil, err
		}
	}
	if err := h.run(r); err != nil {
		return nil, err
	}
	if h.columns.Kind != schema.Struct {
		return []sql.Row{{types.NewOkResult(int(r.affected))}}, nil
	}
	clearance := s.Clearance()
	rows := make([]sql.Row, len(r.rows))
	for i, row := range r.rows {
		for c, f := range h.columns.Fields {
			if text, ok := row[c].(string); ok && (f.Name == "path" || f.Name == "detail") {
				row[c] = clearance.Paths(text)
			}
			row[c] = r.ToSQL(row[c], f.Type)
		}
		rows[i] = row
	}
	return rows, nil
}
