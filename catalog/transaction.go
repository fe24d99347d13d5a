package catalog

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"dredge/internal/fault"
	"dredge/lakefmt/delta"
	"dredge/lakefmt/delta/datafile"
)

// A Transaction is one session's view of the lake.
//
// A statement sees each table at one version. Its changes are committed at
// once unless the transaction is Open; then they are staged, later statements
// read them, and Commit makes one Delta commit for each table.
type Transaction struct {
	Lake *Lake
	User string
	Open bool
	// Isolation matters only while it is Open.
	Isolation Isolation

	reads  reads
	names  map[lookup]any
	pinned map[*delta.Table]*delta.Snapshot
	seen   map[*delta.Table]bool
	staged map[*delta.Table]*staging
	// undo has the temporary tables that an open transaction has changed, as they were before.
	undo []*delta.Snapshot
	// redefined has each table whose metadata has been committed, before and after, until its tags are recorded.
	redefined [][2]*delta.Snapshot
}

// staging is what an open transaction has done to one table.
type staging struct {
	base, current *delta.Snapshot
	operations    []delta.Operation
	extra         delta.Actions // change data files and transaction identifiers
	outputs       []*datafile.Output
}

// NewTransaction returns a transaction that commits each statement.
func (l *Lake) NewTransaction(user string) *Transaction {
	return &Transaction{Lake: l, User: user, names: map[lookup]any{}, seen: map[*delta.Table]bool{}, pinned: map[*delta.Table]*delta.Snapshot{}, staged: map[*delta.Table]*staging{}}
}

// Snapshot returns a table as the current statement sees it.
func (t *Transaction) Snapshot(ctx context.Context, table *delta.Table) (*delta.Snapshot, error) {
	t.seen[table] = true
	if st := t.staged[table]; st != nil {
		return st.current, nil
	}
	t.noteFirstRead(table)
	if t.pinned[table] == nil {
		latest, err := table.Latest(ctx)
		if err != nil {
			return nil, err
		}
		t.pinned[table] = latest
	}
	return t.isolated(ctx, t.pinned[table])
}

// Seen lists the tables that the current statement has asked for.
func (t *Transaction) Seen() []*delta.Table { return slices.Collect(maps.Keys(t.seen)) }

// EndStatement is Refresh, and starts Seen afresh.
func (t *Transaction) EndStatement() {
	t.Refresh()
	clear(t.seen)
	t.reads.isFirstStatement, t.reads.isLocking = false, false
}

// Refresh lets the next statement, or attempt, see what others have committed.
func (t *Transaction) Refresh() {
	clear(t.names)
	clear(t.pinned)
}

// Stages reports whether a change to a table waits for Commit.
func (t *Transaction) Stages(table *delta.Table) bool { return t.Open && table.Store == t.Lake.Store }

// Pending reports whether there are changes that Commit would publish.
func (t *Transaction) Pending() bool { return len(t.staged) > 0 }

// Write commits or stages a change to a snapshot that the transaction gave
// out. output holds its new files.
func (t *Transaction) Write(ctx context.Context, s *delta.Snapshot, op delta.Operation, actions *delta.Actions, output *datafile.Output) (*delta.Snapshot, error) {
	if op.User, t.seen[s.Table] = t.User, true; !t.Stages(s.Table) {
		isNoted := slices.ContainsFunc(t.undo, func(before *delta.Snapshot) bool { return before.Table == s.Table })
		if t.Open && s.Version >= 0 && !isNoted {
			t.undo = append(t.undo, s)
		}
		after, err := s.Commit(ctx, op, actions)
		if err == nil && actions.Metadata != nil {
			t.redefined = append(t.redefined, [2]*delta.Snapshot{s, after})
		}
		return after, err
	}
	next, err := s.With(actions)
	if err != nil {
		return nil, err
	}
	st := t.staged[s.Table]
	if st == nil {
		st = &staging{base: s}
		t.staged[s.Table] = st
	}
	st.current, st.operations, st.outputs = next, append(st.operations, op), append(st.outputs, output)
	st.extra.Append(&delta.Actions{Changes: actions.Changes, Txns: actions.Txns})
	return next, nil
}

