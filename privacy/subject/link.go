package subject

import (
	"context"
	"slices"

	"dredge/exec"
	"dredge/exec/expr"
	"dredge/internal/fault"
	"dredge/lakefmt/column"
	"dredge/privacy/inventory"
	"dredge/privacy/policy"
)

// chainFactor times a table's max_links is how many identifiers one subject
// may gather in all. It stops a chain of households, each link of which looks harmless.
const chainFactor = 10

type identifier struct{ kind, value string }

// A linker follows identity tables from identifier to identifier.
type linker struct {
	set *Set
	// frontier is being sought, and next has been found meanwhile.
	frontier, next *Set
	// origin is the given identifier that led to a found one, and gathered counts what each led to.
	origin   map[identifier]identifier
	gathered map[identifier]int
	// partners are the values of a kind that share a row with an identifier of the frontier.
	partners map[partnership][]string
}

type partnership struct {
	identifier
	partnerKind string
}

// Link adds to the set every identifier that an identity table ties to one in
// it, over all the rows that those tables still store. It reports whether it
// could read them all, and fails if a value is shared by too many.
func (s *Set) Link(ctx context.Context, env *exec.Env, tables []*inventory.Table) (whole bool, _ error) {
	l := &linker{set: s, next: s, origin: map[identifier]identifier{}, gathered: map[identifier]int{}}
	whole = !slices.ContainsFunc(tables, func(t *inventory.Table) bool { return t.Unreadable != nil })
	for len(l.next.Values) > 0 {
		l.frontier, l.next, l.partners = l.next, NewSet(), map[partnership][]string{}
		filters := NewFilters(l.frontier)
		for _, t := range tables {
			if t.Identity && len(linksOf(t)) > 1 && t.Unreadable == nil {
				read, err := l.scan(ctx, env, t, filters)
				if whole = whole && read; err != nil {
					return false, err
				}
			}
		}
		for kind, values := range l.next.Values {
			for value := range values {
				s.Add(kind, value)
			}
		}
	}
	return whole, nil
}

func linksOf(t *inventory.Table) []policy.Identifier { return slices.Concat(t.Identifiers, t.Tokens) }

func (l *linker) scan(ctx context.Context, env *exec.Env, t *inventory.Table, filters *Filters) (bool, error) {
	var scan exec.Scan
	columns, matches, err := filters.Each(&scan, linksOf(t))
	if err != nil {
		return false, err
	}
	scan.Filter = expr.And{matches}
	return t.ScanStored(ctx, env, scan, func(b *expr.Batch, rows expr.Rows) error {
		for matched, match := range matches {
			chosen, err := match.Select(b, rows, true)
			if err != nil {
				return err
			}
			values, err := expr.EvalAll(columns, b, chosen)
			if err != nil {
				return err
			}
			for _, row := range column.Rows(values, len(chosen)) {
				if err := l.follow(t, row, matched); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

// identifierOf is empty for a value that names nobody.
func identifierOf(id policy.Identifier, value any) identifier {
	if value == nil {
		return identifier{}
	}
	text := Normal(id.Kind, column.Format(id.Path.Last().Type, value))
	if policy.IsToken([]byte(text)) {
		return identifier{policy.Token, text}
	}
	if id.Kind == policy.Token || slices.ContainsFunc(id.Placeholders, func(p string) bool { return Normal(id.Kind, p) == text }) {
		return identifier{}
	}
	return identifier{id.Kind, text}
}

// follow takes the identifiers of a row, one of which is being sought.
func (l *linker) follow(t *inventory.Table, row []any, matched int) error {
	links := linksOf(t)
	from := identifierOf(links[matched], row[matched])
	if from.value == "" {
		return fault.Invalid.New("one of the identifiers is listed among the %s of column %s in table %s, so it names nobody; nothing was changed",
			policy.TagPlaceholders, links[matched].Path, t.Name())
	}
	origin, linked := l.origin[from]
	if !linked {
		origin = from
	}
	for i, id := range links {
		to := identifierOf(id, row[i])
		pair := partnership{from, to.kind}
		if to.value == "" || to == from || slices.Contains(l.partners[pair], to.value) {
			continue
		}
		if l.partners[pair] = append(l.partners[pair], to.value); len(l.partners[pair]) > t.MaxLinks {
			return fault.Invalid.New("linking stopped, and nothing was changed: in table %s one value of column %s goes with more than %d values of %s, so it would pull in many people. "+
				"If it is a placeholder, list it in that column's tag '%s'; if they are all one person, raise the table's tag '%s'",
				t.Name(), links[matched].Path, t.MaxLinks, id.Path, policy.TagPlaceholders, policy.TagMaxLinks)
		}
		if l.set.Values[to.kind][to.value] || l.next.Values[to.kind][to.value] {
			continue
		}
		l.next.Add(to.kind, to.value)
		l.origin[to] = origin
		if l.gathered[origin]++; l.gathered[origin] > chainFactor*t.MaxLinks {
			return fault.Invalid.New("linking stopped, and nothing was changed: through table %s one subject leads to more than %d identifiers, so shared values chain many people together. "+
				"If they are all one person, raise the table's tag '%s'", t.Name(), chainFactor*t.MaxLinks, policy.TagMaxLinks)
		}
	}
	return nil
}
