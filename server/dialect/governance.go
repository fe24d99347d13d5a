package dialect

import (
	"fmt"
	"strings"
)

// The statements of governance.
type (
	// Pseudonymize is PSEUDONYMIZE TABLE.
	Pseudonymize struct {
		Table, Lookup Name
		Columns       []string
		By            string
		RetainHours   Text
	}
	// SetRetention is a change of an ALTER TABLE. With no Rule it unsets.
	SetRetention struct {
		Rule   string
		Column []string
	}
	// CreateRawZone is CREATE RAW ZONE.
	CreateRawZone struct {
		Name, Location, DatedBy string
		Days                    int64
		IfNotExists, Forever    bool
		// RetainReason is set by ON ERASE RETAIN.
		RetainReason *string
	}
	// DropRawZone is DROP RAW ZONE.
	DropRawZone struct {
		Name     string
		IfExists bool
	}
	// EnforceRetention is for one Table, one Zone, or with neither for the lake.
	EnforceRetention struct {
		Table       *Name
		Zone        string
		RetainHours Text
		DryRun      bool
	}
)

func (p *parser) governanceCommand() Statement {
	switch {
	case p.accept("PSEUDONYMIZE TABLE", "PSEUDONYMIZE"):
		return p.pseudonymize()
	case p.accept("ENFORCE RETENTION"):
		return p.enforce()
	}
	return nil
}

// word reads a name, which may be in any quotes.
func (p *parser) word() string {
	if p.peek().kind == text {
		return p.string()
	}
	return p.name()
}

func (p *parser) pseudonymize() Statement {
	s := &Pseudonymize{Table: p.table(), Columns: enclosed(p, p.name)}
	p.expect("BY")
	s.By = p.name()
	p.expect("INTO")
	s.Lookup, s.RetainHours = p.table(), p.retainHours()
	return s
}

func (p *parser) retention() SetRetention {
	if p.accept("FOREVER") {
		return SetRetention{Rule: "FOREVER"}
	}
	n, unit := p.integer(), strings.TrimSuffix(strings.ToUpper(p.peek().source), "S")
	p.expect("DAYS", "MONTHS", "YEARS", "DAY", "MONTH", "YEAR")
	p.expect("ON")
	return SetRetention{fmt.Sprintf("%d %sS", n, unit), p.path()}
}

func (p *parser) createRawZone() Statement {
	z := &CreateRawZone{IfNotExists: p.accept("IF NOT EXISTS"), Name: p.name()}
	p.expect("LOCATION")
	z.Location = p.string()
	p.expect("RETENTION")
	z.Forever = p.accept("FOREVER")
	if !z.Forever {
		z.Days = p.integer()
		p.expect("DAYS", "DAY")
	}
	if !z.Forever && p.accept("DATED BY") {
		z.DatedBy = p.string()
	}
	if p.accept("ON ERASE") {
		p.expect("RETAIN REASON")
		z.RetainReason = new(p.string())
	}
	return z
}

func (p *parser) enforce() Statement {
	e := new(EnforceRetention)
	if p.accept("FOR RAW ZONE") {
		e.Zone = p.name()
	} else if p.accept("FOR TABLE", "FOR") {
		e.Table = new(p.table())
	}
	e.RetainHours, e.DryRun = p.retainHours(), p.accept("DRY RUN")
	return e
}
