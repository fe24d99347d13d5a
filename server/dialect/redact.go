package dialect

import (
	"context"
	"regexp"

	"dredge/lakefmt/column"

	ast "github.com/dolthub/vitess/go/vt/sqlparser"
	tidb "github.com/pingcap/tidb/pkg/parser"
)

var numberedParameter = regexp.MustCompile(`:v[0-9]+`)

// Redact returns well-formed SQL with every literal replaced by "?" and no comments.
func Redact(sql string) string {
	redacted, _ := tidb.NormalizeDigest(numberedParameter.ReplaceAllLiteralString(sql, "?"))
	return redacted
}

// Digest names any text by a short hash of the redacted form of its start.
func Digest(sql string) string {
	_, digest := tidb.NormalizeDigest(sql[:min(len(sql), 16*maxShownBytes)])
	return digest.String()[:12]
}

const maxShownBytes = 1 << 14

// Shown returns the first statement of some text without its literals. The
// redactor only lexes and keeps a badly quoted value, so text that does not
// parse gives nothing.
func Shown(text string) string {
	parsed, err := Parse(text)
	if err == nil && parsed.Statement == nil {
		_, err = Query(context.Background(), parsed.Source, ast.ParserOptions{})
	}
	if err != nil {
		return ""
	}
	return column.TruncateDown(Redact(parsed.Source), maxShownBytes)
}
