package zorder

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"

	"dredge/exec"
	"dredge/exec/spill"
)

// A shelf stores pieces: in memory while it has room, and then on disk.
type shelf struct {
	env *exec.Env

	mu   sync.Mutex
	room int64
	file *os.File
	end  int64
}

// A piece is some rows as an Arrow stream.
type piece struct{ *io.SectionReader }

var streamBuffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

func (s *shelf) put(columns []arrow.Array) (piece, error) {
	fields := make([]arrow.Field, len(columns))
	for c, values := range columns {
		fields[c] = arrow.Field{Type: values.DataType(), Nullable: true}
	}
	batch := array.NewRecordBatch(arrow.NewSchema(fields, nil), columns, -1)
	stream := streamBuffers.Get().(*bytes.Buffer)
	defer streamBuffers.Put(stream)
	stream.Reset()
	w := ipc.NewWriter(stream, ipc.WithSchema(batch.Schema()))
	if err := errors.Join(w.Write(batch), w.Close()); err != nil {
		return piece{}, err
	}
	size := int64(stream.Len())
	file, at, err := s.reserve(size)
	if file == nil {
		return piece{io.NewSectionReader(bytes.NewReader(bytes.Clone(stream.Bytes())), 0, size)}, err
	}
	if _, err := file.WriteAt(stream.Bytes(), at); err != nil {
		return piece{}, fmt.Errorf("cannot spill to disk: %w", err)
	}
	return piece{io.NewSectionReader(file, at, size)}, nil
}

// reserve returns a place in the file, or no file if there is room in memory.
func (s *shelf) reserve(size int64) (_ *os.File, at int64, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.room -= size; s.room >= 0 {
		return nil, 0, nil
	}
	if s.file == nil {
		s.env.NoteSpill()
		s.file, err = spill.NewFile(s.env.SpillDir)
	}
	s.end += size
	return s.file, s.end - size, err
}

func (s *shelf) close() {
	if s.file != nil {
		_ = s.file.Close() // nothing in it is wanted
	}
}

func (p piece) read() ([]arrow.Array, error) {
	r, err := ipc.NewReader(p)
	if err != nil {
		return nil, err
	}
	batch, err := r.Read()
	if err != nil {
		return nil, err
	}
	return batch.Columns(), nil
}
