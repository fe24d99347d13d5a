package vacuum

import (
	"context"
	"maps"

	"dredge/lakefmt/delta"
	"dredge/lakefmt/store"
)

// followLinks gives each file that the log names through a link its real key too.
// The listing has it under that key, where it would pass for an orphan.
func (p *plan) followLinks(ctx context.Context) error {
	t := p.snapshot.Table
	resolver := store.NewResolver(t.Store)
	p.aliases = map[string]string{}
	for _, key := range unlisted(p.needed, p.stored) {
		realKey, err := resolver.RealKey(ctx, key)
		if err != nil {
			return err
		}
		if realKey != "" {
			p.needed[realKey] = true
		}
	}
	for _, key := range unlisted(p.retiredAt, p.stored) {
		realKey, err := resolver.RealKey(ctx, key)
		if err != nil {
			return err
		}
		switch {
		case realKey == key:
		case store.Within(realKey, t.Dir):
			if p.retiredAt[key].After(p.retiredAt[realKey]) {
				p.retiredAt[realKey] = p.retiredAt[key]
			}
			p.aliases[key] = realKey
		case store.Within(key, t.Dir) && !p.needed[key]:
			isStored, err := store.Exists(ctx, t.Store, key)
			if isStored || err != nil { // a link out of the lake cannot be examined
				p.Linked++
			}
		}
	}
	return nil
}

// unlisted returns the keys that the listing of the table's folder does not have as plain files.
func unlisted[T any](files map[string]T, listed map[string]bool) (keys []string) {
	for key := range files {
		if !listed[key] {
			keys = append(keys, key)
		}
	}
	return keys
}

// borrowedFiles adds to Options.Borrowed the tables within this one's folder, which a catalog does not list.
func (p *plan) borrowedFiles(ctx context.Context) (map[string]string, error) {
	others, err := p.Borrowed(ctx)
	if err != nil || len(p.nested) == 0 {
		return others, err
	}
	t := p.snapshot.Table
	borrowed := map[string]string{}
	maps.Copy(borrowed, others)
	for _, dir := range p.nested {
		nested := &delta.Table{Store: t.Store, Dir: dir}
		keys, _, err := nested.FilesWithin(ctx, store.NewResolver(t.Store), t.Dir)
		if err != nil {
			return nil, err
		}
		for _, key := range keys {
			borrowed[key] = dir
		}
	}
	return borrowed, nil
}
