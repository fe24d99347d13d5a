package delta

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/google/uuid"

	"dredge/internal/fault"
	"dredge/lakefmt/schema"
)

// Keys of a column's metadata.
const (
	metaPhysicalName = "delta.columnMapping.physicalName"
	metaColumnID     = "delta.columnMapping.id"
	metaNestedIDs    = "delta.columnMapping.nested.ids"
	metaIcebergIDs   = "parquet.field.nested.ids"
	metaTypeChanges  = "delta.typeChanges"
)

// Mapped reports whether files name columns by physical name or id.
func (s *Snapshot) Mapped() bool {
	return s.asksForMapping() && s.Protocol.Supports(ColumnMapping)
}

// mappingMode is "none", "name" or "id", unless the table is damaged. Spark stores it as it was typed.
func (s *Snapshot) mappingMode() string {
	return cmp.Or(strings.ToLower(s.Property(PropColumnMapping)), "none")
}

// HasOddMappingMode reports whether the mode is stored with a capital letter, which a writer may have taken for no mapping.
func (s *Snapshot) HasOddMappingMode() bool {
	return s.Mapped() && s.Property(PropColumnMapping) != s.mappingMode()
}

func (s *Snapshot) asksForMapping() bool {
	mode := s.mappingMode()
	return mode == "name" || mode == "id"
}

// checkMapping refuses a table whose columns we might look for under the wrong names, and so read as NULL.
func (s *Snapshot) checkMapping() error {
	isSupported := s.Protocol.Supports(ColumnMapping)
	switch {
	case s.mappingMode() == "none":
		return nil
	case !s.asksForMapping() && (isSupported || hasOtherPhysicalNames(s.Schema)):
		return fault.Unsupported.New("%s is %q, and Dredge knows only none, name and id", PropColumnMapping, s.Property(PropColumnMapping))
	case !isSupported && hasOtherPhysicalNames(s.Schema):
		return fault.Corrupt.New("%s is set, but its protocol lacks the feature %s", PropColumnMapping, ColumnMapping)
	}
	return nil
}

// hasOtherPhysicalNames reports whether any field's physical name differs from its name.
func hasOtherPhysicalNames(t schema.Type) bool {
	return slices.ContainsFunc(t.Fields, func(f schema.Field) bool {
		physical, isMapped := f.Metadata[metaPhysicalName]
		return isMapped && physical != f.Name || hasOtherPhysicalNames(f.Type)
	})
}

// withoutMapping takes physical names and ids off columns that come from a mapped table.
func withoutMapping(t schema.Type) schema.Type {
	t.Fields = slices.Clone(t.Fields)
	for i, f := range t.Fields {
		f.Metadata = maps.Clone(f.Metadata)
		for _, key := range []string{metaPhysicalName, metaColumnID, metaNestedIDs, metaIcebergIDs} {
			delete(f.Metadata, key)
		}
		f.Physical, f.ID, f.Type = "", 0, withoutMapping(f.Type)
		t.Fields[i] = f
	}
	return t
}

// highestID returns the highest id among some columns, or 0.
func highestID(t schema.Type) int32 {
	var highest int32
	for _, f := range t.Fields {
		highest = max(highest, f.ID, idOf(f.Metadata[metaColumnID]), highestID(f.Type))
	}
	return highest
}

// ByID reports whether a file's columns are found by their field ids.
func (s *Snapshot) ByID() bool { return s.Mapped() && s.mappingMode() == "id" }

func idOf(value any) int32 {
	number, _ := value.(json.Number)
	id, _ := strconv.ParseInt(string(number), 10, 32)
	return int32(id)
}

// withMapping fills in physical names and ids. The ids of elements, keys and
// values are kept by the nearest struct field above, under a dotted path.
func withMapping(t schema.Type, nestedIDs map[string]any, prefix string) (_ schema.Type, err error) {
	if t.Kind == schema.Variant {
		return t, nil
	}
	t.Fields = slices.Clone(t.Fields)
	for i := range t.Fields {
		f, below := &t.Fields[i], prefix+"."+t.Fields[i].Name
		if f.ID = idOf(nestedIDs[below]); t.Kind == schema.Struct {
			f.Physical, _ = f.Metadata[metaPhysicalName].(string)
			if f.ID, below = idOf(f.Metadata[metaColumnID]), f.Physical; f.Physical == "" {
				return t, fault.Corrupt.New("column mapping is on, but column %s has no physical name", f.Name)
			}
			if nestedIDs, _ = f.Metadata[metaNestedIDs].(map[string]any); nestedIDs == nil {
				nestedIDs, _ = f.Metadata[metaIcebergIDs].(map[string]any)
			}
		}
		if f.Type, err = withMapping(f.Type, nestedIDs, below); err != nil {
			return t, err
		}
	}
	return t, nil
}

// A mapper gives physical names and ids to the fields that have none.
type mapper struct {
	lastID int32
	// keepNames is set when mapping is turned on for files that exist.
	keepNames bool
	// nested is set when Iceberg needs ids for elements, keys and values.
	nested bool
}

func (m *mapper) nextID() json.Number {
	m.lastID++
	return json.Number(strconv.Itoa(int(m.lastID)))
}

func (m *mapper) assign(t schema.Type) schema.Type {
	if t.Kind == schema.Variant {
		return t
	}
	t.Fields = slices.Clone(t.Fields)
	for i := range t.Fields {
		f := &t.Fields[i]
		if t.Kind == schema.Struct && f.Metadata[metaPhysicalName] == nil {
			physical := f.Name
			if !m.keepNames {
				physical = "col-" + uuid.NewString()
			}
			metadata := map[string]any{metaPhysicalName: physical, metaColumnID: m.nextID()}
			if ids := map[string]any{}; m.nested && (f.Type.Kind == schema.Array || f.Type.Kind == schema.Map) {
				m.assignNested(f.Type, physical, ids)
				metadata[metaNestedIDs] = ids
			}
			maps.Copy(metadata, f.Metadata)
			f.Metadata = metadata
		}
		f.Type = m.assign(f.Type)
	}
	return t
}

func (m *mapper) assignNested(t schema.Type, prefix string, ids map[string]any) {
	if t.Kind == schema.Array || t.Kind == schema.Map {
		for _, f := range t.Fields {
			ids[prefix+"."+f.Name] = m.nextID()
			m.assignNested(f.Type, prefix+"."+f.Name, ids)
		}
	}
}

// Widen changes a field's type and records that it did. The field's metadata must be its own.
func Widen(f *schema.Field, to schema.Type) {
	changes, _ := f.Metadata[metaTypeChanges].([]any)
	f.Metadata[metaTypeChanges] = append(slices.Clip(changes), map[string]any{"fromType": f.Type.String(), "toType": to.String()})
	f.Type = to
}

// checkTypeChanges refuses a table whose files were written under a type that does not widen to today's.
func checkTypeChanges(t schema.Type) error {
	for _, f := range t.Fields {
		changes, _ := f.Metadata[metaTypeChanges].([]any)
		for _, item := range changes {
			change, _ := item.(map[string]any)
			fromName, _ := change["fromType"].(string)
			toName, _ := change["toType"].(string)
			from, fromErr := schema.ParsePrimitive(fromName)
			to, toErr := schema.ParsePrimitive(toName)
			if fromErr != nil || toErr != nil || !from.WidensTo(to) {
				return fault.Unsupported.New("column %s changed from %s to %s, which is not a supported widening", f.Name, fromName, toName)
			}
		}
		if err := checkTypeChanges(f.Type); err != nil {
			return err
		}
	}
	return nil
}
