package command

import (
	"github.com/dolthub/go-mysql-server/sql"

	"dredge/catalog"
	"dredge/server/dialect"
	"dredge/server/engine"
	"dredge/server/session"
)

func overridesOf(c dialect.Characteristics) engine.Overrides {
	overrides := engine.Overrides{ReadOnly: c.ReadOnly}
	if c.Isolation != "" {
		overrides.Isolation = new(session.IsolationNamed(c.Isolation))
	}
	return overrides
}

func (r *runner) startTransaction(s *dialect.StartTransaction) error {
	r.TablesLocked = false
	return r.StartTransaction(r.ctx, overridesOf(s.Characteristics), s.Snapshot)
}

func (r *runner) endTransaction(e *dialect.EndTransaction) error {
	chained, end := r.Chain(), r.Commit
	if e.Rollback {
		end = r.Rollback
	}
	if err := end(r.ctx); err != nil || !e.Chain {
		return err
	}
	return r.StartTransaction(r.ctx, chained, false)
}

func (r *runner) setTransaction(s *dialect.SetTransaction) error {
	set := r.SetSessionVariable
	if s.Global {
		set = sql.SystemVariables.SetGlobal
	} else if !s.Session {
		return r.SetNextTransaction(overridesOf(s.Characteristics))
	}
	if s.Isolation != "" {
		if err := set(r.ctx, session.VarIsolation, s.Isolation); err != nil {
			return err
		}
	}
	if s.ReadOnly != nil {
		return set(r.ctx, session.VarReadOnly, *s.ReadOnly)
	}
	return nil
}

// lockTables gives a reader what a READ lock would, tables that do not change, without making any writer wait.
func (r *runner) lockTables(l *dialect.LockTables) error {
	if l.Tables == nil && r.TablesLocked {
		return r.Commit(r.ctx)
	} else if l.Tables == nil {
		return nil
	}
	r.TablesLocked = true
	return r.StartTransaction(r.ctx, engine.Overrides{Isolation: new(catalog.RepeatableRead), ReadOnly: new(true)}, true)
}
