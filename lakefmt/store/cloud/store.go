package cloud

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"net/http"
	"slices"
	"strings"
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/sync/semaphore"

	"dredge/lakefmt/store"
)

// A Store is a lake under one prefix of a bucket.
type Store struct {
	address
	bucket    bucket
	transport *http.Transport
	tails     *lru.Cache[string, tail]
	// reading and writing hold the bytes of read-ahead and of parts on their way.
	reading, writing *semaphore.Weighted

	probeMu sync.Mutex
	probed  bool
}

// Sync implements store.Store. What a service has answered is durable.
func (*Store) Sync() error { return nil }

// Close implements store.Store.
func (s *Store) Close() error {
	s.transport.CloseIdleConnections()
	return nil
}

// Stat implements store.Store.
func (s *Store) Stat(ctx context.Context, key string) (info store.Info, err error) {
	if dir, isFolder := strings.CutSuffix(key, "/"); !isFolder {
		info, err = retry(ctx, func(ctx context.Context) (store.Info, error) { return s.bucket.head(ctx, s.object(key)) })
	} else if dir != "." {
		_, err = s.children(ctx, dir, 1)
	}
	return info, failed("stat", key, err)
}

// List implements store.Store.
func (s *Store) List(ctx context.Context, dir string) ([]store.Entry, error) {
	entries, err := s.children(ctx, dir, 0)
	entries = slices.DeleteFunc(entries, isMarker)
	slices.SortFunc(entries, store.ByName)
	return slices.Compact(entries), failed("list", dir, err)
}

// A marker is the empty object by which some tools show a folder.
func isMarker(e store.Entry) bool { return e.Name == "" }

// children returns all of a folder's entries and its marker. With a limit it returns so many objects
// from any depth instead, since MinIO still lists a folder that holds nothing but old versions.
func (s *Store) children(ctx context.Context, dir string, limit int32) (all []store.Entry, _ error) {
	prefix, delimiter, size := s.folder(dir), "", limit
	if limit == 0 {
		delimiter, size = "/", pageSize
	}
	err := eachPage(ctx, func(ctx context.Context, token string) (string, error) {
		entries, next, err := s.bucket.list(ctx, prefix, delimiter, token, size)
		for _, e := range entries {
			if e.Name = strings.TrimPrefix(e.Name, prefix); e.Name != "" {
				e.Name = spell(strings.TrimSuffix(e.Name, "/"))
			}
			all = append(all, e)
		}
		if limit > 0 && len(all) >= int(limit) {
			next = ""
		}
		return next, err
	})
	if err == nil && len(all) == 0 && dir != "." {
		err = fs.ErrNotExist
	}
	return all, err
}

// Put implements store.Store.
func (s *Store) Put(ctx context.Context, key string, data []byte) error {
	if err := s.probe(ctx); err != nil {
		return err
	}
	return failed("put", key, s.put(ctx, key, data, false))
}

func (s *Store) put(ctx context.Context, key string, data []byte, ifAbsent bool) error {
	return try(ctx, func(ctx context.Context) error { return s.bucket.put(ctx, s.name(key), data, ifAbsent) })
}

// PutIfAbsent implements store.Store.
func (s *Store) PutIfAbsent(ctx context.Context, key string, data []byte) error {
	if err := s.probe(ctx); err != nil {
		return err
	}
	err := s.put(ctx, key, data, true)
	if errors.Is(err, fs.ErrExist) && errors.Is(err, store.ErrInDoubt) {
		// The object in the way may be our own, from an attempt whose reply was lost.
		stored, readErr := store.ReadAll(ctx, s, key)
		switch {
		case readErr != nil:
			err = doubted{errors.New(readErr.Error())}
		case bytes.Equal(stored, data):
			err = nil
		default:
			err = fs.ErrExist
		}
	}
	return failed("put", key, err)
}

// ProbeKey is an empty object that stays in the lake, so that one request shows a conditional put being refused.
const ProbeKey = ".dredge-probe"

// probe comes before every write, and asks the service until it has once passed.
func (s *Store) probe(ctx context.Context) error {
	s.probeMu.Lock()
	defer s.probeMu.Unlock()
	for attempt := 0; !s.probed; attempt++ {
		err := s.put(ctx, ProbeKey, nil, true)
		switch s.probed = errors.Is(err, fs.ErrExist); {
		case err == nil && attempt > 0, answered(err, http.StatusNotImplemented):
			return errUnconditional
		case err != nil && !s.probed:
			return failed("put", s.Location(ProbeKey), err)
		}
	}
	return nil
}
