package translate

import (
	"context"
	"errors"
	"io"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/sqltypes"

	"dredge/exec"
	"dredge/exec/expr"
	"dredge/lakefmt/schema"
	"dredge/server/value"
)

// isFaithful reports whether the values that GMS computes as a type mean the
// same in the executor. JSON and TIME would compare as text, and GMS's type
// for a decimal does not bound its places.
func isFaithful(t sql.Type) bool {
	_, isText := t.(sql.StringType)
	return isText || value.DeltaType(t).Kind != schema.String && !types.IsDecimal(t) && t.Type() != sqltypes.Bit && t.Type() != sqltypes.Year
}

// external has GMS run a query, above whatever the executor can take over.
func (t *Translator) external(n sql.Node) (*Relation, error) {
	if !t.strict && slices.ContainsFunc(n.Schema(t.ctx), func(c *sql.Column) bool { return !isFaithful(c.Type) }) {
		return nil, errNoKernel
	}
	n, err := (&pushdown{shared: t.shared}).node(n)
	if err != nil {
		return nil, err
	}
	// As a nested query it escapes the session's sql_select_limit, which would cut a list of keys short.
	analyzed, err := t.analyzer.Analyze(t.ctx, n, new(plan.Scope).NewScopeFromSubqueryAlias(new(plan.SubqueryAlias)), nil)
	if err != nil {
		return nil, err
	}
	r, source := &Relation{rows: unknownRows}, exec.Rows{}
	if IsConstantRow(n) {
		r.rows = 1
	}
	for _, c := range analyzed.Schema(t.ctx) {
		slot := t.NewColumn(value.DeltaType(c.Type))
		source.Columns, r.Columns, r.slots = append(source.Columns, slot), append(r.Columns, slot), append(r.slots, slot.Slot)
	}
	names := namesOf(analyzed.Schema(t.ctx))
	source.Produce = func(_ context.Context, emit func([]any) error) (err error) {
		rows, err := t.analyzer.ExecBuilder.Build(t.ctx, analyzed, nil)
		if err != nil {
			return err
		}
		defer func() { err = errors.Join(err, rows.Close(t.ctx)) }()
		for {
			row, err := rows.Next(t.ctx)
			if err == io.EOF { //nolint:errorlint // GMS ends its rows with exactly this
				return nil
			} else if err != nil {
				return err
			}
			row = slices.Clone(row)
			for i, c := range source.Columns {
				var ok bool
				if row[i], ok = t.FromSQL(t.ctx, row[i], c.Of); !ok {
					return expr.ErrValue(names[i], c.Of)
				}
			}
			if err := emit(row); err != nil {
				return err
			}
		}
	}
	r.Plan.Source = source
	t.describeExternal(r, analyzed)
	return r, nil
}
