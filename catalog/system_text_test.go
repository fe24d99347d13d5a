package catalog_test

import (
	"errors"
	"reflect"
	"testing"

	"dredge/catalog"
	"dredge/internal/fault"
	"dredge/lakefmt/delta"
	. "dredge/lakefmt/laketest"
	"dredge/lakefmt/schema"
	"dredge/lakefmt/store"
)

func TestSystemTablesHoldOnlyUTF8(t *testing.T) {
	lake := catalog.NewLake(store.NewMemory())
	log := catalog.SystemTable{Name: "log", Format: 1, Columns: schema.Columns("path, paths list, raw binary")}
	Check(log.Append(t.Context(), lake, func(*delta.Snapshot) ([][]any, error) {
		return [][]any{{"M\xfcller.csv", []any{"\xfc"}, "\xfc"}}, nil
	}))
	want := [][]any{{"M\uFFFDller.csv", []any{"\uFFFD"}, "\xfc"}}
	if got := Must(log.All(t.Context(), lake)); !reflect.DeepEqual(got, want) {
		t.Errorf("the log has %q", got)
	}

	definitions := catalog.SystemTable{Name: "definitions", Format: 1, Columns: schema.Columns("text")}
	err := definitions.Rewrite(t.Context(), lake, func([][]any) ([][]any, error) { return [][]any{{"\xfc"}}, nil })
	if !errors.Is(err, fault.Value) {
		t.Errorf("a definition that is not UTF-8 gives %v", err)
	}
}
