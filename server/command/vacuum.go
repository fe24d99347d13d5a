package command

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"dredge/internal/fault"
	"dredge/lakefmt/delta"
	"dredge/lakefmt/delta/vacuum"
	"dredge/server/dialect"
)

const (
	// listedFiles is how many files a result names, as in Spark. Its total counts them all.
	listedFiles = 1000
	// maxRetainHours is a century, and keeps a duration from overflowing.
	maxRetainHours = 100 * 366 * 24
)

func (r *runner) retentionUnchecked() bool {
	return strings.EqualFold(r.Spark[strings.ToLower(vacuum.UncheckedSetting)], "false")
}

// retention evaluates a RETAIN clause. It is nil if there is none.
func (r *runner) retention(retainHours dialect.Text) (*time.Duration, error) {
	if retainHours == "" {
		return nil, nil
	}
	text, err := r.constant(retainHours)
	if err != nil {
		return nil, err
	}
	hours, err := strconv.ParseFloat(text, 64)
	if err != nil || !(hours >= 0) {
		return nil, fault.Invalid.New("RETAIN must be a number of hours, 0 or more")
	}
	return new(time.Duration(min(hours, maxRetainHours) * float64(time.Hour))), nil
}

func (r *runner) vacuum(v *dialect.Vacuum) error {
	s, err := r.open(v.Table)
	if err != nil {
		return err
	}
	if s.Table.Store != r.Lake.Store {
		return fault.Invalid.New("a temporary table has no files to vacuum; DROP it")
	}
	options, unreadable, err := r.vacuumOptions(s, v)
	if err != nil {
		return err
	}
	table, err := s.Table.Real()
	if err != nil {
		return err
	}
	report, err := vacuum.Run(r.ctx, table, options)
	if err != nil {
		return err
	}
	r.report(table.Dir, report, v.DryRun)
	for _, detail := range remainsOf(report, *unreadable) {
		r.emit("remains", table.Dir, nil, detail)
	}
	return nil
}

// vacuumOptions also returns where the run will list the tables that it could not ask about their files.
func (r *runner) vacuumOptions(s *delta.Snapshot, v *dialect.Vacuum) (_ vacuum.Options, unreadable *[]string, _ error) {
	retention, err := r.retention(v.RetainHours)
	unreadable = new([]string)
	return vacuum.Options{
		Retention: retention, Unchecked: r.retentionUnchecked(), KeepLog: v.KeepLog, DryRun: v.DryRun, User: r.User(), Archive: r.Lake.Archive,
		Borrowed: func(ctx context.Context) (borrowed map[string]string, err error) {
			borrowed, *unreadable, err = r.Lake.Borrowed(ctx, s.Table)
			return borrowed, err
		},
	}, unreadable, err
}

func (r *runner) report(dir string, report *vacuum.Report, dryRun bool) {
	deleted, kept, cut := "deleted", "kept", "log cut"
	if dryRun {
		deleted, kept, cut = "would delete", "would keep", "would cut log"
	}
	for _, f := range report.Deleted[:min(listedFiles, len(report.Deleted))] {
		r.emit(deleted, f.Key, f.Size, nil)
	}
	for _, f := range report.Kept[:min(listedFiles, len(report.Kept))] {
		r.emit(kept, f.Key, f.Size, "the clone "+f.For+" still uses it")
	}
	r.emit("total", dir, vacuum.Bytes(report.Deleted), fmt.Sprintf("%s %d files", deleted, len(report.Deleted)))
	if n := len(report.Remnants); n > 0 {
		r.emit("old versions", dir, nil, fmt.Sprintf("%s %d old versions, delete markers and abandoned uploads", deleted, n))
	}
	if report.Cut > 0 {
		r.emit(cut, dir, nil, fmt.Sprintf("versions before %d go; their redacted history stays in DESCRIBE HISTORY; %s", report.Cut, vacuum.StreamWarning(report.Cut)))
	}
	if dryRun && report.NextCut > 0 {
		at := report.NextCutAt.UTC().Format(time.DateTime)
		r.emit("next cut", dir, nil, fmt.Sprintf("from %s UTC a VACUUM can cut the log; %s", at, vacuum.StreamWarning(report.NextCut)))
	}
}

func remainsOf(report *vacuum.Report, unreadable []string) (details []string) {
	remains := func(is bool, detail string, args ...any) {
		if is {
			details = append(details, fmt.Sprintf(detail, args...))
		}
	}
	wait, waits := report.Waits(math.MaxInt64)
	remains(waits, "the log before version %d still describes rows that are gone: %s", wait.Cut, wait.Reason)
	remains(report.Young > 0, "%d removed files are still within the retention period", report.Young)
	remains(report.Linked > 0, "%d removed files are behind symbolic links, and are not Dredge's to delete", report.Linked)
	remains(report.HiddenRows > 0, "%d rows are only hidden by deletion vectors; REORG TABLE ... APPLY (PURGE), then VACUUM, removes them", report.HiddenRows)
	remains(report.Iceberg, "the Iceberg files in metadata/ hold statistics too, and are not Dredge's to change")
	remains(report.Unlisted != nil, "old versions may hold deleted rows: %v", report.Unlisted)
	reasons := map[string]int{}
	for _, stuck := range report.Stuck {
		reasons[stuck.Reason]++
	}
	for _, reason := range slices.Sorted(maps.Keys(reasons)) {
		remains(true, "%d deleted objects are still stored: %s", reasons[reason], reason)
	}
	remains(unreadable != nil, "the logs of %s are damaged, so only the files that their readable parts name are kept for them", strings.Join(unreadable, ", "))
	return details
}
