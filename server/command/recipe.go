package command

import (
	"encoding/gob"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/analyzer"
	"github.com/dolthub/go-mysql-server/sql/expression"

	"dredge/exec/dml"
	"dredge/internal/fault"
	"dredge/privacy"
	"dredge/server/dialect"
	"dredge/server/session"
)

func init() { gob.Register(new(recipe)) }

// A recipe is a DELETE, an UPDATE or a MERGE as a worker binds it again.
type recipe struct {
	Change     *dialect.Change
	Merge      *dialect.Merge
	Parameters map[string]session.Value
	Notes      *session.Notes
}

func (r *runner) bindRecipe(c *recipe) (dml.Statement, *dml.Change, error) {
	if c.Merge != nil {
		merge, err := r.bindMerge(c.Merge)
		if err != nil {
			return nil, nil, err
		}
		return merge, &merge.Change, nil
	}
	t, err := r.translator()
	if err != nil {
		return nil, nil, err
	}
	change, err := r.bindChange(t, c.Change)
	return change, change, err
}

// bindNoting takes notes as it binds, if there is a cluster that may get the statement's tasks.
func (r *runner) bindNoting(c *recipe) (dml.Statement, error) {
	if r.Env().Cluster != nil {
		c.Notes, c.Parameters = session.NewNotes(), map[string]session.Value{}
		r.Notes = c.Notes
		defer func() { r.Notes = nil }()
	}
	statement, change, err := r.bindRecipe(c)
	if err != nil || c.Notes == nil || statement.Snapshot().Table.Store != r.Lake.Store {
		return statement, err
	}
	for name, e := range r.parameters {
		value, err := e.Eval(r.ctx, nil)
		if err == nil {
			c.Parameters[name], err = session.NewValue(r.ctx, e.Type(r.ctx), value)
		}
		if err != nil {
			return nil, err
		}
	}
	change.Recipe = c
	return statement, nil
}

// Rebind binds a job's recipe in a worker.
func Rebind(ctx *sql.Context, a *analyzer.Analyzer, sent any) (dml.Statement, error) {
	r, err := newRunner(ctx, a, map[string]sql.Expression{})
	if err != nil {
		return nil, err
	}
	switch c := sent.(type) {
	case *privacy.Removal:
		return c.Bind(ctx, r.Lake, r.rules)
	case *recipe:
		for name, v := range c.Parameters {
			of, value, err := v.Decode(ctx)
			if err != nil {
				return nil, err
			}
			r.parameters[name] = expression.NewLiteral(value, of)
		}
		if err := r.Replay(ctx, c.Notes); err != nil {
			return nil, err
		}
		statement, _, err := r.bindRecipe(c)
		return statement, err
	}
	return nil, fault.Internal.New("a worker has no use for a %T", sent)
}
