package load_test

import (
	"bytes"
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	"dredge/exec"
	"dredge/exec/expr"
	"dredge/exec/load"
	"dredge/internal/fault"
	"dredge/lakefmt/column"
	. "dredge/lakefmt/laketest"
)

// read loads a file into a table of the columns that it seems to have.
func read(ctx context.Context, kind string, data []byte) (rows [][]any, err error) {
	file := load.File{Name: "people", Size: int64(len(data)), Open: func(context.Context) (io.ReaderAt, func() error, error) {
		return bytes.NewReader(data), func() error { return nil }, nil
	}}
	format := Must(load.NewFormat(kind, Must(load.ParseOptions(nil, time.UTC))))
	table, err := format.Infer(ctx, file)
	if err != nil {
		return nil, err
	}
	table = load.Settle(table)
	source, positions, err := format.Source(ctx, file, table)
	if err != nil {
		return nil, err
	}
	parts, err := source.Parts(ctx, &exec.Env{Progress: new(exec.Progress)})
	var mu sync.Mutex
	collect := func(b *expr.Batch, chosen expr.Rows) error {
		mu.Lock()
		defer mu.Unlock()
		for _, at := range chosen {
			row := make([]any, len(table.Fields))
			for _, position := range positions {
				row[position] = column.Value(Must(b.Column(expr.Slot(position+1))), int(at))
			}
			rows = append(rows, row)
		}
		return nil
	}
	for _, part := range parts {
		err = errors.Join(err, part(ctx, 1, func(feed exec.Feed) error { return feed(collect) }))
	}
	return rows, err
}

func TestReadsWhatEncodingCSVWrites(t *testing.T) {
	for seed := range 40 {
		rng := Seeded(seed)
		var data bytes.Buffer
		w := csv.NewWriter(&data)
		w.Comma = Pick(rng, ',', ';', '\t', '|')
		Check(w.Write([]string{"id", "note"}))
		var want [][]any
		for id := range Pick[int64](rng, 1, 50, 50, 50, 40_000) {
			note := "x"
			for range rng.IntN(12) {
				note += Pick(rng, ",", ";", "\t", "|", `"`, "\n", " ", "é", `\`, "some longer text")
			}
			want = append(want, []any{id, note + "x"})
			Check(w.Write([]string{fmt.Sprint(id), note + "x"}))
		}
		w.Flush()
		if got, err := read(t.Context(), "CSV", data.Bytes()); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("seed %d: %v: got %.3q", seed, err, got[:min(3, len(got))])
		}
	}
}

func fuzzFormat(f *testing.F, kind string, seeds ...string) {
	for _, seed := range seeds {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if _, err := read(t.Context(), kind, data); errors.Is(err, fault.Internal) || err != nil && !strings.Contains(err.Error(), "people") {
			t.Fatal(err)
		}
	})
}

func FuzzCSV(f *testing.F) {
	fuzzFormat(f, "CSV", "id,day,note\n1,2024-01-31,\"a \"\"b\"\"\n\"\n", "Requests\r\n\r\nid;amount\r\n007;1.234,5\r\n;\r\n", "sep=|\na|b\ntrue|1e3")
}

func FuzzJSON(f *testing.F) {
	fuzzFormat(f, "JSON", `{"id":1,"tags":["a"],"s":{"x":null}}`+"\n"+`{"ID":2.5}`, `[{"day":"2024-01-31"},{}]`)
}
