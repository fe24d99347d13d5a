package subject

import (
	"sync"

	"github.com/apache/arrow-go/v18/arrow"

	"dredge/exec"
	"dredge/exec/expr"
	"dredge/exec/join"
	"dredge/lakefmt/column"
	"dredge/lakefmt/schema"
	"dredge/privacy/policy"
)

// Filters makes the conditions that choose a set's rows. Each kind's hash
// table is built once for each type of column, and serves every table.
type Filters struct {
	set    *Set
	mu     sync.Mutex
	tables map[[2]string]*join.Table
}

// NewFilters returns the filters of a set, which must not change afterwards.
func NewFilters(s *Set) *Filters { return &Filters{set: s, tables: map[[2]string]*join.Table{}} }

// Read adds a column to a scan.
func Read(scan *exec.Scan, path schema.Path) expr.Column {
	if scan.Columns == nil {
		scan.Columns = map[expr.Slot]schema.Path{}
	}
	slot := exec.Position + 1 + expr.Slot(len(scan.Columns))
	scan.Columns[slot] = path
	return expr.Column{Slot: slot, Of: path.Last().Type}
}

// Each adds identifier columns to a scan. It returns them, and for each the condition that it names someone in the set.
func (f *Filters) Each(scan *exec.Scan, identifiers []policy.Identifier) (columns []expr.Expr, matches expr.Or, _ error) {
	for _, id := range identifiers {
		var key expr.Expr = Read(scan, id.Path)
		columns = append(columns, key)
		if len(f.set.Values[id.Kind]) == 0 {
			matches = append(matches, expr.Or{})
			continue
		}
		table, err := f.table(id.Kind, key.Type())
		if err != nil {
			return nil, nil, err
		}
		if id.Kind == policy.Email && key.Type().Kind.IsBytes() {
			key = foldedAddress{key}
		}
		matches = append(matches, join.In{Table: table, Keys: []expr.Expr{key}})
	}
	return columns, matches, nil
}

func (f *Filters) table(kind string, t schema.Type) (*join.Table, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	name := [2]string{kind, t.String()}
	if f.tables[name] != nil {
		return f.tables[name], nil
	}
	keys := column.NewBuilder(column.ArrowType(t))
	for value := range f.set.Values[kind] {
		if t.Kind.IsBytes() {
			keys.Append(value)
		} else if n, ok := numberOf(value); ok {
			if typed, fits := column.Parse(t, n.String()); fits {
				keys.Append(typed)
			}
		}
	}
	table, b := join.NewKeySet([]schema.Type{t}), expr.BatchOf(keys.Len(), keys.Array())
	if err := table.Add([]expr.Expr{expr.Column{Of: t}}, b, b.All(), func(int, []*column.Packed) error { return nil }); err != nil {
		return nil, err
	}
	table.Seal()
	f.tables[name] = table
	return table, nil
}

// foldedAddress is a column of e-mail addresses as Normal spells them.
type foldedAddress struct{ expr.Expr }

func (a foldedAddress) Eval(b *expr.Batch, rows expr.Rows) (arrow.Array, error) {
	values, err := a.Expr.Eval(b, rows)
	if err != nil {
		return nil, err
	}
	values = column.Flatten(values)
	return folded(column.PackedOf(values)).Array(values.DataType(), column.ValidityOf(values)), nil
}

// TupleFilter adds the columns of an ERASE FROM's condition to a scan, and returns a condition that stands for it.
func (m *Matcher) TupleFilter(scan *exec.Scan, paths []schema.Path) expr.Predicate {
	f := tupleFilter{matcher: m}
	for _, path := range paths {
		f.columns = append(f.columns, Read(scan, path))
	}
	return f
}

type tupleFilter struct {
	matcher *Matcher
	columns []expr.Expr
}

func (f tupleFilter) Slots(visit func(expr.Slot)) { expr.VisitAll(f.columns, visit) }
func (tupleFilter) May(expr.Zone, bool) bool      { return true }

func (f tupleFilter) Select(b *expr.Batch, rows expr.Rows, want bool) (expr.Rows, error) {
	columns, err := expr.EvalAll(f.columns, b, rows)
	if err != nil {
		return nil, err
	}
	found := f.matcher.Tuples(column.Tuples(columns, len(rows)))
	for i, at := range found {
		found[i] = rows[at]
	}
	if !want {
		return expr.Without(rows, found), nil
	}
	return found, nil
}
