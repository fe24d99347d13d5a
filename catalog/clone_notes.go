package catalog

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io/fs"
	"path"
	"strings"

	"dredge/internal/fault"
	"dredge/lakefmt/delta"
	"dredge/lakefmt/store"
)

// A shallow clone in one lake can use the files of a table in another. A Dredge that lacks
// that mount would not find the clone, and would delete its files. So each such clone
// leaves a note of its location in the table's folder, where every Dredge sees it.

// cloneNotesDir is hidden, so that every engine's VACUUM leaves it.
const cloneNotesDir = "_dredge_clones"

// cloneNoteFormat starts a note's name. The note holds the clone's location, and nothing else.
const cloneNoteFormat = "1-"

func (l *Lake) cloneNoteKey(ownerDir, cloneDir string) string {
	sum := sha256.Sum256([]byte(l.Store.Location(cloneDir)))
	return path.Join(ownerDir, cloneNotesDir, cloneNoteFormat+hex.EncodeToString(sum[:8]))
}

// NoteClone must come before a shallow clone is committed. It leaves a note with each table
// of another lake whose files the clone will use. A source that is itself a clone has several.
func (l *Lake) NoteClone(ctx context.Context, source *delta.Snapshot, clone *delta.Table) error {
	clone, err := clone.Real()
	if err != nil {
		return err
	}
	tables, err := l.inOtherLakes(ctx, clone.Dir)
	if err != nil {
		return err
	}
	resolver := store.NewResolver(l.Store)
	for _, t := range tables {
		keys, err := source.Table.AddedWithin(ctx, resolver, source.Files, t.Dir)
		if err != nil {
			return err
		}
		if len(keys) == 0 {
			continue
		}
		if err := l.Store.Put(ctx, l.cloneNoteKey(t.Dir, clone.Dir), []byte(l.Store.Location(clone.Dir))); err != nil {
			return err
		}
	}
	return nil
}

// forgetClone deletes the notes of a table that has been dropped.
func (l *Lake) forgetClone(ctx context.Context, dir string) error {
	tables, err := l.inOtherLakes(ctx, dir)
	if err != nil {
		return err
	}
	for _, t := range tables {
		key := l.cloneNoteKey(t.Dir, dir)
		isNoted, err := store.Exists(ctx, l.Store, key)
		if isNoted {
			err = store.Shred(ctx, l.Store, key)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// inOtherLakes lists the tables that are not in the same lake as a folder.
func (l *Lake) inOtherLakes(ctx context.Context, dir string) (others []*delta.Table, _ error) {
	if len(store.Mounts(l.Store)) == 0 {
		return nil, nil
	}
	tables, err := l.All(ctx)
	for _, t := range tables {
		if store.MountOf(l.Store, t.Dir) != store.MountOf(l.Store, dir) {
			others = append(others, t)
		}
	}
	return others, err
}

// checkClonesAreMounted refuses with fault.Invalid if a table has a note of a clone that this process cannot see.
func (l *Lake) checkClonesAreMounted(ctx context.Context, dir string) error {
	notes, err := store.ListIfExists(ctx, l.Store, path.Join(dir, cloneNotesDir))
	if err != nil {
		return err
	}
	for _, note := range notes {
		if note.Hidden() { // it is still being written, and its clone does not exist yet
			continue
		}
		if !strings.HasPrefix(note.Name, cloneNoteFormat) {
			return fault.Unsupported.New("table %s has a note of a clone that a newer Dredge has written", dir)
		}
		key := path.Join(dir, cloneNotesDir, note.Name)
		location, err := store.ReadAll(ctx, l.Store, key)
		if errors.Is(err, fs.ErrNotExist) { // the clone has just been dropped
			continue
		}
		if err != nil {
			return err
		}
		if _, err := l.Store.Key(string(location)); err != nil {
			return fault.Invalid.New("table %s has a clone at %s, which may use its files; mount that lake, or if the clone is gone, delete %s",
				dir, location, l.Store.Location(key))
		}
	}
	return nil
}
