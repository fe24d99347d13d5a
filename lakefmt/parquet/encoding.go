package parquet

import (
	"encoding/binary"
	"slices"

	"github.com/parquet-go/parquet-go/encoding/delta"
	"github.com/parquet-go/parquet-go/format"

	"dredge/internal/fault"
	"dredge/lakefmt/column"
)

var errValues = fault.Corrupt.New("a page holds fewer values than its levels call for")

func isDictionary(e format.Encoding) bool {
	return e == format.RLEDictionary || e == format.PlainDictionary //nolint:staticcheck // old files use it
}

// decodeValues reads n values of a leaf. The result aliases src or scratch.
func decodeValues(scratch *column.Packed, leaf *node, encoding format.Encoding, src []byte, n int) (_ column.Packed, err error) {
	scratch.Reset(leaf.width)
	switch physical := leaf.Type.V; {
	case n == 0:
	case physical == format.Boolean && (encoding == format.Plain || encoding == format.RLE):
		scratch.Data, err = decodeBooleans(scratch.Data, encoding, src, n)
	case encoding == format.Plain && leaf.width == 0:
		err = decodeByteArrays(scratch, src, n)
	case encoding == format.Plain, encoding == format.ByteStreamSplit && leaf.width > 0:
		if len(src)/leaf.width < n {
			return column.Packed{}, errValues
		}
		if src = src[:n*leaf.width]; encoding == format.Plain {
			return column.Packed{Width: leaf.width, Data: src}, nil
		}
		scratch.Data = appendTransposed(scratch.Data, src, leaf.width)
	case encoding == format.DeltaBinaryPacked && physical == format.Int32:
		err = decodeDeltaInts[int32](scratch, src, n)
	case encoding == format.DeltaBinaryPacked && physical == format.Int64:
		err = decodeDeltaInts[int64](scratch, src, n)
	case encoding == format.DeltaLengthByteArray && leaf.width == 0, encoding == format.DeltaByteArray:
		err = decodeDeltaBytes(scratch, src, n, encoding == format.DeltaByteArray)
	default:
		err = fault.Unsupported.New("encoding %s (%d) of %s is not supported", encoding, int(encoding), physical)
	}
	return *scratch, err
}

// appendValues is the inverse of decodeValues.
func appendValues(dst []byte, leaf *node, encoding format.Encoding, values *column.Packed) (_ []byte, err error) {
	var encoded []byte
	switch physical := leaf.Type.V; {
	case physical == format.Boolean && encoding == format.RLE:
		return appendPrefixed(dst, values.Data, 1), nil
	case physical == format.Boolean:
		padded := append(slices.Clip(values.Data), make([]byte, -len(values.Data)&7)...)
		encoded = make([]byte, len(padded)/8)
		packLevels(encoded, padded, 1)
	case encoding == format.Plain && leaf.width == 0:
		return appendByteArrays(dst, values), nil
	case encoding == format.Plain:
		encoded = values.Data
	case encoding == format.ByteStreamSplit:
		return appendTransposed(dst, values.Data, values.Len()), nil
	case encoding == format.DeltaBinaryPacked && physical == format.Int32:
		encoded, err = new(delta.BinaryPackedEncoding).EncodeInt32(nil, column.Recast[int32](values.Data))
	case encoding == format.DeltaBinaryPacked:
		encoded, err = new(delta.BinaryPackedEncoding).EncodeInt64(nil, column.Recast[int64](values.Data))
	default:
		return appendDeltaBytes(dst, values, encoding == format.DeltaByteArray)
	}
	return append(dst, encoded...), err
}

func decodeBooleans(dst []byte, encoding format.Encoding, src []byte, n int) ([]byte, error) {
	if encoding == format.RLE {
		runs, _, err := cutPrefixed(src)
		if err != nil {
			return nil, err
		}
		if dst, err = decodeLevels(dst, runs, 1, n); err == nil && slices.Max(dst) > 1 {
			err = fault.Corrupt.New("a boolean is neither true nor false")
		}
		return dst, err
	}
	if len(src) < (n+7)/8 {
		return nil, errValues
	}
	for _, b := range src[:(n+7)/8] {
		dst = binary.LittleEndian.AppendUint64(dst, spreadBits[b])
	}
	return dst[:n], nil
}

// cutPrefixed splits off bytes that follow their own 32-bit length.
func cutPrefixed(src []byte) (body, rest []byte, err error) {
	if len(src) < 4 || int(binary.LittleEndian.Uint32(src)) > len(src)-4 {
		return nil, nil, errValues
	}
	end := 4 + int(binary.LittleEndian.Uint32(src))
	return src[4:end], src[end:], nil
}

// appendPrefixed encodes levels after their length in bytes.
func appendPrefixed(dst, levels []uint8, maxLevel uint8) []byte {
	at := len(dst)
	dst = appendLevels(append(dst, 0, 0, 0, 0), levels, maxLevel)
	binary.LittleEndian.PutUint32(dst[at:], uint32(len(dst)-at-4))
	return dst
}

// A value of up to shortValue bytes moves as one block of that size, which
// the next value overwrites. That beats a call to copy.
const shortValue = 32

func decodeByteArrays(into *column.Packed, src []byte, n int) error {
	if len(src)/4 < n {
		return errValues
	}
	data, offsets := column.Sized(into.Data, len(src)+shortValue), column.Sized(into.Offsets, n+1)
	from, to := 0, 0
	for i := range n {
		if from+4 > len(src) {
			return errValues
		}
		size := int(binary.LittleEndian.Uint32(src[from:]))
		from += 4
		switch {
		case size <= shortValue && from+shortValue <= len(src):
			*(*[shortValue]byte)(data[to:]) = [shortValue]byte(src[from:])
		case size <= len(src)-from:
			copy(data[to:], src[from:from+size])
		default:
			return errValues
		}
		offsets[i] = int32(to)
		from, to = from+size, to+size
	}
	offsets[n] = int32(to)
	into.Data, into.Offsets = data[:to], offsets
	return nil
}

func appendByteArrays(dst []byte, values *column.Packed) []byte {
	n, to := values.Len(), len(dst)
	dst = slices.Grow(dst, len(values.Data)+4*n+shortValue)
	dst = dst[:cap(dst)]
	for i := range n {
		lo, hi := int(values.Offsets[i]), int(values.Offsets[i+1])
		binary.LittleEndian.PutUint32(dst[to:], uint32(hi-lo))
		if hi-lo <= shortValue && lo+shortValue <= len(values.Data) {
			*(*[shortValue]byte)(dst[to+4:]) = [shortValue]byte(values.Data[lo:])
		} else {
			copy(dst[to+4:], values.Data[lo:hi])
		}
		to += 4 + hi - lo
	}
	return dst[:to]
}

// appendTransposed swaps the rows and columns of a matrix of bytes, which is
// all that BYTE_STREAM_SPLIT does, in either direction.
func appendTransposed(dst, src []byte, rows int) []byte {
	if len(src) == 0 {
		return dst
	}
	at, columns := len(dst), len(src)/rows
	dst = append(dst, src...)
	for r := range rows {
		for c, b := range src[r*columns : (r+1)*columns] {
			dst[at+c*rows+r] = b
		}
	}
	return dst
}
