package store

import (
	"errors"
	"io/fs"
	"strings"
	"syscall"
	"testing"
)

func openTemporary(t *testing.T) *Local {
	l, err := OpenLocal(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	return l
}

func wantOnly(t *testing.T, l *Local, key, content string) {
	t.Helper()
	data, err := ReadAll(t.Context(), l, key)
	entries, _ := l.List(t.Context(), ".")
	if err != nil || string(data) != content || len(entries) != 1 {
		t.Errorf("%s holds %q, %v, beside %v", key, data, err, entries)
	}
}

func TestRepeatedLinkIsOurOwn(t *testing.T) {
	l := openTemporary(t)
	l.link = func(from, to string) error {
		_ = l.root.Link(from, to) // its reply is lost
		return l.root.Link(from, to)
	}
	if err := l.PutIfAbsent(t.Context(), "key", []byte("ours")); err != nil {
		t.Errorf("our own link: %v", err)
	}
	if err := l.PutIfAbsent(t.Context(), "key", []byte("late")); !errors.Is(err, fs.ErrExist) {
		t.Errorf("a rival's link: %v", err)
	}
	wantOnly(t, l, "key", "ours")
}

func TestVacuumedTemporaryFileIsWrittenAgain(t *testing.T) {
	l, thefts := openTemporary(t), 3
	err := l.publish(t.Context(), "key", []byte("checkpoint"), func(temp, key string) error {
		if thefts > 0 {
			thefts--
			_ = l.root.Remove(temp)
		}
		return l.root.Rename(temp, key)
	})
	if err != nil {
		t.Error(err)
	}
	wantOnly(t, l, "key", "checkpoint")
}

func TestFullDiskIsExplained(t *testing.T) {
	l := openTemporary(t)
	l.link = func(_, to string) error { return &fs.PathError{Op: "link", Path: to, Err: syscall.EDQUOT} }
	err := l.PutIfAbsent(t.Context(), "name=marta/key", nil)
	if !IsFull(err) || !strings.Contains(err.Error(), "VACUUM") || strings.Contains(err.Error(), "marta") {
		t.Error(err)
	}
}
