package zorder

import (
	"bytes"
	"encoding/binary"
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/decimal128"

	"dredge/lakefmt/column"
	"dredge/lakefmt/schema"
)

// A curve maps rows to places along a Z-order curve. Each key is first replaced
// by its rank among quantiles of a sample, so skew and type do not matter.
type curve struct {
	axes []axis
	bits int
	// spread has each rank with its bits moved apart, to leave room for the other axes'.
	spread []uint32
}

// An axis holds one key's quantiles, as bytes that sort as the values do.
type axis struct {
	kind      schema.Kind
	quantiles [][]byte
	// shared is the prefix that all quantiles have, and heads their next eight bytes.
	shared []byte
	heads  []uint64
}

const (
	placeBits   = 32
	maxRankBits = 14
)

// sortable returns a flat array's values as bytes that sort as the values do.
func sortable(a arrow.Array, kind schema.Kind) column.Packed {
	values := column.PackedOf(a)
	if kind.IsBytes() || kind == schema.Boolean || kind == schema.Void {
		return values
	}
	out := column.Packed{Width: 8, Data: make([]byte, 0, 8*a.Len())}
	for i := range a.Len() {
		var rank int64
		switch v := values.At(i); kind {
		case schema.Decimal:
			rank = column.FloatRank(column.Recast[decimal128.Num](v)[0].ToFloat64(0))
		case schema.Double:
			rank = column.FloatRank(column.Recast[float64](v)[0])
		case schema.Float:
			rank = column.FloatRank(float64(column.Recast[float32](v)[0]))
		default:
			for _, b := range v {
				rank = int64(uint64(rank)>>8 | uint64(b)<<56)
			}
		}
		out.Data = binary.BigEndian.AppendUint64(out.Data, uint64(rank)^1<<63)
	}
	return out
}

func head(value []byte) uint64 {
	if len(value) >= 8 {
		return binary.BigEndian.Uint64(value)
	}
	var word [8]byte
	copy(word[:], value)
	return binary.BigEndian.Uint64(word[:])
}

// newCurve takes a sample of each key.
func newCurve(keys []schema.Path, samples []arrow.Array) *curve {
	c := &curve{bits: max(1, min(maxRankBits, placeBits/len(keys)))}
	for k, sample := range samples[:min(len(samples), placeBits)] {
		a := axis{kind: keys[k].Last().Type.Kind}
		values, sorted := sortable(sample, a.kind), [][]byte{}
		for i := range sample.Len() {
			if sample.IsValid(i) {
				sorted = append(sorted, values.At(i))
			}
		}
		slices.SortFunc(sorted, bytes.Compare)
		for q := 1; q < 1<<c.bits && len(sorted) > 0; q++ {
			a.quantiles = append(a.quantiles, sorted[q*len(sorted)>>c.bits])
		}
		if len(sorted) > 0 {
			for a.shared = sorted[0]; !bytes.HasPrefix(sorted[len(sorted)-1], a.shared); {
				a.shared = a.shared[:len(a.shared)-1]
			}
		}
		for _, q := range a.quantiles {
			a.heads = append(a.heads, head(q[len(a.shared):]))
		}
		c.axes = append(c.axes, a)
	}
	c.spread = make([]uint32, 1<<c.bits)
	for rank := 1; rank < len(c.spread); rank++ {
		c.spread[rank] = c.spread[rank>>1]<<len(c.axes) | uint32(rank&1)
	}
	return c
}

// countBelow counts, for each key, the bounds below it. There must be one
// fewer than a power of two. All searches step together, so their loads overlap.
func countBelow[T uint32 | uint64](bounds, keys []T) []uint32 {
	counts := make([]uint32, len(keys))
	for step := uint32(len(bounds)+1) / 2; step > 0; step /= 2 {
		for i, key := range keys {
			counts[i] += step & -uint32(column.Bit(bounds[counts[i]+step-1] < key))
		}
	}
	return counts
}

// ranks counts the quantiles below each row. NULL comes first. Eight bytes settle nearly every search.
func (a *axis) ranks(values arrow.Array) []uint32 {
	values = column.Flatten(values)
	packed, valid, heads := sortable(values, a.kind), column.ValidityOf(values), make([]uint64, values.Len())
	for i := range heads {
		if rest, shares := bytes.CutPrefix(packed.At(i), a.shared); valid.Valid(i) && shares {
			heads[i] = head(rest)
		} else if valid.Valid(i) && bytes.Compare(rest, a.shared) > 0 {
			heads[i] = math.MaxUint64
		}
	}
	ranks := countBelow(a.heads, heads)
	for i, rank := range ranks {
		if packed.Width == 0 && int(rank) < len(a.heads) && a.heads[rank] == heads[i] && valid.Valid(i) {
			more, _ := slices.BinarySearchFunc(a.quantiles[rank:], packed.At(i), bytes.Compare)
			ranks[i] += uint32(more)
		}
	}
	return ranks
}

// places interleaves the bits of each row's ranks.
func (c *curve) places(keys []arrow.Array) []uint32 {
	places := make([]uint32, keys[0].Len())
	for k := range c.axes {
		for i, rank := range c.axes[k].ranks(keys[k]) {
			places[i] |= c.spread[rank] << (len(c.axes) - 1 - k)
		}
	}
	return places
}
