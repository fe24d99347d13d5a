package dialect

import (
	"slices"
	"strconv"
	"strings"
)

// A parser walks the tokens of one statement. It reports bad syntax by a panic
// with a failure, which Parse turns back into an error.
type parser struct {
	sql    string
	tokens []token
	at     int
	// numbers gives the number of each parameter by its offset.
	numbers map[int]int
}

type failure struct{ error }

func newParser(sql string, tokens []token) *parser {
	p := &parser{sql: sql, tokens: tokens, numbers: map[int]int{}}
	for _, t := range tokens {
		if t.kind == parameter {
			p.numbers[t.at] = len(p.numbers) + 1
		}
	}
	return p
}

func catch(err *error) {
	switch cause := recover().(type) {
	case nil:
	case failure:
		*err = cause.error
	default:
		panic(cause)
	}
}

func (p *parser) peekAt(ahead int) token { return p.tokens[min(p.at+ahead, len(p.tokens)-1)] }
func (p *parser) peek() token            { return p.peekAt(0) }
func (p *parser) done() bool             { return p.peek().kind == end }

func (p *parser) take() token {
	t := p.peek()
	p.at = min(p.at+1, len(p.tokens)-1)
	return t
}

func (p *parser) fail(expected string) { panic(failure{syntaxError(p.sql, p.peek(), expected)}) }

// sees reports whether a phrase, given as keywords between spaces, comes next.
func (p *parser) sees(phrase string) bool {
	for ahead, keyword := 0, ""; phrase != ""; ahead++ {
		if keyword, phrase, _ = strings.Cut(phrase, " "); !p.peekAt(ahead).is(keyword) {
			return false
		}
	}
	return true
}

// accept passes the first of some phrases that comes next.
func (p *parser) accept(phrases ...string) bool {
	at := slices.IndexFunc(phrases, p.sees)
	if at >= 0 {
		p.at += 1 + strings.Count(phrases[at], " ")
	}
	return at >= 0
}

func (p *parser) expect(phrases ...string) {
	if !p.accept(phrases...) {
		p.fail(strings.Join(phrases, " or "))
	}
}

func (p *parser) name() string {
	if !p.peek().isName() {
		p.fail("a name")
	}
	return p.take().value()
}

// path reads names joined by dots.
func (p *parser) path() []string {
	parts := []string{p.name()}
	for p.accept(".") {
		parts = append(parts, p.name())
	}
	return parts
}

// table reads a table's name, or its path in quotes.
func (p *parser) table() Name {
	if p.peek().kind == text {
		return Name{"delta", p.take().value()}
	}
	if first := p.name(); !p.accept(".") {
		return Name{Table: first}
	} else {
		return Name{first, p.name()}
	}
}

func (p *parser) string() string {
	if p.peek().kind != text {
		p.fail("a quoted string")
	}
	return p.take().value()
}

func (p *parser) integer() int64 {
	sign := ""
	if p.accept("-") {
		sign = "-"
	}
	n, err := strconv.ParseInt(sign+p.peek().source, 10, 64)
	if err != nil {
		p.fail("a whole number")
	}
	p.take()
	return n
}

// list reads items between commas.
func list[T any](p *parser, item func() T) []T {
	items := []T{item()}
	for p.accept(",") {
		items = append(items, item())
	}
	return items
}

// enclosed reads a list in parentheses.
func enclosed[T any](p *parser, item func() T) []T {
	p.expect("(")
	items := list(p, item)
	p.expect(")")
	return items
}

// pairs reads ('key' = 'value', ...). Keys and values need no quotes.
func (p *parser) pairs() map[string]string {
	pairs := map[string]string{}
	enclosed(p, func() any {
		key := p.key()
		if _, isGiven := pairs[key]; isGiven {
			p.invalid("the key %s is given twice", key)
		}
		p.accept("=")
		if t := p.peek(); t.kind == end || t.kind == symbol && !t.is("-") || t.kind == parameter {
			p.fail("a value")
		} else if t.is("-") {
			pairs[key] = strconv.FormatInt(p.integer(), 10)
		} else {
			pairs[key] = p.take().value()
		}
		return nil
	})
	return pairs
}

func (p *parser) key() string {
	if p.peek().kind == text {
		return p.string()
	}
	return strings.Join(p.path(), ".")
}

// textFrom spells the tokens from one up to the cursor, with their parameters numbered.
func (p *parser) textFrom(first int) Text {
	if first == p.at {
		return ""
	}
	var spelled strings.Builder
	from := p.tokens[first].at
	for _, t := range p.tokens[first:p.at] {
		if t.kind == parameter {
			spelled.WriteString(p.sql[from:t.at] + ":" + p.parameterName(t) + " ")
			from = t.end()
		}
	}
	return spelled.String() + p.sql[from:p.tokens[p.at-1].end()]
}

func (p *parser) parameterName(t token) string { return "v" + strconv.Itoa(p.numbers[t.at]) }

// until reads balanced text up to one of some phrases, a closing parenthesis or the end.
func (p *parser) until(what string, stops ...string) Text {
	return p.untilSeen(what, func() bool { return slices.ContainsFunc(stops, p.sees) })
}

func (p *parser) untilSeen(what string, stops func() bool) Text {
	first, depth, cases := p.at, 0, 0
	for !p.done() {
		t, isField := p.peek(), p.at > first && p.tokens[p.at-1].is(".")
		if depth == 0 && (t.is(")") || cases == 0 && !isField && stops()) {
			break
		}
		switch {
		case t.is("("):
			depth++
		case t.is(")"):
			depth--
		case depth == 0 && !isField && t.is("CASE"):
			cases++
		case depth == 0 && !isField && t.is("END") && cases > 0:
			cases--
		}
		p.take()
	}
	if depth > 0 {
		p.fail(")")
	} else if p.at == first {
		p.fail(what)
	}
	return p.textFrom(first)
}

// parenthesized reads the text between a pair of parentheses.
func (p *parser) parenthesized(what string) Text {
	p.expect("(")
	inner := p.until(what)
	p.expect(")")
	return inner
}

// operand reads a literal, a name, a call or an expression in parentheses,
// then any interval that is added to it or taken from it.
func (p *parser) operand() Text {
	first := p.at
	for more := true; more; more = p.accept("+", "-") {
		isInterval := p.accept("INTERVAL")
		for p.accept("-", "@") {
		}
		switch t := p.peek(); {
		case t.kind == end || t.kind == symbol && !t.is("("):
			p.fail("a value")
		case t.is("("):
			p.parenthesized("a value")
		case p.take().kind == word && p.peek().kind == text:
			p.take() // DATE '2024-01-31'
		case t.kind == word && !p.accept("( )") && p.sees("("):
			p.parenthesized("arguments")
		}
		if isInterval {
			p.name()
		}
	}
	return p.textFrom(first)
}
