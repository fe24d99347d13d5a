package command

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"dredge/lakefmt/delta"
	"dredge/lakefmt/schema"
	"dredge/privacy/policy"
	"dredge/server/auth"
	"dredge/server/dialect"
)

// requireForTableTags checks the privileges for a change of a table's own tags, by whatever statement.
func (r *runner) requireForTableTags(before, after map[string]string) error {
	for _, name := range slices.Concat(slices.Collect(maps.Keys(before)), slices.Collect(maps.Keys(after))) {
		privilege := auth.Tag
		if name == policy.TagRetention || name == policy.TagRetentionColumn {
			privilege = auth.Retention
		}
		if before[name] != after[name] {
			if err := r.Principal().Require(onLake(privilege)); err != nil {
				return err
			}
		}
	}
	return nil
}

func columnTags(s *delta.Snapshot) map[string]map[string]string {
	all := map[string]map[string]string{}
	for _, path := range s.Schema.Paths() {
		if tags := delta.TagsOf(path.Last()); len(tags) > 0 {
			all[strings.ToLower(path.Stored())] = tags
		}
	}
	return all
}

// requireForTags checks the privileges for all that a new definition does to tags.
// Changing a column's could unmask it, so only someone who sees it may.
func (r *runner) requireForTags(before, after *delta.Snapshot) error {
	old, changed := columnTags(before), columnTags(after)
	if !maps.EqualFunc(old, changed, maps.Equal) {
		isRetagged := func(path schema.Path) bool {
			name := strings.ToLower(path.Stored())
			return !maps.Equal(old[name], changed[name])
		}
		if err := cmp.Or(r.Principal().Require(onLake(auth.Tag)), r.RequireClear(r.ctx, before, isRetagged)); err != nil {
			return err
		}
	}
	return r.requireForTableTags(before.Metadata.Tags(), after.Metadata.Tags())
}

// requireForRules refuses a new constraint or retention rule on a masked column: which rows meet it would tell their values.
func (r *runner) requireForRules(before, after *delta.Snapshot) error {
	old := constraintsOf(before)
	was, is := before.Metadata.Tags(), after.Metadata.Tags()
	ruleChanged := was[policy.TagRetention] != is[policy.TagRetention] || was[policy.TagRetentionColumn] != is[policy.TagRetentionColumn]
	window, err := policy.WindowOf(after)
	if err != nil {
		return err
	}
	return r.RequireClear(r.ctx, after, func(path schema.Path) bool {
		if ruleChanged && window.Column != nil && path.String() == window.Column.String() {
			return true
		}
		at := before.Schema.Index(path[0].Name)
		return at >= 0 && before.Schema.Fields[at].Nullable && !path[0].Nullable || slices.ContainsFunc(constraintsOf(after), func(c dialect.Constraint) bool {
			return !slices.Contains(old, c) && dialect.Mentions(c.Condition, path[0].Name)
		})
	})
}

// keepTags adds to new metadata the tags of the table that it replaces.
func keepTags(metadata *delta.Metadata, replaced *delta.Snapshot) *delta.Metadata {
	kept := map[string]string{}
	for name, value := range replaced.Metadata.Tags() {
		kept[delta.TagPrefix+name] = cmp.Or(metadata.Configuration[delta.TagPrefix+name], value)
	}
	return metadata.With(kept)
}

// carryTags returns a table's columns with the tags of those that some of them are made from.
func carryTags(columns schema.Type, names []string, origins []schema.Field, carry func(to, from schema.Field) schema.Field) schema.Type {
	columns.Fields = slices.Clone(columns.Fields)
	for i, name := range names[:min(len(names), len(origins))] {
		if at := columns.Index(name); at >= 0 {
			columns.Fields[at] = carry(columns.Fields[at], origins[i])
		}
	}
	return columns
}
