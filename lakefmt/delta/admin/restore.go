package admin

import (
	"context"
	"maps"
	"slices"
	"strconv"

	"dredge/internal/fault"
	"dredge/lakefmt/delta"
	"dredge/lakefmt/schema"
)

// Restore commits a version's files and metadata again, and returns Spark's metrics.
func Restore(ctx context.Context, t *delta.Table, user string, version int64) (metrics map[string]int64, err error) {
	old, err := t.At(ctx, version)
	if err != nil {
		return nil, err
	}
	err = t.Retry(ctx, func() error {
		now, err := t.Latest(ctx)
		if err != nil {
			return err
		}
		if err := now.CheckFence(version); err != nil {
			return err
		}
		// An erasure goes by the tags, so going back must not lose them.
		actions, err := restoring(ctx, now, old.TaggedAs(now))
		if err != nil {
			return err
		}
		removed := now.FilesNotIn(old)
		metrics = map[string]int64{
			"tableSizeAfterRestore": delta.Bytes(old.Files), "numOfFilesAfterRestore": int64(len(old.Files)),
			"numRemovedFiles": int64(len(removed)), "removedFilesSize": delta.Bytes(removed),
			"numRestoredFiles": int64(len(actions.Adds)), "restoredFilesSize": delta.Bytes(actions.Adds),
		}
		if err := retireAll(now, removed, actions); err != nil {
			return err
		}
		_, err = now.Commit(ctx, delta.Operation{Name: "RESTORE", User: user, Metrics: metrics, Parameters: map[string]string{"version": strconv.FormatInt(version, 10)}}, actions)
		return err
	})
	return metrics, err
}

func retireAll(s *delta.Snapshot, files []*delta.Add, into *delta.Actions) error {
	if into.Removes = delta.RetireAll(files, true); len(files) == 0 {
		return nil
	}
	return s.CheckRemove()
}

func restoring(ctx context.Context, now, old *delta.Snapshot) (*delta.Actions, error) {
	actions := &delta.Actions{Metadata: Succeed(now, old.Metadata), Domains: clusteringOf(old, now)}
	actions.Metadata.SchemaString = keepIdentityMarks(old.Schema, now.Schema).JSON()
	if protocol := now.Protocol.With(old.Protocol.Features()...); protocol != now.Protocol {
		actions.Protocol = protocol
	}
	for _, add := range old.FilesNotIn(now) {
		restored := *add
		restored.DataChange = true
		actions.Adds = append(actions.Adds, &restored)
	}
	if err := checkNoVacuum(ctx, now, old); err != nil {
		return nil, err
	}
	return actions, old.CheckStored(ctx, actions.Adds)
}

// checkNoVacuum refuses to bring old files back while a VACUUM may be deleting them.
func checkNoVacuum(ctx context.Context, now, old *delta.Snapshot) error {
	for v := now.Version; v > old.Version && now.VacuumedSince(old.Version); v-- {
		commit, err := now.Table.ReadCommit(ctx, v, delta.OpVacuumStart, delta.OpVacuumEnd)
		if err != nil || commit.Operation() == delta.OpVacuumEnd {
			return err
		}
		if commit.Operation() == delta.OpVacuumStart {
			return fault.Conflict.New("the VACUUM of table %s at version %d has not ended; wait for it, or run VACUUM again", now.Table.Dir, v)
		}
	}
	return nil
}

// Succeed returns metadata as it may follow a snapshot: the table keeps its
// id, and the settings that describe its log rather than its rows.
func Succeed(now *delta.Snapshot, metadata *delta.Metadata) *delta.Metadata {
	own := map[string]string{}
	for _, name := range []string{delta.PropTimestampsSince, delta.PropTimestampsSinceTime, delta.PropProtectedBefore} {
		own[name] = now.Property(name)
		own[name+delta.PreviewSuffix] = now.Property(name + delta.PreviewSuffix)
	}
	if highest, _ := strconv.ParseInt(metadata.Configuration[delta.PropMaxColumnID], 10, 64); now.Number(delta.PropMaxColumnID, 0) > highest && highest > 0 {
		own[delta.PropMaxColumnID] = now.Property(delta.PropMaxColumnID)
	}
	next := metadata.With(own)
	if now.Metadata != nil {
		next.ID = now.Metadata.ID
	}
	return next
}

// keepIdentityMarks keeps identity columns from handing out a value twice.
func keepIdentityMarks(old, now schema.Type) schema.Type {
	old.Fields = slices.Clone(old.Fields)
	for i, f := range old.Fields {
		at := slices.IndexFunc(now.Fields, func(n schema.Field) bool { return n.Stored() == f.Stored() })
		if at >= 0 && f.Metadata[delta.MetaIdentityStart] != nil && now.Fields[at].Metadata[delta.MetaIdentityMark] != nil {
			old.Fields[i].Metadata = maps.Clone(f.Metadata)
			old.Fields[i].Metadata[delta.MetaIdentityMark] = now.Fields[at].Metadata[delta.MetaIdentityMark]
		}
	}
	return old
}

// clusteringOf returns the action that gives one snapshot another's clustering columns.
func clusteringOf(from, to *delta.Snapshot) []*delta.Domain {
	if d := from.Domains[delta.ClusteringDomain]; d != nil {
		return []*delta.Domain{d}
	}
	if to.Domains[delta.ClusteringDomain] != nil {
		return []*delta.Domain{{Domain: delta.ClusteringDomain, Configuration: `{"clusteringColumns":[]}`}}
	}
	return nil
}
