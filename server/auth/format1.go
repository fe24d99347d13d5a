package auth

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/mysql_db"

	"dredge/internal/fault"
)

// Format 1 is two files: go-mysql-server's own tables, and our grants of personal data in JSON.
const (
	format1Accounts = "accounts"
	format1Grants   = "grants"
)

type format1 struct {
	Grants []struct {
		To Name `json:"to"`
		PIIGrant
	} `json:"grants"`
	Defaults []struct {
		Of    Name   `json:"of"`
		Roles []Name `json:"roles"`
	} `json:"default_roles"`
}

// convertFormat1 replaces the two files, if they are there. It can be repeated after a crash.
func (s *Store) convertFormat1(ctx context.Context) error {
	if tables, err := s.dir.Read(format1Accounts); tables == nil {
		return errors.Join(err, s.remove(format1Grants))
	}
	unlock, err := s.dir.Lock(ctx, "accounts")
	if err != nil {
		return err
	}
	defer unlock()
	converted, convertedErr := s.dir.Read(accountsFile)
	tables, tablesErr := s.dir.Read(format1Accounts)
	grants, grantsErr := s.dir.Read(format1Grants)
	if err := errors.Join(convertedErr, tablesErr, grantsErr); err != nil {
		return err
	}
	if converted == nil {
		directory, err := readFormat1(tables, grants)
		if err != nil {
			return fault.Corrupt.New("the accounts in the state folder are damaged: %w", err)
		}
		if err := s.save(directory); err != nil {
			return err
		}
	}
	return errors.Join(s.remove(format1Accounts), s.remove(format1Grants))
}

func (s *Store) remove(name string) error {
	if err := os.Remove(s.dir.Path(name)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func readFormat1(tables, grants []byte) (*Directory, error) {
	db := mysql_db.CreateEmptyMySQLDb()
	if err := db.LoadData(sql.NewEmptyContext(), tables); err != nil {
		return nil, err
	}
	var own format1
	if grants != nil {
		if err := json.Unmarshal(grants, &own); err != nil {
			return nil, err
		}
	}
	reader := db.Reader()
	defer reader.Close()
	d, byName := &Directory{Format: format}, map[Name]*Account{}
	reader.VisitUsers(func(user *mysql_db.User) {
		if account := accountOf(user); account.Name != Root {
			byName[Name{user.User, user.Host}] = account
			d.Accounts = append(d.Accounts, account)
		}
	})
	reader.VisitRoleEdges(func(edge *mysql_db.RoleEdge) {
		role, to := byName[Name{edge.FromUser, edge.FromHost}], byName[Name{edge.ToUser, edge.ToHost}]
		if role != nil && to != nil {
			to.Roles = append(to.Roles, RoleGrant{role.Name, edge.WithAdminOption})
		}
	})
	for _, grant := range own.Grants {
		if to := byName[grant.To]; to != nil {
			to.PII = append(to.PII, grant.PIIGrant)
		}
	}
	for _, defaults := range own.Defaults {
		if of := byName[defaults.Of]; of != nil {
			of.DefaultRoles = defaults.Roles
		}
	}
	return d, nil
}

func accountOf(user *mysql_db.User) *Account {
	a := &Account{Name: Name{user.User, strings.ToLower(user.Host)}, ID: rand.Text()}
	a.Password = Password{user.Plugin, []byte(user.AuthString)}
	a.NeedsTLS = user.SslType != ""
	// The server asks for no client certificate, so an account that needs one cannot log in.
	a.Locked = user.Locked || user.SslType == "X509" || user.X509Issuer+user.X509Subject != ""

	held := user.PrivilegeSet
	a.Grantable = privilegesNamed(held.ToSliceDynamic(true))
	global := privilegesOf(held.ToSlice()) | a.Grantable | privilegesNamed(held.ToSliceDynamic(false))
	if global&Static == Static { // GRANT ALL
		global |= Dynamic
		if global&GrantOption != 0 {
			a.Grantable = Dynamic
		}
	}
	for _, database := range held.GetDatabases() {
		a.setGranted(Object{Database: database.Name()}, privilegesOf(database.ToSlice()))
		for _, table := range database.GetTables() {
			a.setGranted(Object{database.Name(), table.Name()}, privilegesOf(table.ToSlice()))
		}
		// Each of Dredge's privileges was kept as EXECUTE on a procedure of its name.
		for _, routine := range database.GetRoutines() {
			own := privilegesNamed([]string{routine.RoutineName()}) & Governance
			if strings.EqualFold(database.Name(), "dredge") && routine.Has(sql.PrivilegeType_Execute) {
				global |= own
				if routine.Has(sql.PrivilegeType_GrantOption) {
					a.Grantable |= own
				}
			}
		}
	}
	a.setGranted(Lake, global)
	return a
}

func privilegesOf(types []sql.PrivilegeType) (set Privilege) {
	for _, t := range types {
		set |= privilegesNamed([]string{t.String()})
	}
	return set
}

func privilegesNamed(names []string) (set Privilege) {
	for _, name := range names {
		p, _ := PrivilegeNamed(name) // one that Dredge does not know allows nothing
		set |= p
	}
	return set
}
