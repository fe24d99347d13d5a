package tables

import (
	"context"
	"maps"
	"slices"
	"time"

	"dredge/lakefmt/column"
	"dredge/lakefmt/delta"
	"dredge/lakefmt/schema"
	"dredge/privacy/ledger"
)

var (
	tagsView = systemView{schema.Columns("database_name, table_name, column_name, tag, value"), perTable(tagRows)}

	erasuresView = systemView{
		schema.Columns(`request_id, status, regulation, requested_by, received_at timestamp, acknowledge_by timestamp, due_at timestamp, overdue boolean,
			started_at timestamp, next_attempt_at timestamp, completed_at timestamp, subjects long, skipped long, rows_erased long, receipt_number long, detail`),
		erasureRows,
	}
)

func tagRows(_ context.Context, _ viewer, s *delta.Snapshot, unreadable error) (rows [][]any, _ error) {
	if unreadable != nil {
		return nil, nil
	}
	add := func(column any, tags map[string]string) {
		for _, name := range slices.Sorted(maps.Keys(tags)) {
			rows = append(rows, []any{column, name, tags[name]})
		}
	}
	add(nil, s.Metadata.Tags())
	for _, path := range s.Schema.Paths() {
		add(path.String(), delta.TagsOf(path.Last()))
	}
	return rows, nil
}

func erasureRows(ctx context.Context, v viewer, emit func([]any) error) error {
	all, err := ledger.All(ctx, v.Lake)
	at, now := ledger.Micros, time.Now()
	for i := 0; i < len(all) && err == nil; i++ {
		r := all[i]
		err = emit([]any{
			r.ID, string(r.Status), r.Regulation, r.User, at(r.Received), at(r.AcknowledgeBy()), at(r.Due()), r.Overdue(now),
			at(r.Started), at(r.NextAttempt), at(r.Completed), r.Subjects, r.Skipped, r.RowsErased, column.NullIfZero(r.ReceiptNumber), column.NullIfZero(r.Detail),
		})
	}
	return err
}
