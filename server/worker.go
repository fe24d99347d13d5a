package server

import (
	"context"
	"errors"
	"os"

	"github.com/dolthub/go-mysql-server/sql"

	"dredge/catalog"
	"dredge/exec/cluster"
	"dredge/exec/dml"
	"dredge/privacy/search"
	"dredge/server/command"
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
		e, err := newEngine(session.Resources{Lake: catalog.NewLake(storage), Memory: memory, SpillDir: os.TempDir()})
		if err != nil {
			return nil, err
		}
		defer func() { err = errors.Join(err, e.release()) }() // this makes its new files durable
		own := e.newSession(sql.NewBaseSessionWithClientServer("", site.Client, site.Connection))
		defer own.CommandEnd()
		ctx := sql.NewContext(parent, sql.WithSession(own))
		own.Enter(ctx, site)
		env := own.Env(ctx)
		env.IsWorker = true
		if s, ok := job.(*search.Job); ok {
			return s.Work(ctx, env, e.Lake(), slice)
		}
		return job.(*dml.Job).Work(ctx, env, e.Lake(), slice, func(recipe any) (dml.Statement, error) { return command.Rebind(ctx, e.gms.Analyzer, recipe) })
	}
}
