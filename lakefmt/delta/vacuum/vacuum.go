// Package vacuum deletes the files that a table has retired, and then the
// part of its log that still describes their rows.
//
// A log holds personal data too: minimum and maximum values, partition values
// and other engines' predicates. Delta forbids overwriting a commit, so the
// log is cut instead, just after the commit that retired the last vacuumed
// file. Every step can be repeated after a crash, and the table reads at every
// point in between.
package vacuum

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"time"

	"dredge/internal/fault"
	"dredge/internal/parallel"
	"dredge/lakefmt/delta"
	"dredge/lakefmt/store"
)

// Options are the choices of one VACUUM.
type Options struct {
	// Retention is how long retired files stay. Nil means the table's own.
	Retention *time.Duration
	// Unchecked allows a retention below the table's.
	Unchecked bool
	KeepLog   bool
	DryRun    bool
	User      string
	// Erasing cuts the log whatever the table's log settings say. CutBefore
	// asks for a cut that no deleted file calls for, and KeepFiles for only cuts.
	Erasing   bool
	CutBefore int64
	KeepFiles bool
	// Borrowed maps the files of this table that others use to one of those tables.
	Borrowed func(ctx context.Context) (map[string]string, error)
	// Archive durably stores history that is about to be cut.
	Archive func(ctx context.Context, s *delta.Snapshot, events []delta.Event) error
}

// A File is a file that VACUUM deletes, or keeps: for the table named by For, or Until a time.
type File struct {
	Key   string
	Size  int64
	For   string
	Until time.Time
}

// A Wait is a cut that is needed and not allowed, Until a time if that is not zero.
type Wait struct {
	Cut    int64
	Reason string
	Until  time.Time
}

// A Report says what a VACUUM did, or what its dry run would do.
type Report struct {
	Deleted, Kept []File
	// Waiting are the retired files and orphans that are still within the retention period.
	Waiting []File
	// Cut is the oldest version left by a cut, or zero if the log was not cut.
	Cut   int64
	waits []Wait // latest first
	// Young counts the retired files among Waiting.
	Young int
	// HiddenRows are still in live files, behind deletion vectors.
	HiddenRows int64
	// Iceberg is set if the table has UniForm metadata, which VACUUM leaves alone.
	Iceberg bool
	// Remnants are the old versions and abandoned uploads that go, and Stuck those that storage keeps.
	Remnants []store.Remnant
	Stuck    []Stuck
	// Unlisted is why those could not be looked for.
	Unlisted error
}

// Waits returns the latest cut, up to a version, that has to wait. The log before it still describes rows that are gone.
func (r *Report) Waits(upTo int64) (Wait, bool) {
	if at := slices.IndexFunc(r.waits, func(w Wait) bool { return w.Cut <= upTo }); at >= 0 {
		return r.waits[at], true
	}
	return Wait{}, false
}

// CheckRetention refuses a retention below a table's own, unless that is unchecked.
func CheckRetention(s *delta.Snapshot, retention time.Duration, unchecked bool) error {
	if unchecked {
		return nil
	}
	own, err := s.Duration(delta.PropDeletedRetention, delta.DefaultRetention)
	if err == nil && retention < own {
		return fault.Invalid.New("a retention of %g hours is below the %g of table %s, and could break readers and writers that are still at work; if there are none, SET %s = false",
			retention.Hours(), own.Hours(), s.Table.Dir, UncheckedSetting)
	}
	return err
}

// UncheckedSetting is the session setting behind Options.Unchecked.
const UncheckedSetting = "spark.databricks.delta.retentionDurationCheck.enabled"

// A plan is a VACUUM worked out against one snapshot.
type plan struct {
	Options
	Report
	snapshot *delta.Snapshot
	log      *delta.Listing
	own      time.Duration // the table's retention
	// horizon is the time before which nothing is retained.
	horizon time.Time
	retired []retirement
	// stored has every listed file: true if it stays, false if it goes.
	stored map[string]bool
	// needed has the live files, and described those whose size and time the listing gave.
	needed    map[string]bool
	described map[string]store.Info
	// folders go too, deepest first, once they are empty.
	folders []string
	// litter are checksums of files that go, and writers' temporary files.
	litter []string
}

