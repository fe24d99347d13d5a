package engine

import (
	"context"
	"slices"

	"dredge/exec/dml"
	"dredge/lakefmt/delta"
	"dredge/lakefmt/schema"
	"dredge/privacy/policy"
)

// Write binds a change, runs it, and commits or stages it. After a lost race it may bind it again.
// The statement must have been authorized to write the table.
func (s *Session) Write(ctx context.Context, bind func() (dml.Statement, error)) (*dml.Outcome, error) {
	var hasUniForm bool
	outcome, err := dml.Execute(ctx, s.Env(), s.txn, func() (dml.Statement, error) {
		statement, err := bind()
		if err != nil {
			return nil, err
		}
		hasUniForm = statement.Snapshot().HasUniForm()
		table := statement.Snapshot().Table
		if s.options.ReadOnly && s.inLake(table) {
			return nil, errReadOnly
		}
		return statement, s.requireWritable(table)
	})
	if err != nil {
		return nil, err
	}
	if hasUniForm && s.settings.Warn != nil {
		s.settings.Warn("the table has UniForm metadata, whose readers see the old rows until Spark converts it again")
	}
	if err := s.txn.RecordTags(ctx); err != nil {
		return nil, err
	}
	if err := dml.AutoCompact(ctx, s.Env(), s.txn, outcome); err != nil {
		s.warn("the statement was committed, but compacting its files failed", err)
	}
	return outcome, nil
}

// A Flow says that a change puts values into a column or a struct field. From has the tags of where they come from.
type Flow struct {
	To   schema.Path
	From schema.Field
}

// WithFlows returns a change that also gives the table's columns the tags that their new values need.
// The tags are in the same commit as the rows, so nobody ever sees the rows without them.
func (s *Session) WithFlows(ctx context.Context, statement dml.Statement, flows []Flow) (dml.Statement, error) {
	if !slices.ContainsFunc(flows, func(flow Flow) bool { return hasTags(flow.From) }) {
		return statement, nil
	}
	recorded, _, err := s.engine.lake.Recorded(ctx, statement.Snapshot())
	if err != nil {
		return nil, err
	}
	columns := recorded.Schema
	for _, flow := range flows {
		columns = carried(columns, flow.To, flow.From)
	}
	if columns.JSON() == recorded.Schema.JSON() {
		return statement, nil
	}
	tagged := *recorded
	tagged.Schema, tagged.Metadata = columns, recorded.Metadata.With(nil)
	tagged.Metadata.SchemaString = columns.JSON()
	_, err = policy.Of(&tagged)
	return tagging{statement, &tagged}, err
}

func hasTags(f schema.Field) bool {
	return len(delta.TagsOf(f)) > 0 || slices.ContainsFunc(f.Type.Fields, hasTags)
}

// carried returns a struct in which the field at a path has the tags that it needs to hold another's values.
func carried(within schema.Type, path schema.Path, from schema.Field) schema.Type {
	within.Fields = slices.Clone(within.Fields)
	f := &within.Fields[within.Index(path[0].Name)]
	if len(path) == 1 {
		*f = policy.Carried(*f, from)
	} else {
		f.Type = carried(f.Type, path[1:], from)
	}
	return within
}

// tagging is a change whose commit also gives its table the tags of another snapshot.
type tagging struct {
	dml.Statement
	tagged *delta.Snapshot
}

func (t tagging) Run(ctx context.Context, r *dml.Run, base *delta.Snapshot) (*dml.Outcome, error) {
	outcome, err := t.Statement.Run(ctx, r, base)
	if err != nil || len(outcome.Actions.Adds) == 0 {
		return outcome, err
	}
	// The change may have metadata of its own, such as how far an identity column has got.
	after, err := base.With(&delta.Actions{Metadata: outcome.Actions.Metadata})
	if err != nil {
		return nil, err
	}
	outcome.Actions.Metadata = after.TaggedAs(t.tagged).Metadata
	outcome.Operation.BlindAppend = false
	return outcome, nil
}
