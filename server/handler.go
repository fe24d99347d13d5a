package server

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/dolthub/vitess/go/mysql"
	"github.com/dolthub/vitess/go/sqltypes"
	"github.com/dolthub/vitess/go/vt/proto/query"

	"dredge/server/dialect"
	"dredge/server/session"
)

// A handler wraps GMS's. It guards each statement, and logs what is safe to
// log: never a literal or an error's text.
type handler struct {
	mysql.Handler

	stopping context.Context
	stop     context.CancelFunc
	// running is read-locked by each statement.
	running sync.RWMutex
	open    sync.WaitGroup
	conns   sync.Map
}

func newHandler() *handler {
	h := new(handler)
	h.stopping, h.stop = context.WithCancel(context.Background())
	return h
}

func (h *handler) NewConnection(c *mysql.Conn) {
	// PyMySQL turns autocommit off only if the greeting says that it is on.
	c.StatusFlags = mysql.ServerStatusAutocommit
	h.open.Add(1)
	h.conns.Store(c, nil)
	if h.Handler.NewConnection(c); h.stopping.Err() != nil {
		c.Close()
	}
}

func (h *handler) ConnectionClosed(c *mysql.Conn) {
	defer h.open.Done()
	h.conns.Delete(c)
	h.Handler.ConnectionClosed(c)
}

func (h *handler) ConnectionAborted(c *mysql.Conn, reason string) error {
	slog.Info("login failed or was abandoned", "connection", c.ConnectionID, "from", c.RemoteAddr().String())
	return h.Handler.ConnectionAborted(c, reason)
}

// answerGrace is how long interrupted statements get to tell their clients so.
const answerGrace = 2 * time.Second

func (h *handler) shutDown() {
	h.stop()
	idle := make(chan struct{})
	go func() {
		h.running.Lock()
		defer h.running.Unlock()
		close(idle)
	}()
	select {
	case <-idle:
	case <-time.After(answerGrace):
	}
	for c := range h.conns.Range {
		c.(*mysql.Conn).Close()
	}
	h.open.Wait()
}

func (h *handler) statement(ctx context.Context, c *mysql.Conn, text string, run func(context.Context) error) error {
	h.running.RLock()
	defer h.running.RUnlock()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(h.stopping, cancel)()
	err := guard(ctx, run)
	if wire := new(mysql.SQLError); errors.As(err, &wire) {
		// Not even its redacted text: a value whose quotes were forgotten reads as a name.
		slog.Info("statement failed", "connection", c.ConnectionID, "user", c.User, "code", wire.Num, "digest", dialect.Digest(text))
	}
	return err
}

func (h *handler) ComResetConnection(c *mysql.Conn) error {
	c.StatusFlags = mysql.ServerStatusAutocommit
	return h.Handler.ComResetConnection(c)
}

func (h *handler) ComInitDB(c *mysql.Conn, database string) error {
	return session.WireError(h.Handler.ComInitDB(c, database))
}

func (h *handler) ComQuery(ctx context.Context, c *mysql.Conn, text string, send mysql.ResultSpoolFn) error {
	return h.statement(ctx, c, text, func(ctx context.Context) error { return h.Handler.ComQuery(ctx, c, text, send) })
}

func (h *handler) ComMultiQuery(ctx context.Context, c *mysql.Conn, text string, send mysql.ResultSpoolFn) (rest string, err error) {
	err = h.statement(ctx, c, text, func(ctx context.Context) (err error) {
		rest, err = h.Handler.ComMultiQuery(ctx, c, text, send)
		return err
	})
	if err != nil {
		rest = "" // as in MySQL, a runbook stops at its first error
	}
	return rest, err
}

func (h *handler) ComPrepare(ctx context.Context, c *mysql.Conn, text string, prepared *mysql.PrepareData) (fields []*query.Field, err error) {
	err = h.statement(ctx, c, text, func(ctx context.Context) (err error) {
		fields, err = h.Handler.ComPrepare(ctx, c, text, prepared)
		return err
	})
	return fields, err
}

func (h *handler) ComStmtExecute(ctx context.Context, c *mysql.Conn, prepared *mysql.PrepareData, send func(*sqltypes.Result) error) error {
	return h.statement(ctx, c, prepared.PrepareStmt, func(ctx context.Context) error { return h.Handler.ComStmtExecute(ctx, c, prepared, send) })
}
