package command

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"dredge/catalog"
	"dredge/exec"
	"dredge/exec/dml"
	"dredge/internal/fault"
	"dredge/lakefmt/delta"
	"dredge/lakefmt/delta/admin"
	"dredge/lakefmt/schema"
	"dredge/privacy/policy"
	"dredge/server/dialect"
	"dredge/server/translate"
)

func (r *runner) convert(c *dialect.Convert) error {
	l, err := r.Locate(r.ctx, r.named(c.Table))
	if err != nil {
		return err
	}
	if !l.Exists {
		if err := r.CheckFree(r.ctx, l, r.Lake.CheckOutsideTables); err != nil {
			return err
		}
		l.Table = r.Lake.At(l.Dir)
	}
	s, converted, err := admin.Convert(r.ctx, l.Table, r.User(), c.PartitionedBy, !c.NoStatistics)
	if err != nil {
		return err
	}
	r.emit(l.Dir, s.Version, int64(len(s.Files)), map[bool]string{true: "converted", false: "already a Delta table"}[converted])
	return nil
}

// emitMetrics answers with the metrics that some columns name in snake case.
func (r *runner) emitMetrics(columns schema.Type, metrics map[string]int64) {
	row := make([]any, len(columns.Fields))
	for name, n := range metrics {
		for i, f := range columns.Fields {
			if strings.EqualFold(strings.ReplaceAll(f.Name, "_", ""), name) {
				row[i] = n
			}
		}
	}
	r.emit(row...)
}

func (r *runner) restore(statement *dialect.Restore) error {
	s, err := r.open(statement.Table)
	if err != nil {
		return err
	}
	version, err := r.version(s, statement.AsOf)
	if err != nil {
		return err
	}
	// A column that came back would have no tag to mask it.
	old, err := r.Version(r.ctx, s, version)
	if err == nil {
		err = r.RequireClear(r.ctx, old, func(path schema.Path) bool { return slices.Contains(policy.Categories(path.Last()), policy.Dropped) })
	}
	if err != nil {
		return err
	}
	metrics, err := admin.Restore(r.ctx, s.Table, r.User(), version)
	r.emitMetrics(restoreColumns, metrics)
	return err
}

func (r *runner) clone(c *dialect.CreateTable) error {
	latest, err := r.open(c.Clone.Source)
	if err != nil {
		return err
	}
	if c.Temporary || c.Columns != nil || c.PartitionedBy != nil || c.Query != "" || !c.Clone.Deep && latest.Table.Store != r.Lake.Store {
		return fault.Invalid.New("a clone takes its columns and partitions from its source, and neither side of a shallow one can be temporary")
	}
	version, err := r.version(latest, c.Clone.AsOf)
	if err != nil {
		return err
	}
	source, err := r.Version(r.ctx, latest, version)
	if err == nil {
		source, err = r.Lake.Governed(r.ctx, source)
	}
	if err = cmp.Or(err, r.requireForTableTags(nil, delta.NewMetadata(nil, c.Properties).Tags())); err != nil {
		return err
	}
	asCloned := *source
	asCloned.Metadata = source.Metadata.With(c.Properties)
	if err := r.requireForRules(source, &asCloned); err != nil {
		return err
	}
	base, err := r.Place(r.ctx, r.named(c.Table), c.Replace)
	if errors.Is(err, fault.Exists) && c.IfNotExists {
		return nil
	} else if err != nil {
		return err
	}
	if base.Version >= 0 {
		if base, _, err = r.Lake.Recorded(r.ctx, base); err != nil {
			return err
		}
		source = source.TaggedAs(base).TaggedAs(source)
	}
	if !c.Clone.Deep {
		if err := r.Lake.NoteClone(r.ctx, source, base.Table); err != nil {
			return err
		}
	}
	metrics, err := admin.Clone{Source: source, Target: base.Table, Deep: c.Clone.Deep, Replace: c.Replace, Properties: c.Properties, User: r.User()}.Run(r.ctx)
	if err != nil {
		return err
	}
	r.emitMetrics(cloneColumns, metrics)
	cloned, err := base.Table.Latest(r.ctx)
	if err == nil {
		err = r.Lake.RecordTags(r.ctx, cloned)
	}
	return catalog.NotRecorded(err)
}

func (r *runner) optimize(o *dialect.Optimize) error {
	outcome, err := r.execute(func() (dml.Statement, error) { return r.bindOptimize(o) })
	if err == nil {
		r.emit(outcome.Snapshot.Table.Dir, mapOf(outcome.Operation.Metrics))
	}
	return err
}

func (r *runner) bindOptimize(o *dialect.Optimize) (dml.Statement, error) {
	from, where, err := r.bindIn("", o.Table.Text(), r.options(), o.Where)
	if err != nil {
		return nil, err
	}
	s, err := r.target(from)
	if err != nil {
		return nil, err
	}
	t, err := r.translator()
	if err != nil {
		return nil, err
	}
	rows, err := t.From(from, where, &translate.Target{Node: from})
	if err == nil {
		err = exec.RunBuilds(r.ctx, r.Env(), t.Builds)
	}
	if err != nil {
		return nil, err
	}
	if o.Purge {
		return &dml.Reorg{Target: rows.Scan(), Predicate: redacted(o.Where)}, nil
	}
	optimize := &dml.Optimize{Target: rows.Scan(), Predicate: redacted(o.Where), ZOrder: s.ClusteringColumns()}
	if o.ZOrder != nil {
		optimize.ZOrder = nil
	}
	for _, parts := range o.ZOrder {
		path, err := pathOf(s.Schema, parts)
		if err != nil {
			return nil, err
		}
		if s.IsPartition(path[0]) || path.Last().Type.Kind.IsNested() {
			return nil, fault.Invalid.New("cannot ZORDER BY %s: it is a partition column, or not a plain value", path)
		}
		if err := r.RequireClear(r.ctx, s, func(masked schema.Path) bool { return masked.String() == path.String() }); err != nil {
			return nil, err
		}
		optimize.ZOrder = append(optimize.ZOrder, path)
	}
	return optimize, nil
}
