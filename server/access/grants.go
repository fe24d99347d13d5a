package access

import (
	"cmp"
	"crypto/hkdf"
	"crypto/sha256"
	"encoding/json"
	"maps"
	"slices"
	"time"

	"github.com/dolthub/go-mysql-server/sql/mysql_db"

	"dredge/internal/fault"
	"dredge/privacy/mask"
	"dredge/privacy/policy"
)

// A Grant lets a user or a role see a category of personal data.
type Grant struct {
	To       Account   `json:"to"`
	Category string    `json:"category"`
	AsHash   bool      `json:"as_hash"`
	By       string    `json:"by"`
	At       time.Time `json:"at"`
}

type defaults struct {
	Of    Account   `json:"of"`
	Roles []Account `json:"roles"`
}

const format = 1

type stored struct {
	Format   int        `json:"format"`
	Grants   []Grant    `json:"grants"`
	Defaults []defaults `json:"default_roles"`
}

// Load reads what was saved, if anything was.
func (a *Accounts) Load(saved []byte) error {
	if saved == nil {
		return nil
	}
	if err := json.Unmarshal(saved, &a.stored); err != nil {
		return fault.Corrupt.New("the grants in the state folder are damaged: %w", err)
	}
	if a.stored.Format > format {
		return fault.Unsupported.New("the grants in the state folder were written by a newer Dredge")
	}
	return a.Prune()
}

// change edits a copy, which takes effect once it is saved.
func (a *Accounts) change(edit func(*stored)) error {
	if !a.DB.Enabled() {
		return ErrNoServer
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	changed := stored{format, slices.Clone(a.stored.Grants), slices.Clone(a.stored.Defaults)}
	edit(&changed)
	saved, err := json.Marshal(changed)
	if err == nil {
		err = a.Save(saved)
	}
	if err == nil {
		a.stored = changed
	}
	return err
}

// Prune forgets the accounts that have been dropped, so that a new one of the same name starts with nothing.
func (a *Accounts) Prune() error {
	exists := map[Account]bool{}
	reader := a.DB.Reader()
	reader.VisitUsers(func(user *mysql_db.User) { exists[Account{user.User, user.Host}] = true })
	reader.Close()
	return a.change(func(s *stored) {
		s.Grants = slices.DeleteFunc(s.Grants, func(g Grant) bool { return !exists[g.To] })
		s.Defaults = slices.DeleteFunc(s.Defaults, func(d defaults) bool { return !exists[d.Of] })
	})
}

// Grant replaces any grant of the same category to the same account. With revoke, nothing takes its place.
func (a *Accounts) Grant(grants []Grant, revoke bool) error {
	for _, g := range grants {
		if a.DB.Enabled() && !a.Exists(g.To) {
			return fault.Invalid.New("there is no user or role %s", g.To)
		}
	}
	var missing error
	err := a.change(func(s *stored) {
		for _, g := range grants {
			at := slices.IndexFunc(s.Grants, func(old Grant) bool { return old.To == g.To && old.Category == g.Category })
			if at >= 0 {
				s.Grants = slices.Delete(s.Grants, at, at+1)
			} else if revoke {
				missing = fault.Invalid.New("%s has no grant of %s to revoke; dredge.access shows where its access comes from", g.To, g.Category)
			}
			if !revoke {
				s.Grants = append(s.Grants, g)
			}
		}
	})
	return cmp.Or(err, missing)
}

// SetDefaultRoles says which roles a user's sessions start with. Nil is all that they have.
func (a *Accounts) SetDefaultRoles(user Account, roles []Account) error {
	return a.change(func(s *stored) {
		s.Defaults = append(slices.DeleteFunc(s.Defaults, func(d defaults) bool { return d.Of == user }), defaults{user, roles})
	})
}

func (a *Accounts) snapshot() stored {
	a.mu.RLock()
	defer a.mu.RUnlock()
	return a.stored
}

func (a *Accounts) defaultRoles(user Account) []Account {
	for _, d := range a.snapshot().Defaults {
		if d.Of == user {
			return d.Roles
		}
	}
	return nil
}

// Clearance is the best that any of a session's accounts has of each category. Of hashes, the first account's count.
func (a *Accounts) Clearance(s *Standing) (mask.Clearance, error) {
	c, grants := mask.Clearance{All: s.isRoot, Sights: map[string]mask.Sight{}}, a.snapshot().Grants
	for _, holder := range s.holders {
		for _, g := range grants {
			if sight, known := c.Sights[g.Category]; g.To != holder || known && g.AsHash {
				continue
			} else if sight.Clear = !g.AsHash; g.AsHash {
				secret, err := a.Secret()
				if err == nil {
					sight.Key, err = hkdf.Key(sha256.New, secret, nil, "mask "+holder.String(), policy.HashKeyBytes)
				}
				if c.Sights[g.Category] = sight; err != nil {
					return mask.Clearance{}, err
				}
			} else {
				c.Sights[g.Category] = sight
			}
		}
	}
	return c, nil
}

// Holdings lists, for each account, the grants that it has itself or through its roles.
func (a *Accounts) Holdings() map[Account][]Grant {
	holdings, grants := map[Account][]Grant{}, a.snapshot().Grants
	reader := a.DB.Reader()
	defer reader.Close()
	reader.VisitUsers(func(user *mysql_db.User) {
		account := Account{user.User, user.Host}
		holders := withTheirRoles(reader, []Account{account})
		holdings[account] = slices.DeleteFunc(slices.Clone(grants), func(g Grant) bool { return !slices.Contains(holders, g.To) })
		if user.IsEphemeral {
			holdings[account] = []Grant{{To: account, Category: "*"}}
		}
	})
	maps.DeleteFunc(holdings, func(_ Account, held []Grant) bool { return len(held) == 0 })
	return holdings
}
