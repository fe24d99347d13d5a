package expr

import (
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"dredge/lakefmt/column"
)

// A dictionary is worth working through once this share of its size in rows waits on it.
const entriesPerRow = 32

// perEntry returns the result of compute on a dictionary array's entries,
// which it remembers for the worker's later batches.
//
// It reports false for any other array, and if compute fails: that may be on
// an entry which no row at hand uses, so the rows themselves must decide.
func perEntry[T any](b *Batch, key any, a arrow.Array, rows int, compute func(entries arrow.Array) (T, error)) (indexes []int32, result T, ok bool) {
	indexes, entries, ok := column.Entries(a)
	if !ok {
		return nil, result, false
	}
	known := b.memo[key]
	if known.entries != entries {
		if entries.Len() > entriesPerRow*rows {
			return nil, result, false
		}
		known = remembered{entries: entries}
		if computed, err := compute(array.MakeFromData(entries)); err == nil {
			known.result = computed
		}
		b.memo[key] = known
	}
	result, ok = known.result.(T)
	return indexes, result, ok
}

// A byEntry tests a condition on one column once for each dictionary entry.
type byEntry struct {
	Predicate
	slot Slot
}

type byEntryKey struct {
	node *byEntry
	want bool
}

// Select implements Predicate.
func (e *byEntry) Select(b *Batch, rows Rows, want bool) (Rows, error) {
	values, err := b.Column(e.slot)
	if err != nil {
		return nil, err
	}
	indexes, flags, ok := perEntry(b, byEntryKey{e, want}, values, len(rows), func(entries arrow.Array) ([]uint8, error) {
		batch := b.Derive(entries.Len(), func(Slot) (arrow.Array, error) { return entries, nil })
		chosen, err := e.Predicate.Select(batch, batch.All(), want)
		flags := make([]uint8, batch.Len)
		for _, entry := range chosen {
			flags[entry] = 1
		}
		return flags, err
	})
	if !ok {
		return e.Predicate.Select(b, rows, want)
	}
	chosen, n := make(Rows, len(rows)), 0
	for _, row := range rows {
		chosen[n] = row
		n += int(flags[indexes[row]])
	}
	return chosen[:n], nil
}

// Optimize makes each largest part of a condition that reads one column work on its dictionary.
func Optimize(p Predicate) Predicate {
	each := func(parts []Predicate) []Predicate {
		optimized := make([]Predicate, len(parts))
		for i, part := range parts {
			optimized[i] = Optimize(part)
		}
		return optimized
	}
	if slots := SlotsOf(p); len(slots) == 1 && slots[0] != volatile {
		return &byEntry{p, slots[0]}
	}
	switch p := p.(type) {
	case And:
		return And(each(p))
	case Or:
		return Or(each(p))
	case Not:
		return Not{Optimize(p.Of)}
	default:
		return p
	}
}
