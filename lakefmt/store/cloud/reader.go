package cloud

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"

	"dredge/internal/fault"
	"dredge/lakefmt/store"
)

const (
	// tailBytes come with the request that opens a file. They hold most footers, and most commits whole.
	tailBytes = 64 << 10
	// blockBytes is the size of one request, beyond which a connection gets no faster.
	blockBytes = 8 << 20
	// gapBytes cost less to fetch than another request does.
	gapBytes = 64 << 10
	// aheadBytes is how far one file's read-ahead goes.
	aheadBytes = 4 * blockBytes
)

var blocks = sync.Pool{New: func() any { return new([blockBytes]byte) }}

// allocate spares the kernel from clearing fresh pages for each large buffer.
func allocate(n int) []byte {
	if n < blockBytes/4 || n > blockBytes {
		return make([]byte, n)
	}
	return blocks.Get().(*[blockBytes]byte)[:n]
}

func release(buf []byte) {
	if cap(buf) == blockBytes {
		blocks.Put((*[blockBytes]byte)(buf[:blockBytes]))
	}
}

var errOverwritten = fault.Conflict.New("the file was overwritten while it was being read")

type tail struct {
	store.Info
	stamp store.Stamp
	data  []byte
}

// Open implements store.Store.
func (s *Store) Open(ctx context.Context, key string, stamp store.Stamp) (_ store.Reader, err error) {
	t, cached := s.tails.Get(key)
	if !cached || t.stamp != stamp {
		if t, err = retry(ctx, func(ctx context.Context) (tail, error) { return s.readTail(ctx, s.object(key)) }); err != nil {
			return nil, failed("open", key, err)
		}
		if t.stamp = stamp; stamp != store.Fresh {
			s.tails.Add(key, t)
		}
	}
	r := &reader{store: s, key: key, tail: t}
	r.ctx, r.cancel = context.WithCancel(ctx)
	return r, nil
}

func (s *Store) readTail(ctx context.Context, o object) (t tail, _ error) {
	body, info, err := s.bucket.get(ctx, o, store.Span{Offset: -tailBytes, Length: tailBytes})
	if answered(explain(err), http.StatusRequestedRangeNotSatisfiable) { // it is empty, or the service must be told where its tail starts
		if t.Info, err = s.bucket.head(ctx, o); err != nil || t.Size == 0 {
			return t, err
		}
		body, info, err = s.bucket.get(ctx, o, store.Span{Offset: max(0, t.Size-tailBytes), Length: min(t.Size, tailBytes)})
		if err == nil && info.Size != t.Size {
			err = errors.Join(silence{errOverwritten}, body.Close())
		}
	}
	if err != nil {
		return t, err
	}
	defer body.Close()
	t.Info, t.data = info, make([]byte, min(info.Size, tailBytes))
	return t, fill(t.data, body)
}

func fill(buf []byte, body io.Reader) error {
	if _, err := io.ReadFull(body, buf); err != nil {
		return silence{err}
	}
	return nil
}

func rangeHeader(span store.Span) string {
	if span.Offset < 0 {
		return fmt.Sprint("bytes=", span.Offset)
	}
	return fmt.Sprintf("bytes=%d-%d", span.Offset, span.Offset+span.Length-1)
}

// wholeSize reads an object's size from the headers of a part of it.
func wholeSize(contentRange string, contentLength int64) int64 {
	if size, err := strconv.ParseInt(contentRange[strings.LastIndexByte(contentRange, '/')+1:], 10, 64); err == nil {
		return size
	}
	return contentLength
}

type reader struct {
	store  *Store
	key    string
	tail   tail
	ctx    context.Context
	cancel func()

	mu sync.Mutex
	// pieces are in the order in which they will be wanted.
	pieces []*piece
	held   int64
}

// A piece is one request's worth of read-ahead.
type piece struct {
	store.Span
	// unread counts the wanted bytes that nobody has had yet, and users the goroutines that need its buffer.
	unread  int64
	users   int
	charged bool
	arrived chan struct{} // nil until it is asked for
	data    []byte
	err     error
}

