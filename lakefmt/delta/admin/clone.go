package admin

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"time"

	"github.com/google/uuid"

	"dredge/internal/fault"
	"dredge/internal/parallel"
	"dredge/lakefmt/delta"
	"dredge/lakefmt/delta/datafile"
	"dredge/lakefmt/parquet"
)

// A Clone copies a snapshot to another table.
type Clone struct {
	Source *delta.Snapshot
	Target *delta.Table
	// Deep copies the data too. A shallow clone uses the source's files.
	Deep       bool
	Replace    bool
	Properties map[string]string
	User       string
}

// Run commits the clone and returns Spark's metrics.
func (c Clone) Run(ctx context.Context) (metrics map[string]int64, err error) {
	// A clone must name its files through no link, since that may later lead elsewhere.
	source := *c.Source
	if source.Table, err = source.Table.Real(); err != nil {
		return nil, err
	}
	if c.Target, err = c.Target.Real(); err != nil {
		return nil, err
	}
	c.Source = &source
	if c.Source.Table.Dir == c.Target.Dir {
		return nil, fault.Invalid.New("table %s cannot be cloned onto itself; use RESTORE", c.Target.Dir)
	}
	if err := c.Source.CheckWrite(); err != nil {
		return nil, err
	}
	err = c.Target.Retry(ctx, func() error {
		now, err := c.Target.Latest(ctx)
		switch {
		case errors.Is(err, fault.NoTable):
			now = c.Target.Empty()
		case err != nil:
			return err
		case !c.Replace:
			return fault.Exists.New("table %s already exists", c.Target.Dir)
		}
		metrics, err = c.attempt(ctx, now)
		return err
	})
	return metrics, err
}

func (c Clone) attempt(ctx context.Context, now *delta.Snapshot) (_ map[string]int64, err error) {
	actions, err := c.settings(now)
	if err != nil {
		return nil, err
	}
	after, err := now.With(actions)
	if err != nil {
		return nil, err
	}
	output := datafile.NewOutput(after)
	defer func() { err = output.Settle(ctx, err) }()
	metrics := map[string]int64{
		"sourceTableSize": delta.Bytes(c.Source.Files), "sourceNumOfFiles": int64(len(c.Source.Files)),
		"numRemovedFiles": int64(len(now.Files)), "removedFilesSize": delta.Bytes(now.Files), "numCopiedFiles": 0, "copiedFilesSize": 0,
	}
	if c.Deep {
		actions.Adds, err = c.copyFiles(ctx, output)
		metrics["numCopiedFiles"], metrics["copiedFilesSize"] = int64(len(actions.Adds)), delta.Bytes(actions.Adds)
	} else {
		actions.Adds, err = c.borrowFiles(ctx)
	}
	if err != nil {
		return nil, err
	}
	// One commit may not both add and remove a file.
	cloned := &delta.Snapshot{Table: c.Target, Files: actions.Adds}
	if err := retireAll(now, now.FilesNotIn(cloned), actions); err != nil {
		return nil, err
	}
	_, err = now.Commit(ctx, delta.Operation{Name: "CLONE", User: c.User, Metrics: metrics, Parameters: map[string]string{
		"source": c.Source.Table.Dir, "sourceVersion": strconv.FormatInt(c.Source.Version, 10), "isShallow": strconv.FormatBool(!c.Deep),
	}}, actions)
	return metrics, err
}

// Fresh returns one table's metadata for another. As in Spark, its rows get new ids.
func Fresh(metadata *delta.Metadata) *delta.Metadata {
	fresh := metadata.With(map[string]string{delta.PropRowIDColumn: "", delta.PropRowVersionColumn: ""})
	fresh.ID, fresh.Name, fresh.CreatedTime, fresh.PartitionColumns = uuid.NewString(), "", time.Now().UnixMilli(), slices.Clone(fresh.PartitionColumns)
	return fresh
}

// settings gives the target the source's definition.
func (c Clone) settings(now *delta.Snapshot) (*delta.Actions, error) {
	metadata, err := Fresh(c.Source.Metadata).SetKeepingFiles(c.Properties)
	if err != nil {
		return nil, err
	}
	protocol := c.Source.Protocol
	if now.Protocol != nil {
		protocol = now.Protocol.With(protocol.Features()...)
	}
	inherited, err := now.With(&delta.Actions{Protocol: protocol, Metadata: c.Source.Metadata})
	if err != nil {
		return nil, err
	}
	// The files that matter to the definition are the borrowed ones. Copies have no deletion vectors.
	inherited.Files = c.Source.Files
	if c.Deep {
		inherited.Files = nil
	}
	actions, err := inherited.Define(Succeed(now, metadata), c.Source.Schema)
	if err != nil {
		return nil, err
	}
	if actions.Protocol == nil {
		actions.Protocol = protocol
	}
	actions.Domains = clusteringOf(c.Source, now)
	return actions, nil
}

func (c Clone) borrowFiles(ctx context.Context) ([]*delta.Add, error) {
	latest, err := c.Source.Table.Latest(ctx)
	if err == nil {
		err = checkNoVacuum(ctx, latest, c.Source)
	}
	if err == nil {
		err = c.Source.CheckStored(ctx, c.Source.Files)
	}
	if err != nil {
		return nil, err
	}
	return parallel.Map(ctx, 1, c.Source.Files, func(_ context.Context, add *delta.Add) (*delta.Add, error) {
		borrowed, err := c.Target.Borrow(c.Source.Table, add)
		if err == nil {
			borrowed.DataChange, borrowed.BaseRowID, borrowed.DefaultRowCommitVersion = true, nil, nil
		}
		return borrowed, err
	})
}

// copyFiles splices, so that hidden rows and dropped columns are not copied.
func (c Clone) copyFiles(ctx context.Context, output *datafile.Output) ([]*delta.Add, error) {
	adds, err := parallel.Map(ctx, datafile.Workers(c.Source.Table, len(c.Source.Files), delta.Bytes(c.Source.Files)), c.Source.Files, func(ctx context.Context, add *delta.Add) (*delta.Add, error) {
		f, err := datafile.Open(ctx, c.Source, add)
		if err != nil {
			return nil, err
		}
		defer f.Close()
		copied, _, err := output.Splice(ctx, f, parquet.Edit{})
		return copied, err
	})
	return slices.DeleteFunc(adds, func(add *delta.Add) bool { return add == nil }), err
}
