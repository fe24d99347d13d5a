package wire

import (
	"errors"
	"io"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dolthub/vitess/go/mysql"
)

// Limits are what a Gate holds clients to.
type Limits struct {
	Connections int
	// Login is how long a client has to log in, and Stall how long it may take none of an answer.
	Login, Stall time.Duration
}

const (
	maxLoginBytes = 256 << 10
	// stallBytes must go within the limit, which any working network manages.
	stallBytes = 256 << 10

	errTooManyConnections = 1040
)

// A Gate is a listener whose connections are Sockets.
type Gate struct {
	net.Listener
	Limits
	open atomic.Int64
}

// Accept tells the clients that it has no room for so. It fails only once it is closed.
func (g *Gate) Accept() (net.Conn, error) {
	for {
		conn, err := g.Listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return nil, err
		} else if err != nil { // the process is out of descriptors, for now
			time.Sleep(50 * time.Millisecond)
			continue
		}
		s := &Socket{Conn: conn, stall: g.Stall, leave: sync.OnceFunc(func() { g.open.Add(-1) })}
		if g.open.Add(1) <= int64(g.Connections) {
			_ = conn.SetReadDeadline(time.Now().Add(g.Login)) // if this fails, so do its reads
			return s, nil
		}
		_, _ = conn.Write(packet(0, errorPayload(mysql.NewSQLError(errTooManyConnections, "08004", "Too many connections")))) // it may have gone
		_ = s.Close()
	}
}

// A Socket is a client's connection, below any TLS.
type Socket struct {
	net.Conn
	stall    time.Duration
	leave    func()
	loggedIn bool
	received int
}

// LoggedIn lifts the limits on a client that has not.
func (s *Socket) LoggedIn() error {
	s.loggedIn = true
	return s.SetReadDeadline(time.Time{})
}

func (s *Socket) Read(p []byte) (int, error) {
	if s.loggedIn {
		return s.Conn.Read(p)
	} else if s.received > maxLoginBytes {
		return 0, io.ErrUnexpectedEOF
	}
	n, err := s.Conn.Read(p)
	s.received += n
	return n, err
}

func (s *Socket) Write(p []byte) (written int, _ error) {
	for part := range slices.Chunk(p, stallBytes) {
		_ = s.SetWriteDeadline(time.Now().Add(s.stall)) // if this fails, so does the write
		n, err := s.Conn.Write(part)
		if written += n; err != nil {
			return written, errors.Join(err, s.Close())
		}
	}
	return written, nil
}

// Close makes room for another.
func (s *Socket) Close() error {
	s.leave()
	return s.Conn.Close()
}
