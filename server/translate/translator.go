// Package translate turns go-mysql-server's bound plans into the executor's.
//
// GMS resolves names and types. Scans, conditions, joins, grouping and sorting
// then become ours, so GMS never chooses which rows change. Any other expression is
// handed to the executor as a function that calls GMS, and any other query as
// a source of rows that GMS produces.
package translate

import (
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/analyzer"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/plan"

	"dredge/exec"
	"dredge/exec/expr"
	"dredge/internal/fault"
	"dredge/lakefmt/delta"
	"dredge/lakefmt/schema"
	"dredge/server/engine"
	"dredge/server/session"
	"dredge/server/value"
)

// A Translator translates the parts of one statement, which share its slots and builds.
type Translator struct {
	*shared
	// columns gives the meaning of GMS's column ids, which are unique only within one query.
	columns map[sql.ColumnId]meaning
	// grouped has, by their identity, the expressions that a GROUP BY has made columns of.
	grouped map[string]expr.Expr
	// outer, while its conditions are translated, is a relation whose rows can be read twice.
	outer *Relation
	apart bool
	// storing is set while a value is translated that a statement assigns to a column.
	storing bool
}

type shared struct {
	ctx      *sql.Context
	analyzer *analyzer.Analyzer
	value.Converter
	// strict is set for a statement that changes data. It refuses to read a string as a number.
	strict bool
	// hasCollated is set once the statement has a column with a collation.
	hasCollated bool

	// Builds must run, in order, before anything that was translated.
	Builds []exec.Build
	// Reads counts how often each table is read.
	Reads map[*delta.Table]int

	slots []slotInfo
	// scalars are the subqueries that have been run, and declined the queries that GMS has to run.
	scalars  map[*plan.Subquery]expr.Expr
	declined map[sql.Node]error

	explanation Explanation
	subqueries  []*Note
}

// A meaning is a column's expression, or a GMS expression that stands for it.
type meaning struct {
	name  string
	expr  expr.Expr
	alias sql.Expression
}

type slotInfo struct {
	// scan and path are set for a column that a scan reads.
	scan *exec.Scan
	path schema.Path
	// column is the slot of the whole column, for a struct field's slot.
	column expr.Slot
	// carriers are the operators that the column has to be carried through to be used from here on.
	carriers []carrier
	// table is the one that the column is of, as the user may see it. The scan of a change's target has no masks.
	table *engine.Table
	// tableRows is the size of the table that scan reads.
	tableRows float64
}

// New returns a translator for a statement that changes data, or for a query.
func New(ctx *sql.Context, a *analyzer.Analyzer, changesData bool) (*Translator, error) {
	convert, err := session.Of(ctx).Converter(ctx)
	s := &shared{ctx: ctx, analyzer: a, Converter: convert, strict: changesData, Reads: map[*delta.Table]int{}, slots: make([]slotInfo, exec.Position+1)}
	s.scalars, s.declined = map[*plan.Subquery]expr.Expr{}, map[sql.Node]error{}
	return (&Translator{shared: s}).Scope(), err
}

// Scope returns a translator for another query of the same statement.
func (t *Translator) Scope() *Translator {
	return &Translator{shared: t.shared, columns: map[sql.ColumnId]meaning{}}
}

// Apart returns a translator for expressions over a row that has slots of its own, such as a table's constraints.
func (t *Translator) Apart() *Translator {
	return &Translator{shared: t.shared, columns: map[sql.ColumnId]meaning{}, apart: true}
}

// Define gives a relation's column ids, in order, their meanings.
func (t *Translator) Define(ids sql.ColSet, names []string, exprs []expr.Expr) error {
	if ids.Len() != len(exprs) {
		return errShape
	}
	i := 0
	ids.ForEach(func(id sql.ColumnId) {
		t.columns[id] = meaning{name: names[i], expr: exprs[i]}
		i++
	})
	return nil
}

var errShape = fault.Unsupported.New("the executor cannot read tables in this way; for a statement that changes data, put the query's result into a temporary table first")

// NewColumn returns a slot of its own.
func (t *Translator) NewColumn(of schema.Type) expr.Column {
	slot := expr.Slot(len(t.slots))
	t.hasCollated = t.hasCollated || of.Collation != ""
	t.slots = append(t.slots, slotInfo{column: slot})
	return expr.Column{Slot: slot, Of: of}
}

// Use notes that an expression is used here, so that the operators since its source carry it.
// It refuses a masked column to a statement that changes data.
func (t *Translator) Use(e expr.Expr) error {
	c, ok := e.(expr.Column)
	if !ok || t.apart {
		return nil
	}
	info := t.slots[c.Slot]
	if t.strict && info.table != nil {
		if err := info.table.CheckUse(info.path); err != nil {
			return err
		}
	}
	for _, table := range t.slots[info.column].carriers {
		if !table.Carries(c.Slot) {
			table.Carry(c)
		}
	}
	return nil
}

// UseAs is Use, and then Cast.
func (t *Translator) UseAs(e expr.Expr, to schema.Type, what string) (expr.Expr, error) {
	if err := t.Use(e); err != nil {
		return nil, err
	}
	return t.Cast(e, to, what)
}

// resolve returns a column's expression without using it.
func (t *Translator) resolve(field *expression.GetField) (expr.Expr, error) {
	switch m, known := t.columns[field.Id()]; {
	case m.alias != nil:
		return t.Value(m.alias)
	case !known || m.name != "" && !strings.EqualFold(m.name, field.Name()):
		return nil, errShape
	default:
		return m.expr, nil
	}
}

// structField returns a scan's slot for one field of a struct, so that only its leaves are read.
func (t *Translator) structField(parent expr.Expr, at int) (expr.Expr, bool) {
	c, ok := parent.(expr.Column)
	if !ok || t.apart || t.slots[c.Slot].scan == nil {
		return nil, false
	}
	info := t.slots[c.Slot]
	path := append(info.path[:len(info.path):len(info.path)], c.Of.Fields[at])
	for slot, known := range info.scan.Columns {
		if known.String() == path.String() && len(known) == len(path) {
			return expr.Column{Slot: slot, Of: path.Last().Type}, true
		}
	}
	field := t.NewColumn(path.Last().Type)
	t.slots[field.Slot], info.scan.Columns[field.Slot] = slotInfo{scan: info.scan, path: path, column: info.column, table: info.table, tableRows: info.tableRows}, path
	return field, true
}
