package dialect

import (
	"slices"
	"strings"
)

// DefineEvent is CREATE EVENT or ALTER EVENT. What it leaves nil or empty is not changed.
type DefineEvent struct {
	Name               Name
	Alter, IfNotExists bool
	Schedule           *Schedule
	Preserve, Enabled  *bool
	Comment            *string
	// Body is one statement, or several between BEGIN and END.
	Body string
}

// A Schedule has either a time to run At, or a number of Units to run Every so often.
type Schedule struct {
	At, Starts, Ends Text
	Every            int64
	Unit             string
}

// DropEvent is DROP EVENT.
type DropEvent struct {
	Name     Name
	IfExists bool
}

func (p *parser) event(e *DefineEvent) Statement {
	e.IfNotExists, e.Name = !e.Alter && p.accept("IF NOT EXISTS"), p.table()
	for !p.done() {
		switch {
		case p.accept("ON SCHEDULE"):
			e.Schedule = p.schedule()
		case p.accept("ON COMPLETION"):
			e.Preserve = new(!p.accept("NOT"))
			p.expect("PRESERVE")
		case p.accept("ENABLE"):
			e.Enabled = new(true)
		case p.accept("DISABLE"):
			e.Enabled = new(false)
		case p.accept("COMMENT"):
			e.Comment = new(p.string())
		default:
			p.expect("DO", "ON SCHEDULE", "ON COMPLETION", "ENABLE", "DISABLE", "COMMENT")
			first := p.peek().at
			p.at = len(p.tokens) - 1
			if e.Body = strings.TrimSpace(p.sql[first:p.peek().at]); e.Body == "" || len(p.numbers) > 0 {
				p.fail("a statement with no parameters")
			}
		}
	}
	if !e.Alter && (e.Schedule == nil || e.Body == "") {
		p.fail("ON SCHEDULE and DO")
	}
	return e
}

func (p *parser) schedule() *Schedule {
	s, stops := new(Schedule), []string{"ENDS", "ON", "ENABLE", "DISABLE", "COMMENT", "DO"}
	if p.accept("AT") {
		s.At = p.until("a time", stops...)
		return s
	}
	p.expect("EVERY", "AT")
	s.Every, s.Unit = p.integer(), strings.ToUpper(p.peek().source)
	p.expect("SECOND", "MINUTE", "HOUR", "DAY", "WEEK", "MONTH", "QUARTER", "YEAR")
	if p.accept("STARTS") {
		s.Starts = p.until("a time", stops...)
	}
	if p.accept("ENDS") {
		s.Ends = p.until("a time", stops...)
	}
	return s
}

// opensBlock reports whether the last of some tokens is the BEGIN of an event's body, within which semicolons end nothing.
func opensBlock(tokens []token) bool {
	n := len(tokens)
	return n > 3 && tokens[n-1].is("BEGIN") && tokens[n-2].is("DO") && tokens[1].is("EVENT") && slices.ContainsFunc([]string{"CREATE", "ALTER"}, tokens[0].is)
}

// Statements splits an event's body.
func Statements(body string) (all []string, err error) {
	if tokens, _, _ := lex(body); len(tokens) > 0 && tokens[0].is("BEGIN") { // Cut reports what does not lex
		body = body[tokens[0].end():max(tokens[0].end(), len(body)-len("END"))]
	}
	for statement := ""; strings.TrimSpace(body) != "" && err == nil; {
		if statement, body, err = Cut(body); statement != "" {
			all = append(all, statement)
		}
	}
	return all, err
}
