// Package wire sits between a client's connection and Vitess, which speaks the
// protocol, and makes up for what Vitess cannot do: prepare a statement that
// its own grammar lacks, and report an error in the middle of a result.
//
// A packet is a length of three bytes, a sequence number, and a payload. A
// command's first packet has the sequence number 0, and its type in its first byte.
package wire

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
	"net"
	"os"
	"reflect"
	"strings"
	"sync"
	"time"

	"github.com/dolthub/vitess/go/mysql"
)

const headerBytes = 4

// A Conn is a connection that has logged in. Only Vitess's goroutine for it may call its methods.
type Conn struct {
	net.Conn
	in *bufio.Reader
	// countParameters is for the text of a statement to prepare.
	countParameters func(string) int
	// size counts the bytes of a command and of the long parameters before it, up to maxBytes.
	size, maxBytes int
	lastCommand    byte

	// pending is read first, and then so many bytes that are left of the packet.
	pending []byte
	left    int
	// unwatch is set during a statement, when any packet is a part of a file that the client sends.
	unwatch func()
	// preparing is the text that a stand-in was put in place of.
	preparing string
	failure   *mysql.SQLError
}

// Interpose puts a Conn under a connection that has just logged in.
func Interpose(c *mysql.Conn, countParameters func(string) int, maxBytes int) {
	c.Conn = &Conn{Conn: c.Conn, in: bufio.NewReaderSize(c.Conn, mysql.DefaultConnBufferSize), countParameters: countParameters, maxBytes: maxBytes}
	// Vitess does the same when it starts TLS, and offers no way to come after that.
	(*bufio.Reader)(reflect.ValueOf(c).Elem().FieldByName("bufferedReader").UnsafePointer()).Reset(c.Conn)
}

func packet(sequence byte, payload []byte) []byte {
	return append(binary.LittleEndian.AppendUint32(nil, uint32(len(payload))|uint32(sequence)<<24), payload...)
}

func (c *Conn) Read(p []byte) (int, error) {
	if c.unwatch != nil {
		c.unwatch()
		return c.in.Read(p)
	}
	if len(c.pending) == 0 && c.left == 0 {
		if err := c.nextPacket(); err != nil {
			return 0, err
		}
	}
	if n := copy(p, c.pending); n > 0 {
		c.pending = c.pending[n:]
		return n, nil
	}
	n, err := c.in.Read(p[:min(len(p), c.left)])
	c.left -= n
	return n, err
}

// executeFlags is the place of the flags in a COM_STMT_EXECUTE, after its type and its statement's id.
const executeFlags = headerBytes + 5

func (c *Conn) nextPacket() error {
	head, err := c.in.Peek(headerBytes)
	if err != nil {
		return err
	}
	length, isCommand := int(binary.LittleEndian.Uint32(head)&mysql.MaxPacketSize), head[3] == 0
	if isCommand && c.lastCommand != mysql.ComStmtSendLongData {
		c.size = 0
	}
	if c.size += length; c.size > c.maxBytes+slackBytes {
		return c.refuseCommand()
	}
	if c.left = headerBytes + length; !isCommand {
		return nil
	} else if length == 0 {
		return io.ErrUnexpectedEOF
	}
	if head, err = c.in.Peek(min(c.left, executeFlags+1)); err != nil {
		return err
	}
	c.lastCommand = head[headerBytes]
	switch command := c.lastCommand; {
	case command == mysql.ComStmtExecute && len(head) > executeFlags:
		// A server may decline a cursor, and then just sends the rows. Vitess would share the session with one.
		head[executeFlags] &^= mysql.ReadOnly | mysql.ForUpdate | mysql.Scrollable
	case command == mysql.ComPrepare && length < mysql.MaxPacketSize:
		whole := make([]byte, c.left)
		if _, err := io.ReadFull(c.in, whole); err != nil {
			return err
		}
		// Vitess parses the text only to count its parameters.
		c.preparing, c.left = string(whole[headerBytes+1:]), 0
		c.pending = packet(0, append([]byte{command}, "SELECT 0"+strings.Repeat(",?", min(c.countParameters(c.preparing), MaxParameters))...))
	}
	return nil
}

const (
	// slackBytes are for what a command has besides its statement.
	slackBytes        = 1 << 10
	errPacketTooLarge = 1153
)

// refuseCommand skips the rest of a command, since a client reads nothing until it has sent that. The connection then ends.
func (c *Conn) refuseCommand() error {
	var head [headerBytes]byte
	for length := int64(mysql.MaxPacketSize); length == mysql.MaxPacketSize; {
		_, err := io.ReadFull(c.in, head[:])
		if length = int64(binary.LittleEndian.Uint32(head[:]) & mysql.MaxPacketSize); err == nil {
			_, err = io.CopyN(io.Discard, c.in, length)
		}
		if err != nil {
			return err
		}
	}
	refusal := mysql.NewSQLError(errPacketTooLarge, "08S01", "the statement is longer than %d bytes; load large lists with LOAD DATA LOCAL INFILE", c.maxBytes)
	_, err := c.Conn.Write(packet(head[3]+1, errorPayload(refusal)))
	return errors.Join(refusal, err)
}

func errorPayload(err *mysql.SQLError) []byte {
	return append(binary.LittleEndian.AppendUint16([]byte{mysql.ErrPacket}, uint16(err.Num)), "#"+err.State+err.Message...)
}

// MaxParameters is as many as the protocol can count.
const MaxParameters = 1<<16 - 1

// Preparing returns the statement that the client asked to prepare, given the text that Vitess saw.
func (c *Conn) Preparing(seen string) (text string) {
	if text, c.preparing = c.preparing, ""; text == "" && !strings.HasPrefix(seen, "SELECT 0") {
		return seen
	}
	return text
}

// FailResult makes the next packet, which would end a result, an error instead. Vitess must have flushed all before it.
func (c *Conn) FailResult(err *mysql.SQLError) { c.failure = err }

func (c *Conn) Write(p []byte) (int, error) {
	if c.failure == nil {
		return c.Conn.Write(p)
	}
	payload := errorPayload(c.failure)
	c.failure = nil
	_, err := c.Conn.Write(packet(p[3], payload))
	return len(p), err
}

// watchAfter spares quick statements the cost of being watched.
const watchAfter = 50 * time.Millisecond

// Watch calls hungUp if the client goes away before the statement ends, which the returned function says.
func (c *Conn) Watch(hungUp func()) (end func()) {
	done := make(chan struct{})
	timer := time.AfterFunc(watchAfter, func() {
		defer close(done)
		if _, err := c.in.Peek(1); err != nil && !errors.Is(err, os.ErrDeadlineExceeded) {
			hungUp()
		}
	})
	c.unwatch = sync.OnceFunc(func() {
		if !timer.Stop() {
			// These fail only on a closed connection, whose read has ended too.
			_ = c.SetReadDeadline(time.Now())
			<-done
			_ = c.SetReadDeadline(time.Time{})
		}
	})
	return func() {
		c.unwatch()
		c.unwatch = nil
	}
}
