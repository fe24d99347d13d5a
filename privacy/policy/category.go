package policy

import (
	"maps"
	"slices"
	"strings"

	"dredge/lakefmt/delta"
	"dredge/lakefmt/schema"
)

// Two categories come from no tag of their own.
const (
	// Unsorted is personal data that nobody has given a category.
	Unsorted = "personal"
	// Dropped is, in an old version, a column that the table has lost. Today's tags cannot speak for it.
	Dropped = "dropped"
)

// Categories lists the kinds of personal data that a column's own tags say it holds.
func Categories(f schema.Field) []string {
	if len(f.Metadata) == 0 {
		return nil
	}
	tags := delta.TagsOf(f)
	all := splitList(strings.ToLower(tags[TagPII] + "," + tags[TagIdentifier]))
	if all == nil && tags[TagBelongsTo] != "" {
		return []string{Unsorted}
	}
	slices.Sort(all)
	return slices.DeleteFunc(slices.Compact(all), func(category string) bool { return category == Token })
}

// AllCategories is Categories for a column and everything within it.
func AllCategories(f schema.Field) []string {
	all := Categories(f)
	for _, within := range f.Type.Fields {
		all = append(all, AllCategories(within)...)
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// Tagged returns a field with some tags set. An empty one is unset.
func Tagged(f schema.Field, tags map[string]string) schema.Field {
	metadata := map[string]any{}
	maps.Copy(metadata, f.Metadata)
	for name, value := range tags {
		if metadata[delta.TagPrefix+name] = value; value == "" {
			delete(metadata, delta.TagPrefix+name)
		}
	}
	f.Metadata = metadata
	return f
}

// Carried returns a column with the tags that it needs in order to hold another's values.
func Carried(to, from schema.Field) schema.Field {
	own, theirs, needed := delta.TagsOf(to), delta.TagsOf(from), AllCategories(from)
	if to.Type.Kind == schema.Struct && from.Type.Kind == schema.Struct && len(to.Type.Fields) == len(from.Type.Fields) {
		to.Type.Fields, needed = slices.Clone(to.Type.Fields), Categories(from)
		for i, f := range to.Type.Fields {
			if at := from.Type.Index(f.Name); at >= 0 {
				to.Type.Fields[i] = Carried(f, from.Type.Fields[at])
			} else {
				to.Type.Fields[i] = Carried(f, from.Type.Fields[i])
			}
		}
	}
	if own[TagIdentifier] == "" && theirs[TagIdentifier] != "" && CanIdentify(to.Type) {
		to = Tagged(to, map[string]string{TagIdentifier: theirs[TagIdentifier], TagPlaceholders: theirs[TagPlaceholders], TagPseudonym: theirs[TagPseudonym]})
	}
	has := Categories(to)
	if needed = slices.DeleteFunc(needed, func(category string) bool { return slices.Contains(has, category) }); len(needed) > 0 {
		to = Tagged(to, map[string]string{TagPII: strings.Join(append(splitList(own[TagPII]), needed...), ",")})
	}
	return to
}

// AsOf returns an earlier version of a table under today's tags.
func AsOf(old, today *delta.Snapshot) *delta.Snapshot {
	tagged := old.TaggedAs(today)
	tagged.Schema = withDropped(tagged.Schema, today.Schema)
	tagged.Metadata.SchemaString = tagged.Schema.JSON()
	return tagged
}

func withDropped(old, today schema.Type) schema.Type {
	old.Fields = slices.Clone(old.Fields)
	for i := 0; old.Kind == schema.Struct && i < len(old.Fields); i++ {
		f := old.Fields[i]
		if at := slices.IndexFunc(today.Fields, func(now schema.Field) bool { return strings.EqualFold(now.Stored(), f.Stored()) }); at >= 0 {
			old.Fields[i].Type = withDropped(f.Type, today.Fields[at].Type)
		} else if Categories(f) == nil {
			old.Fields[i] = Tagged(f, map[string]string{TagPII: Dropped})
		}
	}
	return old
}
