package exec

import (
	"sync"
	"sync/atomic"

	"dredge/exec/spill"
	"dredge/lakefmt/column"
)

// An Env is what one statement runs with. Close it when the statement's last batch is done with.
type Env struct {
	// Memory is how many bytes the statement may hold before it uses the disk.
	Memory int64
	// SpillDir is the folder for that. Its files never have a name.
	SpillDir string
	// NoPruning and NoPageCopy turn fast paths off. They change no answer.
	NoPruning, NoPageCopy bool

	Progress *Progress

	spilled atomic.Bool
	mu      sync.Mutex
	held    int64
	arena   spill.Arena
}

// Progress counts the bytes of data files that a statement has to get through.
type Progress struct {
	Done, Total atomic.Int64
}

// Share returns an Env of its own for one of n tasks that run at once. Close it when the task ends.
func (e *Env) Share(n int) *Env {
	return &Env{Memory: e.Memory / int64(n), SpillDir: e.SpillDir, NoPruning: e.NoPruning, NoPageCopy: e.NoPageCopy, Progress: e.Progress}
}

// Grown accounts for buffers that have gained some bytes. Past the budget, they move to disk.
func (e *Env) Grown(bytes int, buffers []*column.Packed) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.held += int64(bytes); e.held <= e.Memory {
		return nil
	}
	for _, p := range buffers {
		if err := e.arena.Adopt(e.SpillDir, p); err != nil {
			return err
		}
	}
	return nil
}

// NoteSpill records that the statement has used the disk.
func (e *Env) NoteSpill() { e.spilled.Store(true) }

// Spilled reports whether it has.
func (e *Env) Spilled() bool { return e.spilled.Load() || e.arena.InUse() }

// Close frees what the statement has spilled.
func (e *Env) Close() { e.arena.Close() }
