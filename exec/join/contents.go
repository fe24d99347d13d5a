package join

import (
	"bytes"
	"fmt"
	"maps"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"dredge/internal/fault"
	"dredge/lakefmt/column"
)

// Contents are a built table as it travels to a worker.
type Contents struct {
	Shape         string
	Keys, Partial column.Packed
	Rows          int
	First, Next   []int32
	// Columns is an Arrow stream, in the order of the slots.
	Columns []byte
}

// ErrOtherPlan stops a worker that has not bound a statement as the server did.
var ErrOtherPlan = fault.Internal.New("a worker's plan differs from the server's")

func (t *Table) shape() string {
	shape := fmt.Sprint(t.types, t.keepsRows)
	for _, slot := range slices.Sorted(maps.Keys(t.builders)) {
		shape += fmt.Sprint(" ", slot)
	}
	return shape
}

// Contents returns those of a sealed table.
func (t *Table) Contents() (Contents, error) {
	var columns []arrow.Array
	for _, slot := range slices.Sorted(maps.Keys(t.columns)) {
		columns = append(columns, t.columns[slot])
	}
	var stream bytes.Buffer
	err := column.Encode(&stream, columns)
	return Contents{t.shape(), t.keys.Values, t.partial.Values, t.rows, t.first, t.next, stream.Bytes()}, err
}

// Load fills and seals an empty table. Each key and row keeps its number.
func (t *Table) Load(c Contents) error {
	if c.Shape != t.shape() {
		return ErrOtherPlan
	}
	columns, err := column.Decode(bytes.NewReader(c.Columns))
	if err != nil {
		return err
	}
	t.keys.Reserve(c.Keys.Len())
	t.keys.Add(nil, &c.Keys)
	t.partial.Add(nil, &c.Partial)
	t.rows, t.first, t.next = c.Rows, c.First, c.Next
	t.Seal()
	for i, slot := range slices.Sorted(maps.Keys(t.builders)) {
		t.columns[slot] = columns[i]
	}
	return nil
}
