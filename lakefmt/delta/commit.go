package delta

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"slices"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/google/uuid"
	"github.com/tidwall/gjson"

	"dredge/internal/fault"
	"dredge/internal/parallel"
	"dredge/lakefmt/store"
)

// A commit wins, loses or ends unknown.
var (
	// ErrLost says that another writer took the version. Nothing was committed.
	ErrLost = fault.Conflict.New("another writer committed first")
	// ErrUnknown says that the commit may or may not be in the log, so its files must stay.
	ErrUnknown = errors.New("the outcome of the commit is unknown")
)

// Operations that other code looks for in the log.
const (
	OpVacuumStart = "VACUUM START"
	OpVacuumEnd   = "VACUUM END"
	OpReorg       = "REORG"
	OpDropColumns = "DROP COLUMNS"
)

const (
	engineName                = "Dredge"
	rowTrackingDomain         = "delta.rowTracking"
	defaultCheckpointInterval = 10
)

// An Operation describes a commit for the table's history. It must hold no
// literal: the log outlives the rows.
type Operation struct {
	Name       string
	User       string
	Parameters map[string]string
	Metrics    map[string]int64
	// BlindAppend is set if the operation read nothing of the table.
	BlindAppend bool
}

// Commit makes one attempt to write the version after this snapshot.
func (s *Snapshot) Commit(ctx context.Context, op Operation, actions *Actions) (*Snapshot, error) {
	prepared, err := s.Prepare(ctx, op, actions)
	if err != nil {
		return nil, err
	}
	s.Table.committing.RLock()
	defer s.Table.committing.RUnlock()
	return s.Publish(ctx, prepared)
}

// CommitAfter is Commit for a disk that is full. It first calls makeRoom, which may delete the files that
// this snapshot does not use: no other writer in this process can commit until the attempt has ended.
func (s *Snapshot) CommitAfter(ctx context.Context, makeRoom func() error, op Operation) (*Snapshot, error) {
	prepared, err := s.Prepare(ctx, op, new(Actions))
	if err != nil {
		return nil, err
	}
	release := s.Table.Hold()
	defer release()
	log, err := s.Table.List(ctx)
	if err != nil {
		return nil, err
	}
	if log.Latest() != s.Version {
		return nil, ErrLost
	}
	if err := makeRoom(); err != nil {
		return nil, err
	}
	return s.Publish(ctx, prepared)
}

// Prepare spells a commit, meeting the duties that depend on its version and time.
func (s *Snapshot) Prepare(ctx context.Context, op Operation, actions *Actions) ([]byte, error) {
	a := *actions
	after, err := s.With(&Actions{Protocol: a.Protocol, Metadata: a.Metadata})
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(s.CheckWrite(), after.CheckWrite(), after.checkWriterProperties()); err != nil {
		return nil, err
	}
	a.Txns = s.txnsToCommit(a.Txns)
	now := time.Now().UnixMilli()
	a.Removes = slices.Clone(a.Removes)
	for i, r := range a.Removes {
		a.Removes[i] = new(*r)
		a.Removes[i].DeletionTimestamp = now
	}
	info := s.commitInfo(op, &a, now)
	if after.Protocol.Supports(RowTracking) && !after.Enabled(PropRowTrackingPaused) {
		if err := s.numberRows(&a); err != nil {
			return nil, err
		}
		info["tags"] = map[string]string{"delta.rowTracking.preserved": strconv.FormatBool(after.TracksRows() || len(a.Removes) == 0)}
	}
	if after.stampsCommits() {
		if info["inCommitTimestamp"], err = s.stamp(ctx, after, &a, now); err != nil {
			return nil, err
		}
	}
	if a.Info, err = json.Marshal(info, jsonOptions); err != nil {
		return nil, err
	}
	return a.marshal()
}

func (s *Snapshot) commitInfo(op Operation, a *Actions, now int64) map[string]any {
	metrics := make(map[string]string, len(op.Metrics))
	for name, value := range op.Metrics {
		metrics[name] = strconv.FormatInt(value, 10)
	}
	info := map[string]any{
		"timestamp": now, "operation": op.Name, "operationParameters": op.Parameters, "operationMetrics": metrics,
		"isolationLevel": "SnapshotIsolation", "isBlindAppend": op.BlindAppend, "engineInfo": engineName, "txnId": uuid.NewString(),
	}
	if slices.ContainsFunc(a.Adds, func(a *Add) bool { return a.DataChange }) || slices.ContainsFunc(a.Removes, func(r *Remove) bool { return r.DataChange }) {
		info["isolationLevel"] = "Serializable"
	}
	if op.User != "" {
		info["userId"], info["userName"] = op.User, op.User
	}
	if s.Version >= 0 {
		info["readVersion"] = s.Version
	}
	return info
}

