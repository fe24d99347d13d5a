package privacy

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"dredge/exec"
	"dredge/lakefmt/delta/vacuum"
	"dredge/privacy/inventory"
	"dredge/privacy/ledger"
	"dredge/privacy/policy"
	"dredge/privacy/receipt"
)

// The names of steps, besides those of the tables' actions.
const (
	stepResolve    = "resolve"
	stepPurge      = "purge"
	stepNotCovered = "not covered"
	stepVerify     = "verify"
	stepRemains    = "remains"
	stepReceipt    = "receipt"
	stepFailed     = "failed"
)

const (
	// listedResidue is how many places an answer names. It counts them all.
	listedResidue = 100
	// blockedRetry is how long the server leaves a blocked request alone. Each attempt searches the lake.
	blockedRetry = 6 * time.Hour
)

func utc(t time.Time) string { return t.UTC().Format(time.DateTime) + " UTC" }

func (e *erasure) resolveStep() ledger.Step {
	if e.Plan.From != "" {
		return ledger.Step{Name: stepResolve, Rows: e.Subjects, Detail: "different values met the condition"}
	}
	var kinds []string
	for kind, n := range e.set.Counts() {
		kinds = append(kinds, fmt.Sprintf("%d %s", n, kind))
	}
	slices.SortFunc(kinds, func(a, b string) int {
		return cmp.Compare(a[strings.IndexByte(a, ' '):], b[strings.IndexByte(b, ' '):])
	})
	return ledger.Step{Name: stepResolve, Rows: e.Subjects, Detail: fmt.Sprintf("identifiers: %s; skipped as NULL or empty: %d", strings.Join(kinds, ", "), e.Skipped)}
}

// retained counts the rows that a table keeps.
func (e *erasure) retained(ctx context.Context, t *inventory.Table) (ledger.Step, error) {
	step := ledger.Step{Name: string(t.Action), Path: t.Dir, Detail: t.Reason}
	scan, _, err := e.rowsOf(t)
	if err == nil {
		step.Rows, err = exec.Plan{Source: scan}.Count(ctx, e.Env)
	}
	return step, err
}

func (e *erasure) notCoveredSteps() (steps []ledger.Step) {
	for _, t := range e.notCovered {
		if e.Plan.From == "" {
			steps = append(steps, ledger.Step{Name: stepNotCovered, Path: t.Dir, Detail: "no column is tagged as an identifier"})
		}
	}
	return steps
}

func residueSteps(all []residue) (steps []ledger.Step) {
	for _, r := range all[:min(len(all), listedResidue)] {
		steps = append(steps, ledger.Step{Name: stepRemains, Path: r.path, Rows: r.rows, Detail: r.detail})
	}
	return steps
}

// conclude stores where the request stands and, if nothing is left, signs its receipt.
func (a *attempt) conclude(ctx context.Context) (Outcome, error) {
	steps, covered, err := a.tableSteps(ctx)
	if err != nil {
		return Outcome{}, err
	}
	left := a.loose
	for _, dir := range slices.Sorted(maps.Keys(a.tables)) {
		left = append(left, a.tables[dir].residue...)
	}
	// What needs a person comes first.
	slices.SortStableFunc(left, func(a, b residue) int { return a.until.Compare(b.until) })
	verified := ledger.Step{Name: stepVerify, Bytes: a.bytes, Detail: fmt.Sprintf("searched %d files; %d places remain", a.files, len(left))}
	if steps = slices.Concat(steps, a.notCoveredSteps(), residueSteps(left), []ledger.Step{verified}); !a.IsMove() {
		steps = slices.Insert(steps, 0, a.resolveStep())
	}

	if err := a.record(ctx, steps); err != nil {
		return Outcome{}, err
	}
	if len(left) > 0 {
		a.postpone(left)
		return Outcome{a.ID, string(a.Status), append(steps, ledger.Step{Name: string(a.Status), Detail: a.Detail})}, a.Save(ctx, a.Request)
	}
	if a.IsMove() {
		err := a.closeMove(ctx)
		return Outcome{a.ID, string(a.Status), steps}, err
	}
	err = a.Close(ctx, a.Request, a.attestation(covered))
	signed := ledger.Step{Name: stepReceipt, Rows: a.RowsErased, Detail: fmt.Sprintf("number %d; SHOW RECEIPT '%s'", a.ReceiptNumber, a.ID)}
	return Outcome{a.ID, string(a.Status), append(steps, signed)}, err
}

