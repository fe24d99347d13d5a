package dialect

import (
	"context"
	"fmt"
	"slices"
	"strings"

	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"dredge/internal/fault"
)

// The functions that queries are rewritten to call.
const (
	// AsOfFunction takes "version", "timestamp" or "changes", then the operands.
	AsOfFunction = "dredge_as_of"
	// FieldFunction takes a struct and the name of a field.
	FieldFunction = "dredge_field"
	// DecimalFunction takes a value, a precision and a scale.
	DecimalFunction = "dredge_decimal"
	// SameFunction is its first argument. The second makes it look like no other expression.
	SameFunction = "dredge_same"
	// VariableFunction takes a user variable's name and, to assign it, a value.
	VariableFunction = "dredge_variable"
)

// Query parses a statement that is MySQL's but for time travel, table_changes,
// struct fields and a few of Spark's spellings. Those are rewritten first.
func Query(ctx context.Context, sql string, options ast.ParserOptions) (_ ast.Statement, err error) {
	tokens, _, err := lex(sql)
	if err != nil {
		return nil, err
	}
	defer catch(&err)
	parse := func(ranges map[string]bool) (ast.Statement, bool, error) {
		r := rewriter{parser: newParser(sql, tokens), ranges: ranges}
		statement, err := ast.ParseWithOptions(ctx, r.rewrite(), options)
		if err != nil && err != ast.ErrEmpty { //nolint:errorlint // GMS compares it too
			err = fault.Syntax.New("You have an error in your SQL syntax: %s", err.Error())
		}
		mend(statement, r.assigns)
		if view, ok := statement.(*ast.DDL); ok && view.ViewSpec != nil {
			view.SubStatementPositionEnd = len(sql) // GMS cuts the definition out of the text as written
		}
		return statement, r.sawDots, err
	}
	// Only a parse can tell whether a.b is a table's column or a struct's field.
	statement, sawDots, err := parse(nil)
	query := statement
	if explain, ok := statement.(*ast.Explain); ok {
		query = explain.Statement
	} else if view, ok := statement.(*ast.DDL); ok && view.ViewSpec != nil {
		query = view.ViewSpec.ViewExpr
	}
	if _, isQuery := query.(ast.SelectStatement); !isQuery || !sawDots || err != nil {
		return statement, err
	}
	ranges, hasFields := rangeNames(query)
	if view, ok := statement.(*ast.DDL); ok {
		ranges[spell(view.ViewSpec.ViewName)] = true
	}
	if hasFields {
		statement, _, err = parse(ranges)
	}
	return statement, err
}

func spell(t ast.TableName) string {
	return strings.ToLower(strings.TrimPrefix(t.DbQualifier.String()+"."+t.Name.String(), "."))
}

// rangeNames returns, in lower case, everything that can qualify a column in a
// query, and whether any column is qualified by something else.
func rangeNames(query ast.Statement) (ranges map[string]bool, hasFields bool) {
	ranges = map[string]bool{}
	var qualifiers []string
	_ = ast.Walk(func(node ast.SQLNode) (bool, error) { // the visitor returns no error
		switch n := node.(type) {
		case *ast.AliasedTableExpr:
			if t, ok := n.Expr.(ast.TableName); ok {
				ranges[spell(t)], ranges[strings.ToLower(t.Name.String())] = true, true
			}
			ranges[strings.ToLower(n.As.String())] = true
		case *ast.JSONTableExpr:
			ranges[strings.ToLower(n.Alias.String())] = true
		case *ast.ColName:
			qualifiers = append(qualifiers, spell(n.Qualifier))
		}
		return true, nil
	}, query)
	for _, q := range qualifiers { // db.t.column needs no db in the FROM
		if database, table, _ := strings.Cut(q, "."); table != "" && ranges[table] && !ranges[database] {
			ranges[q] = true
		}
	}
	return ranges, slices.ContainsFunc(qualifiers, func(q string) bool { return q != "" && !ranges[q] })
}

// A rewriter copies a statement's text, replacing what MySQL's grammar lacks.
type rewriter struct {
	*parser
	ranges  map[string]bool // nil until the statement has been parsed once
	sawDots bool
	assigns bool

	out    strings.Builder
	copied int
	// calls has the name before each open parenthesis.
	calls []token
}

var (
	sparkFunctions = map[string]string{"named_struct": "json_object", "map": "json_object", "array": "json_array"}
	sparkCasts     = map[string]string{
		"string": "CHAR", "int": "SIGNED", "integer": "SIGNED", "bigint": "SIGNED", "long": "SIGNED", "smallint": "SIGNED", "tinyint": "SIGNED",
		"timestamp": "DATETIME(6)", "timestamp_ntz": "DATETIME(6)",
	}
)

func (r *rewriter) rewrite() string {
	for !r.done() {
		first := r.at
		if replacement, ok := r.replace(); ok {
			r.out.WriteString(r.sql[r.copied:r.tokens[first].at] + replacement)
			r.copied = r.tokens[r.at-1].end()
		}
	}
	return r.out.String() + r.sql[r.copied:r.peek().at]
}

