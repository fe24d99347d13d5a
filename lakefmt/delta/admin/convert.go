// Package admin holds the table commands that move no row through a query:
// CONVERT, RESTORE, CLONE and the consistency check.
package admin

import (
	"context"
	"encoding/json"
	"errors"
	"path"
	"slices"
	"strconv"
	"strings"

	"dredge/internal/fault"
	"dredge/internal/parallel"
	"dredge/lakefmt/delta"
	"dredge/lakefmt/delta/datafile"
	"dredge/lakefmt/schema"
)

// Survey describes a folder of Parquet files, or one file, as the table that
// CONVERT would make of it. Partition columns that are not declared are strings.
func Survey(ctx context.Context, t *delta.Table, declared []schema.Field) (*delta.Snapshot, error) {
	keys, err := DataFiles(ctx, t.Store, t.Dir)
	if err != nil {
		return nil, err
	}
	return SurveyFiles(ctx, t, keys, declared)
}

// SurveyFiles is Survey for some of the folder's files.
func SurveyFiles(ctx context.Context, t *delta.Table, keys []string, declared []schema.Field) (*delta.Snapshot, error) {
	files, names, err := describeFiles(ctx, t, keys)
	if err != nil {
		return nil, err
	}
	partitions := make([]schema.Field, len(names))
	for i, name := range names {
		partitions[i] = schema.Optional(name, schema.Of(schema.String))
	}
	if declared != nil {
		if !slices.EqualFunc(declared, names, func(f schema.Field, name string) bool { return strings.EqualFold(f.Name, name) }) {
			return nil, fault.Invalid.New("the folders of %s are partitioned by (%s), not by (%s)",
				t.Dir, strings.Join(names, ", "), strings.Join(schema.StructOf(declared...).Names(), ", "))
		}
		partitions = declared
	}
	columns, err := mergeSchemas(ctx, t.Empty(), files)
	if err != nil {
		return nil, err
	}
	columns.Fields = slices.DeleteFunc(columns.Fields, func(f schema.Field) bool { return schema.StructOf(partitions...).Index(f.Name) >= 0 })
	columns.Fields = append(columns.Fields, partitions...)
	for _, add := range files {
		if err := respell(add, names, partitions); err != nil {
			return nil, err
		}
	}
	actions, err := t.Empty().Define(delta.NewMetadata(schema.StructOf(partitions...).Names(), nil), columns)
	if err != nil {
		return nil, err
	}
	actions.Adds = files
	return t.Empty().With(actions)
}

// describeFiles returns the files that are not empty, and the partition columns that their folders name.
func describeFiles(ctx context.Context, t *delta.Table, keys []string) (files []*delta.Add, partitions []string, err error) {
	infos, err := parallel.Map(ctx, t.Readers(), keys, t.Store.Stat)
	if err != nil {
		return nil, nil, err
	}
	for i, key := range keys {
		info := infos[i]
		if info.Size == 0 {
			continue
		}
		add := &delta.Add{Path: t.LogPath(key), PartitionValues: delta.PartitionValues{}, Size: info.Size, ModificationTime: info.Modified.UnixMilli(), DataChange: true}
		var names []string
		for folder := range strings.SplitSeq(strings.TrimPrefix(path.Dir(key), t.Dir), "/") {
			if name, value, ok := delta.ParsePartitionFolder(folder); ok && key != t.Dir {
				names, add.PartitionValues[name] = append(names, name), value
			}
		}
		if files != nil && !slices.Equal(names, partitions) {
			return nil, nil, fault.Invalid.New("%s is partitioned by (%s), and other files by (%s)", key, strings.Join(names, ", "), strings.Join(partitions, ", "))
		}
		files, partitions = append(files, add), names
	}
	if files == nil {
		return nil, nil, fault.NoTable.New("%s holds no Parquet files", t.Dir)
	}
	return files, partitions, nil
}

func mergeSchemas(ctx context.Context, s *delta.Snapshot, files []*delta.Add) (schema.Type, error) {
	types, err := parallel.Map(ctx, s.Table.Readers(), files, func(ctx context.Context, add *delta.Add) (schema.Type, error) {
		f, err := datafile.Open(ctx, s, add)
		if err != nil {
			return schema.Type{}, err
		}
		defer f.Close()
		return f.Schema()
	})
	merged := schema.StructOf()
	for i, t := range types {
		if err != nil {
			break
		}
		if merged, err = schema.Merge(merged, t, ""); err != nil {
			err = fault.Invalid.New("%s: %w", files[i].Path, err)
		}
	}
	return merged, err
}

// respell checks a file's partition values and spells them as the log does.
func respell(add *delta.Add, names []string, partitions []schema.Field) error {
	values := delta.PartitionValues{}
	for i, f := range partitions {
		value, err := add.Partition(schema.Optional(names[i], f.Type))
		if err != nil {
			return fault.Invalid.New("%w", err)
		}
		values[f.Name] = delta.SpellPartition(f, value)
		if f.Type.Kind == schema.Timestamp { // the folder's name may not say which time zone it is in
			values[f.Name] = add.PartitionValues[names[i]]
		}
	}
	add.PartitionValues = values
	return nil
}

// Convert makes a folder of Parquet files a Delta table, in place. It reports
// false, and changes nothing, if the folder is one already.
func Convert(ctx context.Context, t *delta.Table, user string, partitions []schema.Field, withStats bool) (s *delta.Snapshot, converted bool, err error) {
	err = t.Retry(ctx, func() error {
		if s, err = t.Latest(ctx); !errors.Is(err, fault.NoTable) {
			return err
		}
		s, err = convert(ctx, t, user, partitions, withStats)
		converted = err == nil
		return err
	})
	return s, converted, err
}

func convert(ctx context.Context, t *delta.Table, user string, partitions []schema.Field, withStats bool) (*delta.Snapshot, error) {
	s, err := Survey(ctx, t, partitions)
	if err != nil {
		return nil, err
	}
	if key, _ := t.Key(s.Files[0].Path); key == t.Dir {
		return nil, fault.Invalid.New("%s is a file; convert the folder that holds it", t.Dir)
	}
	if partitions == nil && len(s.Partitions) > 0 {
		return nil, fault.Invalid.New("the folders of %s are partitioned: add PARTITIONED BY (%s type), with each column's type",
			t.Dir, strings.Join(s.Metadata.PartitionColumns, " type, "))
	}
	for _, add := range s.Files {
		if problem := partitionTextProblem(s, add); problem != nil {
			return nil, fault.Value.New("%w", problem)
		}
	}
	if indexed := s.IndexedColumns(); withStats {
		err = parallel.Each(ctx, parallel.Cores(), len(s.Files), func(ctx context.Context, i int) error {
			f, err := datafile.Open(ctx, s, s.Files[i])
			if err != nil {
				return err
			}
			defer f.Close()
			s.Files[i].Stats, err = s.Measure(f.File, indexed, delta.Stats{})
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	partitionedBy, _ := json.Marshal(s.Metadata.PartitionColumns) // strings always marshal
	return t.Empty().Commit(ctx, delta.Operation{
		Name: "CONVERT", User: user, Metrics: map[string]int64{"numConvertedFiles": int64(len(s.Files))},
		Parameters: map[string]string{
			"numFiles": strconv.Itoa(len(s.Files)), "partitionedBy": string(partitionedBy), "collectStats": strconv.FormatBool(withStats), "sourceFormat": "parquet",
		},
	}, &delta.Actions{Protocol: s.Protocol, Metadata: s.Metadata, Adds: s.Files})
}
