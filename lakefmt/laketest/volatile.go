package laketest

import (
	"context"
	"maps"
	"math/rand/v2"
	"path"
	"slices"
	"sync"

	"dredge/lakefmt/store"
)

// A Volatile is a store in memory that keeps, through a crash, no more than a Store has to.
type Volatile struct {
	*store.Memory

	mu sync.Mutex
	// unsynced has what each key may go back to, with nil for nothing.
	unsynced map[string][]byte
	// deleted has what was known of each file that has been, since one that comes back keeps its time.
	deleted sync.Map
}

// NewVolatile returns a store with some files.
func NewVolatile(files map[string][]byte) *Volatile {
	v := &Volatile{Memory: store.NewMemory(), unsynced: map[string][]byte{}}
	for key, data := range files {
		Check(v.Memory.Put(context.Background(), key, data))
	}
	return v
}

// Files returns all of a store's.
func Files(s store.Store) map[string][]byte {
	ctx, files := context.Background(), map[string][]byte{}
	Check(store.Walk(ctx, s, ".", func(dir string, entries []store.Entry) ([]store.Entry, error) {
		for _, e := range entries {
			if key := path.Join(dir, e.Name); !e.IsDir {
				files[key] = Must(store.ReadAll(ctx, s, key))
			}
		}
		return entries, nil
	}))
	return files
}

// Crash undoes, at random, whatever has not been made durable.
func (v *Volatile) Crash(rng *rand.Rand) {
	v.mu.Lock()
	defer v.mu.Unlock()
	for _, key := range slices.Sorted(maps.Keys(v.unsynced)) {
		if data := v.unsynced[key]; rng.IntN(2) == 0 {
			continue
		} else if data == nil {
			Check(v.Memory.Delete(context.Background(), key))
		} else {
			Check(v.Memory.Put(context.Background(), key, data))
		}
	}
	clear(v.unsynced)
}

func (v *Volatile) mayBe(key string, data []byte) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.unsynced[key] = data
}

// Stat implements store.Store.
func (v *Volatile) Stat(ctx context.Context, key string) (store.Info, error) {
	info, err := v.Memory.Stat(ctx, key)
	if earlier, was := v.deleted.Load(key); was && err == nil && earlier.(store.Info).Size == info.Size {
		return earlier.(store.Info), nil
	}
	return info, err
}

// Sync implements store.Store.
func (v *Volatile) Sync() error {
	v.mu.Lock()
	defer v.mu.Unlock()
	clear(v.unsynced)
	return nil
}

// Put implements store.Store.
func (v *Volatile) Put(ctx context.Context, key string, data []byte) error {
	Check(v.Sync())
	return v.Memory.Put(ctx, key, data)
}

// PutIfAbsent implements store.Store.
func (v *Volatile) PutIfAbsent(ctx context.Context, key string, data []byte) error {
	Check(v.Sync())
	return v.Memory.PutIfAbsent(ctx, key, data)
}

// Delete implements store.Store.
func (v *Volatile) Delete(ctx context.Context, keys ...string) error {
	for _, key := range keys {
		if data, err := store.ReadAll(ctx, v, key); err == nil {
			v.deleted.Store(key, Must(v.Stat(ctx, key)))
			v.mayBe(key, data)
		}
	}
	return v.Memory.Delete(ctx, keys...)
}

// Create implements store.Store.
func (v *Volatile) Create(ctx context.Context, key string) (store.Writer, error) {
	w, err := v.Memory.Create(ctx, key)
	return volatileWriter{w, v, key}, err
}

type volatileWriter struct {
	store.Writer
	store *Volatile
	key   string
}

func (w volatileWriter) Write(p []byte) (int, error) {
	w.store.mayBe(w.key, slices.Clone(p[:len(p)/2]))
	return w.Writer.Write(p)
}

func (w volatileWriter) Close() error {
	w.store.mayBe(w.key, nil)
	return w.Writer.Close()
}
