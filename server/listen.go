package server

import (
	"cmp"
	"context"
	"crypto/tls"
	"net"
	"sync"
	"time"

	gms "github.com/dolthub/go-mysql-server/server"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/vitess/go/mysql"

	"dredge/internal/fault"
	"dredge/server/state"
	"dredge/server/wire"
)

const (
	maxConnections = 1000
	// These are MySQL's connect_timeout and net_write_timeout.
	loginTimeout = 10 * time.Second
	stallTimeout = time.Minute
)

// A Server answers MySQL clients.
type Server struct {
	// PasswordFile is where root's password is kept, unless it was given.
	PasswordFile string

	engine   *Engine
	gms      *gms.Server
	handler  *handler
	listener net.Listener
}

// Listen opens an address. Any of the limits that is zero has its default.
func (e *Engine) Listen(address string, limits wire.Limits) (s *Server, err error) {
	s = &Server{engine: e, handler: newHandler(e)}
	if _, err := e.core.RootPassword(); err != nil { // the first start makes it
		return nil, err
	}
	if e.core.Config.RootPassword == "" {
		s.PasswordFile = e.core.State.Path(state.RootPasswordFile)
	}
	if _, err := e.core.Accounts.Directory(); err != nil {
		return nil, err
	}
	certificate, err := e.core.State.Certificate()
	if err != nil {
		return nil, err
	}
	limits.Connections = cmp.Or(limits.Connections, maxConnections)
	limits.Login, limits.Stall = cmp.Or(limits.Login, loginTimeout), cmp.Or(limits.Stall, stallTimeout)
	if s.listener, err = net.Listen("tcp", address); err != nil {
		return nil, err
	}
	config := gms.Config{
		Listener: &wire.Gate{Listener: s.listener, Limits: limits}, Protocol: "tcp", Address: s.Address(),
		TLSConfig: &tls.Config{Certificates: []tls.Certificate{certificate}, MinVersion: tls.VersionTLS12},
		ProtocolListenerFactory: func(config gms.Config, listening mysql.ListenerConfig, events gms.ServerEventListener) (gms.ProtocolListener, error) {
			listening.ConnReadTimeout, listening.ConnWriteTimeout, listening.MaxConns = 0, 0, 0 // the gate sets the limits
			listening.AuthServer = newLogin(e.core)
			return gms.MySQLProtocolListenerFactory(config, listening, events)
		},
	}
	newSession := func(ctx context.Context, c *mysql.Conn, address string) (sql.Session, error) {
		login, ok := c.UserData.(loggedIn)
		if !ok {
			return nil, fault.NoLogin.New("the connection has not logged in")
		}
		client := sql.Client{User: login.Account.User, Address: login.Account.Host, Capabilities: c.Capabilities}
		own := e.newSession(sql.NewBaseSessionWithClientServer(address, client, c.ConnectionID), login.Login)
		return own, adoptHandshakeCharset(ctx, c, own)
	}
	s.gms, err = gms.NewServerWithHandler(config, e.gms, sql.NewContext, newSession, nil, func(inner mysql.Handler) (mysql.Handler, error) {
		s.handler.Handler = inner
		return s.handler, nil
	})
	if err != nil {
		return nil, err
	}
	s.handler.sessions = s.gms.SessionManager()
	return s, nil
}

// Address is where the server listens.
func (s *Server) Address() string { return s.listener.Addr().String() }

// Serve answers clients until ctx ends. It then interrupts their statements,
// which remove their uncommitted files, and waits for every connection to close.
func (s *Server) Serve(ctx context.Context) error {
	defer context.AfterFunc(ctx, func() { _ = s.gms.Close() })() // closing cannot fail
	ctx, cancel := context.WithCancel(ctx)
	var background sync.WaitGroup
	defer background.Wait()
	defer cancel()
	for _, loop := range []func(context.Context){s.engine.finishErasures, s.engine.runEvents, s.engine.core.Audit.Run} {
		background.Go(func() { keepRunning(ctx, loop) })
	}
	err := s.gms.Start()
	s.handler.shutDown()
	return err
}