// RecordTags records the tags that the commits so far have set. It is apart from Write, whose errors mean that nothing was committed.
func (t *Transaction) RecordTags(ctx context.Context) (err error) {
	for _, change := range t.redefined {
		err = errors.Join(err, t.Lake.recordChange(ctx, change[0], change[1]))
	}
	t.redefined = nil
	return NotRecorded(err)
}

// NotRecorded explains an error in recording the tags of a change that has been committed.
func NotRecorded(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("the change was committed, but whether its tags were recorded is unknown; dredge.tags shows what holds: %w", err)
}

// Rollback forgets the staged changes and deletes their files.
func (t *Transaction) Rollback(ctx context.Context) (err error) {
	for _, st := range t.staged {
		err = errors.Join(err, st.discard(ctx))
	}
	for _, before := range t.undo {
		err = errors.Join(err, restoreRows(ctx, before))
	}
	clear(t.staged)
	t.reads, t.undo = reads{}, nil
	return err
}

// restoreRows gives a temporary table its earlier rows. Nothing vacuums it, so their files are still there.
func restoreRows(ctx context.Context, before *delta.Snapshot) error {
	latest, err := before.Table.Latest(ctx)
	if err != nil {
		return err
	}
	actions := &delta.Actions{Adds: before.FilesNotIn(latest), Removes: delta.RetireAll(latest.FilesNotIn(before), true)}
	_, err = latest.Commit(ctx, delta.Operation{Name: "RESTORE"}, actions)
	return err
}

func (st *staging) discard(ctx context.Context) (err error) {
	for _, output := range slices.Backward(st.outputs) {
		err = errors.Join(err, output.Discard(ctx))
	}
	return err
}

func (st *staging) keep(ctx context.Context, actions *delta.Actions) (err error) {
	for _, output := range st.outputs {
		err = errors.Join(err, output.Keep(ctx, actions))
	}
	return err
}

// net is the one commit that has the effect of all the statements.
func (st *staging) net() (delta.Operation, *delta.Actions) {
	actions := st.extra
	actions.Adds, actions.Removes = st.current.FilesNotIn(st.base), delta.RetireAll(st.base.FilesNotIn(st.current), true)
	if st.current.Metadata != st.base.Metadata {
		actions.Metadata = st.current.Metadata
	}
	if len(st.operations) == 1 {
		return st.operations[0], &actions
	}
	op := delta.Operation{Name: "TRANSACTION", User: st.operations[0].User, BlindAppend: true, Metrics: map[string]int64{}}
	var names []string
	for _, each := range st.operations {
		names, op.BlindAppend = append(names, each.Name), op.BlindAppend && each.BlindAppend
		for name, value := range each.Metrics {
			op.Metrics[name] += value
		}
	}
	op.Parameters = map[string]string{"operations": strings.Join(slices.Compact(names), ", ")}
	return op, &actions
}

// prepare checks the staged change against what others have committed since,
// and spells it as the table's next commit.
func (st *staging) prepare(ctx context.Context) (*delta.Snapshot, []byte, error) {
	base := st.base
	op, actions := st.net()
	if err := st.keep(ctx, actions); err != nil {
		return nil, nil, err
	}
	latest, err := base.Table.Latest(ctx)
	if err != nil {
		return nil, nil, err
	}
	var cause string
	switch {
	case !latest.SameSettings(base):
		cause = "changed its definition"
	case latest.VacuumedSince(base.Version) || slices.ContainsFunc(st.outputs, func(o *datafile.Output) bool { return !o.Intact(ctx) }):
		cause = "vacuumed it"
	case !op.BlindAppend && len(latest.FilesNotIn(base))+len(base.FilesNotIn(latest)) > 0:
		cause = "changed its rows"
	case slices.ContainsFunc(actions.Txns, func(txn *delta.Txn) bool { return latest.Txns[txn.AppID] != nil && base.Txns[txn.AppID] == nil }):
		cause = "loaded the same file"
	default:
		prepared, err := latest.Prepare(ctx, op, actions)
		return latest, prepared, err
	}
	return nil, nil, fault.Conflict.New("another writer got to table %s during the transaction, and %s", base.Table.Dir, cause)
}

