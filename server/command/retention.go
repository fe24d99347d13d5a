package command

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"dredge/exec/dml"
	"dredge/internal/fault"
	"dredge/lakefmt/delta"
	"dredge/lakefmt/delta/vacuum"
	"dredge/privacy/policy"
	"dredge/privacy/retention"
	"dredge/server/dialect"
)

func (r *runner) createRawZone(z *dialect.CreateRawZone) error {
	dir, err := r.Lake.Resolve(z.Location)
	if err != nil {
		return err
	}
	if !z.Forever && (z.Days < 1 || z.Days > retention.MaxDays) {
		return fault.Invalid.New("a raw zone's retention is FOREVER, or from 1 to %d DAYS", retention.MaxDays)
	}
	zone := retention.Zone{Name: z.Name, Dir: dir, Days: z.Days, DatedBy: z.DatedBy}
	if z.RetainReason != nil {
		zone.RetainReason = strings.TrimSpace(*z.RetainReason)
		if zone.RetainReason == "" {
			return fault.Invalid.New("ON ERASE RETAIN needs a REASON, which every receipt will show")
		}
	}
	err = zone.Create(r.ctx, r.Lake)
	if errors.Is(err, fault.Exists) && z.IfNotExists {
		return nil
	}
	return err
}

func errNoZone(name string) error {
	return fault.Invalid.New("there is no raw zone %s; dredge.retention lists them", name)
}

func (r *runner) dropRawZone(z *dialect.DropRawZone) error {
	found, err := retention.DropZone(r.ctx, r.Lake, z.Name)
	if err == nil && !found && !z.IfExists {
		return errNoZone(z.Name)
	}
	return err
}

// enforcing is an ENFORCE RETENTION.
type enforcing struct {
	*runner
	*dialect.EnforceRetention
	now time.Time
}

func (r *runner) enforceRetention(statement *dialect.EnforceRetention) error {
	e := &enforcing{r, statement, time.Now()}
	if e.Table != nil {
		s, err := r.open(*e.Table)
		if err != nil {
			return err
		}
		return e.table(s.Table)
	}
	zones, err := retention.Zones(r.ctx, r.Lake)
	if err != nil {
		return err
	}
	if e.Zone != "" {
		if at := slices.IndexFunc(zones, func(z retention.Zone) bool { return strings.EqualFold(z.Name, e.Zone) }); at >= 0 {
			return e.zone(zones[at])
		}
		return errNoZone(e.Zone)
	}
	tables, err := r.Lake.All(r.ctx)
	if err != nil {
		return err
	}
	// One that fails must not keep the others' data alive.
	for _, t := range tables {
		err = errors.Join(err, e.table(t))
	}
	for _, z := range zones {
		err = errors.Join(err, e.zone(z))
	}
	if err != nil {
		return fmt.Errorf("retention was enforced everywhere but here: %w", err)
	}
	return nil
}

func (e *enforcing) did(verb, past string) string {
	if e.DryRun {
		return "would " + verb
	}
	return past
}

func (e *enforcing) table(t *delta.Table) (err error) {
	s, err := t.LatestUnchecked(e.ctx)
	if errors.Is(err, fault.NoTable) {
		return nil
	} else if err == nil {
		s, _, err = e.Lake.Recorded(e.ctx, s)
	}
	if err != nil {
		return err
	}
	if rule := strings.ToUpper(s.Metadata.Tags()[policy.TagRetention]); rule == "" || rule == policy.Forever {
		e.emit(t.Dir, "kept", nil, nil, nil, "its rule is "+cmp.Or(rule, "missing"))
		return nil
	}
	options, unreadable, err := e.vacuumOptions(s, &dialect.Vacuum{RetainHours: e.RetainHours, DryRun: e.DryRun})
	if err == nil && options.Retention != nil {
		err = vacuum.CheckRetention(s, *options.Retention, options.Unchecked)
	}
	if err == nil {
		err = e.expire(t)
	}
	var report *vacuum.Report
	if err == nil {
		report, err = vacuum.Run(e.ctx, t, options)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", t.Dir, err)
	}
	e.emit(t.Dir, e.did("purge", "purged"), nil, int64(len(report.Deleted)), vacuum.Bytes(report.Deleted), nil)
	for _, detail := range remainsOf(report, *unreadable) {
		e.emit(t.Dir, "remains", nil, nil, nil, detail)
	}
	if len(report.Kept) > 0 {
		e.emit(t.Dir, "remains", nil, int64(len(report.Kept)), vacuum.Bytes(report.Kept), "the clone "+report.Kept[0].For+" still uses them")
	}
	return nil
}

func (e *enforcing) expire(t *delta.Table) error {
	var w policy.Window
	bind := func() (dml.Statement, error) {
		s, err := e.Snapshot(e.ctx, t)
		if err != nil {
			return nil, err
		}
		recorded, _, err := e.Lake.Recorded(e.ctx, s)
		if err == nil {
			w, err = policy.WindowOf(recorded)
		}
		if err != nil || w.Column == nil {
			return nil, cmp.Or(err, fault.Conflict.New("its rule has just changed"))
		}
		// A rule is the owner's, and hits the same rows whoever enforces it. So masks do not apply.
		return retention.Expiry(s, w, e.now), nil
	}
	var tally dml.Tally
	statement, err := bind()
	if err == nil && e.DryRun {
		tally, err = dml.Explain(e.ctx, e.Env(), statement)
	} else if err == nil {
		var outcome *dml.Outcome
		if outcome, err = e.execute(bind); err == nil {
			tally = outcome.Tally
		}
	}
	if err != nil {
		return err
	}
	e.emit(t.Dir, e.did("delete", "deleted"), tally.Deleted, tally.FilesDropped+tally.FilesRewritten, tally.BytesTouched,
		fmt.Sprintf("%s before %s UTC; files dropped: %d, read: %d, spliced: %d", w.Column, w.Start(e.now).Format(time.DateTime), tally.FilesDropped, tally.FilesRead, tally.FilesRewritten))
	return nil
}

func (e *enforcing) zone(z retention.Zone) error {
	expired, err := z.Expire(e.ctx, e.Lake, e.now, e.DryRun)
	if err != nil {
		return fmt.Errorf("raw zone %s: %w", z.Name, err)
	}
	var total int64
	for i, f := range expired {
		if total += f.Size; i < listedFiles {
			e.emit(f.Key, e.did("delete", "deleted"), nil, int64(1), f.Size, nil)
		}
	}
	e.emit(z.Dir, "total", nil, int64(len(expired)), total, "raw zone "+z.Name)
	return nil
}
