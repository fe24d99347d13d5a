package delta

import (
	"bytes"
	"context"
	"path"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"dredge/internal/fault"
	"dredge/internal/parallel"
	"dredge/lakefmt/column"
	"dredge/lakefmt/parquet"
	"dredge/lakefmt/schema"
	"dredge/lakefmt/store"
)

// readCheckpoint returns the actions of a checkpoint's parts and sidecars.
func (t *Table) readCheckpoint(ctx context.Context, c Checkpoint) (*Actions, error) {
	all := new(Actions)
	if err := t.readParts(ctx, all, c.Names, true); err != nil {
		return nil, err
	}
	if all.Protocol == nil || all.Metadata == nil {
		return nil, fault.Corrupt.New("%s lacks the table's protocol or metadata", t.LogKey(c.Names[0]))
	}
	return all, t.readParts(ctx, all, sidecarNames(all), true)
}

// Sidecars names, from the log's folder, the sidecar files of a checkpoint.
func (t *Table) Sidecars(ctx context.Context, c Checkpoint) ([]string, error) {
	all := new(Actions)
	err := t.readParts(ctx, all, c.Names, false)
	return sidecarNames(all), err
}

func sidecarNames(a *Actions) (names []string) {
	for _, sidecar := range a.sidecars {
		names = append(names, path.Join(SidecarDir, path.Base(unescape(sidecar))))
	}
	return names
}

func (t *Table) readParts(ctx context.Context, into *Actions, names []string, withFiles bool) error {
	parts, err := parallel.Map(ctx, parallel.Cores(), names, func(ctx context.Context, name string) (*Actions, error) {
		if strings.HasSuffix(name, ".json") {
			return t.readActions(ctx, t.LogKey(name))
		}
		return t.readParquetActions(ctx, t.LogKey(name), withFiles)
	})
	if err != nil {
		return err
	}
	for _, part := range parts {
		into.Append(part)
	}
	return nil
}

// Append adds the actions of another commit or part.
func (a *Actions) Append(other *Actions) {
	if other.Protocol != nil {
		a.Protocol = other.Protocol
	}
	if other.Metadata != nil {
		a.Metadata = other.Metadata
	}
	a.Txns, a.Domains, a.sidecars = append(a.Txns, other.Txns...), append(a.Domains, other.Domains...), append(a.sidecars, other.sidecars...)
	a.Adds, a.Removes, a.Changes = append(a.Adds, other.Adds...), append(a.Removes, other.Removes...), append(a.Changes, other.Changes...)
}

func (t *Table) readParquetActions(ctx context.Context, key string, withFiles bool) (*Actions, error) {
	r, err := t.Store.Open(ctx, key, store.Fresh)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	f, err := parquet.Open(key, r, r.Size())
	if err != nil {
		return nil, err
	}
	f.PrefetchAll()
	actions, files := new(Actions), new(Actions)
	readers := []func() error{func() error { return readSettings(key, f, actions) }}
	if withFiles {
		readers = append(readers, func() error { return readAdds(f, files) }, func() error { return readRemoves(f, files) })
	}
	if err := parallel.Each(ctx, parallel.Cores(), len(readers), func(_ context.Context, i int) error { return readers[i]() }); err != nil {
		return nil, err
	}
	actions.Adds, actions.Removes = files.Adds, files.Removes
	if slices.ContainsFunc(actions.Adds, func(a *Add) bool { return a.Path == "" }) {
		return nil, fault.Corrupt.New("%s holds a file with no path", key)
	}
	return actions, nil
}

// eachBatch visits the batches of a struct column in which some row is not
// NULL. Its first field alone finds those, which spares decoding the others.
func eachBatch(f *parquet.File, visit func(rows []int32, columns []arrow.Array) error, action schema.Field, more ...schema.Path) error {
	marker := action
	marker.Type = schema.StructOf(action.Type.Fields[0])
	columns := make([]*parquet.Column, 2+len(more))
	for i, path := range append([]schema.Path{{marker}, {action}}, more...) {
		var err error
		if columns[i], err = f.Column(path, false); err != nil || !columns[0].Stored() {
			return err
		}
	}
	for g, group := range f.Groups() {
		readers := make([]*parquet.Reader, len(columns))
		for i, c := range columns {
			readers[i] = c.Reader(g)
		}
		for at := 0; at < group.Rows; at += column.BatchRows {
			if err := visitBatch(readers, at, min(column.BatchRows, group.Rows-at), visit); err != nil {
				return err
			}
		}
		for _, r := range readers {
			r.Close()
		}
	}
	return nil
}

func visitBatch(readers []*parquet.Reader, first, n int, visit func([]int32, []arrow.Array) error) (err error) {
	columns := make([]arrow.Array, len(readers))
	for i, r := range readers {
		if columns[i], err = r.Read(first, n); err != nil || columns[0].NullN() == n {
			return err
		}
	}
	return visit(slices.DeleteFunc(slices.Clone(column.All(n)), func(row int32) bool { return columns[0].IsNull(int(row)) }), columns[1:])
}

