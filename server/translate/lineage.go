package translate

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/plan"

	"dredge/lakefmt/delta"
	"dredge/lakefmt/schema"
	"dredge/privacy/identifier"
	"dredge/privacy/location"
	"dredge/privacy/policy"
	"dredge/server/dialect"
	"dredge/server/tables"
)

// Origins returns, for each column of a query, a field with the tags of the columns that it is made from.
func Origins(ctx *sql.Context, n sql.Node) ([]schema.Field, error) {
	l := &lineage{ctx: ctx, columns: map[sql.ColumnId]schema.Field{}}
	return l.outputs(n), l.err
}

// OriginsOf is Origins for some expressions over a FROM.
func OriginsOf(ctx *sql.Context, from sql.Node, exprs []sql.Expression) ([]schema.Field, error) {
	l := &lineage{ctx: ctx, columns: map[sql.ColumnId]schema.Field{}}
	l.outputs(from)
	origins := make([]schema.Field, len(exprs))
	for i, e := range exprs {
		origins[i] = l.of(e)
	}
	return origins, l.err
}

type lineage struct {
	ctx     *sql.Context
	columns map[sql.ColumnId]schema.Field
	err     error
}

// outputs also learns the origins of the columns that a plan defines.
func (l *lineage) outputs(n sql.Node) (fields []schema.Field) {
	var inputs [][]schema.Field
	for _, child := range n.Children() {
		inputs = append(inputs, l.outputs(child))
	}
	switch n := n.(type) {
	case *plan.ResolvedTable:
		if table := TableOf(n); table != nil {
			var err error
			fields, err = table.Tagged(l.ctx)
			l.err = cmp.Or(l.err, err)
		}
	case *plan.SetOp:
		fields = l.either(inputs)
	case *plan.RecursiveCte:
		fields = l.either([][]schema.Field{l.outputs(n.Union())})
	case sql.Projector:
		for i, e := range n.ProjectedExprs() {
			if len(inputs) == 1 && i < len(inputs[0]) {
				l.columns[0] = inputs[0][i] // where a UNION converts a side, its columns may have no id
			}
			fields = append(fields, l.of(e))
			if defined, ok := e.(sql.IdExpression); ok {
				l.columns[defined.Id()] = fields[len(fields)-1]
			}
		}
	case sql.TableFunction, *plan.JSONTable, *plan.ValueDerivedTable:
		if holder, ok := n.(sql.Expressioner); ok {
			fields = slices.Repeat([]schema.Field{l.madeOf(holder.Expressions(), false)}, len(n.Schema(l.ctx)))
		}
	default:
		fields = slices.Concat(inputs...)
	}
	if missing := len(n.Schema(l.ctx)) - len(fields); missing > 0 {
		fields = append(fields, make([]schema.Field, missing)...)
	}
	if table, ok := n.(plan.TableIdNode); ok && table.Columns().Len() == len(fields) {
		at := 0
		table.Columns().ForEach(func(id sql.ColumnId) { l.columns[id], at = fields[at], at+1 })
	}
	return fields
}

// either merges the sides of a UNION.
func (l *lineage) either(sides [][]schema.Field) []schema.Field {
	fields := slices.Clone(sides[0])
	for _, side := range sides[1:] {
		for i := range min(len(fields), len(side)) {
			fields[i] = merged([]schema.Field{fields[i], side[i]}, true)
		}
	}
	return fields
}

// passesOn are the functions whose value is one of their arguments, as far as an erasure can tell.
var passesOn = []string{
	"lower", "lcase", "upper", "ucase", "trim", "ltrim", "rtrim", "coalesce", "ifnull", "nullif", "greatest", "least",
	"min", "max", "anyvalue", "first", "last", "lag", "lead", "first_value", "last_value",
}

