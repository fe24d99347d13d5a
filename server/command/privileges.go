package command

import (
	"slices"
	"strings"

	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"dredge/catalog"
	"dredge/internal/fault"
	"dredge/server/auth"
	"dredge/server/dialect"
	"dredge/server/engine"
	"dredge/server/session"
)

// privileges are what a statement needs before it may start.
//
// The engine adds what holds for every statement: SELECT on each table that it reads, CREATE on one that
// it makes and DROP on one that it replaces. auth.Editor adds what depends on the account that is changed.
type privileges struct {
	needs []auth.Need
	// onTarget are needed on the table that a change turns out to be of, once its names are resolved.
	onTarget auth.Privilege
}

var none = privileges{}

func needing(needs ...auth.Need) privileges { return privileges{needs: needs} }

func onLake(p auth.Privilege) auth.Need { return auth.Need{Privileges: p} }

func anyOnLake(p auth.Privilege) auth.Need { return auth.Need{Privileges: p, Any: true} }

func onlyIf(condition bool, p auth.Privilege) auth.Privilege {
	if condition {
		return p
	}
	return 0
}

var errNoSuchStatement = fault.Unsupported.New("Dredge does not run this kind of statement")

// privilegesOf is the table of who may run what. A statement that is not in it is refused to everybody, root too.
func privilegesOf(s *session.Session, statement any) (privileges, error) {
	on := func(name dialect.Name, p auth.Privilege) auth.Need {
		return auth.Need{Privileges: p, On: s.Complete(name.Database, name.Table)}
	}
	inDatabaseOf := func(name dialect.Name, p auth.Privilege) auth.Need {
		return on(dialect.Name{Database: name.Database}, p)
	}
	onEach := func(names []dialect.Name, p auth.Privilege) (all privileges) {
		for _, name := range names {
			all.needs = append(all.needs, on(name, p))
		}
		return all
	}

	switch st := statement.(type) {
	// Rows.
	case ast.SelectStatement:
		return none, nil
	case *dialect.Insert:
		return needing(on(st.Table, auth.Insert|onlyIf(st.Overwrite, auth.Delete))), nil
	case *dialect.Load:
		if st.Local {
			return needing(on(st.Table, auth.Insert)), nil
		}
		// A path can reach any file in the lake, whichever database it is in.
		return needing(on(st.Table, auth.Insert), onLake(auth.File)), nil
	case *dialect.Change:
		return privileges{onTarget: onlyIf(st.Set == nil, auth.Delete) | onlyIf(st.Set != nil, auth.Update)}, nil
	case *dialect.Merge:
		return privileges{onTarget: privilegesOfClauses(st)}, nil
	case *dialect.Truncate:
		return needing(on(st.Table, auth.Drop)), nil
	case *dialect.Explain:
		return privilegesOf(s, st.Statement)
	case *ast.Explain:
		return privilegesOf(s, st.Statement)

	// Tables, views and databases.
	case *dialect.CreateTable:
		p := needing(on(st.Table, auth.Create))
		if st.Temporary {
			p = needing(inDatabaseOf(st.Table, auth.CreateTemporaryTables))
		}
		if st.Like != nil {
			p.needs = append(p.needs, on(*st.Like, auth.Select))
		}
		if st.Clone != nil {
			p.needs = append(p.needs, on(st.Clone.Source, auth.Select))
		}
		return p, nil
	case *dialect.Convert:
		return needing(on(st.Table, auth.Create)), nil
	case *dialect.AlterTable:
		return needing(on(st.Table, auth.Alter)), nil
	case *dialect.DropTable:
		if st.Temporary {
			return none, nil
		}
		return onEach(st.Names, auth.Drop), nil
	case *dialect.CreateTempView:
		return none, nil
	case *ast.DDL:
		return privilegesOfCreateView(s, st)
	case *dialect.DropView:
		isTemporary := func(name dialect.Name) bool {
			return s.TempViews[engine.TempKey(s.Complete(name.Database, name.Table))] != ""
		}
		return onEach(slices.DeleteFunc(slices.Clone(st.Names), isTemporary), auth.Drop), nil
	case *dialect.CreateDatabase:
		return needing(on(dialect.Name{Database: st.Name}, auth.Create)), nil
	case *dialect.DropDatabase:
		return needing(on(dialect.Name{Database: st.Name}, auth.Drop)), nil

	// History and upkeep.
	case *dialect.DescribeHistory:
		return needing(on(st.Table, auth.Select)), nil
	case *dialect.DescribeDetail:
		return needing(on(st.Table, auth.Select)), nil
	case *dialect.ShowProperties:
		return needing(on(st.Table, auth.Select)), nil
	case *dialect.Optimize:
		return privileges{needs: []auth.Need{on(st.Table, auth.Insert)}, onTarget: auth.Insert}, nil
	case *dialect.Vacuum:
		return needing(on(st.Table, auth.Delete)), nil
	case *dialect.Restore:
		return needing(on(st.Table, auth.Insert|auth.Delete|auth.Alter)), nil
	case *dialect.DefineEvent:
		return needing(inDatabaseOf(st.Name, auth.Event)), nil
	case *dialect.DropEvent:
		return needing(inDatabaseOf(st.Name, auth.Event)), nil

	// Personal data.
	case *dialect.Erase:
		return privileges{needs: []auth.Need{onLake(auth.Erase)}, onTarget: auth.Delete}, nil
	case *dialect.FinishErasures, *dialect.ApproveErasure, *dialect.VerifyErasure:
		return needing(onLake(auth.Erase)), nil
	case *dialect.FindSubject, *dialect.ExplainSubject, *dialect.ExplainErasure:
		return needing(anyOnLake(auth.Erase | auth.Export)), nil
	case *dialect.ExportSubject:
		return needing(onLake(auth.Export)), nil
	case *dialect.ShowReceipt: // it is for auditors too, who can read the list of erasures and start none
		need := on(dialect.Name{Database: catalog.SystemDatabase, Table: "erasures"}, auth.Select|auth.Erase)
		need.Any = true
		return needing(need), nil
	case *dialect.SuggestTags:
		return none, nil
	case *dialect.Pseudonymize:
		return needing(onLake(auth.Tag), on(st.Table, auth.Select|auth.Update|auth.Alter), on(st.Lookup, auth.Insert|auth.Alter)), nil
	case *dialect.CreateRawZone: // exempting a folder is to a receipt what the tag on_erase is to a table
		return needing(onLake(auth.Retention | onlyIf(st.RetainReason != nil, auth.Tag))), nil
	case *dialect.DropRawZone, *dialect.EnforceRetention:
		return needing(onLake(auth.Retention)), nil

	// Accounts.
	case *dialect.DefineUsers:
		if st.Alter && len(st.Users) == 1 && accountOf(s, st.Users[0].Account) == s.Principal().Account() {
			return none, nil
		}
		return needing(auth.NeedToManageUsers), nil
	case *dialect.RenameUsers, *dialect.RevokeAll:
		return needing(auth.NeedToManageUsers), nil
	case *dialect.CreateRoles:
		return needing(auth.NeedToCreateRole), nil
	case *dialect.DropAccounts:
		if st.AsRoles {
			return needing(auth.NeedToDropRole), nil
		}
		return needing(auth.NeedToManageUsers), nil
	case *dialect.GrantPII:
		return needing(auth.NeedToGrantPII), nil
	case *dialect.Grant, *dialect.GrantRoles, *dialect.SetRole: // each takes what it passes on
		return none, nil
	case *dialect.ShowGrants:
		if accountOf(s, st.For) == s.Principal().Account() {
			return none, nil
		}
		return needing(session.NeedToSeeAccounts), nil
	case *dialect.Flush:
		return needing(onLake(auth.Reload)), nil

	// The session.
	case *dialect.StartTransaction, *dialect.EndTransaction, *dialect.SetSpark, *dialect.Kill,
		*ast.Use, *ast.Prepare, *ast.Deallocate, *ast.ShowPrivileges:
		return none, nil
	case *dialect.SetTransaction:
		if st.Global {
			return needing(session.NeedToSetGlobals), nil
		}
		return none, nil
	case *ast.Set:
		return privilegesOfSet(st)
	case *dialect.LockTables:
		return onEach(st.Tables, auth.Select|auth.LockTables), nil
	case *ast.Show:
		switch strings.ToLower(st.Type) {
		case ast.CreateViewStr:
			return needing(on(nameOfAST(st.Table), auth.Select|auth.ShowView)), nil
		case "binary logs", "binary log status", "replica status", "slave status":
			return needing(onLake(auth.ReplicationClient)), nil
		}
		return none, nil
	}
	return none, errNoSuchStatement
}

