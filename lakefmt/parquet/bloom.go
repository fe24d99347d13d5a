package parquet

import (
	"encoding/binary"

	"github.com/parquet-go/parquet-go/bloom"
	"github.com/parquet-go/parquet-go/format"

	"dredge/internal/fault"
	"dredge/lakefmt/column"
	"dredge/lakefmt/schema"
)

// readBloom returns a chunk's Bloom filter, or nil if it has none that we know.
func (f *File) readBloom(group int, leaf *node) (bloom.SplitBlockFilter, error) {
	at := f.footer.RowGroups[group].Columns[leaf.index].Meta.BloomOffset
	if at <= 0 || leaf.Type.V == format.Boolean {
		return nil, nil
	}
	head, err := f.read(nil, at, min(64, f.size-at))
	if err != nil {
		return nil, err
	}
	var header format.BloomFilterHeader
	size, err := decodeThrift(head, &header)
	if err != nil {
		return nil, err
	}
	if _, plain := header.Compression.Value.(*format.BloomFilterUncompressed); !plain || header.Algorithm.Value == nil || header.Hash.Value == nil {
		return nil, nil
	}
	if header.NumBytes <= 0 || header.NumBytes%bloom.BlockSize != 0 {
		return nil, fault.Corrupt.New("the Bloom filter's size is not a number of blocks")
	}
	bits, err := f.read(nil, at+int64(size), int64(header.NumBytes))
	if err != nil {
		return nil, err
	}
	filter := make(bloom.SplitBlockFilter, len(bits)/bloom.BlockSize)
	copy(filter.Bytes(), bits)
	return filter, nil
}

func appendBloom(dst []byte, filter bloom.SplitBlockFilter) []byte {
	header := format.BloomFilterHeader{NumBytes: int32(len(filter.Bytes()))}
	header.Algorithm.Value, header.Hash.Value = &format.SplitBlockAlgorithm{}, &format.XxHash{}
	header.Compression.Value = &format.BloomFilterUncompressed{}
	return append(appendThrift(dst, &header), filter.Bytes()...)
}

func insertAll(filter bloom.SplitBlockFilter, values *column.Packed) {
	for i := range values.Len() {
		filter.Insert(bloom.XXH64{}.Sum64(values.At(i)))
	}
}

// Bloom returns a test that is false only for values that a row group lacks,
// or nil. It serves integer, date and string columns.
func (c *Column) Bloom(group int) (mayHold func(value any) bool, err error) {
	leaf, kind := c.flat(), c.root.t.Kind
	if leaf == nil || !kind.IsInteger() && !kind.IsBytes() && kind != schema.Date {
		return nil, nil
	}
	defer c.file.locate(group, leaf, &err)
	filter, err := c.file.readBloom(group, leaf)
	if filter == nil {
		return nil, err
	}
	return func(value any) bool {
		if c.root.rebases && IsEarly(kind, value.(int64)) {
			return true // the filter has the day's number in the legacy calendar
		}
		text, isText := value.(string)
		stored := []byte(text)
		if !isText {
			stored = binary.LittleEndian.AppendUint64(nil, uint64(value.(int64)))[:leaf.width]
		}
		return filter.Check(bloom.XXH64{}.Sum64(stored))
	}, nil
}
