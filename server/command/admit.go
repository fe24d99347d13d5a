package command

import (
	"github.com/dolthub/go-mysql-server/sql"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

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
			if err := session.CheckStorable(ctx, ctx.Query()); err != nil {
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
