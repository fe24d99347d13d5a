package store

import (
	"context"
	"errors"
	"net/url"
	"path"
	"slices"
	"strings"
	"time"
)

// A RemnantKind says in what form storage keeps a remnant.
type RemnantKind string

// The kinds. Only the first can be read, and the last cannot be destroyed.
const (
	OldVersion   RemnantKind = "an old version"
	DeleteMarker RemnantKind = "a delete marker"
	Upload       RemnantKind = "an unfinished upload"
	SoftDeleted  RemnantKind = "a soft-deleted object"
)

// A Remnant is something that an object store keeps under a key, and that no listing of files shows.
type Remnant struct {
	Key  string
	Kind RemnantKind
	// ID tells it from the key's other remnants.
	ID string
	// Written is when its bytes arrived, and Until when storage lets a soft-deleted object go.
	Written, Until time.Time
}

// UnlistedID is the id of a remnant that stands for all the soft-deleted objects of a folder, when they cannot be listed.
const UnlistedID = "unlisted"

// Opaque reports whether the remnant has bytes that nobody can read.
func (r Remnant) Opaque() bool { return r.Kind == Upload || r.Kind == SoftDeleted }

// VersionFolder starts the name of a folder that is in no listing, and stands for one version of the file in it.
const VersionFolder = ".version-"

// Path is the key that names the remnant, and by which an old version is opened.
func (r Remnant) Path() string {
	return path.Join(path.Dir(r.Key), VersionFolder+url.QueryEscape(r.ID), path.Base(r.Key))
}

// SplitVersion is the inverse of Remnant.Path. Any other key has no id.
func SplitVersion(key string) (file, id string) {
	dir := path.Dir(key)
	escaped, isVersion := strings.CutPrefix(path.Base(dir), VersionFolder)
	id, err := url.QueryUnescape(escaped)
	if !isVersion || err != nil {
		return key, ""
	}
	return path.Join(path.Dir(dir), path.Base(key)), id
}

// Purge destroys what it can of the chosen remnants under a prefix, and reports
// whether all of them went. An erasure's search names any that stay.
func Purge(ctx context.Context, s Store, prefix string, chosen func(Remnant) bool) (isClear bool) {
	all, err := s.Remnants(ctx, prefix)
	if err != nil {
		return false
	}
	errs := s.Destroy(ctx, slices.DeleteFunc(all, func(r Remnant) bool { return !chosen(r) }))
	return errors.Join(errs...) == nil
}

// Shred deletes some files whose keys start alike, and purges their versions.
func Shred(ctx context.Context, s Store, keys ...string) error {
	err := s.Delete(ctx, keys...)
	prefix := keys[0]
	for slices.ContainsFunc(keys, func(key string) bool { return !strings.HasPrefix(key, prefix) }) {
		prefix = prefix[:len(prefix)-1]
	}
	sorted := slices.Sorted(slices.Values(keys))
	Purge(ctx, s, prefix, func(r Remnant) bool {
		_, found := slices.BinarySearch(sorted, r.Key)
		return found
	})
	return err
}

// forgetful is a store that keeps no remnants.
type forgetful struct{}

// Remnants implements Store.
func (forgetful) Remnants(context.Context, string) ([]Remnant, error) { return nil, nil }

// Destroy implements Store.
func (forgetful) Destroy(_ context.Context, remnants []Remnant) []error {
	return make([]error, len(remnants))
}
