package admin_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/parquet/variant"

	"dredge/internal/fault"
	"dredge/lakefmt/column"
	"dredge/lakefmt/delta"
	"dredge/lakefmt/delta/admin"
	"dredge/lakefmt/delta/datafile"
	. "dredge/lakefmt/laketest"
	"dredge/lakefmt/schema"
	"dredge/lakefmt/store"
)

// tableOf stores some values of one column as they are, as a careless writer would.
func tableOf(t *testing.T, of schema.Type, values ...any) *delta.Table {
	table := &delta.Table{Store: store.NewMemory(), Dir: "t"}
	actions := Must(table.Empty().Define(delta.NewMetadata(nil, nil), schema.StructOf(schema.Optional("c", of))))
	s := Must(table.Empty().With(actions))
	var rows [][]any
	for _, value := range values {
		rows = append(rows, []any{value})
	}
	w := datafile.NewOutput(s).Rows()
	Check(w.Write(t.Context(), column.FromRows(s.Schema.Fields, rows)))
	actions.Adds = Must(w.Close(t.Context()))
	Must(table.Empty().Commit(t.Context(), delta.Operation{}, actions))
	return table
}

// variantOf returns a variant in which bad stands for each "??" of some JSON.
func variantOf(text, bad string) any {
	v := Must(variant.ParseJSON(text, false))
	return []any{strings.ReplaceAll(string(v.Bytes()), "??", bad), strings.ReplaceAll(string(v.Metadata().Bytes()), "??", bad)}
}

func TestCheckFindsStringsThatAreNotUTF8(t *testing.T) {
	text := schema.Of(schema.String)
	for name, c := range map[string]struct {
		of    schema.Type
		value func(end string) any
	}{
		"string":      {text, func(end string) any { return "secret" + end }},
		"element":     {schema.ArrayOf(text, true), func(end string) any { return []any{nil, "secret" + end} }},
		"map key":     {schema.MapOf(text, text, true), func(end string) any { return []any{"secret" + end, "a"} }},
		"field":       {schema.Columns("raw binary, s"), func(end string) any { return []any{"\xff", "secret" + end} }},
		"variant":     {schema.Of(schema.Variant), func(end string) any { return variantOf(`{"a":[-1,"secret??"]}`, end) }},
		"variant key": {schema.Of(schema.Variant), func(end string) any { return variantOf(`{"secret??":-1}`, end) }},
	} {
		if problems := Must(admin.Check(t.Context(), tableOf(t, c.of, nil, c.value("é")))); len(problems) > 0 {
			t.Errorf("%s: valid text gives %q", name, problems)
		}
		got := strings.Join(Must(admin.Check(t.Context(), tableOf(t, c.of, nil, c.value("é"), c.value("a\xc3")))), "\n")
		if !strings.HasSuffix(got, "row 3: column c has a string that is not valid UTF-8") || strings.Contains(got, "secret") {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestCheckFindsBadTextAndDefinitionsInTheLog(t *testing.T) {
	const metadata = `{"metaData":{"id":"1","format":{"provider":"parquet"},"partitionColumns":[],` +
		`"schemaString":"{\"type\":\"struct\",\"fields\":[{\"name\":\"c\",\"type\":\"string\"}]}",`
	for rest, want := range map[string]string{
		"\"description\":\"secret\xff\"}}":                          "1.json has a string that is not valid UTF-8",
		`"configuration":{"delta.enableVariantShredding":"true"}}}`: "the protocol lacks its feature",
		`"configuration":{"delta.appendonly":"true"}}}`:             "set delta.appendOnly",
		`"configuration":{"delta.appendOnly":"yes"}}}`:              "not true or false",
	} {
		table := tableOf(t, schema.Of(schema.String), "a")
		Check(table.Store.Put(t.Context(), table.CommitKey(1), []byte(metadata+rest)))
		got := strings.Join(Must(admin.Check(t.Context(), table)), "\n")
		if !strings.Contains(got, want) || strings.Contains(got, "secret") {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestCheckFindsFilesThatIgnoreTheMapping(t *testing.T) {
	table := tableOf(t, schema.Of(schema.String), "a")
	mapped := delta.NewMetadata(nil, map[string]string{delta.PropColumnMapping: "Name"})
	s := Must(table.Latest(t.Context()))
	column := s.Schema.Fields[0]
	column.Metadata = map[string]any{"delta.columnMapping.physicalName": "col-1", "delta.columnMapping.id": 1}
	Must(s.Commit(t.Context(), delta.Operation{}, Must(s.Define(mapped, schema.StructOf(column)))))
	if got := strings.Join(Must(admin.Check(t.Context(), table)), "\n"); !strings.Contains(got, "without the table's column mapping") {
		t.Errorf("got %q", got)
	}
	// Nothing may read it as NULLs, least of all a rewrite.
	s = Must(table.Latest(t.Context()))
	if _, err := datafile.Open(t.Context(), s, s.Files[0]); !errors.Is(err, fault.Corrupt) {
		t.Errorf("opening the file: %v", err)
	}
}
