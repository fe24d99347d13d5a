// Package store is the one door to a lake's bytes.
//
// A key is a slash-separated path below the lake's root, such as
// "gdpr/customer/part-0.parquet"; the root itself is ".". To Stat and Delete,
// a key that ends in a slash is a folder. No key, link or URI leads outside
// the lake. A missing key is fs.ErrNotExist. Every Store is safe for concurrent use.
package store

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"strings"
	"time"

	"dredge/internal/parallel"
)

// A Store holds the files of one lake.
type Store interface {
	// Open may answer from what it read the last time that it was given the same stamp, unless that is Fresh.
	Open(ctx context.Context, key string, stamp Stamp) (Reader, error)
	Stat(ctx context.Context, key string) (Info, error)
	// List returns the direct children of a folder, sorted by name.
	List(ctx context.Context, dir string) ([]Entry, error)

	// Create starts a file under a key that has never been used.
	Create(ctx context.Context, key string) (Writer, error)
	// Put atomically and durably writes a file, replacing any that is there.
	Put(ctx context.Context, key string, data []byte) error
	// PutIfAbsent atomically and durably writes a file, or fails with
	// fs.ErrExist. After any other error the file may or may not be there.
	// Across a network a request can arrive twice, so even the file in the way may be the caller's own.
	// Files closed or deleted before the call are durable before it appears.
	PutIfAbsent(ctx context.Context, key string, data []byte) error
	// Delete removes files and empty folders, in no order. A missing key is no error.
	Delete(ctx context.Context, keys ...string) error
	// Sync makes the deletes so far durable, as the next put would.
	Sync() error

	// Remnants lists what storage keeps of the keys that start with a prefix, besides their present bytes.
	Remnants(ctx context.Context, prefix string) ([]Remnant, error)
	// Destroy removes remnants, and returns why each one stays, or nil.
	Destroy(ctx context.Context, remnants []Remnant) []error

	// Key resolves an absolute path or URI, with escapes already decoded.
	Key(location string) (string, error)
	// Location is the inverse of Key: the unescaped URI of a key.
	Location(key string) string

	io.Closer
}

// ErrInDoubt marks a failed write that may yet take effect.
var ErrInDoubt = errors.New("the request may still take effect")

// A Stamp is a file's size and time as a log gives them.
type Stamp struct{ Size, Millis int64 }

// Fresh is the stamp of a file that may have changed.
var Fresh Stamp

// A Reader gives ranged reads of one file.
type Reader interface {
	io.ReaderAt
	io.Closer
	Size() int64
}

// A Span is a run of a file's bytes.
type Span struct{ Offset, Length int64 }

// A Prefetcher is a Reader that gains by being told, in order, what will be read.
type Prefetcher interface {
	Prefetch(spans ...Span)
}

// A Writer fills a new file. Close makes its bytes durable.
type Writer interface {
	io.WriteCloser
	// Abort removes the file, unless Close has succeeded.
	Abort()
}

// An Entry is one child of a folder.
type Entry struct {
	Name  string
	IsDir bool
	// IsLink is set for a symbolic link, whatever it leads to.
	IsLink bool
	// Info is set for a file if listing gave it for free.
	Info Info
}

// Info describes a file.
type Info struct {
	Size     int64
	Modified time.Time
	// Tag changes with the file's bytes, where Modified is too coarse to.
	Tag string
}

// Equal reports whether two descriptions are of the same bytes.
func (i Info) Equal(other Info) bool {
	return i.Size == other.Size && i.Modified.Equal(other.Modified) && i.Tag == other.Tag
}

// IsRemote reports whether a key is across a network, where each request takes long and many can wait at once.
func IsRemote(s Store, key string) bool { return strings.Contains(s.Location(key), "://") }

// Readers is how many small files around a key to read at once.
func Readers(s Store, key string) int {
	if IsRemote(s, key) {
		return 2 * parallel.Waiters()
	}
	return parallel.Cores()
}

// Whole reads a file from its start to its end.
func Whole(r Reader) *io.SectionReader {
	if ahead, ok := r.(Prefetcher); ok {
		ahead.Prefetch(Span{0, r.Size()})
	}
	return io.NewSectionReader(r, 0, r.Size())
}

// ReadAll returns a whole file.
func ReadAll(ctx context.Context, s Store, key string) ([]byte, error) {
	r, err := s.Open(ctx, key, Fresh)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	data := make([]byte, r.Size())
	_, err = io.ReadFull(Whole(r), data)
	return data, err
}

// Exists reports whether a key is stored.
func Exists(ctx context.Context, s Store, key string) (bool, error) {
	_, err := s.Stat(ctx, key)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil, err
}

// Within reports whether key lies below dir.
func Within(key, dir string) bool {
	return dir == "." || len(key) > len(dir) && key[len(dir)] == '/' && key[:len(dir)] == dir
}
