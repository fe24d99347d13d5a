package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	. "dredge/lakefmt/laketest"
)

// TestMain lets the test binary stand in for dredge.
func TestMain(m *testing.M) {
	if os.Getenv("BE_DREDGE") == "" {
		os.Exit(m.Run())
	}
	main()
}

type shell struct {
	*testing.T
	lake, state string
}

func newShell(t *testing.T) shell { return shell{t, t.TempDir(), t.TempDir()} }

func (s shell) run(input string, args ...string) (output string, status int) {
	cmd := exec.Command(os.Args[0], args...)
	cmd.Env = append(os.Environ(), "BE_DREDGE=1", "DREDGE_LAKE="+s.lake, "DREDGE_STATE="+s.state, "TMPDIR="+s.TempDir())
	cmd.Stdin = strings.NewReader(input)
	printed, _ := cmd.CombinedOutput()
	return string(printed), cmd.ProcessState.ExitCode()
}

func (s shell) want(status int, part, input string, args ...string) {
	s.Helper()
	if output, got := s.run(input, args...); got != status || !strings.Contains(output, part) {
		s.Errorf("dredge %v ended with %d and printed:\n%s\nwant %d and:\n%s", args, got, output, status, part)
	}
}

func TestFormats(t *testing.T) {
	s := newShell(t)
	const query = `SELECT -1 AS n, '=1+1' AS formula, NULL AS nothing, concat('a,"b', char(27 USING utf8mb4)) AS text`
	s.want(0, "n,formula,nothing,text\n-1,'=1+1,,\"a,\"\"b\x1b\"\n", "", "sql", "--format", "csv", "-e", query)
	s.want(0, `{"n":-1,"formula":"=1+1","nothing":null,"text":"a,\"b\u001b"}`, query, "sql", "--format", "json")
	s.want(0, `│ -1 │ =1+1    │ NULL    │ a,\"b\x1b │`, query, "sql")
	s.want(1, "--format must be", query, "sql", "--format", "xml")
}

func TestScriptStopsAtItsFirstError(t *testing.T) {
	s := newShell(t)
	s.want(1, "ERROR 1146 (42S02) at line 3", "CREATE TABLE t (n INT);\nINSERT INTO t VALUES (1); -- one;\nDELETE FROM missing;\nDELETE FROM t;", "sql")
	s.want(1, "rolled back", "BEGIN; DELETE FROM t", "sql")
	s.want(1, "carriage returns", "DELETE FROM t -- not all\rWHERE n = 2", "sql")
	s.want(0, `{"n":1}`, "SELECT n FROM t", "sql", "--format", "json")
}

func TestCheckNamesTheDamagedFile(t *testing.T) {
	s := newShell(t)
	s.want(0, "2 rows affected", "CREATE TABLE sound AS SELECT 1 AS n; CREATE TABLE t (n INT); INSERT INTO t VALUES (1), (5)", "sql")
	s.want(0, "ok      t", "", "check")

	commit := filepath.Join(s.lake, "t/_delta_log/00000000000000000001.json")
	Check(os.WriteFile(commit, []byte(strings.Replace(string(Must(os.ReadFile(commit))), `\"n\":5`, `\"n\":4`, 1)), 0o666))
	data := Must(filepath.Glob(filepath.Join(s.lake, "t/*.parquet")))[0]
	s.want(1, filepath.Base(data), "", "check")
	Check(os.Truncate(data, 20))
	s.want(1, filepath.Base(data), "", "check", "main.t")
	s.want(0, "ok      sound", "", "check", "sound")
}

func TestBadFlagsNameTheCause(t *testing.T) {
	s := newShell(t)
	s.want(1, "--memory must be", "", "sql", "--memory", "1KiB")
	s.want(1, "cannot open the lake", "", "sql", "--lake", filepath.Join(s.lake, "missing"))
	s.want(1, "inside the lake", "", "serve", "--state", filepath.Join(s.lake, "state"))
}

func TestDemo(t *testing.T) {
	s, dir := newShell(t), t.TempDir()
	s.want(0, "Files that hold "+erasedAddress+": none", "", "demo", "--dir", dir)
	s.want(0, "ok  receipt 1, request DEMO-1", "", "receipt", "verify", "--state", filepath.Join(dir, "state"), filepath.Join(dir, "DEMO-1.json"))
}

func TestReceipts(t *testing.T) {
	s := newShell(t)
	s.want(0, "complete", `CREATE TABLE t AS SELECT 1 AS id;
		ALTER TABLE t ALTER COLUMN id SET TAGS ('identifier' = 'id'), SET TAGS ('on_erase' = 'retain', 'reason' = '<b>"tax" \\ law</b>');
		ERASE SUBJECT id = 1 REQUEST 'a'; ERASE SUBJECT id = 2 REQUEST 'b'; ERASE SUBJECT id = 3 REQUEST 'c'`, "sql")
	saved := func(id, format, old, with string) string {
		text, _ := s.run("SHOW RECEIPT '"+id+"'", "sql", "--format", format)
		name := filepath.Join(t.TempDir(), id)
		Check(os.WriteFile(name, []byte(strings.Replace(text, old, with, 1)), 0o666))
		return name
	}
	a, b, c := saved("a", "table", "", ""), saved("b", "csv", "", ""), saved("c", "json", "", "")
	s.want(0, "ok  receipt 3, request c", "", "receipt", "verify", c, a, b)
	s.want(1, "receipt 2 is missing", "", "receipt", "verify", a, c)
	s.want(1, "changed after it was signed", "", "receipt", "verify", saved("a", "table", `"rows":1`, `"rows":0`))
	s.want(1, "signed by another key", "", "receipt", "verify", "--key", "00", a)
	s.want(1, "holds no receipt", "", "receipt", "verify", saved("d", "table", "", ""))
	s.want(0, `retain: &lt;b&gt;&#34;tax&#34; \ law&lt;/b&gt;`, "", "receipt", "html", a)
}