func readSettings(key string, f *parquet.File, into *Actions) error {
	for _, action := range append(slices.Clip(settingColumns), sidecarColumn) {
		err := eachBatch(f, func(rows []int32, columns []arrow.Array) error {
			for _, row := range rows {
				text, err := column.AppendJSON(nil, schema.StructOf(action), []any{column.Value(columns[0], int(row))})
				if err != nil || !into.parseLine(text) {
					return fault.Corrupt.New("%s holds a malformed %s action", key, action.Name)
				}
			}
			return nil
		}, action)
		if err != nil {
			return err
		}
	}
	return nil
}

func readAdds(f *parquet.File, into *Actions) error {
	// Some tables keep their statistics only as a struct.
	var parsed []schema.Path
	if t, err := f.Schema(); err == nil {
		parsed = slices.DeleteFunc(t.Paths(), func(p schema.Path) bool { return p.String() != "add."+parsedStats })
	}
	return eachBatch(f, func(rows []int32, columns []arrow.Array) error {
		fields, adds := newFileRows(columns[0]), make([]Add, len(rows))
		tags, clustering, stats := newMaps(fields.all[atTags]), newTexts(fields.all[atClustering]), newTexts(fields.all[atStats])
		for i, row := range rows {
			a := &adds[i]
			fields.read(int(row), a)
			a.Tags, a.ClusteringProvider, a.Stats = tags.at(row), clustering.at(row), stats.at(row)
			if a.Stats == "" && len(parsed) > 0 && columns[1].IsValid(int(row)) {
				text, _ := column.AppendJSON(nil, parsed[0].Last().Type, column.Value(columns[1], int(row)))
				a.Stats = string(text)
			}
			into.Adds = append(into.Adds, a)
		}
		return nil
	}, addColumn, parsed...)
}

func readRemoves(f *parquet.File, into *Actions) error {
	return eachBatch(f, func(rows []int32, columns []arrow.Array) error {
		fields := newFileRows(columns[0])
		for _, row := range rows {
			var a Add
			fields.read(int(row), &a)
			r := a.Retire(a.DataChange)
			r.DeletionTimestamp, r.ExtendedFileMetadata = a.ModificationTime, column.Value(fields.all[atExtended], int(row)) == true
			into.Removes = append(into.Removes, r)
		}
		return nil
	}, removeColumn)
}

// fileRows reads the fields that adds and removes share.
type fileRows struct {
	all        []arrow.Array
	paths      texts
	partitions *textMaps
}

func newFileRows(a arrow.Array) fileRows {
	all := column.Children(a)
	return fileRows{all, newTexts(all[atPath]), newMaps(all[atPartitionValues])}
}

func (f fileRows) read(row int, a *Add) {
	optional := func(at int) *int64 {
		if f.all[at].IsNull(row) {
			return nil
		}
		return new(f.all[at].(*array.Int64).Value(row))
	}
	a.Path, a.PartitionValues = f.paths.at(int32(row)), f.partitions.at(int32(row))
	a.Size, a.ModificationTime = f.all[atSize].(*array.Int64).Value(row), f.all[atTime].(*array.Int64).Value(row)
	a.DataChange, a.BaseRowID, a.DefaultRowCommitVersion = f.all[atDataChange].(*array.Boolean).Value(row), optional(atBaseRowID), optional(atRowVersion)
	if v, _ := column.Value(f.all[atVector], row).([]any); v != nil && v[0] != nil {
		a.Vector = new(Vector)
		a.Vector.StorageType, _ = v[0].(string)
		a.Vector.PathOrInlineDv, _ = v[1].(string)
		if offset, ok := v[2].(int64); ok {
			a.Vector.Offset = &offset
		}
		a.Vector.SizeInBytes, _ = v[3].(int64)
		a.Vector.Cardinality, _ = v[4].(int64)
	}
}

// texts are the strings of a batch, copied out of the reader's buffers in one piece.
type texts struct{ column.Packed }

func newTexts(a arrow.Array) texts {
	values := column.PackedOf(a)
	values.Data = bytes.Clone(values.Data)
	return texts{values}
}

func (t texts) at(row int32) string { return column.Text(t.At(int(row))) }

// textMaps are the maps of a batch. Files of one partition share one.
type textMaps struct {
	offsets      []int32
	keys, values texts
	seen         map[string]map[string]string
	spelled      []byte
}

func newMaps(a arrow.Array) *textMaps {
	children := column.Children(a)
	return &textMaps{offsets: column.Offsets(a), keys: newTexts(children[0]), values: newTexts(children[1]), seen: map[string]map[string]string{}}
}

func (m *textMaps) at(row int32) map[string]string {
	first, end := m.offsets[row], m.offsets[row+1]
	if first == end {
		return nil
	}
	m.spelled = m.spelled[:0]
	for i := first; i < end; i++ {
		m.spelled = column.AppendPart(column.AppendPart(m.spelled, m.keys.At(int(i))), m.values.At(int(i)))
	}
	entries := m.seen[string(m.spelled)]
	if entries == nil {
		entries = make(map[string]string, end-first)
		for i := first; i < end; i++ {
			entries[m.keys.at(i)] = m.values.at(i)
		}
		m.seen[string(m.spelled)] = entries
	}
	return entries
}
