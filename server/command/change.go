package command

import (
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/transform"

	"dredge/catalog"
	"dredge/exec/dml"
	"dredge/exec/expr"
	"dredge/internal/fault"
	"dredge/lakefmt/delta"
	"dredge/server/auth"
	"dredge/server/dialect"
	"dredge/server/session"
	"dredge/server/translate"
)

// statementOf binds a statement that changes one table.
func (r *runner) statementOf(statement dialect.Statement) (_ dml.Statement, err error) {
	// A statement may be made of others, as PSEUDONYMIZE is.
	if r.onTarget, err = authorize(r.Session, statement); err != nil {
		return nil, err
	}
	r.flows = nil
	bound, err := r.bindStatement(statement)
	if err != nil || r.keepsTags {
		return bound, err
	}
	return r.WithFlows(r.ctx, bound, r.flows)
}

func (r *runner) bindStatement(statement dialect.Statement) (dml.Statement, error) {
	switch s := statement.(type) {
	case *dialect.Change:
		return r.bindNoting(&recipe{Change: s})
	case *dialect.Merge:
		return r.bindNoting(&recipe{Merge: s})
	case *dialect.Insert:
		return r.bindInsert(s)
	case *dialect.Load:
		return r.bindLoad(s)
	case *dialect.Truncate:
		return r.bindTruncate(s)
	case *dialect.AlterTable:
		return r.bindAlter(s)
	case *dialect.Optimize:
		return r.bindOptimize(s)
	case *dialect.CreateTable:
		if s.Clone == nil && !s.Temporary {
			return r.bindCreate(s)
		}
	}
	return nil, fault.Unsupported.New("EXPLAIN takes a query, or a statement that changes a table's rows or files; VACUUM has DRY RUN")
}

func (r *runner) execute(bind func() (dml.Statement, error)) (*dml.Outcome, error) {
	outcome, err := r.Write(r.ctx, bind)
	if err == nil {
		r.affected = outcome.Affected
	}
	return outcome, err
}

func (r *runner) change(statement dialect.Statement) error {
	defer r.closeUpload()
	_, err := r.execute(func() (dml.Statement, error) { return r.statementOf(statement) })
	return err
}

func (r *runner) explain(e *dialect.Explain) error {
	defer r.closeUpload()
	statement, err := r.statementOf(e.Statement)
	if err != nil {
		return err
	}
	t, err := dml.Explain(r.ctx, r.Env(), statement)
	r.emit(statement.Snapshot().Table.Dir, t.FilesInTable, t.FilesRead, t.FilesRewritten, t.FilesDropped, t.BytesTouched, t.Deleted, t.Updated, t.Inserted, t.Copied)
	return err
}

// target checks that a leaf of a FROM is a table that the user may change.
func (r *runner) target(leaf sql.Node) (*delta.Snapshot, error) {
	table := translate.TableOf(leaf)
	if table == nil || !table.Current {
		if table != nil && table.Named().Database == catalog.SystemDatabase {
			return nil, fault.Denied.New("the tables of database %s cannot be changed", table.Named().Database)
		}
		return nil, fault.Invalid.New("only the present state of a Delta table can be changed: not a view, a query, plain Parquet or an earlier version")
	}
	if r.Notes.Replays() { // the server has checked
		return table.Snapshot, nil
	}
	if err := r.Authorize(auth.Need{Privileges: r.onTarget, On: table.Named()}); err != nil {
		return nil, err
	}
	_, err := r.Locate(r.ctx, table.Named())
	return table.Snapshot, err
}

func nameOf(leaf sql.Node) string {
	if named, ok := leaf.(sql.Nameable); ok {
		return named.Name()
	}
	return ""
}

