package catalog

import (
	"context"
	"path/filepath"
	"strings"

	"dredge/internal/fault"
	"dredge/lakefmt/store"
	"dredge/lakefmt/store/cloud"
)

// An Address says where a lake is.
type Address struct {
	// Root is a folder or a URL, and each of Mounts is NAME= and another.
	Root   string
	Mounts []string
	// Endpoint is that of every URL that gives none of its own.
	Endpoint string
}

// Absolute returns the address as a process in another folder needs it.
func (a Address) Absolute() Address {
	absolute := func(location string) string {
		if whole, err := filepath.Abs(location); err == nil && !isURL(location) {
			return whole
		}
		return location
	}
	whole := Address{Root: absolute(a.Root), Endpoint: a.Endpoint}
	for _, mount := range a.Mounts {
		name, location, _ := strings.Cut(mount, "=")
		whole.Mounts = append(whole.Mounts, name+"="+absolute(location))
	}
	return whole
}

func isURL(location string) bool { return strings.Contains(location, "://") }

// Open returns the lake's storage, whose buffers take up to so many bytes.
func (a Address) Open(ctx context.Context, memory int64) (store.Store, error) {
	open := func(location string) (store.Store, error) {
		if folder := strings.TrimPrefix(location, "file://"); !isURL(folder) {
			return store.OpenLocal(folder)
		}
		return cloud.Open(ctx, location, a.Endpoint, memory/int64(3*(1+len(a.Mounts))))
	}
	root, err := open(a.Root)
	if err != nil || len(a.Mounts) == 0 {
		return root, err
	}
	mounts := map[string]store.Store{}
	for _, mount := range a.Mounts {
		name, location, _ := strings.Cut(mount, "=")
		if CheckName(name) != nil || location == "" || mounts[name] != nil || isMain(name) || IsReserved(name) {
			return nil, fault.Invalid.New("a mount is NAME=DIR or NAME=URL, with a name that no other database has")
		}
		if mounts[name], err = open(location); err != nil {
			return nil, err
		}
	}
	return store.Mount(ctx, root, mounts)
}
