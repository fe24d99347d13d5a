package load

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"

	"github.com/zeebo/xxh3"

	"dredge/internal/fault"
	"dredge/internal/parallel"
	"dredge/lakefmt/delta"
	"dredge/lakefmt/delta/admin"
	"dredge/lakefmt/store"
)

// loadedPrefix starts the id of each transaction action that records a loaded
// file. Those are checkpointed, so they outlive a cut of the log. The rest of
// the id is a hash, since a file's name can be a person's.
const loadedPrefix = delta.MarkerPrefix + "copy-1-"

// List returns the files at or below a key whose names match a glob, if one is given.
func List(ctx context.Context, s store.Store, key, pattern string) (files []File, err error) {
	keys, err := admin.DataFiles(ctx, s, key)
	if err != nil {
		return nil, err
	}
	if _, err := path.Match(pattern, ""); err != nil {
		return nil, fault.Invalid.New("the PATTERN is not a valid glob")
	}
	keys = slices.DeleteFunc(keys, func(key string) bool {
		matches, _ := path.Match(cmp.Or(pattern, "*"), path.Base(key))
		return !matches
	})
	files, err = parallel.Map(ctx, store.Readers(s, key), keys, func(ctx context.Context, key string) (File, error) {
		info, err := s.Stat(ctx, key)
		return File{Name: key, Size: info.Size, Modified: info.Modified, Open: func(ctx context.Context) (io.ReaderAt, func() error, error) {
			r, err := s.Open(ctx, key, store.Fresh)
			if err != nil {
				return nil, nil, err
			}
			return store.Whole(r), r.Close, nil
		}}, err
	})
	if err == nil && len(files) == 0 {
		return nil, fault.Gone.New("there are no files to load at %s", path.Join(key, pattern))
	}
	return files, err
}

func receipt(parts ...any) *delta.Txn {
	return &delta.Txn{AppID: fmt.Sprintf("%s%.16x", loadedPrefix, sha256.Sum256(fmt.Appendln(nil, parts...))), Version: 1}
}

// Unloaded returns the files that a table has not loaded, and the actions that record loading them.
// A file is the same if its path and its bytes are. Its date only spares reading it to find out.
func Unloaded(ctx context.Context, s *delta.Snapshot, files []File, force bool) (fresh []File, receipts []*delta.Txn, _ error) {
	for _, f := range files {
		byDate := receipt(f.Name, f.Size, f.Modified.UnixNano())
		if s.Txns[byDate.AppID] != nil && !force {
			continue
		}
		data, done, err := f.Open(ctx)
		if err != nil {
			return nil, nil, err
		}
		hash := xxh3.New()
		_, err = io.CopyBuffer(hash, io.NewSectionReader(data, 0, f.Size), make([]byte, 256<<10))
		if err = errors.Join(err, done()); err != nil {
			return nil, nil, err
		}
		if byBytes := receipt(f.Name, hash.Sum128()); s.Txns[byBytes.AppID] == nil || force {
			fresh, receipts = append(fresh, f), append(receipts, byDate, byBytes)
		}
	}
	return fresh, receipts, nil
}
