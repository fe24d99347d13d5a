package catalog

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"log/slog"
	"path"
	"slices"

	"github.com/google/uuid"

	"dredge/internal/fault"
	"dredge/internal/parallel"
	"dredge/lakefmt/delta"
	"dredge/lakefmt/store"
)

const (
	intentDir    = SystemDir + "/_intents"
	intentFormat = 1
)

// An intent is a transaction over several tables, or a drop, stored while it is being carried out.
type intent struct {
	Format  int              `json:"format"`
	Commits []intendedCommit `json:"commits"`
	Drop    *intendedDrop    `json:"drop,omitempty"`
}

type intendedCommit struct {
	Table   string `json:"table"`
	Version int64  `json:"version"`
	Actions string `json:"actions"`
}

func (l *Lake) recordIntent(ctx context.Context, in intent) (key string, err error) {
	key = path.Join(intentDir, uuid.NewString()+".json")
	data, err := json.Marshal(in)
	if err != nil {
		return key, err
	}
	err = l.Store.PutIfAbsent(ctx, key, data)
	if errors.Is(err, fs.ErrExist) { // the name is random, so the request has arrived twice
		return key, l.Store.Sync()
	}
	return key, err
}

func (l *Lake) forgetIntent(ctx context.Context, key string) (forgotten bool) {
	err := store.Shred(ctx, l.Store, key)
	if err == nil {
		err = l.Store.Sync()
	}
	if err != nil {
		slog.Warn("an intent is left for the next start", "file", key)
	}
	return err == nil
}

// publishOnce counts a commit as won if Recover, in another process, has published it for us.
func publishOnce(ctx context.Context, base *delta.Snapshot, prepared []byte) error {
	_, err := base.Publish(ctx, prepared)
	if errors.Is(err, delta.ErrLost) && holds(ctx, base.Table, base.Version+1, prepared) {
		return nil
	}
	return err
}

func holds(ctx context.Context, t *delta.Table, version int64, prepared []byte) bool {
	stored, err := store.ReadAll(ctx, t.Store, t.CommitKey(version))
	return err == nil && bytes.Equal(stored, prepared)
}

// Recover finishes the transactions and drops that a crash left half done.
func (l *Lake) Recover(ctx context.Context) error {
	entries, err := store.ListIfExists(ctx, l.Store, intentDir)
	for _, e := range entries {
		key := path.Join(intentDir, e.Name)
		if !e.Hidden() {
			if err := l.finish(ctx, key); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
		l.forgetIntent(ctx, key)
	}
	return err
}

func (l *Lake) finish(ctx context.Context, key string) error {
	data, err := store.ReadAll(ctx, l.Store, key)
	if err != nil {
		return err
	}
	var in intent
	if json.Unmarshal(data, &in) != nil || in.Format != intentFormat {
		return fault.Corrupt.New("%s is not a transaction intent of format %d", key, intentFormat)
	}
	if in.Drop != nil {
		return l.finishDrop(ctx, in.Drop)
	}
	var committed []string
	waiting := slices.DeleteFunc(in.Commits, func(c intendedCommit) bool {
		done := holds(ctx, l.At(c.Table), c.Version, []byte(c.Actions))
		if done {
			committed = append(committed, c.Table)
		}
		return done
	})
	bases, err := parallel.Map(ctx, 1, waiting, l.baseOf)
	for i := 0; i < len(waiting) && err == nil; i++ {
		if err = publishOnce(ctx, bases[i], []byte(waiting[i].Actions)); err == nil {
			committed = append(committed, waiting[i].Table)
		}
	}
	if errors.Is(err, delta.ErrLost) || errors.Is(err, fault.NoTable) || errors.Is(err, fault.Gone) {
		slog.Error("an interrupted transaction cannot be finished: another writer got in between", "committed", committed)
		return nil
	}
	return err
}

// baseOf returns the snapshot that a commit follows, if that is still the latest and its files are still there.
func (l *Lake) baseOf(ctx context.Context, c intendedCommit) (*delta.Snapshot, error) {
	s, err := l.At(c.Table).Latest(ctx)
	if err != nil || s.Version+1 != c.Version {
		return nil, cmp.Or(err, delta.ErrLost)
	}
	actions, err := delta.ParseActions(intentDir, []byte(c.Actions))
	if err != nil {
		return nil, err
	}
	return s, s.CheckStored(ctx, slices.Concat(actions.Adds, actions.Changes))
}
