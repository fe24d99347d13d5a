package tables

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dolthub/go-mysql-server/sql"

	"dredge/internal/fault"
	"dredge/server/auth"
	"dredge/server/events"
	"dredge/server/session"
)

// GMS shows a database's events. Dredge's own statements change them, since GMS cannot parse their bodies.

func (d database) GetEvents(ctx *sql.Context) (shown []sql.EventDefinition, token any, _ error) {
	own := session.Of(ctx)
	if !own.Principal().Has(auth.Need{Privileges: auth.Event, On: d.named("")}) {
		return nil, nil, nil
	}
	all, err := events.All(ctx, own.Engine().Lake())
	for _, e := range all {
		definition := sql.EventDefinition{
			Name: e.Name, EventBody: e.Body, Comment: e.Comment, Definer: e.Definer.String(), TimezoneOffset: "+00:00", OnCompletionPreserve: e.Preserve,
			Status: sql.EventStatus_Disable.String(), CreatedAt: e.Created, LastAltered: e.Altered, LastExecuted: e.LastRun,
			HasExecuteAt: e.Every == 0, ExecuteAt: e.Starts, ExecuteEvery: fmt.Sprint(e.Every, " ", e.Unit), Starts: e.Starts, HasEnds: !e.Ends.IsZero(), Ends: e.Ends,
		}
		if e.Enabled {
			definition.Status = sql.EventStatus_Enable.String()
		}
		if strings.EqualFold(e.Database, string(d)) {
			shown = append(shown, definition)
		}
	}
	return shown, nil, session.WireError(err)
}

func (d database) GetEvent(ctx *sql.Context, name string) (sql.EventDefinition, bool, error) {
	all, _, err := d.GetEvents(ctx)
	if at := slices.IndexFunc(all, func(e sql.EventDefinition) bool { return strings.EqualFold(e.Name, name) }); at >= 0 {
		return all[at], true, nil
	}
	return sql.EventDefinition{}, false, err
}

var errEventSyntax = session.WireError(fault.Unsupported.New("an event runs as whoever last changed it, and takes no DEFINER"))

func (database) SaveEvent(*sql.Context, sql.EventDefinition) (bool, error) {
	return false, errEventSyntax
}
func (database) DropEvent(*sql.Context, string) error                     { return errEventSyntax }
func (database) UpdateLastExecuted(*sql.Context, string, time.Time) error { return errEventSyntax }
func (database) NeedsToReloadEvents(*sql.Context, any) (bool, error)      { return false, nil }

func (database) UpdateEvent(*sql.Context, string, sql.EventDefinition) (bool, error) {
	return false, errEventSyntax
}