func (l *lineage) of(e sql.Expression) schema.Field {
	if parent, at, ok := tables.FieldOf(l.ctx, e); ok {
		whole := l.of(parent)
		if whole.Type.Kind != schema.Struct || at >= len(whole.Type.Fields) {
			return merged([]schema.Field{whole}, false)
		}
		return policy.Carried(whole.Type.Fields[at], schema.Field{Metadata: whole.Metadata})
	}
	var name string
	switch e := e.(type) {
	case *expression.GetField:
		return l.columns[e.Id()]
	case *expression.Alias:
		return l.of(e.Child)
	case *plan.Subquery:
		return merged(l.outputs(e.Query), true)
	case *expression.Case:
		tests, values := []sql.Expression{e.Expr}, []sql.Expression{e.Else}
		for _, branch := range e.Branches {
			tests, values = append(tests, branch.Cond), append(values, branch.Value)
		}
		return l.chosen(tests, values)
	case *expression.Convert, *expression.DistinctExpression:
		return l.madeOf(e.Children(), true)
	case *tables.Function:
		return l.madeOf(e.Args, e.Name == dialect.SameFunction || e.Name == dialect.DecimalFunction)
	case sql.Aggregation:
		name = aggregateName(e)
	case sql.FunctionExpression:
		name = strings.ToLower(e.FunctionName())
	}
	if derived, ok := l.ofFunction(name, e.Children()); ok {
		return derived
	}
	if name == "count" || name == "countdistinct" {
		return schema.Field{}
	}
	return l.madeOf(e.Children(), slices.Contains(passesOn, name))
}

// ofFunction follows an identifier into its hash, and a document's tags into a part of it.
func (l *lineage) ofFunction(name string, args []sql.Expression) (_ schema.Field, isKnown bool) {
	var constant string
	if len(args) == 2 {
		if literal, ok := args[1].(*expression.Literal); ok {
			constant = fmt.Sprint(literal.Value())
		}
	}
	switch {
	case name == "md5" || name == "sha1":
		return policy.Hashed(l.of(args[0]), name), true
	case name == "sha2" && (constant == "256" || constant == "0"):
		return policy.Hashed(l.of(args[0]), "sha256"), true
	case name == "if":
		return l.chosen(args[:1], args[1:]), true
	case name == "json_unquote":
		return l.of(args[0]), true
	case name == "unhex" || name == "hex" || name == "to_base64":
		origin := l.of(args[0])
		return origin, delta.TagsOf(origin)[policy.TagHashed] != ""
	case name == "json_extract" && jsonPath.MatchString(constant):
		return policy.Extracted(l.of(args[0]), stepsOf(constant)), true
	}
	return schema.Field{}, false
}

var (
	jsonStep = regexp.MustCompile(`\.(\w+)|\."([^"\\]+)"|\[\d+\]`)
	// jsonPath is one that leads to a single value.
	jsonPath = regexp.MustCompile(`^\$(` + jsonStep.String() + `)*$`)
)

func stepsOf(path string) (steps []location.Step) {
	for _, parts := range jsonStep.FindAllStringSubmatch(path, -1) {
		if name := parts[1] + parts[2]; name != "" {
			steps = append(steps, location.Step{Kind: location.Member, Name: name})
		} else {
			steps = append(steps, location.Step{Kind: location.Each})
		}
	}
	return steps
}

// chosen is one of some values. The tests that choose it tell something of their columns, and are no part of it.
func (l *lineage) chosen(tests, values []sql.Expression) schema.Field {
	return policy.Carried(l.madeOf(values, true), l.madeOf(tests, false))
}

func (l *lineage) madeOf(args []sql.Expression, identifies bool) schema.Field {
	var origins []schema.Field
	for _, arg := range args {
		if arg != nil {
			origins = append(origins, l.of(arg))
		}
	}
	return merged(origins, identifies)
}

// merged has the categories of all some origins. It is an identifier only if it may be, and they agree on its form.
func merged(origins []schema.Field, identifies bool) schema.Field {
	forms := map[identifier.Form]bool{}
	for _, origin := range origins {
		if form := policy.FormOf(delta.TagsOf(origin)); form.Kind != "" {
			forms[form] = true
		}
	}
	result := schema.Optional("", schema.Of(schema.Boolean))
	if identifies && len(forms) <= 1 {
		result.Type = schema.Of(schema.String)
		// A document or a collection keeps the tags within it only while it keeps its shape.
		if at := slices.IndexFunc(origins, func(f schema.Field) bool { return f.Type.Kind > schema.Struct }); at >= 0 {
			result.Type = origins[at].Type.Plain()
		}
	}
	for _, origin := range origins {
		result = policy.Carried(result, origin)
	}
	return result
}
