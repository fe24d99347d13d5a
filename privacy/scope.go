package privacy

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"dredge/internal/fault"
	"dredge/lakefmt/schema"
	"dredge/lakefmt/store"
	"dredge/privacy/inventory"
	"dredge/privacy/ledger"
	"dredge/privacy/policy"
	"dredge/privacy/search"
	"dredge/privacy/subject"
)

// An erasure is a request being worked on.
type erasure struct {
	*Office
	*ledger.Request
	// set and filters are nil for a request that is known only by its hashes.
	set     *subject.Set
	filters *subject.Filters
	matcher *subject.Matcher

	inventory           *inventory.Inventory
	covered, notCovered []*inventory.Table
}

func (o *Office) newErasure(r *ledger.Request, set *subject.Set) *erasure {
	return &erasure{Office: o, Request: r, set: set, filters: subject.NewFilters(set), matcher: subject.NewMatcher(set)}
}

// survey lists the lake afresh, and sorts its tables into those that the request covers and the rest.
func (e *erasure) survey(ctx context.Context) (err error) {
	for _, name := range e.Plan.Mounts {
		if !slices.Contains(store.Mounts(e.Lake.Store), name) {
			return fault.Invalid.New("request %s covers the mount %s, which this Dredge was not given", e.ID, name)
		}
	}
	if e.inventory, err = inventory.Take(ctx, e.Lake); err != nil {
		return err
	}
	e.covered, e.notCovered = nil, nil
	for _, t := range e.inventory.Tables {
		if e.cover(t) {
			e.covered = append(e.covered, t)
		} else if !t.IsSystem() {
			e.notCovered = append(e.notCovered, t)
		}
	}
	return nil
}

// cover reports whether the request covers a table, and gives it the policy that the request has for it.
func (e *erasure) cover(t *inventory.Table) bool {
	keyColumns, isKeyTable := e.Plan.KeyTables[t.Dir]
	_, wasCovered := e.Plan.Starts[t.Dir]
	switch {
	case t.Dir == e.Plan.From:
		t.Policy, t.Unreadable = policy.Policy{Action: policy.Delete}, nil
		if t.Condition = e.conditionOf(t); t.Condition == nil {
			t.Unreadable = fault.Invalid.New("the table cannot be read, or has lost a column that the condition read")
		}
		return true
	case e.Plan.From != "" && !isKeyTable:
		return false
	case t.Unreadable != nil, e.Plan.From == "" && len(t.Identifiers) > 0:
		return true
	}
	t.Policy = policy.Policy{Action: policy.Report}
	if isKeyTable && t.Snapshot != nil {
		for _, path := range t.Snapshot.Schema.Paths() {
			if policy.CanIdentify(path.Last().Type) && (keyColumns == nil || slices.Contains(keyColumns, path.String())) {
				t.Identifiers = append(t.Identifiers, policy.Identifier{Path: path, Kind: e.Plan.Kind})
			}
		}
	}
	return isKeyTable || wasCovered || t.IsSystem() && e.matcher.SeeksText()
}

func (e *erasure) conditionOf(t *inventory.Table) (condition []schema.Path) {
	for i := 0; t.Snapshot != nil && i < len(e.Plan.Condition); i++ {
		paths := t.Snapshot.Schema.Paths()
		at := slices.IndexFunc(paths, func(p schema.Path) bool {
			return slices.EqualFunc(storedNames(p), e.Plan.Condition[i], strings.EqualFold)
		})
		if at < 0 {
			return nil
		}
		condition = append(condition, paths[at])
	}
	return condition
}

// changes reports whether the request takes rows, or parts of them, out of a table.
func changes(t *inventory.Table) bool {
	return t.Unreadable == nil && (t.Action == policy.Delete || t.Action == policy.Anonymize)
}

// fullSearch is a search of everything that must not hold the request's subjects.
func (e *erasure) fullSearch() search.Search {
	s := search.Search{Matcher: e.matcher, Inventory: e.inventory, Cleared: cmp.Or(e.Plan.Cleared, e.Completed), Env: e.Env}
	s.Tables = slices.DeleteFunc(slices.Clone(e.covered), func(t *inventory.Table) bool { return t.Action == policy.Retain && t.Unreadable == nil })
	if e.Plan.From == "" {
		s.Loose = slices.DeleteFunc(slices.Clone(e.inventory.Loose), func(item inventory.Item) bool { return store.Within(item.Key, ledger.SubjectsDir) })
	}
	return s
}
