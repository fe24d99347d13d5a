package command

import (
	"cmp"
	"strings"

	"dredge/internal/fault"
	"dredge/server/auth"
	"dredge/server/dialect"
	"dredge/server/session"
	"dredge/server/state"
)

func accountOf(s *session.Session, name dialect.Account) auth.Name {
	return cmp.Or(auth.Name(name), s.Principal().Account())
}

func (r *runner) accountsOf(names []dialect.Account) (accounts []auth.Name) {
	for _, name := range names {
		accounts = append(accounts, accountOf(r.Session, name))
	}
	return accounts
}

// forEach makes a change to each of some accounts, or to none.
func (r *runner) forEach(names []dialect.Account, change func(*auth.Editor, auth.Name) error) error {
	return r.ChangeAccounts(r.ctx, func(e *auth.Editor) error {
		for _, name := range r.accountsOf(names) {
			if err := change(e, name); err != nil {
				return err
			}
		}
		return nil
	})
}

func (r *runner) defineUsers(d *dialect.DefineUsers) error {
	first := d.Users[0]
	onlyPassword := len(d.Users) == 1 && first.Identified && d.Locked == nil && d.NeedsTLS == nil && d.DefaultRoles == nil
	if d.Alter && onlyPassword && accountOf(r.Session, first.Account) == auth.Root {
		return r.setRootPassword(first)
	}
	return r.ChangeAccounts(r.ctx, func(e *auth.Editor) error {
		for _, spec := range d.Users {
			if err := r.defineUser(e, d, spec); err != nil {
				return err
			}
		}
		return nil
	})
}

func (r *runner) defineUser(e *auth.Editor, d *dialect.DefineUsers, spec dialect.UserSpec) error {
	name := accountOf(r.Session, spec.Account)
	existing := e.Find(name)
	if d.Lenient && (existing != nil) != d.Alter {
		return nil
	}
	credentials, define := auth.Credentials{Locked: d.Locked, NeedsTLS: d.NeedsTLS}, e.CreateUser
	if d.Alter {
		define = e.AlterUser
	}
	if spec.Identified {
		password, err := passwordOf(spec, existing)
		if err != nil {
			return err
		}
		credentials.Password = &password
	}
	if err := define(name, credentials); err != nil || d.DefaultRoles == nil {
		return err
	}
	roles := r.accountsOf(d.DefaultRoles.Roles)
	for i := 0; i < len(roles) && !d.Alter; i++ { // as in MySQL, a new user is granted them too
		if err := e.GrantRole(auth.RoleGrant{Role: roles[i]}, name); err != nil {
			return err
		}
	}
	return e.SetDefaultRoles(name, roles, d.DefaultRoles.AllBut)
}

func passwordOf(spec dialect.UserSpec, existing *auth.Account) (auth.Password, error) {
	plugin := spec.Plugin
	if plugin == "" && existing != nil {
		plugin = existing.Password.Plugin
	}
	if spec.IsHash {
		return auth.HashedPassword(plugin, spec.Password)
	}
	return auth.NewPassword(cmp.Or(plugin, auth.NativePlugin), spec.Password)
}

func (r *runner) setRootPassword(spec dialect.UserSpec) error {
	e := r.Engine()
	switch {
	case r.Principal().Account() != auth.Root:
		return fault.NotAdmin.New("Access denied; only root can change root's password")
	case e.Config.RootPassword != "":
		return fault.Account.New("root's password is DREDGE_ROOT_PASSWORD; change that, and start the server again")
	case spec.IsHash || spec.Password == "" || spec.Password != strings.TrimSpace(spec.Password):
		return fault.Invalid.New("root needs a password, given with BY, that has no space at either end")
	}
	return e.State.Write(state.RootPasswordFile, []byte(spec.Password+"\n"))
}

func (r *runner) createRoles(c *dialect.CreateRoles) error {
	return r.forEach(c.Roles, func(e *auth.Editor, role auth.Name) error {
		if c.IfNotExists && e.Find(role) != nil {
			return nil
		}
		return e.CreateRole(role)
	})
}

func (r *runner) dropAccounts(d *dialect.DropAccounts) error {
	return r.forEach(d.Accounts, func(e *auth.Editor, name auth.Name) error {
		switch {
		case d.IfExists && e.Find(name) == nil:
			return nil
		case d.AsRoles:
			return e.DropRole(name)
		}
		return e.DropUser(name)
	})
}

func (r *runner) renameUsers(rename *dialect.RenameUsers) error {
	return r.ChangeAccounts(r.ctx, func(e *auth.Editor) error {
		for _, pair := range rename.Pairs {
			if err := e.RenameUser(accountOf(r.Session, pair[0]), accountOf(r.Session, pair[1])); err != nil {
				return err
			}
		}
		return nil
	})
}

func (r *runner) setRole(s *dialect.SetRole) error {
	roles := r.accountsOf(s.Roles)
	if s.For != nil {
		return r.forEach(s.For, func(e *auth.Editor, user auth.Name) error { return e.SetDefaultRoles(user, roles, s.AllBut) })
	}
	if s.Default {
		r.SetRoles(nil)
		return nil
	}
	chosen, err := r.Principal().Holders()[0].ChooseRoles(roles, s.AllBut)
	if err == nil {
		r.SetRoles(chosen)
	}
	return err
}

// flush has nothing to do: every statement sees the accounts and the tables as they are now.
func (r *runner) flush(*dialect.Flush) error { return nil }
