// Package access adds to GMS's accounts what they lack: roles that can be
// turned on and off, and grants of personal data.
package access

import (
	"cmp"
	"slices"
	"sync"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/mysql_db"

	"dredge/internal/fault"
)

// An Account names a user or a role.
type Account struct {
	User string `json:"user"`
	Host string `json:"host"`
}

func (a Account) String() string { return a.User + "@" + a.Host }

// Accounts are safe for concurrent use. Only a server has any: until they are loaded, every session is root's.
type Accounts struct {
	DB *mysql_db.MySQLDb
	// Secret returns the key from which each role's hashes get theirs.
	Secret func() ([]byte, error)
	// Save durably stores what Load will be given.
	Save func([]byte) error

	mu     sync.RWMutex
	stored stored
}

// ErrNoServer refuses a statement on accounts in a process that has none.
var ErrNoServer = fault.Invalid.New("accounts and grants belong to the server; run this statement through dredge serve")

// A Standing is who a session acts as.
type Standing struct {
	// Roles are those that are turned on. Nil stands for the user's default ones.
	Roles []Account

	// The rest is worked out again when the accounts have changed.
	version uint64
	isRoot  bool
	user    Account
	// holders are the user, those of Roles that are still theirs, and the roles of those.
	holders []Account
}

// Account is the session's own.
func (s *Standing) Account() Account { return s.user }

// Active lists the roles in effect.
func (s *Standing) Active() []Account { return s.holders[min(1, len(s.holders)):] }

func find(from mysql_db.UserFetcher, a Account) *mysql_db.User {
	user, _ := from.GetUser(mysql_db.UserPrimaryKey{User: a.User, Host: a.Host})
	return user
}

func rolesOf(reader *mysql_db.Reader, a Account) []Account {
	roles := []Account{}
	for _, edge := range reader.GetToUserRoleEdges(mysql_db.RoleEdgesToKey{ToUser: a.User, ToHost: a.Host}) {
		roles = append(roles, Account{edge.FromUser, edge.FromHost})
	}
	return roles
}

// withTheirRoles adds to some roles those that they have, and so on, in order of name.
func withTheirRoles(reader *mysql_db.Reader, roles []Account) []Account {
	for i := 0; i < len(roles); i++ {
		roles = append(roles, slices.DeleteFunc(rolesOf(reader, roles[i]), func(r Account) bool { return slices.Contains(roles, r) })...)
	}
	slices.SortFunc(roles, func(a, b Account) int { return cmp.Compare(a.String(), b.String()) })
	return roles
}

// Refresh gives a session the privileges of its user and its active roles. GMS would give it those of all its roles.
func (a *Accounts) Refresh(ctx *sql.Context, s *Standing) {
	if !a.DB.Enabled() {
		s.isRoot, s.user = true, Account{"root", "%"}
		return
	}
	a.DB.UserActivePrivilegeSet(ctx)
	_, version := ctx.GetPrivilegeSet()
	if version == s.version {
		return
	}
	reader := a.DB.Reader()
	defer reader.Close()
	user := a.DB.GetUser(reader, ctx.Client().User, ctx.Client().Address, false)
	if *s = (Standing{Roles: s.Roles, version: version}); user == nil {
		return
	}
	s.isRoot, s.user = user.IsEphemeral, Account{user.User, user.Host}
	active, wanted := rolesOf(reader, s.user), s.Roles
	if wanted == nil {
		wanted = a.defaultRoles(s.user)
	}
	if wanted != nil {
		active = slices.DeleteFunc(active, func(role Account) bool { return !slices.Contains(wanted, role) })
	}
	s.holders = append([]Account{s.user}, withTheirRoles(reader, active)...)
	privileges := user.PrivilegeSet.Copy()
	for _, role := range s.Active() {
		if found := find(reader, role); found != nil {
			privileges.UnionWith(found.PrivilegeSet)
		}
	}
	ctx.SetPrivilegeSet(privileges, version)
}

// Choose returns some of a user's roles or, with allBut, the others.
func (a *Accounts) Choose(user Account, roles []Account, allBut bool) ([]Account, error) {
	reader := a.DB.Reader()
	defer reader.Close()
	granted := rolesOf(reader, user)
	if at := slices.IndexFunc(roles, func(role Account) bool { return !slices.Contains(granted, role) }); at >= 0 {
		return nil, fault.Denied.New("role %s is not granted to %s", roles[at], user)
	}
	return slices.DeleteFunc(granted, func(role Account) bool { return slices.Contains(roles, role) == allBut }), nil
}

// Exists reports whether there is such a user or role.
func (a *Accounts) Exists(account Account) bool {
	reader := a.DB.Reader()
	defer reader.Close()
	return find(reader, account) != nil
}
