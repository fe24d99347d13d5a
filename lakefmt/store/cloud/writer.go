package cloud

import (
	"context"
	"errors"
	"io/fs"
	"sync"

	"golang.org/x/sync/errgroup"

	"dredge/internal/fault"
	"dredge/lakefmt/store"
)

// S3 takes 10,000 parts. Doubling their size after each thousand lets a file pass a terabyte.
const (
	maxParts     = 10_000
	partsPerSize = 1000
	largestPart  = 32 * blockBytes
)

// A writer puts a small file in one request, and sends a larger one's parts while it is still being written.
type writer struct {
	store *Store
	key   string
	ctx   context.Context
	buf   []byte
	size  int64
	parts int

	upload  func() (upload, error)
	sending *errgroup.Group
	// sendCtx ends with the first part that fails.
	sendCtx context.Context
	cancel  func()
	closed  bool
}

// Create implements store.Store.
func (s *Store) Create(ctx context.Context, key string) (store.Writer, error) {
	// Callers start and end a file in different steps. Abort is what interrupts it.
	w := &writer{store: s, key: key, ctx: context.WithoutCancel(ctx)}
	w.sendCtx, w.cancel = context.WithCancel(w.ctx)
	w.sending, w.sendCtx = errgroup.WithContext(w.sendCtx)
	w.upload = sync.OnceValues(func() (upload, error) {
		return retry(w.ctx, func(ctx context.Context) (upload, error) { return s.bucket.startUpload(ctx, s.name(key)) })
	})
	return w, s.probe(ctx)
}

func (w *writer) Write(p []byte) (int, error) {
	for rest := p; len(rest) > 0; {
		partBytes := min(blockBytes<<(w.parts/partsPerSize), largestPart)
		if len(w.buf) == partBytes {
			if err := w.send(); err != nil {
				return 0, err
			}
			continue
		}
		n := min(len(rest), partBytes-len(w.buf))
		if cap(w.buf) < blockBytes && len(w.buf)+n >= blockBytes/4 {
			w.buf = append(allocate(partBytes)[:0], w.buf...)
		}
		w.buf, rest, w.size = append(w.buf, rest[:n]...), rest[n:], w.size+int64(n)
	}
	return len(p), nil
}

func (w *writer) send() error {
	n, data := w.parts, w.buf
	if n == maxParts {
		return fault.Limit.New("%s would have more than %d parts", w.key, maxParts)
	}
	weight := int64(min(len(data), 2*blockBytes))
	if w.store.writing.Acquire(w.sendCtx, weight) != nil {
		return w.explain(context.Cause(w.sendCtx))
	}
	w.parts, w.buf = n+1, nil
	w.sending.Go(func() (err error) {
		defer w.store.writing.Release(weight)
		defer fault.Internal.Recover(&err)
		u, err := w.upload()
		if err == nil {
			err = try(w.sendCtx, func(ctx context.Context) error { return u.part(ctx, n, data) })
		}
		if err == nil { // the transport may still be reading the body of a request that failed
			release(data)
		}
		return err
	})
	return nil
}

// explain makes a statement whose upload a VACUUM has aborted start again.
func (w *writer) explain(err error) error {
	if r, _ := errors.AsType[refusal](err); errors.Is(err, fs.ErrNotExist) || r.code == "InvalidBlockList" {
		return fault.Gone.New("the upload of %s was aborted, as a VACUUM does", w.key)
	}
	return failed("write", w.key, err)
}

func (w *writer) Close() (err error) {
	defer w.cancel()
	if w.parts == 0 {
		if err = w.store.put(w.ctx, w.key, w.buf, false); err == nil {
			release(w.buf)
		}
	} else if err = w.send(); err != nil {
		return err
	} else if err = w.sending.Wait(); err == nil {
		err = w.complete()
	}
	w.buf, w.closed = nil, err == nil
	return w.explain(err)
}

func (w *writer) complete() error {
	u, _ := w.upload() // the parts have used it
	err := try(w.ctx, func(ctx context.Context) error { return u.complete(ctx, w.parts) })
	if errors.Is(err, store.ErrInDoubt) {
		// An attempt whose reply was lost may have ended the upload.
		if info, statErr := w.store.Stat(w.ctx, w.key); statErr == nil && info.Size == w.size {
			return nil
		}
	}
	return err
}

// Abort leaves whatever it cannot remove to VACUUM.
func (w *writer) Abort() {
	w.cancel()
	if _ = w.sending.Wait(); w.closed {
		return
	}
	if w.parts > 0 {
		if u, err := w.upload(); err == nil {
			_ = try(w.ctx, u.abort)
		}
	}
	if w.parts > 0 || w.buf == nil {
		_ = w.store.Delete(w.ctx, w.key)
	}
	w.buf, w.closed = nil, true
}
