// Package join is the broadcast hash join. The small side is built once into a
// Table, which all workers then probe without locks.
//
// A key of one column is that column's bytes, and a key of several is a tuple
// of them. Both sides of a key have the same type.
package join

import (
	"math"
	"slices"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"

	"dredge/exec/expr"
	"dredge/internal/fault"
	"dredge/lakefmt/column"
	"dredge/lakefmt/schema"
)

// A Table holds the distinct keys of the build side and, if asked, its rows.
type Table struct {
	// Interrupted, if set, is asked between batches of pairs. One batch of rows can have billions.
	Interrupted func() error

	types []schema.Type
	// keys are those without a NULL, which alone can match.
	keys *column.Set
	// partial are the tuples of the others, which can still make IN unknown.
	partial *column.Set
	rows    int

	keepsRows bool
	builders  map[expr.Slot]*column.Builder
	columns   map[expr.Slot]arrow.Array
	// first has a row for each key, and next chains the rows that share one.
	first, next []int32

	mu       sync.Mutex
	patterns map[string][]projection
	ordered  []orderedKeys
}

// NewKeySet returns a table that keeps only keys of the given types.
func NewKeySet(types []schema.Type) *Table {
	width := 0
	if len(types) == 1 {
		width = column.PackedOf(column.Of(types[0])).Width
	}
	return &Table{types: types, keys: column.NewSet(width), partial: column.NewSet(0), ordered: make([]orderedKeys, len(types))}
}

// NewTable returns a table that also keeps every row, with the columns that Carry names.
func NewTable(types []schema.Type) *Table {
	t := NewKeySet(types)
	t.keepsRows, t.builders = true, map[expr.Slot]*column.Builder{}
	return t
}

// Carry makes the table keep a column. It must come before the first Add.
func (t *Table) Carry(c expr.Column) {
	t.builders[c.Slot] = column.NewBuilder(column.ArrowType(c.Of))
}

// Carries reports whether the table keeps a column.
func (t *Table) Carries(slot expr.Slot) bool { return t.builders[slot] != nil }

// Rows is the number of rows that were added.
func (t *Table) Rows() int { return t.rows }

// encoded are the keys of some rows, and which of them have no NULL.
type encoded struct {
	columns []arrow.Array
	keys    column.Packed
	whole   column.Validity
}

func encode(keys []expr.Expr, b *expr.Batch, rows expr.Rows) (e encoded, err error) {
	if e.columns, err = expr.EvalAll(keys, b, rows); err != nil {
		return e, err
	}
	for i, a := range e.columns {
		e.columns[i] = column.Canonical(a)
		e.whole = column.Both(e.whole, column.ValidityOf(e.columns[i]))
	}
	if len(keys) == 1 {
		e.keys = column.PackedOf(e.columns[0])
	} else {
		e.keys = column.Tuples(e.columns, len(rows))
	}
	return e, nil
}

// split returns the positions of the keys without a NULL, and of the others.
func (e encoded) split(n int) (whole, partial []int32) {
	if e.whole == nil {
		return column.All(n), nil
	}
	for i := range int32(n) {
		if e.whole.Valid(int(i)) {
			whole = append(whole, i)
		} else {
			partial = append(partial, i)
		}
	}
	return whole, partial
}

func (e encoded) tuples(positions []int32) column.Packed {
	columns := make([]arrow.Array, len(e.columns))
	for i, a := range e.columns {
		columns[i] = column.Take(a, positions)
	}
	return column.Tuples(columns, len(positions))
}

// maxColumnBytes keeps a column's offsets within 32 bits.
const maxColumnBytes = math.MaxInt32 - 1<<28

// Add inserts rows of the build side. Workers may call it concurrently, and
// grown, under the table's lock, with the bytes that the table has gained.
func (t *Table) Add(keys []expr.Expr, b *expr.Batch, rows expr.Rows, grown func(bytes int, buffers []*column.Packed) error) error {
	e, err := encode(keys, b, rows)
	if err != nil {
		return err
	}
	for slot := range t.builders { // decode before taking the lock
		if _, err := b.Column(slot); err != nil {
			return err
		}
	}
	whole, partial := e.split(len(rows))
	if partial != nil {
		kept := column.Packed{Width: e.keys.Width}
		kept.AppendRows(&e.keys, whole)
		e.keys = kept
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	before, _ := t.size()
	if partial != nil {
		tuples := e.tuples(partial)
		t.partial.Add(nil, &tuples)
	}
	ids := t.keys.Add(make([]int32, 0, len(whole)), &e.keys)
	if t.keepsRows {
		t.chain(ids, whole, len(rows))
		for slot, builder := range t.builders {
			values, _ := b.Column(slot)
			builder.AppendRows(values, rows)
		}
	}
	t.rows += len(rows)
	after, buffers := t.size()
	if t.rows > maxColumnBytes || slices.ContainsFunc(buffers, func(p *column.Packed) bool { return len(p.Data) > maxColumnBytes }) {
		return fault.Limit.New("the smaller side of a join has a column of more than %d bytes", maxColumnBytes)
	}
	return grown(after-before, buffers)
}

func (t *Table) size() (bytes int, buffers []*column.Packed) {
	bytes, buffers = t.keys.Size()+t.partial.Size()+4*(len(t.first)+len(t.next)), []*column.Packed{&t.keys.Values}
	for _, builder := range t.builders {
		bytes, buffers = bytes+builder.Size(), append(buffers, builder.Buffers()...)
	}
	return bytes, buffers
}

func (t *Table) chain(ids, positions []int32, n int) {
	t.next = append(t.next, make([]int32, n)...)
	for i, id := range ids {
		if int(id) == len(t.first) {
			t.first = append(t.first, -1)
		}
		row := int32(t.rows) + positions[i]
		t.next[row], t.first[id] = t.first[id], row
	}
}

// Seal ends the building.
func (t *Table) Seal() {
	t.keys.Seal()
	t.columns = map[expr.Slot]arrow.Array{}
	for slot, builder := range t.builders {
		t.columns[slot] = builder.Array()
	}
}

// find returns the id of each row's key, or -1.
func (t *Table) find(keys []expr.Expr, b *expr.Batch, rows expr.Rows) ([]int32, encoded, error) {
	e, err := encode(keys, b, rows)
	if err != nil {
		return nil, e, err
	}
	ids := t.keys.Find(nil, &e.keys)
	for i := 0; e.whole != nil && i < len(ids); i++ {
		if !e.whole.Valid(i) {
			ids[i] = -1
		}
	}
	return ids, e, nil
}
