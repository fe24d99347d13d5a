// Package tables shows the lake to go-mysql-server as databases and tables. It gets them all from the
// statement's engine.Session, which decides what the user may see.
package tables

import (
	"errors"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"

	"dredge/internal/fault"
	"dredge/server/engine"
	"dredge/server/session"
)

// Provider implements sql.DatabaseProvider.
type Provider struct{}

// Database implements sql.DatabaseProvider.
func (Provider) Database(ctx *sql.Context, name string) (sql.Database, error) {
	if !session.Has(ctx) {
		return nil, sql.ErrDatabaseNotFound.New(name)
	}
	s := session.Of(ctx)
	if strings.EqualFold(name, session.AccountsDatabase) {
		tables, err := s.GrantTables()
		return tables, session.WireError(err)
	}
	found, err := session.Noted(s.Notes, "database "+name, fault.NoDatabase, func() (string, error) { return s.Database(ctx, name) })
	if errors.Is(err, fault.NoDatabase) {
		return nil, sql.ErrDatabaseNotFound.New(name)
	}
	return database(found), session.WireError(err)
}

// HasDatabase implements sql.DatabaseProvider.
func (p Provider) HasDatabase(ctx *sql.Context, name string) bool {
	_, err := p.Database(ctx, name)
	return err == nil
}

// AllDatabases implements sql.DatabaseProvider.
func (Provider) AllDatabases(ctx *sql.Context) (all []sql.Database) {
	names, err := session.Of(ctx).Databases(ctx)
	if err != nil {
		ctx.Warn(0, "%s", err)
	}
	for _, name := range names {
		all = append(all, database(name))
	}
	return all
}

type database string

func (d database) Name() string { return string(d) }

func (d database) named(table string) engine.Name {
	return engine.Name{Database: string(d), Table: table}
}

func (d database) GetTableNames(ctx *sql.Context) ([]string, error) {
	s := session.Of(ctx)
	s.Listing = true
	names, err := s.Tables(ctx, string(d))
	return names, session.WireError(err)
}

func (d database) GetTableNamesAsOf(ctx *sql.Context, _ any) ([]string, error) {
	return d.GetTableNames(ctx)
}

func (d database) GetTableInsensitive(ctx *sql.Context, name string) (sql.Table, bool, error) {
	return d.GetTableInsensitiveAsOf(ctx, name, nil)
}

func (d database) GetTableInsensitiveAsOf(ctx *sql.Context, name string, asOf any) (sql.Table, bool, error) {
	t, err := openNoted(ctx, d.named(name), asOf)
	switch {
	case err != nil && session.Of(ctx).Listing && slices.Contains(d.names(ctx), name):
		// One table that cannot be read must not fail a listing of them all.
		return &Table{Table: &engine.Table{Name: d.named(name)}, broken: err}, true, nil
	case errors.Is(err, fault.NoTable):
		return nil, false, nil
	case err != nil:
		return nil, false, session.WireError(err)
	}
	return &Table{Table: t}, true, nil
}

func (d database) names(ctx *sql.Context) []string {
	names, _ := d.GetTableNames(ctx) // the listing that came before reported any error
	return names
}

func open(ctx *sql.Context, name engine.Name, asOf any) (*engine.Table, error) {
	s := session.Of(ctx)
	resolve := s.Read
	if s.Describing || s.Listing || s.Changing {
		resolve = s.Describe
	}
	t, err := resolve(ctx, name)
	switch {
	case err != nil || asOf == nil:
		return t, err
	case !t.Current:
		return nil, fault.Invalid.New("only a Delta table has versions, and %s is not one", name)
	}
	return travel(ctx, t, asOf)
}
