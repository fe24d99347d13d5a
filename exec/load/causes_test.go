package load_test

import (
	"archive/zip"
	"bytes"
	"context"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"dredge/exec/load"
	. "dredge/lakefmt/laketest"
	"dredge/lakefmt/schema"
)

func TestBinaryFilesAreRefusedByTheirKind(t *testing.T) {
	var workbook bytes.Buffer
	archive := zip.NewWriter(&workbook)
	Must(archive.Create("xl/workbook.xml"))
	Check(archive.Close())
	for data, want := range map[string]string{
		workbook.String():                  ".xlsx",
		"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1": ".xls,",
		"PAR1\x15\x04":                     "FILEFORMAT = PARQUET",
		"\x1f\x8b\x08":                     ".gz",
	} {
		for _, kind := range []string{"CSV", "JSON"} {
			if _, err := read(t.Context(), kind, []byte(data)); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%s: got %v, want a mention of %s", kind, err, want)
			}
		}
	}
	if rows, err := read(t.Context(), "CSV", []byte("PAR1,PAR2\n1,2\n")); err != nil || len(rows) != 1 {
		t.Errorf("a header that starts as Parquet does gives %v, %v", rows, err)
	}
}

func TestSkipsAnyNumberOfLines(t *testing.T) {
	data := strings.Repeat("skipped,line\n", 50_000) + "id,note\n1,a\n"
	file := load.File{Name: "long", Size: int64(len(data)), Open: func(context.Context) (io.ReaderAt, func() error, error) {
		return strings.NewReader(data), func() error { return nil }, nil
	}}
	format := Must(load.NewFormat("CSV", Must(load.ParseOptions(map[string]string{"skiprows": "50000"}, time.UTC))))
	got := Must(format.Infer(t.Context(), file))
	if !slices.Equal(got.Names(), []string{"id", "note"}) || got.Fields[0].Type.Kind != schema.Long {
		t.Errorf("the columns are %s", got)
	}
}

func TestAHeaderThatIsShorterThanItsRowsIsNoTitle(t *testing.T) {
	if _, err := read(t.Context(), "CSV", []byte("id,name\n1,a,x\n2,b,y\n")); err == nil || !strings.Contains(err.Error(), "either could be the header") {
		t.Errorf("got %v", err)
	}
}
