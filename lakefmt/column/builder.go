package column

import (
	"encoding/binary"
	"math"
	"math/bits"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
)

// A Builder copies rows of other arrays, or single values, into a new array
// of any type. What it builds is never a dictionary.
type Builder struct {
	t        arrow.DataType
	n        int
	valid    Validity // up to the last NULL
	values   Packed   // of a flat type
	offsets  []int32  // of an array or map
	children []*Builder
	indexes  []int32 // scratch
}

// NewBuilder returns an empty builder.
func NewBuilder(t arrow.DataType) *Builder {
	if d, ok := t.(*arrow.DictionaryType); ok {
		t = d.ValueType
	}
	b := &Builder{t: t}
	switch t := t.(type) {
	case *arrow.MapType:
		b.offsets, b.children = []int32{0}, []*Builder{NewBuilder(t.KeyType()), NewBuilder(t.ItemType())}
	case *arrow.ListType:
		b.offsets, b.children = []int32{0}, []*Builder{NewBuilder(t.Elem())}
	case *arrow.StructType:
		b.children = make([]*Builder, t.NumFields())
		for i, f := range t.Fields() {
			b.children[i] = NewBuilder(f.Type)
		}
	case *arrow.NullType:
		b.values.Width = 1
	case arrow.FixedWidthDataType:
		b.values.Width = t.Bytes()
	}
	return b
}

// Len is the number of rows so far.
func (b *Builder) Len() int { return b.n }

// Size is the memory that the rows take, in bytes.
func (b *Builder) Size() int {
	size := b.values.Size() + len(b.valid) + 4*len(b.offsets)
	for _, child := range b.children {
		size += child.Size()
	}
	return size
}

// Buffers lists the values of the builder's flat parts.
func (b *Builder) Buffers() []*Packed {
	buffers := []*Packed{&b.values}
	for _, child := range b.children {
		buffers = append(buffers, child.Buffers()...)
	}
	return buffers
}

// Array returns the rows so far. Nothing may be added before a Reset.
func (b *Builder) Array() arrow.Array {
	var valid Validity
	if len(b.valid) > 0 {
		b.validUpTo(b.n)
		valid = b.valid
	}
	if b.children == nil {
		return b.values.Array(b.t, valid)
	}
	children := make([]arrow.Array, len(b.children))
	for i, child := range b.children {
		children[i] = child.Array()
	}
	if b.offsets == nil {
		return NewStruct(b.t, b.n, valid, children)
	}
	return NewList(b.t, b.offsets, valid, children)
}

// Reset empties the builder and keeps its memory, which ends the life of the array that it last returned.
func (b *Builder) Reset() {
	b.n, b.valid, b.offsets = 0, b.valid[:0], b.offsets[:min(1, len(b.offsets))]
	b.values.Reset(b.values.Width)
	for _, child := range b.children {
		child.Reset()
	}
}

// validUpTo extends the bitmap to n rows. Rows past its end are not NULL.
func (b *Builder) validUpTo(n int) {
	for 8*len(b.valid) < n {
		b.valid = append(b.valid, 0xFF)
	}
}

func (b *Builder) setNull(row int) {
	b.validUpTo(row + 1)
	b.valid[row>>3] &^= 1 << (row & 7)
}

// AppendRows copies the chosen rows of an array. A negative row adds a NULL.
func (b *Builder) AppendRows(a arrow.Array, rows []int32) {
	if d, ok := a.(*array.Dictionary); ok {
		b.indexes = indexesOf(b.indexes, d, rows)
		a, rows = d.Dictionary(), b.indexes
	}
	b.appendValidity(ValidityOf(a), rows)
	if a.DataType().ID() == arrow.NULL && b.t.ID() != arrow.NULL {
		b.appendBlanks(len(rows))
		return
	}
	if b.children == nil {
		values := PackedOf(a)
		b.values.AppendRows(&values, rows)
		return
	}
	if b.offsets != nil {
		rows = b.appendOffsets(Offsets(a), rows)
	}
	for i, child := range Children(a) {
		b.children[i].AppendRows(child, rows)
	}
}

