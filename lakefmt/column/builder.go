package column

import (
	"encoding/binary"
	"math"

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
	valid    Validity // nil until the first NULL
	values   Packed   // of a flat type
	offsets  []int32  // of an array or map
	children []*Builder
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
	if b.children == nil {
		return b.values.Array(b.t, b.valid)
	}
	children := make([]arrow.Array, len(b.children))
	for i, child := range b.children {
		children[i] = child.Array()
	}
	if b.offsets == nil {
		return NewStruct(b.t, b.n, b.valid, children)
	}
	return NewList(b.t, b.offsets, b.valid, children)
}

// Reset empties the builder and keeps its memory, which ends the life of the array that it last returned.
func (b *Builder) Reset() {
	b.n, b.valid, b.offsets = 0, b.valid[:0], b.offsets[:min(1, len(b.offsets))]
	b.values.Reset(b.values.Width)
	for _, child := range b.children {
		child.Reset()
	}
}

// grow adds n rows that are not NULL.
func (b *Builder) grow(n int) {
	if b.valid != nil && n == 1 {
		if b.n%8 == 0 {
			b.valid = append(b.valid, 0)
		}
		b.valid.Set(b.n)
	} else if b.valid != nil {
		b.valid = append(b.valid, make([]byte, (b.n+n+7)/8-len(b.valid))...)
		bitutil.SetBitsTo(b.valid, int64(b.n), int64(n), true)
	}
	b.n += n
}

func (b *Builder) setNull(row int) {
	if b.valid == nil {
		b.valid = NewValidity(b.n)
		bitutil.SetBitsTo(b.valid, 0, int64(b.n), true)
	}
	bitutil.ClearBit(b.valid, row)
}

// AppendRows copies the chosen rows of an array. A negative row adds a NULL.
func (b *Builder) AppendRows(a arrow.Array, rows []int32) {
	if d, ok := a.(*array.Dictionary); ok {
		a, rows = d.Dictionary(), indexesOf(d, rows)
	}
	first, valid := b.n, ValidityOf(a)
	b.grow(len(rows))
	for i, row := range rows {
		if row < 0 || !valid.Valid(int(row)) {
			b.setNull(first + i)
		}
	}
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
	b.grow(1)
	b.values.Append(text)
}

// AppendInt adds one integer, date or timestamp.
func (b *Builder) AppendInt(v int64) {
	b.grow(1)
	b.appendWord(uint64(v))
}

// appendWord adds the low bytes of a little-endian word.
func (b *Builder) appendWord(word uint64) {
	end := len(b.values.Data) + min(8, b.values.Width)
	b.values.Data = binary.LittleEndian.AppendUint64(b.values.Data, word)[:end]
}

// Append adds one value, in the form that the package comment gives.
func (b *Builder) Append(value any) {
	b.grow(1)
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
