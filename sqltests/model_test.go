package sqltests

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	. "dredge/lakefmt/laketest"
)

// A truth is SQL's: false, unknown or true, in that order.
type truth int

const (
	no truth = iota
	unknown
	yes
)

// A modelRow has two small numbers, either of which may be NULL, and their spellings in other types.
type modelRow [2]*int

// A condition is SQL and, independently, its meaning.
type condition struct {
	sql  string
	test func(modelRow) truth
}

func truthOf(is bool) truth { return map[bool]truth{true: yes, false: no}[is] }

func equal(a, b *int) truth {
	if a == nil || b == nil {
		return unknown
	}
	return truthOf(*a == *b)
}

// spellings gives the same small number, in the same order, in each column type.
var spellings = map[string]func(int) string{
	"INT":            strconv.Itoa,
	"DECIMAL(30, 2)": func(n int) string { return fmt.Sprintf("1234567890123456789%d.25", n) },
	"DOUBLE":         func(n int) string { return fmt.Sprintf("%d.1e0", n) },
	"STRING":         func(n int) string { return fmt.Sprintf("'%s%d'", strings.Repeat("é", 20), n) },
	"DATE":           func(n int) string { return fmt.Sprintf("'1969-12-2%d'", n) },
	"TIMESTAMP":      func(n int) string { return fmt.Sprintf("'2024-01-01 00:00:00.00099%d'", n) },
}

type model struct {
	rng   *rand.Rand
	types [2]string
	keys  []modelRow
}

func (m *model) number() *int {
	if m.rng.IntN(6) == 0 {
		return nil
	}
	return new(m.rng.IntN(10))
}

func (m *model) spell(column int, n *int) string {
	if n == nil {
		return "NULL"
	}
	return spellings[m.types[column]](*n)
}

func (m *model) tuple(r modelRow) string {
	return "(" + m.spell(0, r[0]) + ", " + m.spell(1, r[1]) + ")"
}

func (m *model) anyKey(test func(row, key modelRow) truth) func(modelRow) truth {
	return func(row modelRow) (best truth) {
		for _, key := range m.keys {
			best = max(best, test(row, key))
		}
		return best
	}
}

func (m *model) condition(depth int) condition {
	c, n := m.rng.IntN(2), m.number()
	name, other := "ab"[c:c+1], modelRow{m.number(), m.number()}
	bothEqual := func(row, key modelRow) truth { return min(equal(row[0], key[0]), equal(row[1], key[1])) }
	switch choice := m.rng.IntN(9 + 5*min(1, depth)); choice {
	case 0:
		return condition{"t." + name + " = " + m.spell(c, n), func(r modelRow) truth { return equal(r[c], n) }}
	case 1:
		return condition{m.spell(c, n) + " < t." + name, func(r modelRow) truth {
			if equal(r[c], n) == unknown {
				return unknown
			}
			return truthOf(*n < *r[c])
		}}
	case 2:
		return condition{"t." + name + " IS NULL", func(r modelRow) truth { return truthOf(r[c] == nil) }}
	case 3:
		return condition{"t." + name + " IN (" + m.spell(c, n) + ", " + m.spell(c, other[c]) + ")", func(r modelRow) truth { return max(equal(r[c], n), equal(r[c], other[c])) }}
	case 4:
		second := modelRow{m.number(), m.number()}
		return condition{"(t.a, t.b) IN (" + m.tuple(other) + ", " + m.tuple(second) + ")", func(r modelRow) truth { return max(bothEqual(r, other), bothEqual(r, second)) }}
	case 5:
		return condition{"t." + name + " IN (SELECT " + name + " FROM k)", m.anyKey(func(r, k modelRow) truth { return equal(r[c], k[c]) })}
	case 6:
		return condition{"(t.a, t.b) IN (SELECT a, b FROM k)", m.anyKey(bothEqual)}
	case 7:
		return condition{"EXISTS (SELECT 1 FROM k WHERE a = t.a AND NOT b = t.b)", m.anyKey(func(r, k modelRow) truth {
			return truthOf(equal(r[0], k[0]) == yes && equal(r[1], k[1]) == no)
		})}
	case 8:
		return condition{"t.b IN (SELECT b FROM k WHERE k.a = t.a)", m.anyKey(func(r, k modelRow) truth {
			return min(truthOf(equal(r[0], k[0]) == yes), equal(r[1], k[1]))
		})}
	case 9, 10, 11:
		inner := m.condition(depth - 1)
		return condition{"NOT (" + inner.sql + ")", func(r modelRow) truth { return yes - inner.test(r) }}
	default:
		x, y := m.condition(depth-1), m.condition(depth-1)
		if choice == 12 {
			return condition{"(" + x.sql + " AND " + y.sql + ")", func(r modelRow) truth { return min(x.test(r), y.test(r)) }}
		}
		return condition{"(" + x.sql + " OR " + y.sql + ")", func(r modelRow) truth { return max(x.test(r), y.test(r)) }}
	}
}

func (m *model) insert(c *client, table string, n int) (rows []modelRow) {
	var tuples []string
	for range n {
		rows = append(rows, modelRow{m.number(), m.number()})
		tuples = append(tuples, m.tuple(rows[len(rows)-1]))
	}
	c.must("INSERT INTO " + table + " VALUES " + strings.Join(tuples, ", "))
	return rows
}

// TestConditionsAgreeWithModel holds counts and deletes to three-valued logic,
// over many small files, with and without partitions, checkpoints and pruning.
func TestConditionsAgreeWithModel(t *testing.T) {
	s, types := newSite(t), slices.Sorted(maps.Keys(spellings))
	for seed := range 24 {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			c, rng := *s.root, Seeded(seed)
			c.T = t
			m := &model{rng: rng, types: [2]string{types[seed%len(types)], Pick(rng, types...)}}
			columns := "(a " + m.types[0] + ", b " + m.types[1] + ")"
			c.must("DROP TABLE IF EXISTS t, k")
			c.must("CREATE TABLE k " + columns)
			c.must("CREATE TABLE t " + columns + Pick(rng, "", "", " PARTITIONED BY (b)") + " TBLPROPERTIES ('delta.checkpointInterval' = 3" +
				Pick(rng, "", ", 'delta.checkpoint.writeStatsAsStruct' = true, 'delta.checkpoint.writeStatsAsJson' = false") + ")")
			m.keys = m.insert(&c, "k", 1+rng.IntN(4))
			var rows []modelRow
			for step := range 40 {
				if len(rows) < 12 {
					rows = append(rows, m.insert(&c, "t", 1+rng.IntN(3))...)
					s.engine.Lake().At("t").Forget()
				}
				where := m.condition(2)
				kept := slices.DeleteFunc(slices.Clone(rows), func(r modelRow) bool { return where.test(r) == yes })
				matching := len(rows) - len(kept)
				c.must("SET dredge_pruning = ?", step%3 != 0)
				c.want("SELECT count(*) FROM t WHERE "+where.sql, strconv.Itoa(matching))
				if step%4 == 3 {
					if deleted := c.must("DELETE FROM t WHERE " + where.sql); int(deleted) != matching {
						t.Fatalf("%s deleted %d rows, want %d", where.sql, deleted, matching)
					}
					rows = kept
				}
			}
		})
	}
}