// AppendRange copies rows lo to hi of an array.
func (b *Builder) AppendRange(a arrow.Array, lo, hi int) {
	if b.children != nil || a.DataType().ID() != b.t.ID() {
		b.AppendRows(a, All(hi)[lo:])
		return
	}
	if valid := ValidityOf(a); valid != nil {
		b.validUpTo(b.n + hi - lo)
		bitutil.CopyBitmap(valid, lo, hi-lo, b.valid, b.n)
	}
	values := PackedOf(a)
	b.values.AppendRange(&values, lo, hi)
	b.n += hi - lo
}

func (b *Builder) appendValidity(valid Validity, rows []int32) {
	first, signs := b.n, int32(0)
	b.n += len(rows)
	for _, row := range rows {
		signs |= row
	}
	for at := 0; at < len(rows) && (valid != nil || signs < 0); at += 64 {
		// A branch on each row would be mispredicted at every NULL.
		var nulls uint64
		for i, row := range rows[at:min(at+64, len(rows))] {
			null := uint64(uint32(row) >> 31)
			if row >= 0 && valid != nil {
				null = uint64(^valid[row>>3] >> (row & 7) & 1)
			}
			nulls |= null << (i & 63)
		}
		for ; nulls != 0; nulls &= nulls - 1 {
			b.setNull(first + at + bits.TrailingZeros64(nulls))
		}
	}
}

// appendOffsets extends the offsets by the chosen lists and returns their elements' rows.
func (b *Builder) appendOffsets(offsets, rows []int32) []int32 {
	var elements []int32
	base := b.offsets[len(b.offsets)-1]
	for _, row := range rows {
		if row >= 0 {
			for e := offsets[row]; e < offsets[row+1]; e++ {
				elements = append(elements, e)
			}
		}
		b.offsets = append(b.offsets, base+int32(len(elements)))
	}
	return elements
}

// appendBlanks adds the placeholders that stand under n NULLs.
func (b *Builder) appendBlanks(n int) {
	var zeros [16]byte
	for range n {
		switch {
		case b.offsets != nil:
			b.offsets = append(b.offsets, b.offsets[len(b.offsets)-1])
		case b.children != nil:
			for _, child := range b.children {
				child.Append(nil)
			}
		default:
			b.values.Append(zeros[:b.values.Width])
		}
	}
}

// AppendText adds one string or binary.
func (b *Builder) AppendText(text []byte) {
	b.n++
	b.values.Append(text)
}

// AppendInt adds one integer, date or timestamp.
func (b *Builder) AppendInt(v int64) {
	b.n++
	b.appendWord(uint64(v))
}

// appendWord adds the low bytes of a little-endian word.
func (b *Builder) appendWord(word uint64) {
	end := len(b.values.Data) + min(8, b.values.Width)
	b.values.Data = binary.LittleEndian.AppendUint64(b.values.Data, word)[:end]
}

// Append adds one value, in the form that the package comment gives.
func (b *Builder) Append(value any) {
	b.n++
	switch v := value.(type) {
	case nil:
		b.setNull(b.n - 1)
		b.appendBlanks(1)
	case bool:
		b.values.Data = append(b.values.Data, Bit(v))
	case int64:
		b.appendWord(uint64(v))
	case float64:
		if b.values.Width == 4 {
			b.appendWord(uint64(math.Float32bits(float32(v))))
		} else {
			b.appendWord(math.Float64bits(v))
		}
	case decimal128.Num:
		b.appendWord(v.LowBits())
		b.appendWord(uint64(v.HighBits()))
	case string:
		b.values.Append([]byte(v))
	case []any:
		for i, item := range v {
			b.children[i%len(b.children)].Append(item)
		}
		if b.offsets != nil {
			b.offsets = append(b.offsets, int32(b.children[0].n))
		}
	default:
		panic(v)
	}
}

// Bit is 1 for true and 0 for false, without a branch.
func Bit(b bool) uint8 {
	if b {
		return 1
	}
	return 0
}
