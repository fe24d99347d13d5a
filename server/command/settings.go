package command

import (
	"slices"
	"strconv"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/vitess/go/mysql"

	"dredge/internal/fault"
	"dredge/lakefmt/column"
	"dredge/lakefmt/delta/vacuum"
	"dredge/server/dialect"
)

func (r *runner) setSpark(s *dialect.SetSpark) error {
	switch name := strings.ToLower(s.Name); name {
	case strings.ToLower(vacuum.UncheckedSetting):
		if !strings.EqualFold(s.Value, "true") && !strings.EqualFold(s.Value, "false") {
			return fault.Invalid.New("%s must be true or false", vacuum.UncheckedSetting)
		}
	case "spark.sql.session.timezone":
		if err := r.SetSessionVariable(r.ctx, "time_zone", s.Value); err != nil {
			return err
		}
	case "spark.sql.autobroadcastjointhreshold":
	default:
		r.ctx.Warn(0, "%s has no effect in Dredge", s.Name)
	}
	r.Spark[strings.ToLower(s.Name)] = s.Value
	return nil
}

func (r *runner) showSpark(s *dialect.SetSpark) error {
	r.emit(s.Name, column.NullIfZero(r.Spark[strings.ToLower(s.Name)]))
	return nil
}

// kill lets users end their own statements, as the mysql client does on Ctrl-C. GMS lets only administrators.
func (r *runner) kill(k *dialect.Kill) error {
	text, err := r.constant(k.Connection)
	if err != nil {
		return err
	}
	id, _ := strconv.ParseUint(text, 10, 32)
	processes := r.ctx.ProcessList.Processes()
	at := slices.IndexFunc(processes, func(p sql.Process) bool { return p.Connection == uint32(id) })
	if at < 0 {
		return mysql.NewSQLError(mysql.ERNoSuchThread, "", "Unknown thread id: %d", id)
	}
	if processes[at].User != r.Client().User && r.require(dialect.Name{}, sql.PrivilegeType_Super) != nil {
		return mysql.NewSQLError(mysql.ERKillDenied, "", "You are not owner of thread %d", id)
	}
	if r.ctx.ProcessList.Kill(uint32(id)); k.QueryOnly {
		return nil
	}
	return r.ctx.KillConnection(uint32(id))
}
