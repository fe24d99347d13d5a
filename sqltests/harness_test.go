package sqltests

import (
	"bytes"
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log"
	"math"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-sql-driver/mysql"

	"dredge/catalog"
	"dredge/exec/cluster"
	. "dredge/lakefmt/laketest"
	"dredge/lakefmt/store"
	"dredge/server"
	"dredge/server/wire"
)

const rootPassword = "test password"

// serverLog collects what every server in this process logs.
var serverLog lockedBuffer

type lockedBuffer struct {
	sync.Mutex
	bytes.Buffer
}

func (b *lockedBuffer) Write(p []byte) (int, error) {
	b.Lock()
	defer b.Unlock()
	return b.Buffer.Write(p)
}

func (b *lockedBuffer) text() string {
	b.Lock()
	defer b.Unlock()
	return b.String()
}

func TestMain(m *testing.M) {
	log.SetOutput(&serverLog)
	Check(mysql.SetLogger(&mysql.NopLogger{}))
	os.Exit(m.Run())
}

// A site is a lake, its state folder and a server on them.
type site struct {
	*testing.T
	// url is that of a lake in a bucket.
	lake, url, state string
	memory           int64
	logRetention     time.Duration
	disk             *Disk
	limits           wire.Limits
	workers          workers
	engine           *server.Engine
	address          string
	stop             func()
	// keepsPassword is set if root's is the one in the state folder.
	keepsPassword bool
	root          *client
}

func newSiteAt(t *testing.T, url string) *site {
	s := &site{T: t, url: url, lake: t.TempDir(), state: t.TempDir(), memory: 1 << 30, logRetention: time.Hour}
	s.start()
	return s
}

func (s *site) start() { s.startOn(s.storage()) }

func (s *site) startOn(lake store.Store) {
	ctx, cancel := context.WithCancel(context.Background())
	s.disk = &Disk{Store: lake}
	config := server.Config{
		Lake: s.disk, State: s.state, Memory: s.memory, QueryLogRetention: s.logRetention,
		Address: catalog.Address{Root: cmp.Or(s.url, s.lake)}, Cluster: cluster.Cluster{Scheduler: &s.workers, From: math.MaxInt64},
	}
	if !s.keepsPassword {
		config.RootPassword = rootPassword
	}
	engine := Must(server.Open(ctx, config))
	listener := Must(engine.Listen("127.0.0.1:0", s.limits))
	served := make(chan error)
	go func() { served <- listener.Serve(ctx) }()
	s.engine, s.address, s.stop = engine, listener.Address(), sync.OnceFunc(func() {
		cancel()
		Check(errors.Join(<-served, engine.Close()))
	})
	s.Cleanup(s.stop)
	s.root = s.connect("root", rootPassword)
}

func (s *site) restart() { s.reopen(s.storage()) }

func (s *site) reopen(lake store.Store) {
	s.stop()
	s.startOn(lake)
}

// another starts a second server on the same lake.
func (s *site) another() *site {
	other := &site{T: s.T, lake: s.lake, url: s.url, state: s.TempDir(), memory: s.memory}
	other.start()
	return other
}

func (s *site) config(user, password string) *mysql.Config {
	config := mysql.NewConfig()
	config.Net, config.Addr, config.User, config.Passwd, config.TLSConfig = "tcp", s.address, user, password, "skip-verify"
	return config
}

// A client is one connection.
type client struct {
	*testing.T
	db       *sql.DB
	conn     *sql.Conn
	prepares bool
	// columns are those of the last answer.
	columns []string
}

func (s *site) dial(config *mysql.Config) (*client, error) {
	db := sql.OpenDB(Must(mysql.NewConnector(config)))
	conn, err := db.Conn(context.Background())
	c := &client{T: s.T, db: db, conn: conn}
	s.Cleanup(c.hangUp)
	return c, err
}

func (s *site) connect(user, password string) *client { return Must(s.dial(s.config(user, password))) }

func (c *client) hangUp() {
	if c.conn != nil {
		_ = c.conn.Close()
	}
	_ = c.db.Close()
}

// query returns each row's values, with NULL spelled out.
func (c *client) query(statement string) (table [][]string, err error) {
	var rows *sql.Rows
	if prepared := c.prepare(statement); prepared != nil {
		defer prepared.Close()
		rows, err = prepared.Query()
	} else {
		rows, err = c.conn.QueryContext(context.Background(), statement)
	}
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	c.columns = Must(rows.Columns())
	for rows.Next() {
		values := make([]any, len(c.columns))
		for i := range values {
			values[i] = new(sql.NullString)
		}
		Check(rows.Scan(values...))
		row := make([]string, len(values))
		for i, v := range values {
			if row[i] = v.(*sql.NullString).String; !v.(*sql.NullString).Valid {
				row[i] = "NULL"
			}
		}
		table = append(table, row)
	}
	return table, rows.Err()
}

// prepare returns nil unless the client prepares its statements. One that fails to, fails again as text.
func (c *client) prepare(statement string) *sql.Stmt {
	if !c.prepares || strings.HasPrefix(statement, "LOAD") {
		return nil
	}
	prepared, err := c.conn.PrepareContext(context.Background(), statement)
	if err != nil {
		if _, textErr := c.conn.ExecContext(context.Background(), statement); textErr == nil {
			c.Errorf("%.300s runs, but cannot be prepared: %v", statement, err)
		}
	}
	return prepared
}

func (c *client) exec(statement string, args ...any) (affected int64, err error) {
	var result sql.Result
	if prepared := c.prepare(statement); prepared != nil {
		defer prepared.Close()
		result, err = prepared.Exec(args...)
	} else {
		result, err = c.conn.ExecContext(context.Background(), statement, args...)
	}
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

// must runs a statement that has to succeed, and returns its count of affected rows.
func (c *client) must(statement string, args ...any) int64 {
	c.Helper()
	affected, err := c.exec(statement, args...)
	if err != nil {
		c.Fatalf("%.300s: %v", statement, err)
	}
	return affected
}

// rows runs a query that has to succeed, and spells its rows as scripts do.
func (c *client) rows(statement string) []string {
	c.Helper()
	table, err := c.query(statement)
	if err != nil {
		c.Fatalf("%.300s: %v", statement, err)
	}
	return spell(table)
}

func spell(table [][]string) (lines []string) {
	for _, row := range table {
		lines = append(lines, strings.Join(row, " | "))
	}
	return lines
}

func (c *client) want(statement string, lines ...string) {
	c.Helper()
	if got := c.rows(statement); !matches(got, lines) {
		c.Errorf("%.300s\ngot:\n%s\nwant:\n%s", statement, strings.Join(got, "\n"), strings.Join(lines, "\n"))
	}
}

func codeOf(err error) int {
	if wire := new(mysql.MySQLError); errors.As(err, &wire) {
		return int(wire.Number)
	}
	return 0
}

func (c *client) wantError(statement string, code int, part string) {
	c.Helper()
	if _, err := c.query(statement); codeOf(err) != code || !strings.Contains(fmt.Sprint(err), part) {
		c.Errorf("%.300s\ngot %v\nwant error %d with %q", statement, err, code, part)
	}
}
