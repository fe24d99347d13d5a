// Package dialect parses the statements that Dredge adds to MySQL's, and those
// that change tables.
//
// It parses only their skeletons. Conditions, values and queries stay Text,
// which Query turns into MySQL's own syntax trees when they are bound.
package dialect

import (
	"errors"
	"strconv"
	"strings"

	"dredge/internal/fault"
	"dredge/lakefmt/column"
)

type tokenKind uint8

const (
	end tokenKind = iota
	word
	quotedName // `name`
	text       // 'text' or "text"
	number
	parameter // ?
	symbol
)

type token struct {
	kind tokenKind
	// source is the token as written, and at is where.
	source string
	at     int
}

func (t token) end() int { return t.at + len(t.source) }

// is reports whether the token is a keyword, in any letter case, or a symbol.
func (t token) is(keyword string) bool {
	return (t.kind == word || t.kind == symbol) && strings.EqualFold(t.source, keyword)
}

func (t token) isName() bool { return t.kind == word || t.kind == quotedName }

var escapes = map[byte]string{'0': "\x00", 'b': "\b", 'n': "\n", 'r': "\r", 't': "\t", 'Z': "\x1A", '%': `\%`, '_': `\_`}

// value is a name or a string without its quotes.
func (t token) value() string {
	if t.kind != quotedName && t.kind != text {
		return t.source
	}
	quote, body := t.source[0], t.source[1:len(t.source)-1]
	if !strings.ContainsAny(body, `\`+string(quote)) {
		return body
	}
	var plain strings.Builder
	for i := 0; i < len(body); i++ {
		escaped := body[i] == '\\' && t.kind == text
		if escaped || body[i] == quote {
			i++
		}
		if meaning, special := escapes[body[i]]; escaped && special {
			plain.WriteString(meaning)
		} else {
			plain.WriteByte(body[i])
		}
	}
	return plain.String()
}

func isWordByte(c byte) bool {
	return c >= 0x80 || c == '_' || c == '$' || isDigit(c) || c|0x20 >= 'a' && c|0x20 <= 'z'
}

func isDigit(c byte) bool { return c >= '0' && c <= '9' }

// A lexer cuts SQL into tokens and drops the comments.
type lexer struct {
	sql string
	at  int
}

func (l *lexer) skipWhile(is func(byte) bool) {
	for l.at < len(l.sql) && is(l.sql[l.at]) {
		l.at++
	}
}

// skipBlank passes spaces and comments, and reports false if a comment does not end.
func (l *lexer) skipBlank() bool {
	for {
		l.skipWhile(func(c byte) bool { return c <= ' ' })
		switch rest := l.sql[l.at:]; {
		case strings.HasPrefix(rest, "#"), strings.HasPrefix(rest, "--") && (len(rest) == 2 || rest[2] <= ' '):
			l.skipWhile(func(c byte) bool { return c != '\n' })
		case strings.HasPrefix(rest, "/*!"):
			return true // MySQL runs what it holds
		case strings.HasPrefix(rest, "/*"):
			length := strings.Index(rest[2:], "*/")
			if length < 0 {
				return false
			}
			l.at += length + 4
		default:
			return true
		}
	}
}

func (l *lexer) next(previous token) (t token, ok bool) {
	if !l.skipBlank() {
		return token{at: l.at}, false
	}
	t, ok = token{at: l.at}, true
	if l.at == len(l.sql) {
		return t, true
	}
	afterName := previous.end() == l.at && (previous.isName() || previous.is("."))
	switch c, rest := l.sql[l.at], l.sql[l.at+1:]; {
	case c == '\'' || c == '"':
		t.kind, ok = text, l.skipQuoted(c)
	case c == '`':
		t.kind, ok = quotedName, l.skipQuoted(c)
	case !afterName && (isDigit(c) || c == '.' && rest != "" && isDigit(rest[0])):
		t.kind = l.skipNumber()
	case isWordByte(c):
		t.kind = word
		l.skipWhile(isWordByte)
	case c == '?':
		t.kind, l.at = parameter, l.at+1
	default:
		t.kind, l.at = symbol, l.at+1
	}
	t.source = l.sql[t.at:l.at]
	return t, ok
}

