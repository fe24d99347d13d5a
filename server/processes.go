package server

import (
	"context"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/mysql_db"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"dredge/lakefmt/column"
	"dredge/server/dialect"
)

// redact returns the first statement of some text without its literals, and at most about limit bytes of it.
func redact(text string, limit int) string {
	parsed, err := dialect.Parse(text)
	if err == nil && parsed.Statement == nil {
		_, err = dialect.Query(context.Background(), parsed.Source, ast.ParserOptions{})
	}
	if err != nil || dialect.HasBareValues(parsed.Source) {
		return dialect.Redact(text, false)
	}
	return column.TruncateDown(dialect.Redact(parsed.Source, true), limit)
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
	view := &processView{processList: l, done: func() {}}
	if limit := timeLimit(ctx, text); limit > 0 {
		var limited context.Context
		limited, view.done = context.WithTimeout(ctx.Context, limit)
		ctx = ctx.WithContext(limited)
	}
	view.viewer, ctx.ProcessList = ctx, view
	return ctx, nil
}

// A processView is the process list as one statement sees it.
type processView struct {
	*processList
	viewer *sql.Context
	done   func()
}

func (v *processView) EndQuery(ctx *sql.Context) {
	v.done()
	v.ProcessList.EndQuery(ctx)
}

const maxShownBytes = 1 << 14

func (v *processView) Processes() []sql.Process {
	processes := v.ProcessList.Processes()
	if !v.accounts.UserHasPrivileges(v.viewer, sql.NewPrivilegedOperation(sql.PrivilegeCheckSubject{}, sql.PrivilegeType_Process)) {
		processes = slices.DeleteFunc(processes, func(p sql.Process) bool { return p.User != v.viewer.Client().User })
	}
	for i, p := range processes {
		if p.Query != "" {
			processes[i].Query = redact(p.Query, maxShownBytes)
		}
	}
	return processes
}
