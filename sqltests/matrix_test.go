package sqltests

import (
	"context"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	vitess "github.com/dolthub/vitess/go/vt/sqlparser"
	"github.com/go-sql-driver/mysql"

	. "dredge/lakefmt/laketest"
	"dredge/server/auth"
	"dredge/server/dialect"
)

// A matrix runs statements as accounts that each hold one set of privileges on the whole lake.
type matrix struct {
	*site
	accounts map[string]*client
	// numbers replaces $N and $ROOT.
	numbers *strings.Replacer
	runs    int
}

func newMatrix(t *testing.T) *matrix {
	m := &matrix{site: newSiteAt(t, ""), accounts: map[string]*client{}}
	m.root.must("SET spark.databricks.delta.retentionDurationCheck.enabled = false")
	m.root.all(matrixFixture...)
	m.copyParquet("files")
	mysql.RegisterReaderHandler("matrix", func() io.Reader { return strings.NewReader("3,c,2020-01-01\n") })
	return m
}

func (m *matrix) copyParquet(folder string) {
	data := Must(os.ReadFile(Must(filepath.Glob(filepath.Join(m.lake, "db/source/*.parquet")))[0]))
	Check(os.MkdirAll(filepath.Join(m.lake, folder), 0o777))
	Check(os.WriteFile(filepath.Join(m.lake, folder, "part.parquet"), data, 0o666))
}

func (m *matrix) account(held []string) *client {
	key := strings.Join(held, "+")
	if m.accounts[key] != nil {
		return m.accounts[key]
	}
	user := fmt.Sprint("u", len(m.accounts))
	m.root.must("CREATE USER " + user + " IDENTIFIED BY 'pw'")
	for _, privilege := range held {
		name, option, _ := strings.Cut(privilege, " WITH")
		if name == "PII" {
			m.root.must("GRANT PII email, phone, personal, note TO " + user)
		} else if option != "" {
			m.root.must("GRANT " + name + " ON *.* TO " + user + " WITH" + option)
		} else {
			m.root.must("GRANT " + name + " ON *.* TO " + user)
		}
	}
	m.accounts[key] = m.connect(user, "pw")
	m.accounts[key].must("PREPARE ready FROM 'SELECT 1'")
	return m.accounts[key]
}

func (m *matrix) prepare(p permission) (statement string) {
	m.runs++
	m.numbers = strings.NewReplacer("$N", strconv.Itoa(m.runs), "$ROOT", m.account([]string{"TRIGGER", "INDEX"}).rows("SELECT connection_id()")[0])
	if p.setup != "" {
		m.root.all(strings.Split(m.numbers.Replace(p.setup), "; ")...)
	}
	if p.setup == freshRaw {
		m.copyParquet("db/raw")
	}
	return m.numbers.Replace(p.statement)
}

// stored describes every file that a statement could change. The query log grows whatever happens.
func (m *matrix) stored() (files []string) {
	for _, root := range []string{m.lake, m.state} {
		Check(filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Name() == "query_log" {
				return fs.SkipDir
			} else if err == nil && !entry.IsDir() {
				files = append(files, fmt.Sprint(path, Must(entry.Info()).ModTime()))
			}
			return err
		}))
	}
	return files
}

func (p permission) sets() (sets [][]string) {
	for set := range strings.FieldsFuncSeq(p.allowed, func(r rune) bool { return r == '|' }) {
		sets = append(sets, strings.Split(set, "+"))
	}
	return sets
}

func (p permission) allows(held []string) bool {
	lacks := func(privilege string) bool { return privilege != anybody && !slices.Contains(held, privilege) }
	return slices.ContainsFunc(p.sets(), func(set []string) bool { return !slices.ContainsFunc(set, lacks) })
}

// holders are nothing, each privilege alone, each set that is enough, and each such set less one.
func (p permission) holders() [][]string {
	all := [][]string{{anybody}, {"PII"}}
	for _, privilege := range auth.Every.Each() {
		all = append(all, []string{privilege.String()})
	}
	for _, set := range p.sets() {
		if len(set) > 1 || strings.Contains(set[0], " WITH ") {
			all = append(all, set)
		}
		for i := 0; i < len(set) && len(set) > 2; i++ {
			all = append(all, slices.Delete(slices.Clone(set), i, i+1))
		}
	}
	return all
}

