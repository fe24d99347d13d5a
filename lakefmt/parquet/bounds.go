package parquet

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math"
	"math/big"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"dredge/lakefmt/column"
)

// An order is how a leaf's values sort.
type order uint8

const (
	unordered order = iota
	signedInts
	unsignedInts
	floats
	unsignedBytes
	signedBytes // big-endian two's complement, as decimals are
	julianTimes // INT96; Parquet defines no statistics for it
)

func orderOf(n *node) order {
	switch a := n.annotation().(type) {
	case *format.IntType:
		if !a.IsSigned && (n.Type.V == format.Int32 || n.Type.V == format.Int64) {
			return unsignedInts
		}
	case *format.DecimalType:
		if n.Type.V == format.ByteArray || n.Type.V == format.FixedLenByteArray {
			return signedBytes
		}
	case *format.Float16Type, *format.GeometryType, *format.GeographyType, *format.BsonType:
		return unordered
	}
	switch n.Type.V {
	case format.Int32, format.Int64:
		return signedInts
	case format.Float, format.Double:
		return floats
	case format.Int96:
		return julianTimes
	default:
		return unsignedBytes
	}
}

// stored reports whether files hold statistics in this order.
func (o order) stored() bool { return o != unordered && o != julianTimes }

func word(value []byte) uint64 {
	if len(value) == 4 {
		return uint64(int32(binary.LittleEndian.Uint32(value)))
	}
	return binary.LittleEndian.Uint64(value)
}

func floatOf(value []byte) float64 {
	if len(value) == 4 {
		return float64(math.Float32frombits(uint32(word(value))))
	}
	return math.Float64frombits(word(value))
}

func signedOf(value []byte) *big.Int {
	n := new(big.Int).SetBytes(value)
	if len(value) > 0 && value[0] >= 0x80 {
		n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(value))))
	}
	return n
}

func (o order) compare(a, b []byte) int {
	switch o {
	case signedInts:
		return cmp.Compare(int64(word(a)), int64(word(b)))
	case unsignedInts:
		return cmp.Compare(word(a), word(b))
	case floats:
		return cmp.Compare(floatOf(a), floatOf(b))
	case julianTimes:
		return cmp.Compare(int96Micros(a), int96Micros(b))
	case signedBytes:
		if len(a) != len(b) || len(a) == 0 {
			return signedOf(a).Cmp(signedOf(b))
		}
		return cmp.Or(cmp.Compare(int8(a[0]), int8(b[0])), bytes.Compare(a, b))
	default:
		return bytes.Compare(a, b)
	}
}

// bounds enclose some values of a leaf, NaN aside. The zero bounds enclose none.
type bounds struct {
	min, max []byte
	// cut says that a bound may be a shortened value rather than a value.
	cut bool
	// nan says that a NaN was seen. Stored statistics never tell.
	nan bool
}

func (b *bounds) empty() bool { return b.min == nil }

func (b *bounds) add(o order, value []byte) {
	if o == floats && math.IsNaN(floatOf(value)) {
		b.nan = true
		return
	}
	if b.min == nil || o.compare(value, b.min) < 0 {
		b.min = append([]byte{}, value...)
	}
	if b.max == nil || o.compare(value, b.max) > 0 {
		b.max = append([]byte{}, value...)
	}
}

func (b *bounds) merge(o order, other bounds) {
	if !other.empty() {
		b.add(o, other.min)
		b.add(o, other.max)
	}
	b.cut, b.nan = b.cut || other.cut, b.nan || other.nan
}

func (b *bounds) addAll(o order, values *column.Packed) {
	if values.Len() == 0 || o == unordered {
		return
	}
	switch wide := values.Width == 8; {
	case o == signedInts && wide:
		addNumbers[int64](b, o, values)
	case o == signedInts:
		addNumbers[int32](b, o, values)
	case o == floats && wide:
		addNumbers[float64](b, o, values)
	case o == floats:
		addNumbers[float32](b, o, values)
	case o == unsignedBytes:
		b.addStrings(values)
	default:
		lo, hi := values.At(0), values.At(0)
		for i := range values.Len() {
			if v := values.At(i); o.compare(v, lo) < 0 {
				lo = v
			} else if o.compare(v, hi) > 0 {
				hi = v
			}
		}
		b.merge(o, bounds{min: lo, max: hi})
	}
}

func addNumbers[T int32 | int64 | float32 | float64](b *bounds, o order, values *column.Packed) {
	numbers := column.Recast[T](values.Data)
	for len(numbers) > 1 && math.IsNaN(float64(numbers[0])) {
		numbers, b.nan = numbers[1:], true
	}
	lo, hi := numbers[0], numbers[0]
	for _, v := range numbers {
		switch {
		case v >= lo && v <= hi:
		case v < lo:
			lo = v
		case v > hi:
			hi = v
		default:
			b.nan = true
		}
	}
	b.add(o, column.Recast[byte]([]T{lo}))
	b.add(o, column.Recast[byte]([]T{hi}))
}

