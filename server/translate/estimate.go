package translate

import (
	"math"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/plan"

	"dredge/exec/expr"
	"dredge/lakefmt/delta"
	"dredge/server/session"
	"dredge/server/tables"
)

// Guesses at sizes choose the order of joins, and nothing else. They come from
// the log's row counts and bounds; Delta has no counts of distinct values.

const (
	unknownRows = 1000
	// sampledFiles is how many files' statistics a guess looks at.
	sampledFiles = 64
	// fewValues is the guess for a column that is compared with a constant, and has no bounds to go by.
	fewValues = 20
)

// guess returns numbers that a worker must have too.
func (t *Translator) guess(ask func() []float64) []float64 {
	numbers, _ := session.Noted(session.Of(t.ctx).Notes, "", nil, func() ([]float64, error) { return ask(), nil })
	return numbers
}

func (t *Translator) estimatedRows(table *tables.Table) float64 {
	return t.guess(func() []float64 { return []float64{table.EstimatedRows()} })[0]
}

// bounds returns the least and greatest value of a table's column of integers or times.
func (t *Translator) bounds(e expr.Expr) (least, greatest float64, known bool) {
	c, ok := e.(expr.Column)
	if !ok || t.slots[c.Slot].scan == nil {
		return 0, 0, false
	}
	ends := t.guess(func() []float64 {
		info, ends := t.slots[c.Slot], []float64{math.Inf(1), math.Inf(-1)}
		files, key := info.scan.Files, delta.StatsKeyOf(info.path)
		for i := len(files) - 1; i >= 0 && info.scan.MaskOf(c.Slot) == nil; i -= 1 + len(files)/sampledFiles {
			r := files[i].Statistics().Range(key)
			lo, hasLeast := r.Min.(int64)
			hi, hasGreatest := r.Max.(int64)
			if hasLeast && hasGreatest {
				ends[0], ends[1] = min(ends[0], float64(lo)), max(ends[1], float64(hi))
			}
		}
		return ends
	})
	return ends[0], ends[1], ends[0] <= ends[1]
}

// tableRows is the size of the table that a column comes from, or else a default.
func (t *Translator) tableRows(e expr.Expr, otherwise float64) float64 {
	if c, ok := e.(expr.Column); ok && t.slots[c.Slot].scan != nil {
		return t.slots[c.Slot].tableRows
	}
	return otherwise
}

// distinctValues is an upper bound, before any filter.
func (t *Translator) distinctValues(e expr.Expr, rows float64) float64 {
	n := t.tableRows(e, rows)
	if least, greatest, known := t.bounds(e); known {
		n = min(n, greatest-least+1)
	}
	return max(1, n)
}

// columnOf returns the column that an expression is, or nil.
func (t *Translator) columnOf(e sql.Expression) expr.Expr {
	if field, ok := e.(*expression.GetField); ok {
		return t.columns[field.Id()].expr
	}
	return nil
}

// joinedRows takes the side with fewer key values for the one whose every value the other side has.
func (t *Translator) joinedRows(a, b *Relation, on []sql.Expression) (rows float64, hasKey bool) {
	rows = a.rows * b.rows
	values, most, smallerTable := 1.0, 1.0, 1.0
	for _, c := range on {
		left, right, isKey := keyOf(c, b.ids)
		if !isKey {
			rows /= 2
			continue
		}
		l, r := t.columnOf(left), t.columnOf(right)
		n := min(t.distinctValues(l, a.rows), t.distinctValues(r, b.rows))
		values, most, hasKey = values*n, max(most, n), true
		smallerTable = max(smallerTable, min(t.tableRows(l, a.rows), t.tableRows(r, b.rows)))
	}
	return max(1, rows/min(values, max(most, smallerTable))), hasKey
}

// A span is what comparisons have left of a column's bounds.
type span struct{ from, to float64 }

// shareInRange is selectivity for a comparison with a constant, by the column's bounds.
// Two on one column are far from independent, so each narrows what the last has left.
func (t *Translator) shareInRange(p expr.Predicate, spans map[expr.Slot]span) (share float64, known bool) {
	if all, ok := p.(expr.And); ok && len(all) == 2 { // a BETWEEN
		first, knowsFirst := t.shareInRange(all[0], spans)
		second, knowsSecond := t.shareInRange(all[1], spans)
		return first * second, knowsFirst && knowsSecond
	}
	compare, _ := p.(expr.Compare)
	constant, _ := compare.Right.(expr.Constant)
	limit, isNumber := constant.Value.(int64)
	side := compare.Op &^ expr.Equal
	if !isNumber || side != expr.Less && side != expr.Greater {
		return 0, false
	}
	least, greatest, known := t.bounds(compare.Left)
	if !known {
		return 0, false
	}
	slot := compare.Left.(expr.Column).Slot
	before, narrowed := spans[slot]
	if !narrowed {
		before = span{least, greatest}
	}
	after, at := before, min(max(float64(limit), before.from), before.to)
	if side == expr.Less {
		after.to = at
	} else {
		after.from = at
	}
	spans[slot] = after
	return (after.to - after.from + 1) / (before.to - before.from + 1), true
}

// selectivity is the share of rows that a condition should keep.
func (t *Translator) selectivity(e sql.Expression) float64 {
	oneValue := func(of sql.Expression) float64 {
		if _, _, known := t.bounds(t.columnOf(of)); known {
			return 1 / t.distinctValues(t.columnOf(of), fewValues)
		}
		return 1 / min(fewValues, t.tableRows(t.columnOf(of), fewValues))
	}
	switch e := e.(type) {
	case *expression.And:
		return t.selectivity(e.LeftChild) * t.selectivity(e.RightChild)
	case *expression.Or:
		return min(1, t.selectivity(e.LeftChild)+t.selectivity(e.RightChild))
	case *expression.Not:
		return max(0.1, 1-t.selectivity(e.Child))
	case *expression.Equals:
		return oneValue(e.Left())
	case *expression.InTuple:
		return min(1, float64(len(partsOf(e.Right())))*oneValue(e.Left()))
	case *expression.Like, *expression.IsNull, *plan.InSubquery:
		return 0.1
	case *expression.Between:
		return 0.25
	}
	return 0.45
}
