package column

import (
	"encoding/binary"

	"github.com/apache/arrow-go/v18/arrow"
)

// A tuple packs several values into one byte string that equals another only
// if all its parts do. Each part follows its length plus one; a lone zero is NULL.

// AppendPart adds a value to a tuple.
func AppendPart(tuple, value []byte) []byte {
	return append(binary.AppendUvarint(tuple, uint64(len(value))+1), value...)
}

// AppendNullPart adds a NULL to a tuple.
func AppendNullPart(tuple []byte) []byte { return append(tuple, 0) }

// Tuples packs n rows of some flat columns.
func Tuples(columns []arrow.Array, n int) Packed {
	values, valid := make([]Packed, len(columns)), make([]Validity, len(columns))
	size := 0
	for c, a := range columns {
		a = Flatten(a)
		values[c], valid[c] = PackedOf(a), ValidityOf(a)
		size += len(values[c].Data) + n
	}
	tuples := Packed{Data: make([]byte, 0, size), Offsets: make([]int32, n+1)}
	for i := range n {
		for c := range values {
			if valid[c].Valid(i) {
				tuples.Data = AppendPart(tuples.Data, values[c].At(i))
			} else {
				tuples.Data = AppendNullPart(tuples.Data)
			}
		}
		tuples.Offsets[i+1] = int32(len(tuples.Data))
	}
	return tuples
}

// CutPart splits off a tuple's first value, which is nil if it is NULL.
func CutPart(tuple []byte) (value, rest []byte) {
	length, n := binary.Uvarint(tuple)
	if length == 0 {
		return nil, tuple[n:]
	}
	return tuple[n : n+int(length)-1], tuple[n+int(length)-1:]
}
