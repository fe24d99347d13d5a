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
	"io/fs"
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
	// NextCut is the furthest that a later VACUUM will cut for the rows that have gone so far, or zero.
	// NextCutAt is the earliest that one can cut at all.
	NextCut   int64
	NextCutAt time.Time
	// Young counts the retired files among Waiting.
	Young int
	// Linked counts the retired files that stay because they are links, or lie behind one.
	Linked int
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
	// retiredAt has when each retired file was last in use.
	retiredAt map[string]time.Time
	// aliases has the real key of each retired file that the log names through a link.
	aliases map[string]string
	// nested are the folders of the tables within this one's.
	nested []string
	// folders go too, deepest first, once they are empty.
	folders []string
	// litter are checksums of files that go, and writers' temporary files.
	litter []string
}

// maxRuns is how often a VACUUM starts again because another has cut the log under it.
const maxRuns = 20

// Run vacuums a table.
func Run(ctx context.Context, t *delta.Table, options Options) (*Report, error) {
	// A listing gives real keys only if it starts from one.
	t, err := t.Real()
	if err != nil {
		return nil, err
	}
	var deleted []File
	for run := 1; ; run++ {
		p := &plan{Options: options}
		err := p.run(ctx, t, &deleted)
		if err == nil {
			p.Deleted = deleted
			return &p.Report, nil
		}
		if run == maxRuns || !p.wasOvertaken(ctx, t, err) {
			return nil, explainFull(err, t, deleted)
		}
	}
}

// run plans and carries out one VACUUM, and adds the files that go to a list.
func (p *plan) run(ctx context.Context, t *delta.Table, deleted *[]File) error {
	var started *delta.Snapshot
	// Files are listed before VACUUM START takes the next version. So a commit
	// that adds one of them either makes us plan again, or loses to us and
	// learns that it must write its files anew.
	err := t.Retry(ctx, func() error {
		*p = plan{Options: p.Options}
		err := p.prepare(ctx, t)
		if err != nil || p.DryRun {
			return err
		}
		started, err = p.start(ctx, deleted)
		return err
	})
	if err != nil {
		return err
	}
	if p.DryRun {
		*deleted = p.Deleted
		return p.chooseRemnants(ctx)
	}
	err = p.deleteFiles(ctx)
	if err == nil {
		*deleted = union(*deleted, p.Deleted)
	}
	if err == nil && p.Cut > 0 {
		err = p.cutLog(ctx, started)
	}
	if err == nil {
		err = p.destroyRemnants(ctx)
	}
	return errors.Join(err, p.end(context.WithoutCancel(ctx), err == nil))
}

// union returns the files of two lists, each once.
func union(first, second []File) []File {
	if len(first) == 0 {
		return second
	}
	seen := make(map[string]bool, len(first))
	for _, f := range first {
		seen[f.Key] = true
	}
	all := slices.Clone(first)
	for _, f := range second {
		if !seen[f.Key] {
			all = append(all, f)
		}
	}
	return all
}

// wasOvertaken reports whether an error comes of another VACUUM, which has deleted a log file that this plan had listed.
func (p *plan) wasOvertaken(ctx context.Context, t *delta.Table, err error) bool {
	isMissing := errors.Is(err, fs.ErrNotExist) || errors.Is(err, fault.Gone) || errors.Is(err, fault.Corrupt)
	if !isMissing || p.log == nil {
		return false
	}
	log, err := t.List(ctx)
	if err != nil {
		return false
	}
	stored := make(map[string]bool, len(log.Files))
	for _, f := range log.Files {
		stored[f.Name] = true
	}
	return slices.ContainsFunc(p.log.Files, func(f delta.LogFile) bool { return !stored[f.Name] })
}

// prepare works the plan out against the table's latest snapshot.
func (p *plan) prepare(ctx context.Context, t *delta.Table) (err error) {
	now := time.Now()
	if p.snapshot, err = t.Latest(ctx); err != nil {
		return err
	}
	if err := p.snapshot.CheckWrite(); err != nil {
		return err
	}
	p.own, err = p.snapshot.Duration(delta.PropDeletedRetention, delta.DefaultRetention)
	if err != nil && p.Retention == nil {
		return err
	}
	if err := CheckRetention(p.snapshot, p.retention(), p.Unchecked); err != nil {
		return err
	}
	p.horizon = now.Add(-p.retention())
	var listed []string
	steps := []func(context.Context) error{p.readRetirements, func(ctx context.Context) (err error) {
		listed, err = p.listFiles(ctx)
		return err
	}}
	if err := parallel.Each(ctx, len(steps), len(steps), func(ctx context.Context, i int) error { return steps[i](ctx) }); err != nil {
		return err
	}
	if err := p.chooseFiles(ctx, listed); err != nil {
		return err
	}
	p.HiddenRows = p.snapshot.HiddenRows()
	if err := p.chooseCut(ctx); err != nil {
		return err
	}
	p.forecastCut()
	return nil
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
