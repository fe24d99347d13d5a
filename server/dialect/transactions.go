package dialect

import "slices"

// Characteristics are a transaction's. What is empty or nil is not given.
type Characteristics struct {
	// Isolation is spelled as in the variable transaction_isolation.
	Isolation string
	ReadOnly  *bool
}

// The statements on transactions.
type (
	// StartTransaction is BEGIN and START TRANSACTION.
	StartTransaction struct {
		Characteristics
		Snapshot bool
	}
	// EndTransaction is COMMIT and ROLLBACK.
	EndTransaction struct{ Rollback, Chain bool }
	// SetTransaction is for the next transaction, unless it is for the Session or is Global.
	SetTransaction struct {
		Characteristics
		Session, Global bool
	}
	// LockTables is LOCK TABLES ... READ or, with no Tables, UNLOCK TABLES.
	LockTables struct{ Tables []Name }
)

func (p *parser) transactionCommand() Statement {
	switch {
	case p.accept("BEGIN WORK", "BEGIN"):
		return new(StartTransaction)
	case p.accept("START TRANSACTION"):
		return p.startTransaction()
	case p.sees("COMMIT"), p.sees("ROLLBACK"):
		return p.endTransaction()
	case p.sees("SAVEPOINT"), p.sees("RELEASE SAVEPOINT"):
		p.unsupported("savepoints are not supported")
	case p.accept("SET TRANSACTION"):
		return &SetTransaction{Characteristics: p.characteristics()}
	case p.accept("SET SESSION TRANSACTION", "SET LOCAL TRANSACTION"):
		return &SetTransaction{Characteristics: p.characteristics(), Session: true}
	case p.accept("SET GLOBAL TRANSACTION"):
		return &SetTransaction{Characteristics: p.characteristics(), Global: true}
	case p.accept("LOCK TABLES", "LOCK TABLE"):
		p.openVersionedComments()
		return &LockTables{list(p, p.lockedTable)}
	case p.accept("UNLOCK TABLES", "UNLOCK TABLE"):
		return new(LockTables)
	}
	return nil
}

// openVersionedComments takes out the /*!40100 and the */ that mysqldump puts around some clauses.
func (p *parser) openVersionedComments() {
	resume := p.at
	for !p.done() {
		first := p.at
		if p.accept("/ * !") && p.peek().kind == number {
			p.take()
		}
		if p.at > first || p.accept("* /") {
			p.tokens, p.at = slices.Concat(p.tokens[:first], p.tokens[p.at:]), first
		} else {
			p.take()
		}
	}
	p.at = resume
}

func (p *parser) accessMode(c *Characteristics) bool {
	if p.sees("READ ONLY") || p.sees("READ WRITE") {
		p.take()
		c.ReadOnly = new(p.take().is("ONLY"))
		return true
	}
	return false
}

func (p *parser) startTransaction() Statement {
	s := new(StartTransaction)
	p.openVersionedComments()
	for more := !p.done(); more; more = p.accept(",") {
		if !p.accessMode(&s.Characteristics) {
			p.expect("WITH CONSISTENT SNAPSHOT")
			s.Snapshot = true
		}
	}
	return s
}

func (p *parser) characteristics() (c Characteristics) {
	levels := map[string]string{
		"READ UNCOMMITTED": "READ-UNCOMMITTED", "READ COMMITTED": "READ-COMMITTED",
		"REPEATABLE READ": "REPEATABLE-READ", "SERIALIZABLE": "SERIALIZABLE",
	}
	for more := true; more; more = p.accept(",") {
		if p.accessMode(&c) {
			continue
		}
		p.expect("ISOLATION LEVEL")
		for phrase, level := range levels {
			if c.Isolation == "" && p.accept(phrase) {
				c.Isolation = level
			}
		}
		if c.Isolation == "" {
			p.fail("an isolation level")
		}
	}
	return c
}

func (p *parser) endTransaction() Statement {
	e := &EndTransaction{Rollback: p.take().is("ROLLBACK")}
	p.accept("WORK")
	if p.sees("TO") {
		p.unsupported("savepoints are not supported")
	}
	e.Chain = p.accept("AND CHAIN")
	p.accept("AND NO CHAIN")
	p.accept("NO RELEASE")
	return e
}

func (p *parser) lockedTable() Name {
	name := p.table()
	if p.accept("AS") || !p.sees("READ") && !p.sees("WRITE") {
		p.name()
	}
	if p.sees("WRITE") {
		p.unsupported("a Delta table cannot be locked against other writers; use a transaction, which fails if another gets in first")
	}
	p.expect("READ LOCAL", "READ")
	return name
}