// Commit publishes the staged changes. Whatever happens, none stays staged.
//
// Delta has no commit across tables. So all are checked for conflicts first,
// and the intent is stored for Recover to finish after a crash.
func (t *Transaction) Commit(ctx context.Context) error {
	defer func() { t.undo = nil }()
	read := t.reads
	if t.reads = (reads{}); !t.Pending() {
		return t.RecordTags(ctx)
	}
	byFolder := func(a, b *delta.Table) int { return strings.Compare(a.Dir, b.Dir) }
	tables := slices.SortedFunc(maps.Keys(t.staged), byFolder)
	involved := slices.SortedFunc(slices.Values(slices.Concat(tables, read.locked)), byFolder)
	for _, table := range slices.Compact(involved) {
		defer table.Hold()()
	}
	var committed []string
	err := read.checkLocked(ctx)
	if err == nil {
		err = t.publish(ctx, tables, &committed)
	}
	if err == nil {
		return t.RecordTags(ctx)
	}
	if len(committed) > 0 {
		err = fault.Conflict.New("the transaction was committed to %s, and to no other table: %w", strings.Join(committed, ", "), err)
	} else if !errors.Is(err, delta.ErrUnknown) {
		err = fault.Conflict.New("the transaction was rolled back: %w", err)
	}
	return errors.Join(err, t.Rollback(ctx))
}

func (t *Transaction) publish(ctx context.Context, tables []*delta.Table, committed *[]string) (err error) {
	in := intent{Format: intentFormat}
	bases := make([]*delta.Snapshot, len(tables))
	for i, table := range tables {
		var prepared []byte
		if bases[i], prepared, err = t.staged[table].prepare(ctx); err != nil {
			return err
		}
		in.Commits = append(in.Commits, intendedCommit{table.Dir, bases[i].Version + 1, string(prepared)})
	}
	if len(tables) > 1 {
		var key string
		key, err = t.Lake.recordIntent(ctx, in)
		// Half a transaction is worse than a slow one.
		ctx = context.WithoutCancel(ctx)
		defer func() {
			// Storage that has failed halfway may work again, and the rest must then follow.
			isHalfway := err != nil && (len(*committed) > 0 || errors.Is(err, delta.ErrUnknown)) && !errors.Is(err, fault.Conflict)
			if isHalfway || !t.Lake.forgetIntent(ctx, key) && err != nil {
				clear(t.staged) // Recover needs the files
				*committed, err = nil, fmt.Errorf("%w until the next start, which finishes it if it can: %w", delta.ErrUnknown, err)
			}
		}()
		if err != nil {
			return err
		}
	}
	for i, table := range tables {
		base, prepared := bases[i], []byte(in.Commits[i].Actions)
		err := table.RetryHeld(ctx, func() (err error) {
			if base == nil {
				if base, prepared, err = t.staged[table].prepare(ctx); err != nil {
					return err
				}
			}
			err, base = publishOnce(ctx, base, prepared), nil
			return err
		})
		if st := t.staged[table]; err == nil && st.current.Metadata != st.base.Metadata {
			t.redefined = append(t.redefined, [2]*delta.Snapshot{st.base, st.current})
		}
		if err == nil || errors.Is(err, delta.ErrUnknown) {
			delete(t.staged, table)
		}
		if err != nil {
			return err
		}
		*committed = append(*committed, table.Dir)
	}
	return nil
}
