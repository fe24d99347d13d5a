package server

import (
	"cmp"
	"context"
	"errors"
	"os"

	"github.com/dolthub/go-mysql-server/sql"

	"dredge/exec/cluster"
	"dredge/exec/dml"
	"dredge/privacy/search"
	"dredge/server/auth"
	"dredge/server/command"
	"dredge/server/engine"
	"dredge/server/session"
)

// Worker returns what does a slice of another Dredge's job, within so many bytes. It commits nothing.
func Worker(memory int64) cluster.Handler {
	return func(parent context.Context, from, job any, slice cluster.Slice) (_ any, err error) {
		site := from.(*session.Site)
		storage, err := site.Lake.Open(parent, memory/2)
		if err != nil {
			return nil, err
		}
		e, err := newEngine(engine.OpenWorker(Config{Lake: storage, Memory: memory, State: os.TempDir()}))
		if err != nil {
			return nil, err
		}
		defer func() { err = errors.Join(err, e.Close()) }() // this makes its new files durable
		own := e.newSession(sql.NewBaseSessionWithClientServer("", site.Client, site.Connection), auth.Login{Account: auth.Root})
		ctx := sql.NewContext(parent, sql.WithSession(own))
		own.Enter(ctx, site)
		defer own.EndStatement(nil)
		// The server has authorized the statement, and has refused any use of a masked column.
		if err := cmp.Or(own.BeginStatement(ctx), own.Authorize(auth.Need{Privileges: auth.Update | auth.Delete})); err != nil {
			return nil, err
		}
		env := own.Env()
		env.IsWorker = true
		if s, ok := job.(*search.Job); ok {
			return s.Work(ctx, env, e.Lake(), slice)
		}
		return job.(*dml.Job).Work(ctx, env, e.Lake(), slice, func(recipe any) (dml.Statement, error) { return command.Rebind(ctx, e.gms.Analyzer, recipe) })
	}
}
