package parquet

import (
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"dredge/internal/fault"
	. "dredge/lakefmt/laketest"
)

// TestSpliceCorpus holds splices of real files to arrow-go wherever it reads
// the original. With DREDGE_SPLICES set it also saves them, for pyarrow to judge.
func TestSpliceCorpus(t *testing.T) {
	for _, item := range Corpus(t, "parquet") {
		t.Run(item["name"], func(t *testing.T) {
			source := Must(os.ReadFile(Shared(t, "corpus", "parquet", item["name"])))
			f := Must(openBytes(source))
			if strconv.Itoa(f.NumRows()) != item["rows"] {
				t.Fatalf("%d rows, want %s", f.NumRows(), item["rows"])
			}
			theirs, theirErr := readWithArrow(source)
			table, err := f.Schema()
			if err != nil && (!errors.Is(err, fault.Unsupported) || theirErr != nil) {
				t.Fatal(err, theirErr)
			}
			for seed := range 5 {
				drop := randomRows(Seeded(seed), f.NumRows())
				spliced, _ := splice(source, Edit{Drop: drop})
				wantTrueMetadata(t, spliced)
				if theirErr == nil {
					wantRows(t, "arrow-go", Must(readWithArrow(spliced)), without(theirs, drop))
				}
				if err == nil {
					wantRows(t, "scan", Must(scan(spliced, table, 100)), without(Must(scan(source, table, 333)), drop))
				}
				if dir := os.Getenv("DREDGE_SPLICES"); dir != "" {
					name := filepath.Join(dir, strconv.Itoa(seed)+"-"+item["name"])
					Check(os.WriteFile(name, spliced, 0o600))
					Check(os.WriteFile(name+".dropped", drop, 0o600))
				}
			}
		})
	}
}
