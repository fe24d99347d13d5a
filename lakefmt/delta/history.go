package delta

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"dredge/internal/fault"
	"dredge/internal/parallel"
)

// An Event is one commit as history shows it. Empty strings are NULL.
type Event struct {
	Version int64
	Time    time.Time

	UserID, UserName, Operation string
	// Parameters and Metrics are JSON objects that hold no literal.
	Parameters, Metrics string
	ReadVersion         *int64
	IsolationLevel      string
	BlindAppend         *bool
	Engine              string

	// These are free text, so they are shown from the log but never archived.
	Job, Notebook, ClusterID, UserMetadata string
}

const commitInfoKind = `"commitInfo"`

// stampsVersion reports whether a version's time is in its commit rather than its file's date.
func (s *Snapshot) stampsVersion(version int64) bool {
	return s.stampsCommits() && version >= s.Number(s.timestampProperty(PropTimestampsSince), 0)
}

// CommitTime is when a version was committed.
func (s *Snapshot) CommitTime(ctx context.Context, version int64) (time.Time, error) {
	if !s.stampsVersion(version) {
		info, err := s.Table.Store.Stat(ctx, s.Table.CommitKey(version))
		return info.Modified.Truncate(time.Millisecond), err
	}
	commit, err := s.Table.ReadCommit(ctx, version, commitInfoKind)
	if err != nil {
		return time.Time{}, err
	}
	stamp := gjson.GetBytes(commit.Info, "inCommitTimestamp")
	if stamp.Type != gjson.Number {
		return time.Time{}, fault.Corrupt.New("%s has no in-commit timestamp", s.Table.CommitKey(version))
	}
	return time.UnixMilli(stamp.Int()), nil
}

// CommitTimes returns the times of a run of versions. Like Spark, it moves a
// time that is not after the one before to a millisecond after it. A commit
// that has just been cut has the zero time.
func (s *Snapshot) CommitTimes(ctx context.Context, versions []int64) ([]time.Time, error) {
	times, err := parallel.Map(ctx, s.Table.Readers(), versions, func(ctx context.Context, version int64) (time.Time, error) {
		at, err := s.CommitTime(ctx, version)
		return at, onlyIf(!errors.Is(err, fs.ErrNotExist), err)
	})
	for i := 1; i < len(times); i++ {
		if !times[i].IsZero() && !times[i].After(times[i-1]) && s.stampsVersion(versions[i]) == s.stampsVersion(versions[i-1]) {
			times[i] = times[i-1].Add(time.Millisecond)
		}
	}
	return times, err
}

// Events describes a run of versions, leaving out any that has just been cut.
func (s *Snapshot) Events(ctx context.Context, versions []int64) ([]Event, error) {
	times, err := s.CommitTimes(ctx, versions)
	if err != nil {
		return nil, err
	}
	events, columns := make([]Event, len(versions)), s.Schema.Paths()
	err = parallel.Each(ctx, s.Table.Readers(), len(versions), func(ctx context.Context, i int) error {
		commit, err := s.Table.ReadCommit(ctx, versions[i], commitInfoKind)
		if err != nil {
			return onlyIf(!errors.Is(err, fs.ErrNotExist), err)
		}
		info := gjson.ParseBytes(commit.Info).Map()
		e := Event{
			Version: versions[i], Time: times[i], UserID: info["userId"].String(), UserName: info["userName"].String(),
			Operation: info["operation"].Str, IsolationLevel: info["isolationLevel"].Str, Engine: info["engineInfo"].Str,
			Job: info["job"].String(), Notebook: info["notebook"].String(), ClusterID: info["clusterId"].String(), UserMetadata: info["userMetadata"].String(),
			Metrics: redactMetrics(info["operationMetrics"]),
		}
		if e.Engine == "" {
			e.Engine = info["clientVersion"].Str
		}
		if e.Parameters = info["operationParameters"].Raw; e.Engine != engineName {
			e.Parameters = redactParameters(info["operationParameters"], columns)
		}
		if read := info["readVersion"]; read.Type == gjson.Number {
			e.ReadVersion = new(read.Int())
		}
		if blind := info["isBlindAppend"]; blind.IsBool() {
			e.BlindAppend = new(blind.Bool())
		}
		events[i] = e
		return nil
	})
	return slices.DeleteFunc(events, func(e Event) bool { return e.Time.IsZero() }), err
}

// VersionAt returns the version that was current at a time.
func (s *Snapshot) VersionAt(ctx context.Context, at time.Time) (int64, error) {
	log, err := s.Table.List(ctx)
	if err != nil {
		return 0, err
	}
	first, _ := slices.BinarySearch(log.Commits, log.Earliest())
	versions := log.Commits[first:]
	if s.stampsCommits() {
		if err := s.checkNumbers(PropTimestampsSince, PropTimestampsSinceTime); err != nil {
			return 0, err
		}
		// File dates and in-commit timestamps do not compare with each other.
		stamped := at.UnixMilli() >= s.Number(s.timestampProperty(PropTimestampsSinceTime), at.UnixMilli())
		versions = slices.DeleteFunc(versions, func(v int64) bool { return s.stampsVersion(v) != stamped })
	}
	times, err := s.CommitTimes(ctx, versions)
	if err != nil {
		return 0, err
	}
	for i, committed := range slices.Backward(times) {
		if !committed.IsZero() && !committed.After(at) {
			return versions[i], nil
		}
	}
	return 0, fault.Gone.New("that time is before version %d, the oldest of table %s that can be read", log.Earliest(), s.Table.Dir)
}

// WrittenAt is when a commit's writer stamped it. That is finer than CommitTime, where that is a file's date.
func (s *Snapshot) WrittenAt(ctx context.Context, version int64) (time.Time, error) {
	commit, err := s.Table.ReadCommit(ctx, version, commitInfoKind)
	if err != nil {
		return time.Time{}, err
	}
	if stamp := gjson.GetBytes(commit.Info, "timestamp"); stamp.Type == gjson.Number {
		return time.UnixMilli(stamp.Int()), nil
	}
	return s.CommitTime(ctx, version)
}
