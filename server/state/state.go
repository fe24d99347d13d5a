// Package state keeps what must not be in the lake: accounts, passwords and keys.
//
// The state folder is readable by its owner only. Several processes may share one. Each file
// is written whole or not at all, and a change that depends on what was there takes a lock.
package state

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"dredge/internal/fault"
	"dredge/lakefmt/store"
)

const (
	formatFile = "format"
	// In format 1 the accounts are in two files. Package auth converts them.
	format1, format2 = "1\n", "2\n"
)

// A Dir is a state folder.
type Dir string

// Open makes the folder if it is not there.
func Open(path string, lake store.Store) (Dir, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	if _, err := lake.Key(path); err == nil {
		return "", fault.Invalid.New("the state folder %s is inside the lake, where its secrets could be read as data", path)
	}
	if err := os.MkdirAll(path, 0o700); err != nil {
		return "", err
	}
	d := Dir(path)
	format, err := d.keep(formatFile, func() ([]byte, error) { return []byte(format2), nil })
	switch {
	case err != nil || string(format) == format2:
		return d, err
	case string(format) == format1:
		// An older Dredge must refuse the folder from now on, or it would let dropped users in.
		return d, d.Write(formatFile, []byte(format2))
	}
	return "", fault.Unsupported.New("the state folder %s was written by a newer Dredge", path)
}

// Path is where one of the folder's files is.
func (d Dir) Path(name string) string { return filepath.Join(string(d), name) }

// Read returns nil for a file that is not there.
func (d Dir) Read(name string) ([]byte, error) {
	data, err := os.ReadFile(d.Path(name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return data, err
}

// Write durably replaces a file.
func (d Dir) Write(name string, data []byte) error { return d.write(name, data, os.Rename) }

// write stores a file under a temporary name, which place then makes final.
func (d Dir) write(name string, data []byte, place func(from, to string) error) error {
	f, err := os.CreateTemp(string(d), "."+name) // with mode 0600
	if err != nil {
		return err
	}
	defer os.Remove(f.Name())
	_, err = f.Write(data)
	if err = errors.Join(err, f.Sync(), f.Close()); err != nil {
		return err
	}
	if err := place(f.Name(), d.Path(name)); err != nil {
		return err
	}
	dir, err := os.Open(string(d))
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}

// keep returns a file, which it first makes if it is not there.
func (d Dir) keep(name string, create func() ([]byte, error)) ([]byte, error) {
	data, err := os.ReadFile(d.Path(name))
	if !errors.Is(err, fs.ErrNotExist) {
		return data, err
	}
	if data, err = create(); err == nil {
		err = d.write(name, data, os.Link)
	}
	if errors.Is(err, fs.ErrExist) {
		return os.ReadFile(d.Path(name))
	}
	return data, err
}

// Lock takes a lock that every process with this folder shares, and that ends with its holder.
func (d Dir) Lock(ctx context.Context, name string) (unlock func(), _ error) {
	lock := flock.New(d.Path(name + "-lock"))
	_, err := lock.TryLockContext(ctx, 20*time.Millisecond)
	return func() { _ = lock.Close() }, err // closing a file that was never written cannot lose anything
}
