package tables

import (
	"context"
	"fmt"

	"github.com/dolthub/go-mysql-server/sql"

	"dredge/exec"
	"dredge/internal/fault"
	"dredge/lakefmt/delta"
	"dredge/lakefmt/schema"
	"dredge/server/engine"
	"dredge/server/session"
)

// A notedTable is enough of a table to bind a statement by. It has no masks, since a change may not use a masked column.
type notedTable struct {
	Name    engine.Name
	Current bool
	// A table that is not a scan has only Columns.
	Snapshot *delta.Outline
	Columns  string
}

// openNoted is open, by way of the statement's notes if it has any.
func openNoted(ctx *sql.Context, name engine.Name, asOf any) (t *engine.Table, _ error) {
	s := session.Of(ctx)
	if s.Notes == nil {
		return open(ctx, name, asOf)
	}
	key := fmt.Sprintf("table %q %q %v", name.Database, name.Table, asOf)
	note, err := session.Noted(s.Notes, key, fault.NoTable, func() (_ notedTable, err error) {
		if t, err = open(ctx, name, asOf); err != nil {
			return notedTable{}, err
		}
		if t.Snapshot == nil {
			return notedTable{Name: t.Name, Columns: t.Columns.JSON()}, nil
		}
		outline, err := t.Snapshot.Outline()
		return notedTable{Name: t.Name, Current: t.Current, Snapshot: &outline}, err
	})
	if err != nil || !s.Notes.Replays() {
		return t, err
	}
	if t, err = note.table(s); err == nil {
		t.Name, t.Current = note.Name, note.Current
	}
	return t, err
}

// table is what stands for the noted one in a worker.
func (n notedTable) table(s *session.Session) (*engine.Table, error) {
	if n.Snapshot == nil {
		columns, err := schema.Parse(n.Columns)
		return engine.Computed("", columns, func(engine.Slots) exec.Source {
			return exec.Rows{Produce: func(context.Context, func([]any) error) error { return exec.ErrWorkerScans }}
		}), err
	}
	snapshot, err := n.Snapshot.Of(s.Engine().Lake().At(n.Snapshot.Dir))
	if err != nil {
		return nil, err
	}
	return s.Stored(snapshot)
}
