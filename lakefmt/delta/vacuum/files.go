package vacuum

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	"dredge/internal/parallel"
	"dredge/lakefmt/delta"
	"dredge/lakefmt/store"
)

// IcebergDir is where UniForm keeps the table's Iceberg metadata.
const IcebergDir = "metadata"

// listFiles walks the table's folder. Files are found by listing, because
// tombstones age out of checkpoints and failed writes never had any.
func (p *plan) listFiles(ctx context.Context) (keys []string, err error) {
	t := p.snapshot.Table
	p.described = map[string]store.Info{}
	err = store.Walk(ctx, t.Store, t.Dir, func(dir string, entries []store.Entry) ([]store.Entry, error) {
		if dir != t.Dir && delta.HoldsLog(entries) {
			p.nested = append(p.nested, dir)
			keys = append(keys, path.Join(dir, delta.LogDir)+"/") // another table lives here
			return nil, nil
		}
		if dir == path.Join(t.Dir, IcebergDir) && (p.snapshot.Property(delta.PropUniversalFormats) != "" ||
			slices.ContainsFunc(entries, func(e store.Entry) bool { return strings.HasSuffix(e.Name, ".metadata.json") })) {
			p.Iceberg, keys = true, append(keys, dir+"/")
			return nil, nil
		}
		if dir != t.Dir {
			p.folders = append(p.folders, dir)
		}
		return slices.DeleteFunc(entries, func(e store.Entry) bool {
			key := dir + "/" + e.Name
			// A link may stand for a folder, through which live files are named.
			skipped := e.IsLink || e.IsDir && !enters(key)
			if skipped {
				keys = append(keys, key+"/")
			} else if !e.IsDir {
				keys = append(keys, key)
			}
			if !e.Info.Modified.IsZero() {
				p.described[key] = e.Info
			}
			return skipped
		}), nil
	})
	return keys, err
}

// enters reports whether VACUUM looks into a folder of the table.
func enters(dir string) bool {
	if path.Base(path.Dir(dir)) == indexDir {
		return false
	}
	folder := store.Entry{Name: path.Base(dir), IsDir: true}
	return !folder.Hidden() || folder.Name == delta.ChangeDir || folder.Name == indexDir
}

// chooseFiles decides the fate of each listed key. One that ends in a slash
// stands for a folder that is not ours to enter.
func (p *plan) chooseFiles(ctx context.Context, listed []string) error {
	needed, retiredAt, err := p.neededFiles()
	if err != nil {
		return err
	}
	p.needed, p.retiredAt, p.stored = needed, retiredAt, make(map[string]bool, len(listed))
	for _, key := range listed {
		p.stored[key] = true
	}
	if err := p.followLinks(ctx); err != nil {
		return err
	}
	var candidates, checksums, indexes, summaries []string
	for _, key := range listed {
		name := key[strings.LastIndexByte(key, '/')+1:]
		if _, isChecksum := store.Checksummed(name); isChecksum {
			checksums = append(checksums, key)
		} else if at, retired := retiredAt[key]; retired && !needed[key] && !p.expired(at) {
			p.Young, p.Waiting = p.Young+1, append(p.Waiting, File{Key: key, Until: at.Add(p.retention())})
		} else if !needed[key] && !retired && inIndexDir(key) {
			indexes = append(indexes, key)
		} else if !needed[key] && !retired && isSummary(name) {
			summaries = append(summaries, key)
		} else if !needed[key] && name != "" && (retired || !(store.Entry{Name: name}).Hidden()) {
			candidates = append(candidates, key)
		}
	}
	if err := p.chooseAmong(ctx, candidates, retiredAt); err != nil {
		return err
	}
	if err := p.chooseSummaries(ctx, summaries, retiredAt); err != nil {
		return err
	}
	if err := p.chooseIndexes(ctx, indexes, retiredAt); err != nil {
		return err
	}
	for _, key := range checksums {
		if name, _ := store.Checksummed(path.Base(key)); !p.stored[path.Join(path.Dir(key), name)] {
			p.stored[key], p.litter = false, append(p.litter, key)
		}
	}
	p.chooseFolders()
	return p.chooseLogLitter(ctx)
}

