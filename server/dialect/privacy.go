package dialect

import "strings"

// Who names people by identifiers of one kind: some values, or a query's.
type Who struct {
	Kind   string
	Values []Literal
	Query  Text
}

// Erase is ERASE SUBJECT or, with From, ERASE FROM.
type Erase struct {
	Who
	From                           *Change
	Request, Received, RetainHours Text
	Regulation                     string
	DryRun                         bool
}

// The other statements of privacy.
type (
	// FindSubject is FIND SUBJECT.
	FindSubject struct{ Who }
	// ExportSubject is EXPORT SUBJECT.
	ExportSubject struct{ Who }
	// VerifyErasure is VERIFY ERASURE.
	VerifyErasure struct{ Request Text }
	// ShowReceipt is SHOW RECEIPT.
	ShowReceipt struct{ Request Text }
	// FinishErasures is FINISH ERASURES.
	FinishErasures struct {
		OnlyDue     bool
		RetainHours Text
	}
	// SuggestTags is SUGGEST TAGS. With no Database it is for the whole lake.
	SuggestTags struct{ Database string }
)

const (
	verifyErasure = "VERIFY ERASURE"
	showReceipt   = "SHOW RECEIPT"
)

func (p *parser) privacyCommand() Statement {
	switch {
	case p.accept("ERASE"):
		return p.erase()
	case p.accept("FIND SUBJECT"):
		return &FindSubject{p.who()}
	case p.accept("EXPORT SUBJECT"):
		return &ExportSubject{p.who()}
	case p.accept(verifyErasure):
		return &VerifyErasure{p.operand()}
	case p.accept(showReceipt):
		return &ShowReceipt{p.operand()}
	case p.accept("FINISH ERASURES"):
		return &FinishErasures{OnlyDue: p.accept("DUE"), RetainHours: p.retainHours()}
	case p.accept("SUGGEST TAGS"):
		if p.accept("IN", "FROM") {
			return &SuggestTags{p.name()}
		}
		return &SuggestTags{}
	}
	return p.governanceCommand()
}

func (p *parser) retainHours() (hours Text) {
	if p.accept("RETAIN") {
		hours = p.operand()
		p.expect("HOURS", "HOUR")
	}
	return hours
}

func (p *parser) who() Who {
	w := Who{Kind: strings.ToLower(p.name())}
	switch {
	case p.accept("="):
		if t := p.peek(); t.kind == text || t.kind == number {
			w.Values = []Literal{{String, p.take().value()}}
		} else {
			w.Values = []Literal{{Expression, p.operand()}}
		}
	case p.sees("IN ( SELECT"), p.sees("IN ( WITH"), p.sees("IN ( ( SELECT"):
		p.take()
		w.Query = p.parenthesized("a query")
	default:
		p.expect("=", "IN")
		w.Values = enclosed(p, p.literal)
	}
	return w
}

// seesEraseOption tells an option from a column of the same name by the value after it.
func (p *parser) seesEraseOption() bool {
	next := p.peekAt(1)
	hasValue := next.kind == text || next.kind == number || next.kind == parameter || next.is("@") || p.peekAt(2).kind == text && next.is("DATE")
	return p.sees("UNDER GDPR") || p.sees("UNDER CCPA") || p.sees("DRY RUN") || hasValue && (p.sees("REQUEST") || p.sees("RECEIVED") || p.sees("RETAIN"))
}

func (p *parser) erase() Statement {
	e := new(Erase)
	if p.accept("FROM") {
		e.From = &Change{From: p.until("a table", "WHERE")}
		p.expect("WHERE")
		e.From.Where = p.untilSeen("a condition", p.seesEraseOption)
	} else {
		p.expect("SUBJECT", "FROM")
		e.Who = p.who()
	}
	for !p.done() {
		switch {
		case e.Request == "" && p.accept("REQUEST"):
			e.Request = p.operand()
		case e.Received == "" && p.accept("RECEIVED"):
			e.Received = p.operand()
		case e.RetainHours == "" && p.sees("RETAIN"):
			e.RetainHours = p.retainHours()
		case e.Regulation == "" && p.accept("UNDER"):
			e.Regulation = strings.ToUpper(p.peek().source)
			p.expect("GDPR", "CCPA")
		case p.accept("DRY RUN"):
			e.DryRun = true
		default:
			p.fail("REQUEST, UNDER, RECEIVED, RETAIN or DRY RUN")
		}
	}
	return e
}

// tags reads SET TAGS or UNSET TAGS.
func (p *parser) tags() SetTags {
	tags := SetTags{}
	if p.accept("UNSET TAGS") {
		for _, name := range enclosed(p, p.key) {
			tags[strings.ToLower(name)] = ""
		}
		return tags
	}
	p.expect("SET TAGS")
	for name, value := range p.pairs() {
		tags[strings.ToLower(name)] = value
	}
	return tags
}
