package delta

import (
	"slices"
	"strings"

	"dredge/internal/fault"
	"dredge/lakefmt/schema"
)

// A Protocol says what a reader and a writer of the table must understand.
type Protocol struct {
	MinReaderVersion int      `json:"minReaderVersion"`
	MinWriterVersion int      `json:"minWriterVersion"`
	ReaderFeatures   []string `json:"readerFeatures,omitzero"`
	WriterFeatures   []string `json:"writerFeatures,omitzero"`
}

// From these versions on, a protocol lists its features by name.
const (
	namedReaderVersion = 3
	namedWriterVersion = 7
)

// The table features that Dredge knows.
const (
	AppendOnly            = "appendOnly"
	Invariants            = "invariants"
	CheckConstraints      = "checkConstraints"
	ChangeDataFeed        = "changeDataFeed"
	GeneratedColumns      = "generatedColumns"
	ColumnMapping         = "columnMapping"
	IdentityColumns       = "identityColumns"
	ColumnDefaults        = "allowColumnDefaults"
	DeletionVectors       = "deletionVectors"
	RowTracking           = "rowTracking"
	TimestampNTZ          = "timestampNtz"
	DomainMetadata        = "domainMetadata"
	V2Checkpoint          = "v2Checkpoint"
	IcebergCompatV1       = "icebergCompatV1"
	IcebergCompatV2       = "icebergCompatV2"
	Clustering            = "clustering"
	VacuumProtocolCheck   = "vacuumProtocolCheck"
	InCommitTimestamp     = "inCommitTimestamp"
	TypeWidening          = "typeWidening"
	VariantType           = "variantType"
	CheckpointProtection  = "checkpointProtection"
	MaterializePartitions = "materializePartitionColumns"
	Collations            = "collations"
)

// features decides what we may read and write. Each entry has the lowest
// versions that carry the feature.
var features = map[string]struct{ reader, writer int }{
	AppendOnly:            {1, 2},
	Invariants:            {1, 2},
	CheckConstraints:      {1, 3},
	ChangeDataFeed:        {1, 4},
	GeneratedColumns:      {1, 4},
	ColumnMapping:         {2, 5},
	IdentityColumns:       {1, 6},
	ColumnDefaults:        {1, 7},
	RowTracking:           {1, 7},
	DomainMetadata:        {1, 7},
	IcebergCompatV1:       {1, 7},
	IcebergCompatV2:       {1, 7},
	Clustering:            {1, 7},
	InCommitTimestamp:     {1, 7},
	CheckpointProtection:  {1, 7},
	MaterializePartitions: {1, 7},
	Collations:            {1, 7},
	DeletionVectors:       {3, 7},
	TimestampNTZ:          {3, 7},
	V2Checkpoint:          {3, 7},
	VacuumProtocolCheck:   {3, 7},
	TypeWidening:          {3, 7},
	VariantType:           {3, 7},
}

// earlyNames are what some features were called before they were final.
var earlyNames = map[string]string{
	"typeWidening-preview": TypeWidening, "variantType-preview": VariantType, "liquid": Clustering,
	"inCommitTimestamp-preview": InCommitTimestamp, "collations-preview": Collations,
}

// PreviewSuffix ends the names that Delta 3.2 gives to the properties of in-commit timestamps.
const PreviewSuffix = "-preview"

// timestampProperty returns the name that a property of in-commit timestamps has in this table.
func (s *Snapshot) timestampProperty(name string) string {
	if s.Enabled(PropCommitTimestamps + PreviewSuffix) {
		return name + PreviewSuffix
	}
	return name
}

// WithCollations is With for a table whose columns change. One that gets its first
// collation needs the feature. One that has had some without it is left as it is.
func (p *Protocol) WithCollations(before, after schema.Type) *Protocol {
	if before.HasCollation() || !after.HasCollation() {
		return p
	}
	return p.With(Collations, DomainMetadata)
}

func finalName(name string) string {
	if final, ok := earlyNames[name]; ok {
		return final
	}
	return name
}

