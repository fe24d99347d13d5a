// Package events keeps the statements that run on a schedule, and says when each is due.
package events

import (
	"context"
	"slices"
	"strings"
	"time"

	"dredge/catalog"
	"dredge/lakefmt/schema"
	"dredge/privacy/ledger"
	"dredge/server/auth"
	"dredge/server/value"
)

// Table is where they are stored.
var Table = catalog.SystemTable{Name: "events", Format: 1, Columns: schema.Columns(`database_name, event_name, definer_user, definer_host, body, comment, time_zone,
	every long, unit, enabled boolean, preserve boolean, starts_at timestamp, ends_at timestamp, next_at timestamp, last_run_at timestamp, created_at timestamp, altered_at timestamp`)}

// An Event runs its Body as its Definer: once, at Starts, or from then on Every so many Units.
type Event struct {
	Database, Name      string
	Definer             auth.Name
	Body, Comment, Zone string
	Every               int64
	Unit                string
	// Preserve keeps it, disabled, after its last run.
	Enabled, Preserve bool
	// Next is zero if it will not run again.
	Starts, Ends, Next, LastRun, Created, Altered time.Time
}

func (e *Event) times() []*time.Time {
	return []*time.Time{&e.Starts, &e.Ends, &e.Next, &e.LastRun, &e.Created, &e.Altered}
}

func (e *Event) row() []any {
	row := []any{e.Database, e.Name, e.Definer.User, e.Definer.Host, e.Body, e.Comment, e.Zone, e.Every, e.Unit, e.Enabled, e.Preserve}
	for _, at := range e.times() {
		row = append(row, ledger.Micros(*at))
	}
	return row
}

func eventsOf(rows [][]any) (all []Event) {
	for _, row := range rows {
		text := func(i int) string { return row[i].(string) }
		e := Event{
			Database: text(0), Name: text(1), Definer: auth.Name{User: text(2), Host: text(3)}, Body: text(4), Comment: text(5), Zone: text(6),
			Every: row[7].(int64), Unit: text(8), Enabled: row[9].(bool), Preserve: row[10].(bool),
		}
		for i, at := range e.times() {
			if micros, ok := row[11+i].(int64); ok {
				*at = time.UnixMicro(micros).UTC()
			}
		}
		all = append(all, e)
	}
	return all
}

// Is reports whether the event has a name, in any letter case.
func (e *Event) Is(database, name string) bool {
	return strings.EqualFold(e.Database, database) && strings.EqualFold(e.Name, name)
}

// FullName is the event's database and name.
func (e *Event) FullName() string { return e.Database + "." + e.Name }

// All lists a lake's events.
func All(ctx context.Context, lake *catalog.Lake) ([]Event, error) {
	rows, err := Table.All(ctx, lake)
	return eventsOf(rows), err
}

// Change stores what edit makes of them. After a lost race it asks again.
func Change(ctx context.Context, lake *catalog.Lake, edit func([]Event) ([]Event, error)) error {
	return Table.Rewrite(ctx, lake, func(stored [][]any) (rows [][]any, _ error) {
		edited, err := edit(eventsOf(stored))
		for _, e := range edited {
			rows = append(rows, e.row())
		}
		return rows, err
	})
}

// IsDue reports whether the event should run.
func (e *Event) IsDue(now time.Time) bool { return e.Enabled && !e.Next.IsZero() && !e.Next.After(now) }

// Claim moves on the events that are due and that idle accepts, and returns them to be run.
// Of several servers only one gets each run. However many were missed, there is one.
func Claim(ctx context.Context, lake *catalog.Lake, now time.Time, idle func(*Event) bool) (claimed []Event, _ error) {
	err := Change(ctx, lake, func(all []Event) ([]Event, error) {
		claimed = nil
		for i := range all {
			if e := &all[i]; e.IsDue(now) && idle(e) {
				e.LastRun, e.Next = now, e.First(now.Add(time.Microsecond))
				e.Enabled, claimed = !e.Next.IsZero(), append(claimed, *e)
			}
		}
		return slices.DeleteFunc(all, func(e Event) bool { return e.Next.IsZero() && !e.Preserve }), nil
	})
	if err != nil {
		return nil, err
	}
	return claimed, nil
}

// A unit is a fixed length, or days or months of the calendar.
type unit struct {
	length       time.Duration
	days, months int
}

const day = 24 * time.Hour

// The lengths of the calendar's units are upper bounds.
var units = map[string]unit{
	"SECOND": {length: time.Second}, "MINUTE": {length: time.Minute}, "HOUR": {length: time.Hour},
	"DAY": {day + time.Hour, 1, 0}, "WEEK": {7*day + time.Hour, 7, 0}, "MONTH": {32 * day, 0, 1}, "QUARTER": {93 * day, 0, 3}, "YEAR": {367 * day, 0, 12},
}

// MaxEvery keeps an interval within what a Duration holds.
func MaxEvery(unit string) int64 { return int64(100 * 367 * day / units[unit].length) }

// First returns the event's first time that is not before another, or zero.
func (e *Event) First(from time.Time) (at time.Time) {
	if at = e.Starts; e.Every > 0 && at.Before(from) {
		zone, _ := value.Zone(e.Zone) // it was a session's
		u, start := units[e.Unit], e.Starts.In(zone)
		for n := int(int64(from.Sub(start)/u.length) / e.Every * e.Every); at.Before(from); n += int(e.Every) {
			if at = start.AddDate(0, n*u.months, n*u.days); u.months+u.days == 0 {
				at = start.Add(time.Duration(n) * u.length)
			} else if u.months > 0 && at.Day() != start.Day() { // the month is too short
				at = at.AddDate(0, 0, -at.Day())
			}
		}
	}
	if at.Before(from) || !e.Ends.IsZero() && at.After(e.Ends) {
		return time.Time{}
	}
	return at.UTC()
}
