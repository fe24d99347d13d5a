package session

import (
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/mysql_db"

	"dredge/server/auth"
)

// GMS decides nothing about access. What is here only lets it show accounts, in mysql.user and information_schema.

// GetPrivilegeSet implements sql.Session.
func (s *Session) GetPrivilegeSet() (sql.PrivilegeSet, uint64) {
	return privilegeSetOf(s.Principal().Holders()...), 1
}

func privilegeSetOf(accounts ...*auth.Account) mysql_db.PrivilegeSet {
	set := mysql_db.NewPrivilegeSet()
	for _, account := range accounts {
		for _, grant := range account.Grants {
			for _, privilege := range grant.Privileges.Each() {
				switch known, isStatic := sql.PrivilegeTypeFromString(privilege.String()); {
				case !isStatic:
					set.AddGlobalDynamic(account.Grantable&privilege != 0, strings.ToLower(privilege.String()))
				case grant.On == auth.Lake:
					set.AddGlobalStatic(known)
				case grant.On.Table == "":
					set.AddDatabase(grant.On.Database, known)
				default:
					set.AddTable(grant.On.Database, grant.On.Table, known)
				}
			}
		}
	}
	return set
}

// AccountsDatabase is where MySQL keeps its accounts. SELECT on it lets a user see everybody's grants.
const AccountsDatabase = "mysql"

// NeedToSeeAccounts is that privilege.
var NeedToSeeAccounts = auth.Need{Privileges: auth.Select, On: auth.Object{Database: AccountsDatabase}}

// GrantTables returns a copy of the accounts as the database mysql. It has no password's hash.
func (s *Session) GrantTables() (sql.Database, error) {
	if err := s.Principal().Require(NeedToSeeAccounts); err != nil {
		return nil, err
	}
	directory, err := s.Engine().Accounts.Directory()
	if err != nil {
		return nil, err
	}
	tables := mysql_db.CreateEmptyMySQLDb()
	editor := tables.Editor()
	defer editor.Close()
	for _, a := range directory.All() {
		user := &mysql_db.User{User: a.User, Host: a.Host, Plugin: a.Password.Plugin, Locked: a.Locked, PrivilegeSet: privilegeSetOf(a)}
		if a.NeedsTLS {
			user.SslType = "ANY"
		}
		editor.PutUser(user)
		for _, grant := range a.Roles {
			editor.PutRoleEdge(&mysql_db.RoleEdge{
				FromUser: grant.Role.User, FromHost: grant.Role.Host, ToUser: a.User, ToHost: a.Host, WithAdminOption: grant.Admin,
			})
		}
	}
	return tables, nil
}
