package tables

import (
	"github.com/dolthub/go-mysql-server/sql"

	"dredge/internal/fault"
	"dredge/server/session"
)

// A database has no stored procedures, and tools that list them must be told so.

func (database) GetStoredProcedure(*sql.Context, string) (_ sql.StoredProcedureDetails, found bool, _ error) {
	return sql.StoredProcedureDetails{}, false, nil
}

func (database) GetStoredProcedures(*sql.Context) ([]sql.StoredProcedureDetails, error) {
	return nil, nil
}

func (database) SaveStoredProcedure(*sql.Context, sql.StoredProcedureDetails) error {
	return session.WireError(fault.Unsupported.New("stored procedures are not supported"))
}

func (database) DropStoredProcedure(_ *sql.Context, name string) error {
	return sql.ErrStoredProcedureDoesNotExist.New(name)
}
