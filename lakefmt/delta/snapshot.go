package delta

import (
	"context"
	"errors"
	"reflect"
	"slices"

	"dredge/internal/fault"
	"dredge/internal/parallel"
	"dredge/lakefmt/schema"
	"dredge/lakefmt/store"
)

// A Snapshot is a table at one version.
type Snapshot struct {
	Table      *Table
	Version    int64
	Protocol   *Protocol
	Metadata   *Metadata
	Files      []*Add
	Tombstones []*Remove
	Txns       map[string]*Txn
	Domains    map[string]*Domain

	// Schema has the physical names and ids of column mapping filled in.
	Schema schema.Type
	// Partitions are the partition columns, in the order of their folders.
	Partitions []schema.Field

	described  bool
	unreadable error
	commit     store.Info // of this version's JSON file
	// lastVacuum is the newest version that is, or may be, a VACUUM START.
	lastVacuum int64
}

// describe derives what follows from the protocol and the metadata.
func (s *Snapshot) describe() error {
	if s.Protocol == nil {
		return fault.Corrupt.New("its log has no protocol action")
	}
	s.described, s.Schema, s.Partitions = true, schema.Type{}, nil
	if s.unreadable = s.Protocol.checkRead(); s.unreadable == nil {
		if s.Metadata == nil {
			return fault.Corrupt.New("its log has no metaData action")
		}
		s.unreadable = s.describeColumns()
	}
	if s.unreadable != nil {
		s.unreadable = s.Table.named(s.unreadable)
	}
	return nil
}

func (s *Snapshot) describeColumns() (err error) {
	if provider := s.Metadata.Format.Provider; provider != "parquet" {
		return fault.Unsupported.New("its files are %q, not Parquet", provider)
	}
	if s.Schema, err = schema.Parse(s.Metadata.SchemaString); err != nil {
		return err
	}
	if err := checkTypeChanges(s.Schema); err != nil {
		return err
	}
	if err := s.checkMapping(); err != nil {
		return err
	}
	if s.Mapped() {
		if s.Schema, err = withMapping(s.Schema, nil, ""); err != nil {
			return err
		}
	}
	for _, name := range s.Metadata.PartitionColumns {
		i := s.Schema.Index(name)
		if i < 0 || s.Schema.Fields[i].Type.Kind.IsNested() {
			return fault.Corrupt.New("partition column %s is not a plain column of the schema", name)
		}
		s.Partitions = append(s.Partitions, s.Schema.Fields[i])
	}
	return nil
}

// IsPartition reports whether a top-level column is a partition column.
func (s *Snapshot) IsPartition(f schema.Field) bool {
	return slices.ContainsFunc(s.Partitions, func(p schema.Field) bool { return p.Name == f.Name })
}

// DataFields are the columns that are not partition columns.
func (s *Snapshot) DataFields() []schema.Field {
	return slices.DeleteFunc(slices.Clone(s.Schema.Fields), s.IsPartition)
}

// SameSettings reports whether two snapshots have equal metadata and protocols.
func (s *Snapshot) SameSettings(other *Snapshot) bool {
	return reflect.DeepEqual(s.Metadata, other.Metadata) && reflect.DeepEqual(s.Protocol, other.Protocol)
}

// VacuumedSince reports whether a VACUUM may have started after a version. It
// may then delete, at any moment, files that were uncommitted when it listed them.
func (s *Snapshot) VacuumedSince(version int64) bool { return s.lastVacuum > version }

// FilesNotIn lists the logical files that another snapshot of the table lacks.
func (s *Snapshot) FilesNotIn(other *Snapshot) []*Add {
	theirs := other.FileIDs()
	return slices.DeleteFunc(slices.Clone(s.Files), func(add *Add) bool { return theirs[s.Table.ID(add.Path, add.Vector)] })
}

// FileIDs is the set of the snapshot's logical files.
func (s *Snapshot) FileIDs() map[FileID]bool {
	ids := make(map[FileID]bool, len(s.Files))
	for _, add := range s.Files {
		ids[s.Table.ID(add.Path, add.Vector)] = true
	}
	return ids
}

// HiddenRows counts the rows that are still in live files, behind deletion vectors.
func (s *Snapshot) HiddenRows() (rows int64) {
	for _, add := range s.Files {
		rows += add.Vector.Hides()
	}
	return rows
}

// Bytes is the total size of some files.
func Bytes(files []*Add) (total int64) {
	for _, add := range files {
		total += add.Size
	}
	return total
}

// CheckStored fails with fault.Gone unless the files and their deletion vectors
// are all there, so that a vacuumed version never returns a part of its rows.
func (s *Snapshot) CheckStored(ctx context.Context, files []*Add) error {
	return parallel.Each(ctx, s.Table.Readers(), len(files), func(ctx context.Context, i int) error {
		keys, err := s.Table.Keys(files[i].Path, files[i].Vector)
		for _, key := range keys {
			stored, statErr := store.Exists(ctx, s.Table.Store, key)
			if err = errors.Join(err, statErr); err == nil && !stored {
				return fault.Gone.New("version %d of table %s was vacuumed: %s is gone", s.Version, s.Table.Dir, key)
			}
		}
		return err
	})
}
