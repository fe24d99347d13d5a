package command

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dolthub/vitess/go/mysql"

	"dredge/internal/fault"
	"dredge/server/auth"
	"dredge/server/dialect"
	"dredge/server/engine"
)

func (r *runner) grant(g *dialect.Grant) error {
	on := r.Complete(g.On.Database, g.On.Table)
	switch {
	case on.Database == "":
		return engine.ErrNoDatabase
	case on.Database == "*":
		on = auth.Lake
	case on.Table == "*":
		on.Table = ""
	}
	privileges := onlyIf(g.All, on.Privileges()&^auth.GrantOption)
	for _, name := range g.Privileges {
		p, err := auth.PrivilegeNamed(name)
		if err != nil {
			return err
		}
		privileges |= p
	}
	return r.forEach(g.To, func(e *auth.Editor, account auth.Name) error {
		if !g.Revoke {
			return e.Grant(privileges, on, account)
		}
		err := e.Revoke(privileges, on, account)
		if g.IfExists && e.Find(account) != nil && (errors.Is(err, fault.NoGrant) || errors.Is(err, fault.NoTableGrant)) {
			r.ctx.Warn(mysql.ERNonExistingGrant, "%s", err)
			return nil
		}
		return err
	})
}

func (r *runner) revokeAll(revoke *dialect.RevokeAll) error {
	return r.forEach(revoke.From, (*auth.Editor).RevokeAll)
}

func (r *runner) grantRoles(g *dialect.GrantRoles) error {
	return r.forEach(g.To, func(e *auth.Editor, account auth.Name) (err error) {
		for _, role := range r.accountsOf(g.Roles) {
			if g.Revoke {
				err = e.RevokeRole(role, account)
			} else {
				err = e.GrantRole(auth.RoleGrant{Role: role, Admin: g.Admin}, account)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

func (r *runner) grantPII(g *dialect.GrantPII) error {
	return r.forEach(g.To, func(e *auth.Editor, account auth.Name) (err error) {
		for _, category := range g.Categories {
			if g.Revoke {
				err = e.RevokePII(category, account)
			} else {
				err = e.GrantPII(category, g.AsHash, account, r.User())
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// showGrants answers with statements that would make the grants again. As in MySQL, it
// merges in those of the roles after USING or, for the session's own account, of its active roles.
func (r *runner) showGrants(show *dialect.ShowGrants) error {
	holders := r.Principal().Holders()
	if show.For != (dialect.Account{}) || show.Using != nil {
		directory, err := r.Engine().Accounts.Directory()
		if err != nil {
			return err
		}
		name := accountOf(r.Session, show.For)
		account := directory.Find(name)
		if account == nil {
			return fault.NoGrant.New("There is no such grant defined for user '%s' on host '%s'", name.User, name.Host)
		}
		roles, err := account.ChooseRoles(r.accountsOf(show.Using), false)
		if err != nil {
			return err
		}
		holders = directory.WithRoles(account, roles)
	}
	for _, line := range slices.Concat(privilegeLines(holders), roleLines(holders[0])) {
		r.emit(line)
	}
	return nil
}

func quoteAccount(name auth.Name) string {
	return dialect.QuoteName(name.User) + "@" + dialect.QuoteName(name.Host)
}

func privilegeLines(holders []*auth.Account) (lines []string) {
	held, grantable := map[auth.Object]auth.Privilege{auth.Lake: 0}, auth.Privilege(0)
	for _, holder := range holders {
		grantable |= holder.Grantable
		for _, grant := range holder.Grants {
			held[grant.On] |= grant.Privileges
		}
	}
	add := func(privileges, on string, withOption bool) {
		line := fmt.Sprintf("GRANT %s ON %s TO %s", privileges, on, quoteAccount(holders[0].Name))
		if withOption {
			line += " WITH GRANT OPTION"
		}
		lines = append(lines, line)
	}
	byName := func(a, b auth.Object) int { return strings.Compare(a.String(), b.String()) }
	for _, on := range slices.SortedFunc(maps.Keys(held), byName) {
		add(spellStatic(held[on]&auth.Static, on), quoteObject(on), held[on]&auth.GrantOption != 0)
		if dynamic := held[on] & auth.Dynamic &^ grantable; dynamic != 0 {
			add(dynamic.Join(","), "*.*", false)
		}
		if dynamic := held[on] & grantable; dynamic != 0 {
			add(dynamic.Join(","), "*.*", true)
		}
	}
	return lines
}

func spellStatic(privileges auth.Privilege, on auth.Object) string {
	switch {
	case privileges == 0:
		return "USAGE"
	case on != auth.Lake && privileges == on.Privileges()&auth.Static:
		return "ALL PRIVILEGES"
	}
	return privileges.String()
}

func quoteObject(on auth.Object) string {
	switch {
	case on == auth.Lake:
		return "*.*"
	case on.Table == "":
		return dialect.QuoteName(on.Database) + ".*"
	}
	return dialect.Name(on).Text()
}

func roleLines(account *auth.Account) (lines []string) {
	roles := map[bool][]string{}
	for _, grant := range account.Roles {
		roles[grant.Admin] = append(roles[grant.Admin], quoteAccount(grant.Role))
	}
	add := func(names []string, option string) {
		if slices.Sort(names); names != nil {
			lines = append(lines, "GRANT "+strings.Join(names, ",")+" TO "+quoteAccount(account.Name)+option)
		}
	}
	add(roles[false], "")
	add(roles[true], " WITH ADMIN OPTION")
	return lines
}
