package translate

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/analyzer"
	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/transform"

	"dredge/exec"
	"dredge/exec/expr"
	"dredge/internal/fault"
	"dredge/lakefmt/schema"
	"dredge/server/session"
	"dredge/server/value"
)

// A Select is a whole query on the executor.
type Select struct {
	*Translator
	Plan exec.Plan
	// Schema is what the client is told. A column that GMS computes is already spelled as its type has it.
	Schema  sql.Schema
	Columns []expr.Expr
	root    *Note
	started time.Time
}

// checks are GMS's rules that find a query invalid.
var checks = []string{"validateOffsetAndLimit", "validateExprSem", "validateGroupBy", "validateOperands", "validateIntervalUsage", "validateAggregations"}

// checkSuited fails with fault.Unsupported for a query that GMS should have:
// one that is invalid, reads a table of GMS's own or none at all, or may give
// a row another value each time that it is asked.
func checkSuited(ctx *sql.Context, a *analyzer.Analyzer, n sql.Node, flags *sql.QueryFlags) error {
	var reach reach
	switch reach.node(ctx, n); {
	case session.Of(ctx).IsOff(ctx, session.VarVectorized):
		return fault.Unsupported.New("%s is off", session.VarVectorized)
	case reach.foreign || !reach.ours:
		return fault.Unsupported.New("it reads no table of the lake, or one that is not")
	case reach.volatile:
		return fault.Unsupported.New("it calls a function that has effects or gives another value each time")
	}
	for _, rule := range slices.Concat(analyzer.OnceBeforeDefault, analyzer.DefaultValidationRules) {
		if slices.ContainsFunc(checks, func(name string) bool { return strings.EqualFold(name, rule.Id.String()) }) {
			if _, _, err := rule.Apply(ctx, a, n, nil, analyzer.DefaultRuleSelector, flags); err != nil {
				return fault.Unsupported.New("%s", err)
			}
		}
	}
	return nil
}

// reach is what a query and its subqueries touch.
type reach struct{ ours, foreign, volatile bool }

func (r *reach) node(ctx *sql.Context, n sql.Node) {
	if table, ok := n.(*plan.ResolvedTable); ok && !isDual(n) {
		r.ours, r.foreign = r.ours || TableOf(table) != nil, r.foreign || TableOf(table) == nil
	}
	if holder, ok := n.(sql.Expressioner); ok {
		for _, e := range holder.Expressions() {
			if e == nil {
				continue
			}
			r.volatile = r.volatile || isVolatile(e)
			transform.InspectExpr(ctx, e, func(_ *sql.Context, e sql.Expression) bool {
				if q, ok := e.(*plan.Subquery); ok {
					r.node(ctx, q.Query)
				}
				return false
			})
		}
	}
	for _, child := range n.Children() {
		r.node(ctx, child)
	}
}

// NewSelect translates a bound query, keeping at most limit rows if that is not negative and the query has no LIMIT.
// It fails with fault.Unsupported if GMS has to run the query.
func NewSelect(ctx *sql.Context, a *analyzer.Analyzer, n sql.Node, flags *sql.QueryFlags, limit int64, explanation Explanation) (*Select, error) {
	if err := checkSuited(ctx, a, n, flags); err != nil {
		return nil, err
	}
	t, err := New(ctx, a, false)
	if err != nil {
		return nil, err
	}
	s := &Select{Translator: t, started: time.Now()}
	t.explanation = explanation
	r, err := t.relation(n)
	if err != nil {
		return nil, err
	}
	if _, isLimited := r.Plan.Source.(*exec.Limit); limit >= 0 && !isLimited {
		t.Limit(r, 0, limit)
	}
	if err := s.output(r, n.Schema(ctx)); err != nil {
		return nil, err
	}
	s.root = t.finish(r)
	s.Plan = r.Plan
	return s, nil
}

func (s *Select) output(r *Relation, declared sql.Schema) error {
	if cmp.Or(len(r.items), len(r.Columns)) != len(declared) {
		return errShape
	}
	for i, c := range declared {
		column := *c
		var e expr.Expr
		var err error
		if r.items == nil {
			e, err = r.Columns[i], s.Use(r.Columns[i])
		} else {
			e, err = s.native(r.items[i])
		}
		if err != nil && !errors.Is(err, errNoKernel) {
			return err
		}
		if _, isCall := e.(*expr.Call); r.items != nil && (e == nil || isCall || isConstant(s.withoutAlias(r.items[i]))) {
			if e, column.Type, err = s.spelled(r.items[i]); err != nil {
				return err
			}
		} else if of := e.Type(); !(of.Kind > schema.Date && of.Kind.IsTime() && value.DeltaType(c.Type).Kind == schema.Timestamp) {
			column.Type = value.SQLType(of)
		}
		// GMS does not allow for outer joins.
		column.Nullable = true
		s.Columns, s.Schema = append(s.Columns, e), append(s.Schema, &column)
	}
	return nil
}

// Prepare runs the query's builds.
func (s *Select) Prepare() error {
	return exec.RunBuilds(s.ctx, session.Of(s.ctx).Env(), s.Builds)
}

// Explain describes the plan, and runs it first if asked to analyze it.
func (s *Select) Explain() (lines []string, err error) {
	if s.explanation == Analyzed {
		if err = s.Prepare(); err == nil {
			err = s.Plan.Each(s.ctx, session.Of(s.ctx).Env(), func(feed exec.Feed) error {
				return feed(func(b *expr.Batch, rows expr.Rows) error {
					_, err := expr.EvalAll(s.Columns, b, rows)
					return err
				})
			})
		}
	}
	lines = s.root.lines([]string{"Dredge's executor runs:"}, "  ", s.started)
	for _, note := range s.subqueries {
		lines = note.lines(append(lines, "  Subquery:"), "    ", s.started)
	}
	if s.explanation == Analyzed {
		lines = append(lines, fmt.Sprintf("total_ms=%.1f spilled=%v", float64(time.Since(s.started).Microseconds())/1000, session.Of(s.ctx).Env().Spilled()))
	}
	return lines, err
}

// IsConstantRow reports whether a query only lists values that read nothing, as SELECT @@version does.
func IsConstantRow(n sql.Node) bool {
	project, ok := n.(*plan.Project)
	if !ok || slices.ContainsFunc(project.Projections, func(e sql.Expression) bool { return len(e.Children()) > 1 || ReadsRows(e) }) {
		return false
	}
	return isDual(project.Child) && !slices.ContainsFunc(project.Projections, func(e sql.Expression) bool {
		return len(e.Children()) == 1 && len(e.Children()[0].Children()) > 0
	})
}
