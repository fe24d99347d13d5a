package delta

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"

	"dredge/internal/fault"
	"dredge/lakefmt/parquet"
	"dredge/lakefmt/schema"
)

// Keys of a column's metadata that bind writers.
const (
	MetaComment       = "comment"
	MetaDefault       = "CURRENT_DEFAULT"
	MetaGenerated     = "delta.generationExpression"
	MetaIdentityStart = "delta.identity.start"
	MetaIdentityStep  = "delta.identity.step"
	MetaIdentityMark  = "delta.identity.highWaterMark"
	MetaIdentityOpen  = "delta.identity.allowExplicitInsert"
	MetaInvariant     = "delta.invariants"
)

const featurePrefix = "delta.feature."

// NewMetadata returns the metadata of a new table, without its schema.
func NewMetadata(partitionColumns []string, properties map[string]string) *Metadata {
	m := &Metadata{ID: uuid.NewString(), PartitionColumns: partitionColumns, CreatedTime: time.Now().UnixMilli()}
	m.Format.Provider = "parquet"
	return m.With(properties)
}

// Define returns the actions that give a table new metadata and columns. It
// maps new columns, names the row tracking columns, and raises the protocol
// as far as needed and no further.
func (s *Snapshot) Define(metadata *Metadata, columns schema.Type) (*Actions, error) {
	m := metadata.With(nil)
	next := &Snapshot{Table: s.Table, Metadata: m}
	if err := checkColumns(columns, m.PartitionColumns); err != nil {
		return nil, err
	}
	if err := next.checkProperties(); err != nil {
		return nil, err
	}
	mode := next.Property(PropColumnMapping)
	// A table that is replaced stays mapped, as its older versions are.
	if mode == "" && (s.Version < 0 && needsMapping(columns) || s.Protocol != nil && s.Mapped() || next.Enabled(PropIcebergV1) || next.Enabled(PropIcebergV2)) {
		mode, m.Configuration[PropColumnMapping] = "name", "name"
	}
	if mode == "name" || mode == "id" {
		ids := mapper{
			lastID:    int32(max(s.Number(PropMaxColumnID, 0), next.Number(PropMaxColumnID, 0))),
			keepNames: s.Protocol == nil || !s.Mapped(), nested: next.Enabled(PropIcebergV2),
		}
		columns = ids.assign(columns)
		m.Configuration[PropMaxColumnID] = strconv.Itoa(int(ids.lastID))
	} else if needsMapping(columns) && !needsMapping(s.Schema) {
		return nil, fault.Invalid.New("a column name with one of %q needs column mapping: set %s to 'name'", reservedInNames, PropColumnMapping)
	}
	if next.Enabled(PropRowTracking) && next.Property(PropRowIDColumn) == "" {
		m.Configuration[PropRowIDColumn] = "_row-id-col-" + uuid.NewString()
		m.Configuration[PropRowVersionColumn] = "_row-commit-version-col-" + uuid.NewString()
	}
	m.SchemaString = columns.JSON()

	protocol := s.Protocol
	if protocol == nil {
		protocol = &Protocol{MinReaderVersion: 1, MinWriterVersion: 2}
	}
	needed, err := next.takeFeatures(columns)
	actions := &Actions{Metadata: m}
	if protocol = protocol.With(needed...); protocol != s.Protocol {
		actions.Protocol = protocol
	}
	return actions, err
}

// reservedInNames are the characters that Spark allows in a name only under column mapping.
const reservedInNames = " ,;{}()\n\t="

func needsMapping(t schema.Type) bool {
	return slices.ContainsFunc(t.Fields, func(f schema.Field) bool {
		return strings.ContainsAny(f.Name, reservedInNames) || needsMapping(f.Type)
	})
}

