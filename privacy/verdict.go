package privacy

import (
	"context"
	"fmt"
	"path"
	"slices"
	"time"

	"dredge/lakefmt/delta"
	"dredge/lakefmt/delta/vacuum"
	"dredge/privacy/inventory"
	"dredge/privacy/policy"
	"dredge/privacy/search"
)

// Residue is something that keeps a request open.
type residue struct {
	path, detail string
	rows         int64
	// until is when it can go. It is zero if Dredge cannot remove it.
	until time.Time
	// opaque is set for an object that nobody can read any more.
	opaque bool
}

// A verdict is what is left in a table, and what can be done about that now.
type verdict struct {
	residue []residue

	remove, redefine, needsFence, purge bool
	// scrub has the live files to splice, and true for those that must be written anew.
	scrub map[string]bool
	// cutBefore is the version below which the log has to go.
	cutBefore int64
}

func (v *verdict) canRepair() bool {
	return v.remove || v.redefine || v.needsFence || v.purge || len(v.scrub) > 0
}

func residueOf(f search.Finding, advice string, until time.Time) residue {
	detail := string(f.Place)
	switch {
	case f.Place == search.Unreadable:
		detail += ": " + f.Detail
	case f.Detail != "":
		detail += " (" + f.Detail + ")"
	}
	if advice != "" {
		detail += "; " + advice
	}
	return residue{f.Key, detail, f.Rows, until, f.Remnant != nil && f.Remnant.Opaque()}
}

func (v *verdict) note(f search.Finding, advice string, until time.Time) {
	v.residue = append(v.residue, residueOf(f, advice, until))
}

const (
	adviceRepaired = "it was still there after Dredge had removed it; another writer may be putting it back"
	adviceRetained = "it is within the retention period"
	adviceNotOurs  = "Dredge does not change it; delete or edit it, then FINISH ERASURES"
	adviceUnknown  = "delete it, or exempt its folder with CREATE RAW ZONE ... ON ERASE RETAIN, then FINISH ERASURES"
)

var never time.Time

// judge decides what to do about a table's findings, given how the request's own repair of it went.
func (e *erasure) judge(ctx context.Context, t *inventory.Table, findings []search.Finding, state *tableState) (v verdict) {
	tr, failure := state.progress, state.failure
	if failure != nil {
		v.residue = append(v.residue, residue{path: t.Dir, detail: "the table could not be changed: " + failure.Error()})
	}
	if t.Snapshot == nil || t.Unreadable != nil || failure != nil {
		for _, f := range findings {
			v.note(f, "", never)
		}
		return v
	}
	// While a live row or the definition holds someone, so may any checkpoint.
	stuck := slices.ContainsFunc(findings, func(f search.Finding) bool { return f.Place == search.LiveRows || f.Place == search.Definition })
	var stored []search.Finding
	for _, f := range findings {
		switch {
		case f.Live != nil || f.Place == search.Definition:
			v.judgeLive(t, f)
		case f.Place != search.Log: // an old version of the log is another place
			stored = append(stored, f)
		case !stuck:
			v.cutBefore, stored = max(v.cutBefore, e.cutFor(f)), append(stored, f)
		}
	}
	if tr.fence > 0 {
		v.cutBefore = max(v.cutBefore, tr.fence+1)
	}
	if stored != nil || tr.fence > 0 || changes(t) {
		if err := e.judgeStored(ctx, t, stored, state, &v); err != nil {
			v.residue = append(v.residue, residue{path: t.Dir, detail: "the table cannot be vacuumed: " + err.Error()})
		}
	}
	return v
}

// cutFor is the cut that removes a file of the log. Any cut renews the files that belong to no version.
func (e *erasure) cutFor(f search.Finding) int64 {
	if f.Version < 0 {
		return e.startOf(f.Table.Snapshot) + 1
	}
	return min(f.Version, f.Table.Snapshot.Version) + 1
}

func (v *verdict) judgeLive(t *inventory.Table, f search.Finding) {
	switch {
	case f.Place == search.Unreadable:
		v.note(f, "", never)
	case f.Place == search.Definition:
		v.redefine = true
		v.note(f, "take it out of the table's name, columns, constraints or tags, then FINISH ERASURES", never)
	case f.Place == search.LiveRows && t.IsSystem() && t.Action == policy.Search:
		v.note(f, "drop the view, the event or the rule that names the subject, then FINISH ERASURES", never)
	case f.Place == search.LiveRows && t.Action == policy.Search && t.Identifiers != nil:
		v.note(f, "this is a key table; DELETE the rows or DROP the table, then FINISH ERASURES", never)
	case f.Place == search.LiveRows && t.Action == policy.Search:
		v.note(f, "no tag says whose the rows are; set those that SUGGEST TAGS proposes, or DELETE the rows, then FINISH ERASURES", never)
	case f.Place == search.LiveRows:
		v.remove = true
		v.note(f, "the tags do not reach them; tag the column as an identifier or, if it holds lists or text, with mentions, or UPDATE or DELETE the rows, then FINISH ERASURES", never)
	default:
		if v.scrub == nil {
			v.scrub = map[string]bool{}
		}
		v.scrub[f.Live.Path] = f.Place == search.Metadata
		v.note(f, adviceRepaired, never)
	}
}

