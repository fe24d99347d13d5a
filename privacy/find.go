package privacy

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"dredge/exec"
	"dredge/exec/expr"
	"dredge/internal/fault"
	"dredge/lakefmt/column"
	"dredge/lakefmt/schema"
	"dredge/privacy/inventory"
	"dredge/privacy/ledger"
	"dredge/privacy/mask"
	"dredge/privacy/search"
	"dredge/privacy/subject"
)

// Find lists every place in storage that holds some people, untagged and retaining tables included.
func (o *Office) Find(ctx context.Context, who Who) ([]search.Finding, error) {
	e, err := o.resolve(ctx, Order{Who: who})
	if err != nil {
		return nil, err
	}
	s := e.fullSearch()
	s.Tables = e.inventory.Tables
	found, err := s.Run(ctx)
	return found.Findings, err
}

// Export gives each live row of some people, as JSON, with the name of its table.
func (o *Office) Export(ctx context.Context, who Who, clearance mask.Clearance, emit func(table, row string)) error {
	who.KeyTables = nil
	e, err := o.resolve(ctx, Order{Who: who})
	if err != nil {
		return err
	}
	for _, t := range e.covered {
		if t.Unreadable != nil {
			return t.Unreadable
		} else if len(t.Identifiers) > 0 {
			// An answer with holes in it would be a wrong one.
			if category := clearance.Lacks(schema.Field{Type: t.Snapshot.Schema}); category != "" {
				return fault.Denied.New("table %s holds %s, and exporting that needs GRANT PII %[2]s", t.Name(), category)
			}
			if err := e.export(ctx, t, emit); err != nil {
				return err
			}
		}
	}
	return nil
}

func (e *erasure) export(ctx context.Context, t *inventory.Table, emit func(table, row string)) error {
	scan, _, err := e.rowsOf(t)
	if err != nil {
		return err
	}
	var columns []expr.Expr
	for _, f := range t.Snapshot.Schema.Fields {
		columns = append(columns, subject.Read(scan, schema.Path{f}))
	}
	var mu sync.Mutex
	var lines []string
	err = exec.Plan{Source: scan}.Each(ctx, e.Env, func(feed exec.Feed) error {
		return feed(func(b *expr.Batch, rows expr.Rows) error {
			values, err := expr.EvalAll(columns, b, rows)
			if err != nil {
				return err
			}
			mu.Lock()
			defer mu.Unlock()
			for _, row := range column.Rows(values, len(rows)) {
				line, err := column.AppendJSON(nil, t.Snapshot.Schema, row)
				if lines = append(lines, string(line)); err != nil {
					return err
				}
			}
			return nil
		})
	})
	slices.Sort(lines)
	for _, line := range lines {
		emit(t.Name(), line)
	}
	return err
}

// Verify searches again, by their keyed hashes, for the subjects of any request. It changes only the record of its steps.
func (o *Office) Verify(ctx context.Context, id string) (Outcome, error) {
	r, err := Request(ctx, o.Lake, id)
	if err != nil {
		return Outcome{}, err
	}
	e := &erasure{Office: o, Request: r}
	if e.matcher, err = o.Matcher(ctx, r); err != nil {
		return Outcome{}, err
	}
	if err := e.survey(ctx); err != nil {
		return Outcome{}, err
	}
	found, err := e.fullSearch().Run(ctx)
	if err != nil {
		return Outcome{}, err
	}
	outcome, left := Outcome{ID: id, Status: "verified"}, make([]residue, len(found.Findings))
	for i, f := range found.Findings {
		outcome.Status, left[i] = "found", residueOf(f, "", never)
	}
	outcome.Steps = append(residueSteps(left), ledger.Step{Name: stepVerify, Bytes: found.Bytes, Detail: fmt.Sprintf("searched %d files again; %d places hold the subjects", found.Files, len(left))})
	return outcome, e.record(ctx, outcome.Steps)
}
