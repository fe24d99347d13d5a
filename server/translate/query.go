package translate

import (
	"context"
	"errors"
	"io"
	"maps"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/plan"

	"dredge/exec"
	"dredge/exec/expr"
	"dredge/internal/fault"
	"dredge/lakefmt/schema"
	"dredge/server/tables"
	"dredge/server/value"
)

// A Relation is a plan and what its rows hold.
type Relation struct {
	Plan    exec.Plan
	Names   []string
	Columns []expr.Expr
	// Table is set if the plan starts with a scan of a table.
	Table *tables.Table

	// ids are GMS's columns that the rows hold, and slots ours.
	ids   sql.ColSet
	slots []expr.Slot
}

// Scan returns the scan that the plan starts with, or nil.
func (r *Relation) Scan() *exec.Scan {
	scan, _ := r.Plan.Source.(*exec.Scan)
	return scan
}

// Filter keeps the rows that satisfy some conditions, in the scan if it can.
func (r *Relation) Filter(conditions ...expr.Predicate) {
	if scan := r.Scan(); scan != nil && len(r.Plan.Steps) == 0 {
		scan.Filter = append(scan.Filter, conditions...)
	} else if len(conditions) > 0 {
		r.Plan.Steps = append(r.Plan.Steps, exec.Filter{Condition: expr.And(conditions)})
	}
}

// TableOf returns the table of ours that a node reads, or nil.
func TableOf(n sql.Node) *tables.Table {
	switch n := n.(type) {
	case *plan.TableAlias:
		return TableOf(n.Child)
	case *plan.ResolvedTable:
		table, _ := n.UnderlyingTable().(*tables.Table)
		return table
	}
	return nil
}

func isDual(n sql.Node) bool {
	table, ok := n.(*plan.ResolvedTable)
	return ok && plan.IsDualTable(table.Table)
}

func namesOf(s sql.Schema) []string {
	names := make([]string, len(s))
	for i, c := range s {
		names[i] = c.Name
	}
	return names
}

// Leaf translates one table, view or derived table of a FROM, and defines its columns.
func (t *Translator) Leaf(n sql.Node) (r *Relation, err error) {
	leaf, ok := n.(plan.TableIdNode)
	derived, isDerived := n.(*plan.SubqueryAlias)
	switch table := TableOf(n); {
	case !ok || isDual(n) || isDerived && !derived.Correlated.Empty():
		return nil, errShape
	case table != nil && table.Plain():
		r = t.scan(table)
	case isDerived:
		if r, err = t.Scope().Query(derived.Child); err == nil {
			t.materialize(r)
		}
	default:
		r, err = t.external(n)
	}
	if err != nil {
		return nil, err
	}
	r.ids, r.Names = leaf.Columns(), namesOf(n.Schema(t.ctx))
	return r, t.Define(r.ids, r.Names, r.Columns)
}

func (t *Translator) scan(table *tables.Table) *Relation {
	r, paths := &Relation{Table: table}, map[expr.Slot]schema.Path{}
	for _, f := range table.Columns.Fields {
		c := t.NewColumn(f.Type)
		paths[c.Slot], r.Columns, r.slots = schema.Path{f}, append(r.Columns, c), append(r.slots, c.Slot)
	}
	r.Plan.Source = table.Source(paths)
	for slot, path := range paths {
		t.slots[slot].scan, t.slots[slot].path = r.Scan(), path
	}
	if table.Snapshot != nil {
		t.Reads[table.Snapshot.Table]++
	}
	return r
}

// materialize gives each computed column a slot, so that a join can carry it.
func (t *Translator) materialize(r *Relation) {
	computed := exec.Compute{}
	for i, e := range r.Columns {
		if _, isColumn := e.(expr.Column); !isColumn {
			c := t.NewColumn(e.Type())
			computed[c.Slot], r.Columns[i], r.slots = e, c, append(r.slots, c.Slot)
		}
	}
	if len(computed) > 0 {
		r.Plan.Steps = append(r.Plan.Steps, computed)
	}
}

// A block is a query that is only SELECT, FROM and WHERE.
type block struct {
	items []sql.Expression
	from  sql.Node
	where []sql.Expression
}

// peel splits a query into a block. Where it is more than that, from is not a table or a join.
func (t *Translator) peel(n sql.Node) (b block) {
	for project, ok := n.(*plan.Project); ok; project, ok = n.(*plan.Project) {
		if n = project.Child; b.items == nil {
			b.items = project.Projections
			continue
		}
		for _, item := range project.Projections {
			if alias, ok := item.(*expression.Alias); ok {
				t.columns[alias.Id()] = meaning{alias: alias.Child}
			}
		}
	}
	for filter, ok := n.(*plan.Filter); ok; filter, ok = n.(*plan.Filter) {
		b.where, n = append(b.where, expression.SplitConjunction(t.ctx, filter.Expression)...), filter.Child
	}
	b.from = n
	return b
}

// Query translates a query that reads no outer column. What the executor has
// no operator for, GMS runs.
func (t *Translator) Query(n sql.Node) (*Relation, error) {
	builds, reads := len(t.Builds), maps.Clone(t.Reads)
	r, err := t.selection(t.peel(n))
	if errors.Is(err, fault.Unsupported) {
		t.Builds, t.Reads = t.Builds[:builds], reads
		r, err = t.external(n)
	}
	if err != nil {
		return nil, err
	}
	r.Names = namesOf(n.Schema(t.ctx))
	return r, nil
}

func (t *Translator) selection(b block) (*Relation, error) {
	if _, isTable := b.from.(*plan.SubqueryAlias); b.items == nil && !isTable && TableOf(b.from) == nil {
		return nil, errShape
	}
	r, err := t.From(b.from, b.where, nil)
	if err != nil || b.items == nil {
		return r, err
	}
	r.Columns, r.Table = make([]expr.Expr, len(b.items)), nil
	for i, item := range b.items {
		if r.Columns[i], err = t.Value(item); err != nil {
			return nil, err
		}
	}
	return r, nil
}

// external has GMS run a query, above whatever the executor can take over.
func (t *Translator) external(n sql.Node) (*Relation, error) {
	n, err := (&pushdown{shared: t.shared}).node(n)
	if err != nil {
		return nil, err
	}
	// As a nested query it escapes the session's sql_select_limit, which would cut a list of keys short.
	analyzed, err := t.analyzer.Analyze(t.ctx, n, new(plan.Scope).NewScopeFromSubqueryAlias(new(plan.SubqueryAlias)), nil)
	if err != nil {
		return nil, err
	}
	r, source := new(Relation), exec.Rows{}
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
	return r, nil
}
