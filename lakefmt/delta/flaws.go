package delta

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"dredge/internal/fault"
	"dredge/lakefmt/schema"
)

// A flaw is a sentence that says why Spark would refuse a definition, or could
// not honour it. It names columns and properties, and quotes no value.

// checkSuccessor refuses a definition that has a flaw which this snapshot's lacks.
func (s *Snapshot) checkSuccessor(next *Snapshot) error {
	var existing []string
	if s.Metadata != nil {
		existing = s.definitionFlaws()
		// Iceberg knows a partition by its column's id, which a rename keeps.
		before, after := s.storedPartitionNames(), next.storedPartitionNames()
		isRepartitioned := !slices.Equal(before, after) && !slices.Equal(s.Metadata.PartitionColumns, next.Metadata.PartitionColumns)
		if next.icebergVersion() > 0 && len(before) > 0 && isRepartitioned {
			return fault.Invalid.New("a table that is compatible with Iceberg cannot change its partition columns")
		}
	}
	for _, flaw := range next.definitionFlaws() {
		if !slices.Contains(existing, flaw) {
			return fault.Invalid.New("%s", flaw)
		}
	}
	return nil
}

func (s *Snapshot) storedPartitionNames() []string {
	var names []string
	for _, name := range s.Metadata.PartitionColumns {
		if at := s.Schema.Index(name); at >= 0 {
			names = append(names, s.Schema.Fields[at].Stored())
		}
	}
	return names
}

// Flaws lists what in a table's definition would stop Dredge or Spark from using it, or make it lose changes.
// It leaves out what is merely odd, such as statistics asked for a column that is gone.
func (s *Snapshot) Flaws() []string {
	flaws := slices.Concat(s.textFlaws(), s.changeFeedFlaws(), s.icebergFlaws(), s.switchFlaws())
	isShredding := func(feature string) bool { return strings.HasPrefix(feature, "variantShredding") }
	if s.Enabled(propShredding) && !slices.ContainsFunc(s.Protocol.Features(), isShredding) {
		flaws = append(flaws, propShredding+" is true, but the protocol lacks its feature")
	}
	for _, name := range slices.Sorted(maps.Keys(s.Metadata.Configuration)) {
		if p, isKnown := propertyNamed(name); isKnown && p.name != name {
			flaws = append(flaws, fmt.Sprintf("no engine reads %s in that letter case; set %s, or unset it", name, p.name))
		}
	}
	for i, flaw := range flaws {
		flaws[i] = fmt.Sprintf("table %s: %s", s.Table.Dir, flaw)
	}
	_, filesErr := s.Duration(PropDeletedRetention, 0)
	_, logErr := s.Duration(PropLogRetention, 0)
	for _, err := range []error{s.checkRemoverProperties(), filesErr, logErr} {
		if err != nil {
			flaws = append(flaws, err.Error())
		}
	}
	return flaws
}

func (s *Snapshot) definitionFlaws() []string {
	return slices.Concat(
		s.textFlaws(), s.columnFlaws(), s.changeFeedFlaws(), s.icebergFlaws(), s.switchFlaws(), s.manifestFlaws(), s.statsFlaws(),
	)
}

func (s *Snapshot) textFlaws() []string {
	var flaws []string
	if !utf8.ValidString(s.Metadata.Name) || !utf8.ValidString(s.Metadata.Description) {
		flaws = append(flaws, "the table's name or comment is not valid UTF-8")
	}
	for name, value := range s.Metadata.Configuration {
		if !utf8.ValidString(name) || !utf8.ValidString(value) {
			flaws = append(flaws, "a table property is not valid UTF-8")
			break
		}
	}
	for i, f := range s.Schema.Fields {
		if hasInvalidText(f) {
			flaws = append(flaws, fmt.Sprintf("a name, comment, tag or expression of column number %d is not valid UTF-8", i+1))
		}
	}
	return flaws
}

func hasInvalidText(f schema.Field) bool {
	for key, value := range f.Metadata {
		if text, _ := value.(string); !utf8.ValidString(key) || !utf8.ValidString(text) {
			return true
		}
	}
	return !utf8.ValidString(f.Name) || slices.ContainsFunc(f.Type.Fields, hasInvalidText)
}

func (s *Snapshot) isPartitionName(name string) bool {
	return slices.ContainsFunc(s.Metadata.PartitionColumns, func(partition string) bool { return strings.EqualFold(partition, name) })
}

