package dialect

import (
	"maps"
	"slices"
	"strings"

	"dredge/internal/fault"
	"dredge/lakefmt/schema"
)

// Parsed is the first statement of some SQL.
type Parsed struct {
	// Statement is nil if the statement is MySQL's to parse.
	Statement Statement
	// Source is its text, and Rest what follows its semicolon.
	Source, Rest string
	Parameters   int
	// IsSelect is set for a query.
	IsSelect bool
}

// Parse reads the first statement of some SQL.
func Parse(sql string) (parsed Parsed, err error) {
	tokens, rest, err := lex(sql)
	if err != nil {
		return parsed, err
	}
	if hasSetVar(sql, tokens) {
		return parsed, fault.Unsupported.New("the hint SET_VAR would not be honoured; use SET before the statement")
	}
	defer catch(&err)
	p := newParser(sql, tokens)
	parsed = Parsed{Source: strings.TrimSpace(sql[:tokens[len(tokens)-1].at]), Rest: rest, Parameters: len(p.numbers)}
	if next, _, err := Cut(rest); next == "" && err == nil {
		parsed.Rest = ""
	}
	isQuery := p.sees("SELECT") || p.sees("WITH") || p.sees("(")
	if parsed.Statement = p.statement(); parsed.Statement != nil && !p.done() {
		p.fail("the end of the statement")
	}
	parsed.IsSelect = isQuery && parsed.Statement == nil
	return parsed, nil
}

func (p *parser) statement() Statement {
	if s := p.transactionCommand(); s != nil {
		return s
	}
	if s := p.accountCommand(); s != nil {
		return s
	}
	var with Text
	if p.sees("WITH") {
		with = p.until("a query", "DELETE", "UPDATE", "MERGE", "INSERT INTO", "INSERT OVERWRITE", "SELECT") + " "
	}
	switch {
	case p.accept("DELETE"):
		return p.delete(with)
	case p.accept("UPDATE"):
		return p.update(with)
	case p.accept("MERGE"):
		return p.merge(with)
	case p.accept("INSERT"):
		return p.insert(with)
	case with != "":
		return nil
	case p.accept("CREATE"):
		return p.create()
	case p.accept("REPLACE TABLE"):
		return p.createTable(&CreateTable{Replace: true, MustExist: true})
	case p.accept("ALTER TABLE"):
		return p.alterTable()
	case p.accept("ALTER EVENT"):
		return p.event(&DefineEvent{Alter: true})
	case p.accept("DROP"):
		return p.drop()
	case p.accept("TRUNCATE TABLE", "TRUNCATE"):
		return &Truncate{p.table()}
	case p.accept("COPY INTO"):
		return p.copyInto()
	case p.accept("LOAD DATA"):
		return p.loadData()
	case p.accept("CALL dredge ."):
		return p.call()
	case p.accept("DESCRIBE", "DESC", "EXPLAIN"):
		return p.describe()
	}
	return p.command()
}

func (p *parser) command() Statement {
	switch {
	case p.accept("CONVERT TO DELTA"):
		c := &Convert{Table: p.table(), NoStatistics: p.accept("NO STATISTICS")}
		if p.accept("PARTITIONED BY") {
			c.PartitionedBy = enclosed(p, func() schema.Field { return schema.Optional(p.name(), p.dataType(0).Type) })
		}
		c.NoStatistics = p.accept("NO STATISTICS") || c.NoStatistics
		return c
	case p.accept("VACUUM"):
		return p.vacuum()
	case p.accept("OPTIMIZE TABLE", "OPTIMIZE"):
		o := &Optimize{Table: p.table(), Where: p.where("ZORDER")}
		if p.accept("ZORDER BY") && p.sees("(") {
			o.ZOrder = enclosed(p, p.path)
		} else if p.tokens[p.at-1].is("BY") {
			o.ZOrder = list(p, p.path)
		}
		return o
	case p.accept("REORG TABLE", "REORG"):
		o := &Optimize{Table: p.table(), Where: p.where("APPLY"), Purge: true}
		p.expect("APPLY ( PURGE )")
		return o
	case p.accept("RESTORE TABLE", "RESTORE"):
		r := &Restore{Table: p.table()}
		p.accept("TO")
		if r.AsOf = p.asOf(); r.AsOf == (AsOf{}) {
			p.fail("VERSION AS OF or TIMESTAMP AS OF")
		}
		return r
	case p.accept("SHOW TBLPROPERTIES"):
		s := &ShowProperties{Table: p.table()}
		if p.accept("(") {
			s.Key = p.key()
			p.expect(")")
		}
		return s
	case p.sees("SET spark ."):
		p.take()
		s := &SetSpark{Name: p.key()}
		if p.accept("=") {
			s.Value = strings.Trim(p.until("a value"), `'"`)
		}
		return s
	case p.accept("KILL"):
		k := &Kill{QueryOnly: p.accept("QUERY")}
		p.accept("CONNECTION")
		k.Connection = p.until("a connection's id")
		return k
	}
	return p.privacyCommand()
}

func (p *parser) where(stops ...string) Text {
	if !p.accept("WHERE") {
		return ""
	}
	return p.until("a condition", stops...)
}

