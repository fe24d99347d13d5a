package parquet

import (
	"fmt"
	"strings"

	"github.com/parquet-go/parquet-go/format"

	"dredge/internal/fault"
)

// A chunk is one leaf's pages in one row group, read but not decompressed.
type chunk struct {
	leaf       *node
	meta       *chunkMeta
	codec      codec
	rows       int
	dictionary *page
	pages      []page
}

// A page is a header and the bytes that it describes.
type page struct {
	pageHeader
	raw      []byte // header and body
	body     []byte
	entries  int
	encoding format.Encoding
	// rows is how many rows start in the page. For a repeated leaf it is -1
	// until a header, an offset index or the levels have told.
	rows int
}

// start is the offset of the chunk's first page.
func (m *chunkMeta) start() int64 {
	if at := m.DictionaryOffset; at > 0 && (at < m.DataOffset || m.DataOffset == 0) {
		return at
	}
	return m.DataOffset
}

// readChunk reads a chunk into leased memory and walks its page headers.
func (f *File) readChunk(group int, leaf *node, memory *lease) (_ *chunk, err error) {
	c := &chunk{leaf: leaf, meta: &f.footer.RowGroups[group].Columns[leaf.index].Meta, rows: f.groups[group].Rows}
	if c.meta.Type != leaf.Type.V {
		return nil, fault.Corrupt.New("the chunk's type differs from the schema's")
	}
	if c.codec, err = codecOf(c.meta.Codec); err != nil || c.meta.NumValues == 0 {
		return c, err
	}
	start, length := c.meta.start(), c.meta.CompressedBytes
	// Before 1.2.9, parquet-mr left the dictionary page's header out of the length.
	if by := f.footer.CreatedBy; by == "parquet-mr" || strings.HasPrefix(by, "parquet-mr version 1.2.") {
		length = min(length+100, f.size-start)
	}
	data, err := f.read(memory.allocate, start, length)
	if err != nil {
		return nil, err
	}
	if err := c.walk(data); err != nil {
		return nil, fmt.Errorf("page %d: %w", len(c.pages), err)
	}
	return c, nil
}

func (c *chunk) walk(data []byte) error {
	for remaining := c.meta.NumValues; remaining > 0; {
		c.pages = append(c.pages, page{rows: -1})
		p := &c.pages[len(c.pages)-1]
		if err := p.parse(data); err != nil {
			return err
		}
		data = data[len(p.raw):]
		switch {
		case p.Type == format.DictionaryPage && len(c.pages) == 1 && c.dictionary == nil:
			c.dictionary, c.pages = new(*p), nil
			continue
		case p.Type == format.DictionaryPage:
			return fault.Corrupt.New("a dictionary page is not the chunk's first")
		case isDictionary(p.encoding) && c.dictionary == nil:
			return fault.Corrupt.New("the page needs a dictionary, and the chunk has none")
		case int64(p.entries) > remaining:
			return fault.Corrupt.New("the pages hold more values than the footer counts")
		case c.leaf.rep == 0:
			p.rows = p.entries
		}
		remaining -= int64(p.entries)
	}
	return nil
}

func (p *page) parse(data []byte) error {
	size, err := decodeThrift(data, &p.pageHeader)
	if err != nil {
		return err
	}
	if p.CompressedBytes < 0 || int(p.CompressedBytes) > len(data)-size || p.UncompressedBytes < 0 {
		return fault.Corrupt.New("the page runs past the end of its chunk")
	}
	p.raw = data[:size+int(p.CompressedBytes)]
	p.body = p.raw[size:]
	switch {
	case p.Type == format.DataPage && p.V1.Valid:
		p.entries, p.encoding = int(p.V1.V.NumValues), p.V1.V.Encoding
	case p.Type == format.DataPageV2 && p.V2.Valid:
		p.entries, p.encoding = int(p.V2.V.NumValues), p.V2.V.Encoding
	case p.Type == format.DictionaryPage && p.Dictionary.Valid:
		p.entries, p.encoding = int(p.Dictionary.V.NumValues), p.Dictionary.V.Encoding
	default:
		return fault.Corrupt.New("the page's header does not fit its type")
	}
	if p.entries < 0 || p.entries > maxPageEntries || p.UncompressedBytes > maxPageBytes {
		return fault.Limit.New("the page claims %d values in %d bytes; the limits are %d and %d",
			p.entries, p.UncompressedBytes, maxPageEntries, maxPageBytes)
	}
	if p.UncompressedBytes > anyRatioBytes && p.UncompressedBytes/maxRatio > p.CompressedBytes {
		return fault.Limit.New("the page unpacks to %d bytes, which is more than %d times its size", p.UncompressedBytes, maxRatio)
	}
	return nil
}
