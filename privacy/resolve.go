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

func (o *Eraser) newRequest(options Options) *ledger.Request {
	now := time.Now().UTC()
	return &ledger.Request{
		ID:          cmp.Or(options.ID, newID()),
		Regulation:  cmp.Or(options.Regulation, ledger.GDPR),
		User:        o.User,
		Status:      ledger.Running,
		Received:    cmp.Or(options.Received, now).UTC().Truncate(time.Second),
		Started:     now,
		NextAttempt: now,
		Skipped:     options.Skipped,
		Plan: ledger.Plan{
			Token: rand.Text(), Signer: o.Keys.Public(), Organisation: o.Organisation, Kind: options.Kind,
			Mounts: store.Mounts(o.Lake.Store), KeyTables: options.KeyTables, Starts: map[string]ledger.Start{},
		},
	}
}

// resolve works out whom the options mean. It changes nothing.
func (o *Eraser) resolve(ctx context.Context, options Options) (*erasure, error) {
	r := o.newRequest(options)
	e := o.newErasure(r, subject.NewSet())
	if options.From != nil {
		set, condition, err := o.matchRows(ctx, options.Who)
		if err != nil {
			return nil, err
		}
		if r.Plan.From, err = o.Lake.RealDir(options.From.Snapshot.Table.Dir); err != nil {
			return nil, err
		}
		r.Plan.Condition, r.Subjects = condition, int64(len(set.Tuples))
		e = o.newErasure(r, set)
	}
	if err := e.survey(ctx); err != nil {
		return nil, err
	}
	if options.From == nil {
		if err := cmp.Or(e.checkKind(), e.takeGiven(options.Who)); err != nil {
			return nil, err
		}
	}
	if err := e.retainFor(options); err != nil {
		return nil, err
	}
	if err := e.link(ctx); err != nil {
		return nil, err
	}
	if options.ID != "" && e.matcher.MayName(r.ID) {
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
			if t.Action != policy.Search {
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

// retainFor takes the options' retention, if every table that it may apply to allows it.
func (e *erasure) retainFor(options Options) error {
	for _, t := range e.covered {
		if options.Retention != nil && t.Snapshot != nil && t.Action != policy.Retain && !t.IsSystem() {
			if err := vacuum.CheckRetention(t.Snapshot, *options.Retention, options.Unchecked); err != nil {
				return err
			}
		}
	}
	e.Plan.Retention = options.Retention
	return nil
}

// link gathers the subjects' identifiers. An ERASE FROM has only the rows that it matched.
func (e *erasure) link(ctx context.Context) error {
	if e.Plan.From != "" {
		e.Plan.Linked = true
		return nil
	}
	linking := &subject.Linking{
		Env:     e.Env,
		Tables:  slices.DeleteFunc(slices.Clone(e.covered), func(t *inventory.Table) bool { return t.Action == policy.Search }),
		IsFirst: !e.Plan.Linked,
		Earlier: func(visit func([]subject.Hashes)) error { return e.EachEarlier(ctx, e.Request, visit) },
	}
	if err := e.set.Link(ctx, linking); err != nil {
		return err
	}
	e.Plan.Linked = e.Plan.Linked || linking.IsWhole
	e.claims, e.matcher = linking.Claims, subject.NewMatcher(e.set)
	return nil
}

// maxTuples bounds what an ERASE FROM holds in memory and stores.
const maxTuples = 10_000_000

// matchRows makes an ERASE FROM's set from all the stored rows that meet its
// condition. It also returns the stored names along each column that the condition reads.
func (o *Eraser) matchRows(ctx context.Context, who Who) (_ *subject.Set, names [][]string, _ error) {
	set := subject.NewSet()
	var columns []expr.Expr
	for _, slot := range expr.SlotsOf(who.From.Filter) {
		path := who.From.Columns[slot]
		if path == nil || path.Last().Type.Kind.IsNested() {
			return nil, nil, fault.Unsupported.New("the condition of ERASE FROM can read plain columns and struct fields, and must give the same answer each time")
		}
		// A request outlives its session, so it reads partition values in UTC, and must choose its rows in the same way.
		isZoned := who.From.Zone != nil && who.From.Zone != time.UTC
		if isZoned && path[0].Type.Kind == schema.Timestamp && who.From.Snapshot.IsPartition(path[0]) {
			return nil, nil, fault.Unsupported.New("ERASE FROM reads the partition column %s in UTC; first SET time_zone = '+00:00'", path)
		}
		columns, names = append(columns, expr.Column{Slot: slot, Of: path.Last().Type}), append(names, storedNames(path))
	}
	if columns == nil {
		return nil, nil, fault.Invalid.New("the condition of ERASE FROM must read a column of the table")
	}
	inv, err := inventory.Take(ctx, o.Lake)
	if err != nil {
		return nil, nil, err
	}
	dir, err := o.Lake.RealDir(who.From.Snapshot.Table.Dir)
	if err != nil {
		return nil, nil, err
	}
	t := inv.Table(dir)
	if t == nil {
		return nil, nil, fault.Invalid.New("ERASE FROM takes a table of the lake")
	}
	t.Snapshot = who.From.Snapshot
	whole, err := t.ScanStored(ctx, o.Env, *who.From, func(b *expr.Batch, rows expr.Rows, _ bool) error {
		values, err := expr.EvalAll(columns, b, rows)
		if err != nil {
			return err
		}
		tuples := column.Tuples(values, len(rows))
		for i := range rows {
			set.Tuples[string(tuples.At(i))] = true
			for c := 0; len(who.KeyTables) > 0 && c < len(columns); c++ {
				if v := column.Value(values[c], i); v != nil && policy.CanIdentify(columns[c].Type()) {
					set.Add(subject.Unnamed, column.Format(columns[c].Type(), v))
				}
			}
		}
		if len(set.Tuples) > maxTuples {
			return fault.Limit.New("the condition matches more than %d different values; for so many, use DELETE and VACUUM", maxTuples)
		}
		return nil
	})
	if err == nil && !whole {
		err = fault.Corrupt.New("a file of table %s cannot be read, so nothing was changed; dredge check names it", t.Name())
	}
	return set, names, err
}

func storedNames(path schema.Path) (names []string) {
	for _, f := range path {
		names = append(names, f.Stored())
	}
	return names
}
