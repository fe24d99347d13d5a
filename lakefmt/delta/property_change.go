package delta

import (
	"maps"
	"slices"
	"strings"

	"dredge/internal/fault"
)

const (
	deltaPrefix   = "delta."
	featurePrefix = "delta.feature."
	// uniFormPrefix starts the settings that Spark passes on to Iceberg.
	uniFormPrefix = "delta.universalformat.config."
	// commentKey is no property: it stands for the table's description.
	commentKey = "comment"
)

// placementKeys are what Spark takes for a table's place or format, and never stores.
var placementKeys = []string{"location", "path", "provider", "external"}

func hasPrefixFold(text, prefix string) bool {
	return len(text) >= len(prefix) && strings.EqualFold(text[:len(prefix)], prefix)
}

// isProtocolRequest reports whether a property only shapes the protocol.
func isProtocolRequest(name string) bool {
	return name == propReaderVersion || name == propWriterVersion || name == propIgnoreDefaults || hasPrefixFold(name, featurePrefix)
}

// featureAskedBy returns the feature that a property such as delta.feature.rowTracking names, if we know it.
func featureAskedBy(name string) (string, bool) {
	for _, feature := range slices.Concat(slices.Collect(maps.Keys(features)), slices.Collect(maps.Keys(earlyNames))) {
		if strings.EqualFold(name, featurePrefix+feature) {
			return feature, true
		}
	}
	return "", false
}

// Set returns the metadata of a table that is being created or replaced, with
// some properties as a user has typed them. It refuses one that would not be honoured.
func (m *Metadata) Set(given map[string]string) (*Metadata, error) {
	next := m.With(nil)
	seen := map[string]bool{}
	for _, typed := range slices.Sorted(maps.Keys(given)) {
		name, value, err := normalizeProperty(typed, given[typed])
		if err != nil {
			return nil, err
		}
		if seen[name] {
			return nil, fault.Invalid.New("the property %s is given twice", name)
		}
		seen[name] = true
		next.remove(name)
		switch {
		case name == commentKey:
			next.Description = value
		case value != "" || !strings.HasPrefix(name, TagPrefix):
			next.Configuration[name] = value
		}
	}
	if seen[PropDeletedRetention] || seen[PropLogRetention] {
		return next, checkRetentions(next.Configuration)
	}
	return next, nil
}

// remove takes a property away, and if it is one of Delta's then in every letter case.
func (m *Metadata) remove(name string) {
	isDeltas := hasPrefixFold(name, deltaPrefix)
	maps.DeleteFunc(m.Configuration, func(stored, _ string) bool {
		return stored == name || isDeltas && strings.EqualFold(stored, name)
	})
	if name == commentKey {
		m.Description = ""
	}
}

// normalizeProperty checks a property, and returns its name and value as they are to be stored.
func normalizeProperty(name, value string) (string, string, error) {
	switch {
	case slices.Contains(placementKeys, name):
		return "", "", fault.Invalid.New("the property %s is reserved: a table is always a Delta table, in the folder of its name", name)
	case hasPrefixFold(name, TagPrefix) && !strings.HasPrefix(name, TagPrefix):
		return "", "", fault.Invalid.New("the property %s would be no tag: write %s in lower case", name, TagPrefix)
	case !hasPrefixFold(name, deltaPrefix):
		return name, value, nil
	case hasPrefixFold(name, PropConstraintPrefix):
		if len(name) == len(PropConstraintPrefix) || strings.TrimSpace(value) == "" {
			return "", "", fault.Invalid.New("the property %s needs a constraint's name and a condition", name)
		}
		return strings.ToLower(name), value, nil
	case hasPrefixFold(name, uniFormPrefix):
		return strings.ToLower(name), value, nil
	case hasPrefixFold(name, featurePrefix):
		return strings.ToLower(name), value, checkFeatureRequest(name, value)
	}
	p, isKnown := propertyNamed(name)
	if !isKnown {
		return "", "", fault.Invalid.New("%s is not a table property that Delta knows", name)
	}
	if p.isManaged {
		return "", "", errManaged(p.name)
	}
	normal, ok := p.form.parse(value)
	if !ok {
		return "", "", fault.Invalid.New("the value of %s is not %s", p.name, p.form.description)
	}
	isOff := normal == "" || normal == "false" && p.form.description == boolean.description
	if p.refusal != "" && !isOff {
		return "", "", fault.Unsupported.New("%s cannot be turned on: %s", p.name, p.refusal)
	}
	return p.name, normal, nil
}

