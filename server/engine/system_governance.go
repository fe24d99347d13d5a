package engine

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"dredge/lakefmt/column"
	"dredge/lakefmt/delta"
	"dredge/lakefmt/schema"
	"dredge/privacy/ledger"
	"dredge/privacy/policy"
	"dredge/privacy/retention"
)

var (
	accessView = systemView{schema.Columns("user_name, user_host, category, access, via_role, granted_by, granted_at timestamp"), accessRows}

	retentionView = systemView{
		schema.Columns("database_name, table_name, kind, rule, column_name, expires_before timestamp, oldest_row timestamp, overdue boolean, detail"),
		func(ctx context.Context, v *Session, emit func([]any) error) error {
			return cmp.Or(perTable(windowRows)(ctx, v, emit), zoneRows(ctx, v, emit))
		},
	}
)

func accessRows(_ context.Context, v *Session, emit func([]any) error) error {
	directory, err := v.engine.Accounts.Directory()
	if err != nil {
		return err
	}
	for _, account := range directory.All() {
		for _, holder := range directory.WithRoles(account, account.RoleNames()) {
			for _, g := range holder.PII {
				row := []any{account.User, account.Host, g.Category, "clear", nil, column.NullIfZero(g.By), ledger.Micros(g.At)}
				if g.AsHash {
					row[3] = "hash"
				}
				if holder != account {
					row[4] = holder.User
				}
				err = cmp.Or(err, emit(row))
			}
		}
	}
	return err
}

func windowRows(ctx context.Context, v *Session, s *delta.Snapshot, unreadable error) ([][]any, error) {
	var w policy.Window
	if unreadable == nil {
		s, _, unreadable = v.engine.lake.Recorded(ctx, s)
	}
	if unreadable == nil {
		w, unreadable = policy.WindowOf(s)
	}
	var name, start, oldest, overdue, detail any
	if w.Column != nil {
		name, start = w.Column.String(), w.Start(time.Now()).UnixMicro()
		masks, err := v.masksOf(ctx, s)
		if err == nil && (masks == nil || masks.Of(w.Column) == nil) {
			oldest, err = retention.Oldest(ctx, v.Env(), s, w)
			overdue = oldest != nil && oldest.(int64) < start.(int64)
		}
		unreadable = err
	}
	if unreadable != nil {
		detail = v.Clearance().Paths(unreadable.Error())
	}
	return [][]any{{"table", column.NullIfZero(w.Rule), name, start, oldest, overdue, detail}}, context.Cause(ctx)
}

func zoneRows(ctx context.Context, v *Session, emit func([]any) error) error {
	zones, err := retention.Zones(ctx, v.engine.lake)
	for _, z := range zones {
		rule, expires, detail := policy.Forever, any(nil), z.Dir
		if z.Days > 0 {
			rule, expires = fmt.Sprint(z.Days, " DAYS"), time.Now().AddDate(0, 0, -int(z.Days)).UnixMicro()
			detail += ", dated by " + cmp.Or(z.DatedBy, "modification time")
		}
		if z.RetainReason != "" {
			detail += "; exempt from erasure: " + z.RetainReason
		}
		err = cmp.Or(err, emit([]any{nil, z.Name, "raw zone", rule, nil, expires, nil, nil, detail}))
	}
	return err
}
