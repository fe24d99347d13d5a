// Package parallel spreads numbered jobs over goroutines. A job that panics
// fails its call, not the process.
package parallel

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"dredge/internal/fault"
)

// Cores is the number of workers that keeps every core busy.
func Cores() int { return runtime.GOMAXPROCS(0) }

// Waiters is the number of workers for jobs that mostly wait on storage.
func Waiters() int { return 8 * Cores() }

// Each runs job(0) to job(n-1) on at most the given number of goroutines, and
// stops at the first error.
func Each(ctx context.Context, workers, n int, job func(ctx context.Context, i int) error) error {
	var next atomic.Int64
	group, ctx := errgroup.WithContext(ctx)
	work := func() (err error) {
		defer fault.Internal.Recover(&err)
		for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
			if err := context.Cause(ctx); err != nil {
				return err
			}
			if err := job(ctx, i); err != nil {
				return err
			}
		}
		return nil
	}
	for range min(workers, n) {
		group.Go(work)
	}
	return group.Wait()
}

// Map is Each over a slice, keeping each job's result.
func Map[In, Out any](ctx context.Context, workers int, in []In, job func(context.Context, In) (Out, error)) ([]Out, error) {
	out := make([]Out, len(in))
	err := Each(ctx, workers, len(in), func(ctx context.Context, i int) (err error) {
		out[i], err = job(ctx, in[i])
		return err
	})
	return out, err
}

// Start runs a job beside the caller, and returns what waits for its result.
func Start[T any](job func() (T, error)) func() (T, error) {
	wait := sync.OnceValues(func() (result T, err error) {
		defer fault.Internal.Recover(&err)
		return job()
	})
	go wait() //nolint:errcheck // whoever waits gets the error
	return wait
}

// Ordered runs produce(0) to produce(n-1) concurrently and hands the results
// to consume one at a time, in order. Each core runs at most so many results
// ahead of the consumer, which bounds memory.
func Ordered[T any](ctx context.Context, ahead, n int, produce func(i int) (T, error), consume func(i int, result T) error) error {
	workers := Cores()
	window := ahead * workers
	var (
		mu       sync.Mutex
		advanced = sync.NewCond(&mu)
		parked   = map[int]T{}
		turn     int
		failed   bool
	)
	admit := func(i int) bool {
		mu.Lock()
		defer mu.Unlock()
		for i >= turn+window && !failed {
			advanced.Wait()
		}
		return !failed
	}
	// take finishes the previous turn, if any, and claims the next result.
	// Only one goroutine can hold a turn, because claiming unparks it.
	take := func(update func()) (int, T, bool) {
		mu.Lock()
		defer mu.Unlock()
		update()
		advanced.Broadcast()
		result, ok := parked[turn]
		delete(parked, turn)
		return turn, result, ok
	}
	return Each(ctx, workers, n, func(_ context.Context, i int) error {
		finished := false
		defer func() {
			if !finished {
				take(func() { failed = true })
			}
		}()
		if !admit(i) {
			return nil
		}
		result, err := produce(i)
		if err != nil {
			return err
		}
		for at, next, ok := take(func() { parked[i] = result }); ok; at, next, ok = take(func() { turn++ }) {
			if err := consume(at, next); err != nil {
				return err
			}
		}
		finished = true
		return nil
	})
}
