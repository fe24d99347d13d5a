package exec

import (
	"context"
	"iter"
	"sync"

	"dredge/exec/expr"
	"dredge/internal/parallel"
	"dredge/lakefmt/delta"
	"dredge/lakefmt/delta/datafile"
	"dredge/lakefmt/parquet"
	"dredge/lakefmt/store"
)

// A habit counts the row groups that have needed each column. Columns are decoded
// only when something asks for them, so the past is all that tells which to fetch early.
type habit struct {
	mu     sync.Mutex
	groups int
	needed map[expr.Slot]int
}

func (h *habit) note(slots iter.Seq[expr.Slot]) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.groups++; h.needed == nil {
		h.needed = map[expr.Slot]int{}
	}
	for slot := range slots {
		h.needed[slot]++
	}
}

func (h *habit) usual() (slots []expr.Slot) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for slot, groups := range h.needed {
		if 2*groups > h.groups {
			slots = append(slots, slot)
		}
	}
	return slots
}

// prefetch asks, from a row group on, for the columns of the filter and the usual others.
func (r *reading) prefetch(first int) {
	if !r.file.Prefetches() {
		return
	}
	var columns []*parquet.Column
	for _, slot := range append(expr.SlotsOf(r.conditions()), r.habit.usual()...) {
		if _, asked := r.asked.LoadOrStore(slot, true); !asked && r.described(slot) != nil {
			if c, _ := r.file.Stored(r.described(slot)); c != nil { // its cursor reports any error
				columns = append(columns, c)
			}
		}
	}
	r.file.Prefetch(columns, func(group int) bool { return group >= first && len(r.runs[group]) > 0 })
}

// A lookahead opens a scan's files. Where storage is remote, it keeps ahead of the workers.
type lookahead struct {
	ctx   context.Context
	env   *Env
	scan  *Scan
	files []*delta.Add
	habit habit
	// most is how far ahead it gets. It starts nearer, for the scans that a LIMIT ends.
	most int

	mu      sync.Mutex
	next    int
	opening map[int]func() (*reading, error)
}

func newLookahead(ctx context.Context, env *Env, s *Scan, files []*delta.Add) *lookahead {
	a := &lookahead{ctx: ctx, env: env, scan: s, files: files}
	if t := s.Snapshot.Table; store.IsRemote(t.Store, t.Dir) {
		var cancel func()
		a.ctx, cancel = context.WithCancel(ctx)
		a.most, a.opening = t.Readers(), map[int]func() (*reading, error){}
		env.onClose(func() {
			cancel()
			a.close()
		})
	}
	return a
}

func (a *lookahead) open(ctx context.Context, i int) (r *reading, err error) {
	f, err := datafile.Open(ctx, a.scan.Snapshot, a.files[i])
	if err != nil {
		return nil, err
	}
	if r, err = a.scan.start(ctx, a.env, f, &a.habit); err != nil {
		f.Close()
	}
	return r, err
}

// take returns a file that the caller must close.
func (a *lookahead) take(ctx context.Context, i int) (*reading, error) {
	const nearest = 8
	a.mu.Lock()
	opened := a.opening[i]
	delete(a.opening, i)
	for a.next = max(a.next, i+1); a.next < len(a.files) && a.next <= i+min(a.most, nearest+2*i); a.next++ {
		at := a.next
		a.opening[at] = parallel.Start(func() (*reading, error) { return a.open(a.ctx, at) })
	}
	a.mu.Unlock()
	if opened == nil {
		return a.open(ctx, i)
	}
	return opened()
}

func (a *lookahead) close() {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, opened := range a.opening {
		if r, err := opened(); err == nil {
			r.file.Close()
		}
	}
	clear(a.opening)
}
