package auth

import (
	"crypto/hkdf"
	"crypto/sha256"
	"slices"

	"dredge/internal/fault"
	"dredge/privacy/mask"
	"dredge/privacy/policy"
)

// A Login is an account that a door has authenticated.
type Login struct {
	Account Name
	// ID, if set, is the account's at the time. Without it the name means whichever account has it now.
	ID string
	// Roles are those that are turned on. Nil stands for the account's default ones.
	Roles []Name
}

// A Principal is what a login may do at one moment. It never changes.
type Principal struct {
	// holders are the account and then its active roles.
	holders   []*Account
	clearance mask.Clearance
}

// RootPrincipal is for a process that can read the lake and the state folder anyway.
func RootPrincipal() *Principal { return root }

var root = &Principal{holders: []*Account{rootAccount()}, clearance: mask.Clearance{All: true}}

// principal fails if the account has been dropped. secret is asked only if it sees something as a hash.
func (d *Directory) principal(login Login, secret func() ([]byte, error)) (*Principal, error) {
	if login.Account == Root {
		return root, nil
	}
	account := d.Find(login.Account)
	if account == nil || login.ID != "" && login.ID != account.ID {
		return nil, fault.NoLogin.New("Access denied for user %s: the account has been dropped", login.Account.quoted())
	}
	active, wanted := account.RoleNames(), login.Roles
	if wanted == nil {
		wanted = account.DefaultRoles
	}
	if wanted != nil {
		active = slices.DeleteFunc(active, func(role Name) bool { return !slices.Contains(wanted, role) })
	}
	holders := d.WithRoles(account, active)
	clearance, err := clearanceOf(holders, secret)
	if err != nil {
		return nil, err
	}
	return &Principal{holders, clearance}, nil
}

// clearanceOf is the best that any of some accounts has of each category. Of hashes, the first account's count.
func clearanceOf(holders []*Account, secret func() ([]byte, error)) (mask.Clearance, error) {
	sights := map[string]mask.Sight{}
	for _, holder := range holders {
		for _, grant := range holder.PII {
			_, isKnown := sights[grant.Category]
			if !grant.AsHash {
				sights[grant.Category] = mask.Sight{Clear: true}
			} else if !isKnown {
				key, err := hashKey(holder.Name, secret)
				if err != nil {
					return mask.Clearance{}, err
				}
				sights[grant.Category] = mask.Sight{Key: key}
			}
		}
	}
	return mask.Clearance{Sights: sights}, nil
}

func hashKey(holder Name, secret func() ([]byte, error)) ([]byte, error) {
	key, err := secret()
	if err != nil {
		return nil, err
	}
	return hkdf.Key(sha256.New, key, nil, "mask "+holder.String(), policy.HashKeyBytes)
}

// Holders returns the principal's account and then its active roles. Callers must not change them.
func (p *Principal) Holders() []*Account {
	if p == nil {
		return nil
	}
	return p.holders
}

// Account names the principal's own.
func (p *Principal) Account() Name {
	if len(p.Holders()) == 0 {
		return Name{}
	}
	return p.holders[0].Name
}

// Clearance is what the principal may see of personal data.
func (p *Principal) Clearance() mask.Clearance {
	if p == nil {
		return mask.Clearance{}
	}
	return p.clearance
}

// Held returns the privileges that the principal has on an object, or on one that contains it.
func (p *Principal) Held(on Object) (held Privilege) {
	for _, holder := range p.Holders() {
		for _, grant := range holder.Grants {
			if grant.On.Contains(on) {
				held |= grant.Privileges
			}
		}
	}
	return held
}

// Respellings lists the objects, of grants that count for a name, which are spelled in another letter case than it.
// A grant that adds nothing to those that are spelled alike does not count.
func (p *Principal) Respellings(name Object) (objects []Object) {
	var exact Privilege
	var others []Grant
	for _, holder := range p.Holders() {
		for _, grant := range holder.Grants {
			if grant.On == Lake || grant.On == name || grant.On == (Object{Database: name.Database}) {
				exact |= grant.Privileges
			} else if grant.On.Contains(name) {
				others = append(others, grant)
			}
		}
	}
	for _, grant := range others {
		if grant.Privileges&^exact != 0 {
			objects = append(objects, grant.On)
		}
	}
	return objects
}

// Sees reports whether the principal may know that an object exists: it holds something on it, or within it.
func (p *Principal) Sees(o Object) bool {
	if p.Held(o)&o.Privileges()&^GrantOption != 0 {
		return true
	}
	isWithin := func(grant Grant) bool { return o.Contains(grant.On) }
	return slices.ContainsFunc(p.Holders(), func(holder *Account) bool { return slices.ContainsFunc(holder.Grants, isWithin) })
}

// A Need is some privileges on an object.
type Need struct {
	Privileges Privilege
	On         Object
	// Any is set if one of the privileges is enough.
	Any bool
}

// Has reports whether the principal meets a need.
func (p *Principal) Has(need Need) bool {
	held := p.Held(need.On) & need.Privileges
	return held != 0 && (need.Any || held == need.Privileges)
}

// Require fails, with MySQL's words, unless the principal meets every need.
func (p *Principal) Require(needs ...Need) error {
	for _, need := range needs {
		if !p.Has(need) {
			return p.denial(need)
		}
	}
	return nil
}

func (p *Principal) denial(need Need) error {
	lacking, user := need.Privileges&^p.Held(need.On), p.Account().User
	first := lacking & -lacking
	switch {
	case first&Governance != 0:
		return fault.Denied.New("%s command denied to user '%s'; it needs GRANT %[1]s ON *.*", first, user)
	case need.On == Lake:
		return fault.NotAdmin.New("Access denied; you need (at least one of) the %s privilege(s) for this operation", lacking)
	}
	return fault.Denied.New("%s command denied to user '%s' for '%s'", first, user, need.On)
}

// RequireSight fails unless the principal Sees an object. The error is the same whether or not that exists.
func (p *Principal) RequireSight(o Object) error {
	switch {
	case p.Sees(o):
		return nil
	case !p.Sees(Object{Database: o.Database}):
		return fault.DatabaseDenied.New("Access denied for user %s to database '%s'", p.Account().quoted(), o.Database)
	}
	return p.denial(Need{Privileges: Select, On: o})
}
