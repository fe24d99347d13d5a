package vacuum

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"dredge/lakefmt/delta"
	"dredge/lakefmt/store"
)

// chooseCut takes the latest cut that is both needed and allowed.
func (p *plan) chooseCut(ctx context.Context) error {
	var needed []int64
	for _, r := range p.retired {
		cut := r.version + 1
		if r.version < 0 && len(p.log.Checkpoints) > 0 {
			// Only checkpoints still name the file, and a cut at the oldest renews them all.
			cut = p.log.Checkpoints[0].Version
		}
		if !r.lossy || cut == 0 || len(needed) > 0 && needed[len(needed)-1] == cut {
			continue
		}
		if gone, err := p.gone(ctx, r.keys[0]); err != nil {
			return err
		} else if gone {
			needed = append(needed, max(cut, p.log.Earliest()))
		}
	}
	if p.log.Files[0].Version < p.CutBefore {
		needed = append(needed, max(p.CutBefore, p.log.Earliest()))
	}
	slices.Sort(needed)
	for _, cut := range slices.Backward(slices.Compact(needed)) {
		reason, until, err := p.forbids(ctx, cut)
		if err != nil || reason == "" {
			p.Cut = cut
			return err
		}
		if !until.IsZero() {
			reason += " until " + until.UTC().Format(time.DateTime) + " UTC"
		}
		p.waits = append(p.waits, Wait{cut, reason, until})
	}
	return nil
}

// forecastCut finds the cuts that wait for the retention period, so that the owners of streams can be told.
func (p *plan) forecastCut() {
	note := func(cut int64, at time.Time) {
		if cut <= p.Cut {
			return
		}
		if p.NextCut == 0 || at.Before(p.NextCutAt) {
			p.NextCutAt = at
		}
		p.NextCut = max(p.NextCut, cut)
	}
	for _, r := range p.retired {
		if r.lossy && !p.expired(r.at) {
			note(r.version+1, r.at.Add(p.retention()))
		}
	}
	for _, wait := range p.waits {
		if !wait.Until.IsZero() {
			note(wait.Cut, wait.Until)
		}
	}
}

// forbids returns why the log cannot be cut at a version yet, if it cannot, and when that ends.
func (p *plan) forbids(ctx context.Context, cut int64) (reason string, until time.Time, _ error) {
	s := p.snapshot
	protected, err := s.CheckpointsProtectedBefore()
	if err != nil {
		return "", until, err
	}
	switch {
	case p.KeepLog:
		return "KEEP LOG was given", until, nil
	case s.Disabled(delta.PropLogCleanup) && !p.Erasing:
		return delta.PropLogCleanup + " is false", until, nil
	case cut < protected:
		return fmt.Sprintf("its checkpoints before version %d are protected", protected), until, nil
	}
	logRetention, err := s.Duration(delta.PropLogRetention, 0)
	if err != nil && !p.Erasing { // an erasure does not wait for it
		return "", until, err
	}
	// The state before the cut lasted until the commit at the cut, unless that changed nothing.
	last := cut - 1
	if cut <= s.Version && cut > p.log.Earliest() {
		commit, err := s.Table.ReadCommit(ctx, cut)
		if err != nil {
			return "", until, err
		}
		if len(commit.Adds)+len(commit.Removes) > 0 || commit.Metadata != nil {
			last = cut
		}
	}
	if !p.log.HasCommit(last) {
		return "", until, nil
	}
	at, err := s.CommitTime(ctx, last)
	switch {
	case !p.expired(at):
		return "it is needed within the retention period,", at.Add(p.retention()), err
	case time.Since(at) < logRetention && logRetention > 0 && !p.Erasing:
		return delta.PropLogRetention + " keeps it", at.Add(logRetention), err
	}
	return "", until, err
}

