package delta

import (
	"bytes"
	"context"
	"log/slog"
	"path"
	"slices"

	"dredge/lakefmt/store"
)

// ManifestDir holds the symlink manifests through which Presto, Athena and
// Redshift read a table: for each partition, a list of its files.
const ManifestDir = "_symlink_format_manifest"

const manifestName = "manifest"

// RefreshManifests brings a table's manifests, if it has any, up to this snapshot.
func (s *Snapshot) RefreshManifests(ctx context.Context) error {
	return s.refreshManifests(ctx, func() (bool, error) { return s.Table.hasManifests(ctx) })
}

func (t *Table) hasManifests(ctx context.Context) (bool, error) {
	return store.Exists(ctx, t.Store, path.Join(t.Dir, ManifestDir)+"/")
}

func (s *Snapshot) refreshManifests(ctx context.Context, hasManifests func() (bool, error)) error {
	t := s.Table
	root := path.Join(t.Dir, ManifestDir)
	if exists, err := hasManifests(); err != nil || !exists && !s.Enabled(PropManifests) {
		return err
	}
	lists, err := s.manifests(root)
	if err != nil {
		return err
	}
	for key, list := range lists {
		if stored, err := store.ReadAll(ctx, t.Store, key); err == nil && bytes.Equal(stored, list) {
			continue
		}
		if err := t.Store.Put(ctx, key, list); err != nil {
			return err
		}
	}
	// A partition that is gone must not live on in a folder's name.
	var stale []string
	wanted := map[string]bool{}
	for key := range lists {
		for wanted[store.ChecksumOf(key)] = true; key != root; key = path.Dir(key) {
			wanted[key] = true
		}
	}
	err = store.Walk(ctx, t.Store, root, func(dir string, entries []store.Entry) ([]store.Entry, error) {
		for _, e := range entries {
			if key := path.Join(dir, e.Name); !wanted[key] && e.IsDir {
				stale = append(stale, key+"/")
			} else if !wanted[key] {
				stale = append(stale, key)
			}
		}
		return entries, nil
	})
	if slices.Reverse(stale); err != nil {
		return err
	}
	if len(stale) > 0 && !s.fitsManifests() {
		slog.Warn("removing the symlink manifests of a table with deletion vectors or column mapping", "table", t.Dir)
	}
	return store.DeleteInOrder(ctx, t.Store, stale)
}

// fitsManifests reports whether an engine that reads the table's files as plain Parquet gets its rows.
// That engine would show the rows behind deletion vectors, and NULL for a column under another name.
func (s *Snapshot) fitsManifests() bool {
	if s.Mapped() && hasOtherPhysicalNames(s.Schema) {
		return false
	}
	return !s.hasVectors()
}

func (s *Snapshot) hasVectors() bool {
	return slices.ContainsFunc(s.Files, func(add *Add) bool { return add.Vector != nil })
}

// manifests returns the text of each manifest by its key. A table that they would misrepresent has none.
func (s *Snapshot) manifests(root string) (map[string][]byte, error) {
	lists := map[string][]byte{}
	if !s.fitsManifests() {
		return lists, nil
	}
	if len(s.Partitions) == 0 {
		lists[path.Join(root, manifestName)] = []byte{}
	}
	for _, add := range s.Files {
		key, err := s.Table.Key(add.Path)
		if err != nil {
			return nil, err
		}
		manifest := path.Join(root, s.PartitionDir(add.PartitionValues), manifestName)
		lists[manifest] = append(lists[manifest], s.Table.Store.Location(key)+"\n"...)
	}
	return lists, nil
}
