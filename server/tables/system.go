package tables

import (
	"context"
	"errors"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/tidwall/gjson"

	"dredge/catalog"
	"dredge/exec"
	"dredge/exec/expr"
	"dredge/internal/fault"
	"dredge/lakefmt/column"
	"dredge/lakefmt/delta"
	"dredge/lakefmt/schema"
	"dredge/server/session"
)

// A systemView has rows for each table in the lake. A table that cannot be
// read comes with its error instead of a snapshot.
type systemView struct {
	columns schema.Type
	rows    func(ctx context.Context, lake *catalog.Lake, s *delta.Snapshot, unreadable error) ([][]any, error)
}

// Columns spells a result's columns as "name kind, name kind". A bare name is a string.
func Columns(spelled string) schema.Type {
	t := schema.StructOf()
	for item := range strings.SplitSeq(spelled, ",") {
		name, kind, _ := strings.Cut(strings.TrimSpace(item), " ")
		text := schema.Of(schema.String)
		typed, known := map[string]schema.Type{"": text, "map": schema.MapOf(text, text, true), "list": schema.ArrayOf(text, true)}[kind]
		if !known {
			var err error
			if typed, err = schema.ParsePrimitive(kind); err != nil {
				panic(err)
			}
		}
		t.Fields = append(t.Fields, schema.Optional(name, typed))
	}
	return t
}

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
		Columns(`database_name, table_name, version long, timestamp timestamp, user_name, operation, operation_parameters, operation_metrics, engine_info,
			rows_deleted long, rows_updated long, rows_inserted long, rows_copied long, files_added long, files_removed long, files_vacuumed long, execution_time_ms long`),
		historyRows,
	},
	"tables": {
		Columns("database_name, table_name, version long, num_files long, size_bytes long, hidden_rows long, problem"),
		func(_ context.Context, _ *catalog.Lake, s *delta.Snapshot, unreadable error) ([][]any, error) {
			if unreadable != nil {
				return [][]any{{nil, nil, nil, nil, unreadable.Error()}}, nil
			}
			return [][]any{{s.Version, int64(len(s.Files)), delta.Bytes(s.Files), s.HiddenRows(), nil}}, nil
		},
	},
}

func historyRows(ctx context.Context, lake *catalog.Lake, s *delta.Snapshot, unreadable error) (rows [][]any, _ error) {
	if unreadable != nil {
		return nil, nil
	}
	events, err := lake.History(ctx, s, math.MaxInt)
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

func systemTableNames() []string { return slices.Sorted(maps.Keys(systemViews)) }

func (t *Table) openSystem(ctx *sql.Context) error {
	view, ok := systemViews[strings.ToLower(t.name)]
	if !ok {
		return fault.NoTable
	}
	lake := session.Of(ctx).Lake
	t.name, t.Columns = strings.ToLower(t.name), view.columns
	t.Source = func(paths map[expr.Slot]schema.Path) exec.Source {
		source := exec.Rows{Columns: make([]expr.Column, len(view.columns.Fields))}
		for slot, path := range paths {
			source.Columns[view.columns.Index(path[0].Name)] = expr.Column{Slot: slot, Of: path[0].Type}
		}
		source.Produce = func(ctx context.Context, emit func([]any) error) error { return view.produce(ctx, lake, emit) }
		return source
	}
	return nil
}

func (v systemView) produce(ctx context.Context, lake *catalog.Lake, emit func([]any) error) error {
	all, err := lake.All(ctx)
	if err != nil {
		return err
	}
	for _, table := range all {
		s, unreadable := table.Latest(ctx)
		if errors.Is(unreadable, fault.NoTable) {
			continue
		}
		rows, err := v.rows(ctx, lake, s, unreadable)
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
