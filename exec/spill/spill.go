// Package spill gives a statement disk space for what does not fit in memory.
// Its files are unlinked as soon as they are open, so not even a crash leaves
// personal data in one.
package spill

import (
	"errors"
	"fmt"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"

	"dredge/lakefmt/column"
)

// NewFile returns an empty file that has no name.
func NewFile(dir string) (*os.File, error) {
	f, err := os.CreateTemp(dir, "spill-")
	if err != nil {
		return nil, fmt.Errorf("cannot spill to disk: %w", err)
	}
	if err := os.Remove(f.Name()); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}

const (
	// mappingBytes is the address space of one buffer. Only what is written takes up disk.
	mappingBytes = 1 << 33
	// smallBytes is the size below which a buffer stays in memory.
	smallBytes = 1 << 20
	// aheadBytes are claimed on disk beyond a buffer's end, so that a full disk
	// is an error here rather than a fault in the middle of an append.
	aheadBytes = 16 << 20
)

// An Arena moves buffers into mapped files. They keep working as slices with
// room to grow, and the kernel decides which of their pages stay in memory.
// The zero Arena is ready to use.
type Arena struct {
	mappings map[*byte]*mapping
}

type mapping struct {
	file    *os.File
	data    []byte
	claimed int
}

// Adopt moves a buffer to disk. Call it again as the buffer grows.
func (a *Arena) Adopt(dir string, p *column.Packed) error {
	data, err := a.adopt(dir, p.Data)
	if err != nil {
		return err
	}
	offsets, err := a.adopt(dir, column.Recast[byte](p.Offsets))
	if err != nil {
		return err
	}
	if p.Data = data; cap(offsets) == mappingBytes {
		p.Offsets = column.Recast[int32](offsets[:mappingBytes])[:len(p.Offsets)]
	}
	return nil
}

func (a *Arena) adopt(dir string, buf []byte) (_ []byte, err error) {
	if len(buf) < smallBytes {
		return buf, nil
	}
	m, moved := a.mappings[unsafe.SliceData(buf)]
	if !moved {
		if m, err = a.newMapping(dir); err != nil {
			return nil, err
		}
		if m.claimed, err = m.file.WriteAt(buf, 0); err != nil {
			return nil, fmt.Errorf("cannot spill to disk: %w", err)
		}
	}
	if m.claimed = max(m.claimed, len(buf)); m.claimed < len(buf)+aheadBytes/2 {
		if _, err := m.file.WriteAt(make([]byte, aheadBytes), int64(m.claimed)); err != nil {
			return nil, fmt.Errorf("cannot spill to disk: %w", err)
		}
		m.claimed += aheadBytes
		_ = unix.Madvise(m.data[:len(buf)], unix.MADV_DONTNEED) // a hint; the file keeps the bytes
	}
	return m.data[:len(buf)], nil
}

func (a *Arena) newMapping(dir string) (*mapping, error) {
	f, err := NewFile(dir)
	if err != nil {
		return nil, err
	}
	m := &mapping{file: f}
	if err = f.Truncate(mappingBytes); err == nil {
		m.data, err = unix.Mmap(int(f.Fd()), 0, mappingBytes, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot spill to disk: %w", errors.Join(err, f.Close()))
	}
	if a.mappings == nil {
		a.mappings = map[*byte]*mapping{}
	}
	a.mappings[&m.data[0]] = m
	return m, nil
}

// InUse reports whether any buffer has been moved.
func (a *Arena) InUse() bool { return len(a.mappings) > 0 }

// Close frees the disk space. No adopted buffer may be used afterwards.
func (a *Arena) Close() {
	for _, m := range a.mappings {
		_, _ = unix.Munmap(m.data), m.file.Close() // nothing in it is wanted
	}
	a.mappings = nil
}
