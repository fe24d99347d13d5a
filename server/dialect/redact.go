package dialect

import (
	"regexp"

	tidb "github.com/pingcap/tidb/pkg/parser"
)

var numberedParameter = regexp.MustCompile(`:v[0-9]+`)

// Redact returns well-formed SQL with every literal replaced by "?" and no comments.
func Redact(sql string) string {
	redacted, _ := tidb.NormalizeDigest(numberedParameter.ReplaceAllLiteralString(sql, "?"))
	return redacted
}

// Digest names any text by a short hash of its redacted form.
func Digest(sql string) string {
	_, digest := tidb.NormalizeDigest(sql)
	return digest.String()[:12]
}