func errManaged(name string) error {
	return fault.Invalid.New("%s cannot be changed: it describes the table's files or log", name)
}

func checkFeatureRequest(name, value string) error {
	feature, isKnown := featureAskedBy(name)
	switch {
	case !isKnown:
		return fault.Unsupported.New("Dredge does not support the table feature %s", name[len(featurePrefix):])
	case finalName(feature) == Clustering:
		return fault.Unsupported.New("Dredge does not create clustered tables; use OPTIMIZE ... ZORDER BY")
	case !strings.EqualFold(value, "supported") && !strings.EqualFold(value, "enabled"):
		return fault.Invalid.New("the value of %s is not supported or enabled", name)
	}
	return nil
}

// checkRetentions refuses to keep removed files for longer than the commits that could name them.
func checkRetentions(properties map[string]string) error {
	files, log := DefaultRetention, defaultLogRetention
	if length, ok := parseInterval(properties[PropDeletedRetention]); ok {
		files = length.Duration
	}
	if length, ok := parseInterval(properties[PropLogRetention]); ok {
		log = length.Duration
	}
	if files > log {
		return fault.Invalid.New("%s (%g hours) may not be longer than %s (%g hours); set both",
			PropDeletedRetention, files.Hours(), PropLogRetention, log.Hours())
	}
	return nil
}

// SetKeepingFiles is Set for a table whose files stay as they are, as in ALTER TABLE and CLONE.
func (m *Metadata) SetKeepingFiles(given map[string]string) (*Metadata, error) {
	for name := range given {
		if hasPrefixFold(name, PropConstraintPrefix) {
			return nil, fault.Invalid.New("%s cannot be set as a property here: use ALTER TABLE ... ADD CONSTRAINT", name)
		}
	}
	next, err := m.Set(given)
	if err != nil {
		return nil, err
	}
	return next, checkFilesStillFit(m, next)
}

// Unset returns a table's metadata without some properties, which it need not have.
func (m *Metadata) Unset(names []string) (*Metadata, error) {
	next := m.With(nil)
	for _, name := range names {
		if p, _ := propertyNamed(name); p.isManaged {
			return nil, errManaged(p.name)
		}
		if hasPrefixFold(name, featurePrefix) && !m.hasFold(name) {
			return nil, fault.Unsupported.New("%s cannot be unset: Dredge does not drop table features", name)
		}
		next.remove(name)
	}
	return next, checkFilesStillFit(m, next)
}

func (m *Metadata) hasFold(name string) bool {
	for stored := range m.Configuration {
		if strings.EqualFold(stored, name) {
			return true
		}
	}
	return false
}

// checkFilesStillFit refuses a change of properties that would need the table's files rewritten.
func checkFilesStillFit(from, to *Metadata) error {
	const advice = "cannot be changed in this way on a table that exists, nor in its clone; copy the rows with CREATE TABLE ... AS SELECT"
	before, after := &Snapshot{Metadata: from}, &Snapshot{Metadata: to}
	// Only mapping by name can begin with the names that the files have.
	isAllowed := !before.asksForMapping() && after.mappingMode() != "id"
	if before.mappingMode() != after.mappingMode() && !isAllowed {
		return fault.Invalid.New("%s %s", PropColumnMapping, advice)
	}
	for _, name := range []string{PropIcebergV1, PropIcebergV2} {
		if after.Enabled(name) && !before.Enabled(name) {
			return fault.Invalid.New("%s %s", name, advice)
		}
	}
	return nil
}
