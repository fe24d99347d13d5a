package group

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"dredge/exec/expr"
	"dredge/lakefmt/column"
)

// A table numbers groups in order of first appearance, and holds their keys and aggregates.
type table struct {
	*By
	groups       int
	keys         column.Builders
	accumulators []accumulator
	wasEmptied   bool

	// set has the keys' bytes. A single key is there without its NULL, so groupOf maps the set's ids to groups.
	set       *column.Set
	groupOf   []int32
	nullGroup int32

	// known has one more than the group of each combination of dictionary entries that has been seen.
	dictionaries []arrow.ArrayData
	known        []int32
}

func (g *By) newTable() *table {
	t, width := &table{By: g, nullGroup: -1}, 0
	for _, key := range g.Keys {
		t.keys = append(t.keys, column.NewBuilder(column.ArrowType(key.Type())))
	}
	if len(g.Keys) == 1 {
		width = column.PackedOf(column.Of(g.Keys[0].Type())).Width
	} else if len(g.Keys) == 0 {
		t.groups = 1
	}
	for _, a := range g.Aggregates {
		t.accumulators = append(t.accumulators, accumulatorOf(a))
	}
	t.set = column.NewSet(width)
	return t
}

func (t *table) size() int64 {
	size := t.set.Size() + t.keys.Size()
	for _, a := range t.accumulators {
		size += a.size()
	}
	return int64(size) * int64(min(1, len(t.Keys)))
}

func (t *table) consume(b *expr.Batch, rows expr.Rows) error {
	keys, err := expr.EvalAll(t.Keys, b, rows)
	if err != nil {
		return err
	}
	groups := t.assign(keys, len(rows))
	// Aggregates often share columns, which this gathers once.
	chosen := b.Derive(len(rows), func(slot expr.Slot) (arrow.Array, error) {
		values, err := expr.Column{Slot: slot}.Eval(b, rows)
		if _, entries, ok := column.Entries(values); ok && !arrow.IsBaseBinary(entries.DataType().ID()) {
			values = column.Flatten(values)
		}
		return values, err
	})
	for i, a := range t.Aggregates {
		var values arrow.Array
		if a.Arg != nil {
			if values, err = a.Arg.Eval(chosen, chosen.All()); err != nil {
				return err
			}
		}
		t.accumulators[i].add(groups, t.groups, values)
	}
	return nil
}

// merge adds the result of another table.
func (t *table) merge(partial []arrow.Array) {
	groups := t.assign(partial[:len(t.Keys)], partial[0].Len())
	for i, a := range t.accumulators {
		if counts, ok := a.(*count); ok {
			counts.addUp(groups, t.groups, partial[len(t.Keys)+i])
		} else {
			a.add(groups, t.groups, partial[len(t.Keys)+i])
		}
	}
}

func (t *table) result() ([]arrow.Array, error) {
	result := t.keys.Arrays()
	for _, a := range t.accumulators {
		values, err := a.result(t.groups)
		if err != nil {
			return nil, err
		}
		result = append(result, values)
	}
	return result, nil
}

// maxCombinations is the size of known that is still quick to clear for each new set of dictionaries.
const maxCombinations = 1 << 18

// assign returns each row's group. Dictionaries spare hashing all but the first row of each combination.
func (t *table) assign(keys []arrow.Array, n int) []int32 {
	groups, combinations := make([]int32, n), 1
	dictionaries := make([]arrow.ArrayData, len(keys))
	for k, key := range keys {
		indexes, entries, ok := column.Entries(key)
		if !ok || combinations*entries.Len() > maxCombinations {
			return t.hash(keys, n)
		}
		size := int32(entries.Len())
		for i, entry := range indexes {
			groups[i] = groups[i]*size + entry
		}
		combinations, dictionaries[k] = combinations*entries.Len(), entries
	}
	if len(keys) == 0 {
		return groups
	}
	if !slices.Equal(dictionaries, t.dictionaries) {
		t.dictionaries, t.known = dictionaries, column.Sized(t.known, combinations)
		clear(t.known)
	}
	var unseen []int32
	for i, combination := range groups {
		if t.known[combination] == 0 {
			t.known[combination], unseen = -1, append(unseen, int32(i))
		}
	}
	if unseen != nil {
		var fresh column.Builders
		fresh.Add(keys, unseen)
		for i, group := range t.hash(fresh.Arrays(), len(unseen)) {
			t.known[groups[unseen[i]]] = group + 1
		}
	}
	for i, combination := range groups {
		groups[i] = t.known[combination] - 1
	}
	return groups
}

func (t *table) hash(keys []arrow.Array, n int) (groups []int32) {
	keys = slices.Clone(keys)
	for k, key := range keys {
		keys[k] = column.Canonical(key)
	}
	if len(keys) == 1 {
		groups = t.hashOne(keys[0])
	} else {
		tuples := column.Tuples(keys, n)
		groups = t.set.Add(make([]int32, 0, n), &tuples)
	}
	var fresh []int32
	for i, group := range groups {
		if int(group) == t.groups {
			t.groups, fresh = t.groups+1, append(fresh, int32(i))
		}
	}
	t.keys.Add(keys, fresh)
	return groups
}

// hashOne hashes whatever lies under a NULL too. That gets a group only if a real row has it.
func (t *table) hashOne(key arrow.Array) []int32 {
	values, valid, next := column.PackedOf(key), column.ValidityOf(key), int32(t.groups)
	groups := t.set.Add(make([]int32, 0, key.Len()), &values)
	for len(t.groupOf) < t.set.Len() {
		t.groupOf = append(t.groupOf, -1)
	}
	for i, id := range groups {
		group := &t.groupOf[id]
		if !valid.Valid(i) {
			group = &t.nullGroup
		}
		if *group < 0 {
			*group, next = next, next+1
		}
		groups[i] = *group
	}
	return groups
}
