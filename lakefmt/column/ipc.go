package column

import (
	"errors"
	"io"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
)

// Encode writes columns of one length as an Arrow stream.
func Encode(to io.Writer, columns []arrow.Array) error {
	fields := make([]arrow.Field, len(columns))
	for c, values := range columns {
		fields[c] = arrow.Field{Type: values.DataType(), Nullable: true}
	}
	batch := array.NewRecordBatch(arrow.NewSchema(fields, nil), columns, -1)
	w := ipc.NewWriter(to, ipc.WithSchema(batch.Schema()))
	return errors.Join(w.Write(batch), w.Close())
}

// Decode is the inverse of Encode.
func Decode(from io.Reader) ([]arrow.Array, error) {
	r, err := ipc.NewReader(from)
	if err != nil {
		return nil, err
	}
	batch, err := r.Read()
	if err != nil {
		return nil, err
	}
	return batch.Columns(), nil
}
