package command

import (
	"cmp"
	"slices"
	"time"

	"dredge/internal/fault"
	"dredge/server/dialect"
	"dredge/server/events"
	"dredge/server/session"
)

// eventsIn returns the database of an event's name, as its folder spells it.
func (r *runner) eventsIn(name dialect.Name) (string, error) {
	return r.Lake.Database(r.ctx, r.named(name).Database)
}

func errNoEvent(name dialect.Name) error { return fault.Invalid.New("Unknown event '%s'", name.Table) }

func (r *runner) dropEvent(d *dialect.DropEvent) error {
	database, err := r.eventsIn(d.Name)
	if err != nil {
		return err
	}
	return events.Change(r.ctx, r.Lake, func(all []events.Event) ([]events.Event, error) {
		isNamed := func(e events.Event) bool { return e.Is(database, d.Name.Table) }
		if !d.IfExists && !slices.ContainsFunc(all, isNamed) {
			return nil, errNoEvent(d.Name)
		}
		return slices.DeleteFunc(all, isNamed), nil
	})
}

func (r *runner) defineEvent(d *dialect.DefineEvent) error {
	database, err := r.eventsIn(d.Name)
	if err = cmp.Or(err, r.checkBody(d.Body), session.CheckStorable(r.ctx, d.Body)); err != nil {
		return err
	}
	now := time.Now().UTC().Truncate(time.Second)
	return events.Change(r.ctx, r.Lake, func(all []events.Event) ([]events.Event, error) {
		at := slices.IndexFunc(all, func(e events.Event) bool { return e.Is(database, d.Name.Table) })
		switch {
		case at < 0 && d.Alter:
			return nil, errNoEvent(d.Name)
		case at < 0:
			at, all = len(all), append(all, events.Event{Database: database, Name: d.Name.Table, Enabled: true, Created: now})
		case d.IfNotExists:
			return all, nil
		case !d.Alter:
			return nil, fault.Exists.New("Event '%s' already exists", d.Name.Table)
		}
		return all, r.redefine(&all[at], d, now)
	})
}

// checkBody finds bad syntax now, rather than in the night.
func (r *runner) checkBody(body string) error {
	statements, err := dialect.Statements(body)
	for i := 0; i < len(statements) && err == nil; i++ {
		var parsed dialect.Parsed
		if parsed, err = dialect.Parse(statements[i]); err == nil && parsed.Statement == nil {
			_, err = dialect.Query(r.ctx, parsed.Source, r.options())
		}
	}
	return err
}

// redefine makes whoever changes an event its definer, so that nobody can borrow another's privileges.
func (r *runner) redefine(e *events.Event, d *dialect.DefineEvent, now time.Time) (err error) {
	e.Definer, e.Altered, e.Body = r.Principal().Account(), now, cmp.Or(d.Body, e.Body)
	e.Enabled, e.Preserve, e.Comment = *cmp.Or(d.Enabled, &e.Enabled), *cmp.Or(d.Preserve, &e.Preserve), *cmp.Or(d.Comment, &e.Comment)
	if s := d.Schedule; s != nil {
		if s.At == "" && (s.Every < 1 || s.Every > events.MaxEvery(s.Unit)) {
			return fault.Invalid.New("an event's interval must be positive, and at most a century")
		}
		if e.Starts, err = r.time(s.At+s.Starts, "the schedule's start"); err != nil {
			return err
		}
		if e.Ends, err = r.time(s.Ends, "ENDS"); err != nil {
			return err
		}
		e.Starts, e.Every, e.Unit, e.Zone = cmp.Or(e.Starts, now), s.Every, s.Unit, r.Zone.String()
	} else if d.Enabled == nil {
		return nil
	}
	// NOW() was a moment ago.
	if e.Next = e.First(now.Add(-time.Second)); e.Next.IsZero() && (d.Schedule != nil || e.Enabled) {
		return fault.Invalid.New("the event's schedule is over, so it would never run")
	}
	return nil
}
