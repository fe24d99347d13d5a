// Package store is the one door to a lake's bytes.
//
// A key is a slash-separated path below the lake's root, such as
// "gdpr/customer/part-0.parquet"; the root itself is ".". No key, link or URI
// leads outside the lake. A missing key is fs.ErrNotExist. Every Store is safe
// for concurrent use.
package store

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"path"
	"slices"
	"time"
)

// A Store holds the files of one lake.
type Store interface {
	Open(ctx context.Context, key string) (Reader, error)
	Stat(ctx context.Context, key string) (Info, error)
	// List returns the direct children of a folder, sorted by name.
	List(ctx context.Context, dir string) ([]Entry, error)

	// Create starts a file under a key that has never been used.
	Create(ctx context.Context, key string) (Writer, error)
	// Put atomically and durably writes a file, replacing any that is there.
	Put(ctx context.Context, key string, data []byte) error
	// PutIfAbsent atomically and durably writes a file, or fails with
	// fs.ErrExist. After any other error the file may or may not be there.
	// Files closed or deleted before the call are durable before it appears.
	PutIfAbsent(ctx context.Context, key string, data []byte) error
	// Delete removes a file or an empty folder. A missing key is no error.
	Delete(ctx context.Context, key string) error

	// Key resolves an absolute path or URI, with escapes already decoded.
	Key(location string) (string, error)
	// Location is the inverse of Key: the unescaped URI of a key.
	Location(key string) string

	io.Closer
}

// A Reader gives ranged reads of one file.
type Reader interface {
	io.ReaderAt
	io.Closer
	Size() int64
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
}

// Info describes a file.
type Info struct {
	Size     int64
	Modified time.Time
}

// ReadAll returns a whole file.
func ReadAll(ctx context.Context, s Store, key string) ([]byte, error) {
	r, err := s.Open(ctx, key)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	data := make([]byte, r.Size())
	_, err = io.ReadFull(io.NewSectionReader(r, 0, r.Size()), data)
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

// ListIfExists is List, with a missing folder counted as empty.
func ListIfExists(ctx context.Context, s Store, dir string) ([]Entry, error) {
	entries, err := s.List(ctx, dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return entries, err
}

// Walk lists dir and the folders below it, parents first. visit returns the
// entries to go on with; the folders among them are entered.
func Walk(ctx context.Context, s Store, dir string, visit func(dir string, entries []Entry) ([]Entry, error)) error {
	entries, err := ListIfExists(ctx, s, dir)
	if err != nil {
		return err
	}
	if entries, err = visit(dir, entries); err != nil {
		return err
	}
	for _, e := range entries {
		if e.IsDir {
			if err := Walk(ctx, s, path.Join(dir, e.Name), visit); err != nil {
				return err
			}
		}
	}
	return nil
}

// Files lists the files at or below a key that engines take for data: all but
// the hidden, and those in hidden folders other than a partition's.
func Files(ctx context.Context, s Store, key string) (keys []string, err error) {
	if _, err := s.List(ctx, key); errors.Is(err, fs.ErrNotExist) {
		if exists, err := Exists(ctx, s, key); !exists {
			return nil, err
		}
		return []string{key}, nil
	}
	err = Walk(ctx, s, key, func(dir string, entries []Entry) ([]Entry, error) {
		entries = slices.DeleteFunc(entries, Entry.Hidden)
		for _, e := range entries {
			if !e.IsDir {
				keys = append(keys, path.Join(dir, e.Name))
			}
		}
		return entries, nil
	})
	return keys, err
}

// Within reports whether key lies below dir.
func Within(key, dir string) bool {
	return dir == "." || len(key) > len(dir) && key[len(dir)] == '/' && key[:len(dir)] == dir
}
