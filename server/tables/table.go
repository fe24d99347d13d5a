package tables

import (
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"

	"dredge/exec"
	"dredge/exec/expr"
	"dredge/lakefmt/column"
	"dredge/lakefmt/delta"
	"dredge/lakefmt/schema"
	"dredge/server/engine"
	"dredge/server/session"
	"dredge/server/value"
)

// A Table is one of the engine's that GMS can read rows from.
type Table struct {
	*engine.Table

	broken    error
	pushed    *Pushed
	projected []string
}

// Pushed is a table's rows after conditions that the executor has taken over.
type Pushed struct {
	Plan exec.Plan
	// Columns has an expression for each of the table's.
	Columns []expr.Expr
	// Build prepares the conditions' subqueries. It does so only once.
	Build func() error
}

// Computed returns a table of no database, whose rows the executor computes.
func Computed(name string, columns schema.Type, source func(engine.Slots) exec.Source) *Table {
	return &Table{Table: engine.Computed(name, columns, source)}
}

// With returns the table with only the pushed rows.
func (t *Table) With(pushed *Pushed) *Table {
	narrowed := *t
	narrowed.pushed = pushed
	return &narrowed
}

// Plain reports whether the table still has all its rows and columns.
func (t *Table) Plain() bool { return t.pushed == nil && t.projected == nil && t.broken == nil }

// Named is the table's full name.
func (t *Table) Named() engine.Name { return t.Table.Name }

// Name implements sql.Table.
func (t *Table) Name() string { return t.Named().Table }

func (t *Table) String() string { return t.Named().Table }

// Comment implements sql.CommentedTable.
func (t *Table) Comment() string {
	switch {
	case t.broken != nil:
		return t.broken.Error()
	case t.Snapshot != nil:
		return t.Snapshot.Metadata.Description
	}
	return ""
}

// Collation implements sql.Table. Strings compare by bytes.
func (*Table) Collation() sql.CollationID { return sql.Collation_utf8mb4_0900_bin }

// positions lists the columns that GMS has asked for.
func (t *Table) positions() []int {
	names := t.projected
	if names == nil {
		names = t.Columns.Names()
	}
	positions := make([]int, len(names))
	for i, name := range names {
		positions[i] = t.Columns.Index(name)
	}
	return positions
}

// Schema implements sql.Table.
func (t *Table) Schema(*sql.Context) sql.Schema {
	var fields []schema.Field
	for _, at := range t.positions() {
		fields = append(fields, t.Columns.Fields[at])
	}
	return value.SQLSchema(t.Named().Database, t.Named().Table, fields)
}

// PrimaryKeySchema implements sql.PrimaryKeyTable. There is no key, but only
// through this can GMS tell which columns a projection has kept.
func (t *Table) PrimaryKeySchema(*sql.Context) sql.PrimaryKeySchema {
	return sql.NewPrimaryKeySchema(value.SQLSchema(t.Named().Database, t.Named().Table, t.Columns.Fields))
}

// Projections implements sql.ProjectedTable.
func (t *Table) Projections() []string { return t.projected }

// WithProjections implements sql.ProjectedTable.
func (t *Table) WithProjections(_ *sql.Context, names []string) (sql.Table, error) {
	if at := slices.IndexFunc(names, func(name string) bool { return t.Columns.Index(name) < 0 }); at >= 0 {
		return nil, sql.ErrTableColumnNotFound.New(t.Named().Table, strings.ToLower(names[at]))
	}
	narrowed := *t
	narrowed.projected = append([]string{}, names...)
	return &narrowed, nil
}

// RowCount implements sql.StatisticsTable, from a sample of the log's statistics.
func (t *Table) RowCount(*sql.Context) (rows uint64, exact bool, _ error) {
	if t.Snapshot == nil {
		return 0, false, nil
	}
	const bytesPerRow = 64 // a guess, where the log has no count
	step := 1 + len(t.Snapshot.Files)/256
	for i := 0; i < len(t.Snapshot.Files); i += step {
		n, known := t.Snapshot.Files[i].Rows()
		if !known {
			n = t.Snapshot.Files[i].Size / bytesPerRow
		}
		rows += uint64(max(0, n)) * uint64(step)
	}
	return rows, false, nil
}

