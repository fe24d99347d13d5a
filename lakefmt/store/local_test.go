package store_test

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	. "dredge/lakefmt/laketest"
	"dredge/lakefmt/store"
)

func TestNothingLeadsOutOfTheLake(t *testing.T) {
	parent := t.TempDir()
	lake, secret := filepath.Join(parent, "lake"), filepath.Join(parent, "lake2")
	Check(errors.Join(os.Mkdir(lake, 0o777), os.WriteFile(secret, nil, 0o666), os.Symlink(parent, filepath.Join(lake, "link"))))
	s := Must(store.OpenLocal(lake))
	for _, key := range []string{"../lake2", "link/lake2", secret} {
		_, err := s.Open(t.Context(), key, store.Fresh)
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
