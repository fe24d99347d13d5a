package dml

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"

	"dredge/exec"
	"dredge/exec/expr"
	"dredge/internal/parallel"
	"dredge/lakefmt/delta"
	"dredge/lakefmt/delta/datafile"
)

// An Insert adds the rows of a plan to a table, which it may also create, redefine or empty.
type Insert struct {
	// Base is the table before the statement, and Definition any new protocol and metadata.
	Base       *delta.Snapshot
	Definition delta.Actions
	// Replaced are the files that the new rows take the place of.
	Replaced []*delta.Add

	Builds []exec.Build
	// Plan has no source if the statement brings no rows.
	Plan       exec.Plan
	Values     Values
	Rules      *Rules
	Identities []*Identity

	Operation delta.Operation
	outcome   *Outcome
}

// Snapshot implements Statement.
func (in *Insert) Snapshot() *delta.Snapshot { return in.Base }

// CanFollow implements Statement.
func (in *Insert) CanFollow() bool { return in.Operation.BlindAppend && in.Base.Version >= 0 }

// Run implements Statement.
func (in *Insert) Run(ctx context.Context, r *Run, s *delta.Snapshot) (*Outcome, error) {
	if in.outcome != nil {
		return in.outcome, nil
	}
	if len(in.Replaced) > 0 {
		if err := s.CheckRemove(); err != nil {
			return nil, err
		}
	}
	after, err := s.With(&in.Definition)
	if err != nil {
		return nil, err
	}
	o := &Outcome{Operation: in.Operation, Actions: in.Definition}
	o.Actions.Removes, o.Tally.FilesDropped, o.Tally.BytesTouched = delta.RetireAll(in.Replaced, true), int64(len(in.Replaced)), delta.Bytes(in.Replaced)
	for _, add := range in.Replaced {
		rows, _ := add.Rows()
		o.Tally.Deleted += rows
	}
	if r.Files(after); in.Plan.Source != nil {
		if err := exec.RunBuilds(ctx, r.Env, in.Builds); err != nil {
			return nil, err
		}
		if o.Actions.Adds, o.Tally.Inserted, err = insertRows(ctx, r, after, in.Plan, in.Rules, []Action{{Set: in.Values}}); err != nil {
			return nil, err
		}
	}
	markIdentities(after, in.Identities, &o.Actions)
	o.Affected, o.Operation.Metrics = o.Tally.Inserted, map[string]int64{
		"numFiles": int64(len(o.Actions.Adds)), "numOutputRows": o.Tally.Inserted, "numOutputBytes": delta.Bytes(o.Actions.Adds),
	}
	if len(in.Replaced) > 0 {
		o.Operation.Metrics["numRemovedFiles"], o.Operation.Metrics["numRemovedBytes"] = o.Tally.FilesDropped, o.Tally.BytesTouched
	}
	in.outcome = o
	return o, recordRest(ctx, r, after, o, in.Replaced, o.Actions.Adds)
}

// propOptimizeWrite asks for few, large files even at some cost in speed.
const propOptimizeWrite = "delta.autoOptimize.optimizeWrite"

// insertRows writes a new row for each row of a plan that satisfies an action's condition.
func insertRows(ctx context.Context, r *Run, s *delta.Snapshot, plan exec.Plan, rules *Rules, actions []Action) ([]*delta.Add, int64, error) {
	var count atomic.Int64
	pool := writerPool{output: r.Files(s), shared: s.Enabled(propOptimizeWrite)}
	err := plan.Each(ctx, r.Env, func(feed exec.Feed) error {
		w := pool.take()
		defer pool.put(w)
		return feed(func(b *expr.Batch, rows expr.Rows) error {
			return firstMatching(actions, b, rows, func(a Action, chosen expr.Rows) error {
				count.Add(int64(len(chosen)))
				row, err := rules.complete(b, chosen, a.Set, func(at int) expr.Expr { return expr.Constant{Of: rules.Columns[at].Type} })
				if err != nil {
					return err
				}
				columns, err := columnsOf(row, len(rules.Columns))
				if err != nil || r.DryRun {
					return err
				}
				return w.write(ctx, columns)
			})
		})
	})
	if err != nil {
		return nil, 0, err
	}
	adds, err := pool.close(ctx)
	return adds, count.Load(), err
}

// A writerPool gives each worker a writer, or all of them the same one.
type writerPool struct {
	output *datafile.Output
	shared bool

	mu        sync.Mutex
	all, idle []*lockedWriter
}

type lockedWriter struct {
	sync.Mutex
	*datafile.Writer
}

func (w *lockedWriter) write(ctx context.Context, row []arrow.Array) error {
	w.Lock()
	defer w.Unlock()
	return w.Write(ctx, row)
}

func (p *writerPool) take() *lockedWriter {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.idle) == 0 {
		p.all = append(p.all, &lockedWriter{Writer: p.output.Rows()})
		p.idle = append(p.idle, p.all[len(p.all)-1])
	}
	w := p.idle[0]
	if !p.shared {
		p.idle = p.idle[1:]
	}
	return w
}

func (p *writerPool) put(w *lockedWriter) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.shared {
		p.idle = append(p.idle, w)
	}
}

func (p *writerPool) close(ctx context.Context) ([]*delta.Add, error) {
	adds, err := parallel.Map(ctx, len(p.all), p.all, func(ctx context.Context, w *lockedWriter) ([]*delta.Add, error) { return w.Close(ctx) })
	return slices.Concat(adds...), err
}
