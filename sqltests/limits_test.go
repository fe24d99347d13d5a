package sqltests

import (
	"errors"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	. "dredge/lakefmt/laketest"
	"dredge/lakefmt/store"
)

func TestConnectionLimit(t *testing.T) {
	s := newLocalSite(t)
	s.limits.Connections, s.limits.Login = 3, 300*time.Millisecond
	s.restart()
	s.connect("root", rootPassword)
	silent := Must(net.Dial("tcp", s.address))
	defer silent.Close()
	if _, err := s.dial(s.config("root", rootPassword)); codeOf(err) != 1040 {
		t.Errorf("one connection too many: %v", err)
	}
	Must(io.ReadAll(silent)) // it never logs in, so the server hangs up
	s.connect("root", rootPassword).want("SELECT 1", "1")
}

func TestFailedLoginsBlockOnlyTheirAccount(t *testing.T) {
	s := newLocalSite(t)
	s.root.must("CREATE USER ana IDENTIFIED BY 'pw'")
	for range 100 {
		if _, err := s.dial(s.config("ana", "guess")); codeOf(err) != 1045 {
			t.Fatal(err)
		}
	}
	if _, err := s.dial(s.config("ana", "pw")); codeOf(err) != 3955 {
		t.Errorf("after 100 guesses: %v", err)
	}
	s.connect("root", rootPassword).want("SELECT 1", "1")
}

func TestNoPathLeadsOutOfTheLake(t *testing.T) {
	s, outside := newLocalSite(t), t.TempDir()
	s.root.numbers("t", 10, "")
	s.root.all(uncheckedRetention, "CREATE TABLE parts (id INT, p INT) PARTITIONED BY (p)")
	Check(errors.Join(os.CopyFS(filepath.Join(outside, "t"), os.DirFS(s.path("t"))),
		os.Symlink(outside, s.path("linked")), os.Symlink(outside, s.path("t/link")), os.Symlink(outside, s.path("parts/p=1"))))
	before, secret := Files(Must(store.OpenLocal(outside))), Must(filepath.Glob(outside + "/t/*.parquet"))[0]
	climb := Must(filepath.Rel(s.lake, outside))

	for _, place := range []string{"linked/t", outside + "/t", "file://" + outside + "/t", climb + "/t", "t/../" + climb + "/t", "s3://bucket/t"} {
		for _, statement := range []string{
			"SELECT * FROM delta.`#`", "SELECT * FROM parquet.`#`", "DELETE FROM delta.`#`", "DROP TABLE delta.`#`", "VACUUM delta.`#` RETAIN 0 HOURS",
			"CREATE TABLE delta.`#2` AS SELECT 1 AS id", "CREATE TABLE c DEEP CLONE delta.`#`", "CONVERT TO DELTA parquet.`#`",
			"COPY INTO t FROM '#' FILEFORMAT = PARQUET", "CREATE RAW ZONE z LOCATION '#' RETENTION 1 DAYS", "INSERT INTO parts VALUES (1, 1)",
		} {
			if _, err := s.root.query(strings.ReplaceAll(statement, "#", place)); err == nil {
				t.Errorf("%s ran on %s", statement, place)
			}
		}
	}
	first := string(Must(os.ReadFile(s.path("t/_delta_log/00000000000000000000.json"))))
	for _, logged := range []string{secret, "file:" + secret, "../" + climb + "/t/" + filepath.Base(secret), "%2E%2E/" + climb + "/t/" + filepath.Base(secret), "../linked/t/" + filepath.Base(secret)} {
		s.remove("forged")
		s.write("forged/_delta_log/00000000000000000000.json", strings.Replace(first, filepath.Base(secret), logged, 1))
		if _, err := s.root.query("SELECT name FROM forged"); err == nil {
			t.Errorf("a log led to %s", logged)
		}
		s.write("forged/_delta_log/00000000000000000001.json", `{"remove":{"path":"`+logged+`","deletionTimestamp":1,"dataChange":true}}`)
		_, _ = s.root.query("VACUUM forged RETAIN 0 HOURS") // it may refuse, or leave the file alone
	}
	s.root.all("VACUUM t RETAIN 0 HOURS", "DROP TABLE t, parts, forged")
	if after := Files(Must(store.OpenLocal(outside))); len(after) != len(before) || after["t/"+filepath.Base(secret)] == nil {
		t.Errorf("%d files outside became %d", len(before), len(after))
	}
}
