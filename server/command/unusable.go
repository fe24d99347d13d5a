package command

import (
	"regexp"
	"slices"
	"strings"

	"dredge/exec/expr"
	"dredge/lakefmt/delta"
	"dredge/lakefmt/schema"
	"dredge/server/dialect"
	"dredge/server/translate"
)

// An unusable expression is one that a table stores, and that Dredge cannot evaluate.
type unusable struct {
	text dialect.Text
	err  error
}

// checkNoNewUnusable refuses a definition that adds such an expression to those that the table had before.
func (w *writing) checkNoNewUnusable(t *translate.Translator, before *delta.Snapshot) error {
	if len(w.unusable) == 0 {
		return nil
	}
	had := w.writing(t, before).unusable
	for _, u := range w.unusable {
		if !slices.ContainsFunc(had, func(old unusable) bool { return old.text == u.text }) {
			return u.err
		}
	}
	return nil
}

// failing stands for an unusable expression. It reads the same columns, so that an update of one of them evaluates it.
func failing(err error, of schema.Type, reads []expr.Expr) expr.Expr {
	return &expr.Call{Args: reads, Returns: of, Func: func([]any) (any, error) { return nil, err }}
}

// columnsIn returns the columns of a row that an expression may read. It may not even parse, so any whose name stands in it counts.
func columnsIn(text dialect.Text, columns schema.Type, row []expr.Expr) (read []expr.Expr) {
	unquoted := strings.NewReplacer("`", "", `"`, "")
	text = unquoted.Replace(text)
	for at, f := range columns.Fields {
		name := regexp.MustCompile(`(?i)(^|\W)` + regexp.QuoteMeta(strings.ToValidUTF8(unquoted.Replace(f.Name), "")) + `($|\W)`)
		if name.MatchString(text) {
			read = append(read, row[at])
		}
	}
	return read
}

func conditionOf(boolean expr.Expr) expr.Predicate {
	if truth, ok := boolean.(expr.Truth); ok {
		return truth.Of
	}
	return expr.Holds{Of: boolean}
}
