package command

import (
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"

	"dredge/exec/dml"
	"dredge/exec/expr"
	"dredge/internal/fault"
	"dredge/lakefmt/schema"
	"dredge/server/dialect"
	"dredge/server/translate"
)

// merging is a MERGE being bound.
type merging struct {
	*writing
	*dialect.Merge
	t              *translate.Translator
	target, source *translate.Relation
	alias          string
}

func actionOf(c dialect.MergeClause) string {
	switch {
	case c.Case == dialect.NotMatched:
		return "insert"
	case c.Star || c.Set != nil:
		return "update"
	default:
		return "delete"
	}
}

func (r *runner) bindMerge(statement *dialect.Merge) (_ *dml.Merge, err error) {
	m := &merging{Merge: statement}
	from, on, err := r.bindIn(m.With, m.Target+", "+m.Source, r.options(), m.On)
	if err != nil {
		return nil, err
	}
	leaves := translate.Leaves(from)
	if len(leaves) != 2 {
		return nil, fault.Invalid.New("MERGE takes one target and one source; put a join into a subquery")
	}
	s, err := r.target(leaves[0])
	if err != nil {
		return nil, err
	}
	if m.t, err = r.translator(); err != nil {
		return nil, err
	}
	m.writing = r.writing(m.t, s)
	if m.target, err = m.t.Target(leaves[0]); err != nil {
		return nil, err
	}
	if m.source, err = m.t.Leaf(leaves[1]); err != nil {
		return nil, err
	}
	m.alias = nameOf(leaves[0])
	return m.bind(leaves[0], expression.SplitConjunction(r.ctx, on[0]))
}

func (m *merging) bind(target sql.Node, on []sql.Expression) (_ *dml.Merge, err error) {
	merge := &dml.Merge{Identities: m.identities, Parameters: m.parameters()}
	merge.Target, merge.Columns, merge.Rules = m.target.Scan(), slotsOf(m.target.Columns), m.rules
	// Without a clause for them, the target's rows that cannot match need no reading.
	onlyMatches := !slices.ContainsFunc(m.Clauses, func(c dialect.MergeClause) bool { return c.Case == dialect.NotMatchedBySource })
	if own, rest := translate.Within(on, translate.ColumnsOf(target)); onlyMatches {
		filters, err := m.t.Conditions(own)
		if err != nil {
			return nil, err
		}
		m.target.Filter(filters...)
		on = rest
	}
	if merge.Source, err = m.t.Probe(m.source, on, true); err != nil {
		return nil, err
	}
	if onlyMatches {
		merge.Target.Hints = expr.And{translate.Hint(merge.Source)}
	}
	for _, c := range m.Clauses {
		action, err := m.clause(c)
		if err != nil {
			return nil, err
		}
		into := []*[]dml.Action{&merge.Matched, &merge.NotMatched, &merge.BySource}[c.Case]
		*into = append(*into, action)
	}
	merge.Builds = m.t.Builds
	return merge, nil
}

// parameters describes the clauses as Spark's history does.
func (m *merging) parameters() map[string]string {
	clauses := [3][]map[string]string{{}, {}, {}}
	for _, c := range m.Clauses {
		described := map[string]string{"actionType": actionOf(c)}
		if c.Condition != "" {
			described["predicate"] = redacted(c.Condition)
		}
		clauses[c.Case] = append(clauses[c.Case], described)
	}
	return map[string]string{
		"predicate": redacted(m.On), "matchedPredicates": spellJSON(clauses[dialect.Matched]),
		"notMatchedPredicates": spellJSON(clauses[dialect.NotMatched]), "notMatchedBySourcePredicates": spellJSON(clauses[dialect.NotMatchedBySource]),
	}
}

// clause binds a clause over only the sides that its rows have.
func (m *merging) clause(c dialect.MergeClause) (action dml.Action, err error) {
	from, sides := m.Target+", "+m.Source, []*translate.Relation{m.target, m.source}
	switch c.Case {
	case dialect.NotMatched:
		from, sides = m.Source, sides[1:]
	case dialect.NotMatchedBySource:
		from, sides = m.Target, sides[:1]
	}
	bound, exprs, err := m.bindIn(m.With, from, m.options(), append([]dialect.Text{c.Condition}, valuesOf(c.Set)...)...)
	if err != nil {
		return action, err
	}
	t := m.t.Scope()
	for i, leaf := range translate.Leaves(bound) {
		if err := t.Define(translate.ColumnsOf(leaf), sides[i].Names, sides[i].Columns); err != nil {
			return action, err
		}
	}
	if c.Condition != "" {
		if action.When, err = t.Conditions(exprs[:1]); err != nil {
			return action, err
		}
	}
	values, err := m.traced(bound, exprs[1:])
	if err != nil {
		return action, err
	}
	switch {
	case c.Star:
		action.Set, err = m.star(bound, c.Case)
	case c.Case == dialect.NotMatched:
		action.Set, err = m.inserted(t, c.Set, values)
	case c.Set != nil:
		action.Set, err = m.updates(t, m.alias, m.target.Columns, c.Set, values)
	}
	if c.Case == dialect.NotMatched && err == nil {
		action.Set, err = m.inserts(action.Set)
	}
	return action, err
}

// star gives each column the source's column of its name. Only one that the table computes may be missing.
func (m *merging) star(sides sql.Node, when dialect.MergeCase) (dml.Values, error) {
	leaves := translate.Leaves(sides)
	origins, err := m.originsOf(leaves[len(leaves)-1])
	if err != nil {
		return nil, err
	}
	all, assigned := dml.Values{}, map[string]bool{}
	for at, f := range m.columns.Fields {
		from := slices.IndexFunc(m.source.Names, func(name string) bool { return strings.EqualFold(name, f.Name) })
		if from < 0 && !isIdentity(f) && m.rules.Generated[at] == nil {
			return nil, fault.NoColumn.New("* needs the source to have the column '%s'", f.Name)
		} else if from >= 0 {
			if all[at], err = m.t.UseAs(m.source.Columns[from], f.Type, "column "+f.Name); err != nil {
				return nil, err
			}
			all[at] = expr.ValidText(all[at], "column "+f.Name)
			assigned[schema.Path{f}.String()] = true
			m.flow(schema.Path{f}, origins[from])
		}
	}
	if when == dialect.NotMatched {
		return all, nil
	}
	return all, m.requireClearRules(all, assigned)
}

func (m *merging) originsOf(source sql.Node) ([]schema.Field, error) {
	if m.Notes.Replays() {
		return make([]schema.Field, len(m.source.Names)), nil
	}
	return translate.Origins(m.ctx, source)
}

func (m *merging) inserted(t *translate.Translator, set []dialect.Assignment, values []traced) (_ dml.Values, err error) {
	if set[0].Column == nil && len(set) != len(m.columns.Fields) {
		return nil, errCount(len(set), len(m.columns.Fields))
	}
	all := dml.Values{}
	for at, a := range set {
		e := values[at]
		if a.Column != nil {
			if at, err = m.column(a.Column[len(a.Column)-1]); err != nil {
				return nil, err
			}
		}
		if f := m.columns.Fields[at]; a.Value != "" {
			if all[at], err = t.ValueAs(e.Expression, f.Type, "column "+f.Name); err != nil {
				return nil, err
			}
			m.flow(schema.Path{f}, e.origin)
		}
	}
	return all, nil
}
