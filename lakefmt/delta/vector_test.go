package delta_test

import (
	"encoding/binary"
	"hash/crc32"
	"slices"
	"strings"
	"testing"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"dredge/lakefmt/delta"
	. "dredge/lakefmt/laketest"
	"dredge/lakefmt/parquet"
)

const fileRows = 40

var hiddenRows = []int32{3, 4, 7, 11, 18, 29}

func members(rows parquet.Rows) []int32 {
	return rows.Complement(fileRows).Others(nil, parquet.Group{Rows: fileRows})
}

func TestTheProtocolsInlineVector(t *testing.T) {
	add := &delta.Add{Vector: &delta.Vector{StorageType: "i", PathOrInlineDv: "wi5b=000010000siXQKl0rr91000f55c8Xg0@@D72lkbi5=-{L", SizeInBytes: 40, Cardinality: 6}}
	if rows := members(Must(logOf().Hidden(t.Context(), add, fileRows))); !slices.Equal(rows, hiddenRows) {
		t.Errorf("got %v", rows)
	}
}

func portableBitmap() []byte {
	bitmap := roaring64.New()
	for _, row := range hiddenRows {
		bitmap.Add(uint64(row))
	}
	return append(binary.LittleEndian.AppendUint32(nil, 1681511377), Must(bitmap.ToBytes())...)
}

func framed(bitmap []byte) []byte {
	size := binary.BigEndian.AppendUint32([]byte{1}, uint32(len(bitmap)))
	return binary.BigEndian.AppendUint32(append(size, bitmap...), crc32.ChecksumIEEE(bitmap))
}

// readStored reads a vector file, under the name that PROTOCOL.md gives for this descriptor.
func readStored(t *testing.T, data []byte, size int) (parquet.Rows, error) {
	const key = "t/ab/deletion_vector_d2c639aa-8816-431a-aaf6-d3fe2512ff61.bin"
	table := logOf()
	Check(table.Store.Put(t.Context(), key, data))
	vector := &delta.Vector{StorageType: "u", PathOrInlineDv: "ab^-aqEH.-t@S}K{vb[*k^", Offset: new(int64(1)), SizeInBytes: int64(size), Cardinality: 6}
	rows, err := table.Hidden(t.Context(), &delta.Add{Vector: vector}, fileRows)
	if err != nil && !strings.Contains(err.Error(), key) {
		t.Errorf("the error names no file: %v", err)
	}
	return rows, err
}

func TestEveryDamagedVectorFileIsRefused(t *testing.T) {
	size, sound := len(portableBitmap()), framed(portableBitmap())
	if rows := members(Must(readStored(t, sound, size))); !slices.Equal(rows, hiddenRows) {
		t.Fatalf("got %v", rows)
	}
	for at := 1; at < len(sound); at++ {
		flipped := slices.Clone(sound)
		flipped[at] ^= 4
		for _, damaged := range [][]byte{flipped, sound[:at]} {
			if _, err := readStored(t, damaged, size); err == nil {
				t.Errorf("damage at byte %d went unseen", at)
			}
		}
	}
}

func FuzzVector(f *testing.F) {
	f.Add(portableBitmap())
	f.Fuzz(func(t *testing.T, bitmap []byte) {
		if rows, err := readStored(t, framed(bitmap), len(bitmap)); err == nil && len(members(rows)) != len(hiddenRows) {
			t.Errorf("got %v", rows)
		}
	})
}
