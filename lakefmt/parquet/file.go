// Package parquet scans, writes and splices Parquet files.
//
// A file is a run of row groups and a footer that locates them:
//
//	"PAR1" | row group... | Bloom filters | page indexes | footer | footer length | "PAR1"
//	row group = one chunk for each leaf of the schema
//	chunk     = [dictionary page] data page...
//	data page = header | repetition levels | definition levels | values
//
// A page has one pair of levels for each entry of its leaf. A repetition level
// of zero starts a row; a definition level below the leaf's own says which
// ancestor is NULL or empty, and then no value is stored. Version 1 pages
// compress levels and values together, version 2 pages only the values.
//
// Splice is why this package walks pages itself: it removes rows by editing
// only the pages that hold them.
//
// A File is safe for concurrent use. Readers and Writers are not. Damage gives
// a fault.Corrupt that names the file and never quotes a value.
package parquet

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"sync"

	"dredge/internal/fault"
)

const (
	magic = "PAR1"

	maxFooterBytes = 256 << 20
	maxPageBytes   = 1 << 30
	maxPageEntries = 1 << 28
	// A page of more than anyRatioBytes may be at most maxRatio times its compressed size.
	anyRatioBytes = 64 << 20
	maxRatio      = 1000
	// maxFileRows lets a row position be an int32.
	maxFileRows = math.MaxInt32

	// tailBytes is read from the end of a file in the hope that it holds the
	// whole footer or, better, the whole file.
	tailBytes = 64 << 10
)

// A File is an open Parquet file.
type File struct {
	name   string
	reader io.ReaderAt
	size   int64
	tail   []byte
	footer fileMeta
	root   *node
	leaves []*node
	groups []Group
	// indexes asks once for the page indexes.
	indexes sync.Once
}

// A Group is the run of rows that one row group holds.
type Group struct {
	First, Rows int
}

// Open reads a file's footer. The name is used only in errors.
func Open(name string, r io.ReaderAt, size int64) (*File, error) {
	f := &File{name: name, reader: r, size: size}
	if err := f.readFooter(); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return f, nil
}

// Groups lists the row groups in order.
func (f *File) Groups() []Group { return f.groups }

// Size is the file's length in bytes.
func (f *File) Size() int64 { return f.size }

// NumRows is the number of rows in the file.
func (f *File) NumRows() int { return int(f.footer.NumRows) }

func (f *File) readFooter() (err error) {
	defer fault.Corrupt.Recover(&err)
	if f.size < 12 {
		return fault.Corrupt.New("not a Parquet file: it has only %d bytes", f.size)
	}
	if f.tail, err = f.read(nil, max(0, f.size-tailBytes), min(f.size, tailBytes)); err != nil {
		return err
	}
	switch string(f.tail[len(f.tail)-4:]) {
	case magic:
	case "PARE":
		return fault.Unsupported.New("encrypted Parquet files are not supported")
	default:
		return fault.Corrupt.New("not a Parquet file, or cut short: it does not end in %s", magic)
	}
	length := int64(binary.LittleEndian.Uint32(f.tail[len(f.tail)-8:]))
	if length > maxFooterBytes {
		return fault.Limit.New("the footer claims %d bytes; the limit is %d", length, maxFooterBytes)
	}
	if err := f.readStruct(f.size-8-length, length, &f.footer); err != nil {
		return fmt.Errorf("footer: %w", err)
	}
	if f.footer.Encryption != nil {
		return fault.Unsupported.New("encrypted Parquet files are not supported")
	}
	if f.root, f.leaves, err = buildTree(f.footer.Schema); err != nil {
		return err
	}
	return f.checkGroups()
}

func (f *File) checkGroups() error {
	first := int64(0)
	for g, group := range f.footer.RowGroups {
		if len(group.Columns) != len(f.leaves) || group.NumRows < 0 {
			return fault.Corrupt.New("row group %d does not match the schema", g)
		}
		if group.NumRows > maxFileRows-first {
			return fault.Limit.New("the file has more than %d rows", maxFileRows)
		}
		for i, leaf := range f.leaves {
			// The counts vouch for each other before either sizes a buffer.
			entries := group.Columns[i].Meta.NumValues
			if entries < group.NumRows || leaf.rep == 0 && entries != group.NumRows {
				return fault.Corrupt.New("row group %d has %d rows, but column %s has %d values", g, group.NumRows, leaf, entries)
			}
		}
		f.groups = append(f.groups, Group{First: int(first), Rows: int(group.NumRows)})
		first += group.NumRows
	}
	// Early versions of parquet-rs left the file's own count at zero.
	if f.footer.NumRows != first && f.footer.NumRows != 0 {
		return fault.Corrupt.New("the footer counts %d rows, but its row groups hold %d", f.footer.NumRows, first)
	}
	f.footer.NumRows = first
	return nil
}

// read returns a range of the file: a part of the tail, or else a buffer from
// allocate, which may be nil.
func (f *File) read(allocate func(n int) []byte, offset, length int64) ([]byte, error) {
	if offset < 0 || length < 0 || length > f.size-offset {
		return nil, fault.Corrupt.New("%d bytes at offset %d lie outside the file", length, offset)
	}
	if inTail := offset - (f.size - int64(len(f.tail))); inTail >= 0 {
		return f.tail[inTail : inTail+length], nil
	}
	var buf []byte
	if allocate != nil {
		buf = allocate(int(length))
	} else {
		buf = make([]byte, length)
	}
	if _, err := f.reader.ReadAt(buf, offset); errors.Is(err, io.EOF) {
		return nil, fault.Corrupt.New("the file is shorter than its stated %d bytes", f.size)
	} else if err != nil {
		return nil, err
	}
	return buf, nil
}

func (f *File) readStruct(offset, length int64, into any) error {
	data, err := f.read(nil, offset, length)
	if err == nil {
		_, err = decodeThrift(data, into)
	}
	return err
}

// locate, when deferred, adds a chunk's place to an error.
func (f *File) locate(group int, leaf *node, err *error) {
	if *err != nil {
		*err = fmt.Errorf("%s: row group %d, column %s: %w", f.name, group, leaf, *err)
	}
}
