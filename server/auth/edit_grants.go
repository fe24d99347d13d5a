package auth

import (
	"slices"
	"time"

	"dredge/internal/fault"
)

// grantee returns an account that is to be granted something. For root it is a copy, since root has everything.
func (e *Editor) grantee(name Name) (*Account, error) {
	account := e.Find(name)
	if account == nil {
		return nil, fault.NoAccount.New("there is no user or role %s; CREATE USER or CREATE ROLE makes one", name.quoted())
	}
	return account, nil
}

// RequireToGrant fails unless the principal holds some privileges, and the right to pass them on.
func (p *Principal) RequireToGrant(privileges Privilege, on Object) error {
	if misplaced := privileges &^ on.Privileges(); misplaced != 0 {
		return fault.Invalid.New("%s cannot be granted on %s, but only on more of the lake, such as *.*", misplaced, on)
	}
	dynamic := privileges & Dynamic
	if dynamic == 0 || privileges&Static != 0 {
		if err := p.Require(Need{Privileges: privileges&Static | GrantOption, On: on}); err != nil {
			return err
		}
	}
	for _, holder := range p.Holders() {
		dynamic &^= holder.Grantable
	}
	if dynamic != 0 {
		return fault.NotAdmin.New("Access denied; you need %s WITH GRANT OPTION for this operation", dynamic)
	}
	return nil
}

// Grant adds privileges. With GrantOption among them, the account may pass them on.
func (e *Editor) Grant(privileges Privilege, on Object, to Name) error {
	if err := e.by.RequireToGrant(privileges, on); err != nil {
		return err
	}
	account, err := e.grantee(to)
	if err != nil {
		return err
	}
	if dynamic := privileges & Dynamic; dynamic != 0 && privileges&GrantOption != 0 {
		account.Grantable |= dynamic
		if privileges&Static == 0 {
			privileges = dynamic
		}
	}
	account.setGranted(on, account.grantedOn(on)|privileges)
	return nil
}

// Revoke takes away privileges that were granted on exactly this object.
func (e *Editor) Revoke(privileges Privilege, on Object, from Name) error {
	if err := e.by.RequireToGrant(privileges, on); err != nil {
		return err
	}
	account, err := e.revokee(from)
	if err != nil {
		return err
	}
	granted, noGrant := account.grantedOn(on), fault.NoGrant
	if on.Table != "" {
		noGrant = fault.NoTableGrant
	}
	if granted&privileges == 0 && on != Lake {
		return noGrant.New("There is no such grant defined for user %s on exactly %s", from.quoted(), on)
	}
	// As in MySQL, REVOKE ALL ON *.* reaches every database and table.
	if on == Lake && privileges&Static == Static {
		account.Grants, privileges = nil, Every
	}
	account.setGranted(on, granted&^privileges)
	if on == Lake && privileges&GrantOption != 0 {
		account.Grantable = 0
	}
	account.Grantable &^= privileges
	return nil
}

func (e *Editor) revokee(name Name) (*Account, error) {
	if e.Find(name) == nil {
		return nil, fault.NoGrant.New("There is no such grant defined for user %s", name.quoted())
	}
	return e.existing("REVOKE", name)
}

// RevokeAll takes away every privilege and all personal data. As in MySQL, roles stay.
func (e *Editor) RevokeAll(from Name) error {
	if err := e.by.Require(NeedToManageUsers); err != nil {
		return err
	}
	account, err := e.revokee(from)
	if err != nil {
		return err
	}
	account.Grants, account.Grantable, account.PII = nil, 0, nil
	return nil
}

// NeedToGrantPII is needed besides seeing the category in the clear.
var NeedToGrantPII = Need{Privileges: GrantOption}

func (e *Editor) requireToGrantPII(category string) error {
	if err := e.by.Require(NeedToGrantPII); err != nil {
		return err
	}
	if !e.by.Clearance().Sees(category) {
		return fault.Denied.New("user '%s' cannot see %s, and so cannot grant or revoke it", e.by.Account().User, category)
	}
	return nil
}

// GrantPII replaces any grant of the same category. grantor is the name that dredge.access will show.
func (e *Editor) GrantPII(category string, asHash bool, to Name, grantor string) error {
	if err := e.requireToGrantPII(category); err != nil {
		return err
	}
	account, err := e.grantee(to)
	if err != nil {
		return err
	}
	account.dropPII(category)
	account.PII = append(account.PII, PIIGrant{Category: category, AsHash: asHash, By: grantor, At: time.Now().UTC()})
	return nil
}

// RevokePII fails if the account does not have the category itself.
func (e *Editor) RevokePII(category string, from Name) error {
	if err := e.requireToGrantPII(category); err != nil {
		return err
	}
	account, err := e.revokee(from)
	if err == nil && !account.dropPII(category) {
		err = fault.NoGrant.New("%s has no grant of %s to revoke; dredge.access shows where its access comes from", from, category)
	}
	return err
}

func (a *Account) dropPII(category string) (had bool) {
	before := len(a.PII)
	a.PII = slices.DeleteFunc(a.PII, func(grant PIIGrant) bool { return grant.Category == category })
	return len(a.PII) < before
}