func (s *Snapshot) columnFlaws() []string {
	var flaws []string
	if n := len(s.Metadata.PartitionColumns); n > 0 && n == len(s.Schema.Fields) {
		flaws = append(flaws, "cannot partition by every column")
	}
	for _, path := range s.Schema.Paths() {
		f := path.Last()
		hasDefault, isIdentity := f.Metadata[MetaDefault] != nil, f.Metadata[MetaIdentityStart] != nil
		isGenerated := isIdentity || f.Metadata[MetaGenerated] != nil
		flawIf := func(is bool, what string) {
			if is {
				flaws = append(flaws, fmt.Sprintf("column %s %s", path, what))
			}
		}
		flawIf(hasDefault && isGenerated, "is generated, so it cannot have a default")
		flawIf((hasDefault || isGenerated) && len(path) > 1, "is a struct's field, so it can have no default and cannot be generated")
		flawIf(isIdentity && s.isPartitionName(path.String()), "is an identity column, so it cannot be a partition column")
		isCollection := f.Type.Kind == schema.Array || f.Type.Kind == schema.Map
		flawIf(isCollection && hasNotNullField(f.Type), "has a NOT NULL field within an array or a map, which Delta does not enforce")
	}
	return flaws
}

func hasNotNullField(t schema.Type) bool {
	return slices.ContainsFunc(t.Fields, func(f schema.Field) bool {
		return t.Kind == schema.Struct && !f.Nullable || hasNotNullField(f.Type)
	})
}

func (s *Snapshot) changeFeedFlaws() []string {
	if !s.Enabled(PropChangeFeed) {
		return nil
	}
	var flaws []string
	for _, name := range []string{ChangeType.Name, "_commit_version", "_commit_timestamp"} {
		if s.Schema.Index(name) >= 0 {
			flaws = append(flaws, fmt.Sprintf("a table with %s cannot have a column %s: the feed adds its own", PropChangeFeed, name))
		}
	}
	return flaws
}

// icebergVersion returns the version of Iceberg compatibility that the table asks for, or 0.
func (s *Snapshot) icebergVersion() int {
	switch {
	case s.Enabled(PropIcebergV2):
		return 2
	case s.Enabled(PropIcebergV1):
		return 1
	}
	return 0
}

func (s *Snapshot) icebergFlaws() []string {
	version := s.icebergVersion()
	if version == 0 {
		return nil
	}
	var flaws []string
	forbid := func(is bool, what string) {
		if is {
			flaws = append(flaws, "a table that is compatible with Iceberg cannot have "+what)
		}
	}
	forbid(version == 2 && s.Enabled(PropIcebergV1), "both "+PropIcebergV1+" and "+PropIcebergV2)
	forbid(s.Enabled(PropDeletionVectors), PropDeletionVectors)
	forbid(!s.asksForMapping(), PropColumnMapping+" = 'none'")
	forbid(s.Schema.Contains(schema.Void), "a void column")
	forbid(version == 1 && (s.Schema.Contains(schema.Array) || s.Schema.Contains(schema.Map)), "an array or a map under V1")
	forbid(version == 2 && s.Schema.Contains(schema.Variant), "a variant under V2")
	isDecimalPartition := func(f schema.Field) bool { return f.Type.Kind == schema.Decimal && s.isPartitionName(f.Name) }
	forbid(version == 2 && slices.ContainsFunc(s.Schema.Fields, isDecimalPartition), "a decimal partition column under V2")
	return flaws
}

// switchFlaws concern what only another engine can have turned on, and what must then stay as it is.
func (s *Snapshot) switchFlaws() []string {
	var flaws []string
	formats := strings.Split(s.Property(PropUniversalFormats), ",")
	if slices.Contains(formats, "iceberg") && s.icebergVersion() == 0 && !s.Enabled(propIcebergV3) {
		flaws = append(flaws, PropUniversalFormats+" needs compatibility with Iceberg; unset it")
	}
	if slices.Contains(formats, "hudi") && s.Enabled(PropDeletionVectors) {
		flaws = append(flaws, PropUniversalFormats+" has hudi, so the table cannot have "+PropDeletionVectors)
	}
	if s.Enabled(PropRowTracking) && s.Enabled(PropRowTrackingPaused) {
		flaws = append(flaws, PropRowTracking+" and "+PropRowTrackingPaused+" cannot both be true")
	}
	return flaws
}

func (s *Snapshot) manifestFlaws() []string {
	if !s.Enabled(PropManifests) {
		return nil
	}
	var flaws []string
	if s.Enabled(PropDeletionVectors) {
		flaws = append(flaws, PropManifests+" and "+PropDeletionVectors+" cannot both be true: a manifest's readers would see deleted rows")
	}
	if s.hasVectors() {
		flaws = append(flaws, PropManifests+" cannot be true while files have deletion vectors; first REORG TABLE ... APPLY (PURGE)")
	}
	if s.asksForMapping() {
		flaws = append(flaws, PropManifests+" cannot be true under column mapping: a manifest's readers find columns by their names")
	}
	return flaws
}
