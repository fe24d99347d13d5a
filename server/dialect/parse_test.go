package dialect_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/dolthub/vitess/go/vt/sqlparser"

	"dredge/internal/fault"
	. "dredge/lakefmt/laketest"
	"dredge/server/dialect"
)

// FuzzParse starts from the statements of the SQL scripts.
func FuzzParse(f *testing.F) {
	for _, script := range Must(filepath.Glob("../../sqltests/scripts/*.sql")) {
		for paragraph := range strings.SplitSeq(string(Must(os.ReadFile(script))), "\n\n") {
			f.Add(paragraph)
		}
	}
	f.Fuzz(func(t *testing.T, script string) {
		statement, rest, err := dialect.Cut(script)
		if err != nil || statement == "" {
			return
		}
		if !strings.HasSuffix(script, rest) || !strings.Contains(strings.TrimSuffix(script, rest), statement) {
			t.Fatalf("cut into %q and %q", statement, rest)
		}
		_, ours := dialect.Parse(statement)
		_, theirs := dialect.Query(t.Context(), statement, sqlparser.ParserOptions{})
		if err := errors.Join(ours, theirs); errors.Is(err, fault.Internal) {
			t.Fatal(err)
		}
	})
}

func TestRedactLeavesNoLiteral(t *testing.T) {
	for _, condition := range []string{
		`name = 'Dennis'`, `name = "Dennis"`, `name = 'O''Dennis' -- Dennis`, `name = 'a\'Dennis' /* Dennis */`, `name IN (N'Dennis', _utf8mb4'Dennis')`,
		`name = x'4711' OR name = 0x4711`, `name > -4711.5e3 # Dennis`, `name < DATE '4711-01-01'`, `name = /*! 'Dennis' */ 1 /*+ Dennis */`,
	} {
		if got := strings.ToLower(dialect.Redact(condition)); strings.Contains(got, "dennis") || strings.Contains(got, "4711") || !strings.Contains(got, "name") {
			t.Errorf("%s became %s", condition, got)
		}
	}
}
