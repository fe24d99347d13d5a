package dml

import (
	"slices"
	"sort"

	"github.com/apache/arrow-go/v18/arrow"

	"dredge/exec"
	"dredge/exec/expr"
	"dredge/lakefmt/column"
	"dredge/lakefmt/parquet"
)

// An Action is what happens to the rows that satisfy a condition.
type Action struct {
	When expr.And
	// Set, if not nil, updates or inserts the rows. Otherwise they are deleted.
	Set Values
}

// edits are what the find step decides for one file. Its row groups fill them in concurrently.
type edits struct {
	groups           []parquet.Group
	deleted, updated parquet.Rows
	// values has the new values of each row group that has any.
	values []*newValues
	// room holds them, on disk if a large file has many.
	room *exec.Env
}

// newValues hold a row for each update, and a column for each assigned column.
type newValues struct {
	at       []int32 // each updated row's place
	builders []*column.Builder
	columns  []arrow.Array
}

// An editor records the actions on one row group.
type editor struct {
	*edits
	change *Change
	group  int
}

// act applies to each row the first action whose condition it satisfies, and
// counts the rows that were deleted and updated.
func (e *editor) act(actions []Action, b *expr.Batch, rows expr.Rows) (deleted, updated int64, err error) {
	err = firstMatching(actions, b, rows, func(a Action, chosen expr.Rows) error {
		fresh, positions, err := e.claim(b, chosen, a.Set == nil)
		if a.Set == nil || err != nil {
			deleted += int64(len(fresh))
			return err
		}
		updated += int64(len(fresh))
		return e.update(a.Set, b, fresh, positions)
	})
	return deleted, updated, err
}

func firstMatching(actions []Action, b *expr.Batch, rows expr.Rows, apply func(Action, expr.Rows) error) error {
	for i, a := range actions {
		chosen, err := a.When.Select(b, rows, true)
		if err == nil && len(chosen) > 0 {
			err = apply(a, chosen)
		}
		if err != nil || i == len(actions)-1 {
			return err
		}
		rows = expr.Without(rows, chosen)
	}
	return nil
}

// claim marks rows, and returns those whose row of the file had not been acted on, with their positions.
func (e *editor) claim(b *expr.Batch, rows expr.Rows, deleting bool) (fresh, positions []int32, err error) {
	all, err := b.Column(exec.Position)
	if err != nil {
		return nil, nil, err
	}
	inFile, marks := column.Fixed[int32](all), e.updated
	if deleting {
		marks = e.deleted
	}
	fresh, positions = make([]int32, 0, len(rows)), make([]int32, 0, len(rows))
	for _, row := range rows {
		if at := inFile[row]; marks[at] == 0 {
			marks[at], fresh, positions = 1, append(fresh, row), append(positions, at)
		}
	}
	return fresh, positions, nil
}

func (e *editor) update(set Values, b *expr.Batch, rows expr.Rows, positions []int32) error {
	c, g := e.change, e.groups[e.group]
	row, err := c.Rules.Touched(set).complete(b, rows, set, func(at int) expr.Expr { return expr.Column{Slot: c.Columns[at]} })
	if err != nil {
		return err
	}
	if e.values[e.group] == nil {
		e.values[e.group] = &newValues{at: make([]int32, g.Rows)}
		for _, at := range c.assigned {
			e.values[e.group].builders = append(e.values[e.group].builders, column.NewBuilder(column.ArrowType(c.Rules.Columns[at].Type)))
		}
	}
	v := e.values[e.group]
	for i, position := range positions {
		v.at[int(position)-g.First] = int32(v.builders[0].Len() + i)
	}
	for i, at := range c.assigned {
		values, err := row.Column(expr.Slot(at))
		if err != nil {
			return err
		}
		before := v.builders[i].Size()
		v.builders[i].AppendRows(values, row.All())
		if err := e.room.Grown(v.builders[i].Size()-before, v.builders[i].Buffers()); err != nil {
			return err
		}
	}
	return nil
}

// seal ends the find step.
func (e *edits) seal() {
	for _, v := range e.values {
		for i := 0; v != nil && i < len(v.builders); i++ {
			v.columns = append(v.columns, v.builders[i].Array())
		}
	}
}

// newValue returns the new values, in one assigned column, of updated rows of one row group.
func (e *edits) newValue(assigned int, positions []int32) arrow.Array {
	g := sort.Search(len(e.groups), func(g int) bool { return e.groups[g].First+e.groups[g].Rows > int(positions[0]) })
	places := make([]int32, len(positions))
	for i, position := range positions {
		places[i] = e.values[g].at[int(position)-e.groups[g].First]
	}
	return column.Take(e.values[g].columns[assigned], places)
}

// overlay replaces the old values of the updated rows among some positions with what newValues gives for them.
func (e *edits) overlay(old arrow.Array, positions []int32, newValues func(updated []int32) arrow.Array) arrow.Array {
	updated := slices.DeleteFunc(slices.Clone(positions), func(position int32) bool { return e.updated[position] == 0 })
	switch len(updated) {
	case 0:
		return old
	case len(positions):
		return newValues(updated)
	}
	both := column.NewBuilder(old.DataType())
	both.AppendRows(old, column.All(old.Len()))
	both.AppendRows(newValues(updated), column.All(len(updated)))
	order, next := slices.Clone(column.All(old.Len())), int32(old.Len())
	for i, position := range positions {
		if e.updated[position] == 1 {
			order[i], next = next, next+1
		}
	}
	return column.Take(both.Array(), order)
}
