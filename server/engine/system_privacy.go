package engine

import (
	"context"
	"time"

	"dredge/catalog"
	"dredge/lakefmt/column"
	"dredge/lakefmt/delta"
	"dredge/lakefmt/schema"
	"dredge/privacy/ledger"
	"dredge/privacy/policy"
)

var (
	tagsView = systemView{schema.Columns("database_name, table_name, column_name, tag, value, drift"), perTable(tagRows)}

	erasuresView = systemView{
		schema.Columns(`request_id, status, regulation, requested_by, received_at timestamp, acknowledge_by timestamp, due_at timestamp, overdue boolean,
			started_at timestamp, next_attempt_at timestamp, completed_at timestamp, subjects long, skipped long, rows_erased long, receipt_number long, detail`),
		erasureRows,
	}
)

// tagRows lists the tags that hold, and says where the table's own metadata differs.
func tagRows(ctx context.Context, v *Session, s *delta.Snapshot, unreadable error) (rows [][]any, _ error) {
	if unreadable != nil {
		return nil, nil
	}
	tagged, drifted, err := v.engine.lake.Recorded(ctx, s)
	if err != nil {
		return nil, err
	}
	lost := map[string]bool{}
	for _, t := range policy.AllTagged(tagged.Schema) {
		lost[t.Name()] = t.Lost != ""
	}
	tags := catalog.TagsIn(tagged)
	for tag, drift := range drifted {
		if drift == catalog.Vanished {
			tags = append(tags, tag)
		}
	}
	for _, tag := range tags {
		name, steps := policy.SplitTagKey(tag.Name)
		drift := drifted[tag]
		if lost[tag.Column+steps] {
			drift = catalog.Vanished
		}
		rows = append(rows, []any{column.NullIfZero(tag.Column + steps), name, tag.Value, column.NullIfZero(string(drift))})
	}
	return rows, nil
}

func erasureRows(ctx context.Context, v *Session, emit func([]any) error) error {
	all, err := ledger.All(ctx, v.engine.lake)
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
