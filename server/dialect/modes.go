package dialect

import (
	"regexp"
	"slices"
	"strings"
)

// WithBackticks spells the first statement of some SQL as it reads under ANSI_QUOTES, where "a" is a name.
// It then means the same under any mode, which matters for a view or an event that is stored.
func WithBackticks(sql string) string {
	tokens, _, _ := lex(sql) // the parse that follows reports any error
	var spelled strings.Builder
	copied := 0
	for _, t := range tokens {
		if t.kind == text && t.source[0] == '"' {
			name := strings.ReplaceAll(t.source[1:len(t.source)-1], `""`, `"`)
			spelled.WriteString(sql[copied:t.at] + QuoteName(name))
			copied = t.end()
		}
	}
	return spelled.String() + sql[copied:]
}

// HasPipes reports whether any of some statements has the operator ||.
func HasPipes(sql string) bool {
	for sql != "" {
		tokens, rest, _ := lex(sql) // one that does not lex fails when it is parsed
		if slices.ContainsFunc(tokens, func(t token) bool { return t.is("|") && strings.HasPrefix(sql[t.at:], "||") }) {
			return true
		}
		sql = rest
	}
	return false
}

var setVarHint = regexp.MustCompile(`(?is)^\s*/\*\+.*\bSET_VAR\s*\(`)

// hasSetVar reports whether a hint between two tokens sets a variable. Unlike other hints, that can change a result.
func hasSetVar(sql string, tokens []token) bool {
	if !strings.Contains(sql, "/*+") {
		return false
	}
	for i := 1; i < len(tokens); i++ {
		if setVarHint.MatchString(sql[tokens[i-1].end():tokens[i].at]) {
			return true
		}
	}
	return false
}

// DoubleQuoted lists the texts that an expression has between double quotes.
func DoubleQuoted(expression Text) (all []string) {
	tokens, _, _ := lex(expression) // one that does not lex fails when it is bound
	for _, t := range tokens {
		if t.kind == text && t.source[0] == '"' {
			all = append(all, t.value())
		}
	}
	return all
}
