package store

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"

	"dredge/internal/fault"
	"dredge/internal/parallel"
)

// Local is a lake in a folder of this machine.
type Local struct {
	forgetful
	root *os.Root
	// names are the root's absolute path as given, then with links resolved.
	names [2]string
	// link is root.Link, unless a test stands in for a network file system.
	link func(from, to string) error

	dirtyMu sync.Mutex
	dirty   map[string]bool // folders whose entries changed since their last sync
	syncMu  sync.Mutex      // held while dirty folders are being synced
}

// OpenLocal opens the lake in an existing folder.
func OpenLocal(dir string) (*Local, error) {
	given, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(given)
	if err != nil {
		return nil, fault.Invalid.New("cannot open the lake: %w", err)
	}
	resolved, err := filepath.EvalSymlinks(given)
	if err != nil {
		return nil, err
	}
	return &Local{root: root, names: [2]string{given, resolved}, link: root.Link, dirty: map[string]bool{}}, nil
}

// Close implements Store.
func (l *Local) Close() error { return errors.Join(l.Sync(), l.root.Close()) }

// Key implements Store. Another engine may know the lake by a link of its own.
func (l *Local) Key(location string) (string, error) {
	name := strings.TrimPrefix(location, "file:")
	if key, within := l.keyOf(name); within {
		return key, nil
	}
	if filepath.IsAbs(name) {
		if target, err := followLinks(filepath.Clean(name), maxLinks); err == nil {
			if key, within := l.keyOf(target); within {
				return key, nil
			}
		}
	}
	return "", fault.Denied.New("%s is outside the lake", location)
}

func (l *Local) keyOf(name string) (key string, within bool) {
	for _, root := range l.names {
		if key, err := filepath.Rel(root, name); err == nil && filepath.IsLocal(key) {
			return filepath.ToSlash(key), true
		}
	}
	return "", false
}

// Location implements Store.
func (l *Local) Location(key string) string { return "file:" + path.Join(l.names[0], key) }

type localReader struct {
	*os.File
	size int64
}

func (r localReader) Size() int64 { return r.size }