// chooseTarget finds the table that a DELETE names, or that an UPDATE's first assignment is to.
func chooseTarget(c *dialect.Change, leaves []sql.Node) (sql.Node, error) {
	named := func(name string) int {
		return slices.IndexFunc(leaves, func(leaf sql.Node) bool { return strings.EqualFold(nameOf(leaf), name) })
	}
	at := 0
	switch {
	case c.Target != "":
		if at = named(c.Target); at < 0 {
			return nil, fault.NoTable.New("Unknown table '%s' in DELETE", c.Target)
		}
	case c.Set != nil:
		path := c.Set[0].Column
		if at = slices.IndexFunc(path[:len(path)-1], func(part string) bool { return named(part) >= 0 }); at >= 0 {
			return leaves[named(path[at])], nil
		}
		at = max(0, slices.IndexFunc(leaves, func(leaf sql.Node) bool {
			return translate.TableOf(leaf) != nil && translate.TableOf(leaf).Columns.Index(path[0]) >= 0
		}))
	}
	return leaves[at], nil
}

func valuesOf(set []dialect.Assignment) []dialect.Text {
	texts := make([]dialect.Text, len(set))
	for i, a := range set {
		texts[i] = a.Value
	}
	return texts
}

func (r *runner) bindChange(t *translate.Translator, c *dialect.Change) (*dml.Change, error) {
	from, exprs, err := r.bindIn(c.With, c.From, r.options(), append([]dialect.Text{c.Where}, valuesOf(c.Set)...)...)
	if err != nil {
		return nil, err
	}
	leaf, err := chooseTarget(c, translate.Leaves(from))
	if err != nil {
		return nil, err
	}
	s, err := r.target(leaf)
	if err != nil {
		return nil, err
	}
	var where []sql.Expression
	if c.Where != "" {
		where = expression.SplitConjunction(r.ctx, exprs[0])
	}
	if err := r.checkSafe(from, leaf, where); err != nil {
		return nil, err
	}
	rows, err := t.From(from, where, &translate.Target{Node: leaf, OnlyExistence: c.Set == nil})
	if err != nil {
		return nil, err
	}
	change := &dml.Change{Target: rows.Scan(), Steps: rows.Plan.Steps, Predicate: redacted(c.Where)}
	if c.Set != nil {
		w := r.writing(t, s)
		values, err := w.traced(from, exprs[1:])
		if err != nil {
			return nil, err
		}
		if change.Set, err = w.updates(t, nameOf(leaf), rows.Columns, c.Set, values); err != nil {
			return nil, err
		}
		change.Rules, change.Columns = w.rules, slotsOf(rows.Columns)
	}
	change.Builds, change.ReadsTarget = t.Builds, t.Reads[s.Table] > 1
	return change, nil
}

// checkSafe is sql_safe_updates. MySQL asks for a key in the condition. A Delta table has none, so here any of its columns will do.
func (r *runner) checkSafe(from, target sql.Node, where []sql.Expression) error {
	if r.IsOff(r.ctx, session.VarSafeUpdates) {
		return nil
	}
	conditions := slices.Clone(where)
	transform.Inspect(from, func(n sql.Node) bool {
		if join, ok := n.(*plan.JoinNode); ok && join.Filter != nil {
			conditions = append(conditions, join.Filter)
		}
		return true
	})
	columns := translate.ColumnsOf(target)
	if !slices.ContainsFunc(conditions, func(e sql.Expression) bool { return readsAny(e, columns) }) {
		return fault.Unsafe.New("You are using safe update mode and you tried to update a table without a WHERE that uses one of its columns")
	}
	return nil
}

func readsAny(e sql.Expression, columns sql.ColSet) bool {
	switch e := e.(type) {
	case *expression.GetField:
		return columns.Contains(e.Id())
	case *plan.Subquery:
		return e.Correlated().Intersects(columns)
	case *plan.ExistsSubquery:
		return readsAny(e.Query, columns)
	}
	return slices.ContainsFunc(e.Children(), func(child sql.Expression) bool { return readsAny(child, columns) })
}

func slotsOf(columns []expr.Expr) []expr.Slot {
	slots := make([]expr.Slot, len(columns))
	for i, c := range columns {
		slots[i] = c.(expr.Column).Slot
	}
	return slots
}
