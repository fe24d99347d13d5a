package delta

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/go-json-experiment/json"
	"github.com/tidwall/gjson"

	"dredge/internal/fault"
	"dredge/lakefmt/column"
	"dredge/lakefmt/parquet"
	"dredge/lakefmt/schema"
	"dredge/lakefmt/store"
)

// WriteCheckpoint stores the snapshot with the tombstones that have not
// expired and that keep accepts, and points _last_checkpoint at it unless that
// names a later one.
//
// It is always one file with the classic name, which the protocol allows for
// V1 and V2 checkpoints alike.
func (s *Snapshot) WriteCheckpoint(ctx context.Context, keep func(*Remove) bool) error {
	// Under a retention that cannot be read, no tombstone is known to have expired.
	expired := int64(math.MinInt64)
	if retention, err := s.Duration(PropDeletedRetention, DefaultRetention); err == nil {
		expired = time.Now().Add(-retention).UnixMilli()
	}
	tombstones := slices.DeleteFunc(slices.Clone(s.Tombstones), func(r *Remove) bool { return r.DeletionTimestamp <= expired || !keep(r) })

	w := &checkpointWriter{Buffer: parquet.Buffer{Label: CheckpointName(s.Version)}, snapshot: s, ctx: ctx}
	if err := w.write(tombstones); err != nil {
		return err
	}
	t := s.Table
	if err := t.Store.Put(ctx, t.LogKey(CheckpointName(s.Version)), w.Bytes()); err != nil {
		return err
	}
	if pointed, ok := t.LastCheckpoint(ctx); ok && pointed > s.Version {
		return nil
	}
	pointer := fmt.Sprintf(`{"version":%d,"size":%d,"sizeInBytes":%d,"numOfAddFiles":%d}`+"\n", s.Version, w.rows, w.Len(), len(s.Files))
	return t.Store.Put(ctx, t.LogKey(LastCheckpoint), []byte(pointer))
}

// LastCheckpoint returns the version that _last_checkpoint names, if it names one.
func (t *Table) LastCheckpoint(ctx context.Context) (int64, bool) {
	data, err := store.ReadAll(ctx, t.Store, t.LogKey(LastCheckpoint))
	version := gjson.GetBytes(data, "version")
	return version.Int(), err == nil && version.Type == gjson.Number
}

// A checkpointWriter builds a checkpoint in memory.
type checkpointWriter struct {
	parquet.Buffer
	ctx      context.Context
	snapshot *Snapshot
	columns  []schema.Field
	file     *parquet.Writer
	rows     int
}

func (w *checkpointWriter) write(tombstones []*Remove) (err error) {
	s := w.snapshot
	add, addValue := s.addColumn()
	w.columns = append([]schema.Field{add, removeColumn}, settingColumns...)
	if s.Protocol.Supports(V2Checkpoint) {
		w.columns = append(w.columns, sidecarColumn, v2Column)
	}
	if w.file, err = parquet.NewWriter(w, w.columns, parquet.Snappy); err != nil {
		return err
	}
	if err := w.writeSettings(); err != nil {
		return err
	}
	if err := writeRows(w, 0, s.Files, addValue); err != nil {
		return err
	}
	err = writeRows(w, 1, tombstones, func(r *Remove) any {
		file := Add{Path: r.Path, PartitionValues: r.PartitionValues, Size: r.Size, Vector: r.Vector, BaseRowID: r.BaseRowID, DefaultRowCommitVersion: r.DefaultRowCommitVersion}
		return append(fileValues(&file), r.DeletionTimestamp, r.ExtendedFileMetadata)
	})
	if err == nil {
		_, err = w.file.Close()
	}
	return err
}

// writeRows writes a row for each action of one kind, with the other columns NULL.
func writeRows[T any](w *checkpointWriter, at int, actions []T, value func(T) any) error {
	var batch []arrow.Array
	for chunk := range slices.Chunk(actions, column.BatchRows) {
		if batch == nil || batch[0].Len() != len(chunk) {
			batch = make([]arrow.Array, len(w.columns))
			for i, f := range w.columns {
				batch[i] = column.Repeat(column.Of(f.Type, nil), len(chunk))
			}
		}
		b := column.NewBuilder(batch[at].DataType())
		for _, action := range chunk {
			b.Append(value(action))
		}
		batch[at] = b.Array()
		if err := w.file.Write(w.ctx, batch); err != nil {
			return err
		}
		w.rows += len(chunk)
	}
	return nil
}

func (w *checkpointWriter) writeSettings() error {
	s := w.snapshot
	settings := Actions{Protocol: s.Protocol, Metadata: s.Metadata, Txns: sortedValues(s.Txns), Domains: sortedValues(s.Domains)}
	row, values := schema.StructOf(w.columns...), make([][]any, len(w.columns))
	for _, l := range settings.lines() {
		text, err := json.Marshal(&l, jsonOptions)
		parsed, ok := column.ParseJSON(row, string(text))
		if err != nil || !ok {
			return fault.Corrupt.New("table %s has an action that does not fit a checkpoint", s.Table.Dir)
		}
		at := slices.IndexFunc(parsed.([]any), func(v any) bool { return v != nil })
		values[at] = append(values[at], parsed.([]any)[at])
	}
	if at := row.Index(v2Column.Name); at >= 0 {
		values[at] = []any{[]any{s.Version, nil}}
	}
	for at, actions := range values {
		if err := writeRows(w, at, actions, func(v any) any { return v }); err != nil {
			return err
		}
	}
	return nil
}