// Open implements Store.
func (l *Local) Open(_ context.Context, key string, _ Stamp) (Reader, error) {
	// Without O_NONBLOCK a named pipe in the lake would hang the statement.
	f, err := l.root.OpenFile(key, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	info, err := f.Stat()
	if err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return localReader{f, info.Size()}, nil
}

// Stat implements Store.
func (l *Local) Stat(_ context.Context, key string) (Info, error) {
	info, err := l.root.Stat(key)
	if err != nil {
		return Info{}, classify(err)
	}
	return Info{Size: info.Size(), Modified: info.ModTime()}, nil
}

// List implements Store.
func (l *Local) List(_ context.Context, dir string) ([]Entry, error) {
	f, err := l.root.OpenFile(dir, os.O_RDONLY|syscall.O_DIRECTORY, 0)
	if err != nil {
		return nil, classify(err)
	}
	defer f.Close()
	// A folder opened through os.Root stats every entry as it lists. A plain
	// handle on the same descriptor takes the types from the folder itself.
	fd, err := syscall.Dup(int(f.Fd()))
	if err != nil {
		return nil, err
	}
	plain := os.NewFile(uintptr(fd), f.Name())
	defer plain.Close()
	children, err := plain.ReadDir(-1)
	if err != nil {
		return nil, err
	}
	entries := make([]Entry, len(children))
	for i, child := range children {
		entries[i] = Entry{Name: child.Name(), IsDir: child.IsDir(), IsLink: child.Type() == fs.ModeSymlink}
	}
	slices.SortFunc(entries, ByName)
	return entries, nil
}

func classify(err error) error {
	switch errno, isSystems := errors.AsType[syscall.Errno](err); {
	case errno == syscall.ENOTDIR:
		return errors.Join(fs.ErrNotExist, err)
	case errno == syscall.ELOOP || !isSystems && !errors.Is(err, fs.ErrClosed): // a link that leads nowhere in the lake
		return fmt.Errorf("%w: %w", fs.ErrPermission, err)
	}
	return err
}

// maxAttempts is how often a write starts again because a VACUUM has deleted its empty folder or its temporary file.
const maxAttempts = 10

// Create implements Store.
func (l *Local) Create(_ context.Context, key string) (Writer, error) {
	w, err := l.create(key)
	if err != nil {
		return nil, explainFull(err)
	}
	return w, nil
}

func (l *Local) create(key string) (*localWriter, error) {
	for attempt := 1; ; attempt++ {
		f, err := l.root.OpenFile(key, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
		if err == nil {
			return &localWriter{store: l, key: key, file: f}, nil
		}
		if !errors.Is(err, fs.ErrNotExist) || attempt == maxAttempts {
			return nil, err
		}
		if err := l.makeDirs(path.Dir(key)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
}

func (l *Local) makeDirs(dir string) error {
	for d := dir; d != "."; d = path.Dir(d) {
		defer l.touch(d)
	}
	return l.root.MkdirAll(dir, 0o777)
}

// Put implements Store.
func (l *Local) Put(ctx context.Context, key string, data []byte) error {
	// Hadoop would hold the new bytes to the checksum of the old ones.
	if err := l.Delete(ctx, ChecksumOf(key)); err != nil {
		return err
	}
	return l.publish(ctx, key, data, l.root.Rename)
}

// PutIfAbsent implements Store. A hard link fails if its name is taken.
func (l *Local) PutIfAbsent(ctx context.Context, key string, data []byte) error {
	return l.publish(ctx, key, data, func(temp, key string) error {
		err := l.link(temp, key)
		// NFS repeats a request whose reply was lost, and the repeat finds the link that the first has made.
		if err != nil && l.isSameFile(temp, key) {
			return nil
		}
		return err
	})
}

func (l *Local) isSameFile(a, b string) bool {
	first, firstErr := l.root.Lstat(a)
	second, secondErr := l.root.Lstat(b)
	return firstErr == nil && secondErr == nil && os.SameFile(first, second)
}

// publish writes data under a hidden name, syncs it, and only then names it.
// A VACUUM that retains nothing takes the hidden file for a crashed writer's, so it may have to be written again.
func (l *Local) publish(ctx context.Context, key string, data []byte, name func(from, to string) error) error {
	for attempt := 1; ; attempt++ {
		err := l.publishOnce(ctx, key, data, name)
		if !errors.Is(err, fs.ErrNotExist) || attempt == maxAttempts {
			return explainFull(err)
		}
		// A folder that has gone too was dropped, and must not come back.
		if _, dirErr := l.root.Stat(path.Dir(key)); dirErr != nil {
			return err
		}
	}
}

func (l *Local) publishOnce(ctx context.Context, key string, data []byte, name func(from, to string) error) error {
	temp := path.Join(path.Dir(key), tempPrefix+rand.Text()+tempSuffix)
	w, err := l.create(temp)
	if err != nil {
		return err
	}
	defer w.Abort()
	if _, err := w.Write(data); err != nil {
		return err
	}
	if err := w.syncAndClose(); err != nil {
		return err
	}
	if err := l.Sync(); err != nil {
		return err
	}
	if err := name(temp, key); err != nil {
		return err
	}
	if err := l.Delete(ctx, temp); err != nil {
		return err
	}
	l.touch(key)
	return l.Sync()
}

// Delete implements Store.
func (l *Local) Delete(ctx context.Context, keys ...string) error {
	return parallel.Each(context.WithoutCancel(ctx), parallel.Waiters(), len(keys), func(_ context.Context, i int) error {
		key := strings.TrimSuffix(keys[i], "/")
		err := l.root.Remove(key)
		if err == nil {
			l.touch(key)
		} else if !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return nil
	})
}

// touch notes that the folder holding key needs a sync.
func (l *Local) touch(key string) {
	l.dirtyMu.Lock()
	defer l.dirtyMu.Unlock()
	l.dirty[path.Dir(key)] = true
}

// Sync implements Store. It syncs each changed folder once, however many files changed in it.
func (l *Local) Sync() error {
	l.syncMu.Lock()
	defer l.syncMu.Unlock()
	l.dirtyMu.Lock()
	dirs := slices.Collect(maps.Keys(l.dirty))
	clear(l.dirty)
	l.dirtyMu.Unlock()

	// Other statements rely on this sync too, so no context may cancel it.
	err := parallel.Each(context.Background(), parallel.Waiters(), len(dirs), func(_ context.Context, i int) error {
		f, err := l.root.Open(dirs[i])
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		} else if err != nil {
			return err
		}
		defer f.Close()
		return f.Sync()
	})
	if err != nil {
		for _, dir := range dirs {
			l.touch(dir + "/.")
		}
	}
	return err
}
