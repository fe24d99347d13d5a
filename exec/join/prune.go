package join

import (
	"slices"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"

	"dredge/exec/expr"
	"dredge/lakefmt/column"
)

const (
	// A sample of this many keys, or one in sampleStep if that is more, settles
	// most zones that do hold a key. Only a zone that seems not to is worth
	// sorting all the keys for.
	sampleSize = 1024
	sampleStep = 256
	// maxBloomProbes is how many keys are worth asking a Bloom filter about.
	maxBloomProbes = 4096
)

// orderedKeys are the values of one part of the keys, sorted when first needed.
type orderedKeys struct {
	sampled, sorted sync.Once
	values          arrow.Array
	sample, all     []any
}

// mayMatch tests a zone against the keys themselves, not only their range.
func (t *Table) mayMatch(keys []expr.Expr, z expr.Zone) bool {
	if t.keys.Len() == 0 {
		return false
	}
	for part, key := range keys {
		r := expr.RangeOf(key, z)
		if r.AllNull {
			return false
		}
		if r.Min == nil && r.Max == nil && t.keys.Len() > maxBloomProbes {
			continue
		}
		o := &t.ordered[part]
		o.sampled.Do(func() {
			o.values = t.part(part)
			o.sample = sortedValues(o.values, min(sampleStep, 1+o.values.Len()/sampleSize))
		})
		if len(within(o.sample, r)) > 0 && t.keys.Len() > maxBloomProbes {
			continue
		}
		o.sorted.Do(func() { o.all = sortedValues(o.values, 1) })
		candidates := within(o.all, r)
		if len(candidates) == 0 {
			return false
		}
		if len(candidates) <= maxBloomProbes {
			if mayHold := expr.BloomOf(key, z); mayHold != nil && !slices.ContainsFunc(candidates, mayHold) {
				return false
			}
		}
	}
	return true
}

// part returns one part of every key.
func (t *Table) part(part int) arrow.Array {
	values := t.keys.Values
	if len(t.types) > 1 {
		values = column.Packed{Width: column.PackedOf(column.Of(t.types[part])).Width}
		for i := range t.keys.Len() {
			value, rest := column.CutPart(t.keys.Values.At(i))
			for range part {
				value, rest = column.CutPart(rest)
			}
			values.Append(value)
		}
	}
	return values.Array(column.ArrowType(t.types[part]), nil)
}

func sortedValues(a arrow.Array, step int) []any {
	values := make([]any, 0, a.Len()/step+1)
	for i := 0; i < a.Len(); i += step {
		values = append(values, column.Value(a, i))
	}
	slices.SortFunc(values, column.Compare)
	return values
}

// within returns the sorted values that lie in a range.
func within(sorted []any, r column.Range) []any {
	if r.Min != nil {
		first, _ := slices.BinarySearchFunc(sorted, r.Min, column.Compare)
		sorted = sorted[first:]
	}
	if r.Max != nil {
		end, _ := slices.BinarySearchFunc(sorted, r.Max, func(v, greatest any) int { return min(0, column.Compare(v, greatest)-1) })
		sorted = sorted[:end]
	}
	return sorted
}
