package dialect

import (
	"regexp"
	"slices"
	"strings"

	tidb "github.com/pingcap/tidb/pkg/parser"
)

var numberedParameter = regexp.MustCompile(`:v[0-9]+`)

// HasBareValues reports whether a statement may have a value that is not
// quoted as one, which Redact would keep: a setting's, or a path's.
func HasBareValues(sql string) bool {
	tokens, _, _ := lex(sql)
	return len(tokens) > 1 && tokens[0].is("SET") || slices.ContainsFunc(tokens, func(t token) bool {
		return t.kind == quotedName && strings.ContainsAny(t.source, "=@")
	})
}

// Redact returns SQL with every literal replaced by "?" and no comments.
//
// The redactor only lexes, and keeps a value that is badly quoted. So text
// that does not parse gives only its digest.
func Redact(sql string, parses bool) string {
	redacted, digest := tidb.NormalizeDigest(numberedParameter.ReplaceAllLiteralString(sql, "?"))
	if !parses {
		return "unparsed statement " + digest.String()[:16]
	}
	return redacted
}
