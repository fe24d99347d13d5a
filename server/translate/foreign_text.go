package translate

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/expression/function"
	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/transform"
	"github.com/dolthub/go-mysql-server/sql/types"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"dredge/lakefmt/schema"
	"dredge/server/charset"
	"dredge/server/session"
	"dredge/server/tables"
)

// Many drivers send text and binary values alike as strings, so only the column
// that a string meets tells which it is. That matters for foreign text: a string
// whose bytes, as the client sent them, are not the UTF-8 of its characters.

// byteFunctions make text of bytes, so their arguments need not be text.
var byteFunctions = []string{
	"hex", "to_base64", "md5", "sha", "sha1", "sha2", "bin_to_uuid", "inet6_ntoa", "uncompress", "aes_decrypt",
}

// ShieldForeignText prepares a statement for ResolveForeignText. GMS gives a
// string the type of a column that it is compared with, after which it cannot
// be told from X'...'. It leaves alone a string within COALESCE.
func ShieldForeignText(ctx *sql.Context, parsed ast.Statement) {
	own := session.Of(ctx)
	if !own.ForeignText || own.ClientCharset == charset.UTF8 {
		return
	}
	shield := func(e ast.Expr) ast.Expr {
		inner := e
		for paren, ok := inner.(*ast.ParenExpr); ok; paren, ok = inner.(*ast.ParenExpr) {
			inner = paren.Expr
		}
		v, ok := inner.(*ast.SQLVal)
		if !ok || v.Type != ast.ValArg && (v.Type != ast.StrVal || charset.IsASCII(v.Val)) {
			return e
		}
		return &ast.FuncExpr{Name: ast.NewColIdent("coalesce"), Exprs: ast.SelectExprs{&ast.AliasedExpr{Expr: v}}}
	}
	_ = ast.Walk(func(node ast.SQLNode) (bool, error) { // this visitor never fails
		if comparison, ok := node.(*ast.ComparisonExpr); ok {
			comparison.Left, comparison.Right = shield(comparison.Left), shield(comparison.Right)
		}
		return true, nil
	}, parsed)
}

// unshielded returns what is within a COALESCE of one argument.
func unshielded(e sql.Expression) sql.Expression {
	if shield, ok := e.(*function.Coalesce); ok && len(shield.Children()) == 1 {
		return shield.Children()[0]
	}
	return e
}

// ResolveForeignText goes through a bound statement. A string that meets a binary
// column gets back the bytes that the client sent. One that meets a text column
// must be valid text, or else a comparison would match nothing and say nothing.
func ResolveForeignText(ctx *sql.Context, bound sql.Node) error {
	if !session.Of(ctx).ForeignText {
		return nil
	}
	r := &textResolver{ctx: ctx, client: session.Of(ctx).ClientCharset, invalidColumns: map[string]bool{}}
	exprs := expressionsOf(ctx, bound)
	// Backwards, a derived table's columns come before their uses.
	for _, e := range slices.Backward(exprs) {
		if alias, ok := e.(*expression.Alias); ok && r.hasInvalidText(alias.Child) {
			r.invalidColumns[strings.ToLower(alias.Name())] = true
		}
	}
	for _, e := range exprs {
		if err := r.resolve(operandsOf(e)); err != nil {
			return err
		}
	}
	return nil
}

type textResolver struct {
	ctx    *sql.Context
	client charset.Set
	// invalidColumns has the names that the statement gives to strings that are not text.
	invalidColumns map[string]bool
}

// expressionsOf returns every expression of a plan and of its subqueries, parents first.
func expressionsOf(ctx *sql.Context, root sql.Node) []sql.Expression {
	var all []sql.Expression
	var add func(exprs []sql.Expression)
	add = func(exprs []sql.Expression) {
		for _, e := range exprs {
			if e == nil {
				continue
			}
			all = append(all, e)
			if subquery, ok := e.(*plan.Subquery); ok {
				all = append(all, expressionsOf(ctx, subquery.Query)...)
			}
			add(e.Children())
		}
	}
	transform.InspectWithOpaque(ctx, root, func(_ *sql.Context, n sql.Node) bool {
		if holder, ok := n.(sql.Expressioner); ok {
			add(holder.Expressions())
		}
		return true
	})
	return all
}

