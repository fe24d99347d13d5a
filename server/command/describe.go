package command

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"

	"dredge/catalog"
	"dredge/internal/fault"
	"dredge/lakefmt/column"
	"dredge/lakefmt/delta"
	"dredge/lakefmt/schema"
	"dredge/server/dialect"
)

func (r *runner) describeHistory(d *dialect.DescribeHistory) error {
	s, err := r.open(d.Table)
	if err != nil {
		return err
	}
	limit := math.MaxInt
	if d.Limit != "" {
		text, err := r.constant(d.Limit)
		if err != nil {
			return err
		}
		if limit, err = strconv.Atoi(text); err != nil || limit < 0 {
			return fault.Invalid.New("LIMIT must be a whole number, 0 or more")
		}
	}
	events, err := r.Lake.History(r.ctx, s, limit)
	asMap := func(object string) any {
		entries, _ := column.ParseJSON(historyColumns.Fields[historyColumns.Index("operationMetrics")].Type, object)
		return entries
	}
	text := column.NullIfZero[string]
	for _, e := range events {
		r.emit(e.Version, e.Time.UnixMicro(), text(e.UserID), text(e.UserName), text(e.Operation), asMap(e.Parameters), text(e.Job), text(e.Notebook),
			text(e.ClusterID), column.NullIfNil(e.ReadVersion), text(e.IsolationLevel), column.NullIfNil(e.BlindAppend), asMap(e.Metrics), text(e.UserMetadata), text(e.Engine))
	}
	return err
}

func listOf(texts []string) []any {
	items := make([]any, len(texts))
	for i, text := range texts {
		items[i] = text
	}
	return items
}

func mapOf[T any](m map[string]T) []any {
	items := []any{}
	for _, key := range slices.Sorted(maps.Keys(m)) {
		items = append(items, key, fmt.Sprint(m[key]))
	}
	return items
}

func (r *runner) describeDetail(d *dialect.DescribeDetail) error {
	s, err := r.open(d.Table)
	if err != nil {
		return err
	}
	var modified any
	if at, err := s.CommitTime(r.ctx, s.Version); err == nil { // a log may end in a checkpoint alone
		modified = at.UnixMicro()
	}
	database, name := catalog.NameOf(s.Table)
	m := s.Metadata
	r.emit("delta", m.ID, database+"."+name, column.NullIfZero(m.Description), s.Table.Store.Location(s.Table.Dir), column.NullIfZero(m.CreatedTime*1000), modified,
		listOf(m.PartitionColumns), listOf(schema.Spell(s.ClusteringColumns())), int64(len(s.Files)), delta.Bytes(s.Files), mapOf(m.Configuration),
		int64(s.Protocol.MinReaderVersion), int64(s.Protocol.MinWriterVersion), listOf(s.Protocol.Features()))
	return nil
}

func (r *runner) showProperties(show *dialect.ShowProperties) error {
	s, err := r.open(show.Table)
	if err != nil {
		return err
	}
	all := s.Metadata.With(map[string]string{
		"delta.minReaderVersion": strconv.Itoa(s.Protocol.MinReaderVersion), "delta.minWriterVersion": strconv.Itoa(s.Protocol.MinWriterVersion),
	}).Configuration
	for _, key := range slices.Sorted(maps.Keys(all)) {
		if show.Key == "" || show.Key == key {
			r.emit(key, all[key])
		}
	}
	return nil
}
