// Package cluster runs a statement's tasks in other processes.
//
// A job is what all the tasks share, such as a key set, and travels once. The
// tasks go in slices, and a worker answers each slice with one result. Both
// hold personal data, so whatever carries them sees only ciphertext, under a
// key that lasts for one job. A slice may be run twice; one result counts.
package cluster

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"

	"dredge/internal/fault"
)

// A Scheduler has some process call Work for each slice. It returns when none of them is at work any more.
type Scheduler interface {
	// Run returns the results in order, and tells done how many there are so far.
	Run(ctx context.Context, key, job []byte, slices [][]byte, done func(int)) ([][]byte, error)
}

// Failed is the error of a Scheduler whose worker has answered with a failure, which it cannot read.
type Failed []byte

func (Failed) Error() string { return "a worker failed" }

// A Cluster is a scheduler as one statement uses it. A nil one takes no work.
type Cluster struct {
	Scheduler Scheduler
	// From is the least number of bytes that is worth a job.
	From int64
	// Site is sent with each job, for the worker to set itself up by.
	Site any
}

// Takes reports whether tasks that read so many bytes are for the cluster.
func (c *Cluster) Takes(tasks int, bytes int64) bool { return c != nil && tasks > 0 && bytes >= c.From }

const (
	// Each slice starts a process and loads the job, so it should have a few seconds of work.
	sliceBytes = 1 << 30
	minSlices  = 8
	maxSlices  = 100_000
)

type envelope struct{ Site, Job any }

// Run returns a result for each slice of some tasks, in order. The job's type must be registered with gob.
func Run[Result, Task any](ctx context.Context, c *Cluster, job any, tasks []Task, bytes int64, progress func(bytes int64)) ([]Result, error) {
	if c.Scheduler == nil {
		return nil, fault.Invalid.New("this Dredge was started without --spark")
	}
	n := int(min(max(minSlices, bytes/sliceBytes), maxSlices))
	parts := slices.Collect(slices.Chunk(tasks, (len(tasks)+n-1)/n))
	key := make([]byte, keyBytes)
	_, _ = rand.Read(key) // it never fails
	shared, err := seal(key, envelope{c.Site, job})
	sealed := make([][]byte, len(parts))
	for i := 0; i < len(parts) && err == nil; i++ {
		sealed[i], err = seal(key, parts[i])
	}
	if err != nil {
		return nil, err
	}
	reported := int64(0)
	answers, err := c.Scheduler.Run(ctx, key, shared, sealed, func(done int) {
		sum := bytes / int64(len(parts)) * int64(done)
		progress(sum - reported)
		reported = sum
	})
	if answer, ok := errors.AsType[Failed](err); ok {
		var f failure
		if err = unseal(key, answer, &f); err == nil {
			err = f.err()
		}
	}
	results := make([]Result, len(parts))
	for i := 0; i < len(parts) && err == nil; i++ {
		err = unseal(key, answers[i], &results[i])
	}
	return results, err
}

// A failure is an error that keeps its kind on its way from a worker.
type failure struct {
	Kind    fault.Kind
	Message string
}

func (f failure) err() error {
	if f.Kind == "" {
		return errors.New(f.Message)
	}
	return f.Kind.New("%s", f.Message)
}

// A Slice is a worker's share of the tasks. It decodes them into a pointer to a slice.
type Slice func(tasks any) error

// A Handler does a slice of a job.
type Handler func(ctx context.Context, site, job any, slice Slice) (result any, _ error)

// Work answers one slice. Its error is a Failed, unless not even that can be made.
func Work(ctx context.Context, key, job, slice []byte, handle Handler) ([]byte, error) {
	result, err := func() (_ any, err error) {
		defer fault.Internal.Recover(&err)
		var e envelope
		if err := unseal(key, job, &e); err != nil {
			return nil, err
		}
		return handle(ctx, e.Site, e.Job, func(tasks any) error { return unseal(key, slice, tasks) })
	}()
	if err == nil {
		return seal(key, result)
	}
	kind, _ := errors.AsType[fault.Kind](err)
	answer, err := seal(key, failure{kind, err.Error()})
	if err != nil {
		return nil, err
	}
	return nil, Failed(answer)
}
