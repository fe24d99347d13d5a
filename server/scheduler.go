package server

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/vitess/go/mysql"
	"github.com/dolthub/vitess/go/sqltypes"

	"dredge/server/dialect"
	"dredge/server/events"
)

// runEvents runs events when they are due, until ctx ends. None overlaps itself.
func (e *Engine) runEvents(ctx context.Context) {
	var runs sync.WaitGroup
	var running sync.Map
	defer runs.Wait()
	isIdle := func(event *events.Event) bool { _, busy := running.Load(event.FullName()); return !busy }
	var known []events.Event
	w := &watch{lake: e.Lake(), table: events.Table, alarm: &e.alarms.readEvents, seen: -1}
	for more := true; more; more = w.next(ctx) {
		w.ifChanged(ctx, func() error {
			all, err := events.All(ctx, e.Lake())
			if err == nil {
				known = all
			}
			return err
		})
		now := time.Now()
		if !slices.ContainsFunc(known, func(event events.Event) bool { return event.IsDue(now) && isIdle(&event) }) {
			e.alarms.startEvents.report(ctx, nil)
			continue
		}
		claimed, err := events.Claim(ctx, e.Lake(), now, isIdle)
		e.alarms.startEvents.report(ctx, err)
		for _, event := range claimed {
			running.Store(event.FullName(), nil)
			runs.Go(func() {
				defer running.Delete(event.FullName())
				e.runEvent(ctx, event)
			})
		}
	}
}

// runEvent stops at the first error. The query log has each statement, with the event for its host.
func (e *Engine) runEvent(ctx context.Context, event events.Event) {
	local := e.localAs(event.Definer, event.Definer.User, "event "+event.FullName())
	defer local.Close()
	local.session.SetCurrentDatabase(event.Database)
	statements, err := dialect.Statements(event.Body)
	err = cmp.Or(err, local.session.SetSessionVariable(sql.NewContext(ctx, sql.WithSession(local.session)), "time_zone", event.Zone))
	for i := 0; i < len(statements) && err == nil; i++ {
		err = local.Run(ctx, statements[i], discard{})
	}
	if wire := new(mysql.SQLError); errors.As(err, &wire) {
		slog.Warn("an event failed", "event", event.FullName(), "code", wire.Num)
	}
}

type discard struct{}

func (discard) Columns([]string) error     { return nil }
func (discard) Row([]sqltypes.Value) error { return nil }
func (discard) Affected(uint64) error      { return nil }
