package engine

import (
	"errors"
	"slices"
	"sync"
	"testing"

	"dredge/exec"
	"dredge/exec/dml"
	"dredge/exec/expr"
	"dredge/internal/fault"
	"dredge/lakefmt/column"
	"dredge/lakefmt/delta"
	. "dredge/lakefmt/laketest"
	"dredge/lakefmt/schema"
	"dredge/lakefmt/store"
	"dredge/privacy/policy"
	"dredge/server/audit"
	"dredge/server/auth"
)

// These tests come in as a door with no SQL would.

var (
	people = Name{Database: "main", Table: "people"}
	ana    = auth.Name{User: "ana", Host: "%"}
	text   = schema.Of(schema.String)
	email  = policy.WithTags(schema.Optional("email", text), map[string]string{policy.TagIdentifier: "email"})
)

// inserting adds one row to a table of the one column email.
func inserting(base *delta.Snapshot, address string) *dml.Insert {
	value := expr.Column{Of: text}
	rows := exec.Rows{Columns: []expr.Column{value}, Produce: exec.Produce([][]any{{address}})}
	return &dml.Insert{
		Base: base, Operation: delta.Operation{Name: "WRITE"}, Rules: &dml.Rules{Columns: []schema.Field{email}},
		Inputs: []dml.Input{{Plan: exec.Plan{Source: rows}, Values: dml.Values{0: value}}},
	}
}

// withPeople returns a session of a user who has some privileges on a table with one address.
func withPeople(t *testing.T, held auth.Privilege) (root, user *Session) {
	e := Must(Open(t.Context(), Config{Lake: Must(store.OpenLocal(t.TempDir())), State: t.TempDir(), Memory: 1 << 28}))
	t.Cleanup(func() { Check(e.Close()) })
	root = e.NewSession(auth.Login{Account: auth.Root}, "root")
	Check(root.Begin(Settings{}))
	Must(root.Write(t.Context(), func() (dml.Statement, error) {
		base := Must(root.Place(t.Context(), people, false))
		insert := inserting(base, "ann@example.org")
		insert.Definition = *Must(base.Define(delta.NewMetadata(nil, nil), schema.StructOf(email)))
		return insert, nil
	}))
	Check(root.ChangeAccounts(t.Context(), func(editor *auth.Editor) error {
		return errors.Join(editor.CreateUser(ana, auth.Credentials{}), editor.Grant(held, people, ana))
	}))
	root.End(new(audit.Entry))
	Check(root.Begin(Settings{}))
	return root, e.NewSession(auth.Login{Account: ana}, "ana")
}

func addresses(t *testing.T, s *Session, table *Table) (all []any, _ error) {
	var mu sync.Mutex
	plan := exec.Plan{Source: table.Source(Slots{1: {table.Columns.Fields[0]}})}
	err := plan.Each(t.Context(), s.Env(), func(feed exec.Feed) error {
		return feed(func(b *expr.Batch, rows expr.Rows) error {
			mu.Lock()
			defer mu.Unlock()
			values := column.Flatten(Must(b.Column(1)))
			for _, row := range rows {
				all = append(all, column.Value(values, int(row)))
			}
			return nil
		})
	})
	return all, err
}

func wantDenied(t *testing.T, what string, err error) {
	t.Helper()
	if !errors.Is(err, fault.Denied) && !errors.Is(err, fault.DatabaseDenied) {
		t.Errorf("%s: got %v, want access denied", what, err)
	}
}

func TestAScanIsMaskedUnlessThePrincipalMaySee(t *testing.T) {
	root, user := withPeople(t, auth.Select)
	want := func(address any) {
		t.Helper()
		Check(user.Begin(Settings{}))
		defer user.End(nil)
		table := Must(user.Read(t.Context(), people))
		for _, version := range []*Table{table, Must(table.At(t.Context(), 0))} {
			if got := Must(addresses(t, user, version)); !slices.Equal(got, []any{address}) {
				t.Errorf("got %v, want %v", got, address)
			}
		}
	}
	want(nil)
	Check(root.ChangeAccounts(t.Context(), func(editor *auth.Editor) error { return editor.GrantPII("email", false, ana, "root") }))
	want("ann@example.org")
}

func TestOutsideAStatementNothingIsAllowed(t *testing.T) {
	root, _ := withPeople(t, auth.Select)
	root.End(nil)
	_, err := root.Read(t.Context(), people)
	wantDenied(t, "reading", err)
	wantDenied(t, "authorizing", root.Authorize(auth.Need{Privileges: auth.Insert, On: people}))
}

func TestADescribedTableGivesNoRows(t *testing.T) {
	_, user := withPeople(t, auth.Insert)
	Check(user.Begin(Settings{}))
	_, err := addresses(t, user, Must(user.Describe(t.Context(), people)))
	wantDenied(t, "scanning", err)
}

func TestAWriteThatWasNotAuthorizedIsDenied(t *testing.T) {
	_, user := withPeople(t, auth.Select|auth.Insert)
	Check(user.Begin(Settings{}))
	snapshot := Must(user.Read(t.Context(), people)).Snapshot
	write := func() error {
		_, err := user.Write(t.Context(), func() (dml.Statement, error) { return inserting(snapshot, "bo@example.org"), nil })
		return err
	}
	wantDenied(t, "writing", write())
	_, err := user.Open(t.Context(), people)
	wantDenied(t, "opening", err)
	_, err = user.Stored(snapshot)
	wantDenied(t, "reading with no masks", err)
	_, err = user.Eraser(nil)
	wantDenied(t, "erasing", err)

	Check(user.Authorize(auth.Need{Privileges: auth.Insert, On: people}))
	snapshot = Must(user.Open(t.Context(), people))
	if err := write(); err != nil {
		t.Errorf("once authorized: %v", err)
	}
}
