package translate

import (
	"bytes"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/expression/function"
	"github.com/dolthub/go-mysql-server/sql/types"

	"dredge/exec/expr"
	"dredge/internal/fault"
	"dredge/lakefmt/column"
	"dredge/lakefmt/schema"
	"dredge/server/tables"
	"dredge/server/value"
)

// A CHAR column is read with spaces up to its length. As in Spark, spaces at the
// end do not count when it is compared with a constant or with another CHAR column.

func isChar(e expr.Expr) bool {
	c, isColumn := e.(expr.Column)
	return isColumn && c.Of.Length.Padding() > 0
}

// isStoredChar reports whether a CHAR comes straight from a file, and so is sure to be padded.
func (t *Translator) isStoredChar(e expr.Expr) bool {
	if !isChar(e) || t.apart {
		return false
	}
	info := t.slots[e.(expr.Column).Slot]
	return info.scan != nil && (info.scan.Masks == nil || info.scan.Masks.Of(info.path) == nil)
}

// alignPadding gives both sides of a comparison with a CHAR the same spaces at the end.
func (t *Translator) alignPadding(l, r expr.Expr) (_, _ expr.Expr) {
	if !isChar(l) && isChar(r) {
		r, l = t.alignPadding(r, l)
		return l, r
	}
	constant, _ := r.(expr.Constant)
	text, isText := constant.Value.(string)
	switch {
	case !isChar(l):
	case isChar(r):
		return trimmed(l), trimmed(r)
	case isText && constant.Of.Kind == schema.String:
		constant.Value = strings.TrimRight(text, " ")
		if !t.isStoredChar(l) {
			return trimmed(l), constant
		}
		// The column stays as it is, so that its statistics apply.
		constant.Value = column.PadValue(l.Type(), constant.Value)
		return l, constant
	}
	return l, r
}

func trimmed(e expr.Expr) expr.Expr {
	return expr.MapText(e, func(dst, text []byte) []byte { return append(dst, bytes.TrimRight(text, " ")...) })
}

// trimOperands is alignPadding for a comparison that GMS will make. It reports whether it changed them.
func trimOperands(ctx *sql.Context, operands []sql.Expression) bool {
	isCharColumn := func(e sql.Expression) bool {
		_, isColumn := e.(*expression.GetField)
		return isColumn && value.IsPadded(e.Type(ctx))
	}
	isOther := func(e sql.Expression) bool {
		of := e.Type(ctx)
		return !isCharColumn(e) && !(isConstant(e) && (types.IsTextOnly(of) || of == types.Null))
	}
	if !slices.ContainsFunc(operands, isCharColumn) || slices.ContainsFunc(operands, isOther) {
		return false
	}
	for i, operand := range operands {
		// GMS's own RTRIM would give the result the column's length, and hold the other side to it.
		operands[i] = &tables.Function{Name: "rtrim", Args: []sql.Expression{operand}, Returns: types.LongText, Run: trimRight}
	}
	return true
}

func trimRight(ctx *sql.Context, args []any) (any, error) {
	if args[0] == nil {
		return nil, nil
	}
	return strings.TrimRight(value.Text(ctx, args[0]), " "), nil
}

// trimCase is trimOperands for CASE column WHEN constant.
func trimCase(ctx *sql.Context, e *expression.Case) sql.Expression {
	operands := []sql.Expression{e.Expr}
	for _, branch := range e.Branches {
		operands = append(operands, branch.Cond)
	}
	if !trimOperands(ctx, operands) {
		return e
	}
	branches := slices.Clone(e.Branches)
	for i := range branches {
		branches[i].Cond = operands[i+1]
	}
	return expression.NewCase(operands[0], branches, e.Else)
}

// checkComparable keeps a statement that changes data from choosing its rows by the bytes
// of a collated column. Spark would choose others, by the collation.
func (t *Translator) checkComparable(operands ...expr.Expr) error {
	for _, e := range operands {
		if c, isColumn := e.(expr.Column); t.strict && isColumn && c.Of.Collation != "" {
			return fault.Invalid.New("a statement that changes data cannot compare a column whose collation is %s, "+
				"since Dredge compares bytes; compare lower(column), or CAST(column AS BINARY)", c.Of.Collation)
		}
	}
	return nil
}

// checkCollations is checkComparable for each column within a condition. Functions pass a collation on to
// their results, so only those that show that the user knows of it are let through.
func (t *Translator) checkCollations(e sql.Expression) error {
	switch e := t.withoutAlias(e).(type) {
	case *expression.GetField:
		return t.checkComparable(t.columns[e.Id()].expr)
	case *expression.IsNull, *function.Lower, *function.Upper, *expression.Binary:
		return nil
	case *expression.Convert:
		if types.IsBinaryType(e.Type(t.ctx)) {
			return nil
		}
	}
	for _, child := range t.withoutAlias(e).Children() {
		if err := t.checkCollations(child); err != nil {
			return err
		}
	}
	return nil
}
