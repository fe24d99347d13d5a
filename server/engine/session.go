package engine

import (
	"context"
	"slices"
	"strings"

	"dredge/catalog"
	"dredge/exec"
	"dredge/lakefmt/delta"
	"dredge/privacy/mask"
	"dredge/server/audit"
	"dredge/server/auth"
)

// A Session is one login's use of the lake: its roles, its transaction and its temporary tables.
// It is for one statement at a time, except for Progress.
type Session struct {
	Progress exec.Progress

	engine *Engine
	login  auth.Login
	txn    *catalog.Transaction
	transactionState
	// temporary is keyed by TempKey.
	temporary map[string]*delta.Table

	statement
}

// statement is what lasts from Begin to End.
type statement struct {
	// Listing is set by a statement that lists tables. The query log does not count those as used.
	Listing bool

	principal *auth.Principal
	settings  Settings
	// authorized are the needs that the principal has been seen to meet.
	authorized []auth.Need
	// opened has the name by which each folder was reached.
	opened map[string]Name
	env    *exec.Env
}

// Settings are a session's, as they stand when a statement begins.
type Settings struct {
	// ManualCommit keeps changes for Commit, as autocommit = 0 does.
	ManualCommit bool
	Transaction  TransactionOptions
	// Tune, if set, adjusts what the statement runs with.
	Tune func(*exec.Env)
	// Warn, if set, is told of what went wrong and did not fail the statement.
	Warn func(string)
}

// NewSession starts a session for a login that the door has authenticated. user is the name that history will show.
func (e *Engine) NewSession(login auth.Login, user string) *Session {
	return &Session{engine: e, login: login, txn: e.lake.NewTransaction(user), temporary: map[string]*delta.Table{}}
}

// Begin starts a statement, with the privileges that the login has now. Call End even if it fails.
func (s *Session) Begin(settings Settings) error {
	s.Progress.Done.Store(0)
	s.Progress.Total.Store(0)
	principal, err := s.engine.Accounts.Principal(s.login)
	s.statement = statement{principal: principal, settings: settings}
	s.joinTransaction()
	return err
}

// End ends a statement. It completes an entry with who ran the statement and what that used, and records it.
// With no entry nothing is recorded, which is for a statement that has only been prepared.
func (s *Session) End(entry *audit.Entry) {
	if entry != nil {
		entry.User = s.txn.User
		entry.Tables, entry.Tagged = s.used()
		s.engine.Audit.Add(*entry)
		s.leaveTransaction()
	}
	if s.env != nil {
		s.env.Close()
	}
	s.statement = statement{}
	s.txn.EndStatement()
}

// used names the lake's tables that the statement has used, and the tagged columns that it has read.
func (s *Session) used() (tables, tagged []string) {
	name := func(t *delta.Table) string {
		database, table := catalog.NameOf(t)
		return database + "." + table
	}
	for _, t := range s.txn.Seen() {
		if s.inLake(t) && !s.Listing {
			tables = append(tables, name(t))
		}
	}
	if s.env != nil {
		for _, c := range s.env.TaggedColumns() {
			tables = append(tables, name(c.Table))
			tagged = append(tagged, name(c.Table)+"."+c.Name)
		}
	}
	slices.Sort(tables)
	slices.Sort(tagged)
	return slices.Compact(tables), tagged
}

func (s *Session) inLake(t *delta.Table) bool { return t.Store == s.engine.lake.Store }

// Engine is the one that the session belongs to.
func (s *Session) Engine() *Engine { return s.engine }

// User is the name that history shows.
func (s *Session) User() string { return s.txn.User }

// Principal is nil outside a statement.
func (s *Session) Principal() *auth.Principal { return s.principal }

// Clearance is what the statement may see of personal data.
func (s *Session) Clearance() mask.Clearance { return s.principal.Clearance() }

// SetRoles says which of the login's roles are on from the next statement. Nil stands for its default ones.
func (s *Session) SetRoles(roles []auth.Name) { s.login.Roles = roles }

// ChangeAccounts has the login make some changes to the accounts. They are all stored, or none is.
func (s *Session) ChangeAccounts(ctx context.Context, change func(*auth.Editor) error) error {
	return s.engine.Accounts.Change(ctx, s.login, change)
}

// Env returns what the statement runs with.
func (s *Session) Env() *exec.Env {
	if s.env == nil {
		config := &s.engine.Config
		s.env = &exec.Env{Memory: config.Memory, Pool: s.engine.pool, SpillDir: config.State, Progress: &s.Progress}
		if s.settings.Tune != nil {
			s.settings.Tune(s.env)
		}
	}
	return s.env
}

func (s *Session) warn(what string, err error) {
	if s.settings.Warn != nil {
		s.settings.Warn(what + ": " + s.Clearance().Paths(err.Error()))
	}
}

// Answering says that the statement has begun to send rows.
func (s *Session) Answering() {
	if s.env != nil {
		s.env.Answering()
	}
}

// TempKey identifies a temporary table or view.
func TempKey(name Name) string { return strings.ToLower(name.Database + "/" + name.Table) }

// Temporary returns one of the session's own tables, or nil. Those need no privileges.
func (s *Session) Temporary(name Name) *delta.Table { return s.temporary[TempKey(name)] }

// SetTemporary gives a name to a table in memory, or with nil drops it.
func (s *Session) SetTemporary(name Name, table *delta.Table) {
	if table == nil {
		delete(s.temporary, TempKey(name))
		return
	}
	s.temporary[TempKey(name)] = table
}
