package server

import (
	"context"
	"errors"
	"io"
	"math"
	"os"
	"os/user"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/sqltypes"

	"dredge/exec"
	"dredge/server/session"
)

// A Local is a session within this process. It needs no password: whoever can
// start the process can read the lake. History names the system's user.
type Local struct {
	engine  *Engine
	session *session.Session
}

// Local starts a session.
func (e *Engine) Local() *Local {
	client := sql.Client{User: rootUser, Address: "localhost"}
	if account, err := user.Current(); err == nil {
		client.User = account.Username
	}
	return e.localAs(client)
}

// localID is far from the ids that connections and their statements get.
const localID = math.MaxInt32

func (e *Engine) localAs(client sql.Client) *Local {
	l := &Local{e, e.newSession(sql.NewBaseSessionWithClientServer("", client, localID))}
	e.gms.ProcessList.AddConnection(l.session.ID(), client.Address)
	e.gms.ProcessList.ConnectionReady(l.session)
	return l
}

// Progress counts the work of the statement that is running.
func (l *Local) Progress() *exec.Progress { return &l.session.Progress }

// Close rolls back any open transaction, and reports whether it had changes.
func (l *Local) Close() (rolledBack bool) {
	rolledBack = l.session.Pending()
	l.session.SessionEnd()
	l.engine.gms.ProcessList.RemoveConnection(localID)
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
func (l *Local) Run(ctx context.Context, statement string, to Receiver) error {
	return guard(ctx, func(ctx context.Context) error { return l.run(ctx, statement, to) })
}

func (l *Local) run(parent context.Context, statement string, to Receiver) (err error) {
	gms := l.engine.gms
	ctx := sql.NewContext(parent, sql.WithSession(l.session), sql.WithQuery(statement), sql.WithProcessList(gms.ProcessList), sql.WithPid(math.MaxInt64),
		sql.WithMemoryManager(gms.MemoryManager), sql.WithServices(sql.Services{LoadInfile: func(name string) (io.ReadCloser, error) { return os.Open(name) }}))
	if ctx, err = gms.ProcessList.BeginQuery(ctx, statement); err != nil {
		return err
	}
	defer ctx.ProcessList.EndQuery(ctx)
	if err := l.session.CommandBegin(); err != nil {
		return err
	}
	defer l.session.CommandEnd()
	columns, rows, _, err := gms.Query(ctx, statement)
	if err != nil {
		return err
	}
	err = send(ctx, columns, rows, to)
	return errors.Join(err, rows.Close(ctx))
}

func send(ctx *sql.Context, columns sql.Schema, rows sql.RowIter, to Receiver) error {
	names, values := make([]string, len(columns)), make([]sqltypes.Value, len(columns))
	for i, c := range columns {
		names[i] = c.Name
	}
	if len(columns) > 0 && !types.IsOkResultSchema(columns) {
		if err := to.Columns(names); err != nil {
			return err
		}
	}
	for {
		row, err := rows.Next(ctx)
		switch {
		case err == io.EOF: //nolint:errorlint // GMS ends its rows with exactly this
			return nil
		case err != nil:
		case types.IsOkResult(row):
			err = to.Affected(row[0].(types.OkResult).RowsAffected)
		case len(columns) > 0:
			for i := 0; i < len(values) && err == nil; i++ {
				values[i], err = columns[i].Type.SQL(ctx, nil, row[i])
			}
			if err == nil {
				err = to.Row(values)
			}
		}
		if err != nil {
			return err
		}
	}
}
