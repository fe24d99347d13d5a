package catalog

import (
	"context"
	"errors"
	"maps"
	"path"
	"slices"

	"dredge/lakefmt/delta"
	"dredge/lakefmt/store"
)

// WithInheritedTags gives a shallow clone the tags of the tables whose files it
// uses, or used lately. If one cannot be read, it returns the error too.
func (l *Lake) WithInheritedTags(ctx context.Context, s *delta.Snapshot) (_ *delta.Snapshot, isClone bool, _ error) {
	tagged, err := l.inherit(ctx, s, []string{s.Table.Dir})
	return tagged, tagged != s, err
}

func (l *Lake) inherit(ctx context.Context, own *delta.Snapshot, heirs []string) (s *delta.Snapshot, err error) {
	s = own
	lenders, err := l.lenders(ctx, own)
	for _, dir := range lenders {
		if slices.Contains(heirs, dir) {
			continue
		}
		source, sourceErr := l.At(dir).Latest(ctx)
		if sourceErr == nil {
			source, sourceErr = l.inherit(ctx, source, append(slices.Clip(heirs), dir))
			s = s.TaggedAs(source).TaggedAs(own)
		}
		err = errors.Join(err, sourceErr)
	}
	return s, err
}

// lenders lists the other tables in whose folders a table has or had files.
func (l *Lake) lenders(ctx context.Context, s *delta.Snapshot) ([]string, error) {
	folders, tables := map[string]bool{}, map[string]bool{}
	note := func(logPath string) {
		if key, err := s.Table.Key(logPath); err == nil && !store.Within(key, s.Table.Dir) {
			folders[path.Dir(key)] = true
		}
	}
	for _, add := range s.Files {
		note(add.Path)
	}
	for _, r := range s.Tombstones {
		note(r.Path)
	}
	for dir := range folders {
		for ; dir != "." && !tables[dir]; dir = path.Dir(dir) {
			if isTable, err := l.isTable(ctx, dir); err != nil {
				return nil, err
			} else if isTable {
				tables[dir] = true
				break
			}
		}
	}
	return slices.Sorted(maps.Keys(tables)), nil
}
