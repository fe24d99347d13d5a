package command

import (
	"cmp"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"dredge/internal/fault"
	"dredge/server/session"
)

// Admit is what every parsed statement passes before GMS gets it. A command of ours is authorized when it runs.
func Admit(ctx *sql.Context, parsed ast.Statement) error {
	s := session.Of(ctx)
	switch st := parsed.(type) {
	case ast.InjectedStatement:
		return nil
	case *ast.Execute:
		prepared, found := ctx.GetPreparedQuery(st.Name)
		if _, isIndirect := prepared.(*ast.Execute); !found || isIndirect {
			return sql.ErrUnknownPreparedStatement.New(st.Name)
		}
		return Admit(ctx, prepared)
	case *ast.Prepare:
		// GMS would answer a SHOW of something hidden with "not found". Every statement is admitted again when it is executed.
		prepared, _ := ast.Parse(st.Expr)
		if show, isShow := prepared.(*ast.Show); isShow {
			return Admit(ctx, show)
		}
	case *ast.Show:
		s.Describing = true
	case *ast.DDL:
		if st.ViewSpec != nil {
			if err := cmp.Or(session.CheckStorable(ctx, ctx.Query()), checkViewNames(s, st.ViewSpec)); err != nil {
				return err
			}
		}
	case ast.SelectStatement:
		if locksRows(st) {
			s.LockReads()
		}
	}
	_, err := authorize(s, parsed)
	return err
}

// locksRows reports whether a query, or one within it, has FOR UPDATE or LOCK IN SHARE MODE.
func locksRows(query ast.SelectStatement) (locks bool) {
	_ = ast.Walk(func(n ast.SQLNode) (bool, error) { // the visitor returns no error
		switch n := n.(type) {
		case *ast.Select:
			locks = locks || n.Lock != nil && n.Lock.Type != ""
		case *ast.SetOp:
			locks = locks || n.Lock != nil && n.Lock.Type != ""
		}
		return !locks, nil
	}, query)
	return locks
}

// checkViewNames refuses a table's bare name in a view of another database than the current one.
// The author means the current database by it, and a reader would get the view's.
func checkViewNames(s *session.Session, view *ast.ViewSpec) error {
	database := view.ViewName.DbQualifier.String()
	if database == "" || strings.EqualFold(database, s.GetCurrentDatabase()) {
		return nil
	}
	bare, defined := []string(nil), map[string]bool{"dual": true, "": true}
	_ = ast.Walk(func(n ast.SQLNode) (bool, error) { // the visitor returns no error
		switch n := n.(type) {
		case *ast.CommonTableExpr:
			defined[strings.ToLower(n.As.String())] = true
		case *ast.AliasedTableExpr:
			if table, isName := n.Expr.(ast.TableName); isName && table.DbQualifier.IsEmpty() {
				bare = append(bare, table.Name.String())
			}
		}
		return true, nil
	}, view.ViewExpr)
	for _, name := range bare {
		if !defined[strings.ToLower(name)] {
			return fault.Invalid.New("the view is not in the current database, so give table %s its database, or USE %s first", name, database)
		}
	}
	return nil
}
