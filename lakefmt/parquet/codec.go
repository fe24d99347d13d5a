package parquet

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"slices"
	"sync"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"
	pqbrotli "github.com/parquet-go/parquet-go/compress/brotli"
	pqgzip "github.com/parquet-go/parquet-go/compress/gzip"
	"github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"

	"dredge/internal/fault"
)

// A codec compresses pages. inflate must fill dst exactly and never more, so
// that a page cannot cost more memory than its header states.
type codec struct {
	deflate func(dst, src []byte) ([]byte, error) // appends to dst
	inflate func(dst, src []byte) error
}

var errLength = errors.New("its length differs from the header's")

func codecOf(id format.CompressionCodec) (codec, error) {
	switch id {
	case format.Uncompressed:
		return codec{deflate: func(dst, src []byte) ([]byte, error) { return append(dst, src...), nil }}, nil
	case format.Snappy:
		return codec{deflateSnappy, inflateSnappy}, nil
	case format.Zstd:
		return codec{deflateZstd, inflateZstd}, nil
	case format.Gzip:
		return codec{appending(gzipCodec.Encode), inflateGzip}, nil
	case format.Brotli:
		return codec{appending(brotliCodec.Encode), inflateBrotli}, nil
	case format.Lz4Raw:
		return codec{deflateLZ4, inflateLZ4}, nil
	case format.Lz4:
		return codec{deflateHadoopLZ4, inflateHadoopLZ4}, nil
	default:
		return codec{}, fault.Unsupported.New("compression codec %s is not supported", id)
	}
}

func filled(dst []byte, n int, err error) error {
	if err == nil && n != len(dst) {
		return errLength
	}
	return err
}

func deflateSnappy(dst, src []byte) ([]byte, error) {
	dst = slices.Grow(dst, s2.MaxEncodedLen(len(src)))
	return dst[:len(dst)+len(s2.EncodeSnappy(dst[len(dst):cap(dst)], src))], nil
}

func inflateSnappy(dst, src []byte) error {
	n, err := s2.DecodedLen(src)
	if err = filled(dst, n, err); err == nil {
		_, err = s2.Decode(dst, src)
	}
	return err
}

// The options are constant, so the constructors cannot fail.
var (
	zstdEncoder = sync.OnceValue(func() *zstd.Encoder {
		e, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderCRC(false),
			zstd.WithAllLitEntropyCompression(true), zstd.WithZeroFrames(true))
		return e
	})
	zstdDecoder = sync.OnceValue(func() *zstd.Decoder {
		d, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(0), zstd.WithDecodeAllCapLimit(true))
		return d
	})
	gzipCodec   = pqgzip.Codec{Level: pqgzip.DefaultCompression}
	brotliCodec = pqbrotli.Codec{Quality: 5}
)

func deflateZstd(dst, src []byte) ([]byte, error) { return zstdEncoder().EncodeAll(src, dst), nil }

func inflateZstd(dst, src []byte) error {
	out, err := zstdDecoder().DecodeAll(src, dst[:0])
	return filled(dst, len(out), err)
}

func appending(encode func(dst, src []byte) ([]byte, error)) func(dst, src []byte) ([]byte, error) {
	return func(dst, src []byte) ([]byte, error) {
		out, err := encode(nil, src)
		return append(dst, out...), err
	}
}

func inflateGzip(dst, src []byte) error {
	r, err := gzip.NewReader(bytes.NewReader(src))
	if err != nil {
		return err
	}
	return drain(dst, r)
}

func inflateBrotli(dst, src []byte) error { return drain(dst, brotli.NewReader(bytes.NewReader(src))) }

// drain reads on to the stream's end, where its checksum is verified.
func drain(dst []byte, r io.Reader) error {
	if _, err := io.ReadFull(r, dst); err != nil {
		return err
	}
	extra, err := io.Copy(io.Discard, io.LimitReader(r, 1))
	return filled(nil, int(extra), err)
}

func deflateLZ4(dst, src []byte) ([]byte, error) {
	dst = slices.Grow(dst, lz4.CompressBlockBound(len(src)))
	n, err := lz4.CompressBlock(src, dst[len(dst):cap(dst)], nil)
	return dst[:len(dst)+n], err
}

func inflateLZ4(dst, src []byte) error {
	n, err := lz4.UncompressBlock(src, dst)
	return filled(dst, n, err)
}

// Hadoop frames LZ4 blocks with their two sizes, and its reader has room for
// blocks of this many bytes.
const hadoopBlock = 128 << 10

func deflateHadoopLZ4(dst, src []byte) (_ []byte, err error) {
	for block := range slices.Chunk(src, hadoopBlock) {
		at := len(dst)
		if dst, err = deflateLZ4(append(dst, make([]byte, 8)...), block); err != nil {
			return nil, err
		}
		binary.BigEndian.PutUint32(dst[at:], uint32(len(block)))
		binary.BigEndian.PutUint32(dst[at+4:], uint32(len(dst)-at-8))
	}
	return dst, nil
}

// inflateHadoopLZ4 also reads the bare blocks that parquet-cpp once wrote
// under the same codec id.
func inflateHadoopLZ4(dst, src []byte) error {
	to, from := dst, src
	for len(from) >= 8 {
		plain, packed := int(binary.BigEndian.Uint32(from)), int(binary.BigEndian.Uint32(from[4:]))
		if plain > len(to) || packed > len(from)-8 || inflateLZ4(to[:plain], from[8:8+packed]) != nil {
			break
		}
		to, from = to[plain:], from[8+packed:]
	}
	if len(to) == 0 && len(from) == 0 {
		return nil
	}
	return inflateLZ4(dst, src)
}