// cutLog archives, checkpoints and deletes. started is the snapshot of our VACUUM START.
func (p *plan) cutLog(ctx context.Context, started *delta.Snapshot) error {
	t := started.Table
	defer t.Forget() // its snapshot has the old tombstones
	log, err := t.List(ctx)
	if err != nil {
		return err
	}
	below, _ := slices.BinarySearch(log.Commits, p.Cut)
	events, err := started.Events(ctx, log.Commits[:below])
	if err != nil {
		return err
	}
	if err := p.Archive(ctx, started, events); err != nil {
		return err
	}
	sidecars, err := p.doomedSidecars(ctx, log)
	if err != nil {
		return err
	}
	renewed, err := p.renewCheckpoints(ctx, log, started)
	if err != nil {
		return err
	}
	commits, others := p.doomedLogFiles(log, renewed)
	for _, name := range sidecars {
		others = append(others, t.LogKey(name))
	}
	// Writers rely on commits going oldest first. While the last is there, a later VACUUM finds this cut unfinished.
	last := max(0, len(commits)-1)
	if err := store.DeleteInOrder(ctx, t.Store, slices.Concat(commits[:last], others)); err != nil {
		return err
	}
	return t.Store.Delete(ctx, commits[last:]...)
}

// renewCheckpoints writes a checkpoint at the cut, and one in place of the
// newest after it, without the tombstones of files that are gone. The newer
// comes first, so that _last_checkpoint never names one that is being replaced.
func (p *plan) renewCheckpoints(ctx context.Context, log *delta.Listing, started *delta.Snapshot) (versions []int64, err error) {
	t := started.Table
	if n := len(log.Checkpoints); n > 0 && log.Checkpoints[n-1].Version >= p.Cut {
		versions = append(versions, max(started.Version, log.Checkpoints[n-1].Version))
	}
	versions = slices.Compact(append(versions, p.Cut))
	for _, version := range versions {
		s := started
		if version != s.Version {
			if s, err = t.At(ctx, version); err != nil {
				return nil, err
			}
		}
		err := s.Checkpoint(ctx, func(r *delta.Remove) bool {
			key, err := t.Key(r.Path)
			gone, _ := p.gone(ctx, key) // a tombstone only ever spares a file that is there
			return err != nil || !gone
		})
		if err != nil {
			return nil, err
		}
	}
	return versions, nil
}

// doomedLogFiles lists the keys that go, oldest first.
func (p *plan) doomedLogFiles(log *delta.Listing, renewed []int64) (commits, others []string) {
	t := p.snapshot.Table
	for _, f := range log.Files {
		isCheckpoint := strings.Contains(f.Name, ".checkpoint.")
		switch {
		case f.Kind == delta.CommitFile && f.Version < p.Cut:
			commits = append(commits, t.LogKey(f.Name))
		case f.Version < p.Cut, f.Kind == delta.CompactedFile && f.Version == p.Cut,
			isCheckpoint && f.Version <= renewed[0] && (!slices.Contains(renewed, f.Version) || f.Name != delta.CheckpointName(f.Version)):
			others = append(others, t.LogKey(f.Name))
		}
	}
	return commits, others
}

// doomedSidecars lists the files in the log's folders. Every listed checkpoint
// is replaced by one without sidecars, so all of theirs go.
func (p *plan) doomedSidecars(ctx context.Context, log *delta.Listing) (doomed []string, err error) {
	t := p.snapshot.Table
	if !slices.ContainsFunc(log.Others, func(e store.Entry) bool { return e.IsDir }) {
		return nil, nil
	}
	for _, c := range log.Checkpoints {
		names, err := t.Sidecars(ctx, c)
		if err != nil {
			return nil, err
		}
		for _, name := range names {
			doomed = append(doomed, name, store.ChecksumOf(name))
		}
	}
	for _, dir := range []string{delta.SidecarDir, "_commits", "_staged_commits"} {
		entries, err := store.ListIfExists(ctx, t.Store, t.LogKey(dir))
		if err != nil {
			return nil, err
		}
		for _, e := range entries {
			name := path.Join(dir, e.Name)
			info, err := p.stat(ctx, t.LogKey(name))
			if err != nil {
				return nil, err
			}
			// A young one that no checkpoint names may belong to one being written.
			if p.expired(info.Modified) {
				doomed = append(doomed, name)
			}
		}
	}
	return doomed, nil
}
