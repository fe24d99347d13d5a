package command

import (
	"slices"
	"strings"
	"sync"

	"github.com/dolthub/go-mysql-server/sql"

	"dredge/catalog"
	"dredge/exec"
	"dredge/exec/expr"
	"dredge/internal/fault"
	"dredge/lakefmt/column"
	"dredge/lakefmt/delta"
	"dredge/lakefmt/schema"
	"dredge/lakefmt/store"
	"dredge/privacy"
	"dredge/privacy/mask"
	"dredge/server/dialect"
	"dredge/server/translate"
)

// maxSubjects bounds what one request holds in memory and stores.
const maxSubjects = 10_000_000

// who evaluates the identifiers that a statement gives.
func (r *runner) who(given dialect.Who) (privacy.Who, error) {
	who, seen := privacy.Who{Kind: given.Kind}, map[string]bool{}
	add := func(value any) {
		if text, _ := value.(string); strings.TrimSpace(text) == "" {
			who.Skipped++
		} else if !seen[text] {
			seen[text], who.Values = true, append(who.Values, text)
		}
	}
	t, err := r.translator()
	if err != nil {
		return who, err
	}
	for _, l := range given.Values {
		value, err := (&writing{runner: r}).literal(t, l, schema.Optional(given.Kind, schema.Of(schema.String)))
		if add(value); err != nil {
			return who, err
		}
	}
	if given.Query != "" {
		err = r.eachKey(t, given.Query, func(value any) error {
			if add(value); len(who.Values) > maxSubjects {
				return fault.Limit.New("a request can have up to %d subjects", maxSubjects)
			}
			return nil
		})
	}
	spelled := given.Query
	for _, l := range given.Values {
		if l.Kind == dialect.Expression {
			spelled += " " + l.Value
		}
	}
	who.KeyTables = r.keyTables(t, spelled, nil)
	return who, err
}

// eachKey runs a query of one column, and gives its values as text, one at a time.
func (r *runner) eachKey(t *translate.Translator, query dialect.Text, visit func(any) error) error {
	rows, err := r.query(t, query)
	if err != nil {
		return err
	}
	if len(rows.Columns) != 1 {
		return sql.ErrInvalidOperandColumns.New(1, len(rows.Columns))
	}
	if of := rows.Columns[0].Type(); of.Kind.IsFloat() || of.Kind.IsNested() {
		return fault.Invalid.New("identifiers must be text or whole numbers, and the query gives %s", of)
	}
	key, err := t.UseAs(rows.Columns[0], schema.Of(schema.String), "an identifier")
	if err == nil {
		err = exec.RunBuilds(r.ctx, r.Env(), t.Builds)
	}
	if err != nil {
		return err
	}
	var mu sync.Mutex
	return rows.Plan.Each(r.ctx, r.Env(), func(feed exec.Feed) error {
		return feed(func(b *expr.Batch, chosen expr.Rows) error {
			values, err := key.Eval(b, chosen)
			mu.Lock()
			defer mu.Unlock()
			for i := 0; i < len(chosen) && err == nil; i++ {
				err = visit(column.Value(values, i))
			}
			return err
		})
	})
}

// keyTables lists the lake's tables that a statement reads, each with the columns that its text names.
func (r *runner) keyTables(t *translate.Translator, text dialect.Text, except *delta.Table) map[string][]string {
	tables := map[string][]string{}
	for table := range t.Reads {
		// Plain Parquet has no log, and is searched as loose files.
		s, err := r.Snapshot(r.ctx, table)
		if err != nil || table.Store != r.Lake.Store || table == except || store.Within(table.Dir, catalog.SystemDir) {
			continue
		}
		if table, err = table.Real(); err != nil || except != nil && table.Dir == except.Dir {
			continue
		}
		named := slices.DeleteFunc(s.Schema.Paths(), func(p schema.Path) bool { return !dialect.Mentions(text, p.Last().Name) })
		if tables[table.Dir] = nil; len(named) > 0 {
			tables[table.Dir] = schema.Spell(named)
		}
	}
	return tables
}

// rowsOf binds an ERASE FROM as the DELETE that it stands for.
func (r *runner) rowsOf(c *dialect.Change) (who privacy.Who, err error) {
	t, err := r.translator()
	if err != nil {
		return who, err
	}
	change, err := r.bindChange(t, c)
	if err != nil {
		return who, err
	}
	if len(change.Steps) > 0 || change.Target.Snapshot.Table.Store != r.Lake.Store {
		return who, fault.Invalid.New("ERASE FROM takes one table of the lake; put any other into a subquery")
	}
	who = privacy.Who{From: change.Target, KeyTables: r.keyTables(t, c.From+" "+c.Where, change.Target.Snapshot.Table)}
	return who, exec.RunBuilds(r.ctx, r.Env(), change.Builds)
}

func (r *runner) findSubject(f *dialect.FindSubject) error {
	eraser, err := r.eraser()
	if err != nil {
		return err
	}
	who, err := r.who(f.Who)
	if err != nil {
		return err
	}
	findings, invalid, err := eraser.Find(r.ctx, who)
	r.warnOfInvalid(int(invalid))
	for _, found := range findings {
		var table any
		if found.Table != nil {
			table = found.Table.Name()
		}
		r.emit(table, string(found.Place), found.Key, column.NullIfZero(found.Rows), column.NullIfZero(found.Detail))
	}
	return err
}

func (r *runner) exportSubject(e *dialect.ExportSubject) error {
	eraser, err := r.eraser()
	if err != nil {
		return err
	}
	who, err := r.who(e.Who)
	if err != nil {
		return err
	}
	leftOut, err := eraser.Export(r.ctx, who, r.Clearance(), func(table, row string) { r.emit(table, row) })
	r.warnOfInvalid(leftOut.Invalid)
	if leftOut.Doubts > 0 {
		r.ctx.Warn(0, "%d doubts were left out, since they may be somebody else's; EXPLAIN SUBJECT lists them", leftOut.Doubts)
	}
	return err
}

func (r *runner) warnOfInvalid(count int) {
	if count > 0 {
		r.ctx.Warn(0, "%d of the subjects are invalid, and match nobody; EXPLAIN SUBJECT shows which", count)
	}
}

func (r *runner) explainSubject(e *dialect.ExplainSubject) error {
	return r.emitExplanations(func(eraser *privacy.Eraser, clearance mask.Clearance) ([]privacy.Explanation, error) {
		who, err := r.who(e.Who)
		if err != nil {
			return nil, err
		}
		return eraser.ExplainSubject(r.ctx, who, clearance)
	})
}

func (r *runner) explainErasure(e *dialect.ExplainErasure) error {
	return r.emitExplanations(func(eraser *privacy.Eraser, clearance mask.Clearance) ([]privacy.Explanation, error) {
		id, err := r.constant(e.Request)
		if err != nil {
			return nil, err
		}
		return eraser.ExplainErasure(r.ctx, id, clearance)
	})
}

func (r *runner) emitExplanations(explain func(*privacy.Eraser, mask.Clearance) ([]privacy.Explanation, error)) error {
	eraser, err := r.eraser()
	if err != nil {
		return err
	}
	all, err := explain(eraser, r.Clearance())
	text, number := column.NullIfZero[string], column.NullIfZero[int64]
	for _, x := range all {
		r.emit(number(x.Subject), text(x.Kind), text(x.Value), x.Status, number(x.Doubt), text(x.Path), text(x.Row), text(x.Detail))
	}
	return err
}
