package dialect

import (
	"cmp"
	"reflect"
	"slices"
	"strconv"
	"strings"

	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"dredge/internal/fault"
)

// A mender replaces the expressions to which GMS would give a wrong answer.
type mender struct {
	// spellings numbers the texts that are the same but for letter case.
	spellings   map[string]map[string]int
	inAggregate bool
	// depth counts all the nodes above, and nesting the subqueries.
	depth, nesting int
	// unions counts those above, and tables those so far in the nearest FROM.
	unions int
	tables *int
	// assigns is set for a query that has a := in it.
	assigns bool
}

func mend(statement ast.Statement, assigns bool) {
	mender{assigns: assigns, tables: new(int), spellings: map[string]map[string]int{}}.walk(reflect.ValueOf(statement))
}

// walk reflects, since Vitess can visit a statement's expressions and not replace them.
func (m mender) walk(v reflect.Value) {
	switch v.Kind() {
	case reflect.Pointer, reflect.Interface:
		if e, isExpr := v.Interface().(ast.Expr); isExpr && v.Type() == reflect.TypeFor[ast.Expr]() && v.CanSet() {
			v.Set(reflect.ValueOf(m.mended(e)))
		} else {
			m.walk(v.Elem())
		}
	case reflect.Slice:
		for i := 0; i < v.Len() && v.Type().Elem().Kind() != reflect.Uint8; i++ {
			m.walk(v.Index(i))
		}
	case reflect.Struct:
		if m.depth++; m.depth > maxDepth {
			panic(failure{fault.Limit.New("the statement chains more than %d operators; for a list of values, use IN", maxDepth)})
		}
		switch v.Type() {
		case reflect.TypeFor[ast.Select]():
			nameOrdinals(v.Interface().(ast.Select))
			m.tables = new(int)
		case reflect.TypeFor[ast.AliasedTableExpr]():
			if *m.tables++; *m.tables > maxTables {
				panic(failure{fault.Limit.New("a FROM has more than %d tables", maxTables)})
			}
		case reflect.TypeFor[ast.SetOp]():
			if m.unions++; m.unions > maxUnions {
				panic(failure{fault.Limit.New("a query is a union of more than %d; for rows of constants, use VALUES", maxUnions)})
			}
		case reflect.TypeFor[ast.Subquery]():
			m.nesting++
		}
		for i := range v.NumField() {
			if v.Field(i).CanInterface() {
				m.walk(v.Field(i))
			}
		}
	default:
	}
}

func (m mender) mended(e ast.Expr) ast.Expr {
	switch e := e.(type) {
	case *ast.SQLVal:
		return m.distinguished(e)
	case *ast.FuncExpr:
		m.inAggregate = m.inAggregate || e.IsAggregate() || e.Over != nil
		if e.IsAggregate() && e.Over == nil && m.nesting > 0 && len(e.Exprs) > 0 {
			// GMS would take it for an enclosing query's aggregate that is written alike.
			var arg ast.Expr = integer(1)
			if item, ok := e.Exprs[0].(*ast.AliasedExpr); ok {
				arg = item.Expr
			}
			e.Exprs[0] = &ast.AliasedExpr{Expr: call(SameFunction, arg, integer(m.nesting))}
		}
	case *ast.ColName:
		if name, ok := strings.CutPrefix(e.Name.String(), "@"); ok && m.assigns && !strings.HasPrefix(name, "@") {
			return variable(name)
		}
	case *ast.OrExpr:
		if target, value := m.assignment(e); target != nil {
			target.Exprs = append(target.Exprs, &ast.AliasedExpr{Expr: m.mended(value)})
			return target
		}
	case *ast.GroupConcatExpr:
		m.inAggregate = true
		if len(e.Exprs) > 1 { // GMS takes only the first
			e.Exprs = ast.SelectExprs{&ast.AliasedExpr{Expr: &ast.FuncExpr{Name: ast.NewColIdent("concat"), Exprs: e.Exprs}}}
		}
	case *ast.UnaryExpr:
		if _, isLiteral := e.Expr.(*ast.SQLVal); e.Operator == ast.UMinusStr && !isLiteral { // GMS makes 56 of -(200)
			return &ast.ParenExpr{Expr: &ast.BinaryExpr{Operator: ast.MultStr, Left: integer(-1), Right: m.mended(e.Expr)}}
		}
		// A character set's name must come straight before its text.
		m.inAggregate = m.inAggregate && !strings.HasPrefix(e.Operator, "_")
	case *ast.ConvertExpr:
		if t := e.Type; strings.EqualFold(t.Type, "decimal") {
			return call(DecimalFunction, m.mended(e.Expr), cmp.Or(t.Length, integer(10)), cmp.Or(t.Scale, integer(0)))
		}
	}
	m.walk(reflect.ValueOf(e))
	return e
}

func variable(name string) *ast.FuncExpr { return call(VariableFunction, ast.NewStrVal([]byte(name))) }

// assignment splits a chain of ORs whose first operand stands for "@name :=".
func (m mender) assignment(e *ast.OrExpr) (target *ast.FuncExpr, value ast.Expr) {
	switch left := e.Left.(type) {
	case *ast.FuncExpr:
		if left.Name.EqualString(VariableFunction) {
			return left, e.Right
		}
	case *ast.OrExpr:
		if m.assigns {
			target, value = m.assignment(left)
			return target, &ast.OrExpr{Left: value, Right: e.Right}
		}
	}
	return nil, nil
}

// distinguished keeps SUM(c = 'a') and SUM(c = 'A') apart, which GMS tells by their text in lower case.
func (m mender) distinguished(v *ast.SQLVal) ast.Expr {
	if !m.inAggregate || v.Type != ast.StrVal && v.Type != ast.ValArg {
		return v
	}
	spelling, folded := string(v.Val), "?" // any two parameters may turn out so
	if v.Type == ast.StrVal {
		folded = "'" + strings.ToLower(spelling)
	}
	if m.spellings[folded] == nil {
		m.spellings[folded] = map[string]int{}
	}
	known := m.spellings[folded]
	if _, ok := known[spelling]; !ok {
		known[spelling] = len(known)
	}
	if known[spelling] == 0 {
		return v
	}
	return call(SameFunction, v, integer(known[spelling]))
}

// nameOrdinals spells out ORDER BY 1, which GMS cannot resolve above a DISTINCT.
func nameOrdinals(query ast.Select) {
	items := query.SelectExprs
	if star := slices.IndexFunc(items, func(item ast.SelectExpr) bool { _, is := item.(*ast.StarExpr); return is }); star >= 0 {
		items = items[:star]
	}
	for _, order := range query.OrderBy {
		v, ok := order.Expr.(*ast.SQLVal)
		if !ok || v.Type != ast.IntVal || !query.QueryOpts.Distinct {
			continue
		}
		if n, _ := strconv.Atoi(string(v.Val)); n >= 1 && n <= len(items) {
			if item, ok := items[n-1].(*ast.AliasedExpr); ok && !item.As.IsEmpty() {
				order.Expr = &ast.ColName{Name: item.As}
			} else if name, ok := item.Expr.(*ast.ColName); ok {
				order.Expr = name
			}
		}
	}
}

func integer(n int) *ast.SQLVal { return ast.NewIntVal([]byte(strconv.Itoa(n))) }

func call(name string, args ...ast.Expr) *ast.FuncExpr {
	f := &ast.FuncExpr{Name: ast.NewColIdent(name)}
	for _, arg := range args {
		f.Exprs = append(f.Exprs, &ast.AliasedExpr{Expr: arg})
	}
	return f
}
