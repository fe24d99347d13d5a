package dialect

import "dredge/internal/fault"

// Limits on one statement, set far above real use.
const (
	MaxBytes     = 64 << 20
	maxTokens    = 4_000_000
	maxListItems = 1_000_000
	maxNesting   = 150
	// maxDepth keeps a chain of operators, which needs no parentheses, from overflowing the stack.
	maxDepth  = 20_000
	maxUnions = 1000
	maxTables = 128
)

// A gauge holds a statement to the limits that its tokens show, before any parser spends memory on it.
type gauge struct {
	// commas has a count for each parenthesis that is open.
	commas []int
	cases  int
}

const adviceLoad = "; load large lists with LOAD DATA LOCAL INFILE"

func (g *gauge) count(t token, bytes, tokens int) error {
	switch last := len(g.commas) - 1; {
	case t.is("("):
		g.commas = append(g.commas, 0)
	case t.is(")") && last >= 0:
		g.commas = g.commas[:last]
	case t.is(",") && last >= 0:
		if g.commas[last]++; g.commas[last] >= maxListItems {
			return fault.Limit.New("a list has more than %d values"+adviceLoad, maxListItems)
		}
	case t.is("CASE"):
		g.cases++
	case t.is("END"):
		g.cases = max(0, g.cases-1)
	}
	switch {
	case len(g.commas) > maxNesting || g.cases > maxNesting:
		return fault.Limit.New("the statement nests more than %d parentheses or CASEs", maxNesting)
	case bytes > MaxBytes:
		return fault.Limit.New("the statement is longer than %d bytes"+adviceLoad, MaxBytes)
	case tokens > maxTokens:
		return fault.Limit.New("the statement has more than %d tokens"+adviceLoad, maxTokens)
	}
	return nil
}