// numberRows gives fresh row ids to the files that have none.
func (s *Snapshot) numberRows(a *Actions) error {
	before := int64(-1)
	if d := s.Domains[rowTrackingDomain]; d != nil {
		before = gjson.Get(d.Configuration, "rowIdHighWaterMark").Int()
	}
	highest := before
	a.Adds = slices.Clone(a.Adds)
	for i, add := range a.Adds {
		if add.BaseRowID != nil {
			continue
		}
		records, known := add.Statistics().Records()
		if !known {
			return fault.Invalid.New("table %s tracks rows, and %s has no row count in its statistics", s.Table.Dir, add.Path)
		}
		a.Adds[i] = new(*add)
		a.Adds[i].BaseRowID, a.Adds[i].DefaultRowCommitVersion = new(highest+1), new(s.Version+1)
		highest += records
	}
	if highest > before {
		a.Domains = append(slices.Clip(a.Domains), &Domain{Domain: rowTrackingDomain, Configuration: fmt.Sprintf(`{"rowIdHighWaterMark":%d}`, highest)})
	}
	return nil
}

// stamp returns the in-commit timestamp, and records it if this commit turns those on.
func (s *Snapshot) stamp(ctx context.Context, after *Snapshot, a *Actions, now int64) (int64, error) {
	if s.Version < 0 {
		return now, nil
	}
	previous, err := s.CommitTime(ctx, s.Version)
	if errors.Is(err, fs.ErrNotExist) {
		return 0, ErrLost // the log has been cut past this snapshot
	}
	now = max(now, previous.UnixMilli()+1)
	if !s.stampsCommits() {
		a.Metadata = after.Metadata.With(map[string]string{
			after.timestampProperty(PropTimestampsSince):     strconv.FormatInt(s.Version+1, 10),
			after.timestampProperty(PropTimestampsSinceTime): strconv.FormatInt(now, 10),
		})
	}
	return now, err
}

// Publish writes a prepared commit as the version after this snapshot, and
// returns the snapshot that it makes.
func (s *Snapshot) Publish(ctx context.Context, prepared []byte) (*Snapshot, error) {
	if err := context.Cause(ctx); err != nil {
		return nil, err
	}
	// From here on a cancelled statement must still learn what happened.
	ctx = context.WithoutCancel(ctx)
	t, key := s.Table, s.Table.CommitKey(s.Version+1)
	actions, err := ParseActions(key, prepared)
	if err != nil {
		return nil, err
	}
	if free, err := s.isTip(ctx); !free {
		return nil, cmp.Or(err, ErrLost)
	}
	if err := s.putCommit(ctx, prepared, actions); err != nil {
		return nil, err
	}
	info := parallel.Start(func() (store.Info, error) { return t.Store.Stat(ctx, key) })
	hasManifests := parallel.Start(func() (bool, error) { return t.hasManifests(ctx) })
	err = s.checkNoGap(ctx, key, actions)
	stored, _ := info() // without it, the next reader only reads the log afresh
	if _, _ = hasManifests(); err != nil {
		return nil, err
	}
	next, err := s.apply([]*Actions{actions}, s.Version+1, stored)
	if err != nil {
		return nil, errors.Join(ErrUnknown, err)
	}
	t.mu.Lock()
	if t.latest == s || t.latest == nil && s.Version < 0 {
		t.latest = next
	}
	t.mu.Unlock()
	next.afterCommit(ctx, actions, hasManifests)
	return next, nil
}

func onlyIf(is bool, err error) error {
	if is {
		return err
	}
	return nil
}

// isTip reports whether the next version's number is free because nobody has
// used it, and not because its commit was cut from the log.
func (s *Snapshot) isTip(ctx context.Context) (bool, error) {
	if s.Version >= 0 && s.Table.stillHas(ctx, s) {
		return true, nil
	}
	log, err := s.Table.List(ctx)
	if errors.Is(err, fault.NoTable) {
		return s.Version < 0, nil
	}
	// A log may end in a checkpoint that has no commit beside it.
	return err == nil && log.Latest() == s.Version && s.commit.Modified.IsZero(), err
}

// putCommit says that a commit is lost only when it has seen a rival's bytes. NFS and proxies
// repeat requests, so the file in the way may be our own. Its txnId makes each commit's bytes unique.
func (s *Snapshot) putCommit(ctx context.Context, data []byte, actions *Actions) error {
	t := s.Table
	key := t.CommitKey(s.Version + 1)
	first := t.Store.PutIfAbsent(ctx, key, data)
	last := first
	if first != nil && !errors.Is(first, fs.ErrExist) {
		// The first put may have landed. If so the second finds our own bytes.
		last = t.Store.PutIfAbsent(ctx, key, data)
	}
	if last == nil {
		return nil
	}
	isTaken := errors.Is(last, fs.ErrExist)
	stored, err := store.ReadAll(ctx, t.Store, key)
	isMissing := errors.Is(err, fs.ErrNotExist)
	switch {
	case err == nil && !bytes.Equal(stored, data):
		return ErrLost
	case err == nil && isTaken:
		return t.syncCommit(key)
	case isMissing && isTaken:
		return s.judgeVanished(ctx, actions)
	case isMissing && !errors.Is(errors.Join(first, last), store.ErrInDoubt):
		return first
	}
	return fmt.Errorf("%w; look for %s: %w", ErrUnknown, key, first)
}

