package parquet

import (
	"encoding/binary"

	"github.com/parquet-go/bitpack"
	"github.com/parquet-go/parquet-go/encoding/delta"

	"dredge/internal/fault"
	"dredge/lakefmt/column"
)

// The library's decoders for these encodings trust the counts and lengths in
// the page, partly in assembly. These check them.

var errDeltas = fault.Corrupt.New("delta-encoded values are malformed")

const maxMiniblock = 1 << 16

func decodeDeltaInts[T int32 | int64](into *column.Packed, src []byte, n int) error {
	values, _, err := readDeltas[T](src, n)
	into.Data = column.Recast[byte](values)
	return err
}

// readDeltas decodes DELTA_BINARY_PACKED: a header, then blocks that each hold
// a least delta, a bit width for each miniblock, and the miniblocks.
func readDeltas[T int32 | int64](src []byte, n int) (values []T, rest []byte, err error) {
	varint := func() uint64 {
		v, size := binary.Uvarint(src)
		if size <= 0 {
			err = errDeltas
			return 0
		}
		src = src[size:]
		return v
	}
	zigzag := func() T { v := varint(); return T(v>>1) ^ -T(v&1) }

	block, miniblocks, total, last := varint(), varint(), varint(), zigzag()
	if err != nil || miniblocks == 0 || block/miniblocks == 0 || block/miniblocks%8 != 0 || block > maxMiniblock || total != uint64(n) {
		return nil, nil, errDeltas
	}
	size := int(block / miniblocks)
	values = append(make([]T, 0, n+size), last)
	var padded []byte
	for len(values) < n {
		least := zigzag()
		if err != nil || uint64(len(src)) < miniblocks {
			return nil, nil, errDeltas
		}
		widths := src[:miniblocks]
		src = src[miniblocks:]
		for m := 0; m < len(widths) && len(values) < n; m++ {
			width := int(widths[m])
			if width > 8*binary.Size(last) || len(src) < (min(size, n-len(values))*width+7)/8 {
				return nil, nil, errDeltas
			}
			deltas := values[len(values) : len(values)+size]
			padded = column.Sized(padded, size*width/8+bitpack.PaddingInt64)
			src = src[copy(padded[:size*width/8], src):]
			if width > 0 {
				bitpack.Unpack(deltas, padded, uint(width))
			}
			for i, d := range deltas {
				last += least + d
				deltas[i] = last
			}
			values = values[:len(values)+size]
		}
	}
	return values[:n], src, nil
}

// decodeDeltaBytes reads DELTA_LENGTH_BYTE_ARRAY or, with prefixes, the
// DELTA_BYTE_ARRAY in which each value starts with a part of the one before.
func decodeDeltaBytes(into *column.Packed, src []byte, n int, prefixed bool) (err error) {
	prefixes := make([]int32, n)
	if prefixed {
		if prefixes, src, err = readDeltas[int32](src, n); err != nil {
			return err
		}
	}
	lengths, src, err := readDeltas[int32](src, n)
	if err != nil {
		return err
	}
	var value []byte
	for i, length := range lengths {
		if uint(prefixes[i]) > uint(len(value)) || uint(length) > uint(len(src)) {
			return errDeltas
		}
		value, src = append(value[:prefixes[i]], src[:length]...), src[length:]
		if into.Width > 0 && len(value) != into.Width {
			return errDeltas
		}
		if into.Append(value); len(into.Data) > maxPageBytes {
			return fault.Limit.New("a page decodes to more than %d bytes", maxPageBytes)
		}
	}
	return nil
}

func appendDeltaBytes(dst []byte, values *column.Packed, prefixed bool) ([]byte, error) {
	prefixes, lengths := make([]int32, values.Len()), make([]int32, values.Len())
	var previous, suffixes []byte
	for i := range lengths {
		value, shared := values.At(i), 0
		for prefixed && shared < min(len(value), len(previous)) && value[shared] == previous[shared] {
			shared++
		}
		prefixes[i], lengths[i] = int32(shared), int32(len(value)-shared)
		previous, suffixes = value, append(suffixes, value[shared:]...)
	}
	streams := [][]int32{lengths}
	if prefixed {
		streams = [][]int32{prefixes, lengths}
	}
	for _, stream := range streams {
		encoded, err := new(delta.BinaryPackedEncoding).EncodeInt32(nil, stream)
		if err != nil {
			return nil, err
		}
		dst = append(dst, encoded...)
	}
	return append(dst, suffixes...), nil
}
