package dialect

import (
	"strings"

	"dredge/internal/fault"
)

func (p *parser) unsupported(message string) { panic(failure{fault.Unsupported.New("%s", message)}) }

// changeTail reads the end of a DELETE or UPDATE.
func (p *parser) changeTail(c *Change) *Change {
	c.Where = p.where("ORDER BY", "LIMIT", "RETURNING")
	if p.sees("ORDER BY") || p.sees("LIMIT") {
		p.unsupported("a Delta table's rows have no order, so DELETE and UPDATE take no ORDER BY or LIMIT; choose the rows with a subquery")
	}
	return c
}

func (p *parser) delete(with Text) Statement {
	c := &Change{With: with}
	for p.accept("LOW_PRIORITY", "QUICK") {
	}
	from := func() Text { return p.until("a table", "WHERE", "ORDER BY", "LIMIT") }
	target := func() {
		for c.Target = p.name(); !p.accept(". *") && p.accept("."); {
			c.Target = p.name()
		}
		if p.sees(",") {
			p.unsupported("DELETE changes one table at a time")
		}
	}
	if !p.accept("FROM") {
		target()
		p.expect("FROM")
		c.From = from()
		return p.changeTail(c)
	}
	start := p.at
	first := p.until("a table", "WHERE", "ORDER BY", "LIMIT", "USING", "JOIN")
	if !p.accept("USING") {
		p.at = start
		c.From = from()
		return p.changeTail(c)
	}
	// MySQL names the target again after USING. PostgreSQL and Snowflake do not.
	using := p.at
	c.From = from()
	last := p.tokens[using-2].value()
	isRepeated := false
	for _, t := range p.tokens[using:p.at] {
		if at := t.at; t.isName() && strings.EqualFold(t.value(), last) && !strings.HasPrefix(strings.TrimSpace(p.sql[at+len(t.source):]), ".") {
			isRepeated = true
		}
	}
	if isRepeated || last == "*" {
		after := p.at
		p.at = start
		target()
		p.expect("USING")
		p.at = after
	} else {
		c.From = first + ", " + c.From
	}
	return p.changeTail(c)
}

func (p *parser) assignments(stops ...string) []Assignment {
	return list(p, func() Assignment {
		a := Assignment{Column: p.path()}
		p.expect("=")
		a.Value = p.valueOrDefault(append(stops, ",")...)
		return a
	})
}

func (p *parser) valueOrDefault(stops ...string) Text {
	if value := p.until("a value", stops...); !strings.EqualFold(value, "DEFAULT") {
		return value
	}
	return ""
}

func (p *parser) update(with Text) Statement {
	p.accept("LOW_PRIORITY")
	c := &Change{With: with, From: p.until("a table", "SET")}
	p.expect("SET")
	if c.Set = p.assignments("WHERE", "FROM", "ORDER BY", "LIMIT"); p.accept("FROM") {
		c.From += ", " + p.until("a table", "WHERE")
	}
	return p.changeTail(c)
}

func (p *parser) merge(with Text) Statement {
	if p.sees("WITH SCHEMA") {
		p.unsupported("MERGE does not evolve the schema; add the columns with ALTER TABLE first")
	}
	p.accept("INTO")
	m := &Merge{With: with, Target: p.until("a table", "USING")}
	p.expect("USING")
	m.Source = p.until("a source", "ON")
	p.expect("ON")
	m.On = p.until("a condition", "WHEN")
	unconditional := map[MergeCase]bool{}
	for p.expect("WHEN"); ; {
		clause := p.mergeClause()
		if unconditional[clause.Case] {
			panic(failure{fault.Syntax.New("only the last MERGE clause of each kind may have no condition")})
		}
		m.Clauses, unconditional[clause.Case] = append(m.Clauses, clause), clause.Condition == ""
		if !p.accept("WHEN") {
			return m
		}
	}
}

func (p *parser) mergeClause() (c MergeClause) {
	switch {
	case p.accept("NOT MATCHED BY SOURCE"):
		c.Case = NotMatchedBySource
	case p.accept("NOT MATCHED BY TARGET", "NOT MATCHED"):
		c.Case = NotMatched
	default:
		p.expect("MATCHED", "NOT MATCHED")
	}
	if p.accept("AND") {
		c.Condition = p.until("a condition", "THEN")
	}
	p.expect("THEN")
	switch {
	case c.Case == NotMatched:
		if p.expect("INSERT"); p.accept("*") {
			c.Star = true
			break
		}
		var columns [][]string
		if p.sees("(") {
			columns = enclosed(p, p.path)
		}
		p.expect("VALUES")
		c.Set = enclosed(p, func() Assignment { return Assignment{Value: p.valueOrDefault(",")} })
		if columns != nil && len(columns) != len(c.Set) {
			p.fail("as many values as columns")
		}
		for i, column := range columns {
			c.Set[i].Column = column
		}
	case p.accept("DELETE"):
	case c.Case == Matched && p.accept("UPDATE SET *"):
		c.Star = true
	default:
		p.expect("UPDATE SET", "DELETE")
		c.Set = p.assignments("WHEN")
	}
	return c
}

