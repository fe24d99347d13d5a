package dml

import (
	"cmp"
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

// propOptimizeWrite asks for few, large files even at some cost in speed.
const propOptimizeWrite = "delta.autoOptimize.optimizeWrite"

// sharedRows is how many rows go to one writer before each worker gets its own.
const sharedRows = 100_000

// An inserter writes new rows. Its workers share one writer for a small
// statement, and with optimized writes for any.
type inserter struct {
	run    *Run
	rules  *Rules
	output *datafile.Output
	shared bool
	count  atomic.Int64
	first  *lockedWriter

	mu        sync.Mutex
	all, idle []*lockedWriter
}

type lockedWriter struct {
	sync.Mutex
	*datafile.Writer
}

func newInserter(r *Run, s *delta.Snapshot, rules *Rules) *inserter {
	in := &inserter{run: r, rules: rules, output: r.Files(s), shared: s.Enabled(propOptimizeWrite)}
	in.first = in.take()
	in.put(in.first)
	return in
}

// insert writes a new row for each row of a plan that satisfies an action's condition.
func (in *inserter) insert(ctx context.Context, plan exec.Plan, actions []Action) error {
	return plan.Each(ctx, in.run.Env, func(feed exec.Feed) error {
		var own *lockedWriter
		defer func() { in.put(own) }()
		return feed(func(b *expr.Batch, rows expr.Rows) error {
			return firstMatching(actions, b, rows, func(a Action, chosen expr.Rows) error {
				if in.count.Add(int64(len(chosen))) > sharedRows && !in.shared && own == nil {
					own = in.take()
				}
				columns, err := in.columns(b, chosen, a.Set)
				if err != nil || in.run.DryRun {
					return err
				}
				w := cmp.Or(own, in.first)
				w.Lock()
				defer w.Unlock()
				return w.Write(ctx, columns)
			})
		})
	})
}

func (in *inserter) columns(b *expr.Batch, rows expr.Rows, given Values) ([]arrow.Array, error) {
	row, err := in.rules.complete(b, rows, given, func(at int) expr.Expr { return expr.Constant{Of: in.rules.Columns[at].Type} })
	columns := make([]arrow.Array, len(in.rules.Columns))
	for at := 0; at < len(columns) && err == nil; at++ {
		columns[at], err = row.Column(expr.Slot(at))
	}
	return columns, err
}

func (in *inserter) take() *lockedWriter {
	in.mu.Lock()
	defer in.mu.Unlock()
	if len(in.idle) == 0 {
		in.all = append(in.all, &lockedWriter{Writer: in.output.Rows()})
		in.idle = append(in.idle, in.all[len(in.all)-1])
	}
	w := in.idle[0]
	in.idle = in.idle[1:]
	return w
}

func (in *inserter) put(w *lockedWriter) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if w != nil {
		in.idle = append(in.idle, w)
	}
}

// close returns the new files and the number of their rows.
func (in *inserter) close(ctx context.Context) ([]*delta.Add, int64, error) {
	adds, err := parallel.Map(ctx, len(in.all), in.all, func(ctx context.Context, w *lockedWriter) ([]*delta.Add, error) { return w.Close(ctx) })
	return slices.Concat(adds...), in.count.Load(), err
}
