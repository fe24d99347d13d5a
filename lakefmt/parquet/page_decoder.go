package parquet

import (
	"bytes"
	"hash/crc32"
	"math/bits"
	"slices"

	"github.com/parquet-go/parquet-go/format"

	"dredge/internal/fault"
	"dredge/lakefmt/column"
)

// A pageDecoder holds one open page. Everything that it returns is valid
// until it opens another.
type pageDecoder struct {
	chunk *chunk
	page  *page

	rep, def []uint8 // empty where the leaf's level is zero
	present  int     // entries that have a value
	encoded  []byte  // those values

	inflated   []byte
	indexesBuf []int32
	valuesBuf  column.Packed
}

// forget drops the references to a chunk, before the decoder is pooled.
func (d *pageDecoder) forget() { d.chunk, d.page, d.encoded = nil, nil, nil }

// open decompresses a page and decodes its levels.
func (d *pageDecoder) open(c *chunk, p *page) (err error) {
	if d.page == p {
		return nil
	}
	d.chunk, d.page, d.rep, d.def, d.present = c, nil, d.rep[:0], d.def[:0], p.entries
	if p.CRC.Valid && int32(crc32.ChecksumIEEE(p.body)) != p.CRC.V {
		return fault.Corrupt.New("a page's checksum differs")
	}
	switch p.Type {
	case format.DataPageV2:
		err = d.openV2(p)
	case format.DataPage:
		err = d.openV1(p)
	default:
		d.encoded, err = d.inflate(p.body, int(p.UncompressedBytes))
	}
	if err != nil {
		return err
	}
	if p != c.dictionary {
		if err := d.count(p); err != nil {
			return err
		}
	}
	d.page = p
	return nil
}

func (d *pageDecoder) inflate(body []byte, size int) ([]byte, error) {
	if d.chunk.codec.inflate == nil {
		return body, nil
	}
	// Spare capacity lets decompressors and unpackers use their wide copies.
	d.inflated = column.Sized(d.inflated, size+64)[:size]
	if size > 0 {
		if err := d.chunk.codec.inflate(d.inflated, body); err != nil {
			return nil, fault.Corrupt.New("a page does not decompress: %w", err)
		}
	}
	return d.inflated, nil
}

func (d *pageDecoder) openV1(p *page) (err error) {
	if d.encoded, err = d.inflate(p.body, int(p.UncompressedBytes)); err != nil {
		return err
	}
	if d.rep, err = d.cutLevels(d.rep, d.chunk.leaf.rep, p.V1.V.RepEncoding, p.entries); err != nil {
		return err
	}
	d.def, err = d.cutLevels(d.def, d.chunk.leaf.def, p.V1.V.DefEncoding, p.entries)
	return err
}

// cutLevels decodes the levels at the front of a version 1 page.
func (d *pageDecoder) cutLevels(dst []uint8, maxLevel uint8, encoding format.Encoding, n int) (_ []uint8, err error) {
	switch width := bits.Len8(maxLevel); {
	case maxLevel == 0:
		return dst, nil
	case encoding == format.RLE:
		var runs []byte
		if runs, d.encoded, err = cutPrefixed(d.encoded); err != nil {
			return nil, err
		}
		return decodeLevels(dst, runs, width, n)
	case encoding == format.BitPacked && len(d.encoded) >= (n*width+7)/8:
		dst = append(dst, make([]uint8, n)...)
		for bit := range n * width { // most significant first
			dst[bit/width] = dst[bit/width]<<1 | d.encoded[bit/8]>>(7-bit%8)&1
		}
		d.encoded = d.encoded[(n*width+7)/8:]
		return dst, nil
	default:
		return nil, fault.Corrupt.New("a page's levels are malformed")
	}
}