// vacuumOptions keep every file of a table that never held the subjects. Its log is cut all the same
// where it describes rows that are gone, since nothing can show whose those were.
func (e *erasure) vacuumOptions(t *inventory.Table, cutBefore int64, keepFiles bool) vacuum.Options {
	return vacuum.Options{
		Retention: e.Plan.Retention, Unchecked: true, Erasing: true, CutBefore: cutBefore, KeepFiles: keepFiles, User: e.account(),
		Archive: func(ctx context.Context, s *delta.Snapshot, events []delta.Event) error {
			for i, event := range events {
				events[i].UserID, events[i].UserName = e.matcher.Conceal(event.UserID), e.matcher.Conceal(event.UserName)
			}
			return e.Lake.Archive(ctx, s, events)
		},
		Borrowed: func(ctx context.Context) (map[string]string, error) {
			borrowed, _, err := e.Lake.BorrowedUsing(ctx, e.inventory.Links, t.Table) // a table that cannot be read is a finding of its own
			return borrowed, err
		},
	}
}

// judgeStored asks VACUUM what it would do about everything but the live files.
func (e *erasure) judgeStored(ctx context.Context, t *inventory.Table, findings []search.Finding, state *tableState, v *verdict) error {
	tr, options := state.progress, e.vacuumOptions(t, v.cutBefore, false)
	options.DryRun, options.KeepFiles = true, tr.fence == 0 && !slices.ContainsFunc(findings, holdsRows)
	report, err := vacuum.Run(ctx, t.Table, options)
	if err != nil {
		return err
	}
	fates := map[string]vacuum.File{}
	for _, f := range slices.Concat(report.Deleted, report.Kept, report.Waiting) {
		fates[f.Key] = f
	}
	v.judgeRemnants(t, findings, report, state)
	for _, f := range slices.DeleteFunc(slices.Clone(findings), func(f search.Finding) bool { return f.Remnant != nil }) {
		fate, isVacuums := fates[f.Key]
		v.needsFence = v.needsFence || isVacuums && tr.fence == 0
		switch {
		case f.Place == search.Log && !isVacuums:
			if wait, waits := report.Waits(v.cutBefore); !waits {
				v.purge = true
				v.note(f, adviceRepaired, never)
			} else {
				v.note(f, wait.Reason, wait.Until)
			}
		case fate.For != "":
			v.note(f, "the clone "+fate.For+" still uses it", never)
		case !fate.Until.IsZero():
			v.note(f, adviceRetained, fate.Until)
		case isVacuums || f.Place == search.Manifest || f.Place == search.Folder:
			v.purge = true
			v.note(f, adviceRepaired, never)
		default:
			v.note(f, adviceNotOurs, never)
		}
	}
	for i := 0; e.IsMove() && tr.fence > 0 && i < len(report.Kept); i++ {
		v.residue = append(v.residue, residue{path: report.Kept[i].Key, detail: "it has the old values, and the clone " + report.Kept[i].For + " still uses it"})
	}
	if wait, waits := report.Waits(max(v.cutBefore, e.startOf(t.Snapshot)+1)); waits {
		v.residue = append(v.residue, residue{t.LogKey(""), fmt.Sprintf("the log before version %d describes rows that are gone; %s", wait.Cut, wait.Reason), 0, wait.Until, false})
	}
	if report.Cut > 0 {
		v.purge, v.residue = true, append(v.residue, residue{path: t.LogKey(""), detail: "the log describes rows that are gone; " + adviceRepaired})
	}
	return e.judgeIceberg(ctx, t, report, tr, v)
}

func holdsRows(f search.Finding) bool {
	return f.Remnant == nil && f.Place != search.Log && f.Place != search.Manifest && f.Place != search.Folder
}

// judgeIceberg reports UniForm's manifests from before the erasure. Their statistics may hold a part of any value.
func (e *erasure) judgeIceberg(ctx context.Context, t *inventory.Table, report *vacuum.Report, tr progress, v *verdict) error {
	for _, item := range t.Items {
		if !report.Iceberg || path.Dir(item.Key) != path.Join(t.Dir, vacuum.IcebergDir) || path.Ext(item.Key) != ".avro" {
			continue
		}
		if info, err := e.Lake.Store.Stat(ctx, item.Key); err != nil {
			return err
		} else if info.Modified.Before(tr.fencedAt.Add(time.Millisecond)) {
			v.residue = append(v.residue, residue{path: item.Key, detail: "an Iceberg manifest from before the erasure; " + adviceNotOurs})
		}
	}
	return nil
}
