package privacy

import (
	"context"
	"encoding/gob"
	"slices"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/tidwall/gjson"

	"dredge/catalog"
	"dredge/exec"
	"dredge/exec/dml"
	"dredge/exec/expr"
	"dredge/lakefmt/column"
	"dredge/lakefmt/delta"
	"dredge/lakefmt/schema"
	"dredge/privacy/inventory"
	"dredge/privacy/policy"
	"dredge/privacy/subject"
)

// paramRequest marks, in a table's history, the commits that a request made.
const paramRequest = "erasureRequest"

// rowsOf returns a scan of the subjects' live rows in a table, and for each identifier the condition that it is theirs.
func (e *erasure) rowsOf(t *inventory.Table) (scan *exec.Scan, matches expr.Or, err error) {
	scan = &exec.Scan{Snapshot: t.Snapshot, Files: t.Snapshot.Files}
	if t.Condition != nil {
		matches = expr.Or{e.matcher.TupleFilter(scan, t.Condition)}
	} else {
		_, matches, err = e.filters.Each(scan, t.Identifiers)
	}
	scan.Filter = expr.And{matches}
	return scan, matches, err
}

// removal is the DELETE or the UPDATE that a table's policy calls for.
func (e *erasure) removal(t *inventory.Table) (dml.Statement, error) {
	scan, matches, err := e.rowsOf(t)
	change := &dml.Change{Target: scan, Predicate: "[]"}
	if err == nil && e.Env != nil && e.Env.Cluster != nil {
		recipe := &Removal{Subjects: e.set}
		recipe.Table, err = t.Outline()
		change.Recipe = recipe
	}
	if err != nil || t.Action == policy.Delete {
		return change, err
	}
	if change.Rules, change.Builds, err = e.Rules(t.Snapshot); err != nil {
		return nil, err
	}
	change.Set = dml.Values{}
	for _, f := range t.Snapshot.Schema.Fields {
		change.Columns = append(change.Columns, subject.Read(scan, schema.Path{f}).Slot)
	}
	for _, personal := range t.Personal {
		at, b := t.Snapshot.Schema.Index(personal.Path[0].Name), blanked{path: personal.Path}
		if b.Expr = change.Set[at]; b.Expr == nil {
			b.Expr = expr.Column{Slot: change.Columns[at], Of: personal.Path[0].Type}
		}
		for _, owner := range personal.Owners {
			b.where = append(b.where, matches[owner])
		}
		if change.Rules.Generated[at] == nil { // one that is generated follows the columns that it is made from
			change.Set[at] = b
		}
	}
	return change, nil
}

func init() { gob.Register(new(Removal)) }

// A Removal is the recipe from which a worker binds a removal again.
type Removal struct {
	Subjects *subject.Set
	Table    inventory.Outline
}

// Bind returns the statement.
func (r *Removal) Bind(lake *catalog.Lake, rules Rules) (dml.Statement, error) {
	t, err := r.Table.In(lake)
	if err != nil {
		return nil, err
	}
	return (&Office{Rules: rules}).newErasure(nil, r.Subjects).removal(t)
}

// blanked is a column with NULL, in some rows, in place of itself or of one of its fields.
type blanked struct {
	expr.Expr
	path  schema.Path
	where expr.Or
}

func (b blanked) Slots(visit func(expr.Slot)) {
	b.Expr.Slots(visit)
	b.where.Slots(visit)
}

func (b blanked) Eval(batch *expr.Batch, rows expr.Rows) (arrow.Array, error) {
	values, err := b.Expr.Eval(batch, rows)
	if err != nil {
		return nil, err
	}
	chosen, err := b.where.Select(batch, rows, true)
	kept := slices.Clone(column.All(len(rows)))
	for i, row := range rows {
		if len(chosen) > 0 && chosen[0] == row {
			kept[i], chosen = -1, chosen[1:]
		}
	}
	return blank(values, b.path, kept), err
}

func blank(values arrow.Array, path schema.Path, kept []int32) arrow.Array {
	if len(path) == 1 {
		return column.Take(values, kept)
	}
	fields, at := column.Children(values), path[0].Type.Index(path[1].Name)
	fields[at] = blank(fields[at], path[1:], kept)
	return column.NewStruct(values.DataType(), values.Len(), column.ValidityOf(values), fields)
}

// fenced makes a statement's commit close the table's earlier versions, and name the request.
type fenced struct {
	dml.Statement
	request string
	// always commits even if no file changes.
	always bool
}

func (f fenced) Run(ctx context.Context, r *dml.Run, s *delta.Snapshot) (*dml.Outcome, error) {
	o, err := f.Statement.Run(ctx, r, s)
	if err != nil || len(o.Actions.Removes) == 0 && !f.always {
		return o, err
	}
	if len(o.Actions.Removes) == 0 {
		o.Operation = delta.Operation{Name: "ERASE", Parameters: map[string]string{}}
	}
	o.Operation.Parameters[paramRequest], o.Actions.Txns = f.request, []*delta.Txn{s.Fence()}
	return o, nil
}

// commit runs a statement on a table, as the user who made the request.
func (e *erasure) commit(ctx context.Context, t *inventory.Table, always bool, bind func(*inventory.Table) (dml.Statement, error)) error {
	txn := e.Lake.NewTransaction(e.Request.User)
	_, err := dml.Execute(ctx, e.Env, txn, func() (dml.Statement, error) {
		now, err := e.current(ctx, t)
		if err != nil {
			return nil, err
		}
		statement, err := bind(now)
		return fenced{statement, e.ID, always}, err
	})
	return err
}

// current returns a table as it is now, with the tags that it had or inherited when it was listed.
func (e *erasure) current(ctx context.Context, t *inventory.Table) (*inventory.Table, error) {
	latest, err := t.Latest(ctx)
	if err != nil {
		return nil, err
	}
	now := *t
	now.Snapshot = latest
	if !latest.Schema.Equal(t.Snapshot.Schema) {
		now.Policy, now.Unreadable = policy.Of(latest.TaggedAs(t.Snapshot))
		e.cover(&now)
	}
	return &now, now.Unreadable
}

// A trail is what a request has done to a table. It is read from the table's
// own history, so that no crash can make the ledger disagree with it.
type trail struct {
	rows, bytes int64
	// fence is the request's last commit, or zero.
	fence    int64
	fencedAt time.Time
}

func (e *erasure) trailOf(ctx context.Context, t *inventory.Table) (tr trail, _ error) {
	s, err := t.Latest(ctx)
	if err != nil || s.CheckFence(0) == nil {
		return tr, err
	}
	events, err := e.Lake.History(ctx, s, int(s.Version-e.startOf(s)))
	for _, event := range slices.Backward(events) {
		if gjson.Get(event.Parameters, paramRequest).Str == e.ID {
			metrics := gjson.Parse(event.Metrics).Map()
			tr.rows += metrics["numDeletedRows"].Int() + metrics["numUpdatedRows"].Int()
			tr.bytes, tr.fence, tr.fencedAt = tr.bytes+metrics["numRemovedBytes"].Int(), event.Version, event.Time
		}
	}
	return tr, err
}

// startOf is the table's version when the request began, or -1 if the table is newer.
func (e *erasure) startOf(s *delta.Snapshot) int64 {
	if start, known := e.Plan.Starts[s.Table.Dir]; known && start.TableID == s.Metadata.ID {
		return min(start.Version, s.Version)
	}
	return -1
}