func (d *pageDecoder) openV2(p *page) (err error) {
	h, leaf := &p.V2.V, d.chunk.leaf
	levels := int(h.RepBytes) + int(h.DefBytes)
	if h.RepBytes < 0 || h.DefBytes < 0 || levels > min(len(p.body), int(p.UncompressedBytes)) {
		return fault.Corrupt.New("a page's levels are longer than the page")
	}
	if leaf.rep > 0 {
		if d.rep, err = decodeLevels(d.rep, p.body[:h.RepBytes], bits.Len8(leaf.rep), p.entries); err != nil {
			return err
		}
	}
	if leaf.def > 0 {
		if d.def, err = decodeLevels(d.def, p.body[h.RepBytes:levels], bits.Len8(leaf.def), p.entries); err != nil {
			return err
		}
	}
	if d.encoded = p.body[levels:]; h.IsCompressed.V || !h.IsCompressed.Valid {
		d.encoded, err = d.inflate(d.encoded, int(p.UncompressedBytes)-levels)
	}
	return err
}

// count checks the levels, and counts the page's values and rows.
func (d *pageDecoder) count(p *page) error {
	leaf := d.chunk.leaf
	if !levelsWithin(d.def, leaf.def) || !levelsWithin(d.rep, leaf.rep) {
		return fault.Corrupt.New("a level is deeper than the schema")
	}
	if leaf.def > 0 {
		d.present = countOf(d.def, leaf.def)
	}
	if leaf.rep > 0 {
		rows := countOf(d.rep, 0)
		if p.rows >= 0 && p.rows != rows {
			return fault.Corrupt.New("a page holds %d rows, but its index says %d", rows, p.rows)
		}
		p.rows = rows
	}
	return nil
}

func countOf(levels []uint8, level uint8) int { return bytes.Count(levels, []byte{level}) }

func levelsWithin(levels []uint8, maxLevel uint8) bool {
	if maxLevel > 8 {
		return len(levels) == 0 || slices.Max(levels) <= maxLevel
	}
	// A few vectorized counts beat one loop.
	remaining := len(levels)
	for level := int(maxLevel); level >= 0 && remaining > 0; level-- {
		remaining -= countOf(levels, uint8(level))
	}
	return remaining == 0
}

var errIndex = fault.Corrupt.New("a dictionary index is out of range")

// indexes decodes a dictionary-encoded page. Whoever uses them checks their range.
func (d *pageDecoder) indexes() (_ []int32, err error) {
	if d.present == 0 {
		return nil, nil
	}
	if len(d.encoded) == 0 || d.encoded[0] > 32 {
		return nil, errIndex
	}
	d.indexesBuf, err = decodeIndexes(d.indexesBuf, d.encoded[1:], int(d.encoded[0]), d.present)
	return d.indexesBuf, err
}

// values decodes any other page.
func (d *pageDecoder) values() (column.Packed, error) {
	encoding := d.page.encoding
	if d.page == d.chunk.dictionary {
		encoding = format.Plain
	}
	return decodeValues(&d.valuesBuf, d.chunk.leaf, encoding, d.encoded, d.present)
}

// entriesOf opens and decodes a chunk's dictionary.
func (d *pageDecoder) entriesOf(c *chunk) (column.Packed, error) {
	if err := d.open(c, c.dictionary); err != nil {
		return column.Packed{}, err
	}
	return d.values()
}

// dictionary is entriesOf, into memory of its own.
func (d *pageDecoder) dictionary(c *chunk) (column.Packed, error) {
	entries := column.Packed{Width: c.leaf.width}
	values, err := d.entriesOf(c)
	if err == nil {
		// A reader adds an entry for NULL.
		entries.Data, entries.Offsets = make([]byte, 0, len(values.Data)+16), make([]int32, 0, len(values.Offsets)+1)
		entries.AppendRange(&values, 0, values.Len())
	}
	return entries, err
}

func checkIndexes(indexes []int32, entries int) error {
	// Adding the margin sets the top bit of any index that is too large. Two go in each word.
	const topBits, bothHalves = 1<<63 | 1<<31, 1<<32 | 1
	var outside uint64
	margin := (1<<31 - uint64(entries)) * bothHalves
	whole := len(indexes) &^ 7
	for w := column.Recast[uint64](indexes[:whole]); len(w) >= 4; w = w[4:] {
		outside |= w[0] | w[1] | w[2] | w[3] | (w[0] + margin) | (w[1] + margin) | (w[2] + margin) | (w[3] + margin)
	}
	if outside&topBits != 0 || slices.ContainsFunc(indexes[whole:], func(index int32) bool { return uint32(index) >= uint32(entries) }) {
		return errIndex
	}
	return nil
}
