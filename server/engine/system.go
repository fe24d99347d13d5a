package engine

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"dredge/catalog"
	"dredge/exec"
	"dredge/exec/expr"
	"dredge/internal/fault"
	"dredge/lakefmt/column"
	"dredge/lakefmt/delta"
	"dredge/lakefmt/schema"
	"dredge/privacy/ledger"
	"dredge/server/audit"
)

// A systemView is a table of the system database.
type systemView struct {
	columns schema.Type
	produce producer
}

type producer func(ctx context.Context, v *Session, emit func([]any) error) error

// metricNames lists, for each metric column of dredge.history, what Spark and delta-rs call it.
var metricNames = [][]string{
	{"numDeletedRows", "numTargetRowsDeleted", "num_deleted_rows", "num_target_rows_deleted"},
	{"numUpdatedRows", "numTargetRowsUpdated", "num_updated_rows", "num_target_rows_updated"},
	{"numTargetRowsInserted", "num_target_rows_inserted", "num_added_rows", "numOutputRows"},
	{"numCopiedRows", "numTargetRowsCopied", "num_copied_rows", "num_target_rows_copied"},
	{"numAddedFiles", "numTargetFilesAdded", "numFiles", "numConvertedFiles", "num_added_files", "num_target_files_added"},
	{"numRemovedFiles", "numTargetFilesRemoved", "num_removed_files", "num_target_files_removed"},
	{"numDeletedFiles"},
	{"executionTimeMs", "execution_time_ms"},
}

var systemViews = map[string]systemView{
	"history": {
		schema.Columns(`database_name, table_name, version long, timestamp timestamp, user_name, operation, operation_parameters, operation_metrics, engine_info,
			rows_deleted long, rows_updated long, rows_inserted long, rows_copied long, files_added long, files_removed long, files_vacuumed long, execution_time_ms long`),
		perTable(historyRows),
	},
	"tables": {
		schema.Columns("database_name, table_name, version long, num_files long, size_bytes long, hidden_rows long, problem"),
		perTable(func(_ context.Context, v *Session, s *delta.Snapshot, unreadable error) ([][]any, error) {
			if unreadable != nil {
				return [][]any{{nil, nil, nil, nil, v.Clearance().Paths(unreadable.Error())}}, nil
			}
			return [][]any{{s.Version, int64(len(s.Files)), delta.Bytes(s.Files), s.HiddenRows(), nil}}, nil
		}),
	},
	"tags": tagsView, "erasures": erasuresView, "access": accessView, "retention": retentionView,
}

var storedTables = map[string]catalog.SystemTable{ledger.Steps.Name: ledger.Steps, audit.Table.Name: audit.Table}

func historyRows(ctx context.Context, v *Session, s *delta.Snapshot, unreadable error) (rows [][]any, _ error) {
	if unreadable != nil {
		return nil, nil
	}
	events, err := v.engine.lake.History(ctx, s, math.MaxInt)
	for _, e := range events {
		row := []any{e.Version, e.Time.UnixMicro()}
		for _, text := range []string{e.UserName, e.Operation, e.Parameters, e.Metrics, e.Engine} {
			row = append(row, column.NullIfZero(text))
		}
		metrics := gjson.Parse(e.Metrics).Map()
		for _, names := range metricNames {
			var metric any
			if at := slices.IndexFunc(names, func(name string) bool { return metrics[name].Exists() }); at >= 0 {
				metric = metrics[names[at]].Int()
			}
			row = append(row, metric)
		}
		rows = append(rows, row)
	}
	return rows, err
}

func systemTableNames() []string {
	return slices.Sorted(slices.Values(slices.AppendSeq(slices.Collect(maps.Keys(systemViews)), maps.Keys(storedTables))))
}

func (s *Session) openSystem(ctx context.Context, t *Table) (*Table, error) {
	t.Name.Table = strings.ToLower(t.Name.Table)
	if table, ok := storedTables[t.Name.Table]; ok {
		return s.openStored(ctx, t, table)
	}
	view, ok := systemViews[t.Name.Table]
	if !ok {
		return nil, Located{Name: t.Name}.ErrMissing()
	}
	s.Env() // the rows are produced by a worker, which must not be the first to ask for it
	t.Columns = view.columns
	t.source = func(paths Slots, _ exec.Masks) exec.Source {
		source := exec.Rows{Columns: make([]expr.Column, len(view.columns.Fields))}
		for slot, path := range paths {
			source.Columns[view.columns.Index(path[0].Name)] = expr.Column{Slot: slot, Of: path[0].Type}
		}
		source.Produce = func(ctx context.Context, emit func([]any) error) error { return view.produce(ctx, s, emit) }
		return source
	}
	return t, nil
}

// openStored reads a system table as any other, once the query log has caught up.
func (s *Session) openStored(ctx context.Context, t *Table, table catalog.SystemTable) (*Table, error) {
	if table.Name == audit.Table.Name && !s.Listing {
		if err := s.engine.Audit.Flush(ctx); err != nil {
			s.warn("the latest entries cannot be written yet", err)
		}
	}
	latest, err := table.Latest(ctx, s.engine.lake)
	if err != nil {
		return nil, err
	}
	known := *latest
	known.Schema, known.Metadata = table.Columns, cmp.Or(latest.Metadata, new(delta.Metadata))
	return t.scanning(ctx, &known)
}

// perTable gives rows for each table in the lake, after its name. A table that
// cannot be read comes with its error instead of a snapshot.
func perTable(rowsOf func(ctx context.Context, v *Session, s *delta.Snapshot, unreadable error) ([][]any, error)) producer {
	return func(ctx context.Context, v *Session, emit func([]any) error) error {
		all, err := v.engine.lake.All(ctx)
		if err != nil {
			return err
		}
		for _, table := range all {
			s, unreadable := table.Latest(ctx)
			if errors.Is(unreadable, fault.NoTable) {
				continue
			}
			rows, err := rowsOf(ctx, v, s, unreadable)
			database, name := catalog.NameOf(table)
			for i := 0; i < len(rows) && err == nil; i++ {
				err = emit(append([]any{database, name}, rows[i]...))
			}
			if err != nil {
				return err
			}
		}
		return nil
	}
}
