package translate

import (
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/plan"

	"dredge/exec"
	"dredge/exec/expr"
	"dredge/exec/join"
	"dredge/lakefmt/delta"
	"dredge/lakefmt/schema"
	"dredge/server/session"
	"dredge/server/tables"
)

// A Relation is a plan and what its rows hold.
type Relation struct {
	Plan    exec.Plan
	Names   []string
	Columns []expr.Expr
	// Origins, for a query whose rows are to be stored, has the tags that each column needs.
	Origins []schema.Field

	// items are the select list, until settle makes the Columns of it. That is
	// left as late as can be, so that only the rows which are wanted get computed.
	items []sql.Expression
	// ids are GMS's columns that the rows hold, and slots ours.
	ids   sql.ColSet
	slots []expr.Slot
	// rows is a guess at how many there are.
	rows float64
	note *Note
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

// filter translates conditions and applies them.
func (t *Translator) filter(r *Relation, conditions []sql.Expression) error {
	if len(conditions) == 0 {
		return nil
	}
	filters, err := t.Conditions(conditions)
	if err != nil {
		return err
	}
	r.Filter(filters...)
	spans := map[expr.Slot]span{}
	for i, c := range conditions {
		share, known := t.shareInRange(filters[i], spans)
		if !known {
			share = t.selectivity(c)
		}
		r.rows = max(1, r.rows*share)
	}
	t.annotate(r, "where", conditions...)
	return nil
}

// settle translates the select list.
func (t *Translator) settle(r *Relation) (err error) {
	if r.items != nil {
		r.Columns = make([]expr.Expr, len(r.items))
		for i := 0; i < len(r.items) && err == nil; i++ {
			r.Columns[i], err = t.Value(r.items[i])
		}
		r.items = nil
		return err
	}
	for _, c := range r.Columns {
		if err := t.Use(c); err != nil {
			return err
		}
	}
	return nil
}

// materialize gives each computed expression a slot, so that later operators can carry it.
func (t *Translator) materialize(r *Relation, exprs []expr.Expr) {
	computed := exec.Compute{}
	for i, e := range exprs {
		if _, isColumn := e.(expr.Column); !isColumn {
			c := t.NewColumn(e.Type())
			computed[c.Slot], exprs[i], r.slots = e, c, append(r.slots, c.Slot)
		}
	}
	if len(computed) > 0 {
		r.Plan.Steps = append(r.Plan.Steps, computed)
	}
}

// A carrier is an operator that copies only the columns which are used after it.
type carrier interface {
	Carries(expr.Slot) bool
	Carry(expr.Column)
}

func (t *Translator) carryThrough(r *Relation, c carrier) {
	for _, slot := range r.slots {
		t.slots[slot].carriers = append(t.slots[slot].carriers, c)
	}
}

// build has a relation fill a join's table before anything that is translated later runs.
func (t *Translator) build(r *Relation, keys []expr.Expr, table *join.Table) {
	t.subqueries = append(t.subqueries, t.finish(r))
	t.Builds = append(t.Builds, exec.Build{Plan: r.Plan, Keys: keys, Table: table})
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
	return ok && table.Name() == plan.DualTableName // IsDualTable makes a session each time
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
	if alias, isAlias := n.(*plan.TableAlias); isAlias {
		derived, isDerived = alias.Child.(*plan.SubqueryAlias)
	}
	switch table := TableOf(n); {
	case !ok || isDual(n) || isDerived && (!derived.Correlated.Empty() || derived.IsLateral):
		return nil, errShape
	case table != nil && table.Plain():
		r, err = t.scan(table), table.CheckRead()
	case isDerived:
		if r, err = t.Scope().Query(derived.Child); err == nil {
			t.materialize(r, r.Columns)
		}
	case !t.strict && readsOutside(n):
		return nil, errShape
	default:
		r, err = t.external(n)
	}
	if err != nil {
		return nil, err
	}
	r.ids, r.Names = leaf.Columns(), namesOf(n.Schema(t.ctx))
	return r, t.Define(r.ids, r.Names, r.Columns)
}

// readsOutside reports whether a table function, such as JSON_TABLE, is given another table's columns.
func readsOutside(n sql.Node) bool {
	if alias, ok := n.(*plan.TableAlias); ok {
		n = alias.Child
	}
	holder, ok := n.(sql.Expressioner)
	return ok && slices.ContainsFunc(holder.Expressions(), func(e sql.Expression) bool { return e != nil && ReadsRows(e) })
}

// Target is Leaf for the table that a statement changes. The rows that it rewrites must be
// the stored ones, so it has no masks, and a statement that uses a masked column is refused.
func (t *Translator) Target(n sql.Node) (*Relation, error) {
	table := TableOf(n)
	r, err := t.Stored(table.Snapshot)
	if err != nil {
		return nil, err
	}
	for _, slot := range r.slots {
		t.slots[slot].table = table.Table
	}
	r.ids = ColumnsOf(n)
	return r, t.Define(r.ids, r.Names, r.Columns)
}

// Stored is a scan of a table as it is stored, for a statement that may rewrite it.
func (t *Translator) Stored(s *delta.Snapshot) (*Relation, error) {
	stored, err := session.Of(t.ctx).Stored(s)
	if err != nil {
		return nil, err
	}
	return t.scan(&tables.Table{Table: stored}), nil
}

func (t *Translator) scan(table *tables.Table) *Relation {
	r, paths := &Relation{Names: table.Columns.Names()}, map[expr.Slot]schema.Path{}
	for _, f := range table.Columns.Fields {
		c := t.NewColumn(f.Type)
		paths[c.Slot], r.Columns, r.slots = schema.Path{f}, append(r.Columns, c), append(r.slots, c.Slot)
	}
	r.Plan.Source, r.rows = exec.InZone(table.Source(paths), t.Zone), t.estimatedRows(table)
	for slot, path := range paths {
		t.slots[slot] = slotInfo{scan: r.Scan(), path: path, column: slot, table: table.Table, tableRows: r.rows}
	}
	if table.Snapshot != nil {
		t.Reads[table.Snapshot.Table]++
	}
	t.describe(r, "Scan "+strings.TrimPrefix(table.Named().Database+"."+table.Name(), "."))
	return r
}