// Run vacuums a table.
func Run(ctx context.Context, t *delta.Table, options Options) (*Report, error) {
	var p *plan
	var started *delta.Snapshot
	// Files are listed before VACUUM START takes the next version. So a commit
	// that adds one of them either makes us plan again, or loses to us and
	// learns that it must write its files anew.
	err := t.Retry(ctx, func() (err error) {
		if p, err = newPlan(ctx, t, options); err == nil && !options.DryRun {
			started, err = p.snapshot.Commit(ctx, p.startOperation(), new(delta.Actions))
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	if options.DryRun {
		return &p.Report, p.chooseRemnants(ctx)
	}
	if err = p.deleteFiles(ctx); err == nil && p.Cut > 0 {
		err = p.cutLog(ctx, started)
	}
	if err == nil {
		err = p.destroyRemnants(ctx)
	}
	return &p.Report, errors.Join(err, p.end(context.WithoutCancel(ctx), err == nil))
}

func newPlan(ctx context.Context, t *delta.Table, options Options) (p *plan, err error) {
	p = &plan{Options: options}
	now := time.Now()
	if p.snapshot, err = t.Latest(ctx); err != nil {
		return nil, err
	}
	if err := p.snapshot.CheckWrite(); err != nil {
		return nil, err
	}
	p.own, err = p.snapshot.Duration(delta.PropDeletedRetention, delta.DefaultRetention)
	if err != nil && p.Retention == nil {
		return nil, err
	}
	if err := CheckRetention(p.snapshot, p.retention(), p.Unchecked); err != nil {
		return nil, err
	}
	p.horizon = now.Add(-p.retention())
	var listed []string
	steps := []func(context.Context) error{p.readRetirements, func(ctx context.Context) (err error) {
		listed, err = p.listFiles(ctx)
		return err
	}}
	if err := parallel.Each(ctx, len(steps), len(steps), func(ctx context.Context, i int) error { return steps[i](ctx) }); err != nil {
		return nil, err
	}
	if err := p.chooseFiles(ctx, listed); err != nil {
		return nil, err
	}
	p.HiddenRows = p.snapshot.HiddenRows()
	return p, p.chooseCut(ctx)
}

func (p *plan) retention() time.Duration {
	if p.Retention != nil {
		return *p.Retention
	}
	return p.own
}

// expired reports whether something that happened at a time is past the retention period.
func (p *plan) expired(at time.Time) bool { return p.retention() == 0 || at.Before(p.horizon) }

func (p *plan) startOperation() delta.Operation {
	op := delta.Operation{
		Name: delta.OpVacuumStart, User: p.User, BlindAppend: true,
		Parameters: map[string]string{
			"retentionCheckEnabled": strconv.FormatBool(!p.Unchecked), "defaultRetentionMillis": strconv.FormatInt(p.own.Milliseconds(), 10),
		},
		Metrics: map[string]int64{"numFilesToDelete": int64(len(p.Deleted)), "sizeOfDataToDelete": Bytes(p.Deleted)},
	}
	if p.Retention != nil {
		op.Parameters["specifiedRetentionMillis"] = strconv.FormatInt(p.Retention.Milliseconds(), 10)
	}
	return op
}

// Bytes is the total size of some files.
func Bytes(files []File) (total int64) {
	for _, f := range files {
		total += f.Size
	}
	return total
}

func (p *plan) deleteFiles(ctx context.Context) error {
	keys := slices.Clone(p.litter)
	for _, f := range p.Deleted {
		keys = append(keys, f.Key)
	}
	lake := p.snapshot.Table.Store
	if err := lake.Delete(ctx, keys...); err != nil {
		return err
	}
	for _, dir := range p.folders {
		if err := lake.Delete(ctx, dir+"/"); err != nil {
			// A writer may have put a file there since.
			if entries, _ := lake.List(ctx, dir); len(entries) == 0 {
				return err
			}
		}
	}
	// A manifest that another engine left stale names files and partitions that are gone.
	return p.snapshot.RefreshManifests(ctx)
}

func (p *plan) end(ctx context.Context, completed bool) error {
	op := delta.Operation{Name: delta.OpVacuumEnd, User: p.User, BlindAppend: true, Parameters: map[string]string{"status": "FAILED"}}
	if completed {
		op.Parameters["status"] = "COMPLETED"
		op.Metrics = map[string]int64{"numDeletedFiles": int64(len(p.Deleted)), "numVacuumedDirectories": int64(len(p.folders))}
	}
	t := p.snapshot.Table
	return t.Retry(ctx, func() error {
		s, err := t.Latest(ctx)
		if err == nil {
			_, err = s.Commit(ctx, op, new(delta.Actions))
		}
		return err
	})
}
