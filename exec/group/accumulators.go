package group

import (
	"bytes"
	"cmp"

	"github.com/apache/arrow-go/v18/arrow"

	"dredge/internal/fault"
	"dredge/lakefmt/column"
	"dredge/lakefmt/schema"
)

// An accumulator holds one aggregate for every group. Except for a count, adding its result to another merges them.
type accumulator interface {
	// add takes a value for each row, given the rows' groups and how many groups there are now.
	add(groups []int32, total int, values arrow.Array)
	result(total int) (arrow.Array, error)
	size() int
}

func accumulatorOf(a Aggregate) accumulator {
	t, sign := column.ArrowType(a.Type()), 1
	if a.Func == Min {
		sign = -1
	}
	switch kind := a.Type().Kind; {
	case a.Func == Count || a.Func == Total:
		return &count{addsUp: a.Func == Total}
	case a.Func == First || kind == schema.Void:
		return &first{column.NewBuilder(t)}
	case a.Func == Sum && kind == schema.Double:
		return new(floatSum)
	case a.Func == Sum:
		return &exactSum{t: t}
	case kind.IsBytes():
		return &extreme[[]byte]{t: t, sign: sign, view: texts, compare: bytes.Compare, own: bytes.Clone, box: func(v []byte) any { return string(v) }}
	case kind == schema.Decimal:
		compare := func(a, b column.Wide) int { return cmp.Or(cmp.Compare(a.Hi, b.Hi), cmp.Compare(a.Lo, b.Lo)) }
		return &extreme[column.Wide]{t: t, sign: sign, view: column.Wides, compare: compare, box: func(v column.Wide) any { return v.Num() }}
	case kind.IsFloat():
		compare := func(a, b float64) int { return cmp.Compare(column.FloatRank(a), column.FloatRank(b)) }
		return &extreme[float64]{t: t, sign: sign, view: column.Doubles, compare: compare, box: func(v float64) any { return v }}
	}
	return &extreme[int64]{t: t, sign: sign, view: column.Longs, compare: cmp.Compare[int64], box: func(v int64) any { return v }}
}

func grown[T any](states []T, total int) []T { return append(states, make([]T, total-len(states))...) }

// seen has a 1 for each group that has had a value.
type seen []uint8

func (s seen) validity() column.Validity {
	valid := column.NewValidity(len(s))
	for group, has := range s {
		valid[group>>3] |= has << (group & 7)
	}
	return valid
}

type count struct {
	counts []int64
	addsUp bool
}

func (c *count) size() int { return 8 * len(c.counts) }

func (c *count) add(groups []int32, total int, values arrow.Array) {
	if c.addsUp {
		c.addUp(groups, total, values)
		return
	}
	var valid column.Validity
	if values != nil {
		valid = column.Present(values)
	}
	c.counts = grown(c.counts, total)
	counts := c.counts
	for i, group := range groups {
		counts[group] += int64(column.Bit(valid.Valid(i)))
	}
}

func (c *count) addUp(groups []int32, total int, partial arrow.Array) {
	c.counts = grown(c.counts, total)
	for i, n := range column.Longs(column.Flatten(partial)) {
		c.counts[groups[i]] += n
	}
}

func (c *count) result(total int) (arrow.Array, error) {
	return column.NewFixed(arrow.PrimitiveTypes.Int64, grown(c.counts, total), nil), nil
}

type first struct{ values *column.Builder }

func (f *first) size() int { return f.values.Size() }

func (f *first) add(groups []int32, _ int, values arrow.Array) {
	var fresh []int32
	for i, group := range groups {
		if int(group) == f.values.Len()+len(fresh) {
			fresh = append(fresh, int32(i))
		}
	}
	f.values.AppendRows(values, fresh)
}

func (f *first) result(total int) (arrow.Array, error) {
	for f.values.Len() < total {
		f.values.Append(nil)
	}
	return f.values.Array(), nil
}

type floatSum struct {
	sums []float64
	seen seen
}

func (s *floatSum) size() int { return 9 * len(s.sums) }

func (s *floatSum) add(groups []int32, total int, values arrow.Array) {
	s.sums, s.seen, values = grown(s.sums, total), grown(s.seen, total), column.Flatten(values)
	valid := column.ValidityOf(values)
	for i, v := range column.Doubles(values) {
		if group := groups[i]; valid.Valid(i) {
			s.sums[group], s.seen[group] = s.sums[group]+v, 1
		}
	}
}

func (s *floatSum) result(total int) (arrow.Array, error) {
	return column.NewFixed(arrow.PrimitiveTypes.Float64, grown(s.sums, total), seen(grown(s.seen, total)).validity()), nil
}

type exactSum struct {
	t          arrow.DataType
	sums       []column.Wide
	seen       seen
	overflowed bool
}

func (s *exactSum) size() int { return 17 * len(s.sums) }

func (s *exactSum) add(groups []int32, total int, values arrow.Array) {
	s.sums, s.seen, values = grown(s.sums, total), grown(s.seen, total), column.Flatten(values)
	sums, seen, valid, wrapped := s.sums, s.seen, column.ValidityOf(values), int64(0)
	if values.DataType().ID() != arrow.DECIMAL128 { // integers cannot overflow it
		for i, v := range column.Longs(values) {
			if group := groups[i]; valid.Valid(i) {
				sums[group], seen[group] = sums[group].Plus(column.WideOf(v)), 1
			}
		}
		return
	}
	for i, v := range column.Wides(values) {
		if group := groups[i]; valid.Valid(i) {
			sum := sums[group].Plus(v)
			wrapped |= (sum.Hi ^ v.Hi) & (sum.Hi ^ sums[group].Hi)
			sums[group], seen[group] = sum, 1
		}
	}
	s.overflowed = s.overflowed || wrapped < 0
}

func (s *exactSum) result(total int) (arrow.Array, error) {
	for _, sum := range s.sums {
		if s.overflowed || !sum.Fits() {
			return nil, fault.Range.New("a SUM has more than %d digits", schema.MaxPrecision)
		}
	}
	return column.NewFixed(s.t, grown(s.sums, total), seen(grown(s.seen, total)).validity()), nil
}

// An extreme is a maximum or, with a sign of -1, a minimum.
type extreme[T any] struct {
	t       arrow.DataType
	sign    int
	view    func(arrow.Array) []T
	compare func(a, b T) int
	// own copies a value that points into its array.
	own func(T) T
	box func(T) any

	best []T
	seen seen
}

func texts(a arrow.Array) [][]byte {
	values, all := column.PackedOf(a), make([][]byte, a.Len())
	for i := range all {
		all[i] = values.At(i)
	}
	return all
}

// size is a guess for strings.
func (e *extreme[T]) size() int { return 48 * len(e.best) }

func (e *extreme[T]) add(groups []int32, total int, values arrow.Array) {
	e.best, e.seen, values = grown(e.best, total), grown(e.seen, total), column.Flatten(values)
	valid := column.ValidityOf(values)
	for i, v := range e.view(values) {
		if group := groups[i]; valid.Valid(i) && (e.seen[group] == 0 || e.compare(v, e.best[group]) == e.sign) {
			if e.best[group], e.seen[group] = v, 1; e.own != nil {
				e.best[group] = e.own(v)
			}
		}
	}
}

func (e *extreme[T]) result(total int) (arrow.Array, error) {
	out := column.NewBuilder(e.t)
	for group := range total {
		if group < len(e.seen) && e.seen[group] == 1 {
			out.Append(e.box(e.best[group]))
		} else {
			out.Append(nil)
		}
	}
	return out.Array(), nil
}
