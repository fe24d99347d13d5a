package server

import (
	"context"
	"io"
	"os"
	"os/user"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/vitess/go/sqltypes"

	"dredge/exec"
	"dredge/server/auth"
	"dredge/server/session"
	"dredge/server/tables"
)

// A Local is a session within this process. It needs no password: whoever can
// start the process can read the lake. History names the system's user.
type Local struct {
	engine  *Engine
	session *session.Session
	// from stands for a client's host, and openFile for its files.
	from     string
	openFile func(string) (io.ReadCloser, error)
}

// Local starts a session as root.
func (e *Engine) Local() *Local {
	name := auth.Root.User
	if account, err := user.Current(); err == nil {
		name = account.Username
	}
	l := e.localAs(auth.Root, name, "localhost")
	l.openFile = func(name string) (io.ReadCloser, error) { return os.Open(name) }
	return l
}

// firstLocalID is far from the ids that connections and their statements get.
const firstLocalID = 1 << 31

// localAs starts a session with an account's privileges. History shows it as user, and the query log as coming from a place.
func (e *Engine) localAs(account auth.Name, user, from string) *Local {
	id := firstLocalID | e.locals.Add(1)
	base := sql.NewBaseSessionWithClientServer("", sql.Client{User: user, Address: account.Host}, id)
	l := &Local{engine: e, session: e.newSession(base, auth.Login{Account: account}), from: from}
	l.openFile = func(string) (io.ReadCloser, error) { return nil, tables.ErrServerFiles }
	e.gms.ProcessList.AddConnection(id, from)
	e.gms.ProcessList.ConnectionReady(l.session)
	return l
}

// Progress counts the work of the statement that is running.
func (l *Local) Progress() *exec.Progress { return &l.session.Progress }

// UnsettledRequests describes the erasure requests whose last answer in this session calls for a person.
func (l *Local) UnsettledRequests() []string { return l.session.UnsettledRequests() }

// Close rolls back any open transaction, and reports whether it had changes.
func (l *Local) Close() (rolledBack bool) {
	rolledBack = l.session.Pending()
	l.session.SessionEnd()
	l.engine.gms.ProcessList.RemoveConnection(l.session.ID())
	return rolledBack
}

// A Receiver takes the answer to a statement: columns and rows, or a count.
type Receiver interface {
	Columns(names []string) error
	// Row's values are valid only during the call.
	Row(values []sqltypes.Value) error
	Affected(rows uint64) error
}

// Run runs one statement.
func (l *Local) Run(ctx context.Context, text string, to Receiver) error {
	named := false
	s := &statement{Engine: l.engine, from: l.from, text: text, send: func(result *sqltypes.Result) (err error) {
		if len(result.Fields) == 0 {
			return to.Affected(result.RowsAffected)
		}
		if !named {
			names := make([]string, len(result.Fields))
			for i, f := range result.Fields {
				names[i] = f.Name
			}
			named, err = true, to.Columns(names)
		}
		for i := 0; i < len(result.Rows) && err == nil; i++ {
			err = to.Row(result.Rows[i])
		}
		return err
	}}
	gms := l.engine.gms
	return s.run(ctx, func(ctx context.Context) (*sql.Context, error) {
		return sql.NewContext(ctx, sql.WithSession(l.session), sql.WithQuery(text), sql.WithProcessList(gms.ProcessList), sql.WithPid(uint64(l.session.ID())<<32),
			sql.WithMemoryManager(gms.MemoryManager), sql.WithServices(sql.Services{LoadInfile: l.openFile})), nil
	})
}