func (p *piece) end() int64 { return p.Offset + p.Length }

func (r *reader) Size() int64 { return r.tail.Size }

func (r *reader) tailStart() int64 { return r.tail.Size - int64(len(r.tail.data)) }

// Prefetch implements store.Prefetcher. Spans that are near each other share a request.
func (r *reader) Prefetch(spans ...store.Span) {
	r.mu.Lock()
	defer r.mu.Unlock()
	var last *piece
	for _, span := range spans {
		for at, end := max(0, span.Offset), min(span.Offset+span.Length, r.tailStart()); at < end; {
			if last == nil || at < last.end() || at > last.end()+gapBytes || at >= last.Offset+blockBytes {
				last = &piece{Span: store.Span{Offset: at}}
				r.pieces = append(r.pieces, last)
			}
			next := min(end, last.Offset+blockBytes)
			last.Length, last.unread, at = next-last.Offset, last.unread+next-at, next
		}
	}
	r.pump()
}

// pump asks for as many pieces as the file's and the store's budgets allow.
func (r *reader) pump() {
	for _, p := range r.pieces {
		if p.arrived != nil {
			continue
		}
		if r.held+p.Length > aheadBytes || !r.store.reading.TryAcquire(p.Length) {
			return
		}
		p.charged, r.held = true, r.held+p.Length
		r.start(p)
	}
}

func (r *reader) start(p *piece) {
	p.arrived, p.users = make(chan struct{}), p.users+1
	go func() {
		defer r.leave(p, 0)
		defer close(p.arrived)
		defer fault.Internal.Recover(&p.err)
		p.data = allocate(int(p.Length))
		p.err = r.fetch(p.data, p.Offset)
	}()
}

// leave ends one use of a piece, and frees the piece after its last.
func (r *reader) leave(p *piece, read int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if p.users, p.unread = p.users-1, p.unread-int64(read); p.users == 0 && p.unread <= 0 {
		r.pieces = slices.DeleteFunc(r.pieces, func(other *piece) bool { return other == p })
		r.free(p)
		r.pump()
	}
}

func (r *reader) free(p *piece) {
	if release(p.data); p.charged {
		r.held -= p.Length
		r.store.reading.Release(p.Length)
	}
}

// enter returns the piece that holds an offset, or else where the next one starts.
func (r *reader) enter(at int64) (_ *piece, next int64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	next = r.tailStart()
	for _, p := range r.pieces {
		if p.Offset > at {
			next = min(next, p.Offset)
		} else if at < p.end() {
			if p.users++; p.arrived == nil {
				r.start(p)
			}
			return p, 0
		}
	}
	return nil, next
}

func (r *reader) ReadAt(buf []byte, offset int64) (n int, err error) {
	for err == nil && n < len(buf) {
		at := offset + int64(n)
		if at >= r.tail.Size {
			return n, io.EOF
		} else if at >= r.tailStart() {
			n += copy(buf[n:], r.tail.data[at-r.tailStart():])
			continue
		}
		p, next := r.enter(at)
		read := 0
		if p == nil {
			read = int(min(int64(len(buf)-n), next-at))
			err = r.fetch(buf[n:n+read], at)
		} else {
			if <-p.arrived; p.err == nil {
				read = copy(buf[n:], p.data[at-p.Offset:])
			}
			err = p.err
			r.leave(p, read)
		}
		if err == nil {
			n += read
		}
	}
	return n, err
}

func (r *reader) fetch(buf []byte, offset int64) error {
	return failed("read", r.key, try(r.ctx, func(ctx context.Context) error {
		body, info, err := r.store.bucket.get(ctx, r.store.object(r.key), store.Span{Offset: offset, Length: int64(len(buf))})
		if err != nil {
			return err
		}
		defer body.Close()
		if info.Tag != r.tail.Tag {
			r.store.tails.Remove(r.key)
			return errOverwritten
		}
		return fill(buf, body)
	}))
}

func (r *reader) Close() error {
	r.cancel()
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, p := range r.pieces {
		if p.unread = 0; p.users == 0 {
			r.free(p)
		}
	}
	r.pieces = nil
	return nil
}
