// Package server serves a lake in SQL: over the MySQL protocol, or to its own process.
//
// go-mysql-server (GMS) supplies the protocol, name resolution, information_schema and the long
// tail of SQL. This package sets it up above package engine, which decides all access, and closes
// those of its defaults that would leak or lose data.
package server

import (
	"context"
	"io"
	"sync"
	"sync/atomic"

	sqle "github.com/dolthub/go-mysql-server"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/analyzer"
	vtlog "github.com/dolthub/vitess/go/vt/log"
	"github.com/sirupsen/logrus"

	"dredge/catalog"
	"dredge/server/auth"
	"dredge/server/command"
	"dredge/server/dialect"
	"dredge/server/engine"
	"dredge/server/session"
	"dredge/server/tables"
	"dredge/server/translate"
)

// Config says what an Engine works on.
type Config = engine.Config

// An Engine runs SQL on one lake.
type Engine struct {
	core    *engine.Engine
	gms     *sqle.Engine
	metrics metrics
	alarms  *alarms
	// locals counts the sessions within this process.
	locals atomic.Uint32
}

// configureGMS changes what GMS keeps in package variables.
var configureGMS = sync.OnceValue(func() error {
	// Both libraries log statements and their errors, literals and all.
	logrus.SetOutput(io.Discard)
	logrus.SetLevel(logrus.PanicLevel)
	silent, silentf := func(...any) {}, func(string, ...any) {}
	vtlog.Info, vtlog.Warning, vtlog.Error, vtlog.Infof, vtlog.Warningf, vtlog.Errorf = silent, silent, silent, silentf, silentf, silentf

	// GMS's checks go by names as they are spelled, and pass any table that is named like a CTE.
	sql.SetAuthorizationHandlerFactory(sql.NoopAuthorizationHandlerFactory{})

	const ownRule = analyzer.RuleId(1000)
	analyzer.AlwaysBeforeDefault = append(analyzer.AlwaysBeforeDefault, analyzer.Rule{Id: ownRule, Apply: translate.Pushdown})
	for i, rule := range analyzer.OnceBeforeDefault {
		if rule.Id.String() == "validateGroupBy" {
			analyzer.OnceBeforeDefault[i].Apply = translate.SecondOpinion(rule.Apply)
		}
	}
	return session.DefineVariables(map[string]any{
		"secure_file_priv": "NULL", "local_infile": int8(1), "time_zone": "+00:00", "version_comment": "Dredge",
		// MySQL's default of 1,024 would cut a text without a word, since GMS gives no warning.
		"group_concat_max_len": uint64(dialect.MaxBytes),
		"max_connections":      int64(maxConnections), "max_allowed_packet": uint64(dialect.MaxBytes),
	})
})

// Open opens a lake, and finishes any transaction that a crash left half done.
func Open(ctx context.Context, config Config) (*Engine, error) {
	core, openErr := engine.Open(ctx, config)
	if core == nil {
		return nil, openErr
	}
	e, err := newEngine(core)
	if err != nil {
		return nil, err
	}
	return e, openErr
}

func newEngine(core *engine.Engine) (*Engine, error) {
	if err := configureGMS(); err != nil {
		return nil, err
	}
	e := &Engine{core: core, metrics: newMetrics()}
	e.alarms = newAlarms(e.metrics.registry)
	parser := new(command.Parser)
	parser.Analyzer = analyzer.NewBuilder(tables.Provider{}).
		AddOverrides(sql.EngineOverrides{Builder: sql.BuilderOverrides{Parser: parser}}).Build()
	e.gms = sqle.New(parser.Analyzer, nil)
	processes := &processList{ProcessList: e.gms.ProcessList}
	e.gms.ProcessList, parser.Analyzer.ExecBuilder.PriorityBuilder = processes, processes
	return e, nil
}

// Lake is the engine's catalog.
func (e *Engine) Lake() *catalog.Lake { return e.core.Lake() }

// Close writes the rest of the query log, and releases the lake.
func (e *Engine) Close() error {
	_ = e.gms.Close() // it reports its own shutdown as an error
	return e.core.Close()
}

// newSession takes the name that history will show from the client of base.
func (e *Engine) newSession(base *sql.BaseSession, login auth.Login) *session.Session {
	base.SetCurrentDatabase(catalog.MainDatabase)
	return session.New(base, e.core.NewSession(login, base.Client().User))
}
