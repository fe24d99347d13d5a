// Package audit keeps dredge.query_log: who ran what, and who failed to log in.
//
// Entries wait in memory and are written in batches, so a crash can lose the
// last few seconds. Their text is redacted before it is stored.
package audit

import (
	"context"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/dolthub/vitess/go/mysql"

	"dredge/catalog"
	"dredge/lakefmt/column"
	"dredge/lakefmt/delta"
	"dredge/lakefmt/schema"
	"dredge/server/dialect"
)

// Table is the stored log.
var Table = catalog.SystemTable{Name: "query_log", Format: 1, Columns: schema.Columns(`started_at timestamp, user_name, client_host, connection_id long,
	database_name, statement, digest, tables_used, tagged_columns_read, row_count long, duration_ms double, outcome, error_code integer`)}

// An Entry is one statement or, with no Text, one failed login.
type Entry struct {
	Started              time.Time
	Took                 time.Duration
	User, Host, Database string
	Connection           uint32
	Text                 string
	Tables, Tagged       []string
	Rows                 int64
	// Code is MySQL's, or zero for success.
	Code int
}

// A value whose quotes were forgotten reads as a name. A statement that fails in these ways keeps only its digest.
var namingErrors = []int{mysql.ERParseError, mysql.ERBadFieldError, mysql.ERNoSuchTable, mysql.ERBadDb, mysql.ERUnknownSystemVariable, mysql.ERUnknownError, 1305}

func (e *Entry) row(shown func(string) [2]string) []any {
	text, outcome := column.NullIfZero[string], "ok"
	var statement [2]string
	switch {
	case e.Text == "" && e.Code != 0:
		outcome = "login failed"
	case e.Code != 0:
		outcome = "error"
	}
	if e.Text != "" {
		statement = shown(e.Text)
	}
	if slices.Contains(namingErrors, e.Code) {
		statement[0] = ""
	}
	return []any{
		e.Started.UnixMicro(), text(e.User), text(e.Host), int64(e.Connection), text(e.Database), text(statement[0]), text(statement[1]),
		text(strings.Join(e.Tables, ", ")), text(strings.Join(e.Tagged, ", ")), e.Rows, float64(e.Took.Microseconds()) / 1000, outcome, column.NullIfZero(int64(e.Code)),
	}
}

const (
	flushInterval = 5 * time.Second
	// flushBytes of waiting entries start a flush early. Past maxBytes, which
	// only failing storage can reach, new entries are counted and dropped.
	flushBytes = 8 << 20
	maxBytes   = 256 << 20
	entryBytes = 256

	expiryInterval = time.Hour
)

// A Log is safe for concurrent use.
type Log struct {
	lake      *catalog.Lake
	retention time.Duration
	full      chan struct{}

	mu             sync.Mutex
	waiting        []Entry
	bytes, dropped int

	// flushing is held while entries are on their way to storage.
	flushing  sync.Mutex
	unwritten [][]any
	expiredAt time.Time
}

// New returns a lake's log, which keeps entries for a time. With none it records nothing.
func New(lake *catalog.Lake, retention time.Duration) *Log {
	return &Log{lake: lake, retention: retention, full: make(chan struct{}, 1)}
}

// Add records an entry.
func (l *Log) Add(e Entry) {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case l.retention == 0:
	case l.bytes > maxBytes:
		l.dropped++
	default:
		if l.waiting, l.bytes = append(l.waiting, e), l.bytes+entryBytes+len(e.Text); l.bytes > flushBytes && len(l.full) == 0 {
			l.full <- struct{}{}
		}
	}
}

// Run flushes from time to time, until ctx ends.
func (l *Log) Run(ctx context.Context) {
	for ticker := time.NewTicker(flushInterval); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		case <-l.full:
		}
		if l.Flush(ctx) != nil && ctx.Err() == nil {
			slog.Error("the query log cannot be written; its entries wait in memory")
		}
	}
}

// Flush stores the waiting entries, and now and then deletes those that have expired.
func (l *Log) Flush(ctx context.Context) error {
	l.flushing.Lock()
	defer l.flushing.Unlock()
	// While a batch cannot be written, the next one stays where its size is counted.
	for range 2 {
		if l.unwritten == nil {
			l.unwritten = l.take()
		}
		if l.unwritten == nil {
			return nil
		}
		if err := Table.Append(ctx, l.lake, func(*delta.Snapshot) ([][]any, error) { return l.unwritten, nil }); err != nil {
			return err
		}
		if l.unwritten = nil; time.Since(l.expiredAt) > expiryInterval {
			l.expiredAt = time.Now()
			if err := Table.Expire(ctx, l.lake, time.Now().Add(-l.retention)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (l *Log) take() (rows [][]any) {
	l.mu.Lock()
	entries, dropped := l.waiting, l.dropped
	l.waiting, l.bytes, l.dropped = nil, 0, 0
	l.mu.Unlock()
	if dropped > 0 {
		slog.Error("entries of the query log were lost", "count", dropped)
	}
	known := map[string][2]string{}
	shown := func(text string) [2]string {
		if _, ok := known[text]; !ok {
			known[text] = [2]string{dialect.Shown(text), dialect.Digest(text)}
		}
		return known[text]
	}
	for i := range entries {
		rows = append(rows, entries[i].row(shown))
	}
	return rows
}
