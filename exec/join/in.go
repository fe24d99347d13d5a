package join

import (
	"dredge/exec/expr"
	"dredge/lakefmt/column"
)

// In is SQL's IN, the NULL-aware join. It is true where a row's key is in the
// table, NULL where it could be if the NULLs on either side had the right
// values, and false only otherwise.
type In struct {
	Table *Table
	Keys  []expr.Expr
}

// Slots implements expr.Node.
func (in In) Slots(visit func(expr.Slot)) { expr.VisitAll(in.Keys, visit) }

// May implements expr.Predicate.
func (in In) May(z expr.Zone, want bool) bool { return !want || in.Table.mayMatch(in.Keys, z) }

// Select implements expr.Predicate.
func (in In) Select(b *expr.Batch, rows expr.Rows, want bool) (expr.Rows, error) {
	t := in.Table
	ids, e, err := t.find(in.Keys, b, rows)
	switch {
	case err != nil:
		return nil, err
	case want || t.rows == 0 || e.whole == nil && t.partial.Len() == 0:
	case len(in.Keys) == 1:
		for i := range ids {
			if t.partial.Len() > 0 || !e.whole.Valid(i) {
				ids[i] = 0
			}
		}
	default:
		t.markUnknown(ids, e.keys)
	}
	return found(rows, ids, want), nil
}

// A projection holds the table's tuples that have one pattern of NULLs, cut
// down to the parts that a probe's own NULLs leave to compare.
type projection struct {
	skipped string
	tuples  *column.Set
}

// nullPattern has a 1 for each NULL part of a tuple.
func nullPattern(pattern, tuple []byte) []byte {
	for len(tuple) > 0 {
		var part []byte
		part, tuple = column.CutPart(tuple)
		pattern = append(pattern, column.Bit(part == nil))
	}
	return pattern
}

// appendProjected adds a tuple without its skipped parts.
func appendProjected(to *column.Packed, tuple []byte, skipped string) {
	var kept, part []byte
	for i := range len(skipped) {
		if part, tuple = column.CutPart(tuple); skipped[i] == 0 {
			kept = column.AppendPart(kept, part)
		}
	}
	to.Append(kept)
}

// markUnknown gives an id to each tuple that agrees with one of the table's wherever neither is NULL.
func (t *Table) markUnknown(ids []int32, tuples column.Packed) {
	byPattern := map[string][]int{}
	for i, id := range ids {
		if id < 0 {
			pattern := string(nullPattern(nil, tuples.At(i)))
			byPattern[pattern] = append(byPattern[pattern], i)
		}
	}
	for pattern, positions := range byPattern {
		for _, p := range t.projectionsFor(pattern) {
			var projected column.Packed
			for _, i := range positions {
				appendProjected(&projected, tuples.At(i), p.skipped)
			}
			for at, id := range p.tuples.Find(nil, &projected) {
				ids[positions[at]] = max(ids[positions[at]], id)
			}
		}
	}
}

// projectionsFor builds, when a pattern of NULLs is first probed, the hash
// tables that answer it. That keeps NOT IN linear however many NULLs there are.
func (t *Table) projectionsFor(pattern string) (all []projection) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if known, ok := t.patterns[pattern]; ok {
		return known
	}
	projected := map[string]*column.Packed{}
	for _, set := range []*column.Set{t.keys, t.partial} {
		for i := range set.Len() {
			skipped, skips := nullPattern(nil, set.Values.At(i)), uint8(0)
			for part := range skipped {
				skipped[part] |= pattern[part]
				skips |= skipped[part]
			}
			if skips == 0 {
				break // whole keys against a whole probe, which find has compared
			}
			if projected[string(skipped)] == nil {
				projected[string(skipped)] = new(column.Packed)
			}
			appendProjected(projected[string(skipped)], set.Values.At(i), string(skipped))
		}
	}
	for skipped, tuples := range projected {
		all = append(all, projection{skipped, column.NewSet(0)})
		all[len(all)-1].tuples.Add(nil, tuples)
	}
	if t.patterns == nil {
		t.patterns = map[string][]projection{}
	}
	t.patterns[pattern] = all
	return all
}
