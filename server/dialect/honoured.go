package dialect

import (
	"slices"
	"strings"

	"dredge/internal/fault"
	"dredge/lakefmt/schema"
)

// A clause of a definition is honoured or refused. These are the checks for
// those that parse, and that a Delta table would otherwise go without.

func (p *parser) invalid(format string, args ...any) {
	panic(failure{fault.Invalid.New(format, args...)})
}

// mySQLOption passes an option that tools add, if it asks for what every Delta table does anyway.
func (p *parser) mySQLOption() bool {
	var allowed []string
	var refusal string
	switch {
	case p.accept("ENGINE"):
		allowed = []string{"innodb", "myisam", "aria", "delta"}
		refusal = "every table is a Delta table; leave out ENGINE"
	case p.accept("DEFAULT CHARSET", "CHARSET", "DEFAULT CHARACTER SET", "CHARACTER SET"):
		allowed = []string{"utf8mb4", "utf8mb3", "utf8"}
		refusal = "Delta stores text as UTF-8; leave out the character set, or give utf8mb4"
	case p.accept("DEFAULT COLLATE", "COLLATE"):
		allowed = []string{"utf8mb4_0900_bin", "utf8_binary"}
		refusal = "Dredge compares strings by bytes; leave out COLLATE, or give utf8mb4_0900_bin"
	default:
		return false
	}
	p.accept("=")
	if !slices.Contains(allowed, strings.ToLower(p.take().value())) {
		p.unsupported(refusal)
	}
	return true
}

// singleClauses of CREATE TABLE would each replace an earlier one of their kind.
var singleClauses = map[string]string{
	"PARTITIONED BY": "PARTITIONED BY", "TBLPROPERTIES": "TBLPROPERTIES", "COMMENT": "COMMENT",
	"LIKE": "LIKE or CLONE", "CLONE": "LIKE or CLONE", "SHALLOW CLONE": "LIKE or CLONE", "DEEP CLONE": "LIKE or CLONE",
}

// noteClause refuses the next clause if one of its kind has been seen.
func (p *parser) noteClause(seen map[string]bool) {
	for phrase, kind := range singleClauses {
		if !p.sees(phrase) {
			continue
		}
		if seen[kind] {
			p.invalid("CREATE TABLE takes only one %s", kind)
		}
		seen[kind] = true
	}
}

// checkClauses refuses clauses of which one would have to give way to another.
func (p *parser) checkClauses(c *CreateTable) {
	switch {
	case c.Replace && c.IfNotExists:
		p.invalid("a table cannot be both replaced and created IF NOT EXISTS")
	case c.MustExist && c.Clone != nil:
		p.invalid("write CREATE OR REPLACE TABLE to replace a table with a clone")
	case c.Like != nil && c.PartitionedBy != nil:
		p.invalid("a table that is LIKE another takes its partitions from it")
	case c.Clone != nil && c.Constraints != nil:
		p.invalid("a clone takes its constraints from its source; add others with ALTER TABLE")
	case c.Comment != "" && c.Properties["comment"] != "":
		p.invalid("the table's comment is given twice")
	case c.Clone != nil && c.Comment != "":
		c.Properties["comment"] = c.Comment
	}
}

// checkInsert refuses the clauses that an INSERT would run without.
func (p *parser) checkInsert(in *Insert, with Text) {
	switch {
	case in.ByName && (in.Columns != nil || in.Rows != nil):
		p.invalid("BY NAME takes the names of a query's columns, so it goes with neither VALUES nor a list of columns")
	case with != "" && in.Rows != nil:
		p.unsupported("the values of an INSERT cannot read a WITH; use INSERT ... SELECT")
	}
}

// setOption gives a load an option that it does not have yet.
func (p *parser) setOption(l *Load, name, value string) {
	if _, isGiven := l.Options[name]; isGiven {
		p.invalid("the option %s is given twice", name)
	}
	l.Options[name] = value
}

// sizedKind returns the kind of a type that has numbers after its name. It refuses those that values would not be held to.
func (p *parser) sizedKind(name token, kind schema.Kind, sizes []int64) schema.Kind {
	const microsecondDigits, floatBits, doubleBits = 6, 24, 53
	switch {
	case slices.Min(sizes) < 0 || len(sizes) > 2:
		p.invalid("%s has a size that is negative, or too many sizes", name.source)
	case kind == schema.Decimal:
	case len(sizes) == 1 && name.is("FLOAT") && sizes[0] <= floatBits:
	case len(sizes) == 1 && name.is("FLOAT") && sizes[0] <= doubleBits:
		return schema.Double
	case len(sizes) == 1 && kind.IsInteger(): // only a width for display
	case len(sizes) == 1 && (name.is("VARCHAR") || name.is("CHAR")):
	case len(sizes) == 1 && kind.IsTime() && kind != schema.Date && sizes[0] == microsecondDigits:
	default:
		p.unsupported("Delta's " + kind.String() + " takes no size, so values would not be rounded, padded or limited to it; leave it out")
	}
	return kind
}
