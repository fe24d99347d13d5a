package dml

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"

	"dredge/exec/expr"
	"dredge/internal/fault"
	"dredge/lakefmt/column"
	"dredge/lakefmt/delta"
	"dredge/lakefmt/schema"
)

// Values gives expressions to some of a table's columns, by position. Each has its column's type.
type Values map[int]expr.Expr

// Rules are what every new row of a table must meet. Their expressions read a
// row of the table, whose slots are the columns' positions.
type Rules struct {
	Columns []schema.Field
	// Partitions are the columns that the table is partitioned by.
	Partitions []schema.Field
	Generated  Values
	Checks     []Check
}

// A Check is a condition that must be true, and so not NULL, as in Spark.
type Check struct {
	Name      string
	Condition expr.Predicate
}

// complete returns the new rows that a batch's rows make. A column takes its
// value from given, or else is generated, or else comes from rest.
func (r *Rules) complete(b *expr.Batch, rows expr.Rows, given Values, rest func(at int) expr.Expr) (*expr.Batch, error) {
	var row *expr.Batch
	row = b.Derive(len(rows), func(slot expr.Slot) (arrow.Array, error) {
		if e := given[int(slot)]; e != nil {
			return r.conformed(int(slot), e).Eval(b, rows)
		}
		if e := r.Generated[int(slot)]; e != nil {
			return r.conformed(int(slot), e).Eval(row, row.All())
		}
		return rest(int(slot)).Eval(b, rows)
	})
	for at, generator := range r.Generated {
		if given[at] != nil {
			if err := checkGenerated(row, r.Columns[at], expr.Column{Slot: expr.Slot(at)}, r.conformed(at, generator)); err != nil {
				return nil, err
			}
		}
	}
	return row, r.Check(row, row.All())
}

func checkGenerated(row *expr.Batch, f schema.Field, given, generator expr.Expr) error {
	both, err := expr.EvalAll([]expr.Expr{given, generator}, row, row.All())
	for i := 0; i < row.Len && err == nil; i++ {
		if a, b := column.Value(both[0], i), column.Value(both[1], i); (a == nil) != (b == nil) || a != nil && column.Compare(a, b) != 0 {
			return fault.Constraint.New("a value for generated column %s differs from its expression's", f.Name)
		}
	}
	return err
}

// Check fails if any of the rows breaks a rule.
func (r *Rules) Check(b *expr.Batch, rows expr.Rows) error {
	for at, f := range r.Columns {
		if f.Nullable {
			continue
		}
		if nulls, err := (expr.IsNull{Of: expr.Column{Slot: expr.Slot(at)}}).Select(b, rows, true); err != nil {
			return err
		} else if len(nulls) > 0 {
			return fault.NotNull.New("Column '%s' cannot be null", f.Name)
		}
	}
	for _, check := range r.Checks {
		if good, err := check.Condition.Select(b, rows, true); err != nil {
			return err
		} else if len(good) < len(rows) {
			return fault.Constraint.New("a row breaks %s", check.Name)
		}
	}
	return nil
}

// An Identity hands out the values of an identity column.
type Identity struct {
	at          int
	first, step int64
	used        atomic.Int64
}

func metaNumber(f schema.Field, key string) (int64, bool) {
	number, _ := f.Metadata[key].(json.Number)
	n, err := number.Int64()
	return n, err == nil
}

// IdentityOf returns the generator of a table's column, or nil if it is no identity column.
func IdentityOf(s *delta.Snapshot, at int) *Identity {
	f := s.Schema.Fields[at]
	start, ok := metaNumber(f, delta.MetaIdentityStart)
	if !ok {
		return nil
	}
	id := &Identity{at: at, first: start}
	id.step, _ = metaNumber(f, delta.MetaIdentityStep)
	if mark, ok := metaNumber(f, delta.MetaIdentityMark); ok {
		id.first = mark + id.step
	}
	return id
}

// Slots implements expr.Node.
func (*Identity) Slots(func(expr.Slot)) {}

// Type implements expr.Expr.
func (*Identity) Type() schema.Type { return schema.Of(schema.Long) }

// Eval implements expr.Expr.
func (id *Identity) Eval(_ *expr.Batch, rows expr.Rows) (arrow.Array, error) {
	values, before := make([]int64, len(rows)), id.used.Add(int64(len(rows)))-int64(len(rows))
	for i := range values {
		if values[i] = id.first + (before+int64(i))*id.step; (values[i] < id.first) != (id.step < 0) && values[i] != id.first {
			return nil, fault.Value.New("an identity column has run out of values")
		}
	}
	return column.NewFixed(arrow.PrimitiveTypes.Int64, values, nil), nil
}

// markIdentities records in the table's metadata how far its identity columns have got.
func markIdentities(s *delta.Snapshot, identities []*Identity, into *delta.Actions) {
	columns := schema.StructOf(slices.Clone(s.Schema.Fields)...)
	for _, id := range identities {
		if used := id.used.Load(); used > 0 {
			f := &columns.Fields[id.at]
			f.Metadata = maps.Clone(f.Metadata)
			f.Metadata[delta.MetaIdentityMark] = json.Number(strconv.FormatInt(id.first+(used-1)*id.step, 10))
			into.Metadata = s.Metadata.With(nil)
			into.Metadata.SchemaString = columns.JSON()
		}
	}
}
