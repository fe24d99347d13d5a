// Package laketest helps test code that reads and writes lakes: it draws
// random tables and finds the optional corpus of real ones.
package laketest

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/decimal128"

	"dredge/lakefmt/column"
	"dredge/lakefmt/schema"
)

// Seeded returns a generator that a seed replays.
func Seeded(seed int) *rand.Rand { return rand.New(rand.NewPCG(uint64(seed), 0)) }

// Pick returns one of the choices.
func Pick[T any](rng *rand.Rand, choices ...T) T { return choices[rng.IntN(len(choices))] }

// RandomType draws a type that nests at most depth levels.
func RandomType(rng *rand.Rand, depth int) schema.Type {
	if depth > 0 {
		switch rng.IntN(6) {
		case 0:
			return RandomStruct(rng, depth-1)
		case 1:
			return schema.ArrayOf(RandomType(rng, depth-1), rng.IntN(3) > 0)
		case 2:
			return schema.MapOf(schema.Of(Pick(rng, schema.String, schema.Integer)), RandomType(rng, depth-1), true)
		}
	}
	kind := Pick(rng, schema.Boolean, schema.Byte, schema.Short, schema.Integer, schema.Long, schema.Decimal, schema.Float,
		schema.Double, schema.String, schema.String, schema.Binary, schema.Date, schema.Timestamp, schema.TimestampNTZ)
	if kind == schema.Decimal {
		return schema.DecimalOf(Pick[int32](rng, 7, 15, 30), 2)
	}
	return schema.Of(kind)
}

// RandomStruct draws a struct of a few fields.
func RandomStruct(rng *rand.Rand, depth int) schema.Type {
	t := schema.StructOf()
	for i := range 1 + rng.IntN(4) {
		t.Fields = append(t.Fields, schema.Field{Name: fmt.Sprint("f", i), Type: RandomType(rng, depth), Nullable: rng.IntN(4) > 0})
	}
	return t
}

// RandomValue draws one of about the given number of values.
func RandomValue(rng *rand.Rand, f schema.Field, distinct int) any {
	if f.Nullable && rng.IntN(5) == 0 {
		return nil
	}
	n := int64(rng.IntN(distinct) - distinct/3)
	switch t := f.Type; t.Kind {
	case schema.Boolean:
		return n%2 == 0
	case schema.Byte:
		return int64(int8(n))
	case schema.Short, schema.Integer, schema.Date:
		return int64(int16(n))
	case schema.Long, schema.Timestamp, schema.TimestampNTZ:
		return n * 1_000_000_007
	case schema.Decimal:
		return decimal128.FromI64(n)
	case schema.Float, schema.Double:
		if rng.IntN(200) == 0 {
			return Pick(rng, math.NaN(), math.Inf(1), math.Inf(-1))
		}
		return float64(n) / 4
	case schema.String, schema.Binary:
		return strings.Repeat(fmt.Sprint("é", n), int(n*n%7*3))
	default:
		items, repeats := []any{}, 1
		if t.Kind != schema.Struct {
			repeats = rng.IntN(4)
		}
		for range repeats {
			for _, child := range t.Fields {
				items = append(items, RandomValue(rng, child, distinct))
			}
		}
		return items
	}
}

// RandomColumns draws n rows of a struct's fields.
func RandomColumns(rng *rand.Rand, t schema.Type, n int) []arrow.Array {
	columns := make([]arrow.Array, len(t.Fields))
	for i, f := range t.Fields {
		b, distinct := column.NewBuilder(column.ArrowType(f.Type)), Pick(rng, 1, 3, 40, 100_000)
		for range n {
			b.Append(RandomValue(rng, f, distinct))
		}
		columns[i] = b.Array()
	}
	return columns
}