// EstimatedRows is RowCount for our own planning.
func (t *Table) EstimatedRows() float64 {
	const guess = 1000
	if t.Snapshot == nil {
		return guess
	}
	rows, _, _ := t.RowCount(nil)
	return float64(max(1, rows))
}

// DataLength implements sql.StatisticsTable.
func (t *Table) DataLength(*sql.Context) (uint64, error) {
	if t.Snapshot == nil {
		return 0, nil
	}
	return uint64(delta.Bytes(t.Snapshot.Files)), nil
}

// rows returns the plan of the table's rows, ready to run.
func (t *Table) rows() (exec.Plan, []expr.Expr, error) {
	switch {
	case t.broken != nil:
		return exec.Plan{}, nil, t.broken
	case t.pushed != nil:
		return t.pushed.Plan, t.pushed.Columns, t.pushed.Build()
	}
	paths, columns := map[expr.Slot]schema.Path{}, make([]expr.Expr, len(t.Columns.Fields))
	for i, f := range t.Columns.Fields {
		slot := exec.Position + 1 + expr.Slot(i)
		paths[slot], columns[i] = schema.Path{f}, expr.Column{Slot: slot, Of: f.Type}
	}
	return exec.Plan{Source: t.Source(paths)}, columns, nil
}

type wholeTable struct{}

func (wholeTable) Key() []byte { return []byte("all") }

// Partitions implements sql.Table. The executor does its own dividing.
func (*Table) Partitions(*sql.Context) (sql.PartitionIter, error) {
	return sql.PartitionsToPartitionIter(wholeTable{}), nil
}

// PartitionRows implements sql.Table.
func (t *Table) PartitionRows(ctx *sql.Context, _ sql.Partition) (sql.RowIter, error) {
	s := session.Of(ctx)
	plan, all, err := t.rows()
	if err != nil {
		return nil, session.WireError(err)
	}
	convert, err := s.Converter(ctx)
	if err != nil {
		return nil, err
	}
	if t.pushed == nil {
		plan.Source = exec.InZone(plan.Source, convert.Zone)
	}
	var columns []expr.Expr
	for _, at := range t.positions() {
		if err := t.CheckUse(t.Columns.Fields[at : at+1]); err != nil && s.Changing {
			return nil, session.WireError(err)
		}
		columns = append(columns, all[at])
	}
	stream, err := exec.NewStream(ctx, s.Env(), plan, func(b *expr.Batch, chosen expr.Rows) ([]sql.Row, error) {
		return toRows(convert, columns, b, chosen)
	})
	if err != nil {
		return nil, session.WireError(err)
	}
	return &rowIter{stream: stream}, nil
}

func toRows(convert value.Converter, columns []expr.Expr, b *expr.Batch, chosen expr.Rows) ([]sql.Row, error) {
	arrays, err := expr.EvalAll(columns, b, chosen)
	if err != nil {
		return nil, err
	}
	width := len(columns)
	rows, cells := make([]sql.Row, len(chosen)), make(sql.Row, width*len(chosen))
	for i := range rows {
		rows[i] = cells[i*width : (i+1)*width : (i+1)*width]
	}
	for c, values := range arrays {
		t := columns[c].Type()
		for i, row := range rows {
			row[c] = convert.ToSQL(column.Value(values, i), t)
		}
	}
	return rows, nil
}

type rowIter struct {
	stream *exec.Stream[[]sql.Row]
	rows   []sql.Row
}

func (it *rowIter) Next(*sql.Context) (row sql.Row, err error) {
	for len(it.rows) == 0 {
		if it.rows, err = it.stream.Next(); errors.Is(err, exec.ErrEnd) {
			return nil, io.EOF
		} else if err != nil {
			return nil, session.WireError(err)
		}
	}
	row, it.rows = it.rows[0], it.rows[1:]
	return row, nil
}

func (it *rowIter) Close(*sql.Context) error {
	it.stream.Close()
	return nil
}
