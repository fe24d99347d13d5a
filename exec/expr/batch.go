// Package expr evaluates expressions over batches of rows.
//
// A condition narrows a list of row numbers and copies no column. Asking it
// for the rows where it is true, or for those where it is false, gives SQL's
// three-valued logic for free: where it is NULL, it is in neither list.
//
// Expressions are immutable, so workers share them. All state is in the Batch.
package expr

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"dredge/lakefmt/column"
	"dredge/lakefmt/schema"
)

// A Slot numbers a column among all those of one statement.
type Slot int

// volatile is a slot that no batch has. An expression whose value can change
// from call to call claims to read it, which keeps it from being remembered.
const volatile Slot = -1

// Rows are row numbers of a batch, ascending. Whoever is given some must not change them.
type Rows = []int32

// A Batch is some rows whose columns are fetched when first used, so a column
// is never decoded for a batch in which no row gets as far as needing it.
type Batch struct {
	Len int

	load    func(Slot) (arrow.Array, error)
	columns []arrow.Array
	memo    Memo
}

// A Memo keeps what one worker has computed from dictionaries, across its batches.
type Memo map[any]remembered

type remembered struct {
	entries arrow.ArrayData
	result  any
}

// NewBatch returns a batch of n rows. Its arrays are valid until its producer makes the next.
func NewBatch(n int, memo Memo, load func(Slot) (arrow.Array, error)) *Batch {
	return &Batch{Len: n, load: load, memo: memo}
}

// BatchOf returns a batch whose slots are the positions of the columns.
func BatchOf(n int, columns ...arrow.Array) *Batch {
	return &Batch{Len: n, columns: columns, memo: Memo{}}
}

// Derive returns another batch for the same worker.
func (b *Batch) Derive(n int, load func(Slot) (arrow.Array, error)) *Batch {
	return NewBatch(n, b.memo, load)
}

// All lists every row.
func (b *Batch) All() Rows { return column.All(b.Len) }

// Column returns all the rows of a column.
func (b *Batch) Column(slot Slot) (_ arrow.Array, err error) {
	if int(slot) >= len(b.columns) {
		b.columns = append(b.columns, make([]arrow.Array, int(slot)+1-len(b.columns))...)
	}
	if b.columns[slot] == nil {
		b.columns[slot], err = b.load(slot)
	}
	return b.columns[slot], err
}

// A Node is an expression or a condition.
type Node interface {
	// Slots visits the columns that it reads.
	Slots(visit func(Slot))
}

// An Expr computes a value for each row.
type Expr interface {
	Node
	Type() schema.Type
	// Eval returns an array with an item for each of the given rows.
	Eval(b *Batch, rows Rows) (arrow.Array, error)
}

// A Predicate is a condition.
type Predicate interface {
	Node
	// Select returns the rows in which the condition is want, and so not NULL.
	Select(b *Batch, rows Rows, want bool) (Rows, error)
	// May is false only if no row of a zone can make the condition want.
	May(z Zone, want bool) bool
}

// A Zone is what statistics say about a file, a row group or a run of pages.
type Zone interface {
	Range(Slot) column.Range
	// Bloom returns a test that is false only for values that a column lacks, or nil.
	Bloom(Slot) func(value any) bool
}

// SlotsOf lists the distinct columns that a node reads.
func SlotsOf(n Node) (slots []Slot) {
	n.Slots(func(s Slot) { slots = append(slots, s) })
	slices.Sort(slots)
	return slices.Compact(slots)
}

// IsVolatile reports whether a node may give a row another value each time.
func IsVolatile(n Node) bool { return slices.Contains(SlotsOf(n), volatile) }

// VisitAll visits the slots of several nodes.
func VisitAll[N Node](nodes []N, visit func(Slot)) {
	for _, n := range nodes {
		n.Slots(visit)
	}
}

// EvalAll evaluates several expressions.
func EvalAll(exprs []Expr, b *Batch, rows Rows) (_ []arrow.Array, err error) {
	values := make([]arrow.Array, len(exprs))
	for i, e := range exprs {
		if values[i], err = e.Eval(b, rows); err != nil {
			return nil, err
		}
	}
	return values, nil
}

// Where returns the rows whose flag, given in the same order, is 1.
func Where(rows Rows, flags []uint8) Rows {
	chosen, n := make(Rows, len(rows)), 0
	for i, row := range rows {
		chosen[n] = row
		n += int(flags[i])
	}
	return chosen[:n]
}

// Without returns the rows that are not in a subset of them.
func Without(rows, subset Rows) Rows {
	if len(subset) == 0 {
		return rows
	}
	rest := make(Rows, 0, len(rows)-len(subset))
	for _, row := range rows {
		if len(subset) > 0 && subset[0] == row {
			subset = subset[1:]
		} else {
			rest = append(rest, row)
		}
	}
	return rest
}
