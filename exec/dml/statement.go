// Package dml runs the statements that change a table's rows or files.
//
// DELETE, UPDATE, MERGE and REORG share one path. The small sides of their
// joins are built once, the table's files are pruned, and each remaining file
// is a task: find the rows, then splice the file. One commit ends it. A task
// needs nothing but its file and the built tables, so after a lost race the
// tasks whose files are still live need not run again.
package dml

import (
	"context"
	"errors"
	"time"

	"dredge/catalog"
	"dredge/exec"
	"dredge/internal/fault"
	"dredge/lakefmt/delta"
	"dredge/lakefmt/delta/datafile"
)

// A Statement is bound to a snapshot of one table.
type Statement interface {
	// Snapshot is the table as the statement was bound to it.
	Snapshot() *delta.Snapshot
	// Run writes the statement's new files and returns what to commit. If that
	// loses a race that CanFollow forgives, it is called again with the winner's snapshot.
	Run(ctx context.Context, r *Run, s *delta.Snapshot) (*Outcome, error)
	// CanFollow reports whether the statement, and the work that it has done,
	// are still right after other commits that changed only the table's files.
	CanFollow() bool
}

// A Run is one binding of a statement on its way to a commit.
type Run struct {
	*exec.Env
	// Output holds the new files. It is made by the first call of Files.
	output *datafile.Output
	// Staged is set if the change will share a commit with others.
	Staged bool
	// DryRun is set if nothing may be written.
	DryRun bool
}

// Files returns the run's output, for a table as the files will join it.
func (r *Run) Files(s *delta.Snapshot) *datafile.Output {
	if r.output == nil {
		r.output = datafile.NewOutput(s)
	}
	return r.output
}

// An Outcome is what a statement did.
type Outcome struct {
	Operation delta.Operation
	Actions   delta.Actions
	// Affected is MySQL's count of affected rows.
	Affected int64
	Tally    Tally
	// Snapshot is the table afterwards.
	Snapshot *delta.Snapshot
}

// A Tally counts the work of a statement.
type Tally struct {
	FilesInTable, FilesRead, FilesRewritten, FilesDropped, BytesTouched int64
	Inserted, Updated, Deleted, Copied                                  int64
	PagesCopied, PagesRewritten                                         int64
	Finding, Rewriting                                                  time.Duration
}

func (t *Tally) add(other Tally) {
	t.FilesRead, t.FilesRewritten, t.FilesDropped = t.FilesRead+other.FilesRead, t.FilesRewritten+other.FilesRewritten, t.FilesDropped+other.FilesDropped
	t.Inserted, t.Updated, t.Deleted, t.Copied = t.Inserted+other.Inserted, t.Updated+other.Updated, t.Deleted+other.Deleted, t.Copied+other.Copied
	t.PagesCopied, t.PagesRewritten = t.PagesCopied+other.PagesCopied, t.PagesRewritten+other.PagesRewritten
	t.BytesTouched, t.Finding, t.Rewriting = t.BytesTouched+other.BytesTouched, t.Finding+other.Finding, t.Rewriting+other.Rewriting
}

func (o *Outcome) changesNothing() bool {
	a := &o.Actions
	return len(a.Adds)+len(a.Removes)+len(a.Txns) == 0 && a.Metadata == nil
}

// Explain works out what a statement would touch, and changes nothing.
func Explain(ctx context.Context, env *exec.Env, statement Statement) (Tally, error) {
	outcome, err := statement.Run(ctx, &Run{Env: env, DryRun: true}, statement.Snapshot())
	if err != nil {
		return Tally{}, err
	}
	outcome.Tally.FilesInTable = int64(len(statement.Snapshot().Files))
	return outcome.Tally, nil
}

// Execute binds a statement, runs it and commits it. After a lost race it goes
// on from where it was if it can, and otherwise binds and runs it again.
func Execute(ctx context.Context, env *exec.Env, txn *catalog.Transaction, bind func() (Statement, error)) (outcome *Outcome, err error) {
	e := &execution{env: env, txn: txn, bind: bind}
	if err := e.start(); err != nil {
		return nil, err
	}
	first := true
	err = e.base.Table.Retry(ctx, func() (err error) {
		if !first {
			env.NeverWait()
			err = e.catchUp(ctx)
		}
		if first = false; err == nil {
			outcome, err = e.attempt(ctx)
		}
		return err
	})
	if e.run.output != nil {
		err = e.run.output.Settle(ctx, err)
	}
	return outcome, err
}

type execution struct {
	env  *exec.Env
	txn  *catalog.Transaction
	bind func() (Statement, error)

	statement Statement
	base      *delta.Snapshot
	run       *Run
}

func (e *execution) start() error {
	statement, err := e.bind()
	if err != nil {
		return err
	}
	e.statement, e.base = statement, statement.Snapshot()
	e.run = &Run{Env: e.env, Staged: e.txn.Stages(e.base.Table)}
	return e.base.CheckWrite()
}

func (e *execution) attempt(ctx context.Context) (*Outcome, error) {
	outcome, err := e.statement.Run(ctx, e.run, e.base)
	if errors.Is(err, fault.Gone) && !e.run.Staged {
		// A file may be gone because another writer replaced and vacuumed it.
		if latest, _ := e.base.Table.Latest(ctx); latest != nil && latest.Version > e.base.Version {
			return nil, delta.ErrLost
		}
	}
	if err != nil {
		return nil, err
	}
	if e.env.Spilled() && outcome.Operation.Metrics != nil {
		outcome.Operation.Metrics["spilledToDisk"] = 1
	}
	output := e.run.Files(e.base)
	if err := output.Keep(ctx, &outcome.Actions); err != nil {
		return nil, err
	}
	if outcome.Snapshot = e.base; !outcome.changesNothing() {
		outcome.Snapshot, err = e.txn.Write(ctx, e.base, outcome.Operation, &outcome.Actions, output)
	}
	return outcome, err
}

func (e *execution) catchUp(ctx context.Context) error {
	e.txn.Refresh()
	latest, err := e.txn.Snapshot(ctx, e.base.Table)
	if err != nil && !errors.Is(err, fault.NoTable) {
		return err
	}
	output := e.run.Files(e.base)
	if err == nil && e.statement.CanFollow() && latest.SameSettings(e.base) && !latest.VacuumedSince(e.base.Version) && output.Intact(ctx) {
		e.base = latest
		return nil
	}
	if err := output.Discard(ctx); err != nil {
		return err
	}
	return e.start()
}
