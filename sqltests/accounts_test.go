package sqltests

import (
	"os"
	"path/filepath"
	"testing"

	. "dredge/lakefmt/laketest"
)

func (s *site) wantNoLogin(user, password string) {
	s.Helper()
	if _, err := s.dial(s.config(user, password)); codeOf(err) != 1045 {
		s.Errorf("logging in as %s: got %v, want error 1045", user, err)
	}
}

func TestServersShareTheirAccounts(t *testing.T) {
	s := newSite(t)
	other := &site{T: t, lake: s.lake, url: s.url, state: s.state, memory: s.memory}
	other.start()
	s.root.all("CREATE TABLE t AS SELECT 1 AS id", "CREATE USER ana IDENTIFIED BY 'pw'", "GRANT SELECT ON main.* TO ana")
	ana := other.connect("ana", "pw")
	ana.want("SELECT id FROM t", "1")

	s.root.must("DROP USER ana")
	ana.wantError("SELECT id FROM t", 1045, "has been dropped")
	other.wantNoLogin("ana", "pw")

	// A change on the other server must not write her back.
	other.root.must("CREATE USER bo IDENTIFIED BY 'pw'")
	s.root.want("SELECT user FROM mysql.user ORDER BY 1", "bo", "root")
}

func TestTheMostSpecificHostLogsIn(t *testing.T) {
	s := newSite(t)
	s.root.all("CREATE USER ana IDENTIFIED BY 'anywhere', 'ana'@'127.0.0.%' IDENTIFIED BY 'here', 'ana'@'10.1.2.3' IDENTIFIED BY 'there'")
	s.connect("ana", "here").want("SELECT current_user()", "ana@127.0.0.%")
	s.wantNoLogin("ana", "anywhere")
	s.wantNoLogin("ana", "there")

	s.root.must("ALTER USER 'ana'@'127.0.0.%' ACCOUNT LOCK")
	s.wantNoLogin("ana", "here")
	s.root.must("DROP USER 'ana'@'127.0.0.%'")
	s.connect("ana", "anywhere").want("SELECT current_user()", "ana@%")
}

func TestRolesAndUsersWhoNeedTLSAreKeptOut(t *testing.T) {
	s := newSite(t)
	s.root.all("CREATE ROLE readers", "CREATE USER ana IDENTIFIED BY 'pw' REQUIRE SSL")
	s.wantNoLogin("readers", "")
	s.connect("ana", "pw").want("SELECT 1", "1")
	plain := s.config("ana", "pw")
	plain.TLSConfig = "false"
	if _, err := s.dial(plain); codeOf(err) != 1045 {
		t.Errorf("without TLS: got %v, want error 1045", err)
	}
}

func TestRootCannotBeLockedOut(t *testing.T) {
	s := newSite(t)
	s.root.must("CREATE USER 'root'@'127.0.0.1' IDENTIFIED BY 'other'")
	s.connect("root", rootPassword).want("SELECT current_user()", "root@%")
	s.connect("root", "other").wantError("CREATE USER ana", 1227, "")
	s.root.must("DROP USER 'root'@'127.0.0.1'")
	for _, statement := range []string{"DROP USER root", "REVOKE ALL, GRANT OPTION FROM root", "ALTER USER root ACCOUNT LOCK", "RENAME USER root TO boss"} {
		s.root.wantError(statement, 1396, "root is built in")
	}

	s.root.must("CREATE USER ana IDENTIFIED BY 'pw'")
	Check(os.WriteFile(filepath.Join(s.state, "accounts.json"), []byte("{"), 0o600))
	s.wantNoLogin("ana", "pw")
	s.connect("root", rootPassword).wantError("SHOW GRANTS FOR ana", 1194, "accounts.json in the state folder is damaged")
}

func TestRootIsResetFromTheStateFolder(t *testing.T) {
	s := newSite(t)
	s.keepsPassword = true
	Check(os.WriteFile(filepath.Join(s.state, "root-password"), []byte(rootPassword), 0o600))
	s.restart()
	s.root.must("ALTER USER root IDENTIFIED BY 'forgotten'")
	s.connect("root", "forgotten").want("SELECT 1", "1")

	Check(os.WriteFile(filepath.Join(s.state, "root-password"), []byte("new one\n"), 0o600))
	s.connect("root", "new one").want("SELECT 1", "1")
	s.wantNoLogin("root", "forgotten")
}

func TestNobodyCanMakeRootsDeletesVanish(t *testing.T) {
	s := newSite(t)
	s.root.all("CREATE TABLE t AS SELECT 1 AS id", "CREATE USER ana IDENTIFIED BY 'pw'")
	s.connect("ana", "pw").wantError("SET GLOBAL autocommit = 0", 1227, "")
	s.connect("root", rootPassword).must("DELETE FROM t")
	s.root.want("SELECT count(*), @@global.autocommit FROM t", "0 | 1")
}

func TestAGrantCoversOneOfTwoFoldersThatDifferInLetterCase(t *testing.T) {
	s := newLocalSite(t)
	s.root.all("CREATE DATABASE sales", "CREATE TABLE sales.Orders AS SELECT 1 AS id", "CREATE TABLE sales.other AS SELECT 2 AS id")
	s.root.all("CREATE USER ana IDENTIFIED BY 'pw'", "GRANT SELECT ON SALES.Orders TO ana")
	ana := s.connect("ana", "pw")
	ana.want("SELECT id FROM sales.ORDERS", "1")

	if _, err := os.Stat(s.path("sales/orders")); err == nil {
		t.Skip("this file system cannot have two such folders")
	}
	Check(os.Rename(s.path("sales/other"), s.path("sales/orders")))
	ana.want("SELECT id FROM sales.Orders", "1")
	ana.wantError("SELECT id FROM sales.orders", 1142, "may be for another folder")
}