func (l *lexer) skipQuoted(quote byte) bool {
	for l.at++; l.at < len(l.sql); l.at++ {
		switch c := l.sql[l.at]; {
		case c == '\\' && quote != '`', c == quote && l.at+1 < len(l.sql) && l.sql[l.at+1] == quote:
			l.at++
		case c == quote:
			l.at++
			return true
		}
	}
	l.at = len(l.sql)
	return false
}

// skipNumber also passes a name that starts with digits, and 0x1F.
func (l *lexer) skipNumber() tokenKind {
	start := l.at
	if l.skipWhile(isDigit); strings.HasPrefix(l.sql[l.at:], ".") {
		l.at++
		l.skipWhile(isDigit)
	}
	if rest := l.sql[l.at:]; len(rest) > 2 && rest[0]|0x20 == 'e' && (rest[1] == '+' || rest[1] == '-') && isDigit(rest[2]) {
		l.at += 2
	}
	l.skipWhile(isWordByte)
	if strings.Trim(l.sql[start:l.at], "0123456789.eE+-") != "" {
		return word
	}
	return number
}

// lex returns the tokens of the first statement, then an end token, and the text after its semicolon.
func lex(sql string) (tokens []token, rest string, err error) {
	l, size, inBlock := lexer{sql: sql}, gauge{}, false
	for t := (token{at: -1}); ; tokens = append(tokens, t) {
		var ok bool
		if t, ok = l.next(t); !ok {
			return nil, "", syntaxError(sql, t, "the end of this quote or comment")
		}
		if inBlock = inBlock || opensBlock(tokens); inBlock && t.is("END") && tokens[len(tokens)-1].is(";") {
			inBlock = false
		}
		if err := size.count(t, l.at, len(tokens)); err != nil {
			return nil, "", err
		}
		switch {
		case t.kind == end && inBlock:
			return nil, "", syntaxError(sql, t, "a semicolon and END")
		case t.kind == end, t.is(";") && !inBlock:
			return append(tokens, token{at: t.at}), sql[l.at:], nil
		}
	}
}

// syntaxError gives the place, and quotes at most a keyword or a symbol: errors get logged by clients.
func syntaxError(sql string, t token, expected string) error {
	before := sql[:t.at]
	place := "line " + strconv.Itoa(1+strings.Count(before, "\n")) + ", column " + strconv.Itoa(len(before)-strings.LastIndexByte(before, '\n'))
	if t.kind == word || t.kind == symbol {
		place += ", near " + t.source
	}
	return fault.Syntax.New("You have an error in your SQL syntax: expected %s at %s", expected, place)
}

// Cut splits off the first statement of a script, without the blanks and
// comments around it. It is empty once there are no more.
func Cut(script string) (statement, rest string, err error) {
	for rest = script; statement == "" && rest != ""; {
		var tokens []token
		script = rest
		if tokens, rest, err = lex(script); err != nil {
			return "", "", err
		}
		if len(tokens) > 1 {
			statement = script[tokens[0].at:tokens[len(tokens)-2].end()]
		}
	}
	return statement, rest, nil
}

// QuoteName spells a name so that it stays a name.
func QuoteName(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" }

// CountParameters counts the question marks of a statement.
func CountParameters(sql string) (n int) {
	tokens, _, _ := lex(sql) // one that does not lex fails when it is parsed
	for _, t := range tokens {
		n += int(column.Bit(t.kind == parameter))
	}
	return n
}

// IsUnfinished reports whether a script ends within a statement, a quote or a comment.
func IsUnfinished(script string) bool {
	for script != "" {
		tokens, rest, err := lex(script)
		if err != nil || rest == "" {
			return errors.Is(err, fault.Syntax) || len(tokens) > 1 && tokens[len(tokens)-1].at == len(script)
		}
		script = rest
	}
	return false
}
