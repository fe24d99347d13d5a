package tables

import (
	"context"
	"fmt"

	"github.com/dolthub/go-mysql-server/sql"

	"dredge/exec"
	"dredge/exec/expr"
	"dredge/internal/fault"
	"dredge/lakefmt/delta"
	"dredge/lakefmt/schema"
	"dredge/server/session"
)

// A notedTable is enough of a table to bind a statement by. It has no masks, since a change may not use a masked column.
type notedTable struct {
	Name    string
	Current bool
	// A table that is not a scan has only Columns.
	Snapshot *delta.Outline
	Columns  string
}

// openNoted is open, by way of the statement's notes if it has any.
func (t *Table) openNoted(ctx *sql.Context, asOf any) error {
	s := session.Of(ctx)
	if s.Notes == nil {
		return t.open(ctx, asOf)
	}
	note, err := session.Noted(s.Notes, fmt.Sprintf("table %q %q %v", t.database, t.name, asOf), fault.NoTable, func() (notedTable, error) {
		if err := t.open(ctx, asOf); err != nil || t.Snapshot == nil {
			return notedTable{Name: t.name, Columns: t.Columns.JSON()}, err
		}
		outline, err := t.Snapshot.Outline()
		return notedTable{Name: t.name, Current: t.Current, Snapshot: &outline}, err
	})
	if err != nil || !s.Notes.Replays() {
		return err
	}
	if t.name, t.Current = note.Name, note.Current; note.Snapshot != nil {
		snapshot, err := note.Snapshot.Of(s.Lake.At(note.Snapshot.Dir))
		if err == nil {
			t.read(snapshot)
		}
		return err
	}
	t.Source = func(map[expr.Slot]schema.Path) exec.Source {
		return exec.Rows{Produce: func(context.Context, func([]any) error) error { return exec.ErrWorkerScans }}
	}
	t.Columns, err = schema.Parse(note.Columns)
	return err
}
