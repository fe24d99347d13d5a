package privacy

import (
	"cmp"
	"context"
	"crypto/rand"
	"slices"
	"strings"
	"time"

	"dredge/exec/expr"
	"dredge/internal/fault"
	"dredge/lakefmt/column"
	"dredge/lakefmt/delta/vacuum"
	"dredge/lakefmt/schema"
	"dredge/lakefmt/store"
	"dredge/privacy/inventory"
	"dredge/privacy/ledger"
	"dredge/privacy/policy"
	"dredge/privacy/subject"
)

func (o *Office) newRequest(order Order) *ledger.Request {
	now := time.Now().UTC()
	return &ledger.Request{
		ID: cmp.Or(order.ID, newID()), Regulation: cmp.Or(order.Regulation, ledger.GDPR), User: o.User, Status: ledger.Running,
		Received: cmp.Or(order.Received, now).UTC().Truncate(time.Second), Started: now, NextAttempt: now, Skipped: order.Skipped,
		Plan: ledger.Plan{Token: rand.Text(), Signer: o.Keys.Public(), Kind: order.Kind, Mounts: store.Mounts(o.Lake.Store), KeyTables: order.KeyTables, Starts: map[string]ledger.Start{}},
	}
}

// resolve works out whom an order means. It changes nothing.
func (o *Office) resolve(ctx context.Context, order Order) (_ *erasure, err error) {
	r := o.newRequest(order)
	for _, given := range order.Set.Values {
		r.Subjects += int64(len(given))
	}
	if order.From != nil {
		if r.Plan.Condition, err = o.matchRows(ctx, &order.Who); err != nil {
			return nil, err
		}
		r.Plan.From, r.Subjects = order.From.Snapshot.Table.Dir, int64(len(order.Set.Tuples))
	} else if r.Subjects == 0 {
		return nil, fault.Invalid.New("the statement names nobody: of its identifiers, %d are NULL or empty and there are no others", order.Skipped)
	}
	e := o.newErasure(r, order.Set)
	if err := e.survey(ctx); err != nil {
		return nil, err
	}
	if err := cmp.Or(e.checkKind(), e.retainFor(order)); err != nil {
		return nil, err
	}
	if err := e.link(ctx); err != nil {
		return nil, err
	}
	if e.matcher.InName(r.ID) {
		return nil, fault.Invalid.New("a request's id is kept for good, so it must not hold one of the person's identifiers")
	}
	for _, t := range e.covered {
		if t.Snapshot != nil && !t.IsSystem() {
			r.Plan.Starts[t.Dir] = ledger.Start{TableID: t.Snapshot.Metadata.ID, Version: t.Snapshot.Version}
		}
	}
	return e, nil
}

// checkKind keeps a misspelled kind from ending in a receipt for nothing.
func (e *erasure) checkKind() error {
	var kinds []string
	for _, t := range e.covered {
		if t.Unreadable != nil || e.Plan.From != "" {
			return nil
		}
		for _, id := range t.Identifiers {
			if t.Action != policy.Report {
				kinds = append(kinds, id.Kind)
			}
		}
	}
	if slices.Sort(kinds); slices.Contains(kinds, e.Plan.Kind) {
		return nil
	}
	return fault.Invalid.New("no column is tagged ('identifier' = '%s'); the lake's kinds of identifier are: %s. SUGGEST TAGS proposes some",
		e.Plan.Kind, cmp.Or(strings.Join(slices.Compact(kinds), ", "), "none"))
}

// retainFor takes an order's retention, if every table that it may apply to allows it.
func (e *erasure) retainFor(order Order) error {
	for _, t := range e.covered {
		if order.Retention != nil && t.Snapshot != nil && t.Action != policy.Retain && !t.IsSystem() {
			if err := vacuum.CheckRetention(t.Snapshot, *order.Retention, order.Unchecked); err != nil {
				return err
			}
		}
	}
	e.Plan.Retention = order.Retention
	return nil
}

func (e *erasure) link(ctx context.Context) (err error) {
	if e.Plan.Linked = true; e.Plan.From == "" {
		e.Plan.Linked, err = e.set.Link(ctx, e.Env, e.covered)
		e.matcher, e.filters = subject.NewMatcher(e.set), subject.NewFilters(e.set)
	}
	return err
}

// maxTuples bounds what an ERASE FROM holds in memory and stores.
const maxTuples = 10_000_000

// matchRows fills an ERASE FROM's set from all the stored rows that meet its
// condition. It returns the stored names along each column that the condition reads.
func (o *Office) matchRows(ctx context.Context, who *Who) (names [][]string, _ error) {
	var columns []expr.Expr
	for _, slot := range expr.SlotsOf(who.From.Filter) {
		path := who.From.Columns[slot]
		if path == nil || path.Last().Type.Kind.IsNested() {
			return nil, fault.Unsupported.New("the condition of ERASE FROM can read plain columns and struct fields, and must give the same answer each time")
		}
		columns, names = append(columns, expr.Column{Slot: slot, Of: path.Last().Type}), append(names, storedNames(path))
	}
	if columns == nil {
		return nil, fault.Invalid.New("the condition of ERASE FROM must read a column of the table")
	}
	inv, err := inventory.Take(ctx, o.Lake)
	if err != nil {
		return nil, err
	}
	t := inv.Table(who.From.Snapshot.Table.Dir)
	if t == nil {
		return nil, fault.Invalid.New("ERASE FROM takes a table of the lake")
	}
	t.Snapshot = who.From.Snapshot
	whole, err := t.ScanStored(ctx, o.Env, *who.From, func(b *expr.Batch, rows expr.Rows) error {
		values, err := expr.EvalAll(columns, b, rows)
		if err != nil {
			return err
		}
		tuples := column.Tuples(values, len(rows))
		for i := range rows {
			who.Set.Tuples[string(tuples.At(i))] = true
			for c := 0; len(who.KeyTables) > 0 && c < len(columns); c++ {
				if v := column.Value(values[c], i); v != nil && policy.CanIdentify(columns[c].Type()) {
					who.Set.Add(subject.Unnamed, column.Format(columns[c].Type(), v))
				}
			}
		}
		if len(who.Set.Tuples) > maxTuples {
			return fault.Limit.New("the condition matches more than %d different values; for so many, use DELETE and VACUUM", maxTuples)
		}
		return nil
	})
	if err == nil && !whole {
		err = fault.Corrupt.New("a file of table %s cannot be read, so nothing was changed; dredge check names it", t.Name())
	}
	return names, err
}

func storedNames(path schema.Path) (names []string) {
	for _, f := range path {
		names = append(names, f.Stored())
	}
	return names
}
