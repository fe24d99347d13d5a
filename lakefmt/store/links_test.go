package store_test

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"dredge/internal/fault"
	. "dredge/lakefmt/laketest"
	"dredge/lakefmt/store"
)

func TestRealKeys(t *testing.T) {
	lake, mount, outside := t.TempDir(), t.TempDir(), t.TempDir()
	Check(os.MkdirAll(filepath.Join(lake, "db/v2"), 0o777))
	Check(os.WriteFile(filepath.Join(lake, "db/v2/part"), nil, 0o666))
	for name, target := range map[string]string{
		"db/current": "v2", "latest": "db/current", "absolute": lake + "/db/v2", "db/file": "v2/part", "next": "db/v3",
		"mounted": mount, "out": outside, "loop": "loop", "spiral": "missing/../spiral",
	} {
		Check(os.Symlink(target, filepath.Join(lake, name)))
	}
	mounts := map[string]store.Store{"eu": Must(store.OpenLocal(mount))}
	s := &Disk{Store: Must(store.Mount(t.Context(), Must(store.OpenLocal(lake)), mounts))}
	resolver := store.NewResolver(s)
	for key, want := range map[string]string{
		"db/v2/part": "db/v2/part", "db/current": "db/v2", "latest/part": "db/v2/part", "absolute/new/part": "db/v2/new/part",
		"db/file": "db/v2/part", "next/part": "db/v3/part", "mounted/t": "eu/t", "eu/t": "eu/t", "eu/t/part": "eu/t/part", "out/t": "", "loop/t": "", "spiral": "",
	} {
		if got, err := store.RealKey(s, key); got != want || errors.Is(err, fault.Denied) != (want == "") {
			t.Errorf("%s is %q, %v", key, got, err)
		}
		if got, err := resolver.RealKey(t.Context(), key); got != want || err != nil {
			t.Errorf("%s resolves to %q, %v", key, got, err)
		}
	}

	Check(os.Symlink(lake, filepath.Join(outside, "alias")))
	if key, err := s.Key("file:" + outside + "/alias/db/v2/part"); key != "db/v2/part" {
		t.Errorf("another engine's name for the lake gives %q, %v", key, err)
	}
}