func (a *attempt) tableSteps(ctx context.Context) (steps []ledger.Step, covered []receipt.Table, _ error) {
	a.RowsErased = 0
	for _, t := range a.covered {
		state := a.stateOf(t)
		if t.Unreadable != nil || t.IsSystem() {
			continue
		}
		step := ledger.Step{Name: string(t.Action), Path: t.Dir, Rows: state.rows, Bytes: state.bytes}
		log, err := t.List(ctx)
		if t.Action == policy.Retain && err == nil {
			step, err = a.retained(ctx, t)
		}
		if err != nil {
			return nil, nil, err
		}
		if t.Action == policy.Report {
			step.Name = "search"
		} else if a.IsMove() {
			step.Name = "pseudonymize"
		}
		if steps = append(steps, step); !a.IsMove() {
			a.RowsErased += state.rows
		}
		covered = append(covered, receipt.Table{Name: a.matcher.Redact(t.Name()), Action: step.Name, Rows: step.Rows, Reason: a.matcher.Redact(step.Detail), LogStartsAt: log.Earliest()})
		if purged := state.purged; len(purged.Deleted) > 0 || purged.Cut > 0 {
			detail := fmt.Sprintf("deleted %d files; the log starts at version %d", len(purged.Deleted), log.Earliest())
			steps = append(steps, ledger.Step{Name: stepPurge, Path: t.Dir, Bytes: vacuum.Bytes(purged.Deleted), Detail: detail})
		}
	}
	return steps, covered, nil
}

func (e *erasure) record(ctx context.Context, steps []ledger.Step) error {
	redacted := slices.Clone(steps)
	for i, step := range steps {
		redacted[i].Path, redacted[i].Detail = e.matcher.Redact(step.Path), e.matcher.Redact(step.Detail)
	}
	return e.Record(ctx, e.ID, redacted)
}

// postpone is given residue in order of the time at which it can go.
func (a *attempt) postpone(left []residue) {
	first, last := left[0], left[len(left)-1]
	if slices.ContainsFunc(left, func(r residue) bool { return !r.opaque }) {
		a.Plan.Cleared = never
	} else if a.Plan.Cleared.IsZero() {
		a.Plan.Cleared = time.Now()
	}
	a.Status, a.NextAttempt = ledger.Pending, last.until.Add(time.Second)
	a.Detail = "the rows are gone; their bytes go when the retention period ends, at " + utc(a.NextAttempt)
	if last.opaque {
		a.Detail = "the rows are gone; the object store keeps soft-deleted objects or unfinished uploads until " + utc(a.NextAttempt)
	}
	if first.until.IsZero() {
		a.Status, a.NextAttempt = ledger.Blocked, time.Now().Add(blockedRetry)
		a.Detail = a.matcher.Redact(first.path) + ": " + a.matcher.Redact(first.detail)
	}
}

func (a *attempt) attestation(covered []receipt.Table) receipt.Erasure {
	attested := receipt.Erasure{
		Request: a.ID, Regulation: a.Regulation, ReceivedAt: a.Received, DueAt: a.Due(), CompletedAt: time.Now().UTC().Truncate(time.Second),
		Subjects: a.Subjects, Skipped: a.Skipped, Identifiers: a.set.Counts(), Indistinct: a.set.Indistinct(),
		Covered: covered, LooseFiles: a.Plan.From == "", FilesSearched: a.files, BytesSearched: a.bytes,
	}
	for _, t := range a.notCovered {
		attested.NotCovered = append(attested.NotCovered, a.matcher.Redact(t.Name()))
	}
	return attested
}
