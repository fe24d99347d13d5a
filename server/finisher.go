package server

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/vitess/go/mysql"
	"github.com/dolthub/vitess/go/sqltypes"

	"dredge/privacy/ledger"
)

// failurePause follows an attempt that left a request just as due as before.
const failurePause = 5 * time.Minute

// finishErasures takes up interrupted requests, and pending ones when their time comes, until ctx ends.
func (e *Engine) finishErasures(ctx context.Context) {
	if s, err := ledger.Requests.Latest(ctx, e.Lake()); err == nil && s.Version >= 0 {
		e.finishDue(ctx) // even with none due, a crash may have left the subjects of a complete request
	}
	var open []*ledger.Request
	var triedAt time.Time
	w, tried := &watch{lake: e.Lake(), table: ledger.Requests, seen: -1}, int64(-1)
	for more := true; more; more = w.next(ctx) {
		w.ifChanged(ctx, func() (err error) {
			open, err = ledger.All(ctx, e.Lake())
			open = slices.DeleteFunc(open, func(r *ledger.Request) bool { return r.Status == ledger.Complete })
			return err
		})
		isDue := slices.ContainsFunc(open, func(r *ledger.Request) bool { return r.NextAttempt.Before(time.Now()) })
		if isDue && (w.seen != tried || time.Since(triedAt) > failurePause) {
			e.finishDue(ctx)
			tried, triedAt = w.seen, time.Now()
		}
	}
}

func (e *Engine) finishDue(ctx context.Context) {
	local := e.localAs(sql.Client{User: rootUser, Address: "%"}, "server")
	defer local.Close()
	err := local.Run(ctx, "FINISH ERASURES DUE", new(statusLog))
	if wire := new(mysql.SQLError); errors.As(err, &wire) && ctx.Err() == nil {
		slog.Warn("erasures could not be finished; FINISH ERASURES says why", "code", wire.Num)
	}
}

// A statusLog logs where each request stands. The rest of a row may name a person's files.
type statusLog struct{ last string }

func (*statusLog) Columns([]string) error { return nil }
func (*statusLog) Affected(uint64) error  { return nil }

func (l *statusLog) Row(values []sqltypes.Value) error {
	if id := values[0].ToString(); id != l.last {
		slog.Info("erasure taken up", "request", id, "status", values[1].ToString())
		l.last = id
	}
	return nil
}