func privilegesOfClauses(m *dialect.Merge) (all auth.Privilege) {
	byAction := map[string]auth.Privilege{"insert": auth.Insert, "update": auth.Update, "delete": auth.Delete}
	for _, clause := range m.Clauses {
		all |= byAction[actionOf(clause)]
	}
	return all
}

func nameOfAST(t ast.TableName) dialect.Name {
	return dialect.Name{Database: t.DbQualifier.String(), Table: t.Name.String()}
}

// privilegesOfCreateView is for the only DDL that GMS runs.
func privilegesOfCreateView(s *session.Session, ddl *ast.DDL) (privileges, error) {
	view := ddl.ViewSpec
	if view == nil || ddl.Action != ast.CreateStr {
		return none, errNoSuchStatement
	}
	if view.Definer != "" || strings.EqualFold(view.Security, "DEFINER") {
		return none, fault.Unsupported.New("a view runs with the privileges and masks of whoever reads it, so it has no DEFINER")
	}
	name := nameOfAST(view.ViewName)
	needed := auth.CreateView | onlyIf(ddl.OrReplace, auth.Drop)
	return needing(auth.Need{Privileges: needed, On: s.Complete(name.Database, name.Table)}), nil
}

func privilegesOfSet(set *ast.Set) (p privileges, _ error) {
	for _, assignment := range set.Exprs {
		_, inName, _, _ := ast.VarScopeForColName(assignment.Name) // a bad name fails when it is bound
		for _, scope := range []ast.SetScope{assignment.Scope, inName} {
			switch scope {
			case ast.SetScope_Persist, ast.SetScope_PersistOnly:
				return none, fault.Unsupported.New("no variable outlasts the server; use SET GLOBAL")
			case ast.SetScope_Global:
				p = needing(session.NeedToSetGlobals)
			}
		}
	}
	return p, nil
}

// authorize checks a statement against the table, and returns what it needs on its target.
func authorize(s *session.Session, statement any) (auth.Privilege, error) {
	p, err := privilegesOf(s, statement)
	if err != nil {
		return 0, err
	}
	return p.onTarget, s.Authorize(p.needs...)
}
