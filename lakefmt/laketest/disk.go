package laketest

import (
	"context"
	"errors"
	"sync"

	"dredge/lakefmt/store"
)

// A Failure is a way in which a write goes wrong.
type Failure string

// The failures.
const (
	Refused  Failure = "refused"  // it does nothing, and says so
	TimedOut Failure = "timedout" // it takes effect, but reports an error
	Crashed  Failure = "crashed"  // neither it nor any later write does anything
)

// ErrDisk is the error of a write that was made to fail.
var ErrDisk = errors.New("the disk failed")

// A Disk is a store that can fail a chosen write, and notes what is read.
type Disk struct {
	store.Store

	mu      sync.Mutex
	failure Failure
	until   int // writes before the one that fails
	opened  []string
}

// Unwrap returns the store below.
func (d *Disk) Unwrap() store.Store { return d.Store }

// Fail makes a write fail after n others.
func (d *Disk) Fail(n int, how Failure) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.until, d.failure = n, how
}

// Failed reports whether the chosen write has been reached.
func (d *Disk) Failed() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.until < 0
}

// Opened returns the files that were opened since the last call.
func (d *Disk) Opened() (keys []string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	keys, d.opened = d.opened, nil
	return keys
}

func (d *Disk) write(effect func() error) error {
	d.mu.Lock()
	d.until--
	how, fails := d.failure, d.until == -1 || d.until < 0 && d.failure == Crashed
	d.mu.Unlock()
	switch {
	case how == "" || !fails:
		return effect()
	case how == TimedOut:
		_ = effect()
	}
	return ErrDisk
}

// Open implements store.Store.
func (d *Disk) Open(ctx context.Context, key string, stamp store.Stamp) (store.Reader, error) {
	r, err := d.Store.Open(ctx, key, stamp)
	d.mu.Lock()
	defer d.mu.Unlock()
	if err == nil {
		d.opened = append(d.opened, key)
	}
	return r, err
}

// Create implements store.Store.
func (d *Disk) Create(ctx context.Context, key string) (store.Writer, error) {
	w, err := d.Store.Create(ctx, key)
	return diskWriter{w, d}, err
}

type diskWriter struct {
	store.Writer
	disk *Disk
}

func (w diskWriter) Close() error { return w.disk.write(w.Writer.Close) }

// Put implements store.Store.
func (d *Disk) Put(ctx context.Context, key string, data []byte) error {
	return d.write(func() error { return d.Store.Put(ctx, key, data) })
}

// PutIfAbsent implements store.Store.
func (d *Disk) PutIfAbsent(ctx context.Context, key string, data []byte) error {
	return d.write(func() error { return d.Store.PutIfAbsent(ctx, key, data) })
}

// Delete implements store.Store.
func (d *Disk) Delete(ctx context.Context, keys ...string) error {
	return d.write(func() error { return d.Store.Delete(ctx, keys...) })
}
