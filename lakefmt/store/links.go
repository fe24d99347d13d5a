package store

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"sync"
	"syscall"

	"dredge/internal/fault"
)

// In a folder on a disk, symbolic links can give one file many keys. Its real
// key is the one that passes through no link. Whatever decides to delete a
// file must compare real keys.

// RealKey follows every link in a key. The file need not exist. It fails with
// fault.Denied if the links lead out of the lake, or round in a circle.
func RealKey(s Store, key string) (string, error) {
	local, inner := localOf(s, key)
	if local == nil {
		return key, nil
	}
	given := filepath.Join(local.names[1], inner)
	target, err := followLinks(given, maxLinks)
	if err != nil {
		return "", err
	}
	if target == given {
		return key, nil
	}
	realKey, err := s.Key(target)
	if err != nil {
		return "", fault.Denied.New("%s leads out of the lake through a link", key)
	}
	return realKey, nil
}

// localOf returns the folder on a disk that holds a key, and the key within it. It is nil for a store that has no links.
func localOf(s Store, key string) (*Local, string) {
	switch s := s.(type) {
	case *Local:
		return s, key
	case *Mounted:
		return localOf(s.route(key))
	case interface{ Unwrap() Store }:
		return localOf(s.Unwrap(), key)
	}
	return nil, ""
}

// maxLinks is how many dangling links are followed in a row.
const maxLinks = 8

// followLinks is filepath.EvalSymlinks for an absolute path whose end may not exist yet.
func followLinks(name string, linksLeft int) (string, error) {
	target, err := filepath.EvalSymlinks(name)
	if err == nil {
		return target, nil
	}
	errno, isSystems := errors.AsType[syscall.Errno](err)
	if !isSystems || linksLeft == 0 {
		return "", fault.Denied.New("a path has too many links")
	}
	if errno != syscall.ENOENT && errno != syscall.ENOTDIR {
		return "", err
	}
	parent, err := followLinks(filepath.Dir(name), linksLeft)
	if err != nil {
		return "", err
	}
	name = filepath.Join(parent, filepath.Base(name))
	// A link that leads nowhere yet still says where a new file would go.
	if target, err = os.Readlink(name); err != nil {
		return name, nil //nolint:nilerr // it is no link
	}
	if !filepath.IsAbs(target) {
		target = filepath.Join(parent, target)
	}
	return followLinks(filepath.Clean(target), linksLeft-1)
}

// A Resolver finds the real keys of many files, with one listing for each folder
// in place of a look at each file. It is safe for concurrent use.
type Resolver struct {
	store Store
	// folders maps a folder's key to its resolvedFolder.
	folders sync.Map
}

type resolvedFolder struct {
	// realKey is empty if the folder is outside the lake.
	realKey string
	links   map[string]bool
}

// NewResolver returns one that has seen nothing yet. It does not notice links that change later.
func NewResolver(s Store) *Resolver {
	return &Resolver{store: s}
}

// RealKey is the function RealKey, but it returns "" for a file that is not in the lake.
func (r *Resolver) RealKey(ctx context.Context, key string) (string, error) {
	if local, inner := localOf(r.store, key); local == nil || inner == "." {
		return key, nil
	}
	dir, name := path.Dir(key), path.Base(key)
	folder, err := r.folder(ctx, dir)
	switch {
	case err != nil || folder.realKey == "":
		return "", err
	case folder.links[name]:
		return r.follow(key)
	case folder.realKey == dir:
		return key, nil
	}
	return path.Join(folder.realKey, name), nil
}

func (r *Resolver) follow(key string) (string, error) {
	realKey, err := RealKey(r.store, key)
	if errors.Is(err, fault.Denied) {
		return "", nil
	}
	if errors.Is(err, fs.ErrPermission) { // it is taken to be what its name says
		return key, nil
	}
	return realKey, err
}

func (r *Resolver) folder(ctx context.Context, dir string) (resolvedFolder, error) {
	if known, isKnown := r.folders.Load(dir); isKnown {
		return known.(resolvedFolder), nil
	}
	realKey, err := r.RealKey(ctx, dir)
	if err != nil {
		return resolvedFolder{}, err
	}
	folder := resolvedFolder{realKey: realKey, links: map[string]bool{}}
	if realKey != "" {
		entries, err := ListIfExists(ctx, r.store, realKey)
		if err != nil && !errors.Is(err, fs.ErrPermission) {
			return folder, err
		}
		for _, e := range entries {
			if e.IsLink {
				folder.links[e.Name] = true
			}
		}
	}
	r.folders.Store(dir, folder)
	return folder, nil
}
