package command

import (
	"cmp"
	"time"

	"github.com/dolthub/go-mysql-server/sql"

	"dredge/internal/fault"
	"dredge/server/access"
	"dredge/server/dialect"
)

func accountsOf(names []dialect.Account) (accounts []access.Account) {
	for _, name := range names {
		accounts = append(accounts, access.Account(name))
	}
	return accounts
}

// grantPII is for root, and for whoever may grant privileges and sees the categories themselves.
func (r *runner) grantPII(g *dialect.GrantPII) error {
	clearance, err := r.Clearance()
	if err = cmp.Or(err, r.require(dialect.Name{}, sql.PrivilegeType_GrantOption)); err != nil {
		return err
	}
	var grants []access.Grant
	for _, category := range g.Categories {
		if !clearance.All && !clearance.Sights[category].Clear {
			return fault.Denied.New("user '%s' cannot see %s, and so cannot grant or revoke it", r.Client().User, category)
		}
		for _, to := range accountsOf(g.To) {
			grants = append(grants, access.Grant{To: to, Category: category, AsHash: g.AsHash, By: r.Client().User, At: time.Now().UTC()})
		}
	}
	return r.Accounts.Grant(grants, g.Revoke)
}

func (r *runner) setRole(s *dialect.SetRole) (err error) {
	choose := func(user access.Account) ([]access.Account, error) {
		if s.Default || s.AllBut && s.Roles == nil && s.For != nil {
			return nil, nil
		}
		return r.Accounts.Choose(user, accountsOf(s.Roles), s.AllBut)
	}
	if s.For == nil {
		roles, err := choose(r.Standing.Account())
		if err == nil {
			r.Standing = access.Standing{Roles: roles}
		}
		return err
	}
	for _, user := range accountsOf(s.For) {
		if user != r.Standing.Account() {
			if err := r.require(dialect.Name{}, sql.PrivilegeType_CreateUser); err != nil {
				return err
			}
		}
		if r.Accounts.DB.Enabled() && !r.Accounts.Exists(user) {
			return fault.Invalid.New("there is no user %s", user)
		}
		roles, err := choose(user)
		if err == nil {
			err = r.Accounts.SetDefaultRoles(user, roles)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
