package engine

import (
	"context"
	"slices"

	"dredge/exec"
	"dredge/exec/dml"
	"dredge/internal/fault"
	"dredge/lakefmt/delta"
	"dredge/lakefmt/schema"
	"dredge/privacy"
	"dredge/privacy/ledger"
	"dredge/privacy/mask"
	"dredge/privacy/policy"
	"dredge/server/auth"
)

// writing are the privileges under which a statement may commit to a table.
const writing = auth.Insert | auth.Update | auth.Delete | auth.Create | auth.Drop | auth.Alter | auth.Retention

// Authorize fails unless the principal meets every need. The statement may then open what they are on.
func (s *Session) Authorize(needs ...auth.Need) error {
	for _, need := range needs {
		if s.Temporary(need.On) != nil {
			continue
		}
		if err := s.principal.Require(need); err != nil {
			return err
		}
		s.authorized = append(s.authorized, need)
	}
	return nil
}

// requireAuthorized fails unless the statement has been authorized for one of some privileges on an object.
func (s *Session) requireAuthorized(privileges auth.Privilege, on auth.Object) error {
	covers := func(need auth.Need) bool {
		return need.Privileges&privileges&s.principal.Held(on) != 0 && need.On.Contains(on)
	}
	if !slices.ContainsFunc(s.authorized, covers) {
		return fault.Denied.New("the statement has not been authorized for this use of '%s'", on)
	}
	return nil
}

// requireWritable takes a table that was not opened by name to need a privilege on the whole lake.
func (s *Session) requireWritable(table *delta.Table) error {
	if !s.inLake(table) {
		return nil
	}
	return s.requireAuthorized(writing, s.opened[table.Dir])
}

// governed returns a table with all the tags that hold for it: its own, those on record,
// a clone's from its source, and a generated column's from the columns that it reads.
func (s *Session) governed(ctx context.Context, table *delta.Snapshot) (schema.Type, error) {
	tagged, err := s.engine.lake.Governed(ctx, table)
	return policy.WithGenerated(tagged.Schema), err
}

// masksOf returns nil if the principal sees all of a table.
func (s *Session) masksOf(ctx context.Context, table *delta.Snapshot) (*mask.Masks, error) {
	if s.Clearance().All {
		return nil, nil
	}
	columns, err := s.governed(ctx, table)
	if err != nil {
		return nil, err
	}
	return s.Clearance().Over(columns), nil
}

func errMasked(path schema.Path) error {
	return fault.Denied.New("column %s is masked for this user, so a statement that changes data or tests it "+
		"would get the wrong rows; that needs GRANT PII for its category", path)
}

// RequireClear refuses some columns of a table if they are masked for the principal.
func (s *Session) RequireClear(ctx context.Context, table *delta.Snapshot, chosen func(schema.Path) bool) error {
	masks, err := s.masksOf(ctx, table)
	if masks == nil {
		return err
	}
	for _, path := range table.Schema.Paths() {
		if masks.Of(path) != nil && chosen(path) {
			return errMasked(path)
		}
	}
	return nil
}

// RequireCleared refuses columns, of a table that is yet to be defined, whose tags would mask them for the principal.
func (s *Session) RequireCleared(columns ...schema.Field) error {
	for _, f := range columns {
		if s.Clearance().Lacks(f) != "" {
			return errMasked(schema.Path{f})
		}
	}
	return nil
}

// Eraser returns what finds and erases people, for a statement that has been authorized to.
// rules binds a table's constraints and generated columns.
func (s *Session) Eraser(rules func(*delta.Snapshot) (*dml.Rules, []exec.Build, error)) (*privacy.Eraser, error) {
	if err := s.requireAuthorized(auth.Erase|auth.Export|auth.Tag, auth.Lake); err != nil {
		return nil, err
	}
	e, env := s.engine, s.Env()
	secret, err := e.secret()
	if err != nil {
		return nil, err
	}
	return &privacy.Eraser{
		Ledger: ledger.Ledger{Lake: e.lake, Keys: secret}, Env: env, Rules: rules, FlushLog: e.Audit.Flush,
		User: s.User(), Organisation: e.Config.Organisation,
		Lock: func(ctx context.Context) (func(), error) {
			env.NeverWait()
			return e.State.Lock(ctx, "erasure")
		},
	}, nil
}
