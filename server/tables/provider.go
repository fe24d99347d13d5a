// Package tables shows the lake to go-mysql-server as databases and tables.
package tables

import (
	"errors"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"

	"dredge/catalog"
	"dredge/internal/fault"
	"dredge/lakefmt/delta"
	"dredge/lakefmt/delta/admin"
	"dredge/server/dialect"
	"dredge/server/session"
)

// Provider implements sql.DatabaseProvider.
type Provider struct{ Lake *catalog.Lake }

// Database implements sql.DatabaseProvider.
func (p Provider) Database(ctx *sql.Context, name string) (sql.Database, error) {
	if catalog.IsReserved(name) {
		return database(strings.ToLower(name)), nil
	}
	found, err := p.find(ctx, name)
	if errors.Is(err, fault.NoDatabase) {
		return nil, sql.ErrDatabaseNotFound.New(name)
	}
	return database(found), session.WireError(err)
}

func (p Provider) find(ctx *sql.Context, name string) (string, error) {
	if !session.Has(ctx) {
		return p.Lake.Database(ctx, name)
	}
	s := session.Of(ctx)
	return session.Noted(s.Notes, "database "+name, fault.NoDatabase, func() (string, error) { return s.Txn(ctx).Database(ctx, name) })
}

// HasDatabase implements sql.DatabaseProvider.
func (p Provider) HasDatabase(ctx *sql.Context, name string) bool {
	_, err := p.Database(ctx, name)
	return err == nil
}

// AllDatabases implements sql.DatabaseProvider.
func (p Provider) AllDatabases(ctx *sql.Context) []sql.Database {
	names, err := p.Lake.Databases(ctx)
	if err != nil {
		ctx.Warn(0, "%s", err)
	}
	var all []sql.Database
	for _, name := range slices.Sorted(slices.Values(append(slices.DeleteFunc(names, catalog.IsReserved), catalog.SystemDatabase))) {
		all = append(all, database(name))
	}
	return all
}

// A Located table is where a name leads, whether or not a table is there.
type Located struct {
	*delta.Table
	// Name is complete, and has the database as its folder spells it.
	Name              dialect.Name
	Exists, Temporary bool
}

// Locate resolves the name of a Delta table.
func Locate(ctx *sql.Context, name dialect.Name) (l Located, err error) {
	s := session.Of(ctx)
	if l.Name = name; name.Database == "" {
		l.Name.Database = ctx.GetCurrentDatabase()
	}
	if l.Table = s.TempTables[session.TempKey(l.Name.Database, name.Table)]; l.Table != nil {
		l.Exists, l.Temporary = true, true
		return l, nil
	}
	switch lower := strings.ToLower(l.Name.Database); {
	case lower == "":
		return l, sql.ErrNoDatabaseSelected.New()
	case lower == catalog.DeltaPaths || lower == catalog.ParquetPaths:
		dir, err := s.Lake.Resolve(name.Table)
		if err != nil {
			return l, err
		}
		l.Name.Database = lower
		l.Table, l.Exists, err = s.Txn(ctx).Find(ctx, dir)
		return l, err
	case catalog.IsReserved(lower):
		return l, fault.Denied.New("the tables of database %s cannot be changed or maintained", lower)
	}
	if l.Name.Database, err = s.Txn(ctx).Database(ctx, l.Name.Database); err == nil {
		l.Table, l.Exists, err = s.Txn(ctx).Table(ctx, l.Name.Database, name.Table)
	}
	return l, err
}

// ErrMissing is the error for a table that is not there.
func (l Located) ErrMissing() error {
	return fault.NoTable.New("Table '%s.%s' doesn't exist", l.Name.Database, l.Name.Table)
}

type database string

func (d database) Name() string { return string(d) }

func (d database) GetTableNames(ctx *sql.Context) ([]string, error) {
	s := session.Of(ctx)
	switch s.Listing = true; {
	case d == catalog.SystemDatabase:
		return systemTableNames(), nil
	case catalog.IsReserved(string(d)):
		return nil, nil
	}
	names, err := s.Lake.Tables(ctx, string(d))
	return names, session.WireError(err)
}

func (d database) GetTableNamesAsOf(ctx *sql.Context, _ any) ([]string, error) {
	return d.GetTableNames(ctx)
}

func (d database) GetTableInsensitive(ctx *sql.Context, name string) (sql.Table, bool, error) {
	return d.GetTableInsensitiveAsOf(ctx, name, nil)
}

func (d database) GetTableInsensitiveAsOf(ctx *sql.Context, name string, asOf any) (sql.Table, bool, error) {
	t := &Table{database: string(d), name: name}
	switch err := t.openNoted(ctx, asOf); {
	case err != nil && session.Of(ctx).Listing && slices.Contains(d.names(ctx), name):
		t.broken = err
	case errors.Is(err, fault.NoTable):
		return nil, false, nil
	case err != nil:
		return nil, false, session.WireError(err)
	}
	return t, true, nil
}

func (d database) names(ctx *sql.Context) []string {
	names, _ := d.GetTableNames(ctx) // the listing that came before reported any error
	return names
}

func (t *Table) open(ctx *sql.Context, asOf any) error {
	if t.database == catalog.SystemDatabase {
		return t.openSystem(ctx)
	}
	l, err := Locate(ctx, dialect.Name{Database: t.database, Table: t.name})
	if err != nil {
		return err
	}
	var s *delta.Snapshot
	switch {
	case l.Name.Database == catalog.ParquetPaths && l.Exists:
		return fault.Invalid.New("%s is a Delta table, whose folder also holds deleted rows; name it delta.`%s`", l.Dir, t.name)
	case l.Name.Database == catalog.ParquetPaths:
		// A table's folder also holds the rows that were deleted from it.
		if err = session.Of(ctx).Lake.CheckOutsideTables(ctx, l.Dir); err == nil {
			s, err = admin.Survey(ctx, l.Table, nil)
		}
	case !l.Exists:
		return l.ErrMissing()
	default:
		s, err = session.Of(ctx).Txn(ctx).Snapshot(ctx, l.Table)
	}
	if err != nil {
		return err
	}
	if !catalog.IsReserved(t.database) && !l.Temporary {
		_, t.name = catalog.NameOf(l.Table)
	}
	if asOf != nil && l.Exists {
		return t.travel(ctx, s, asOf)
	}
	t.Current = l.Exists
	return t.scan(ctx, s)
}
