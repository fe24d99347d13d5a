package exec

import (
	"context"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/semaphore"

	"dredge/internal/parallel"
)

// A Pool is the memory that all statements share.
//
// What grows with a statement's data (joins, groups, sorts) spills once the
// pool is spent. What cannot spill, the pages being read and written, is bounded
// by letting only so many statements read at once. Small ones have a queue of
// their own, so that they never wait behind large ones.
type Pool struct {
	limit        int64
	held, active atomic.Int64
	small, large *semaphore.Weighted
}

const (
	// smallBytes is the most that a small statement reads.
	smallBytes = 16 << 20
	// coreBytes is what a large statement's pages take, for each core.
	coreBytes = 64 << 20
)

// NewPool returns a pool of so many bytes.
func NewPool(limit int64) *Pool {
	return &Pool{
		limit: limit,
		small: semaphore.NewWeighted(max(4, limit/(2*smallBytes))),
		large: semaphore.NewWeighted(max(2, limit/(coreBytes*int64(parallel.Cores())))),
	}
}

// A place is a statement's in the pool.
type place struct {
	mu       sync.Mutex
	expected int64
	queue    *semaphore.Weighted
	// exempt is set once the statement may not wait any more.
	exempt atomic.Bool
}

// Expect says that the statement is about to read so many bytes, and waits for its turn to.
func (e *Env) Expect(ctx context.Context, bytes int64) error {
	if e.Progress.Total.Add(bytes); e.Pool == nil || bytes == 0 {
		return nil
	}
	p, queue := &e.place, e.Pool.small
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.expected == 0 {
		e.Pool.active.Add(1)
	}
	if p.expected += bytes; p.expected > smallBytes {
		queue = e.Pool.large
	}
	if p.queue == queue || p.exempt.Load() {
		return nil
	}
	p.leave()
	if queue.Acquire(ctx, 1) != nil {
		return context.Cause(ctx)
	}
	p.queue = queue
	return nil
}

func (p *place) leave() {
	if p.queue != nil {
		p.queue.Release(1)
		p.queue = nil
	}
}

// NeverWait is for a statement that holds a lock, which those ahead of it in a queue may be waiting for.
func (e *Env) NeverWait() { e.place.exempt.Store(true) }

// Answering lets a small statement's turn end, so that a slow client keeps no other waiting.
func (e *Env) Answering() {
	if p := &e.place; e.Pool != nil && p.mu.TryLock() {
		if p.queue == e.Pool.small {
			p.leave()
		}
		p.mu.Unlock()
	}
}

// Budget is the statement's memory, or its fair share of the pool if that is less.
func (e *Env) Budget() int64 {
	if e.Pool == nil {
		return e.Memory
	}
	return min(e.Memory, e.Pool.limit/max(1, e.Pool.active.Load()))
}

// hold reports whether the statement may keep some more bytes in memory, on top of what it counts up to a limit.
func (e *Env) hold(count *atomic.Int64, bytes, limit int64) bool {
	if count.Add(bytes) > limit {
		return false
	}
	if e.Pool != nil && e.Pool.held.Add(bytes) > e.Pool.limit {
		e.Pool.held.Add(-bytes)
		count.Store(limit) // what has begun to spill goes on
		return false
	}
	e.pooled.Add(bytes)
	return true
}

func (e *Env) leavePool() {
	if p := &e.place; e.Pool != nil {
		p.mu.Lock()
		defer p.mu.Unlock()
		if p.leave(); p.expected > 0 {
			e.Pool.active.Add(-1)
		}
		p.expected = 0
		e.Pool.held.Add(-e.pooled.Swap(0))
	}
}
