package vacuum_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"sync"
	"testing"
	"time"

	"dredge/lakefmt/delta"
	"dredge/lakefmt/delta/vacuum"
	. "dredge/lakefmt/laketest"
	"dredge/lakefmt/store"
)

var retainNothing = vacuum.Options{
	Retention: new(time.Duration(0)), Unchecked: true,
	Borrowed: func(context.Context) (map[string]string, error) { return nil, nil },
	Archive:  func(context.Context, *delta.Snapshot, []delta.Event) error { return nil },
}

// commitRemoval commits the loss of a file that is already gone, which calls for a cut.
func commitRemoval(ctx context.Context, table *delta.Table, name string) error {
	return table.Retry(ctx, func() error {
		s, err := table.Latest(ctx)
		if err != nil {
			return err
		}
		_, err = s.Commit(ctx, delta.Operation{Name: "DELETE"}, &delta.Actions{Removes: []*delta.Remove{{Path: name, DataChange: true}}})
		return err
	})
}

func TestVacuumsSideBySide(t *testing.T) {
	ctx, folder := t.Context(), t.TempDir()
	table := newTable(Must(store.OpenLocal(folder)))
	var processes sync.WaitGroup
	for process := range 3 {
		processes.Go(func() {
			own := &delta.Table{Store: Must(store.OpenLocal(folder)), Dir: table.Dir}
			for round := range 10 {
				if err := commitRemoval(ctx, own, fmt.Sprint(process, "-", round)); err != nil {
					t.Errorf("a writer: %v", err)
				}
				if _, err := vacuum.Run(ctx, own, retainNothing); err != nil {
					t.Errorf("a VACUUM: %v", err)
				}
			}
		})
	}
	processes.Wait()
	if s := Must(table.Latest(ctx)); len(s.Files) != 1 || !Must(store.Exists(ctx, table.Store, "t/live")) {
		t.Errorf("the table has %d files", len(s.Files))
	}
}

// An interrupted store lets another process act just before its first put of a checkpoint.
type interrupted struct {
	store.Store
	once  sync.Once
	other func()
}

func (s *interrupted) Put(ctx context.Context, key string, data []byte) error {
	if strings.Contains(key, ".checkpoint.") {
		s.once.Do(s.other)
	}
	return s.Store.Put(ctx, key, data)
}

func TestOvertakenVacuumLeavesNoCheckpointBehindTheCut(t *testing.T) {
	ctx := t.Context()
	table := newTable(store.NewMemory(), "old")
	retire(table, "old")
	var cut int64
	slow := &delta.Table{Dir: table.Dir, Store: &interrupted{Store: table.Store, other: func() {
		Check(commitRemoval(ctx, table, "other"))
		cut = Must(vacuum.Run(ctx, table, retainNothing)).Cut
	}}}
	wantFiles(t, "deleted", Must(vacuum.Run(ctx, slow, retainNothing)).Deleted, "old")
	if first := Must(table.List(ctx)).Files[0]; cut == 0 || first.Version != cut {
		t.Errorf("the log was cut at %d, and has %s", cut, first.Name)
	}
}

// A repeating store gets each conditional put twice, and gives the second answer.
type repeating struct {
	store.Store
	// stale is a key whose absence it has cached.
	stale string
}

func (s repeating) PutIfAbsent(ctx context.Context, key string, data []byte) error {
	_ = s.Store.PutIfAbsent(ctx, key, data)
	return s.Store.PutIfAbsent(ctx, key, data)
}

func (s repeating) Open(ctx context.Context, key string, stamp store.Stamp) (store.Reader, error) {
	if key == s.stale {
		return nil, fs.ErrNotExist
	}
	return s.Store.Open(ctx, key, stamp)
}

func TestRepeatedCommitIsNeverLost(t *testing.T) {
	ctx, op := t.Context(), delta.Operation{Name: "WRITE"}
	lake := &repeating{Store: store.NewMemory()}
	table := newTable(lake)
	base := Must(table.Latest(ctx))
	next, err := base.Commit(ctx, op, new(delta.Actions))
	if err != nil {
		t.Fatalf("our own commit: %v", err)
	}
	if _, err := base.Commit(ctx, op, new(delta.Actions)); !errors.Is(err, delta.ErrLost) {
		t.Errorf("a rival's commit: %v", err)
	}
	lake.stale = table.CommitKey(next.Version + 1)
	if _, err := next.Commit(ctx, op, new(delta.Actions)); !errors.Is(err, delta.ErrUnknown) || errors.Is(err, delta.ErrLost) {
		t.Errorf("a commit that cannot be read back: %v", err)
	}
}