func (p *parser) insert(with Text) Statement {
	if p.sees("IGNORE") {
		p.unsupported("Delta tables have no keys, so INSERT takes no IGNORE; use MERGE")
	}
	in := &Insert{Overwrite: p.accept("OVERWRITE")}
	p.accept("INTO")
	p.accept("TABLE")
	if in.Table = p.table(); p.accept("PARTITION") {
		enclosed(p, func() any {
			column := p.name()
			in.PartitionNames = append(in.PartitionNames, column)
			if p.accept("=") {
				in.Partition = append(in.Partition, Assignment{[]string{column}, p.until("a value", ",")})
			}
			return nil
		})
	}
	if p.sees("(") && !p.sees("( SELECT") && !p.sees("( WITH") && !p.sees("( (") {
		in.Columns = enclosed(p, p.name)
	}
	switch in.ByName = p.accept("BY NAME"); {
	case p.accept("VALUES", "VALUE"):
		in.Rows = list(p, func() []Literal {
			p.accept("ROW")
			return enclosed(p, p.literal)
		})
	case p.accept("SET"):
		in.Rows = [][]Literal{list(p, func() Literal {
			in.Columns = append(in.Columns, p.name())
			p.expect("=")
			return p.literal()
		})}
	default:
		in.Query = with + p.until("VALUES or a query", "ON DUPLICATE")
	}
	if p.sees("ON DUPLICATE") {
		p.unsupported("Delta tables have no keys, so INSERT takes no ON DUPLICATE KEY; use MERGE")
	}
	p.checkInsert(in, with)
	return in
}

func (p *parser) literal() Literal {
	t := p.peek()
	if next := p.peekAt(1); next.is(",") || next.is(")") || next.kind == end {
		switch p.take(); {
		case t.kind == text:
			return Literal{String, t.value()}
		case t.kind == number:
			return Literal{Number, t.source}
		case t.kind == parameter:
			return Literal{Parameter, p.parameterName(t)}
		case t.is("NULL"):
			return Literal{Kind: Null}
		case t.is("DEFAULT"):
			return Literal{Kind: Default}
		case t.kind != end:
			p.at--
		}
	}
	return Literal{Expression, p.until("a value", ",")}
}

func (p *parser) copyInto() Statement {
	l := &Load{Table: p.table(), Options: map[string]string{}}
	p.expect("FROM")
	l.Path = p.string()
	p.expect("FILEFORMAT")
	p.accept("=")
	l.Format = strings.ToUpper(p.take().value())
	for !p.done() {
		if l.Pattern == "" && p.accept("PATTERN =", "PATTERN") {
			l.Pattern = p.string()
			continue
		}
		p.expect("FORMAT_OPTIONS", "COPY_OPTIONS")
		for name, value := range p.pairs() {
			p.setOption(l, strings.ToLower(name), value)
		}
	}
	return l
}

// loadData maps MySQL's clauses to the options of COPY INTO.
func (p *parser) loadData() Statement {
	if !p.accept("LOCAL") {
		panic(failure{fault.Denied.New("LOAD DATA needs LOCAL; load files that are in the lake with COPY INTO")})
	}
	p.expect("INFILE")
	l := &Load{Local: true, Path: p.string(), Format: "CSV", Options: map[string]string{}}
	p.expect("INTO TABLE")
	for l.Table = p.table(); !p.done(); {
		switch {
		case p.accept("CHARACTER SET"):
			p.setOption(l, "encoding", p.take().value())
		case p.accept("FIELDS TERMINATED BY", "COLUMNS TERMINATED BY", "TERMINATED BY"):
			p.setOption(l, "sep", p.string())
		case p.accept("OPTIONALLY ENCLOSED BY", "ENCLOSED BY"):
			p.setOption(l, "quote", p.string())
		case p.accept("ESCAPED BY"):
			p.setOption(l, "escapedby", p.string())
		case p.accept("LINES TERMINATED BY"):
			if end := p.string(); end != "\n" && end != "\r" && end != "\r\n" {
				p.unsupported("lines must end in a line feed, a carriage return or both")
			}
		case p.accept("IGNORE"):
			p.setOption(l, "skiprows", p.take().source)
			p.setOption(l, "header", "false")
			p.expect("LINES", "ROWS")
		case l.Columns == nil && p.sees("("):
			l.Columns = enclosed(p, func() string {
				if skipped, name := p.accept("@"), p.name(); !skipped {
					return name
				}
				return ""
			})
		default:
			p.expect("FIELDS", "COLUMNS")
		}
	}
	return l
}
