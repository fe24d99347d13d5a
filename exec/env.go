package exec

import (
	"slices"
	"sync"
	"sync/atomic"

	"dredge/exec/cluster"
	"dredge/exec/spill"
	"dredge/internal/parallel"
	"dredge/lakefmt/column"
	"dredge/lakefmt/delta"
	"dredge/lakefmt/schema"
)

// An Env is what one statement runs with. Close it when the statement's last batch is done with.
type Env struct {
	// Memory is how many bytes the statement may hold before it uses the disk.
	Memory int64
	// Pool, if set, is what it shares with other statements.
	Pool *Pool
	// SpillDir is the folder for that. Its files never have a name.
	SpillDir string
	// NoPruning and NoPageCopy turn fast paths off. They change no answer.
	NoPruning, NoPageCopy bool

	Progress *Progress
	// Cluster, if set, takes large jobs. IsWorker is set in one of its processes.
	Cluster  *cluster.Cluster
	IsWorker bool

	spilled atomic.Bool
	mu      sync.Mutex
	// held counts the bytes of its joins and new values, and pooled all that it has of the pool.
	held, pooled atomic.Int64
	place        place
	shelf        *spill.Shelf
	tagged       sync.Map
	arena        spill.Arena
	closers      []func()
}

// Progress counts the bytes of data files that a statement has to get through.
type Progress struct {
	Done, Total atomic.Int64
}

// Share returns an Env of its own for one of n tasks that run at once. Close it when the task ends.
func (e *Env) Share(n int) *Env {
	return &Env{Memory: e.Budget() / int64(n), Pool: e.Pool, SpillDir: e.SpillDir, NoPruning: e.NoPruning, NoPageCopy: e.NoPageCopy, Progress: e.Progress}
}

// Grown accounts for buffers that have gained some bytes. Past the budget, they move to disk.
func (e *Env) Grown(bytes int, buffers []*column.Packed) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.hold(&e.held, int64(bytes), e.Memory) {
		return nil
	}
	for _, p := range buffers {
		if err := e.arena.Adopt(e.SpillDir, p); err != nil {
			return err
		}
	}
	return nil
}

// WorkerMemory is how many bytes one worker of a sort or an aggregation may hold, besides what is on the Shelf.
func (e *Env) WorkerMemory() int64 { return e.Budget() / int64(4*parallel.Cores()) }

// Shelf is where the statement's sorts and aggregations put rows aside.
func (e *Env) Shelf() *spill.Shelf {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.shelf == nil {
		var shelved atomic.Int64
		e.shelf = spill.NewShelf(e.SpillDir, func(bytes int64) bool { return e.hold(&shelved, bytes, e.Memory/2) })
	}
	return e.shelf
}

// Release closes a shelf that a part of the statement had to itself.
func (e *Env) Release(shelf *spill.Shelf) {
	if shelf.Close(); shelf.Spilled() {
		e.spilled.Store(true)
	}
}

// Spilled reports whether the statement has used the disk.
func (e *Env) Spilled() bool { return e.spilled.Load() || e.arena.InUse() || e.Shelf().Spilled() }

// noteRead records that a scan has read a column, if that has tags or is within or around one that has.
func (e *Env) noteRead(table *delta.Table, path schema.Path) {
	paths := []schema.Path{path}
	for _, below := range path.Last().Type.Paths() {
		paths = append(paths, slices.Concat(path, below))
	}
	for _, p := range paths {
		if slices.ContainsFunc(p, func(f schema.Field) bool { return len(f.Metadata) > 0 && len(delta.TagsOf(f)) > 0 }) {
			e.tagged.Store(TaggedColumn{table, p.String()}, nil)
		}
	}
}

// NoteRead records tagged columns that a worker has read.
func (e *Env) NoteRead(table *delta.Table, names []string) {
	for _, name := range names {
		e.tagged.Store(TaggedColumn{table, name}, nil)
	}
}

// A TaggedColumn is personal data that a statement has read.
type TaggedColumn struct {
	Table *delta.Table
	Name  string
}

// TaggedColumns lists them, in no order.
func (e *Env) TaggedColumns() (columns []TaggedColumn) {
	for c := range e.tagged.Range {
		columns = append(columns, c.(TaggedColumn))
	}
	return columns
}

func (e *Env) onClose(closer func()) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.closers = append(e.closers, closer)
}

// Close frees what the statement has spilled, or opened and never read.
func (e *Env) Close() {
	for _, closer := range e.closers {
		closer()
	}
	e.arena.Close()
	e.Shelf().Close()
	e.leavePool()
}
