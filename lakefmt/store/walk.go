package store

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"slices"

	"dredge/internal/parallel"
)

// ListIfExists is List, with a missing folder counted as empty.
func ListIfExists(ctx context.Context, s Store, dir string) ([]Entry, error) {
	entries, err := s.List(ctx, dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return entries, err
}

// A Listing is a folder's entries, or why there are none.
type Listing struct {
	Dir     string
	Entries []Entry
	Err     error
}

// ListBelow lists, many at once, the folders among a folder's entries.
func ListBelow(ctx context.Context, s Store, dir string, entries []Entry) ([]Listing, error) {
	folders := slices.DeleteFunc(slices.Clone(entries), func(e Entry) bool { return !e.IsDir })
	return parallel.Map(ctx, Readers(s, dir), folders, func(ctx context.Context, e Entry) (Listing, error) {
		l := Listing{Dir: path.Join(dir, e.Name)}
		l.Entries, l.Err = ListIfExists(ctx, s, l.Dir)
		return l, nil
	})
}

// A Visitor returns the entries to go on with. The folders among them are entered.
type Visitor func(dir string, entries []Entry) ([]Entry, error)

// Walk visits dir and the folders below it one at a time, parents first.
func Walk(ctx context.Context, s Store, dir string, visit Visitor) error {
	entries, err := ListIfExists(ctx, s, dir)
	return walk(ctx, s, Listing{dir, entries, err}, visit)
}

func walk(ctx context.Context, s Store, l Listing, visit Visitor) error {
	if l.Err != nil {
		return l.Err
	}
	entries, err := visit(l.Dir, l.Entries)
	if err != nil {
		return err
	}
	below, err := ListBelow(ctx, s, l.Dir, entries)
	for i := 0; i < len(below) && err == nil; i++ {
		err = walk(ctx, s, below[i], visit)
	}
	return err
}

// Files lists the files at or below a key that engines take for data: all but
// the hidden, and those in hidden folders other than a partition's.
func Files(ctx context.Context, s Store, key string) (keys []string, _ error) {
	entries, err := s.List(ctx, key)
	if errors.Is(err, fs.ErrNotExist) {
		if exists, err := Exists(ctx, s, key); !exists {
			return nil, err
		}
		return []string{key}, nil
	}
	err = walk(ctx, s, Listing{key, entries, err}, func(dir string, entries []Entry) ([]Entry, error) {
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

// DeleteInOrder stops at the first key that stays. What it has deleted is durable.
func DeleteInOrder(ctx context.Context, s Store, keys []string) error {
	for _, key := range keys {
		if err := s.Delete(ctx, key); err != nil {
			return err
		}
	}
	return s.Sync()
}

// DeleteEmpty removes a folder, and those above it and below top, for as long as they are empty. A folder's name can be a person's.
func DeleteEmpty(ctx context.Context, s Store, dir, top string) {
	for Within(dir, top) && s.Delete(ctx, dir+"/") == nil {
		dir = path.Dir(dir)
	}
}
