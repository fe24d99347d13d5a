// Package engine is the one way into a lake. It knows no protocol and no SQL text.
//
// A door, such as the MySQL listener, authenticates a login and opens a Session for it. Each statement is then:
//
//	session.Begin(settings)        works out the principal; outside a statement there is none
//	session.Authorize(needs...)    checks privileges, and remembers on what
//	session.Read(ctx, name)        gives a table whose scans are masked for the principal
//	session.Write(ctx, bind)       commits a change, to a table that was authorized
//	session.End(entry)             records the statement in the query log
//
// A step that is left out denies access. It never grants any.
package engine

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"dredge/catalog"
	"dredge/exec"
	"dredge/exec/cluster"
	"dredge/lakefmt/store"
	"dredge/server/audit"
	"dredge/server/auth"
	"dredge/server/state"
)

// Config says what an Engine works on.
type Config struct {
	// Lake holds the tables. The engine closes it.
	Lake store.Store
	// State is the folder for passwords, keys, accounts and spill files. It must be outside the lake.
	State string
	// RootPassword, if set, is used in place of the one in the state folder.
	RootPassword string
	// Memory is how many bytes the joins, groups and sorts of all statements may hold.
	Memory int64
	// QueryLogRetention is how long dredge.query_log keeps its entries. With zero it records none.
	QueryLogRetention time.Duration
	// Organisation is the operator's name, which receipts give.
	Organisation string
	// Cluster, if it has a scheduler, takes large jobs. Its workers open the lake by Address.
	Cluster cluster.Cluster
	Address catalog.Address
}

// An Engine is what all the sessions on one lake share.
type Engine struct {
	Config   Config
	State    state.Dir
	Accounts *auth.Store
	Audit    *audit.Log

	lake   *catalog.Lake
	pool   *exec.Pool
	secret func() ([]byte, error)
}

// Open opens a lake, and finishes any transaction that a crash left half done.
func Open(ctx context.Context, config Config) (*Engine, error) {
	dir, err := state.Open(config.State, config.Lake)
	if err != nil {
		return nil, err
	}
	accounts, err := auth.Open(ctx, dir)
	if err != nil {
		return nil, err
	}
	config.State, config.Address = string(dir), config.Address.Absolute()
	e := OpenWorker(config)
	e.State, e.Accounts, e.secret = dir, accounts, sync.OnceValues(dir.Secret)
	e.Audit, e.pool = audit.New(e.lake, config.QueryLogRetention), exec.NewPool(config.Memory)
	return e, e.lake.Recover(ctx)
}

// OpenWorker returns an engine that does another's tasks. It has no accounts, so only root can
// have a session, and it records nothing. State is only where it spills.
func OpenWorker(config Config) *Engine {
	lake := catalog.NewLake(config.Lake)
	return &Engine{Config: config, Accounts: new(auth.Store), Audit: audit.New(lake, 0), lake: lake}
}

// Lake is the catalog with no checks, for the process's own upkeep. What a door does for a login goes through a Session.
func (e *Engine) Lake() *catalog.Lake { return e.lake }

// RootPassword is read at each login, so a new one in the state folder holds at once.
func (e *Engine) RootPassword() (string, error) {
	if e.Config.RootPassword != "" {
		return e.Config.RootPassword, nil
	}
	return e.State.RootPassword()
}

// Close writes the rest of the query log, and releases the lake.
func (e *Engine) Close() error {
	if e.Audit.Flush(context.Background()) != nil {
		slog.Warn("the last entries of the query log could not be written")
	}
	e.Accounts.Close()
	return e.lake.Store.Close()
}
