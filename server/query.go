package server

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/planbuilder"
	"github.com/dolthub/go-mysql-server/sql/transform"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/sqltypes"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"dredge/exec"
	"dredge/exec/expr"
	"dredge/internal/fault"
	"dredge/lakefmt/schema"
	"dredge/server/session"
	"dredge/server/tables"
	"dredge/server/translate"
	"dredge/server/value"
)

func isQuery(parsed ast.Statement) bool {
	if explain, ok := parsed.(*ast.Explain); ok {
		parsed = explain.Statement
	}
	_, is := parsed.(ast.SelectStatement)
	return is
}

func (e *Engine) bind(ctx *sql.Context, text string, parsed ast.Statement, bindings map[string]ast.Expr) (sql.Node, *sql.QueryFlags, error) {
	tables.Warm(ctx, parsed)
	translate.ShieldForeignText(ctx, parsed)
	binder := planbuilder.New(ctx, e.gms.Analyzer.Catalog, nil)
	if bindings != nil {
		binder.SetBindings(bindings)
	}
	bound, flags, err := binder.BindOnly(parsed, text, nil)
	if err != nil {
		return nil, nil, err
	}
	return bound, flags, translate.ResolveForeignText(ctx, bound)
}

// query runs a query on the executor or, where that cannot, has GMS run it above the executor's scans.
func (s *statement) query(parsed ast.Statement) error {
	s.ctx.ClearWarnings()
	bound, flags, err := s.bind(s.ctx, s.text, parsed, s.bindings)
	if err != nil {
		return err
	}
	if explain, ok := bound.(*plan.DescribeQuery); ok {
		return s.explain(explain, flags)
	}
	if translate.IsConstantRow(bound) && s.selectLimit() != 0 {
		return s.inGMS(bound, flags) // clients send these all the time, and they need no analysis
	}
	selected, err := translate.NewSelect(s.ctx, s.gms.Analyzer, bound, flags, s.selectLimit(), translate.NoExplanation)
	if errors.Is(err, fault.Unsupported) {
		if bound, err = s.gms.Analyzer.Analyze(s.ctx, bound, nil, flags); err == nil {
			return s.inGMS(bound, flags)
		}
	}
	if err != nil {
		return err
	}
	if err := s.stream(selected); err != nil {
		return err
	}
	s.ctx.GetLastQueryInfo().RowCount.Store(-1)
	s.ctx.GetLastQueryInfo().FoundRows.Store(s.rows)
	return nil
}

// selectLimit is negative unless the session has set one, as JDBC's setMaxRows does.
func (s *statement) selectLimit() int64 {
	setting, _ := s.ctx.GetSessionVariable(s.ctx, "sql_select_limit")
	if limit, ok := setting.(int64); ok && limit < math.MaxInt32 {
		return limit
	}
	return -1
}

func (s *statement) inGMS(analyzed sql.Node, flags *sql.QueryFlags) error {
	columns, rows, _, err := s.gms.PrepQueryPlanForExecution(s.ctx, s.text, analyzed, flags)
	if err != nil {
		return err
	}
	return s.answer(columns, rows)
}

// stream has the workers spell the rows, a bounded way ahead of the client.
func (s *statement) stream(selected *translate.Select) error {
	if err := selected.Prepare(); err != nil {
		return err
	}
	kinds, fields := make([]schema.Type, len(selected.Columns)), value.Fields(s.ctx, selected.Schema)
	for i, c := range selected.Columns {
		kinds[i] = c.Type()
	}
	batches, err := exec.NewStream(s.ctx, session.Of(s.ctx).Env(), selected.Plan, func(b *expr.Batch, rows expr.Rows) ([][]sqltypes.Value, error) {
		arrays, err := expr.EvalAll(selected.Columns, b, rows)
		if err != nil {
			return nil, err
		}
		return selected.SpellRows(s.ctx, arrays, kinds, selected.Schema, len(rows))
	})
	if err != nil {
		return err
	}
	defer batches.Close()
	for {
		rows, err := batches.Next()
		if errors.Is(err, exec.ErrEnd) {
			return s.sendRows(fields, nil)
		} else if err != nil {
			return err
		}
		if err := s.sendRows(fields, rows); err != nil {
			return err
		}
	}
}

var planColumns = sql.Schema{{Name: "plan", Type: types.LongText}}

func (s *statement) explain(n *plan.DescribeQuery, flags *sql.QueryFlags) error {
	explanation := translate.PlanOnly
	if n.Format.Analyze {
		explanation = translate.Analyzed
	}
	var lines []string
	selected, err := translate.NewSelect(s.ctx, s.gms.Analyzer, n.Child, flags, -1, explanation)
	if errors.Is(err, fault.Unsupported) {
		lines, err = s.explainInGMS(n, flags, err)
	} else if err == nil {
		lines, err = selected.Explain()
	}
	if err != nil {
		return err
	}
	rows := make([]sql.Row, len(lines))
	for i, line := range lines {
		rows[i] = sql.Row{line}
	}
	return s.answer(planColumns, sql.RowsToRowIter(rows...))
}

func (s *statement) explainInGMS(n *plan.DescribeQuery, flags *sql.QueryFlags, reason error) ([]string, error) {
	analyzed, err := s.gms.Analyzer.Analyze(s.ctx, n.Child, nil, flags)
	if err != nil {
		return nil, err
	}
	lines := []string{"go-mysql-server runs this, since " + reason.Error() + ":"}
	for line := range strings.Lines(analyzed.String()) {
		lines = append(lines, "  "+strings.TrimRight(line, "\n"))
	}
	transform.InspectWithOpaque(s.ctx, analyzed, func(_ *sql.Context, n sql.Node) bool {
		if table, ok := n.(*plan.ResolvedTable); ok && translate.TableOf(n) != nil {
			lines = append(lines, "Dredge's executor supplies "+table.Name()+": "+cmp.Or(table.Comment(), "a scan"))
		}
		return true
	})
	if !n.Format.Analyze {
		return lines, nil
	}
	started := time.Now()
	counted := *s
	counted.send = func(*sqltypes.Result) error { return nil }
	err = counted.inGMS(analyzed, flags)
	return slices.Concat(lines, []string{fmt.Sprintf("rows=%d total_ms=%.1f", counted.rows, float64(time.Since(started).Microseconds())/1000)}), err
}
