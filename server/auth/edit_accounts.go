package auth

import (
	"crypto/rand"
	"slices"
	"unicode/utf8"

	"dredge/internal/fault"
)

// The longest names are MySQL's.
const (
	maxUserLength = 32
	maxHostLength = 255
)

// An Editor changes the accounts for one principal. Each of its methods checks that the principal may.
type Editor struct {
	by        *Principal
	directory *Directory
}

// What it takes to manage accounts.
var (
	NeedToManageUsers = Need{Privileges: CreateUser}
	NeedToCreateRole  = Need{Privileges: CreateUser | CreateRole, Any: true}
	NeedToDropRole    = Need{Privileges: CreateUser | DropRole, Any: true}
)

// Find returns nil if there is no such account. Callers must not change it.
func (e *Editor) Find(name Name) *Account { return e.directory.Find(name) }

func errOperation(operation string, name Name, cause string) error {
	return fault.Account.New("Operation %s failed for %s: %s", operation, name.quoted(), cause)
}

// existing returns an account that an operation is to alter, which root never is.
func (e *Editor) existing(operation string, name Name) (*Account, error) {
	if name == Root {
		return nil, errOperation(operation, name, "root is built in, and its password is in the state folder")
	}
	account := e.Find(name)
	if account == nil {
		return nil, errOperation(operation, name, "there is no such user or role")
	}
	return account, nil
}

func (e *Editor) checkFree(operation string, name Name) error {
	switch {
	case e.Find(name) != nil:
		return errOperation(operation, name, "it already exists")
	case name.User == "":
		return errOperation(operation, name, "an account needs a name")
	case utf8.RuneCountInString(name.User) > maxUserLength || len(name.Host) > maxHostLength:
		return fault.Limit.New("a user's name can have up to %d characters, and its host %d", maxUserLength, maxHostLength)
	case !utf8.ValidString(name.String()):
		return fault.Value.New("an account's name must be valid UTF-8")
	}
	return nil
}

// Credentials changes whichever of its parts are not nil.
type Credentials struct {
	Password         *Password
	Locked, NeedsTLS *bool
}

func (c Credentials) applyTo(a *Account) {
	if c.Password != nil {
		a.Password = *c.Password
	}
	if c.Locked != nil {
		a.Locked = *c.Locked
	}
	if c.NeedsTLS != nil {
		a.NeedsTLS = *c.NeedsTLS
	}
}

// CreateUser adds a user who has no privileges.
func (e *Editor) CreateUser(name Name, credentials Credentials) error {
	return e.create("CREATE USER", NeedToManageUsers, name, credentials)
}

// CreateRole adds an account that cannot log in.
func (e *Editor) CreateRole(name Name) error {
	return e.create("CREATE ROLE", NeedToCreateRole, name, Credentials{Locked: new(true)})
}

func (e *Editor) create(operation string, need Need, name Name, credentials Credentials) error {
	if err := e.by.Require(need); err != nil {
		return err
	}
	if err := e.checkFree(operation, name); err != nil {
		return err
	}
	account := &Account{Name: name, ID: rand.Text(), Password: Password{Plugin: NativePlugin}}
	credentials.applyTo(account)
	e.directory.Accounts = append(e.directory.Accounts, account)
	return nil
}

// AlterUser changes how a user logs in. Anybody may change their own password.
func (e *Editor) AlterUser(name Name, credentials Credentials) error {
	isOwnPassword := name == e.by.Account() && credentials.Locked == nil && credentials.NeedsTLS == nil
	if err := e.by.Require(NeedToManageUsers); err != nil && !isOwnPassword {
		return err
	}
	account, err := e.existing("ALTER USER", name)
	if err != nil {
		return err
	}
	// Whoever sets an account's password, or unlocks a role that has none, can act as that account.
	opens := credentials.Password != nil || credentials.Locked != nil && !*credentials.Locked
	if opens && name != e.by.Account() {
		if err := e.requireAsTrusted(account); err != nil {
			return err
		}
	}
	credentials.applyTo(account)
	return nil
}

// requireAsTrusted keeps an administrator of accounts from reaching personal data through somebody else's.
func (e *Editor) requireAsTrusted(account *Account) error {
	for _, holder := range e.directory.WithRoles(account, account.RoleNames()) {
		if lacking := holder.grantedOn(Lake) & Governance &^ e.by.Held(Lake); lacking != 0 {
			return fault.NotAdmin.New("Access denied; %s has %s, so you need that too", account.quoted(), lacking)
		}
		for _, grant := range holder.PII {
			if !e.by.Clearance().Sees(grant.Category) {
				return fault.NotAdmin.New("Access denied; %s has GRANT PII %s, so you need that too", account.quoted(), grant.Category)
			}
		}
	}
	return nil
}

// DropUser removes a user or a role.
func (e *Editor) DropUser(name Name) error { return e.drop("DROP USER", NeedToManageUsers, name) }

// DropRole is DropUser for somebody who may only drop accounts that cannot log in.
func (e *Editor) DropRole(name Name) error {
	if account := e.Find(name); account != nil && !account.Locked {
		return e.drop("DROP ROLE", NeedToManageUsers, name)
	}
	return e.drop("DROP ROLE", NeedToDropRole, name)
}

func (e *Editor) drop(operation string, need Need, name Name) error {
	if err := e.by.Require(need); err != nil {
		return err
	}
	if _, err := e.existing(operation, name); err != nil {
		return err
	}
	e.directory.Accounts = slices.DeleteFunc(e.directory.Accounts, func(a *Account) bool { return a.Name == name })
	for _, other := range e.directory.Accounts {
		other.dropRole(name)
	}
	return nil
}

func (a *Account) dropRole(role Name) {
	a.Roles = slices.DeleteFunc(a.Roles, func(grant RoleGrant) bool { return grant.Role == role })
	a.DefaultRoles = slices.DeleteFunc(a.DefaultRoles, func(name Name) bool { return name == role })
}

// RenameUser keeps all that a user has. As in MySQL, a role that has been granted keeps its name.
func (e *Editor) RenameUser(from, to Name) error {
	if err := e.by.Require(NeedToManageUsers); err != nil {
		return err
	}
	account, err := e.existing("RENAME USER", from)
	if err != nil {
		return err
	}
	if err := e.checkFree("RENAME USER", to); err != nil {
		return err
	}
	if slices.ContainsFunc(e.directory.Accounts, func(a *Account) bool { return slices.Contains(a.RoleNames(), from) }) {
		return errOperation("RENAME USER", from, "it is a role that has been granted")
	}
	// An event runs as whichever account has its author's name.
	if err := e.requireAsTrusted(account); err != nil && from != e.by.Account() {
		return err
	}
	account.Name = to
	return nil
}
