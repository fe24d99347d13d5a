package auth

import (
	"slices"

	"dredge/internal/fault"
)

// RequireToGrantRole fails unless the principal administers all roles, or has this one WITH ADMIN OPTION.
func (p *Principal) RequireToGrantRole(role Name) error {
	for _, holder := range p.Holders() {
		if slices.Contains(holder.Roles, RoleGrant{role, true}) {
			return nil
		}
	}
	return p.Require(Need{Privileges: Super | RoleAdmin, Any: true})
}

// GrantRole gives an account all that another has, whenever that role is active.
func (e *Editor) GrantRole(grant RoleGrant, to Name) error {
	if err := e.by.RequireToGrantRole(grant.Role); err != nil {
		return err
	}
	role, err := e.existing("GRANT", grant.Role)
	if err != nil {
		return err
	}
	account, err := e.grantee(to)
	if err != nil {
		return err
	}
	if slices.Contains(e.directory.WithRoles(role, role.RoleNames()), account) {
		return errOperation("GRANT", to, "it would have itself as a role")
	}
	// Somebody who has the role already passes on nothing but their own.
	if !slices.Contains(e.by.reachableRoles(e.directory), role) {
		if err := e.requireAsTrusted(role); err != nil {
			return err
		}
	}
	at := slices.Index(account.RoleNames(), grant.Role)
	if at < 0 {
		account.Roles = append(account.Roles, grant)
	} else if grant.Admin {
		account.Roles[at].Admin = true
	}
	return nil
}

// reachableRoles lists the principal's account and every role that it could turn on.
func (p *Principal) reachableRoles(d *Directory) []*Account {
	account := d.Find(p.Account())
	if account == nil {
		return nil
	}
	return d.WithRoles(account, account.RoleNames())
}

// RevokeRole fails if the account has not been granted the role itself.
func (e *Editor) RevokeRole(role, from Name) error {
	if err := e.by.RequireToGrantRole(role); err != nil {
		return err
	}
	account, err := e.revokee(from)
	if err != nil {
		return err
	}
	if !slices.Contains(account.RoleNames(), role) {
		return errNotGranted(role, from)
	}
	account.dropRole(role)
	return nil
}

func errNotGranted(role, to Name) error {
	return fault.NoRole.New("role %s is not granted to %s", role, to)
}

// ChooseRoles returns some of an account's roles or, with allBut, the others. It never returns nil.
func (a *Account) ChooseRoles(roles []Name, allBut bool) ([]Name, error) {
	granted := a.RoleNames()
	for _, role := range roles {
		if !slices.Contains(granted, role) {
			return nil, errNotGranted(role, a.Name)
		}
	}
	return slices.DeleteFunc(granted, func(role Name) bool { return slices.Contains(roles, role) == allBut }), nil
}

// SetDefaultRoles says which roles a user's sessions start with, as ChooseRoles does. Users may set their own.
func (e *Editor) SetDefaultRoles(user Name, roles []Name, allBut bool) error {
	if err := e.by.Require(NeedToManageUsers); err != nil && user != e.by.Account() {
		return err
	}
	account, err := e.grantee(user)
	if err != nil {
		return err
	}
	account.DefaultRoles, err = account.ChooseRoles(roles, allBut)
	return err
}