// operandsOf returns the parts of an expression that meet each other.
func operandsOf(e sql.Expression) []sql.Expression {
	switch e := e.(type) {
	case expression.Tuple:
		return nil
	case *tables.Function:
		if e.Name == tables.ListFunction {
			return nil
		}
	case *expression.Case:
		compared := []sql.Expression{e.Expr}
		for _, branch := range e.Branches {
			compared = append(compared, branch.Cond)
		}
		return flattened(compared)
	}
	return flattened(e.Children())
}

// flattened puts the members of tuples, such as the list of an IN, in their place.
func flattened(exprs []sql.Expression) []sql.Expression {
	var flat []sql.Expression
	for _, e := range exprs {
		if tuple, ok := e.(expression.Tuple); ok {
			flat = append(flat, flattened(tuple)...)
		} else if e != nil {
			flat = append(flat, e)
		}
	}
	return flat
}

func (r *textResolver) resolve(operands []sql.Expression) error {
	var meetsText, meetsBinary bool
	for _, e := range operands {
		if ReadsRows(e) && !r.hasInvalidText(e) {
			meetsText = meetsText || types.IsTextOnly(e.Type(r.ctx))
			meetsBinary = meetsBinary || isBytes(e.Type(r.ctx))
		}
	}
	if meetsText && slices.ContainsFunc(operands, r.hasInvalidText) {
		return r.client.ErrInvalid()
	}
	if !meetsBinary || r.client == charset.UTF8 {
		return nil
	}
	for _, e := range operands {
		literal := unshielded(e)
		text, isString := stringLiteral(literal)
		if !isString || charset.IsASCII(text) {
			continue
		}
		if meetsText { // as in a tuple with both kinds of column
			return r.client.ErrInvalid()
		}
		*literal.(*expression.Literal) = *expression.NewLiteral([]byte(r.client.Encode(text)), types.LongBlob)
	}
	return nil
}

func isBytes(t sql.Type) bool { return types.IsText(t) && !types.IsTextOnly(t) }

// stringLiteral returns the value of a string that is not marked as binary.
func stringLiteral(e sql.Expression) (string, bool) {
	literal, ok := e.(*expression.Literal)
	if !ok || !types.IsTextOnly(literal.Typ) {
		return "", false
	}
	text, ok := literal.Val.(string)
	return text, ok
}

// hasInvalidText reports whether an expression is text that is made of a string which is not valid.
func (r *textResolver) hasInvalidText(e sql.Expression) bool {
	if e == nil || !types.IsTextOnly(e.Type(r.ctx)) {
		return false
	}
	switch e := e.(type) {
	case *expression.Literal:
		text, _ := stringLiteral(e)
		return !utf8.ValidString(text)
	case *expression.GetField:
		return r.invalidColumns[strings.ToLower(e.Name())]
	case *plan.Subquery:
		project, ok := e.Query.(*plan.Project)
		return ok && slices.ContainsFunc(project.Projections, r.hasInvalidText)
	case sql.FunctionExpression:
		if slices.Contains(byteFunctions, strings.ToLower(e.FunctionName())) {
			return false
		}
	}
	return slices.ContainsFunc(e.Children(), r.hasInvalidText)
}

// StringFor returns what a string of the statement stores in a column: in a binary one, the bytes that the client sent.
func (t *Translator) StringFor(text string, to schema.Type) string {
	own := session.Of(t.ctx)
	if !own.ForeignText || to.Kind != schema.Binary {
		return text
	}
	return own.ClientCharset.Encode(text)
}
