package catalog

import (
	"cmp"
	"context"
	"slices"
	"time"

	"dredge/lakefmt/column"
	"dredge/lakefmt/delta"
	"dredge/lakefmt/schema"
)

// archive keeps the history that VACUUM cuts from logs: a fixed list of
// fields, none of them free text.
var archive = SystemTable{Name: "history_archive", Format: 1, Columns: schema.Columns(`table_id, table_path, version long, timestamp timestamp,
	user_id, user_name, operation, operation_parameters, operation_metrics, isolation_level, engine_info, read_version long, is_blind_append boolean`)}

// archivedTexts are an event's string fields, in the archive's order.
func archivedTexts(e *delta.Event) []*string {
	return []*string{&e.UserID, &e.UserName, &e.Operation, &e.Parameters, &e.Metrics, &e.IsolationLevel, &e.Engine}
}

// Archive durably stores events of a table. Storing one twice does no harm.
func (l *Lake) Archive(ctx context.Context, s *delta.Snapshot, events []delta.Event) error {
	rows := make([][]any, len(events))
	for i, e := range events {
		rows[i] = []any{s.Metadata.ID, s.Table.Dir, e.Version, e.Time.UnixMicro()}
		for _, field := range archivedTexts(&e) {
			rows[i] = append(rows[i], column.NullIfZero(*field))
		}
		rows[i] = append(rows[i], column.NullIfNil(e.ReadVersion), column.NullIfNil(e.BlindAppend))
	}
	return archive.Append(ctx, l, func(*delta.Snapshot) ([][]any, error) { return rows, nil })
}

// archived returns a table's archived events below a version, newest first.
func (l *Lake) archived(ctx context.Context, s *delta.Snapshot, below int64) (events []delta.Event, err error) {
	stored, err := archive.Latest(ctx, l)
	if err != nil {
		return nil, err
	}
	rows, err := archive.Read(ctx, stored, len(archive.Columns.Fields), s.Metadata.ID)
	rows = slices.DeleteFunc(rows, func(row []any) bool { return row[2].(int64) >= below })
	// A table keeps its id when its folder moves, but so does a copy of the folder.
	elsewhere := func(row []any) uint8 { return column.Bit(row[1] != s.Table.Dir) }
	slices.SortFunc(rows, func(a, b []any) int {
		return cmp.Or(cmp.Compare(b[2].(int64), a[2].(int64)), cmp.Compare(elsewhere(a), elsewhere(b)))
	})
	for _, row := range slices.CompactFunc(rows, func(a, b []any) bool { return a[2] == b[2] }) {
		e := delta.Event{Version: row[2].(int64), Time: time.UnixMicro(row[3].(int64))}
		for i, field := range archivedTexts(&e) {
			*field, _ = row[4+i].(string)
		}
		if read, ok := row[11].(int64); ok {
			e.ReadVersion = &read
		}
		if blind, ok := row[12].(bool); ok {
			e.BlindAppend = &blind
		}
		events = append(events, e)
	}
	return events, err
}

// History returns at most limit events up to a snapshot, newest first: those
// in the log, then those that were cut from it.
func (l *Lake) History(ctx context.Context, s *delta.Snapshot, limit int) ([]delta.Event, error) {
	var events []delta.Event
	next := s.Version
	for want := 16; next >= 0 && len(events) < limit; want *= 8 {
		var versions []int64
		for v := max(0, next+1-int64(min(want, limit-len(events)))); v <= next; v++ {
			versions = append(versions, v)
		}
		found, err := s.Events(ctx, versions)
		if err != nil {
			return nil, err
		}
		slices.Reverse(found)
		if events, next = append(events, found...), next-int64(len(found)); len(found) < len(versions) {
			break
		}
	}
	if len(events) >= limit || next < 0 {
		return events, nil
	}
	older, err := l.archived(ctx, s, next+1)
	return append(events, older[:min(len(older), limit-len(events))]...), err
}