// neededFiles returns the live files, and when each retired one was last in use.
func (p *plan) neededFiles() (needed map[string]bool, retiredAt map[string]time.Time, err error) {
	s := p.snapshot
	needed, retiredAt = make(map[string]bool, len(s.Files)), map[string]time.Time{}
	for _, add := range s.Files {
		keys, err := s.Table.Keys(add.Path, add.Vector)
		if err != nil {
			return nil, nil, err
		}
		for _, key := range keys {
			needed[key] = true
		}
	}
	for _, r := range p.retired {
		for _, key := range r.keys {
			if r.at.After(retiredAt[key]) {
				retiredAt[key] = r.at
			}
		}
	}
	return needed, retiredAt, nil
}

func (p *plan) chooseAmong(ctx context.Context, candidates []string, retiredAt map[string]time.Time) error {
	if len(candidates) == 0 || p.KeepFiles {
		return nil
	}
	borrowed, err := p.borrowedFiles(ctx)
	if err != nil {
		return err
	}
	infos, err := parallel.Map(ctx, parallel.Cores(), candidates, p.stat)
	for i, key := range candidates {
		_, retired := retiredAt[key]
		switch f := (File{Key: key, Size: infos[i].Size, For: borrowed[key]}); {
		case !retired && !p.expired(infos[i].Modified): // a writer may be about to commit it
			f.Until = infos[i].Modified.Add(p.retention())
			p.Waiting = append(p.Waiting, f)
		case f.For != "":
			p.Kept = append(p.Kept, f)
		default:
			p.stored[key], p.Deleted = false, append(p.Deleted, f)
		}
	}
	return err
}

// stat takes a file that has vanished for an old, empty one.
func (p *plan) stat(ctx context.Context, key string) (store.Info, error) {
	if info, listed := p.described[key]; listed {
		return info, nil
	}
	info, err := p.snapshot.Table.Store.Stat(ctx, key)
	if errors.Is(err, fs.ErrNotExist) {
		return info, nil
	}
	return info, err
}

// chooseFolders keeps those that will be empty: a partition's folder is named for its value.
func (p *plan) chooseFolders() {
	occupied := map[string]bool{}
	for key, stays := range p.stored {
		for stays && strings.Contains(key, "/") {
			key = key[:strings.LastIndexByte(key, '/')]
			stays, occupied[key] = !occupied[key], true
		}
	}
	p.folders = slices.DeleteFunc(p.folders, func(dir string) bool { return occupied[dir] })
	slices.Reverse(p.folders)
}

// chooseLogLitter finds the temporary files of commits that never landed.
func (p *plan) chooseLogLitter(ctx context.Context) error {
	t := p.snapshot.Table
	var keys []string
	for _, e := range p.log.Others {
		if !e.IsDir && strings.Contains(e.Name, ".tmp") {
			keys = append(keys, t.LogKey(e.Name))
		} else if e.IsDir && e.Name == ".tmp" {
			entries, err := t.Store.List(ctx, t.LogKey(e.Name))
			if err != nil {
				return err
			}
			for _, inner := range entries {
				keys = append(keys, t.LogKey(path.Join(e.Name, inner.Name)))
			}
		}
	}
	for _, f := range p.log.Files {
		if f.Kind == delta.OtherFile && strings.Contains(f.Name, ".tmp") {
			keys = append(keys, t.LogKey(f.Name))
		}
	}
	for _, key := range keys {
		info, err := p.stat(ctx, key)
		if err != nil {
			return err
		}
		if p.expired(info.Modified) {
			p.litter = append(p.litter, key)
		}
	}
	return nil
}

// gone reports whether a file is absent from storage once this VACUUM is done.
func (p *plan) gone(ctx context.Context, key string) (bool, error) {
	if realKey, isAlias := p.aliases[key]; isAlias {
		key = realKey
	}
	if stays, listed := p.stored[key]; listed {
		return !stays, nil
	}
	exists, err := store.Exists(ctx, p.snapshot.Table.Store, key)
	return !exists, err
}
