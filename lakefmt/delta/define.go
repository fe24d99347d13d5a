package delta

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"

	"dredge/internal/fault"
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

// NewMetadata returns the metadata of a new table, without its schema.
func NewMetadata(partitionColumns []string, properties map[string]string) *Metadata {
	m := &Metadata{ID: uuid.NewString(), PartitionColumns: partitionColumns, CreatedTime: time.Now().UnixMilli()}
	m.Format.Provider = "parquet"
	return m.With(properties)
}

// Define returns the actions that give a table new metadata and columns. It
// maps new columns, names the row tracking columns, and raises the protocol
// as far as needed and no further.
//
// It refuses a definition that has a flaw, unless the table has that flaw
// already: another engine's oddity must not keep a table from being tagged.
func (s *Snapshot) Define(metadata *Metadata, columns schema.Type) (*Actions, error) {
	if err := checkColumns(columns, metadata.PartitionColumns); err != nil {
		return nil, err
	}
	next := &Snapshot{Table: s.Table, Metadata: metadata.With(nil), Files: s.Files}
	var err error
	if next.Schema, err = s.mapColumns(next, columns); err != nil {
		return nil, err
	}
	if err := s.checkSuccessor(next); err != nil {
		return nil, err
	}
	next.nameRowColumns()
	next.Metadata.SchemaString = next.Schema.JSON()

	protocol := s.Protocol
	if protocol == nil {
		protocol = &Protocol{MinReaderVersion: 1, MinWriterVersion: 2}
	}
	requested := s.takeRequestedFeatures(next, protocol)
	protocol = protocol.With(append(requested, next.neededFeatures()...)...)
	protocol = protocol.WithCollations(s.Schema, next.Schema)
	actions := &Actions{Metadata: next.Metadata}
	if protocol != s.Protocol {
		actions.Protocol = protocol
	}
	return actions, nil
}

// mapColumns settles the column mapping of the table's next definition, and returns the columns as that stores them.
func (s *Snapshot) mapColumns(next *Snapshot, columns schema.Type) (schema.Type, error) {
	properties := next.Metadata.Configuration
	wasMapped := s.Protocol != nil && s.Mapped()
	hasOddNames := s.Version < 0 && needsMapping(columns)
	// A table that is replaced stays mapped, as its older versions are.
	if properties[PropColumnMapping] == "" && (wasMapped || hasOddNames || next.icebergVersion() > 0) {
		properties[PropColumnMapping] = "name"
	}
	if !next.asksForMapping() {
		if needsMapping(columns) && !needsMapping(s.Schema) {
			return columns, fault.Invalid.New("a column name with one of %q needs column mapping: set %s to 'name'",
				reservedInNames, PropColumnMapping)
		}
		if wasMapped || !hasOtherPhysicalNames(s.Schema) {
			return withoutMapping(columns), nil
		}
		return columns, nil
	}
	recorded := int32(max(s.Number(PropMaxColumnID, 0), next.Number(PropMaxColumnID, 0)))
	ids := mapper{
		lastID:    max(recorded, highestID(s.Schema), highestID(columns)),
		keepNames: !wasMapped,
		nested:    next.Enabled(PropIcebergV2),
	}
	columns = ids.assign(columns)
	properties[PropMaxColumnID] = strconv.Itoa(int(ids.lastID))
	return columns, nil
}

// nameRowColumns names the hidden columns of a table that is to track rows.
func (s *Snapshot) nameRowColumns() {
	if !s.Enabled(PropRowTracking) {
		return
	}
	prefixes := map[string]string{PropRowIDColumn: "_row-id-col-", PropRowVersionColumn: "_row-commit-version-col-"}
	for name, prefix := range prefixes {
		if s.Property(name) == "" {
			s.Metadata.Configuration[name] = prefix + uuid.NewString()
		}
	}
}

// reservedInNames are the characters that Spark allows in a name only under column mapping.
const reservedInNames = " ,;{}()\n\t="

func needsMapping(t schema.Type) bool {
	return slices.ContainsFunc(t.Fields, func(f schema.Field) bool {
		return strings.ContainsAny(f.Name, reservedInNames) || needsMapping(f.Type)
	})
}

// checkColumns refuses columns that could not be told apart, or not be read.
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
		at := t.Index(name)
		if at < 0 || t.Fields[at].Type.Kind.IsNested() || slices.Index(partitionColumns, name) != i {
			return fault.Invalid.New("cannot partition by %s: it must be a plain column of the table, named once", name)
		}
	}
	return nil
}

// takeRequestedFeatures removes from the next definition the properties that
// only ask for a protocol, which are not stored, and returns the features asked for.
func (s *Snapshot) takeRequestedFeatures(next *Snapshot, current *Protocol) []string {
	properties := next.Metadata.Configuration
	// What another engine has left among the properties is no request.
	for name, value := range properties {
		if isProtocolRequest(name) && s.Property(name) == value {
			delete(properties, name)
		}
	}
	// The versions below those that name their features each stand for a set of them.
	versions := Protocol{
		MinReaderVersion: int(next.Number(propReaderVersion, int64(current.MinReaderVersion))),
		MinWriterVersion: int(next.Number(propWriterVersion, int64(current.MinWriterVersion))),
	}
	requested := versions.Features()
	for name := range properties {
		if feature, ok := featureAskedBy(name); ok {
			requested = append(requested, feature)
			requested = append(requested, prerequisites[feature]...)
		}
		if isProtocolRequest(name) {
			delete(properties, name)
		}
	}
	return requested
}

// prerequisites are the features that others depend on.
var prerequisites = map[string][]string{
	RowTracking: {DomainMetadata}, Clustering: {DomainMetadata}, IcebergCompatV1: {ColumnMapping}, IcebergCompatV2: {ColumnMapping},
}

// neededFeatures lists the features that the table's properties and columns need.
func (s *Snapshot) neededFeatures() []string {
	var needed []string
	need := func(feature string, is bool) {
		if is && unknownFeatures([]string{feature}) == "" {
			needed = append(needed, feature)
			needed = append(needed, prerequisites[feature]...)
		}
	}
	for _, p := range knownProperties {
		need(p.feature, p.feature != "" && s.Enabled(p.name))
	}
	for name := range s.Metadata.Configuration {
		need(CheckConstraints, hasPrefixFold(name, PropConstraintPrefix))
	}
	need(ColumnMapping, s.asksForMapping())
	need(V2Checkpoint, s.Property(PropCheckpointPolicy) == "v2")
	need(TimestampNTZ, s.Schema.Contains(schema.TimestampNTZ))
	need(VariantType, s.Schema.Contains(schema.Variant))
	for _, path := range s.Schema.Paths() {
		need(Invariants, !path.Last().Nullable)
	}
	for _, f := range s.Schema.Fields {
		need(GeneratedColumns, f.Metadata[MetaGenerated] != nil)
		need(IdentityColumns, f.Metadata[MetaIdentityStart] != nil)
		need(ColumnDefaults, f.Metadata[MetaDefault] != nil)
	}
	return needed
}