// replace passes at least one token, and returns what stands for those passed, if they change.
func (r *rewriter) replace() (string, bool) {
	t, before := r.peek(), token{}
	if r.at > 0 {
		before = r.tokens[r.at-1]
	}
	if before.isName() {
		if a := r.asOf(); a.Version != "" {
			return "AS OF " + AsOfFunction + "('version', " + a.Version + ")", true
		} else if a.Timestamp != "" {
			return "AS OF " + AsOfFunction + "('timestamp', " + a.Timestamp + ")", true
		}
	}
	if t.isName() && r.peekAt(1).is(".") && !before.is("@") && !before.is(".") {
		return r.dotted(before)
	}
	if (t.is("DATE") || t.is("TIMESTAMP")) && r.peekAt(1).kind == text {
		return r.typedLiteral(), true
	}
	if t.is("@") && r.peekAt(2).is(":") && r.peekAt(3).is("=") && r.tokens[0].is("SELECT") {
		// OR binds as loosely as := does, so the parse shows where the value ends.
		name := r.peekAt(1).value()
		r.at, r.assigns = r.at+4, true
		return " " + ast.String(variable(name)) + " OR ", true
	}
	if r.accept("table_changes (") {
		return r.tableChanges(), true
	}
	r.take()
	switch lower := strings.ToLower(t.source); {
	case t.kind == parameter:
		return ":" + r.parameterName(t) + " ", true
	case t.is("("):
		r.calls = append(r.calls, before)
	case t.is(")") && len(r.calls) > 0:
		r.calls = r.calls[:len(r.calls)-1]
	case t.is("=") && before.is("=") && before.end() == t.at:
		return "", true
	case t.kind == word && r.sees("(") && sparkFunctions[lower] != "" && !before.is("."):
		return sparkFunctions[lower], true
	case t.kind == word && before.is("AS") && sparkCasts[lower] != "" && len(r.calls) > 0 && r.calls[len(r.calls)-1].is("CAST"):
		return sparkCasts[lower], true
	}
	return "", false
}

// typedLiteral reads DATE '2024-01-31', which Vitess would take for a string.
func (r *rewriter) typedLiteral() string {
	kind, literal := r.take(), r.take()
	if kind.is("DATE") {
		return "CAST(" + literal.source + " AS DATE)"
	}
	_, fraction, _ := strings.Cut(literal.value(), ".")
	return fmt.Sprintf("CAST(%s AS DATETIME(%d))", literal.source, min(6, len(fraction)))
}

func (r *rewriter) tableChanges() string {
	name := r.string()
	tokens, _, err := lex(name)
	if err != nil {
		panic(failure{err})
	}
	inner := newParser(name, tokens)
	table := inner.table()
	if !inner.done() {
		inner.fail("only a table's name")
	}
	r.expect(",")
	bounds := r.until("a version or a time")
	r.expect(")")
	return table.Text() + " AS OF " + AsOfFunction + "('changes', " + bounds + ")"
}

// dotted reads names joined by dots. Those after the column's are struct fields.
func (r *rewriter) dotted(before token) (string, bool) {
	parts := []token{r.take()}
	for r.sees(".") && r.peekAt(1).isName() {
		r.take()
		parts = append(parts, r.take())
	}
	if r.sawDots = true; r.sees(".") || r.sees("(") {
		return "", false
	}
	join := func(parts []token, as func(token) string) string {
		names := make([]string, len(parts))
		for i, part := range parts {
			names[i] = as(part)
		}
		return strings.Join(names, ".")
	}
	quoted := func(t token) string { return QuoteName(t.value()) }
	isRange := func(n int) bool { return n <= len(parts) && r.ranges[strings.ToLower(join(parts[:n], token.value))] }
	column := 1
	switch {
	case r.ranges == nil && len(parts) > 3:
		return "a_struct.field", true // for now, just something that parses
	case r.ranges == nil:
		return "", false
	case isRange(2):
		column = 3
	case isRange(1):
		column = 2
	}
	if column >= len(parts) {
		return "", false
	}
	call := join(parts[:column], quoted)
	for _, field := range parts[column:] {
		call = FieldFunction + "(" + call + ", " + ast.String(ast.NewStrVal([]byte(field.value()))) + ")"
	}
	if len(r.calls) == 0 && (before.is("SELECT") || before.is("DISTINCT") || before.is(",")) && r.endsSelectItem() {
		call += " AS " + quoted(parts[len(parts)-1])
	}
	return call, true
}

// endsSelectItem reports whether the cursor is at the end of an item in the outermost select list.
func (r *rewriter) endsSelectItem() bool {
	isFrom := func(t token) bool { return t.is("FROM") }
	return (r.sees(",") || r.sees("FROM")) && !slices.ContainsFunc(r.tokens[:r.at], isFrom)
}

// Mentions reports whether an expression has a name in it.
func Mentions(expression Text, name string) bool {
	tokens, _, _ := lex(expression) // one that does not lex fails when it is bound
	return slices.ContainsFunc(tokens, func(t token) bool { return t.isName() && strings.EqualFold(t.value(), name) })
}