func checkColumns(t schema.Type, partitionColumns []string) error {
	for i, f := range t.Fields {
		if t.Index(f.Name) != i {
			return fault.Invalid.New("column %s is there twice", f.Name)
		}
		if err := checkColumns(f.Type, nil); err != nil {
			return err
		}
	}
	for i, name := range partitionColumns {
		if at := t.Index(name); at < 0 || t.Fields[at].Type.Kind.IsNested() || slices.Index(partitionColumns, name) != i {
			return fault.Invalid.New("cannot partition by %s: it must be a plain column of the table, named once", name)
		}
	}
	if len(partitionColumns) > 0 && len(partitionColumns) == len(t.Fields) {
		return fault.Invalid.New("cannot partition by every column")
	}
	return nil
}

func (s *Snapshot) checkProperties() error {
	for _, name := range []string{PropDeletedRetention, PropLogRetention} {
		if _, err := s.Duration(name, 0); err != nil {
			return err
		}
	}
	if _, err := s.Codec(); err != nil {
		return err
	}
	for name := range enabledBy {
		if s.Property(name) != "" && !s.Enabled(name) && !s.Disabled(name) {
			return fault.Invalid.New("%s must be true or false", name)
		}
	}
	if mode := s.Property(PropColumnMapping); !slices.Contains([]string{"", "none", "name", "id"}, mode) {
		return fault.Invalid.New("%s must be none, name or id", PropColumnMapping)
	}
	if s.Property(PropCheckpointInterval) != "" && s.Number(PropCheckpointInterval, 0) <= 0 {
		return fault.Invalid.New("%s must be a positive number", PropCheckpointInterval)
	}
	return nil
}

// Codec is the compression of the table's new files.
func (s *Snapshot) Codec() (parquet.Codec, error) {
	if s.Property(PropCodec) == "" {
		return parquet.Snappy, nil
	}
	return parquet.CodecNamed(s.Property(PropCodec))
}

var enabledBy = map[string][]string{
	PropAppendOnly: {AppendOnly}, PropChangeFeed: {ChangeDataFeed}, PropDeletionVectors: {DeletionVectors},
	PropRowTracking: {RowTracking, DomainMetadata}, PropCommitTimestamps: {InCommitTimestamp}, PropTypeWidening: {TypeWidening},
	PropIcebergV1: {IcebergCompatV1}, PropIcebergV2: {IcebergCompatV2},
}

// takeFeatures lists the features that the metadata needs. It removes the
// properties that only ask for one, which are not stored.
func (s *Snapshot) takeFeatures(columns schema.Type) (needed []string, err error) {
	need := func(feature string, is bool) {
		if is {
			needed = append(needed, feature)
		}
	}
	properties := s.Metadata.Configuration
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		if feature, asks := strings.CutPrefix(name, featurePrefix); asks {
			if unknownFeatures([]string{feature}) != "" {
				return nil, fault.Unsupported.New("Dredge does not support the table feature %s", feature)
			}
			need(feature, true)
			need(DomainMetadata, feature == RowTracking || feature == Clustering)
		}
		if strings.HasPrefix(name, featurePrefix) || name == "delta.minReaderVersion" || name == "delta.minWriterVersion" {
			delete(properties, name)
		}
		if s.Enabled(name) {
			needed = append(needed, enabledBy[name]...)
		}
		need(CheckConstraints, strings.HasPrefix(name, PropConstraintPrefix))
	}
	need(ColumnMapping, properties[PropMaxColumnID] != "")
	need(V2Checkpoint, properties[PropCheckpointPolicy] == "v2")
	need(TimestampNTZ, columns.Contains(schema.TimestampNTZ))
	need(VariantType, columns.Contains(schema.Variant))
	for _, f := range columns.Fields {
		need(Invariants, !f.Nullable)
		need(GeneratedColumns, f.Metadata[MetaGenerated] != nil)
		need(IdentityColumns, f.Metadata[MetaIdentityStart] != nil)
		need(ColumnDefaults, f.Metadata[MetaDefault] != nil)
	}
	return needed, nil
}
