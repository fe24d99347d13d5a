package delta

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"path"
	"strconv"
	"strings"

	"github.com/RoaringBitmap/roaring/v2"
	"github.com/google/uuid"

	"dredge/internal/fault"
	"dredge/lakefmt/parquet"
	"dredge/lakefmt/store"
)

// A Vector locates a deletion vector: the rows of a data file that are hidden.
// Dredge reads vectors and writes none, since a hidden row is not an erased row.
type Vector struct {
	StorageType    string `json:"storageType"`
	PathOrInlineDv string `json:"pathOrInlineDv"`
	Offset         *int64 `json:"offset,omitzero"`
	SizeInBytes    int64  `json:"sizeInBytes"`
	Cardinality    int64  `json:"cardinality"`
}

// Storage types.
const (
	inlineVector   = "i"
	relativeVector = "u"
	absoluteVector = "p"
)

// The magic numbers of the two ways in which a vector's bitmaps are laid out.
const (
	portableMagic = 1681511377
	nativeMagic   = 1681511376
)

func (v *Vector) id() string {
	switch {
	case v == nil:
		return ""
	case v.Offset == nil:
		return v.StorageType + v.PathOrInlineDv
	default:
		return v.StorageType + v.PathOrInlineDv + "@" + strconv.FormatInt(*v.Offset, 10)
	}
}

// Hides is the number of rows that the vector hides. A nil vector hides none.
func (v *Vector) Hides() int64 {
	if v == nil {
		return 0
	}
	return v.Cardinality
}

func (t *Table) vectorKey(v *Vector) (string, error) {
	const idLength = 20
	switch at := len(v.PathOrInlineDv) - idLength; {
	case v.StorageType == absoluteVector:
		return t.Key(v.PathOrInlineDv)
	case v.StorageType == relativeVector && at >= 0:
		if id, ok := decodeZ85(v.PathOrInlineDv[at:]); ok {
			return t.Key(path.Join(".", v.PathOrInlineDv[:at], "deletion_vector_"+uuid.UUID(id).String()+".bin"))
		}
	}
	return "", fault.Corrupt.New("table %s: a deletion vector has no valid location", t.Dir)
}

// Borrow returns the action by which this table uses a file of another.
func (t *Table) Borrow(owner *Table, add *Add) (*Add, error) {
	keys, err := owner.Keys(add.Path, add.Vector)
	if err != nil {
		return nil, err
	}
	borrowed := *add
	if borrowed.Path = t.LogPath(keys[0]); len(keys) > 1 {
		borrowed.Vector = new(*add.Vector)
		borrowed.Vector.StorageType, borrowed.Vector.PathOrInlineDv = absoluteVector, escapePath(t.Store.Location(keys[1]))
	}
	return &borrowed, nil
}

// Hidden returns the rows that a vector hides in a file of n rows.
func (t *Table) Hidden(ctx context.Context, add *Add, n int) (parquet.Rows, error) {
	if add.Vector == nil {
		return nil, nil
	}
	name, data, err := t.vectorBytes(ctx, add.Vector)
	var rows parquet.Rows
	if err == nil {
		rows, err = decodeVector(data, n)
	}
	if err == nil && int64(rows.Count()) != add.Vector.Cardinality {
		err = fault.Corrupt.New("it hides %d rows, and the log says %d", rows.Count(), add.Vector.Cardinality)
	}
	if err != nil {
		return nil, fmt.Errorf("table %s: the deletion vector of %s, in %s: %w", t.Dir, add.Path, name, err)
	}
	return rows, nil
}

// vectorBytes reads a serialized vector. In a file it stands between its size and its checksum.
func (t *Table) vectorBytes(ctx context.Context, v *Vector) (name string, data []byte, err error) {
	if name = "the log"; v.StorageType == inlineVector {
		data, ok := decodeZ85(v.PathOrInlineDv)
		if !ok || v.SizeInBytes < 0 || v.SizeInBytes > int64(len(data)) {
			return name, nil, fault.Corrupt.New("it is not valid Z85")
		}
		return name, data[:v.SizeInBytes], nil
	}
	key, err := t.vectorKey(v)
	if err != nil {
		return name, nil, err
	}
	r, err := t.Store.Open(ctx, key, store.Fresh)
	if err != nil {
		return key, nil, err
	}
	defer r.Close()
	var offset int64
	if v.Offset != nil {
		offset = *v.Offset
	}
	if offset < 0 || v.SizeInBytes < 0 || offset > r.Size() || v.SizeInBytes > r.Size()-offset-8 {
		return key, nil, fault.Corrupt.New("it lies outside the file")
	}
	framed := make([]byte, v.SizeInBytes+8)
	if _, err := r.ReadAt(framed, offset); err != nil {
		return key, nil, err
	}
	data = framed[4 : len(framed)-4]
	if int64(binary.BigEndian.Uint32(framed)) != v.SizeInBytes || binary.BigEndian.Uint32(framed[len(framed)-4:]) != crc32.ChecksumIEEE(data) {
		return key, nil, fault.Corrupt.New("its size or checksum differs")
	}
	return key, data, nil
}

// decodeVector reads the 32-bit bitmap that holds a vector's rows. Later ones
// are for rows past four billion, which no file that we read has.
func decodeVector(data []byte, n int) (_ parquet.Rows, err error) {
	defer fault.Corrupt.Recover(&err)
	malformed := fault.Corrupt.New("its bitmap is malformed")
	if len(data) < 8 {
		return nil, malformed
	}
	var bitmaps uint64
	switch magic := binary.LittleEndian.Uint32(data); {
	case magic == portableMagic && len(data) >= 12:
		if bitmaps, data = binary.LittleEndian.Uint64(data[4:]), data[12:]; bitmaps > 0 && !bytes.HasPrefix(data, make([]byte, 4)) {
			return nil, malformed
		}
	case magic == nativeMagic:
		bitmaps, data = uint64(binary.LittleEndian.Uint32(data[4:])), data[8:]
	case binary.BigEndian.Uint32(data) == nativeMagic: // as in PROTOCOL.md's own example
		bitmaps, data = uint64(binary.BigEndian.Uint32(data[4:])), data[8:]
	default:
		return nil, malformed
	}
	if bitmaps == 0 {
		return nil, nil
	}
	bitmap := roaring.New()
	if _, err := bitmap.ReadFrom(bytes.NewReader(data[4:])); err != nil || bitmaps > 1 { // after its key or its size
		return nil, malformed
	}
	rows := make(parquet.Rows, n)
	for it, least := bitmap.Iterator(), 0; it.HasNext(); {
		row := int(it.Next())
		if row < least || row >= n {
			return nil, fault.Corrupt.New("it hides a row that the file does not have")
		}
		rows[row], least = 1, row+1
	}
	return rows, nil
}

const z85Digits = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#"

// decodeZ85 also reads the short last group that Rust's z85 marks with a
// leading "#" for each byte that it lacks.
func decodeZ85(text string) (data []byte, ok bool) {
	for ; len(text) >= 5; text = text[5:] {
		group, value := text[:5], uint64(0)
		if len(text) == 5 {
			group = strings.TrimLeft(group, "#")
		}
		for _, c := range []byte(group) {
			digit := strings.IndexByte(z85Digits, c)
			if digit < 0 {
				return nil, false
			}
			value = value*85 + uint64(digit)
		}
		if len(group) < 2 || value>>(8*(len(group)-1)) != 0 {
			return nil, false
		}
		data = append(data, binary.BigEndian.AppendUint32(nil, uint32(value))[5-len(group):]...)
	}
	return data, text == ""
}
