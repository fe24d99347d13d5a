package laketest

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"syscall"

	"dredge/lakefmt/store"
)

// A Failure is a way in which a call to storage goes wrong.
type Failure string

// The failures. The last two are of reads, and the others of writes.
const (
	Refused    Failure = "refused"    // it does nothing, and says so
	TimedOut   Failure = "timedout"   // it takes effect, but reports an error
	Short      Failure = "short"      // half of a new file's bytes arrive
	Full       Failure = "full"       // from then on, only deletes work
	NoRoom     Failure = "noroom"     // like Full, until a file that has bytes is deleted
	Crashed    Failure = "crashed"    // neither it nor any later write does anything
	Unreadable Failure = "unreadable" // it says so
	Panicked   Failure = "panicked"
)

// ErrDisk is the error of a call that was made to fail.
var ErrDisk = errors.New("the disk failed")

// errFull is that of a full disk.
var errFull = fmt.Errorf("%w: %w", ErrDisk, syscall.ENOSPC)

func (f Failure) isFull() bool { return f == Full || f == NoRoom }

func (f Failure) err() error {
	if f.isFull() {
		return errFull
	}
	return ErrDisk
}

// A Disk is a store that can fail a chosen call, and notes what is read.
type Disk struct {
	store.Store

	mu      sync.Mutex
	failure Failure
	until   int // calls before the one that fails
	opened  []string
}

// Unwrap returns the store below.
func (d *Disk) Unwrap() store.Store { return d.Store }

// Fail makes a call fail after n others of its kind.
func (d *Disk) Fail(n int, how Failure) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.until, d.failure = n, how
}

// Failed reports whether the chosen call has been reached.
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

type call int

const (
	reads call = iota
	appends
	stores
	deletes
)

// fate returns how a call is to fail, if it is.
func (d *Disk) fate(c call) Failure {
	d.mu.Lock()
	defer d.mu.Unlock()
	how := d.failure
	if how == "" || (how == Unreadable || how == Panicked) != (c == reads) || how == Short && c != appends || how.isFull() && c == deletes {
		return ""
	}
	if d.until--; d.until == -1 || d.until < 0 && (how == Crashed || how.isFull()) {
		return how
	}
	return ""
}

func (d *Disk) do(c call, effect func() error) error {
	how := d.fate(c)
	switch how {
	case "":
		return effect()
	case TimedOut:
		_ = effect()
	case Panicked:
		panic(ErrDisk)
	}
	return how.err()
}

func ask[T any](d *Disk, question func() (T, error)) (answer T, err error) {
	err = d.do(reads, func() (err error) {
		answer, err = question()
		return err
	})
	return answer, err
}

// Open implements store.Store.
func (d *Disk) Open(ctx context.Context, key string, stamp store.Stamp) (store.Reader, error) {
	r, err := ask(d, func() (store.Reader, error) { return d.Store.Open(ctx, key, stamp) })
	if err != nil {
		return nil, err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.opened = append(d.opened[max(0, len(d.opened)-maxOpened):], key); d.failure != Unreadable {
		return r, nil
	}
	return diskReader{r, d}, nil
}

const maxOpened = 10_000

type diskReader struct {
	store.Reader
	disk *Disk
}

func (r diskReader) ReadAt(p []byte, at int64) (int, error) {
	return ask(r.disk, func() (int, error) { return r.Reader.ReadAt(p, at) })
}

// Stat implements store.Store.
func (d *Disk) Stat(ctx context.Context, key string) (store.Info, error) {
	return ask(d, func() (store.Info, error) { return d.Store.Stat(ctx, key) })
}

// List implements store.Store.
func (d *Disk) List(ctx context.Context, dir string) ([]store.Entry, error) {
	return ask(d, func() ([]store.Entry, error) { return d.Store.List(ctx, dir) })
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

func (w diskWriter) Write(p []byte) (int, error) {
	if how := w.disk.fate(appends); how != "" {
		n, _ := w.Writer.Write(p[:len(p)/2])
		return n, how.err()
	}
	return w.Writer.Write(p)
}

func (w diskWriter) Close() error { return w.disk.do(stores, w.Writer.Close) }

// Put implements store.Store.
func (d *Disk) Put(ctx context.Context, key string, data []byte) error {
	return d.do(stores, func() error { return d.Store.Put(ctx, key, data) })
}

// PutIfAbsent implements store.Store.
func (d *Disk) PutIfAbsent(ctx context.Context, key string, data []byte) error {
	return d.do(stores, func() error { return d.Store.PutIfAbsent(ctx, key, data) })
}

// Delete implements store.Store.
func (d *Disk) Delete(ctx context.Context, keys ...string) error {
	for _, key := range keys {
		d.makeRoom(ctx, key)
		if err := d.do(deletes, func() error { return d.Store.Delete(ctx, key) }); err != nil {
			return err
		}
	}
	return nil
}

// makeRoom ends NoRoom if a file that is about to be deleted has bytes.
func (d *Disk) makeRoom(ctx context.Context, key string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.failure != NoRoom || d.until >= 0 || strings.HasSuffix(key, "/") {
		return
	}
	if info, err := d.Store.Stat(ctx, key); err == nil && info.Size > 0 {
		d.failure = ""
	}
}

// Sync implements store.Store.
func (d *Disk) Sync() error { return d.do(deletes, d.Store.Sync) }
