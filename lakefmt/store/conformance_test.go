package store_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"dredge/internal/parallel"
	. "dredge/lakefmt/laketest"
	"dredge/lakefmt/store"
)

func eachStore(t *testing.T, test func(*testing.T, store.Store)) {
	t.Run("memory", func(t *testing.T) { test(t, store.NewMemory()) })
	t.Run("local", func(t *testing.T) { test(t, Must(store.OpenLocal(t.TempDir()))) })
	t.Run("mounted", func(t *testing.T) {
		test(t, Must(store.Mount(t.Context(), store.NewMemory(), map[string]store.Store{"t": Must(store.OpenLocal(t.TempDir()))})))
	})
	t.Run("fake S3", func(t *testing.T) { test(t, OpenCloud(NewLakeIn(NewFakeS3(t).URL))) })
	for _, bucket := range Buckets() {
		t.Run(strings.Split(bucket, "?")[0], func(t *testing.T) { test(t, OpenCloud(NewLakeIn(bucket))) })
	}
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
	const odd = "t/city=São Paulo+%2F&<?#/a"
	eachStore(t, func(t *testing.T, s store.Store) {
		ctx := t.Context()
		for _, key := range []string{"t/b", "t/_p=1/a", "t/_hidden/a", "t/.a.crc", "t/gone/1", "t/gone/2", "t/b", odd} {
			Check(s.Put(ctx, key, []byte(key)))
		}
		if s.Delete(ctx, "t/gone/") == nil {
			t.Error("a folder with files in it was deleted")
		}
		Check(errors.Join(s.Delete(ctx, "t/gone/1", "t/gone/2", "t/gone/3"), s.Delete(ctx, "t/gone/1"), s.Delete(ctx, "t/gone/")))
		aborted, closed := Must(s.Create(ctx, "t/aborted")), Must(s.Create(ctx, "t/empty"))
		Check(closed.Close())
		aborted.Abort()
		closed.Abort()

		if files := Must(store.Files(ctx, s, "t")); !slices.Equal(files, []string{"t/b", "t/empty", "t/_p=1/a", odd}) {
			t.Errorf("files: %v", files)
		}
		for key, want := range map[string]string{odd: odd, "t/empty": ""} {
			if data, size := Must(store.ReadAll(ctx, s, key)), Must(s.Stat(ctx, key)).Size; string(data) != want || size != int64(len(want)) {
				t.Errorf("%s has %d bytes: %q", key, size, data)
			}
		}
		for key, want := range map[string]bool{"t/": true, "t/_hidden/": true, "t/_hid/": false, "t/b/": false, "t/gone/": false, "t/gone/1": false} {
			if Must(store.Exists(ctx, s, key)) != want {
				t.Errorf("whether %s exists is not %v", key, want)
			}
		}
		if key := Must(s.Key(s.Location(odd))); key != odd {
			t.Errorf("key: %s", key)
		}
		if _, err := s.Open(ctx, "t/gone/1", store.Fresh); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("opening a deleted file: %v", err)
		}
	})
}

func TestLargeFileReadsBackInAnyOrder(t *testing.T) {
	data, rng := make([]byte, 21<<20), rand.New(rand.NewPCG(1, 2))
	Must(rand.NewChaCha8([32]byte{}).Read(data))
	span := func() store.Span {
		at := rng.Int64N(int64(len(data)))
		return store.Span{Offset: at, Length: min(rng.Int64N(1<<rng.IntN(23)), int64(len(data))-at)}
	}
	eachStore(t, func(t *testing.T, s store.Store) {
		w := Must(s.Create(t.Context(), "t/large"))
		for piece := range slices.Chunk(data, 700_001) {
			Must(w.Write(piece))
		}
		Check(w.Close())
		r := Must(s.Open(t.Context(), "t/large", store.Fresh))
		defer r.Close()
		for range 30 {
			wanted := span()
			if ahead, ok := r.(store.Prefetcher); ok {
				ahead.Prefetch(span(), store.Span{Offset: wanted.Offset + wanted.Length/2, Length: wanted.Length})
			}
			got := make([]byte, wanted.Length)
			if Must(r.ReadAt(got, wanted.Offset)); !bytes.Equal(got, data[wanted.Offset:][:wanted.Length]) {
				t.Fatalf("%v reads wrong", wanted)
			}
		}
		if n, err := r.ReadAt(make([]byte, 9), r.Size()-4); n != 4 || !errors.Is(err, io.EOF) {
			t.Errorf("reading past the end: %d, %v", n, err)
		}
		if !bytes.Equal(Must(store.ReadAll(t.Context(), s, "t/large")), data) {
			t.Error("the whole file reads wrong")
		}
	})
}

func TestAbortedUploadLeavesNothing(t *testing.T) {
	eachStore(t, func(t *testing.T, s store.Store) {
		w := Must(s.Create(t.Context(), "t/large"))
		Must(w.Write(make([]byte, 9<<20)))
		w.Abort()
		uploads := slices.DeleteFunc(Must(s.Remnants(t.Context(), "t/")), func(r store.Remnant) bool { return r.Kind != store.Upload })
		if files := Must(store.Files(t.Context(), s, "t")); len(files)+len(uploads) > 0 {
			t.Errorf("it left %v and %v", files, uploads)
		}
	})
}

func TestListingsAndDeletesSpanPages(t *testing.T) {
	eachStore(t, func(t *testing.T, s store.Store) {
		keys := make([]string, 1010)
		Check(parallel.Each(t.Context(), 8, len(keys), func(ctx context.Context, i int) error {
			keys[i] = fmt.Sprintf("t/%04d", i)
			w := Must(s.Create(ctx, keys[i]))
			return w.Close()
		}))
		if !slices.Equal(Must(store.Files(t.Context(), s, "t")), keys) {
			t.Error("the listing lacks files")
		}
		Check(s.Delete(t.Context(), keys[1:]...))
		Check(errors.Join(s.Destroy(t.Context(), Must(s.Remnants(t.Context(), "t/")))...))
		if files, remnants := Must(store.Files(t.Context(), s, "t")), Must(s.Remnants(t.Context(), "")); len(files) != 1 || len(remnants) > 0 {
			t.Errorf("%d files and %d remnants are left", len(files), len(remnants))
		}
	})
}

func TestOldVersionsCanBeReadAndDestroyed(t *testing.T) {
	eachStore(t, func(t *testing.T, s store.Store) {
		ctx := t.Context()
		Check(errors.Join(s.Put(ctx, "t/a", []byte("old")), s.Put(ctx, "t/a", []byte("new")), s.Put(ctx, "t/b", []byte("old")), s.Delete(ctx, "t/b")))
		remnants, versions := Must(s.Remnants(ctx, "t/")), 0
		for _, r := range remnants {
			if r.Kind == store.OldVersion && string(Must(store.ReadAll(ctx, s, r.Path()))) == "old" {
				versions++
			}
		}
		if want := map[bool]int{true: 2}[strings.Contains(s.Location("."), "://versioned")]; versions != want {
			t.Errorf("remnants: %v", remnants)
		}
		Check(errors.Join(s.Destroy(ctx, remnants)...))
		if left, files := Must(s.Remnants(ctx, "")), Must(store.Files(ctx, s, "t")); len(left) > 0 || len(files) != 1 || string(Must(store.ReadAll(ctx, s, "t/a"))) != "new" {
			t.Errorf("%v and %v are left", left, files)
		}
	})
}
