// Package session is a MySQL client's side of an engine.Session: its variables, its character
// sets and its temporary views, in the form that go-mysql-server (GMS) knows.
package session

import (
	"cmp"
	"context"
	"log/slog"
	"sync"

	"github.com/dolthub/go-mysql-server/sql"

	"dredge/exec"
	"dredge/server/audit"
	"dredge/server/charset"
	"dredge/server/engine"
	"dredge/server/value"
)

// A Session is for one statement at a time, except for Warn and Progress.
type Session struct {
	*sql.BaseSession
	*engine.Session
	// Spark holds the values of Spark's settings, by their names in lower case.
	Spark map[string]string
	// TempViews is keyed by engine.TempKey.
	TempViews map[string]string
	// ClientCharset is what statements arrive in, and ResultsCharset what answers leave in.
	ClientCharset, ResultsCharset charset.Set
	// TablesLocked is set from LOCK TABLES until its transaction ends.
	TablesLocked bool
	Binding

	warnMu sync.Mutex
	// unsettled has the status of each erasure request whose last answer calls for a person.
	unsettled map[string]string
}

// Binding is what is known of the current statement while its names are resolved.
type Binding struct {
	// Describing is set for a SHOW, and Changing for a command of ours. They can name a table that they may not read.
	Describing, Changing bool
	// Planned is set once the statement's plan has been offered to the executor.
	Planned bool
	// ForeignText is set if the statement or one of its parameters did not arrive as valid UTF-8.
	ForeignText bool
	// Notes is set while a statement that may go to the cluster is being bound.
	Notes *Notes
}

// New returns a session with no transaction open.
func New(base *sql.BaseSession, inner *engine.Session) *Session {
	return &Session{BaseSession: base, Session: inner, Spark: map[string]string{}, TempViews: map[string]string{}}
}

// Of returns a statement's session.
func Of(ctx *sql.Context) *Session { return ctx.Session.(interface{ own() *Session }).own() }

// Has reports whether a context has a session of ours.
func Has(ctx *sql.Context) bool {
	_, has := ctx.Session.(interface{ own() *Session })
	return has
}

func (s *Session) own() *Session { return s }

// Complete gives a name the current database, if it has none.
func (s *Session) Complete(database, table string) engine.Name {
	return engine.Name{Database: cmp.Or(database, s.GetCurrentDatabase()), Table: table}
}

// Warn may be called by a statement's workers.
func (s *Session) Warn(warning *sql.Warning) {
	s.warnMu.Lock()
	defer s.warnMu.Unlock()
	s.BaseSession.Warn(warning)
}

// Converter returns the conversions for the session's time zone.
func (s *Session) Converter(ctx *sql.Context) (value.Converter, error) {
	setting, err := s.GetSessionVariable(ctx, "time_zone")
	name, _ := setting.(string)
	zone, zoneErr := value.Zone(name)
	return value.Converter{Zone: zone}, cmp.Or(err, zoneErr)
}

// BeginStatement starts a statement under the session's variables. Call EndStatement even if it fails.
func (s *Session) BeginStatement(ctx *sql.Context) error {
	return s.Begin(engine.Settings{
		ManualCommit: s.IsOff(ctx, varAutocommit),
		Transaction:  s.transactionOptions(ctx),
		Warn:         func(message string) { ctx.Warn(0, "%s", message) },
		Tune: func(env *exec.Env) {
			env.NoPruning, env.NoPageCopy = s.IsOff(ctx, VarPruning), s.IsOff(ctx, VarPageCopy)
			env.Cluster = s.cluster(ctx)
		},
	})
}

// EndStatement is engine.Session's End.
func (s *Session) EndStatement(entry *audit.Entry) {
	s.End(entry)
	s.Binding = Binding{}
	s.TablesLocked = s.TablesLocked && s.InTransaction()
}

// CommandBegin implements sql.LifecycleAwareSession. GMS calls it before it changes a client's database.
func (s *Session) CommandBegin() error { return WireError(s.Begin(engine.Settings{})) }

// CommandEnd implements sql.LifecycleAwareSession.
func (s *Session) CommandEnd() { s.EndStatement(nil) }

// SessionEnd rolls back what a dropped connection left open.
func (s *Session) SessionEnd() {
	if s.Rollback(context.Background()) != nil {
		slog.Warn("files of a rolled back transaction are left for VACUUM", "connection", s.ID())
	}
}
