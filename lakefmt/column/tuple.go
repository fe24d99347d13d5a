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

// Tuples packs n rows of some flat columns.
func Tuples(columns []arrow.Array, n int) Packed {
	values, valid := make([]Packed, len(columns)), make([]Validity, len(columns))
	size := 0
	for c, a := range columns {
		a = Flatten(a)
		values[c], valid[c] = PackedOf(a), ValidityOf(a)
		size += len(values[c].Data) + len(values[c].Data)/64 + n
	}
	const block = 16
	data, offsets, end := make([]byte, size+block), make([]int32, n+1), 0
	for i := range n {
		for c := range values {
			switch value := values[c].At(i); {
			case !valid[c].Valid(i):
				data[end], end = 0, end+1
			case len(value) <= block && cap(value) >= block: // the next part overwrites the excess
				data[end], *(*[block]byte)(data[end+1:]) = byte(len(value)+1), [block]byte(value[:block])
				end += 1 + len(value)
			default:
				end = len(AppendPart(data[:end], value))
			}
		}
		offsets[i+1] = int32(end)
	}
	return Packed{Data: data[:end], Offsets: offsets}
}

// CutPart splits off a tuple's first value, which is nil if it is NULL.
func CutPart(tuple []byte) (value, rest []byte) {
	length, n := binary.Uvarint(tuple)
	if length == 0 {
		return nil, tuple[n:]
	}
	return tuple[n : n+int(length)-1], tuple[n+int(length)-1:]
}
