package laketest

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// Shared returns a path in the folder that DREDGE_SHARED names, which holds
// the corpus of real tables and the independent residue search. Without that
// folder the test is skipped.
func Shared(t testing.TB, parts ...string) string {
	t.Helper()
	dir := os.Getenv("DREDGE_SHARED")
	if dir == "" {
		t.Skip("set DREDGE_SHARED to run the tests that need the corpus")
	}
	return filepath.Join(append([]string{dir}, parts...)...)
}

// Corpus lists the corpus's items of a kind, "delta" or "parquet", each by its manifest's column names.
func Corpus(t testing.TB, kind string) (items []map[string]string) {
	t.Helper()
	lines := strings.Split(strings.TrimSpace(string(Must(os.ReadFile(Shared(t, "corpus", "MANIFEST.tsv"))))), "\n")
	names := strings.Split(lines[0], "\t")
	for _, line := range lines[1:] {
		item := map[string]string{}
		for i, value := range strings.Split(line, "\t") {
			item[names[i]] = value
		}
		if item["kind"] == kind {
			items = append(items, item)
		}
	}
	return items
}

// Must panics on an error, which fails the test with a trace of the call.
func Must[T any](value T, err error) T {
	Check(err)
	return value
}

// Check is Must for a call that has no result.
func Check(err error) {
	if err != nil {
		panic(err)
	}
}
