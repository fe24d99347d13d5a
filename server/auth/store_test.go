package auth

import (
	"errors"
	"fmt"
	"sync"
	"testing"

	"dredge/internal/fault"
	. "dredge/lakefmt/laketest"
	"dredge/server/state"
)

var asRoot = Login{Account: Root}

func openStore(t *testing.T, dir state.Dir) *Store {
	s := Must(Open(t.Context(), dir))
	t.Cleanup(s.Close)
	return s
}

func TestNoPrincipalHasNothing(t *testing.T) {
	var nobody *Principal
	for _, privilege := range Every.Each() {
		if nobody.Has(Need{Privileges: privilege}) {
			t.Errorf("nobody has %s", privilege)
		}
	}
	if nobody.Sees(Object{Database: "main"}) || nobody.Clearance().Sees("email") {
		t.Error("nobody sees something")
	}
	if RootPrincipal().Has(Need{}) {
		t.Error("a need that names no privilege is met")
	}
}

func TestStoresThatShareAFolderLoseNoChange(t *testing.T) {
	dir := state.Dir(t.TempDir())
	var writers sync.WaitGroup
	for writer := range 4 {
		s := openStore(t, dir)
		writers.Go(func() {
			for i := range 5 {
				Check(s.Change(t.Context(), asRoot, func(e *Editor) error { return e.CreateRole(Name{fmt.Sprint(writer, "_", i), "%"}) }))
			}
		})
	}
	writers.Wait()
	if got := len(Must(openStore(t, dir).Directory()).Accounts); got != 20 {
		t.Errorf("%d accounts were kept, of 20", got)
	}
}

func TestAFileThatIsNotUnderstoodLetsNobodyIn(t *testing.T) {
	for content, want := range map[string]error{
		``:                                  fault.Corrupt,
		`{"accounts": []}`:                  fault.Corrupt,
		`{"format": 2, "accounts": [null]}`: fault.Corrupt,
		`{"format": 2, "accounts": [{"user": "ana", "host": "%", "grantable": "FLY"}]}`: fault.Corrupt,
		`{"format": 3, "accounts": []}`: fault.Unsupported,
	} {
		dir := state.Dir(t.TempDir())
		Check(dir.Write(accountsFile, []byte(content)))
		if _, err := openStore(t, dir).Principal(Login{Account: Name{"ana", "%"}}); !errors.Is(err, want) {
			t.Errorf("%s: got %v, want %v", content, err, want)
		}
	}
}
