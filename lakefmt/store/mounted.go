package store

import (
	"context"
	"errors"
	"maps"
	"path"
	"slices"
	"strings"

	"dredge/internal/fault"
)

// Mounted is a lake in which some top folders are other lakes.
type Mounted struct {
	// lakes are keyed by their folders. The root's is empty.
	lakes map[string]Store
}

// Mount refuses lakes that overlap, since one's VACUUM would not know of the other's tables, and a name that would hide a folder.
func Mount(ctx context.Context, root Store, mounts map[string]Store) (*Mounted, error) {
	m := &Mounted{lakes: map[string]Store{"": root}}
	entries, err := ListIfExists(ctx, root, ".")
	if err != nil {
		return nil, err
	}
	for name, lake := range mounts {
		if slices.ContainsFunc(entries, func(e Entry) bool { return strings.EqualFold(e.Name, name) }) {
			return nil, fault.Invalid.New("cannot mount %s: the lake has a folder of that name", name)
		}
		for _, other := range m.lakes {
			if holds(other, lake) || holds(lake, other) {
				return nil, fault.Invalid.New("cannot mount %s: it overlaps %s", name, other.Location("."))
			}
		}
		m.lakes[name], entries = lake, append(entries, Entry{Name: name})
	}
	return m, nil
}

func holds(outer, inner Store) bool {
	_, err := outer.Key(inner.Location("."))
	return err == nil
}

// Mounts lists the folders of a store that are other lakes.
func Mounts(s Store) []string {
	switch s := s.(type) {
	case *Mounted:
		return slices.Sorted(maps.Keys(s.lakes))[1:]
	case interface{ Unwrap() Store }:
		return Mounts(s.Unwrap())
	}
	return nil
}

// MountOf returns the mount that holds a key. It is empty for the root.
func MountOf(s Store, key string) string {
	if first, _, _ := strings.Cut(key, "/"); slices.Contains(Mounts(s), first) {
		return first
	}
	return ""
}

// split returns the folder of the lake that holds a key, and the key within that lake.
func (m *Mounted) split(key string) (mount, inner string) {
	first, rest, found := strings.Cut(key, "/")
	switch {
	case m.lakes[first] == nil || first == "":
		return "", key
	case rest != "":
		return first, rest
	case found:
		return first, "./"
	}
	return first, "."
}

func (m *Mounted) route(key string) (Store, string) {
	mount, inner := m.split(key)
	return m.lakes[mount], inner
}

// Open implements Store.
func (m *Mounted) Open(ctx context.Context, key string, stamp Stamp) (Reader, error) {
	lake, key := m.route(key)
	return lake.Open(ctx, key, stamp)
}

// Stat implements Store.
func (m *Mounted) Stat(ctx context.Context, key string) (Info, error) {
	lake, key := m.route(key)
	return lake.Stat(ctx, key)
}

// List implements Store.
func (m *Mounted) List(ctx context.Context, dir string) ([]Entry, error) {
	lake, inner := m.route(dir)
	entries, err := lake.List(ctx, inner)
	if dir != "." || err != nil {
		return entries, err
	}
	for _, name := range Mounts(m) {
		if slices.ContainsFunc(entries, func(e Entry) bool { return e.Name == name }) {
			return nil, fault.Invalid.New("the mount %s hides a folder that the lake has gained", name)
		}
		entries = append(entries, Entry{Name: name, IsDir: true})
	}
	slices.SortFunc(entries, ByName)
	return entries, nil
}

// Create implements Store.
func (m *Mounted) Create(ctx context.Context, key string) (Writer, error) {
	lake, key := m.route(key)
	return lake.Create(ctx, key)
}

// Put implements Store.
func (m *Mounted) Put(ctx context.Context, key string, data []byte) error {
	lake, key := m.route(key)
	return lake.Put(ctx, key, data)
}

// PutIfAbsent implements Store.
func (m *Mounted) PutIfAbsent(ctx context.Context, key string, data []byte) error {
	if err := m.Sync(); err != nil {
		return err
	}
	lake, key := m.route(key)
	return lake.PutIfAbsent(ctx, key, data)
}

// Delete implements Store.
func (m *Mounted) Delete(ctx context.Context, keys ...string) (err error) {
	byMount := map[string][]string{}
	for _, key := range keys {
		mount, inner := m.split(key)
		byMount[mount] = append(byMount[mount], inner)
	}
	for mount, keys := range byMount {
		err = errors.Join(err, m.lakes[mount].Delete(ctx, keys...))
	}
	return err
}

// Sync implements Store.
func (m *Mounted) Sync() (err error) {
	for _, lake := range m.lakes {
		err = errors.Join(err, lake.Sync())
	}
	return err
}

// Remnants implements Store.
func (m *Mounted) Remnants(ctx context.Context, prefix string) (all []Remnant, _ error) {
	only, inner := m.split(prefix)
	for mount, lake := range m.lakes {
		if mount != only && prefix != "" {
			continue
		}
		remnants, err := lake.Remnants(ctx, strings.TrimPrefix(inner, "./"))
		if err != nil {
			return nil, err
		}
		for _, r := range remnants {
			r.Key = path.Join(mount, r.Key)
			all = append(all, r)
		}
	}
	return all, nil
}

// Destroy implements Store.
func (m *Mounted) Destroy(ctx context.Context, remnants []Remnant) []error {
	errs := make([]error, len(remnants))
	for mount, lake := range m.lakes {
		var own []Remnant
		var places []int
		for i, r := range remnants {
			var of string
			if of, r.Key = m.split(r.Key); of == mount {
				own, places = append(own, r), append(places, i)
			}
		}
		for i, err := range lake.Destroy(ctx, own) {
			errs[places[i]] = err
		}
	}
	return errs
}

// Key implements Store.
func (m *Mounted) Key(location string) (key string, err error) {
	for mount, lake := range m.lakes {
		if key, err = lake.Key(location); err == nil {
			return path.Join(mount, key), nil
		}
	}
	return "", err
}

// Location implements Store.
func (m *Mounted) Location(key string) string {
	lake, key := m.route(key)
	return lake.Location(key)
}

// Close implements Store.
func (m *Mounted) Close() (err error) {
	for _, lake := range m.lakes {
		err = errors.Join(err, lake.Close())
	}
	return err
}
