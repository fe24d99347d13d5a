package store_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	. "dredge/lakefmt/laketest"
	"dredge/lakefmt/store"
)

func eachStore(t *testing.T, test func(*testing.T, store.Store)) {
	t.Run("memory", func(t *testing.T) { test(t, store.NewMemory()) })
	t.Run("local", func(t *testing.T) { test(t, Must(store.OpenLocal(t.TempDir()))) })
}

func TestOneWriterWinsEachKey(t *testing.T) {
	eachStore(t, func(t *testing.T, s store.Store) {
		for _, key := range []string{"log/0", "log/1", "log/2"} {
			var winners atomic.Int32
			var writers sync.WaitGroup
			for writer := range byte(16) {
				writers.Go(func() {
					err := s.PutIfAbsent(t.Context(), key, []byte{writer})
					if err == nil {
						winners.Add(1)
					} else if !errors.Is(err, fs.ErrExist) {
						t.Error(err)
					}
					if stored := Must(store.ReadAll(t.Context(), s, key)); (stored[0] == writer) != (err == nil) {
						t.Errorf("writer %d got %v, and %s holds %v", writer, err, key, stored)
					}
				})
			}
			if writers.Wait(); winners.Load() != 1 {
				t.Errorf("%s has %d winners", key, winners.Load())
			}
		}
		if left := Must(s.List(t.Context(), "log")); len(left) != 3 {
			t.Errorf("the writers left %v", left)
		}
	})
}

func TestFilesComeAndGo(t *testing.T) {
	eachStore(t, func(t *testing.T, s store.Store) {
		ctx := t.Context()
		for _, key := range []string{"t/b", "t/_p=1/a", "t/_hidden/a", "t/.a.crc", "t/deleted", "t/b"} {
			Check(s.Put(ctx, key, []byte(key)))
		}
		Check(errors.Join(s.Delete(ctx, "t/deleted"), s.Delete(ctx, "t/deleted")))
		aborted, closed := Must(s.Create(ctx, "t/aborted")), Must(s.Create(ctx, "t/closed"))
		Must(closed.Write([]byte("abc")))
		Check(closed.Close())
		aborted.Abort()
		closed.Abort()

		if files := Must(store.Files(ctx, s, "t")); !slices.Equal(files, []string{"t/b", "t/closed", "t/_p=1/a"}) {
			t.Errorf("files: %v", files)
		}
		if size := Must(s.Stat(ctx, "t/closed")).Size; size != 3 {
			t.Errorf("size: %d", size)
		}
		if key := Must(s.Key(s.Location("t/a b"))); key != "t/a b" {
			t.Errorf("key: %s", key)
		}
		if _, err := s.Open(ctx, "t/deleted"); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("opening a deleted file: %v", err)
		}
	})
}

func TestNothingLeadsOutOfTheLake(t *testing.T) {
	parent := t.TempDir()
	lake, secret := filepath.Join(parent, "lake"), filepath.Join(parent, "lake2")
	Check(errors.Join(os.Mkdir(lake, 0o777), os.WriteFile(secret, nil, 0o666), os.Symlink(parent, filepath.Join(lake, "link"))))
	s := Must(store.OpenLocal(lake))
	for _, key := range []string{"../lake2", "link/lake2", secret} {
		_, err := s.Open(t.Context(), key)
		if err == nil || s.Put(t.Context(), key, nil) == nil || s.Delete(t.Context(), key) == nil {
			t.Errorf("%s can be reached", key)
		}
	}
	for _, location := range []string{secret, "file://" + lake + "/../lake2", "s3://bucket/key"} {
		if key, err := s.Key(location); err == nil {
			t.Errorf("%s is the key %s", location, key)
		}
	}
}