// deniedCodes are MySQL's for a database, a table and the server, and for a connection that is not one's own.
var deniedCodes = []int{1044, 1142, 1227, 1094, 1095}

func (m *matrix) wantDenied(held []string, statement string) {
	c := m.account(held)
	ways := map[string]func() error{"text": func() error { return errorOf(c.query(statement)) }}
	if !strings.HasPrefix(statement, "LOAD") && !strings.HasPrefix(statement, "PREPARE") {
		ways["the binary protocol"] = func() error {
			prepared, err := c.conn.PrepareContext(context.Background(), statement)
			if err != nil {
				return err
			}
			defer prepared.Close()
			return errorOf(prepared.Exec())
		}
		ways["EXECUTE"] = func() error {
			if _, err := c.exec("PREPARE p FROM '" + strings.ReplaceAll(statement, "'", "''") + "'"); err != nil {
				return err
			}
			return errorOf(c.query("EXECUTE p"))
		}
	}
	for way, run := range ways {
		if err := run(); !slices.Contains(deniedCodes, codeOf(err)) {
			m.Errorf("%s\nby %s with %v: got %v, want access denied", statement, way, held, err)
		}
	}
}

func errorOf[T any](_ T, err error) error { return err }

func TestPrivilegeMatrix(t *testing.T) {
	m := newMatrix(t)
	for _, p := range permissions {
		var allowed, denied [][]string
		for _, held := range p.holders() {
			if m.account(held); p.allows(held) {
				allowed = append(allowed, held)
			} else {
				denied = append(denied, held)
			}
		}
		statement := m.prepare(p)
		before := m.stored()
		for _, held := range denied {
			m.wantDenied(held, statement)
		}
		// An open request may be taken up by the server at any moment.
		if after := m.stored(); !slices.Equal(before, after) && p.setup != freshDoubt {
			t.Errorf("%s was denied, and changed %v", statement, slices.DeleteFunc(after, func(f string) bool { return slices.Contains(before, f) }))
		}
		for i, held := range allowed {
			if i > 0 {
				statement = m.prepare(p)
			}
			if _, err := m.account(held).query(statement); err != nil {
				t.Errorf("%s\nwith %v: %v", statement, held, err)
			} else if p.cleanup != "" {
				m.account(held).must(p.cleanup)
			}
		}
	}
	for _, statement := range undeclared {
		m.root.wantError(statement, 1235, "")
	}
}

// declared lists the types that a function's type switch names.
func declared(file, function string) (names []string) {
	for _, declaration := range Must(parser.ParseFile(token.NewFileSet(), file, nil, 0)).Decls {
		if f, ok := declaration.(*ast.FuncDecl); ok && f.Name.Name == function {
			at := slices.IndexFunc(f.Body.List, func(s ast.Stmt) bool { _, is := s.(*ast.TypeSwitchStmt); return is })
			for _, clause := range f.Body.List[at].(*ast.TypeSwitchStmt).Body.List {
				for _, name := range clause.(*ast.CaseClause).List {
					names = append(names, types.ExprString(name))
				}
			}
		}
	}
	return names
}

func TestEveryStatementIsInTheMatrix(t *testing.T) {
	tested, all := map[string]bool{}, ""
	for _, p := range permissions {
		statement := strings.ReplaceAll(p.statement, "$ROOT", "1")
		var parsed any = Must(dialect.Parse(statement)).Statement
		if parsed == nil {
			parsed = Must(dialect.Query(context.Background(), statement, vitess.ParserOptions{}))
		}
		if _, isQuery := parsed.(vitess.SelectStatement); isQuery {
			tested["ast.SelectStatement"] = true
		}
		tested[strings.Replace(fmt.Sprintf("%T", parsed), "sqlparser.", "ast.", 1)] = true
		all += statement + "\n"
	}
	kinds := slices.Concat(declared("../server/command/privileges.go", "privilegesOf"), declared("../server/command/handlers.go", "handlerOf"))
	if len(kinds) < 100 {
		t.Fatalf("only %d kinds of statement were found", len(kinds))
	}
	for _, kind := range kinds {
		if !tested[kind] {
			t.Errorf("no statement in the matrix is a %s", kind)
		}
	}
	for _, name := range dialect.Procedures() {
		if !strings.Contains(all, "CALL dredge."+name+"(") {
			t.Errorf("the matrix does not call dredge.%s", name)
		}
	}
}
