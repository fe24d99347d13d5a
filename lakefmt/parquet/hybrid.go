package parquet

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/parquet-go/bitpack"

	"dredge/internal/fault"
	"dredge/lakefmt/column"
)

// Levels, dictionary indexes and some booleans use Parquet's hybrid of
// run-length encoding and bit-packing. Each run starts with a varint: count<<1
// before one repeated value, or groups<<1|1 before groups of eight packed values.

var errRuns = fault.Corrupt.New("run-length data ends early")

// slack is the room that decoders need past the end of their output, because
// they write whole groups of eight.
const slack = 8

// nextRun splits off a run, cut to at most want values. A packed run's body
// may be shorter than its groups: some writers drop the final padding.
func nextRun(src []byte, width, want int) (count int, packed bool, body, rest []byte, err error) {
	head, n := binary.Uvarint(src)
	if n <= 0 || head > 1<<33 {
		return 0, false, nil, nil, errRuns
	}
	src, count, packed = src[n:], int(head>>1), head&1 == 1
	size, need := (width+7)/8, (width+7)/8
	if packed {
		size, count = count*width, count*8
		need = (min(count, want)*width + 7) / 8
	}
	if need > len(src) {
		return 0, false, nil, nil, errRuns
	}
	size = min(size, len(src))
	return min(count, want), packed, src[:size], src[size:], nil
}

// decodeLevels reads n levels of at most eight bits.
func decodeLevels(dst []uint8, src []byte, width, n int) ([]uint8, error) {
	dst = column.Sized(dst, n+slack)
	for at := 0; at < n; {
		count, packed, body, rest, err := nextRun(src, width, n-at)
		if err != nil {
			return nil, err
		}
		switch to := dst[at:]; {
		case !packed:
			word := uint64(body[0]) * 0x0101010101010101
			for i := 0; i < count; i += 8 {
				binary.LittleEndian.PutUint64(to[i:], word)
			}
		case width == 1:
			for i, b := range body[:(count+7)/8] {
				binary.LittleEndian.PutUint64(to[8*i:], spreadBits[b])
			}
		default:
			for i := 0; i < count; i += 8 {
				var group [8]byte
				body = body[copy(group[:width], body):]
				word := binary.LittleEndian.Uint64(group[:])
				for j := range 8 {
					to[i+j] = uint8(word>>(j*width)) & (1<<width - 1)
				}
			}
		}
		at, src = at+count, rest
	}
	return dst[:n], nil
}

// spreadBits turns each bit of a byte into a byte of its own.
var spreadBits = func() (table [256]uint64) {
	for b := range table {
		for i := range 8 {
			table[b] |= uint64(b>>i&1) << (8 * i)
		}
	}
	return table
}()

// gatherBits is the inverse of spreadBits.
func gatherBits(word uint64) byte { return byte(word * 0x0102040810204080 >> 56) }

// decodeIndexes reads n values of at most 32 bits.
func decodeIndexes(dst []int32, src []byte, width, n int) ([]int32, error) {
	dst = column.Sized(dst, n+slack)
	for at := 0; at < n; {
		count, packed, body, rest, err := nextRun(src, width, n-at)
		if err != nil {
			return nil, err
		}
		if packed && width > 0 {
			// The unpacker reads a little past its input.
			groups := (count + 7) / 8
			if need := groups*width + bitpack.PaddingInt32; cap(body) < need {
				body = append(make([]byte, 0, need), body...)
			}
			bitpack.Unpack(dst[at:at+8*groups], body, uint(width))
		} else {
			var word [4]byte
			copy(word[:], body)
			value := int32(binary.LittleEndian.Uint32(word[:]))
			for i := range dst[at : at+count] {
				dst[at+i] = value
			}
		}
		at, src = at+count, rest
	}
	return dst[:n], nil
}

// appendHybrid encodes values, finding runs among whole groups of eight. A run
// is used only where it is shorter than packing the same values.
func appendHybrid[T uint8 | int32](dst []byte, values []T, width int, pack func(dst []byte, values []T, width int)) []byte {
	appendPacked := func(values []T) {
		if groups := (len(values) + 7) / 8; groups > 0 {
			dst = binary.AppendUvarint(dst, uint64(groups)<<1|1)
			at := len(dst)
			dst = slices.Grow(dst, groups*width+bitpack.PaddingInt32)[:at+groups*width]
			whole := len(values) &^ 7
			pack(dst[at:], values[:whole], width)
			if whole < len(values) {
				var last [8]T
				copy(last[:], values[whole:])
				pack(dst[len(dst)-width:], last[:], width)
			}
		}
	}
	valueBytes, pending := (width+7)/8, 0
	for at := 0; at+8 <= len(values); {
		first := values[at]
		if first != values[at+7] || first != values[at+3] {
			at += 8
			continue
		}
		end, run := at, [8]T{first, first, first, first, first, first, first, first}
		for end+8 <= len(values) && [8]T(values[end:]) == run {
			end += 8
		}
		if (end-at)/8*width > valueBytes+3 {
			appendPacked(values[pending:at])
			dst = binary.AppendUvarint(dst, uint64(end-at)<<1)
			dst = binary.LittleEndian.AppendUint32(dst, uint32(first))[:len(dst)+valueBytes]
			pending = end
		}
		at = max(end, at+8)
	}
	appendPacked(values[pending:])
	return dst
}

func appendLevels(dst, levels []uint8, maxLevel uint8) []byte {
	return appendHybrid(dst, levels, bits.Len8(maxLevel), packLevels)
}

func packLevels(dst, levels []uint8, width int) {
	for g := range len(levels) / 8 {
		word := binary.LittleEndian.Uint64(levels[8*g:])
		if width == 1 {
			dst[g] = gatherBits(word)
			continue
		}
		// Close the gaps between neighbours, then between pairs, then halves.
		word = word&0x00FF00FF00FF00FF | word&0xFF00FF00FF00FF00>>(8-width)
		word = word&0x0000FFFF0000FFFF | word&0xFFFF0000FFFF0000>>(16-2*width)
		word = word&0x00000000FFFFFFFF | word&0xFFFFFFFF00000000>>(32-4*width)
		binary.LittleEndian.PutUint64(dst[g*width:g*width+8], word)
	}
}

// appendIndexes encodes the values of a page that uses a dictionary of the given size.
func appendIndexes(dst []byte, indexes []int32, entries int) []byte {
	width := max(1, bits.Len(uint(max(entries, 1)-1)))
	return appendHybrid(append(dst, byte(width)), indexes, width, func(dst []byte, values []int32, width int) {
		if len(values) > 0 {
			bitpack.Pack(dst, values, uint(width))
		}
	})
}
