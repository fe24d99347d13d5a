package command

import (
	"fmt"
	"strings"

	"dredge/catalog"
	"dredge/lakefmt/delta"
	"dredge/lakefmt/schema"
	"dredge/privacy/location"
	"dredge/privacy/suggest"
	"dredge/server/auth"
	"dredge/server/dialect"
)

// suggestTags samples every table that the user may read, since one database's keys show up in another's tables.
func (r *runner) suggestTags(s *dialect.SuggestTags) (err error) {
	var database string
	if s.Database != "" {
		if database, err = r.Database(r.ctx, s.Database); err != nil {
			return err
		}
	}
	all, err := r.Lake.All(r.ctx)
	if err != nil {
		return err
	}
	var lake suggest.Lake
	for _, table := range all {
		if !r.Principal().Has(auth.Need{Privileges: auth.Select, On: r.named(nameOfTable(table))}) {
			continue
		}
		if err := r.sampleInto(&lake, table); err != nil {
			r.ctx.Warn(0, "%s is left out: %s", table.Dir, err)
		}
	}
	if err := r.ctx.Err(); err != nil {
		return err
	}
	for _, suggestion := range lake.Suggest() {
		if database == "" || isInDatabase(suggestion.Table, database) {
			r.emitSuggestion(suggestion)
		}
	}
	return nil
}

func (r *runner) sampleInto(lake *suggest.Lake, table *delta.Table) error {
	snapshot, err := table.Latest(r.ctx)
	if err != nil {
		return err
	}
	if err := snapshot.CheckWrite(); err != nil { // no statement could tag it
		return err
	}
	// The overlap with a masked column would tell its values.
	if err := r.RequireClear(r.ctx, snapshot, func(schema.Path) bool { return true }); err != nil {
		return err
	}
	governed, err := r.Lake.Governed(r.ctx, snapshot)
	if err != nil {
		return err
	}
	return lake.Add(r.ctx, governed)
}

// isInDatabase reports whether a table is in a database, or deeper in its folder.
func isInDatabase(t *delta.Table, database string) bool {
	return nameOfTable(t).Database == database || strings.HasPrefix(t.Dir, database+"/")
}

func (r *runner) emitSuggestion(s suggest.Suggestion) {
	var names, values, pairs []string
	for _, tag := range s.Tags {
		names, values = append(names, tag.Name), append(values, tag.Value)
		pairs = append(pairs, fmt.Sprintf("'%s' = '%s'", tag.Name, tag.Value))
	}
	change := fmt.Sprintf("SET TAGS (%s)", strings.Join(pairs, ", "))
	var column any
	if s.Location.Column != nil {
		column = s.Location.String()
		alter := "ALTER COLUMN " + quoteLocation(s.Location)
		change = alter + " " + change
		if s.DropsNotNull {
			change = alter + " DROP NOT NULL, " + change
		}
	}
	table := nameOfTable(s.Table)
	statement := fmt.Sprintf("ALTER TABLE %s %s;", table.Text(), change)
	r.emit(table.Database+"."+table.Table, column, strings.Join(names, ", "), strings.Join(values, ", "), s.Evidence, statement)
}

// quoteLocation spells a location for a statement.
func quoteLocation(l location.Location) string {
	l = l.FromTop()
	text, inDocument := dialect.QuoteName(l.Column[0].Name), false
	for _, step := range l.Steps {
		if step.Kind != location.Field && !inDocument {
			text, inDocument = text+":", true
		} else if step.Kind != location.Each {
			text += "."
		}
		if step.Kind == location.Each {
			text += "[*]"
		} else {
			text += dialect.QuoteName(step.Name)
		}
	}
	return text
}

func nameOfTable(t *delta.Table) (name dialect.Name) {
	name.Database, name.Table = catalog.NameOf(t)
	return name
}
