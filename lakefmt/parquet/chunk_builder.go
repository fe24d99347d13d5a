package parquet

import (
	"hash/crc32"
	"slices"

	"github.com/parquet-go/parquet-go/bloom"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"dredge/lakefmt/column"
)

// A chunkBuilder collects the pages of a chunk to be written: new ones, and
// ones that are copied straight out of another file's bytes.
type chunkBuilder struct {
	chunk
	// index has an item for each data page. Its offsets count from the first.
	index   pageIndex
	indexed bool
	filter  bloom.SplitBlockFilter

	memory lease
	free   []byte // leased room for new pages
}

func newChunkBuilder(leaf *node, id format.CompressionCodec) (*chunkBuilder, error) {
	c, err := codecOf(id)
	return &chunkBuilder{chunk: chunk{leaf: leaf, codec: c, meta: &chunkMeta{Type: leaf.Type.V, Codec: id}}}, err
}

// A pageForm is what a new page inherits from the one that it replaces.
type pageForm struct {
	kind     format.PageType
	encoding format.Encoding
	checksum bool
	// bare is set for a version 2 page whose values are not compressed.
	bare bool
}

func (p *page) form() pageForm {
	return pageForm{p.Type, p.encoding, p.CRC.Valid, p.V2.V.IsCompressed.Valid && !p.V2.V.IsCompressed.V}
}

// A pageEncoder builds one page at a time: start, append the values to body, finish.
type pageEncoder struct {
	body     []byte
	header   pageHeader
	form     pageForm
	rows     int
	deflated []byte
	spelled  []byte

	used     []uint8
	usedRows []int32
	packed   column.Packed
}

// start begins a page with its levels.
func (e *pageEncoder) start(leaf *node, form pageForm, entries int, rep, def []uint8) {
	e.body, e.header, e.form, e.rows = e.body[:0], pageHeader{Type: form.kind}, form, entries
	if leaf.rep > 0 {
		e.rows = countOf(rep, 0)
	}
	switch form.kind {
	case format.DictionaryPage:
		e.header.Dictionary.Set(dictionaryHeader{NumValues: int32(entries), Encoding: form.encoding})
	case format.DataPage:
		e.header.V1.Set(v1Header{NumValues: int32(entries), Encoding: form.encoding, DefEncoding: format.RLE, RepEncoding: format.RLE})
		if leaf.rep > 0 {
			e.body = appendPrefixed(e.body, rep, leaf.rep)
		}
		if leaf.def > 0 {
			e.body = appendPrefixed(e.body, def, leaf.def)
		}
	default:
		h := v2Header{NumValues: int32(entries), NumRows: int32(e.rows), Encoding: form.encoding, IsCompressed: thrift.New(!form.bare)}
		if leaf.rep > 0 {
			e.body = appendLevels(e.body, rep, leaf.rep)
			h.RepBytes = int32(len(e.body))
		}
		if leaf.def > 0 {
			e.body = appendLevels(e.body, def, leaf.def)
			h.DefBytes, h.NumNulls = int32(len(e.body))-h.RepBytes, int32(entries-countOf(def, leaf.def))
		}
		e.header.V2.Set(h)
	}
}

// finish compresses the page into the builder's memory.
func (e *pageEncoder) finish(b *chunkBuilder) (_ page, err error) {
	body := e.body
	if !e.form.bare {
		levels := e.header.V2.V.RepBytes + e.header.V2.V.DefBytes
		if body, err = b.codec.deflate(append(e.deflated[:0], body[:levels]...), body[levels:]); err != nil {
			return page{}, err
		}
		e.deflated = body
	}
	e.header.UncompressedBytes, e.header.CompressedBytes = int32(len(e.body)), int32(len(body))
	if e.form.checksum {
		e.header.CRC.Set(int32(crc32.ChecksumIEEE(body)))
	}
	entries := e.header.V1.V.NumValues + e.header.V2.V.NumValues + e.header.Dictionary.V.NumValues
	return e.spell(b, page{pageHeader: e.header, body: body, entries: int(entries), encoding: e.form.encoding, rows: e.rows}), nil
}

// spell writes a page's header anew, which leaves out any statistics in it.
func (e *pageEncoder) spell(b *chunkBuilder, p page) page {
	e.header = p.pageHeader
	e.spelled = appendThrift(e.spelled[:0], &e.header)
	if size := len(e.spelled) + len(p.body); size > cap(b.free) {
		b.free = b.memory.allocate(max(size, min(1<<20, 4*size+b.size())))[:0]
	}
	p.raw = append(append(b.free, e.spelled...), p.body...)
	p.body, b.free = p.raw[len(e.spelled):], p.raw[len(p.raw):]
	return p
}

// setDictionary encodes the chunk's dictionary page.
func (e *pageEncoder) setDictionary(b *chunkBuilder, form pageForm, entries *column.Packed) (err error) {
	e.start(b.leaf, form, entries.Len(), nil, nil)
	if e.body, err = appendValues(e.body, b.leaf, format.Plain, entries); err != nil {
		return err
	}
	p, err := e.finish(b)
	b.dictionary = &p
	return err
}

// size is the bytes of the data pages so far.
func (b *chunkBuilder) size() int {
	if len(b.index.pages) == 0 {
		return 0
	}
	last := b.index.pages[len(b.index.pages)-1]
	return int(last.offset) + int(last.size)
}

// add appends a data page. Of stats it needs the bounds and the NULLs.
func (b *chunkBuilder) add(p page, stats indexedPage) {
	stats.Group, stats.offset, stats.size = Group{First: b.rows, Rows: p.rows}, int64(b.size()), int32(len(p.raw))
	b.pages, b.index.pages = append(b.pages, p), append(b.index.pages, stats)
	b.rows += p.rows
	b.meta.NumValues += int64(p.entries)
}

// all lists the pages in the order that they are stored. A dictionary that no
// page uses is left out.
func (b *chunkBuilder) all() []page {
	if !slices.ContainsFunc(b.pages, func(p page) bool { return isDictionary(p.encoding) }) {
		return b.pages
	}
	return append([]page{*b.dictionary}, b.pages...)
}

// describe completes the metadata of a chunk that starts at the given offset.
func (b *chunkBuilder) describe(pages []page, start int64) chunkMeta {
	m := *b.meta
	m.Path, m.DataOffset = b.leaf.path(), start
	uses := func(e format.Encoding) {
		if !slices.Contains(m.Encodings, e) {
			m.Encodings = append(m.Encodings, e)
		}
	}
	uses(format.RLE)
	for _, p := range pages {
		m.CompressedBytes += int64(len(p.raw))
		m.UncompressedBytes += int64(len(p.raw)-len(p.body)) + int64(p.UncompressedBytes)
		if p.Type == format.DictionaryPage {
			m.DictionaryOffset, m.DataOffset = start, start+int64(len(p.raw))
		}
		uses(p.encoding)
		at := slices.IndexFunc(m.EncodingStats, func(s format.PageEncodingStats) bool { return s.PageType == p.Type && s.Encoding == p.encoding })
		if at < 0 {
			at, m.EncodingStats = len(m.EncodingStats), append(m.EncodingStats, format.PageEncodingStats{PageType: p.Type, Encoding: p.encoding})
		}
		m.EncodingStats[at].Count++
	}
	return m
}