// addStrings settles most values by their first eight bytes.
func (b *bounds) addStrings(values *column.Packed) {
	head := func(v []byte) uint64 {
		if cap(v) >= 8 {
			return binary.BigEndian.Uint64(v[:8]) &^ (math.MaxUint64 >> (8 * min(len(v), 8)))
		}
		return binary.BigEndian.Uint64(append(append(make([]byte, 0, 16), v...), make([]byte, 8)...))
	}
	lo, hi := values.At(0), values.At(0)
	loHead, hiHead := head(lo), head(hi)
	for i := range values.Len() {
		v := values.At(i)
		if h := head(v); h <= loHead && bytes.Compare(v, lo) < 0 {
			lo, loHead = v, h
		} else if h >= hiHead && bytes.Compare(v, hi) > 0 {
			hi, hiHead = v, h
		}
	}
	b.add(unsignedBytes, lo)
	b.add(unsignedBytes, hi)
}

// mayShow reports whether either bound could be one of the dropped values, or
// a shortened form of one. If not, the bounds hold for the rest and tell
// nothing about what went.
func (b *bounds) mayShow(o order, dropped bounds) bool {
	switch {
	case dropped.empty():
		return false
	case b.empty() || o.compare(dropped.min, b.min) <= 0 || o.compare(dropped.max, b.max) >= 0:
		return true
	case o != unsignedBytes || !b.cut:
		return false
	}
	// A shortened maximum differs from its value in the last character.
	stem := b.max[:max(0, len(b.max)-4)]
	return bytes.HasPrefix(dropped.min, b.min) || bytes.Compare(dropped.max, stem) >= 0
}

// storedBounds vets a pair of bounds from a file.
func storedBounds(leaf *node, lo, hi []byte) (bounds, bool) {
	o := leaf.order
	switch {
	case lo == nil || hi == nil || !o.stored():
	case leaf.width > 0 && (len(lo) != leaf.width || len(hi) != leaf.width):
	case o == floats && (math.IsNaN(floatOf(lo)) || math.IsNaN(floatOf(hi))):
	case o.compare(lo, hi) <= 0:
		return bounds{min: lo, max: hi, cut: leaf.width == 0 || leaf.Type.V == format.FixedLenByteArray}, true
	}
	return bounds{}, false
}

// sortsByType reports whether the file says that its bounds follow the leaf's order.
func (f *File) sortsByType(leaf *node) bool {
	return len(f.footer.ColumnOrders) == len(f.leaves) && f.footer.ColumnOrders[leaf.index].TypeDefined != nil
}

// chunkBounds returns the bounds in the footer, if they can be trusted.
func (f *File) chunkBounds(group int, leaf *node) (bounds, bool) {
	meta := &f.footer.RowGroups[group].Columns[leaf.index].Meta
	s := &meta.Statistics
	if s.NullCount.Valid && s.NullCount.V == meta.NumValues && s.Min == nil && s.SignedMin == nil {
		return bounds{}, true
	}
	if f.sortsByType(leaf) && s.Min != nil {
		b, ok := storedBounds(leaf, s.Min, s.Max)
		b.cut = b.cut && (!s.MinExact.V || !s.MaxExact.V)
		return b, ok
	}
	// Old writers compared everything as signed, bytes included.
	if leaf.order == signedInts || leaf.order == floats || leaf.Type.V == format.Boolean {
		return storedBounds(leaf, s.SignedMin, s.SignedMax)
	}
	return bounds{}, false
}

// maxBoundBytes is where strings are cut in the statistics that we write.
const maxBoundBytes = 64

// forStorage shortens long strings and gives zeros the signs that Parquet asks for.
func (b bounds) forStorage(leaf *node) bounds {
	switch {
	case b.empty():
	case leaf.order == unsignedBytes && leaf.width == 0 && max(len(b.min), len(b.max)) > maxBoundBytes:
		b.min = append([]byte{}, column.TruncateDown(string(b.min), maxBoundBytes)...)
		b.max, b.cut = append([]byte{}, column.TruncateUp(string(b.max), maxBoundBytes)...), true
	case leaf.order == floats:
		if floatOf(b.min) == 0 {
			b.min = append(make([]byte, leaf.width-1), 0x80)
		}
		if floatOf(b.max) == 0 {
			b.max = make([]byte, leaf.width)
		}
	}
	return b
}

// statistics spells the bounds for a footer. Beside a NaN it gives none: Spark would
// skip the chunk when it seeks what is greater, which to it a NaN is.
func (b bounds) statistics(leaf *node, nulls thrift.Null[int64], sawEveryNaN bool) statistics {
	s := statistics{NullCount: nulls}
	if leaf.order == floats && sawEveryNaN && !b.nan {
		s.NaNCount.Set(0)
	}
	if b.empty() || b.nan || !leaf.order.stored() {
		return s
	}
	b = b.forStorage(leaf)
	s.Min, s.Max = b.min, b.max
	if leaf.order == unsignedBytes && !b.cut {
		s.MinExact, s.MaxExact = thrift.New(true), thrift.New(true)
	}
	return s
}
