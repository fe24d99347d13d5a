package parquet

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"io"
	"slices"
	"sync"

	"github.com/parquet-go/parquet-go/bloom"
	"github.com/parquet-go/parquet-go/format"
)

// An output lays chunks out as a file, and ends it with their indexes and a footer.
type output struct {
	w      *bufio.Writer
	offset int64
	footer fileMeta
	root   *node
	leaves []*node
	// trailers has an item for each chunk so far.
	trailers []trailer
	indexed  bool
}

// A trailer is what is written about a chunk after all the row groups.
type trailer struct {
	offsets *offsetIndex
	bounds  *columnIndex
	filter  bloom.SplitBlockFilter
}

var outputBuffers = sync.Pool{New: func() any { return bufio.NewWriterSize(nil, 256<<10) }}

func newOutput(w io.Writer, elements []format.SchemaElement) (_ *output, err error) {
	o := &output{footer: fileMeta{Version: 1, Schema: elements, RowGroups: []groupMeta{}}, indexed: true}
	if o.root, o.leaves, err = buildTree(elements); err != nil {
		return nil, err
	}
	o.footer.ColumnOrders = slices.Repeat([]columnOrder{{TypeDefined: &struct{}{}}}, len(o.leaves))
	o.w = outputBuffers.Get().(*bufio.Writer)
	o.w.Reset(w)
	return o, o.write([]byte(magic))
}

func (o *output) write(data []byte) error {
	o.offset += int64(len(data))
	_, err := o.w.Write(data)
	return err
}

func (o *output) startGroup(rows int, sorting []format.SortingColumn) {
	o.footer.RowGroups = append(o.footer.RowGroups, groupMeta{
		Columns: make([]chunkRef, 0, len(o.leaves)), NumRows: int64(rows), FileOffset: o.offset, SortingColumns: sorting,
	})
	o.footer.NumRows += int64(rows)
}

// addChunk writes the next chunk of the current row group and frees its memory.
func (o *output) addChunk(b *chunkBuilder) error {
	defer b.memory.release()
	pages, group := b.all(), &o.footer.RowGroups[len(o.footer.RowGroups)-1]
	meta := b.describe(pages, o.offset)
	group.Columns = append(group.Columns, chunkRef{Meta: meta})
	group.TotalBytes += meta.UncompressedBytes
	group.CompressedBytes += meta.CompressedBytes

	t := trailer{filter: b.filter}
	if o.indexed = o.indexed && b.indexed; o.indexed {
		t.offsets, t.bounds = b.index.offsetIndex(meta.DataOffset), b.index.columnIndex(b.leaf)
	}
	o.trailers = append(o.trailers, t)

	var run []byte // neighbours in memory go out in one write
	for _, p := range pages {
		if len(run)+len(p.raw) <= cap(run) && &run[:len(run)+1][len(run)] == &p.raw[0] {
			run = run[:len(run)+len(p.raw)]
			continue
		}
		if err := o.write(run); err != nil {
			return err
		}
		run = p.raw
	}
	return o.write(run)
}

// finish ends the file, and returns it as opened over the bytes that reader
// will hold, which spares callers from decoding the footer again.
func (o *output) finish(name string, reader io.ReaderAt) (*File, error) {
	var tail []byte
	section := func(spell func(t trailer, ref *chunkRef, at int64) (length *int32)) {
		for i, t := range o.trailers {
			at := len(tail)
			if length := spell(t, &o.footer.RowGroups[i/len(o.leaves)].Columns[i%len(o.leaves)], o.offset+int64(at)); length != nil {
				*length = int32(len(tail) - at)
			}
		}
	}
	section(func(t trailer, ref *chunkRef, at int64) *int32 {
		if t.filter == nil {
			return nil
		}
		tail, ref.Meta.BloomOffset = appendBloom(tail, t.filter), at
		return &ref.Meta.BloomLength
	})
	// Trino fails on a file in which only some chunks have an offset index.
	if o.indexed {
		section(func(t trailer, ref *chunkRef, at int64) *int32 {
			if t.bounds == nil {
				return nil
			}
			tail, ref.ColumnIndexOffset = appendThrift(tail, t.bounds), at
			return &ref.ColumnIndexLength
		})
		section(func(t trailer, ref *chunkRef, at int64) *int32 {
			tail, ref.OffsetIndexOffset = appendThrift(tail, t.offsets), at
			return &ref.OffsetIndexLength
		})
	}
	at := len(tail)
	tail = appendThrift(tail, &o.footer)
	tail = append(binary.LittleEndian.AppendUint32(tail, uint32(len(tail)-at)), magic...)
	if err := o.write(tail); err != nil {
		return nil, err
	}
	if err := o.w.Flush(); err != nil {
		return nil, err
	}
	o.w.Reset(nil)
	outputBuffers.Put(o.w)
	f := &File{name: name, reader: reader, size: o.offset, footer: o.footer, root: o.root, leaves: o.leaves}
	return f, f.checkGroups()
}

// A Buffer is a Target in memory.
type Buffer struct {
	bytes.Buffer
	Label string
}

// Name implements Target.
func (b *Buffer) Name() string { return b.Label }

// ReadAt implements Target.
func (b *Buffer) ReadAt(p []byte, at int64) (int, error) {
	return bytes.NewReader(b.Bytes()).ReadAt(p, at)
}

// A Target is a file to be written that can be read back once it has been.
type Target interface {
	io.Writer
	io.ReaderAt
	Name() string
}