// syncCommit makes durable a commit that a put has made while reporting a failure.
func (t *Table) syncCommit(key string) error {
	if err := t.Store.Sync(); err != nil {
		return fmt.Errorf("%w; look for %s: %w", ErrUnknown, key, err)
	}
	return nil
}

// judgeVanished decides a commit whose version was taken by a file that cannot be found a moment later.
// Either a cut has removed that file, or an NFS client has cached its absence.
func (s *Snapshot) judgeVanished(ctx context.Context, actions *Actions) error {
	t := s.Table
	log, err := t.List(ctx)
	if err != nil {
		return errors.Join(ErrUnknown, err)
	}
	if log.HasCommit(s.Version+1) || log.Latest() <= s.Version+1 {
		return fmt.Errorf("%w; look for %s", ErrUnknown, t.CommitKey(s.Version+1))
	}
	return t.checkAdded(ctx, actions)
}

// checkAdded returns ErrLost unless the table has a file that a commit adds.
func (t *Table) checkAdded(ctx context.Context, actions *Actions) error {
	latest, err := t.load(ctx, -1)
	if err != nil {
		return errors.Join(ErrUnknown, err)
	}
	live := latest.FileIDs()
	if slices.ContainsFunc(actions.Adds, func(a *Add) bool { return live[t.ID(a.Path, a.Vector)] }) {
		return nil
	}
	return ErrLost
}

// checkNoGap catches a commit that took a number which a cut freed just after
// isTip looked. Nobody would ever read it, so it counts as lost.
func (s *Snapshot) checkNoGap(ctx context.Context, key string, actions *Actions) error {
	t := s.Table
	if s.Version < 0 || t.stillHas(ctx, s) {
		return nil
	}
	log, err := t.List(ctx)
	if err != nil {
		return errors.Join(ErrUnknown, err)
	}
	if n := len(log.Checkpoints); n == 0 || log.Checkpoints[n-1].Version <= s.Version+1 {
		return nil
	}
	// The cut may instead have come just after our commit, and kept its files.
	if err := t.checkAdded(ctx, actions); !errors.Is(err, ErrLost) {
		return err
	}
	return errors.Join(ErrLost, t.Store.Delete(ctx, key))
}

// Checkpoint is WriteCheckpoint for a log that others may be cutting. A checkpoint that
// lands behind a cut would bring back the statistics of rows that are gone, so it is deleted again.
func (s *Snapshot) Checkpoint(ctx context.Context, keep func(*Remove) bool) error {
	if err := s.WriteCheckpoint(ctx, keep); err != nil {
		return err
	}
	t := s.Table
	if hasCommit, err := store.Exists(ctx, t.Store, t.CommitKey(s.Version)); hasCommit || err != nil {
		return err
	}
	log, err := t.List(ctx)
	if err != nil {
		return err
	}
	hasLater := slices.ContainsFunc(log.Checkpoints, func(c Checkpoint) bool { return c.Version > s.Version })
	if !hasLater || log.HasCommit(s.Version+1) && s.commit.Modified.IsZero() {
		return nil // the log starts with this checkpoint, and never had a commit beside it
	}
	return store.Shred(ctx, t.Store, t.LogKey(CheckpointName(s.Version)))
}

// afterCommit does the upkeep whose failure cannot undo the commit.
func (s *Snapshot) afterCommit(ctx context.Context, actions *Actions, hasManifests func() (bool, error)) {
	failed := func(what string, err error) {
		if err != nil {
			// The error may name a file, and a file's path may hold a partition value.
			slog.Warn("upkeep after a commit failed", "what", what, "table", s.Table.Dir, "version", s.Version)
		}
	}
	if len(actions.Adds)+len(actions.Removes) > 0 || actions.Metadata != nil {
		failed("symlink manifests", s.refreshManifests(ctx, hasManifests))
	}
	if s.Version == 0 && len(actions.Adds) > 0 {
		failed("the mark of a new table", store.Shred(ctx, s.Table.Store, s.Table.UnbornKey()))
	}
	// VACUUM writes its own checkpoints, without the tombstones that it clears.
	interval := max(1, s.Number(PropCheckpointInterval, defaultCheckpointInterval))
	if s.Version > 0 && s.Version%interval == 0 && !actions.is(OpVacuumStart) {
		failed("checkpoint", s.Checkpoint(ctx, func(*Remove) bool { return true }))
	}
}
