package server

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/docker/go-units"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/plan"

	"dredge/exec"
	"dredge/server/auth"
	"dredge/server/dialect"
	"dredge/server/session"
)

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

// processList gives each statement a view of the others that shows their progress, and no literal.
type processList struct {
	sql.ProcessList
	// progress has each connection's *exec.Progress.
	progress sync.Map
}

func (l *processList) BeginQuery(ctx *sql.Context, text string) (*sql.Context, error) {
	ctx, err := l.ProcessList.BeginQuery(ctx, text)
	if err != nil {
		return nil, err
	}
	l.progress.LoadOrStore(ctx.ID(), &session.Of(ctx).Progress)
	ctx.ProcessList = &processView{l, ctx}
	return ctx, nil
}

// ConnectionReady also follows a reset, which gives the connection a new session.
func (l *processList) ConnectionReady(s sql.Session) {
	l.progress.Delete(s.ID())
	l.ProcessList.ConnectionReady(s)
}

func (l *processList) RemoveConnection(id uint32) {
	l.progress.Delete(id)
	l.ProcessList.RemoveConnection(id)
}

func (l *processList) stateOf(p sql.Process) string {
	if p.Command != sql.ProcessCommandQuery {
		return ""
	}
	stored, _ := l.progress.Load(p.Connection)
	if progress, _ := stored.(*exec.Progress); progress != nil && progress.Total.Load() > 0 {
		done, total := progress.Done.Load(), progress.Total.Load()
		return fmt.Sprintf("running: %d%% of %s", min(100, 100*done/total), units.HumanSizeWithPrecision(float64(total), 3))
	}
	return "running"
}

// Build implements sql.NodeExecBuilder for SHOW PROCESSLIST. For any other node it returns nil.
func (l *processList) Build(ctx *sql.Context, n sql.Node, _ sql.Row) (sql.RowIter, error) {
	if _, ok := n.(*plan.ShowProcessList); !ok {
		return nil, nil
	}
	var rows []sql.Row
	for _, p := range ctx.ProcessList.Processes() {
		rows = append(rows, sql.Row{int64(p.Connection), p.User, p.Host, p.Database, string(p.Command), int64(p.Seconds()), l.stateOf(p), p.Query})
	}
	return sql.RowsToRowIter(rows...), nil
}

// A processView is the process list as one statement sees it.
type processView struct {
	*processList
	viewer *sql.Context
}

func (v *processView) Processes() []sql.Process {
	processes := v.ProcessList.Processes()
	if !session.Of(v.viewer).Principal().Has(auth.Need{Privileges: auth.Process}) {
		processes = slices.DeleteFunc(processes, func(p sql.Process) bool { return p.User != v.viewer.Client().User })
	}
	for i, p := range processes {
		if p.Query != "" {
			processes[i].Query = cmp.Or(dialect.Shown(p.Query), dialect.Digest(p.Query))
		}
	}
	slices.SortFunc(processes, func(a, b sql.Process) int { return cmp.Compare(a.Connection, b.Connection) })
	return processes
}
