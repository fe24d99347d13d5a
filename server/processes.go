package server

import (
	"context"
	"errors"
	"math"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/mysql_db"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"dredge/internal/fault"
	"dredge/lakefmt/column"
	"dredge/server/dialect"
	"dredge/server/session"
)

const maxShownBytes = 1 << 14

// redact returns the first statement of some text without its literals. The
// redactor only lexes and keeps a badly quoted value, so text that does not
// parse gives only its digest.
func redact(text string) string {
	parsed, err := dialect.Parse(text)
	if err == nil && parsed.Statement == nil {
		_, err = dialect.Query(context.Background(), parsed.Source, ast.ParserOptions{})
	}
	if err != nil {
		return dialect.Digest(text)
	}
	return column.TruncateDown(dialect.Redact(parsed.Source), maxShownBytes)
}

// alarmKey finds, in a statement's context, the timer that ends it.
type alarmKey struct{}

// guard runs a statement. It keeps a panic from ending the server, and gives errors MySQL's codes.
func guard(ctx context.Context, run func(context.Context) error) (err error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	alarm := time.AfterFunc(math.MaxInt64, func() { cancel(context.DeadlineExceeded) })
	defer alarm.Stop()
	defer func() {
		if err != nil && errors.Is(context.Cause(ctx), context.DeadlineExceeded) {
			err = context.DeadlineExceeded
		}
		err = session.WireError(err)
	}()
	defer fault.Internal.Recover(&err)
	return run(context.WithValue(ctx, alarmKey{}, alarm))
}

// processList gives each statement a view of the others that shows no literal,
// and enforces max_execution_time.
type processList struct {
	sql.ProcessList
	accounts *mysql_db.MySQLDb
}

var timeHint = regexp.MustCompile(`(?i)^\s*SELECT\s*/\*\+[^*]*\bMAX_EXECUTION_TIME\s*\(\s*(\d+)\s*\)`)

// timeLimit returns a statement's limit, or zero. As in MySQL, only a query has one.
func timeLimit(ctx *sql.Context, text string) time.Duration {
	setting, _ := ctx.GetSessionVariable(ctx, "max_execution_time")
	millis, _ := setting.(int64)
	if hint := timeHint.FindStringSubmatch(text[:min(len(text), 256)]); hint != nil {
		millis, _ = strconv.ParseInt(hint[1], 10, 32)
	}
	if millis > 0 {
		if parsed, _ := dialect.Parse(text); parsed.IsSelect {
			return time.Duration(millis) * time.Millisecond
		}
	}
	return 0
}

func (l *processList) BeginQuery(ctx *sql.Context, text string) (*sql.Context, error) {
	ctx, err := l.ProcessList.BeginQuery(ctx, text)
	if err != nil {
		return nil, err
	}
	if limit := timeLimit(ctx, text); limit > 0 {
		ctx.Value(alarmKey{}).(*time.Timer).Reset(limit)
	}
	ctx.ProcessList = &processView{l, ctx}
	return ctx, nil
}

// A processView is the process list as one statement sees it.
type processView struct {
	*processList
	viewer *sql.Context
}

func (v *processView) Processes() []sql.Process {
	processes := v.ProcessList.Processes()
	if !v.accounts.UserHasPrivileges(v.viewer, sql.NewPrivilegedOperation(sql.PrivilegeCheckSubject{}, sql.PrivilegeType_Process)) {
		processes = slices.DeleteFunc(processes, func(p sql.Process) bool { return p.User != v.viewer.Client().User })
	}
	for i, p := range processes {
		if p.Query != "" {
			processes[i].Query = redact(p.Query)
		}
	}
	return processes
}