func unknownFeatures(names []string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		_, known := features[finalName(name)]
		return known
	}), ", ")
}

func (p *Protocol) checkRead() error {
	switch unknown := unknownFeatures(p.ReaderFeatures); {
	case strings.Contains(unknown, "catalogManaged"), strings.Contains(unknown, "catalogOwned"):
		return fault.Unsupported.New("it is catalog-managed (%s): its newest commits are with its catalog, so reading it by path would be wrong", unknown)
	case p.MinReaderVersion > namedReaderVersion:
		return fault.Unsupported.New("it needs reader version %d, and Dredge reads up to %d", p.MinReaderVersion, namedReaderVersion)
	case p.MinReaderVersion < 1:
		return fault.Corrupt.New("its protocol has no reader version")
	case unknown != "":
		return fault.Unsupported.New("it needs the reader feature %s, which Dredge does not support", unknown)
	}
	return nil
}

// CheckWrite refuses, by name, a table with a duty that we do not know.
func (s *Snapshot) CheckWrite() error {
	if s.Protocol == nil {
		return nil
	}
	if version := s.Protocol.MinWriterVersion; version > namedWriterVersion {
		return fault.Unsupported.New("table %s needs writer version %d, and Dredge writes up to %d", s.Table.Dir, version, namedWriterVersion)
	}
	if unknown := unknownFeatures(s.Protocol.WriterFeatures); unknown != "" {
		return fault.Unsupported.New("table %s needs the writer feature %s, which Dredge does not support", s.Table.Dir, unknown)
	}
	return s.unreadable
}

// HasUniForm reports whether Spark keeps Iceberg's or Hudi's metadata beside the log. We do not.
func (s *Snapshot) HasUniForm() bool {
	return s.Metadata != nil && s.Property(PropUniversalFormats) != ""
}

// CheckRemove is CheckWrite for a statement that deletes or changes rows.
func (s *Snapshot) CheckRemove() error {
	if s.Enabled(PropAppendOnly) {
		return fault.Invalid.New("table %s is append-only (%s), so its rows cannot be deleted or changed", s.Table.Dir, PropAppendOnly)
	}
	if err := s.checkRemoverProperties(); err != nil {
		return err
	}
	return s.CheckWrite()
}

// Features lists the table's features, whether named or implied by a version.
func (p *Protocol) Features() []string {
	names := slices.Concat(p.ReaderFeatures, p.WriterFeatures)
	for name, since := range features {
		if p.MinWriterVersion < namedWriterVersion && since.writer <= p.MinWriterVersion && since.reader <= p.MinReaderVersion {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Supports reports whether the table has a feature. It may still be turned off.
func (p *Protocol) Supports(feature string) bool {
	if since := features[feature]; p.MinWriterVersion < namedWriterVersion {
		return since.writer <= p.MinWriterVersion && since.reader <= p.MinReaderVersion
	}
	return slices.ContainsFunc(p.WriterFeatures, func(name string) bool { return finalName(name) == feature })
}

// With returns the lowest protocol that has p's features and the given ones: p
// itself, if it has them all.
func (p *Protocol) With(needed ...string) *Protocol {
	needed = slices.DeleteFunc(slices.Clone(needed), func(name string) bool { return p.Supports(finalName(name)) })
	if len(needed) == 0 {
		return p
	}
	next := &Protocol{MinReaderVersion: p.MinReaderVersion, MinWriterVersion: p.MinWriterVersion}
	for _, name := range needed {
		since := features[finalName(name)]
		next.MinReaderVersion, next.MinWriterVersion = max(next.MinReaderVersion, since.reader), max(next.MinWriterVersion, since.writer)
	}
	if next.MinWriterVersion == namedWriterVersion {
		next.WriterFeatures = slices.Compact(slices.Sorted(slices.Values(append(p.Features(), needed...))))
	}
	if next.MinReaderVersion == namedReaderVersion {
		next.ReaderFeatures = slices.DeleteFunc(slices.Clone(next.WriterFeatures), func(name string) bool { return features[finalName(name)].reader == 1 })
	}
	return next
}
