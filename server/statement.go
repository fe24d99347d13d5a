package server

import (
	"cmp"
	"context"
	"errors"
	"io"
	"log/slog"
	"net"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/mysql"
	"github.com/dolthub/vitess/go/sqltypes"
	"github.com/dolthub/vitess/go/vt/proto/query"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"dredge/internal/fault"
	"dredge/server/audit"
	"dredge/server/command"
	"dredge/server/dialect"
	"dredge/server/session"
	"dredge/server/value"
)

// A statement is one on its way from text to an answer, for a client or for this process.
type statement struct {
	*Engine
	// from is the client's address.
	from     string
	text     string
	bindings map[string]ast.Expr
	// decoded is set if the text has been converted from the client's character set.
	decoded bool
	// many allows more statements after the first. They are left in rest.
	many bool
	rest string
	// send takes the answer. Rows come in batches, and each has the fields.
	send func(*sqltypes.Result) error

	ctx *sql.Context
	// rows were sent or affected. started is set once anything has been sent.
	rows    int64
	started bool
}

// run keeps a panic from ending the server, gives any error MySQL's code, and records the statement.
func (s *statement) run(parent context.Context, newContext func(context.Context) (*sql.Context, error)) (err error) {
	entry := audit.Entry{Started: time.Now()}
	ctx, cancel := context.WithCancelCause(parent)
	defer cancel(nil)
	if s.ctx, err = newContext(ctx); err != nil {
		return session.WireError(err)
	}
	own := session.Of(s.ctx)
	entry.Database = own.GetCurrentDatabase()
	if limit := timeLimit(s.ctx, s.text); limit > 0 {
		defer time.AfterFunc(limit, func() { cancel(context.DeadlineExceeded) }).Stop()
	}
	defer func() {
		if err != nil && errors.Is(context.Cause(ctx), context.DeadlineExceeded) {
			err = context.DeadlineExceeded
		}
		err = withoutPaths(own, session.WireError(err))
		s.record(entry, own, err)
	}()
	defer fault.Internal.Recover(&err)

	running, err := s.gms.ProcessList.BeginQuery(s.ctx, s.text)
	if err != nil {
		return err
	}
	defer running.ProcessList.EndQuery(running)
	s.ctx = running
	if err := own.BeginStatement(s.ctx); err != nil {
		return err
	}
	return s.execute()
}

// withoutPaths keeps the name of a file in an error from showing a masked partition's value.
func withoutPaths(own *session.Session, err error) error {
	wire := new(mysql.SQLError)
	if !errors.As(err, &wire) {
		return err
	}
	return mysql.NewSQLError(wire.Num, wire.State, "%s", own.Clearance().Paths(wire.Message))
}

// record ends the statement, and logs what is safe to log: never a literal or an error's text.
func (s *statement) record(e audit.Entry, own *session.Session, err error) {
	e.Took, e.User, e.Connection, e.Text, e.Rows = time.Since(e.Started), own.Client().User, own.ID(), s.text, s.rows
	e.Host = hostOf(s.from)
	if !utf8.ValidString(e.Text) { // the log is a table, whose strings must be UTF-8
		e.Text = strings.ToValidUTF8(e.Text, "?")
	}
	if wire := new(mysql.SQLError); errors.As(err, &wire) {
		e.Code = wire.Num
		if own.ID() < firstLocalID {
			slog.Info("statement failed", "connection", e.Connection, "user", e.User, "code", e.Code, "digest", dialect.Digest(e.Text))
		}
	}
	s.metrics.observe(e)
	if e.Text == "" {
		own.EndStatement(nil)
	} else {
		own.EndStatement(&e)
	}
}

func hostOf(address string) string {
	if host, _, err := net.SplitHostPort(address); err == nil {
		return host
	}
	return address
}

func (s *statement) execute() error {
	parsed, text, rest, err := s.parse()
	if errors.Is(err, ast.ErrEmpty) {
		s.rest = rest
		return s.sendOK(types.OkResult{})
	} else if err != nil {
		return err
	}
	s.text, s.rest = text, rest
	if err := command.Admit(s.ctx, parsed); err != nil {
		return err
	}
	if isQuery(parsed) {
		return s.query(parsed)
	}
	if len(s.bindings) > 0 {
		defer s.ctx.UnprepareQuery(sql.RemoveSpaceAndDelimiter(text, ';')) // GMS would keep it for the session's life
	}
	columns, rows, _, err := s.gms.QueryWithBindings(s.ctx, text, parsed, s.bindings, nil)
	if err != nil {
		return err
	}
	return s.answer(columns, rows)
}

func (s *statement) sendRows(fields []*query.Field, rows [][]sqltypes.Value) error {
	s.rows, s.started = s.rows+int64(len(rows)), true
	session.Of(s.ctx).Answering()
	return s.send(&sqltypes.Result{Fields: fields, Rows: rows})
}

func (s *statement) sendOK(ok types.OkResult) error {
	s.rows, s.started = int64(ok.RowsAffected), true
	s.ctx.GetLastQueryInfo().RowCount.Store(s.rows)
	result := &sqltypes.Result{RowsAffected: ok.RowsAffected, InsertID: ok.InsertID}
	if ok.Info != nil {
		result.Info = ok.Info.String()
	}
	return s.send(result)
}

// batchBytes of GMS's rows are sent at a time.
const batchBytes = 256 << 10

// answer sends what GMS produces.
func (s *statement) answer(columns sql.Schema, rows sql.RowIter) error {
	var ok types.OkResult
	var batch [][]sqltypes.Value
	fields, size := value.Fields(s.ctx, columns), 0
	row, err := rows.Next(s.ctx)
	for ; err == nil; row, err = rows.Next(s.ctx) {
		if types.IsOkResult(row) {
			ok = row[0].(types.OkResult)
			continue
		}
		values := make([]sqltypes.Value, len(columns))
		for i := 0; i < len(values) && err == nil; i++ {
			if row[i] != nil {
				values[i], err = columns[i].Type.SQL(s.ctx, nil, row[i])
			}
			size += 32 + values[i].Len()
		}
		if batch = append(batch, values); size > batchBytes && err == nil {
			err, batch, size = cmp.Or(context.Cause(s.ctx), s.sendRows(fields, batch)), nil, 0
		}
		if err != nil {
			break
		}
	}
	if err == io.EOF { //nolint:errorlint // GMS ends its rows with exactly this
		err = nil
	}
	switch err = cmp.Or(err, rows.Close(s.ctx)); {
	case err != nil:
		return err
	case len(columns) == 0 || types.IsOkResultSchema(columns):
		return s.sendOK(ok)
	}
	return s.sendRows(fields, batch)
}
