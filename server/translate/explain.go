package translate

import (
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"github.com/dolthub/go-mysql-server/sql"

	"dredge/exec"
)

// A Note describes an operator for EXPLAIN. Notes are made only when asked for.
type Note struct {
	text   string
	inputs []*Note
	rows   float64
	// scan and tap are set for EXPLAIN ANALYZE.
	scan *exec.Scan
	tap  *exec.Tap
}

// An Explanation says what EXPLAIN wants.
type Explanation uint8

// The kinds.
const (
	NoExplanation Explanation = iota
	PlanOnly
	Analyzed
)

func spell(exprs []sql.Expression) string {
	texts := make([]string, len(exprs))
	for i, e := range exprs {
		texts[i] = oneLine(e)
	}
	return strings.Join(texts, ", ")
}

// oneLine leaves out the plans of subqueries, which have notes of their own.
func oneLine(e sql.Expression) string {
	text, _, hasPlan := strings.Cut(e.String(), "\n")
	if hasPlan {
		return text + " ..."
	}
	return text
}

// describe starts the note of an operator. It must come before the operator takes the relation's plan for its input.
func (t *Translator) describe(r *Relation, title string, details ...sql.Expression) {
	if t.explanation == NoExplanation {
		return
	}
	note := &Note{text: strings.TrimSpace(title + " " + spell(details))}
	if r.note != nil {
		note.inputs = []*Note{t.finish(r)}
	} else if note.scan = r.Scan(); note.scan != nil {
		note.scan.FilesRead = new(atomic.Int64)
	}
	r.note = note
}

func (t *Translator) describeExternal(r *Relation, n sql.Node) {
	if t.describe(r, "go-mysql-server runs:"); r.note != nil {
		for line := range strings.Lines(n.String()) {
			r.note.inputs = append(r.note.inputs, &Note{text: strings.TrimRight(line, "\n")})
		}
	}
}

func (*Translator) annotate(r *Relation, word string, details ...sql.Expression) {
	if r.note != nil && len(details) > 0 {
		r.note.text += " " + word + " " + spell(details)
	}
}

func (*Translator) addInput(r *Relation, input *Note) {
	if r.note != nil {
		r.note.inputs = append(r.note.inputs, input)
	}
}

// finish ends the note of a relation's last operator, and has its rows counted if they are asked for.
func (t *Translator) finish(r *Relation) *Note {
	if r.note != nil {
		if r.note.rows = r.rows; t.explanation == Analyzed {
			r.note.tap = new(exec.Tap)
			r.Plan.Steps = append(r.Plan.Steps, r.note.tap)
		}
	}
	return r.note
}

func (n *Note) lines(lines []string, indent string, started time.Time) []string {
	line := indent + n.text
	switch {
	case n.tap != nil:
		line += fmt.Sprintf("  (rows=%d", n.tap.Rows.Load())
		if last := n.tap.LastMicro.Load(); last > 0 {
			line += fmt.Sprintf(" last_row_ms=%.1f", float64(last-started.UnixMicro())/1000)
		}
		if n.scan != nil {
			read := n.scan.FilesRead.Load()
			line += fmt.Sprintf(" files_read=%d files_skipped=%d", read, int64(len(n.scan.Files))-read)
		}
		line += ")"
	case n.rows > 0:
		line += fmt.Sprintf("  (estimated_rows=%.0f)", n.rows)
	}
	lines = append(lines, line)
	for _, input := range n.inputs {
		lines = input.lines(lines, indent+"  ", started)
	}
	return lines
}
