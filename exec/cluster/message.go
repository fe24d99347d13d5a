package cluster

import (
	"bytes"
	"context"
	"crypto/aes"
	"crypto/cipher"
	"encoding/binary"
	"encoding/gob"
	"errors"
	"io"

	"github.com/klauspost/compress/s2"

	"dredge/internal/fault"
)

const (
	keyBytes = 32
	// maxMessageBytes is what one array of Java's holds.
	maxMessageBytes = 2<<30 - 1<<20
	// Most messages are small, and each takes a few blocks to compress.
	blockBytes = 64 << 10
)

func newCipher(key []byte) (cipher.AEAD, error) {
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, err
	}
	return cipher.NewGCMWithRandomNonce(block)
}

func seal(key []byte, v any) ([]byte, error) {
	aead, err := newCipher(key)
	if err != nil {
		return nil, err
	}
	var packed bytes.Buffer
	packer := s2.NewWriter(&packed, s2.WriterBlockSize(blockBytes))
	if err := errors.Join(gob.NewEncoder(packer).Encode(v), packer.Close()); err != nil {
		return nil, err
	}
	if packed.Len() > maxMessageBytes {
		return nil, fault.Limit.New("a job for Spark may carry 2 GiB of keys and source rows; split the source, or SET dredge_spark = 'never'")
	}
	return aead.Seal(nil, nil, packed.Bytes(), nil), nil
}

func unseal(key, sealed []byte, into any) error {
	aead, err := newCipher(key)
	if err != nil {
		return err
	}
	packed, err := aead.Open(nil, nil, sealed, nil)
	if err != nil {
		return fault.Corrupt.New("a message between Dredge and a worker was damaged")
	}
	return gob.NewDecoder(s2.NewReader(bytes.NewReader(packed), s2.ReaderMaxBlockSize(blockBytes))).Decode(into)
}

// On a pipe or a socket, a frame is a kind, a big-endian length of four bytes, and that many bytes.
const (
	frameData     = 'D'
	frameFailed   = 'F' // a worker's sealed failure
	frameProgress = 'P' // a count, in decimal
	frameError    = 'E' // Spark's own, as text
)

func writeFrame(w io.Writer, kind byte, data []byte) error {
	_, err := w.Write(binary.BigEndian.AppendUint32([]byte{kind}, uint32(len(data))))
	if err == nil && len(data) > 0 {
		_, err = w.Write(data)
	}
	return err
}

func readFrame(r io.Reader) (kind byte, _ []byte, _ error) {
	var head [5]byte
	if _, err := io.ReadFull(r, head[:]); err != nil {
		return 0, nil, err
	}
	var data bytes.Buffer
	_, err := io.CopyN(&data, r, int64(binary.BigEndian.Uint32(head[1:])))
	return head[0], data.Bytes(), err
}

// Serve is a worker's process. It reads a key, a job and a slice, and writes one
// frame. The end of its input means that nobody waits for that any more.
func Serve(ctx context.Context, in io.Reader, out io.Writer, handle Handler) (err error) {
	var frames [3][]byte
	for i := range frames {
		if _, frames[i], err = readFrame(in); err != nil {
			return fault.Invalid.New("standard input has no tasks; only a job of Dredge's own starts a worker")
		}
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		_, _ = io.Copy(io.Discard, in) // any end is the end
		cancel()
	}()
	result, err := Work(ctx, frames[0], frames[1], frames[2], handle)
	if answer, ok := errors.AsType[Failed](err); ok {
		return writeFrame(out, frameFailed, answer)
	} else if err != nil {
		return err
	}
	return writeFrame(out, frameData, result)
}
