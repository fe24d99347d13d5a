package auth

import (
	"slices"
	"strings"
	"time"
)

// A Name names a user or a role. Host is the pattern of the addresses from which a user logs in.
type Name struct {
	User string `json:"user"`
	Host string `json:"host"`
}

// Root has every privilege and sees all personal data. It is not stored, so no statement can lock it out.
var Root = Name{"root", "%"}

func (n Name) String() string { return n.User + "@" + n.Host }

func (n Name) quoted() string { return "'" + n.User + "'@'" + n.Host + "'" }

func (n Name) compare(other Name) int { return strings.Compare(n.String(), other.String()) }

// An Account is a user or a role. As in MySQL, a role is an account that is locked.
type Account struct {
	Name
	// ID tells the account from an earlier one of the same name, whose sessions may still be open.
	ID       string   `json:"id"`
	Password Password `json:"password,omitzero"`
	Locked   bool     `json:"locked,omitempty"`
	NeedsTLS bool     `json:"needs_tls,omitempty"`

	Grants []Grant `json:"grants,omitempty"`
	// Grantable are the dynamic privileges that it may pass on.
	Grantable Privilege   `json:"grantable,omitempty"`
	PII       []PIIGrant  `json:"pii,omitempty"`
	Roles     []RoleGrant `json:"roles,omitempty"`
	// DefaultRoles are those that its sessions start with. Nil stands for all that it has.
	DefaultRoles []Name `json:"default_roles"`
}

// A Grant is all that an account has been granted on one object.
type Grant struct {
	On         Object    `json:"on"`
	Privileges Privilege `json:"privileges"`
}

// A PIIGrant lets an account see a category of personal data.
type PIIGrant struct {
	Category string    `json:"category"`
	AsHash   bool      `json:"as_hash"`
	By       string    `json:"by"`
	At       time.Time `json:"at"`
}

// A RoleGrant gives an account a role. With Admin it may give that to others.
type RoleGrant struct {
	Role  Name `json:"role"`
	Admin bool `json:"admin,omitempty"`
}

func rootAccount() *Account {
	return &Account{Name: Root, Grants: []Grant{{Lake, Every}}, Grantable: Dynamic, PII: []PIIGrant{{Category: "*"}}}
}

// RoleNames lists the roles that were granted to the account itself. It is never nil.
func (a *Account) RoleNames() []Name {
	names := []Name{}
	for _, grant := range a.Roles {
		names = append(names, grant.Role)
	}
	return names
}

// grantedOn returns what was granted on exactly this object.
func (a *Account) grantedOn(on Object) Privilege {
	if at := slices.IndexFunc(a.Grants, func(g Grant) bool { return g.On.is(on) }); at >= 0 {
		return a.Grants[at].Privileges
	}
	return 0
}

func (a *Account) setGranted(on Object, privileges Privilege) {
	a.Grants = slices.DeleteFunc(a.Grants, func(g Grant) bool { return g.On.is(on) })
	if privileges != 0 {
		a.Grants = append(a.Grants, Grant{on, privileges})
	}
	slices.SortFunc(a.Grants, func(x, y Grant) int { return strings.Compare(x.On.String(), y.On.String()) })
}

// A Directory is all the accounts at one moment. Those that a Store gives out never change.
type Directory struct {
	Format   int        `json:"format"`
	Accounts []*Account `json:"accounts"`
}

// Find returns nil if there is no such account.
func (d *Directory) Find(name Name) *Account {
	if name == Root {
		return rootAccount()
	}
	if at := slices.IndexFunc(d.Accounts, func(a *Account) bool { return a.Name == name }); at >= 0 {
		return d.Accounts[at]
	}
	return nil
}

// All lists every account, root too, in order of name.
func (d *Directory) All() []*Account {
	all := append([]*Account{rootAccount()}, d.Accounts...)
	slices.SortFunc(all, func(a, b *Account) int { return a.compare(b.Name) })
	return all
}

// WithRoles returns an account and then, in order of name, some of its roles, their roles, and so on.
func (d *Directory) WithRoles(account *Account, roles []Name) []*Account {
	holders := []*Account{account}
	for waiting := slices.Clone(roles); len(waiting) > 0; waiting = waiting[1:] {
		if role := d.Find(waiting[0]); role != nil && !slices.Contains(holders, role) {
			holders = append(holders, role)
			waiting = append(waiting, role.RoleNames()...)
		}
	}
	slices.SortFunc(holders[1:], func(a, b *Account) int { return a.compare(b.Name) })
	return holders
}
