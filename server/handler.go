package server

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"sync"
	"time"

	gms "github.com/dolthub/go-mysql-server/server"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/mysql"
	"github.com/dolthub/vitess/go/sqltypes"
	"github.com/dolthub/vitess/go/vt/proto/query"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"dredge/internal/fault"
	"dredge/server/audit"
	"dredge/server/command"
	"dredge/server/dialect"
	"dredge/server/session"
	"dredge/server/value"
	"dredge/server/wire"
)

// A handler answers clients' commands. It leaves their sessions to GMS's handler.
type handler struct {
	mysql.Handler
	engine   *Engine
	sessions *gms.SessionManager

	stopping context.Context
	stop     context.CancelFunc
	// running is read-locked by each statement.
	running sync.RWMutex
	open    sync.WaitGroup
	// conns has the socket of each connection.
	conns sync.Map
}

func newHandler(e *Engine) *handler {
	h := &handler{engine: e}
	h.stopping, h.stop = context.WithCancel(context.Background())
	return h
}

func (h *handler) NewConnection(c *mysql.Conn) {
	// PyMySQL turns autocommit off only if the greeting says that it is on.
	c.StatusFlags = mysql.ServerStatusAutocommit
	h.open.Add(1)
	h.engine.metrics.connections.Inc()
	h.conns.Store(c, c.Conn)
	if h.Handler.NewConnection(c); h.stopping.Err() != nil {
		c.Close()
	}
}

func (h *handler) ConnectionAuthenticated(c *mysql.Conn) error {
	socket, _ := h.conns.Load(c)
	if err := socket.(*wire.Socket).LoggedIn(); err != nil {
		return err
	}
	if _, err := handshakeCharset(c); err != nil {
		return err
	}
	wire.Interpose(c, dialect.CountParameters, dialect.MaxBytes)
	return h.Handler.ConnectionAuthenticated(c)
}

func (h *handler) ConnectionClosed(c *mysql.Conn) {
	defer h.open.Done()
	h.engine.metrics.connections.Dec()
	h.conns.Delete(c)
	h.Handler.ConnectionClosed(c)
}

func (h *handler) ConnectionAborted(c *mysql.Conn, reason string) error {
	slog.Info("login failed or was abandoned", "connection", c.ConnectionID, "from", c.RemoteAddr().String())
	// A port scan or a load balancer's probe names no user.
	if c.User != "" {
		entry := audit.Entry{Started: time.Now(), Host: hostOf(c.RemoteAddr().String()), Connection: c.ConnectionID, Code: mysql.ERAccessDeniedError}
		// A name that is no account's may be a password, typed into the wrong field.
		if h.engine.hasAccount(c.User) {
			entry.User = c.User
		}
		h.engine.metrics.failedLogins.Inc()
		h.engine.core.Audit.Add(entry)
	}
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
	for _, socket := range h.conns.Range {
		_ = socket.(net.Conn).Close() // it may be closed already
	}
	h.open.Wait()
}

func (h *handler) ComResetConnection(c *mysql.Conn) error {
	c.StatusFlags = mysql.ServerStatusAutocommit
	return h.Handler.ComResetConnection(c)
}

func (h *handler) ComInitDB(c *mysql.Conn, database string) error {
	own, err := h.sessionOf(context.Background(), c)
	if err != nil {
		return session.WireError(err)
	}
	database, valid := own.ClientCharset.Decode(database)
	if !valid {
		return own.ClientCharset.ErrInvalid()
	}
	return encodeError(h.Handler.ComInitDB(c, database), own.ResultsCharset)
}

func (h *handler) sessionOf(parent context.Context, c *mysql.Conn) (*session.Session, error) {
	ctx, err := h.sessions.NewContextWithQuery(parent, c, "")
	if err != nil {
		return nil, err
	}
	return session.Of(ctx), nil
}

