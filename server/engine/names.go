package engine

import (
	"context"
	"errors"
	"path"
	"slices"
	"strings"

	"dredge/catalog"
	"dredge/internal/fault"
	"dredge/lakefmt/delta"
	"dredge/server/auth"
)

// A Name is a table's or a view's, with its database. In the databases delta and parquet, Table is a path.
type Name = auth.Object

// ErrNoDatabase is for a name that lacks one.
var ErrNoDatabase = errors.New("no database selected")

// Database returns a database's name as its folder spells it.
func (s *Session) Database(ctx context.Context, name string) (string, error) {
	// Every session starts in main, so that it exists is no secret.
	if err := s.principal.RequireSight(auth.Object{Database: name}); err != nil && name != catalog.MainDatabase {
		return "", err
	}
	if catalog.IsReserved(name) {
		return strings.ToLower(name), nil
	}
	return s.txn.Database(ctx, name)
}

// Databases lists those that the principal may know of.
func (s *Session) Databases(ctx context.Context) ([]string, error) {
	names, err := s.engine.lake.Databases(ctx)
	names = append(slices.DeleteFunc(names, catalog.IsReserved), catalog.SystemDatabase)
	slices.Sort(names)
	if s.principal.Has(auth.Need{Privileges: auth.ShowDatabases}) {
		return names, err
	}
	return slices.DeleteFunc(names, func(name string) bool { return !s.principal.Sees(auth.Object{Database: name}) }), err
}

// Tables lists the tables of a database that the principal may know of.
func (s *Session) Tables(ctx context.Context, database string) (names []string, err error) {
	if database == catalog.SystemDatabase {
		names = systemTableNames()
	} else if !catalog.IsReserved(database) {
		names, err = s.engine.lake.Tables(ctx, database)
	}
	return slices.DeleteFunc(names, func(table string) bool { return !s.principal.Sees(Name{Database: database, Table: table}) }), err
}

// Warm looks some tables up side by side, if they are across a network. It only saves time.
func (s *Session) Warm(ctx context.Context, names []Name) {
	var wanted []catalog.Name
	for _, name := range names {
		if s.Temporary(name) == nil && s.principal.Sees(name) {
			wanted = append(wanted, catalog.Name(name))
		}
	}
	if len(wanted) > 0 {
		s.txn.Warm(ctx, wanted)
	}
}

// A Located table is where a name leads, whether or not a table is there.
type Located struct {
	*delta.Table
	// Name has the database as its folder spells it.
	Name              Name
	Exists, Temporary bool
}

// ErrMissing is the error for a table that is not there.
func (l Located) ErrMissing() error { return fault.NoTable.New("Table '%s' doesn't exist", l.Name) }

// Locate resolves the name of a Delta table that the statement has been authorized for.
func (s *Session) Locate(ctx context.Context, name Name) (Located, error) {
	if s.Temporary(name) == nil && name.Database != "" {
		if err := s.requireAuthorized(writing|auth.Select, name); err != nil {
			return Located{}, err
		}
	}
	l, err := s.locate(ctx, name)
	if err == nil && !l.Temporary {
		if s.opened == nil {
			s.opened = map[string]Name{}
		}
		s.opened[l.Dir] = name
	}
	return l, err
}

func (s *Session) locate(ctx context.Context, name Name) (l Located, err error) {
	l.Name, l.Table = name, s.Temporary(name)
	switch database := strings.ToLower(name.Database); {
	case l.Table != nil:
		l.Exists, l.Temporary = true, true
		return l, nil
	case database == "":
		return l, ErrNoDatabase
	case database == catalog.DeltaPaths || database == catalog.ParquetPaths:
		dir, err := s.engine.lake.Resolve(name.Table)
		if err != nil {
			return l, err
		}
		l.Name.Database = database
		l.Table, l.Exists, err = s.txn.Find(ctx, dir)
		return l, err
	case catalog.IsReserved(database):
		return l, fault.Denied.New("the tables of database %s cannot be changed or maintained", database)
	}
	if l.Name.Database, err = s.txn.Database(ctx, name.Database); err != nil {
		return l, err
	}
	if l.Table, l.Exists, err = s.txn.Table(ctx, l.Name.Database, name.Table); err != nil {
		return l, err
	}
	return l, s.checkLetterCase(ctx, Name{Database: l.Name.Database, Table: path.Base(l.Dir)})
}

// checkLetterCase denies a table if a grant covers its name only by ignoring letter case, and is really on another folder.
func (s *Session) checkLetterCase(ctx context.Context, folder Name) error {
	for _, on := range s.principal.Respellings(folder) {
		database, err := s.txn.Database(ctx, on.Database)
		isSame := err == nil && database == folder.Database
		if isSame && on.Table != "" {
			table, exists, err := s.txn.Table(ctx, database, on.Table)
			isSame = err == nil && (!exists || path.Base(table.Dir) == folder.Table)
		}
		if !isSame {
			return fault.Denied.New("the grant on '%s' may be for another folder than '%s'; grant it as the folder is spelled", on, folder)
		}
	}
	return nil
}

// Open returns the log of a table that the statement has been authorized for. Its rows are for Read.
func (s *Session) Open(ctx context.Context, name Name) (*delta.Snapshot, error) {
	l, err := s.Locate(ctx, name)
	if err != nil {
		return nil, err
	}
	if !l.Exists {
		return nil, l.ErrMissing()
	}
	return s.txn.Snapshot(ctx, l.Table)
}

// Snapshot returns the log of a table that the statement has reached, as its transaction sees it now.
func (s *Session) Snapshot(ctx context.Context, table *delta.Table) (*delta.Snapshot, error) {
	return s.txn.Snapshot(ctx, table)
}

// Place returns the table that a new one is to be made of: an empty one or, with replace,
// any that is there. That takes CREATE, and replacing takes DROP too.
func (s *Session) Place(ctx context.Context, name Name, replace bool) (*delta.Snapshot, error) {
	if err := s.Authorize(auth.Need{Privileges: auth.Create, On: name}); err != nil {
		return nil, err
	}
	l, err := s.Locate(ctx, name)
	if err != nil {
		return nil, err
	}
	if !l.Exists {
		return s.engine.lake.At(l.Dir).Empty(), s.CheckFree(ctx, l, s.engine.lake.CheckFree)
	}
	existing, err := s.txn.Snapshot(ctx, l.Table)
	switch {
	case errors.Is(err, fault.NoTable): // a first commit that never landed
		return l.Empty(), nil
	case !replace:
		return nil, fault.Exists.New("Table '%s' already exists", name.Table)
	case err != nil:
		return nil, err
	}
	return existing, s.Authorize(auth.Need{Privileges: auth.Drop, On: name})
}

// CheckFree refuses a new table's name if it is a view's, or leads out of its database. checkFolder then judges its folder.
func (s *Session) CheckFree(ctx context.Context, l Located, checkFolder func(context.Context, string) error) error {
	if !catalog.IsReserved(l.Name.Database) {
		if err := catalog.CheckName(l.Name.Table); err != nil {
			return err
		}
		if view, err := s.view(ctx, l.Name); err != nil {
			return err
		} else if view != nil {
			return fault.Exists.New("View '%s' already exists", l.Name.Table)
		}
	}
	return checkFolder(ctx, l.Dir)
}