func sortedValues[T any](m map[string]T) (values []T) {
	for _, key := range slices.Sorted(maps.Keys(m)) {
		values = append(values, m[key])
	}
	return values
}

func mapValue(m map[string]string) []any {
	items := make([]any, 0, 2*len(m))
	for key, value := range m {
		items = append(items, key, column.NullIfZero(value))
	}
	return items
}

// fileValues are the values of fileFields.
func fileValues(a *Add) []any {
	var vector any
	if v := a.Vector; v != nil {
		vector = []any{v.StorageType, v.PathOrInlineDv, column.NullIfNil(v.Offset), v.SizeInBytes, v.Cardinality}
	}
	return append(make([]any, 0, atStats+3), a.Path, mapValue(a.PartitionValues), a.Size, false, vector, column.NullIfNil(a.BaseRowID), column.NullIfNil(a.DefaultRowCommitVersion))
}

// addColumn returns the add column as the table's properties shape it, and how to fill it.
func (s *Snapshot) addColumn() (schema.Field, func(*Add) any) {
	fields := slices.Clone(addColumn.Type.Fields)
	asJSON := !s.Disabled(PropStatsAsJSON)
	// Spark writes the struct by default. It is slow to build, so beside the JSON we write it only on request.
	asStruct := s.Enabled(PropStatsAsStruct) || !asJSON && !s.Disabled(PropStatsAsStruct)
	if !asJSON {
		fields = fields[:atStats]
	}
	stats := s.statsType()
	if asStruct {
		if fields = append(fields, schema.Optional(parsedStats, stats)); len(s.Partitions) > 0 {
			partitions := make([]schema.Field, len(s.Partitions))
			for i, f := range s.Partitions {
				partitions[i] = schema.Optional(f.Stored(), f.Type)
			}
			fields = append(fields, structField("partitionValues_parsed", partitions...))
		}
	}
	return structField(addColumn.Name, fields...), func(a *Add) any {
		var tags any
		if len(a.Tags) > 0 {
			tags = mapValue(a.Tags)
		}
		values := append(fileValues(a), a.ModificationTime, tags, column.NullIfZero(a.ClusteringProvider))
		if asJSON {
			values = append(values, column.NullIfZero(a.Stats))
		}
		if !asStruct {
			return values
		}
		if values = append(values, parseStats(stats, gjson.Parse(a.Statistics().json))); len(s.Partitions) > 0 {
			partitions := make([]any, len(s.Partitions))
			for i, f := range s.Partitions {
				partitions[i], _ = a.Partition(f) // readers that need it find the damage in partitionValues
			}
			values = append(values, partitions)
		}
		return values
	}
}

// parseStats takes from JSON statistics what a struct has room for. What does not parse is unknown.
func parseStats(t schema.Type, stats gjson.Result) any {
	if stats.Type == gjson.Null {
		return nil
	}
	if t.Kind != schema.Struct {
		value, ok := column.ParseJSON(t, stats.Raw)
		if !ok {
			return nil
		}
		return value
	}
	fields, found := make([]any, len(t.Fields)), stats.Map()
	for i, f := range t.Fields {
		fields[i] = parseStats(f.Type, found[f.Name])
	}
	return fields
}

// statsType is the type of the table's statistics as a struct.
func (s *Snapshot) statsType() schema.Type {
	var bounds, nulls schema.Type
	for _, path := range s.IndexedColumns() {
		if t := path.Last().Type; t.Kind != schema.Binary && t.Kind != schema.Boolean {
			bounds = withLeaf(bounds, path, t)
		}
		nulls = withLeaf(nulls, path, schema.Of(schema.Long))
	}
	fields := []schema.Field{fieldOf("numRecords", schema.Long)}
	if bounds.Fields != nil {
		fields = append(fields, schema.Optional("minValues", bounds), schema.Optional("maxValues", bounds))
	}
	if nulls.Fields != nil {
		fields = append(fields, schema.Optional("nullCount", nulls))
	}
	if s.Protocol.Supports(DeletionVectors) {
		fields = append(fields, fieldOf("tightBounds", schema.Boolean))
	}
	return schema.StructOf(fields...)
}

// withLeaf adds a leaf, given depth first, to a struct of stored names.
func withLeaf(t schema.Type, path schema.Path, leaf schema.Type) schema.Type {
	if len(path) == 0 {
		return leaf
	}
	if t.Kind = schema.Struct; len(t.Fields) == 0 || t.Fields[len(t.Fields)-1].Name != path[0].Stored() {
		t.Fields = append(t.Fields, schema.Optional(path[0].Stored(), schema.Type{}))
	}
	last := &t.Fields[len(t.Fields)-1]
	last.Type = withLeaf(last.Type, path[1:], leaf)
	return t
}