// run runs a statement until it ends, the client hangs up or the server stops.
func (h *handler) run(ctx context.Context, c *mysql.Conn, s *statement, send mysql.ResultSpoolFn) error {
	h.running.RLock()
	defer h.running.RUnlock()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(h.stopping, cancel)()
	conn := c.Conn.(*wire.Conn)
	defer conn.Watch(cancel)()

	s.Engine, s.from = h.engine, c.RemoteAddr().String()
	s.send = func(result *sqltypes.Result) error {
		if result.Rows == nil || s.rows == int64(len(result.Rows)) {
			c.StatusFlags = statusOf(s.ctx)
		}
		encodeResult(result, session.Of(s.ctx).ResultsCharset)
		return send(result, s.rest != "")
	}
	err := s.run(ctx, func(ctx context.Context) (*sql.Context, error) { return h.sessions.NewContextWithQuery(ctx, c, s.text) })
	if err != nil && s.ctx != nil {
		err = encodeError(err, session.Of(s.ctx).ResultsCharset)
	}
	failure := new(mysql.SQLError)
	if !errors.As(err, &failure) {
		return nil
	}
	// As in MySQL, a runbook stops at its first error.
	if s.rest = ""; s.started && c.FlushBuffer() == nil {
		conn.FailResult(failure)
		return nil
	}
	return failure
}

func statusOf(ctx *sql.Context) (flags uint16) {
	if session.Of(ctx).IsAutocommit(ctx) {
		flags |= mysql.ServerStatusAutocommit
	}
	if session.Of(ctx).InTransaction() {
		flags |= mysql.ServerInTransaction
	}
	return flags
}

func (h *handler) ComQuery(ctx context.Context, c *mysql.Conn, text string, send mysql.ResultSpoolFn) error {
	return h.run(ctx, c, &statement{text: text}, send)
}

func (h *handler) ComMultiQuery(ctx context.Context, c *mysql.Conn, text string, send mysql.ResultSpoolFn) (string, error) {
	s := &statement{text: text, many: true}
	err := h.run(ctx, c, s, send)
	return s.rest, err
}

func (h *handler) ComStmtExecute(ctx context.Context, c *mysql.Conn, prepared *mysql.PrepareData, send func(*sqltypes.Result) error) error {
	bindings, err := wire.Bindings(prepared)
	if err != nil {
		return session.WireError(err)
	}
	s := &statement{text: prepared.PrepareStmt, decoded: true, bindings: bindings}
	return h.run(ctx, c, s, func(result *sqltypes.Result, _ bool) error { return send(result) })
}

func (h *handler) ComPrepare(ctx context.Context, c *mysql.Conn, seen string, prepared *mysql.PrepareData) ([]*query.Field, error) {
	text := c.Conn.(*wire.Conn).Preparing(seen)
	own, err := h.sessionOf(ctx, c)
	if err != nil {
		return nil, session.WireError(err)
	}
	if !own.ClientCharset.Unchanged(text) {
		text, err = dialect.Decode(text, own.ClientCharset)
	}
	var fields []*query.Field
	if err == nil {
		prepared.PrepareStmt = text
		fields, err = h.fieldsOf(ctx, c, text)
	}
	if err != nil {
		delete(c.PrepareData, prepared.StatementID)
	}
	return encodeFields(fields, own.ResultsCharset), encodeError(err, own.ResultsCharset)
}

const maxPrepared = 16_382 // as in MySQL

func (h *handler) fieldsOf(parent context.Context, c *mysql.Conn, text string) (_ []*query.Field, err error) {
	defer fault.Internal.Recover(&err)
	if dialect.CountParameters(text) > wire.MaxParameters {
		return nil, fault.Limit.New("a prepared statement can have up to %d parameters", wire.MaxParameters)
	}
	if len(c.PrepareData) > maxPrepared {
		return nil, fault.Limit.New("a connection can have up to %d prepared statements; close those that it has done with", maxPrepared)
	}
	ctx, err := h.sessions.NewContextWithQuery(parent, c, text)
	if err != nil {
		return nil, err
	}
	own := session.Of(ctx)
	defer own.EndStatement(nil)
	if err := own.BeginStatement(ctx); err != nil {
		return nil, err
	}
	parsed, _, _, err := h.engine.gms.Parser.Parse(ctx, text, false)
	if _, isIndirect := parsed.(*ast.Execute); err != nil || isIndirect {
		return nil, err
	}
	if err := command.Admit(ctx, parsed); err != nil {
		return nil, err
	}
	bound, _, err := h.engine.bind(ctx, text, parsed, nil)
	if _, isExplain := parsed.(*ast.Explain); isExplain && isQuery(parsed) {
		return value.Fields(ctx, planColumns), err
	} else if err != nil || types.IsOkResultSchema(bound.Schema(ctx)) {
		return nil, err
	}
	return value.Fields(ctx, bound.Schema(ctx)), nil
}
