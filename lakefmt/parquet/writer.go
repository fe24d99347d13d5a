package parquet

import (
	"context"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/parquet-go/parquet-go/format"

	"dredge/internal/fault"
	"dredge/internal/parallel"
	"dredge/lakefmt/schema"
)

// A row group ends at whichever of these it reaches first.
const (
	groupRows  = 1 << 20
	groupBytes = 64 << 20
)

// A Codec names a compression codec for new files.
type Codec = format.CompressionCodec

// Snappy is the codec that Spark and delta-rs use by default.
const Snappy = format.Snappy

// CodecNamed returns the codec that a table property names.
func CodecNamed(name string) (Codec, error) {
	for _, id := range []Codec{format.Uncompressed, format.Snappy, format.Gzip, format.Brotli, format.Lz4, format.Zstd, format.Lz4Raw} {
		if strings.EqualFold(id.String(), name) || id == format.Uncompressed && strings.EqualFold(name, "none") {
			return id, nil
		}
	}
	return 0, fault.Unsupported.New("compression codec %s is not supported", name)
}

// A Writer encodes batches as a new file, with statistics and page indexes.
type Writer struct {
	to       Target
	out      *output
	fields   []schema.Field
	codec    Codec
	encoders []*columnEncoder // nil for a field that is not stored
	rows     int              // in the current row group
}

// NewWriter starts a file with the given columns.
func NewWriter(to Target, fields []schema.Field, codec Codec) (*Writer, error) {
	for _, f := range fields {
		if f.Type.Kind != schema.Void && !storable(f.Type) {
			return nil, fault.Unsupported.New("column %s is %s, which Delta cannot store", f.Name, f.Type)
		}
	}
	if !slices.ContainsFunc(fields, func(f schema.Field) bool { return storable(f.Type) }) {
		return nil, fault.Invalid.New("a data file needs a column that is neither void nor a partition column")
	}
	elements := groupElement("schema", format.Required, schema.StructOf(fields...))
	elements[0].RepetitionType.Reset()
	out, err := newOutput(to, elements)
	if err != nil {
		return nil, err
	}
	out.footer.CreatedBy = "dredge version 1.0.0 (build unknown)"
	w := &Writer{to: to, out: out, fields: fields, codec: codec}
	w.SetCalendar(Calendar{})
	return w, w.startGroup()
}

// SetCalendar declares the calendar that the file's values are in. It changes none of them.
func (w *Writer) SetCalendar(c Calendar) {
	if HasCalendar(schema.StructOf(w.fields...)) {
		w.out.footer.Properties = c.properties()
	}
}

// OmitTextBounds keeps the least and the greatest strings out of the file's statistics. Call it before Write.
func (w *Writer) OmitTextBounds() {
	for _, leaf := range w.out.leaves {
		if leaf.order == unsignedBytes {
			leaf.order = unordered
		}
	}
}

func (w *Writer) startGroup() (err error) {
	w.encoders, w.rows = make([]*columnEncoder, len(w.fields)), 0
	nodes := w.out.root.children
	for i, f := range w.fields {
		if storable(f.Type) && err == nil {
			w.encoders[i], err = newColumnEncoder(f.Type, nodes[0], w.codec)
			nodes = nodes[1:]
		}
	}
	return err
}

// Write appends a batch: an array for each column. It keeps none of them.
func (w *Writer) Write(ctx context.Context, columns []arrow.Array) error {
	workers := parallel.Cores()
	if columns[0].Len() < 1024 {
		workers = 1
	}
	err := parallel.Each(ctx, workers, len(columns), func(_ context.Context, i int) error {
		if w.encoders[i] == nil {
			return nil
		}
		return w.encoders[i].append(columns[i])
	})
	if w.rows += columns[0].Len(); err == nil && (w.rows >= groupRows || w.Buffered() >= groupBytes) {
		return w.Flush()
	}
	return err
}

// Buffered is the memory that the current row group holds, in bytes.
func (w *Writer) Buffered() (size int) {
	for _, e := range w.encoders {
		if e != nil {
			size += e.size()
		}
	}
	return size
}

// Size is roughly how large the file would be if it ended now.
func (w *Writer) Size() int64 { return w.out.offset + int64(w.Buffered()) }

// Flush ends the current row group.
func (w *Writer) Flush() error {
	if w.rows == 0 {
		return nil
	}
	w.out.startGroup(w.rows, nil)
	for _, e := range w.encoders {
		if e == nil {
			continue
		}
		chunks, err := e.finish()
		for _, chunk := range chunks {
			if err == nil {
				err = w.out.addChunk(chunk)
			}
		}
		if err != nil {
			return err
		}
	}
	return w.startGroup()
}

// Close ends the file and returns it, open for reading.
func (w *Writer) Close() (*File, error) {
	if err := w.Flush(); err != nil {
		return nil, err
	}
	return w.out.finish(w.to.Name(), w.to)
}
