package column

import (
	"math"
	"math/big"
	"math/bits"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
)

// A Wide is the unscaled value of a decimal, laid out as Arrow does. Its
// methods are small enough to be inlined into a kernel's loop.
type Wide struct {
	Lo uint64
	Hi int64
}

// WideOf widens an integer.
func WideOf(v int64) Wide { return Wide{uint64(v), v >> 63} }

// IsLong reports whether the value fits 64 bits.
func (w Wide) IsLong() bool { return w.Hi == int64(w.Lo)>>63 }

// Plus adds. Two values of 38 digits may wrap around, but never to one that Fits.
func (w Wide) Plus(other Wide) Wide {
	lo, carry := bits.Add64(w.Lo, other.Lo, 0)
	return Wide{lo, w.Hi + other.Hi + int64(carry)}
}

// Negated changes the sign.
func (w Wide) Negated() Wide { return Wide{^w.Lo, ^w.Hi}.Plus(Wide{Lo: 1}) }

// Product multiplies two integers. The result always Fits.
func Product(a, b int64) Wide {
	hi, lo := bits.Mul64(uint64(a), uint64(b))
	return Wide{lo, int64(hi) - a>>63&b - b>>63&a}
}

// Fits reports whether the value has at most 38 digits.
func (w Wide) Fits() bool { return uint64(w.Hi+1<<62) < 1<<63 || w.fitsExactly() }

func (w Wide) fitsExactly() bool { return w.Big().CmpAbs(PowerOfTen(38)) < 0 }

// Num is the value in the form of a single one.
func (w Wide) Num() decimal128.Num { return decimal128.New(w.Hi, w.Lo) }

// Big is the value for arithmetic of any size.
func (w Wide) Big() *big.Int {
	return new(big.Int).Add(new(big.Int).Lsh(big.NewInt(w.Hi), 64), new(big.Int).SetUint64(w.Lo))
}

// WideOfBig is the inverse of Big, if the value has at most 38 digits.
func WideOfBig(n *big.Int) (Wide, bool) {
	if n.CmpAbs(PowerOfTen(38)) >= 0 {
		return Wide{}, false
	}
	num := decimal128.FromBigInt(n)
	return Wide{num.LowBits(), num.HighBits()}, true
}

func widened[T int8 | int16 | int32](values []T) []int64 {
	longs := make([]int64, len(values))
	for i, v := range values {
		longs[i] = int64(v)
	}
	return longs
}

// Longs returns the values of a flat array of booleans, integers, dates or timestamps.
func Longs(a arrow.Array) []int64 {
	switch p := PackedOf(a); p.Width {
	case 1:
		return widened(Recast[int8](p.Data))
	case 2:
		return widened(Recast[int16](p.Data))
	case 4:
		return widened(Recast[int32](p.Data))
	default:
		return Recast[int64](p.Data)
	}
}

// Wides returns the unscaled values of a flat array of decimals or integers.
func Wides(a arrow.Array) []Wide {
	if a.DataType().ID() == arrow.DECIMAL128 {
		return Fixed[Wide](a)
	}
	return Widen(PackedOf(a))
}

// Widen returns signed integers of any width as Wides.
func Widen(values Packed) []Wide {
	switch values.Width {
	case 1:
		return widesOf(Recast[int8](values.Data))
	case 2:
		return widesOf(Recast[int16](values.Data))
	case 4:
		return widesOf(Recast[int32](values.Data))
	default:
		return widesOf(Recast[int64](values.Data))
	}
}

func widesOf[T int8 | int16 | int32 | int64](values []T) []Wide {
	wides := make([]Wide, len(values))
	for i, v := range values {
		wides[i] = WideOf(int64(v))
	}
	return wides
}

// Doubles returns the values of a flat array of floats.
func Doubles(a arrow.Array) []float64 {
	if a.DataType().ID() == arrow.FLOAT64 {
		return Fixed[float64](a)
	}
	doubles := make([]float64, a.Len())
	for i, v := range Fixed[float32](a) {
		doubles[i] = float64(v)
	}
	return doubles
}

// Canonical flattens an array, and gives all NaNs, and both zeros, the same bytes.
func Canonical(a arrow.Array) arrow.Array {
	switch a = Flatten(a); a.DataType().ID() {
	case arrow.FLOAT32:
		return canonicalFloats[float32](a)
	case arrow.FLOAT64:
		return canonicalFloats[float64](a)
	default:
		return a
	}
}

func canonicalFloats[T float32 | float64](a arrow.Array) arrow.Array {
	values := slices.Clone(Fixed[T](a))
	for i, v := range values {
		if values[i] = v + 0; math.IsNaN(float64(v)) {
			values[i] = T(math.NaN())
		}
	}
	return NewFixed(a.DataType(), values, ValidityOf(a))
}

// Present is ValidityOf for any array. It does not flatten a dictionary.
func Present(a arrow.Array) Validity {
	indexes, entries, ok := Entries(a)
	if !ok {
		return ValidityOf(a)
	}
	if entries.NullN() == 0 {
		return nil
	}
	valid, entryValid := NewValidity(len(indexes)), entries.Buffers()[0].Bytes()
	for i, entry := range indexes {
		valid[i>>3] |= entryValid[entry>>3] >> (entry & 7) & 1 << (i & 7)
	}
	return valid
}
