package spill

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"sync"
	"sync/atomic"

	"dredge/lakefmt/column"

	"github.com/apache/arrow-go/v18/arrow"
)

// A Shelf puts rows aside: in memory while it has room, and then on disk. It is safe for concurrent use.
type Shelf struct {
	dir string
	// hasRoom claims memory, if there is any.
	hasRoom func(bytes int64) bool

	mu   sync.Mutex
	file *os.File
	end  int64
}

// NewShelf returns an empty shelf.
func NewShelf(dir string, hasRoom func(bytes int64) bool) *Shelf {
	return &Shelf{dir: dir, hasRoom: hasRoom}
}

// UpTo is room for so many bytes.
func UpTo(limit int64) func(int64) bool {
	var used atomic.Int64
	return func(bytes int64) bool { return used.Add(bytes) <= limit }
}

// A Piece is some rows on a shelf: as they were given, or as an Arrow stream.
type Piece struct {
	Size    int64
	columns []arrow.Array
	stream  io.ReaderAt
	at      int64
}

var streamBuffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// Keep stores columns of a known size that nobody will change.
func (s *Shelf) Keep(columns []arrow.Array, size int) (Piece, error) {
	if s.hasRoom(int64(size)) {
		return Piece{Size: int64(size), columns: columns}, nil
	}
	return s.Copy(columns)
}

// Copy stores a copy of some columns.
func (s *Shelf) Copy(columns []arrow.Array) (Piece, error) {
	stream := streamBuffers.Get().(*bytes.Buffer)
	defer streamBuffers.Put(stream)
	stream.Reset()
	if err := column.Encode(stream, columns); err != nil {
		return Piece{}, err
	}
	size := int64(stream.Len())
	if s.hasRoom(size) {
		return Piece{Size: size, stream: bytes.NewReader(bytes.Clone(stream.Bytes()))}, nil
	}
	file, at, err := s.reserve(size)
	if err != nil {
		return Piece{}, err
	}
	if _, err := file.WriteAt(stream.Bytes(), at); err != nil {
		return Piece{}, fmt.Errorf("cannot spill to disk: %w", err)
	}
	return Piece{Size: size, stream: file, at: at}, nil
}

func (s *Shelf) reserve(size int64) (_ *os.File, at int64, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.file == nil {
		s.file, err = NewFile(s.dir)
	}
	s.end += size
	return s.file, s.end - size, err
}

// Spilled reports whether the shelf has used the disk.
func (s *Shelf) Spilled() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.file != nil
}

// Close frees the disk space.
func (s *Shelf) Close() {
	if s.file != nil {
		_ = s.file.Close() // nothing in it is wanted
	}
}

// Read returns the piece's columns.
func (p Piece) Read() ([]arrow.Array, error) {
	if p.stream == nil {
		return p.columns, nil
	}
	return column.Decode(io.NewSectionReader(p.stream, p.at, p.Size))
}
