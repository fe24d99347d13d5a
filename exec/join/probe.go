package join

import (
	"slices"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"

	"dredge/exec/expr"
	"dredge/lakefmt/column"
	"dredge/lakefmt/schema"
)

// A Probe says how rows find their partners in a table.
type Probe struct {
	Table *Table
	Keys  []expr.Expr
	// Residual, if not nil, is a further condition on a row and its partner.
	Residual expr.Predicate
}

// Slots implements expr.Node. The table's own columns are not the batch's.
func (p Probe) Slots(visit func(expr.Slot)) {
	if expr.VisitAll(p.Keys, visit); p.Residual != nil {
		p.Residual.Slots(func(s expr.Slot) {
			if !p.Table.Carries(s) {
				visit(s)
			}
		})
	}
}

// Pairs is a batch in which each row is one of the probe side with one of the table.
type Pairs struct {
	*expr.Batch
	// Probe and Build are each pair's rows. A Build of -1 stands for NULLs.
	Probe, Build []int32
}

// Pair puts rows of a batch beside rows of the table.
func (t *Table) Pair(b *expr.Batch, probe, build []int32) Pairs {
	return Pairs{Probe: probe, Build: build, Batch: b.Derive(len(probe), func(slot expr.Slot) (arrow.Array, error) {
		if t.Carries(slot) {
			return column.Take(t.columns[slot], build), nil
		}
		values, err := b.Column(slot)
		if err != nil {
			return nil, err
		}
		return column.View(values, probe), nil
	})}
}

// Match visits, a batch at a time, the pairs that satisfy the keys and the
// residual. It returns the rows that found a partner. With a nil visit it
// stops at each row's first.
func (p Probe) Match(b *expr.Batch, rows expr.Rows, visit func(pairs Pairs, matches expr.Rows) error) (expr.Rows, error) {
	ids, _, err := p.Table.find(p.Keys, b, rows)
	if err != nil {
		return nil, err
	}
	if visit == nil && p.Residual == nil {
		return found(rows, ids, true), nil
	}
	matched := make([]uint8, b.Len)
	var probe, build []int32
	flush := func() (err error) {
		pairs := p.Table.Pair(b, probe, build)
		matches := pairs.All()
		if p.Residual != nil && len(matches) > 0 {
			if matches, err = p.Residual.Select(pairs.Batch, matches, true); err != nil {
				return err
			}
		}
		for _, m := range matches {
			matched[probe[m]] = 1
		}
		if probe, build = probe[:0], build[:0]; visit == nil || len(matches) == 0 {
			return nil
		}
		return visit(pairs, matches)
	}
	for i, id := range ids {
		if id < 0 {
			continue
		}
		for partner := p.Table.first[id]; partner >= 0 && (visit != nil || matched[rows[i]] == 0); partner = p.Table.next[partner] {
			if probe, build = append(probe, rows[i]), append(build, partner); len(probe) == column.BatchRows {
				if err := flush(); err != nil {
					return nil, err
				}
				if p.Table.Interrupted != nil && p.Table.Interrupted() != nil {
					return nil, p.Table.Interrupted()
				}
			}
		}
	}
	if err := flush(); err != nil {
		return nil, err
	}
	for i, row := range rows {
		ids[i] = int32(matched[row]) - 1
	}
	return found(rows, ids, true), nil
}

// found returns the rows that have an id, or those that have none.
func found(rows expr.Rows, ids []int32, want bool) expr.Rows {
	chosen, n := make(expr.Rows, len(rows)), 0
	for i, id := range ids {
		chosen[n] = rows[i]
		n += int(column.Bit(id >= 0 == want))
	}
	return chosen[:n]
}

// Exists is the semi join and, negated, the anti join. It is never NULL.
type Exists struct{ Probe }

// Select implements expr.Predicate.
func (e Exists) Select(b *expr.Batch, rows expr.Rows, want bool) (expr.Rows, error) {
	matched, err := e.Match(b, rows, nil)
	if want || err != nil {
		return matched, err
	}
	return expr.Without(rows, matched), nil
}

// May implements expr.Predicate.
func (e Exists) May(z expr.Zone, want bool) bool { return !want || e.Table.mayMatch(e.Keys, z) }

// EachUnmatched visits the table's rows that are not flagged. Any column that the table does not carry is NULL.
func (t *Table) EachUnmatched(matched []atomic.Bool, visit func(*expr.Batch, expr.Rows) error, typeOf func(expr.Slot) schema.Type) error {
	var rows []int32
	for row := range matched {
		if !matched[row].Load() {
			rows = append(rows, int32(row))
		}
	}
	for chunk := range slices.Chunk(rows, column.BatchRows) {
		b := expr.NewBatch(len(chunk), expr.Memo{}, func(slot expr.Slot) (arrow.Array, error) {
			if t.Carries(slot) {
				return column.Take(t.columns[slot], chunk), nil
			}
			return column.Repeat(column.Of(typeOf(slot), nil), len(chunk)), nil
		})
		if err := visit(b, b.All()); err != nil {
			return err
		}
	}
	return nil
}
