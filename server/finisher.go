package server

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"

	"github.com/dolthub/vitess/go/sqltypes"

	"dredge/privacy/ledger"
	"dredge/server/auth"
)

// failurePause follows an attempt that left a request just as due as before.
const failurePause = 5 * time.Minute

// finishErasures takes up interrupted requests, and pending ones when their time comes, until ctx ends.
func (e *Engine) finishErasures(ctx context.Context) {
	if e.Lake().StartRecord(ctx) != nil && ctx.Err() == nil {
		slog.Warn("the tables' tags could not be recorded; FINISH ERASURES says why")
	}
	var open []*ledger.Request
	var triedAt time.Time
	tried := int64(-1)
	w := &watch{lake: e.Lake(), table: ledger.Requests, alarm: &e.alarms.readErasures, seen: -1}
	// Even with none due, a crash may have left the subjects of a complete request.
	recovering := true
	for more := true; more; more = w.next(ctx) {
		w.ifChanged(ctx, func() error {
			all, err := ledger.All(ctx, e.Lake())
			if err != nil {
				return err
			}
			open = slices.DeleteFunc(all, func(r *ledger.Request) bool { return r.Status == ledger.Complete })
			return nil
		})
		if w.alarm.isRaised() {
			continue
		}
		recovering = recovering && w.seen >= 0
		isDue := slices.ContainsFunc(open, func(r *ledger.Request) bool { return r.NextAttempt.Before(time.Now()) })
		switch {
		case !isDue && !recovering:
			e.alarms.finishErasures.report(ctx, nil)
		case w.seen != tried || time.Since(triedAt) > failurePause:
			err := e.finishDue(ctx)
			e.alarms.finishErasures.report(ctx, err)
			recovering = recovering && err != nil
			if isDue || err != nil {
				tried, triedAt = w.seen, time.Now()
			}
		}
	}
}

func (e *Engine) finishDue(ctx context.Context) error {
	local := e.localAs(auth.Root, auth.Root.User, "server")
	defer local.Close()
	var statuses statusLog
	err := local.Run(ctx, "FINISH ERASURES DUE", &statuses)
	if err == nil && statuses.anyFailed {
		return errors.New("a request could not be taken up")
	}
	return err
}

// A statusLog logs where each request stands. The rest of a row may name a person's files.
type statusLog struct {
	last string
	// anyFailed is set by a request's own failure, which is a step of the answer and not an error.
	anyFailed bool
}

func (*statusLog) Columns([]string) error { return nil }
func (*statusLog) Affected(uint64) error  { return nil }

func (l *statusLog) Row(values []sqltypes.Value) error {
	if id := values[0].ToString(); id != l.last {
		slog.Info("erasure taken up", "request", id, "status", values[1].ToString())
		l.last = id
	}
	if values[2].ToString() == "failed" {
		l.anyFailed = true
	}
	return nil
}
