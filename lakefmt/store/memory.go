package store

import (
	"bytes"
	"context"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"dredge/internal/fault"
)

// Memory is a store that lives and dies with the process. Temporary tables use it.
type Memory struct {
	forgetful
	mu    sync.Mutex
	files map[string]memoryFile
}

type memoryFile struct {
	data     []byte
	modified time.Time
}

// NewMemory returns an empty store.
func NewMemory() *Memory { return &Memory{files: map[string]memoryFile{}} }

// Sync implements Store.
func (*Memory) Sync() error { return nil }

// Close implements Store.
func (*Memory) Close() error { return nil }

func (m *Memory) get(key string) (memoryFile, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	f, ok := m.files[key]
	if !ok {
		return f, &fs.PathError{Op: "open", Path: key, Err: fs.ErrNotExist}
	}
	return f, nil
}

type memoryReader struct{ *bytes.Reader }

func (memoryReader) Close() error { return nil }

// Open implements Store.
func (m *Memory) Open(_ context.Context, key string, _ Stamp) (Reader, error) {
	f, err := m.get(key)
	return memoryReader{bytes.NewReader(f.data)}, err
}

// Stat implements Store.
func (m *Memory) Stat(ctx context.Context, key string) (Info, error) {
	if dir, isFolder := strings.CutSuffix(key, "/"); isFolder {
		_, err := m.List(ctx, dir)
		return Info{}, err
	}
	f, err := m.get(key)
	return Info{Size: int64(len(f.data)), Modified: f.modified}, err
}

// List implements Store. A folder exists for as long as it holds a file.
func (m *Memory) List(_ context.Context, dir string) ([]Entry, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	children := map[Entry]bool{}
	for key := range m.files {
		if Within(key, dir) {
			name, _, isDir := strings.Cut(strings.TrimPrefix(key, dir+"/"), "/")
			children[Entry{Name: name, IsDir: isDir}] = true
		}
	}
	if len(children) == 0 {
		return nil, &fs.PathError{Op: "list", Path: dir, Err: fs.ErrNotExist}
	}
	return slices.SortedFunc(maps.Keys(children), ByName), nil
}

type memoryWriter struct {
	bytes.Buffer
	store *Memory
	key   string
}

func (w *memoryWriter) Close() error { return w.store.put(w.key, w.Bytes(), false) }
func (w *memoryWriter) Abort()       {}

// Create implements Store.
func (m *Memory) Create(_ context.Context, key string) (Writer, error) {
	return &memoryWriter{store: m, key: key}, nil
}

func (m *Memory) put(key string, data []byte, replace bool) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if _, exists := m.files[key]; exists && !replace {
		return fs.ErrExist
	}
	m.files[key] = memoryFile{data, time.Now()}
	return nil
}

// Put implements Store.
func (m *Memory) Put(_ context.Context, key string, data []byte) error {
	return m.put(key, bytes.Clone(data), true)
}

// PutIfAbsent implements Store.
func (m *Memory) PutIfAbsent(_ context.Context, key string, data []byte) error {
	return m.put(key, bytes.Clone(data), false)
}

// Delete implements Store.
func (m *Memory) Delete(ctx context.Context, keys ...string) error {
	for _, key := range keys {
		if entries, _ := m.List(ctx, strings.TrimSuffix(key, "/")); len(entries) > 0 {
			return &fs.PathError{Op: "delete", Path: key, Err: syscall.ENOTEMPTY}
		}
		m.mu.Lock()
		delete(m.files, key)
		m.mu.Unlock()
	}
	return nil
}

const memoryScheme = "memory:/"

// Key implements Store.
func (*Memory) Key(location string) (string, error) {
	if key, ok := strings.CutPrefix(location, memoryScheme); ok && fs.ValidPath(key) {
		return key, nil
	}
	return "", fault.Denied.New("%s is outside the lake", location)
}

// Location implements Store.
func (*Memory) Location(key string) string { return memoryScheme + path.Clean(key) }

// ByName orders entries as List does.
func ByName(a, b Entry) int { return strings.Compare(a.Name, b.Name) }