func (p *parser) asOf() (a AsOf) {
	switch {
	case p.accept("VERSION AS OF", "FOR VERSION AS OF", "FOR SYSTEM_VERSION AS OF"):
		a.Version = p.operand()
	case p.accept("TIMESTAMP AS OF", "FOR TIMESTAMP AS OF", "FOR SYSTEM_TIME AS OF"):
		a.Timestamp = p.operand()
	}
	return a
}

func (p *parser) vacuum() Statement {
	v := &Vacuum{Table: p.table()}
	for !p.done() {
		switch {
		case v.RetainHours == "" && p.sees("RETAIN"):
			v.RetainHours = p.retainHours()
		case p.accept("KEEP LOG"):
			v.KeepLog = true
		case p.accept("DRY RUN"):
			v.DryRun = true
		case !p.accept("FULL"):
			p.fail("RETAIN, KEEP LOG or DRY RUN")
		}
	}
	return v
}

func (p *parser) describe() Statement {
	if statement := p.explainPrivacy(); statement != nil {
		return statement
	}
	// Alone or before a dot, HISTORY and DETAIL are the names of tables and databases.
	switch next := p.peekAt(1); {
	case next.kind == end || next.is("."):
		return nil
	case p.accept("HISTORY"):
		d := &DescribeHistory{Table: p.table()}
		if p.accept("LIMIT") {
			d.Limit = p.operand()
		}
		return d
	case p.accept("DETAIL"):
		return &DescribeDetail{p.table()}
	}
	isAnalyze := p.accept("ANALYZE")
	if p.accept("FORMAT =") {
		p.take()
	}
	p.accept("PLAN", "EXTENDED", "FORMATTED")
	if p.sees("EXPLAIN") || p.sees("DESCRIBE") || p.sees("DESC") {
		p.fail("a statement to explain")
	}
	inner := p.statement()
	switch {
	case inner == nil:
		return nil
	case isAnalyze:
		panic(failure{fault.Unsupported.New("EXPLAIN ANALYZE would run the change; use EXPLAIN")})
	}
	return &Explain{inner}
}

// procedures are the statements that JDBC drivers can only send as a CALL.
// The first argument names the table, and a second holds the rest of the statement.
var procedures = map[string]string{
	"convert": "CONVERT TO DELTA", "describe_history": "DESCRIBE HISTORY", "describe_detail": "DESCRIBE DETAIL", "vacuum": "VACUUM",
	"optimize": "OPTIMIZE", "reorg": "REORG TABLE", "restore": "RESTORE TABLE", "copy_into": "COPY INTO", "run": "",
	"erase": "ERASE", "find_subject": "FIND SUBJECT", "export_subject": "EXPORT SUBJECT", "finish_erasures": "FINISH ERASURES", "suggest_tags": "SUGGEST TAGS",
	"pseudonymize": "PSEUDONYMIZE TABLE", "enforce_retention": "ENFORCE RETENTION",
	"verify_erasure": verifyErasure, "show_receipt": showReceipt,
	"explain_subject": "EXPLAIN SUBJECT", "explain_erasure": explainErasure, "approve_erasure": approveErasure,
}

// Procedures lists the names that CALL takes.
func Procedures() []string { return slices.Sorted(maps.Keys(procedures)) }

// call expands CALL dredge.name('table', 'rest', value, ...). The strings are joined up to the
// first that has a ?. What follows are the values, which a driver may have filled in.
func (p *parser) call() Statement {
	head, known := procedures[strings.ToLower(p.peek().value())]
	if !known {
		p.fail("one of the procedures " + strings.Join(Procedures(), ", "))
	}
	p.take()
	if head == verifyErasure || head == showReceipt || head == explainErasure {
		head += " ?"
	}
	var values []string
	argument := func() any {
		// The first argument of approve_erasure is the request's id, and the next the rest of the statement.
		isID := head == approveErasure
		if first := p.at; isID || CountParameters(head) > 0 && !strings.HasSuffix(head, approveErasure+" ?") {
			p.until("a value", ",")
			values = append(values, p.sql[p.tokens[first].at:p.tokens[p.at-1].end()])
			if isID {
				head += " ?"
			}
		} else {
			head += " " + p.string()
		}
		return nil
	}
	if !p.accept("( )") && !p.done() {
		enclosed(p, argument)
	}
	inner, err := Parse(filled(head, values))
	if err == nil && (inner.Statement == nil || inner.Rest != "") {
		err = fault.Invalid.New("CALL takes one statement, and not a query")
	}
	if err != nil {
		panic(failure{err})
	}
	return inner.Statement
}

// filled puts values in place of a statement's parameters.
func filled(sql string, values []string) string {
	tokens, _, _ := lex(sql) // the parse that follows reports any error
	places := slices.DeleteFunc(tokens, func(t token) bool { return t.kind != parameter })
	if len(places) != len(values) {
		panic(failure{fault.Invalid.New("the statement has %d parameters, and the CALL gives %d", len(places), len(values))})
	}
	var whole strings.Builder
	copied := 0
	for i, place := range places {
		whole.WriteString(sql[copied:place.at] + "(" + values[i] + ")")
		copied = place.end()
	}
	return whole.String() + sql[copied:]
}
