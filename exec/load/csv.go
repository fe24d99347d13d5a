package load

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"slices"
	"strconv"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"

	"dredge/exec"
	"dredge/exec/expr"
	"dredge/internal/parallel"
	"dredge/lakefmt/column"
	"dredge/lakefmt/schema"
)

type csvFormat struct{ Options }

// A file smaller than this is read by one worker, and so keeps its rows in order.
const parallelBytes = 16 << 20

// records calls each of some workers with a function that visits records until the file has no more.
func (c csvFormat) records(ctx context.Context, f File, table schema.Type, progress *exec.Progress, workers int,
	work func(l layout, each func(visit func(fields []field, line int) error) error) error,
) error {
	return c.withText(ctx, f, progress, func(text io.Reader) error {
		l, head, err := c.layoutOf(text, table)
		if err != nil {
			return err
		}
		source := &blocks{syntax: l.syntax, text: io.MultiReader(bytes.NewReader(head[l.skip:]), text), line: l.line}
		if f.Size < parallelBytes {
			workers = 1
		}
		return parallel.Each(ctx, workers, workers, func(ctx context.Context, _ int) error {
			return work(l, func(visit func([]field, int) error) error { return source.each(ctx, l.names, visit) })
		})
	})
}

func (b *blocks) each(ctx context.Context, names []string, visit func(fields []field, line int) error) error {
	for buf := []byte(nil); ; {
		t, reused, err := b.next(buf)
		if buf, err = reused, cmp.Or(err, context.Cause(ctx)); err != nil || len(t.data) == 0 {
			return err
		}
		mayHaveEscapes := t.isEscapeUnknown && bytes.IndexByte(t.data, '\\') >= 0
		for line := t.line; len(t.data) > 0; line = t.line {
			rest := t.data
			if _, err := t.next(); err != nil {
				return err
			}
			if mayHaveEscapes && t.hasMySQLEscape(rest[:len(rest)-len(t.data)]) {
				return errAt(line, `a backslash here may be an escape; add FIELDS ESCAPED BY '\\' if MySQL wrote the file, or ESCAPED BY '' to keep backslashes`)
			}
			if t.isSingleLine && t.line > line+1 {
				return errAt(line, "a quoted field spans lines, and multiLine is false")
			}
			if t.blank() {
				continue
			}
			if len(t.fields) != len(names) && !t.fit(names) {
				return errAt(line, "the row has %d fields, and the header has %d", len(t.fields), len(names))
			}
			if t.last && t.looksLikeTotals() {
				return errAt(line, "the last row looks like a spreadsheet's totals; remove it or, if it is data, quote its first field")
			}
			if err := visit(t.fields, line); err != nil {
				return err
			}
		}
	}
}

func (t *tokenizer) looksLikeTotals() bool {
	return !t.fields[0].quoted && bytes.EqualFold(t.fields[0].text, []byte("total")) && len(bytes.TrimSpace(t.data)) == 0 &&
		slices.ContainsFunc(t.fields, func(f field) bool { return len(f.text) == 0 })
}

// fit adds or removes the empty fields that spreadsheets leave at the end of a line.
func (t *tokenizer) fit(names []string) bool {
	for len(t.fields) > len(names) && len(t.fields[len(t.fields)-1].text) == 0 {
		t.fields = t.fields[:len(t.fields)-1]
	}
	for len(t.fields) < len(names) && names[len(t.fields)] == "" {
		t.fields = append(t.fields, field{})
	}
	return len(t.fields) == len(names)
}

func (o *Options) isNull(f field) bool {
	return !f.quoted && (len(f.text) == 0 || string(f.text) == o.null || o.isWordNull && string(f.text) == "NULL")
}

// Infer reads the whole file: a late 00123 must still keep its column text.
func (c csvFormat) Infer(ctx context.Context, f File) (schema.Type, error) {
	var mu sync.Mutex
	all := schema.StructOf()
	err := c.records(ctx, f, schema.Type{}, new(exec.Progress), parallel.Cores(), func(l layout, each func(func([]field, int) error) error) error {
		o, types := c.Options, make([]schema.Type, len(l.names))
		o.separator = l.separator
		err := each(func(fields []field, _ int) error {
			for i, value := range fields {
				if types[i].Kind != schema.String && len(value.text) > 0 && !c.isNull(value) && !c.asText {
					if kind := o.kindOf(value.text); kind != types[i].Kind {
						types[i] = Widen(types[i], schema.Of(kind))
					}
				}
			}
			return nil
		})
		own := schema.StructOf()
		for i, name := range l.names {
			if name != "" {
				own.Fields = append(own.Fields, schema.Optional(name, types[i]))
			}
		}
		mu.Lock()
		defer mu.Unlock()
		all = Widen(all, own)
		return err
	})
	return all, err
}

// Source implements Format.
func (c csvFormat) Source(ctx context.Context, f File, table schema.Type) (exec.Source, []int, error) {
	s := &csvSource{csvFormat: c, file: f, table: table}
	err := c.withText(ctx, f, new(exec.Progress), func(text io.Reader) error {
		l, _, err := c.layoutOf(text, table)
		if s.separator = l.separator; err == nil {
			s.positions, err = MatchAll(table, l.names)
		}
		return err
	})
	return s, slices.DeleteFunc(slices.Clone(s.positions), func(at int) bool { return at < 0 }), err
}

type csvSource struct {
	csvFormat
	file      File
	table     schema.Type
	positions []int
}

// Parts implements exec.Source.
func (s *csvSource) Parts(ctx context.Context, env *exec.Env) ([]exec.Part, error) {
	if err := env.Expect(ctx, s.file.Size); err != nil {
		return nil, err
	}
	return []exec.Part{func(ctx context.Context, workers int, work func(exec.Feed) error) error {
		return s.records(ctx, s.file, s.table, env.Progress, workers, func(_ layout, each func(func([]field, int) error) error) error {
			return work(func(sink exec.Consumer) error {
				b := newBatcher(s.table, sink)
				if err := each(func(fields []field, line int) error { return s.add(b, fields, line) }); err != nil {
					return err
				}
				return b.flush()
			})
		})
	}}, nil
}

func (s *csvSource) add(b *batcher, fields []field, line int) error {
	for i, at := range s.positions {
		f := fields[i]
		if at < 0 {
			if len(f.text) > 0 && s.Columns == nil {
				return errAt(line, "field %d has a value, and no name in the header", i+1)
			}
			continue
		}
		into, t := b.columns[at], &s.table.Fields[at].Type
		if s.isNull(f) {
			into.Append(nil)
			continue
		}
		if t.Kind.IsBytes() {
			into.AppendText(f.text)
			continue
		}
		if n, ok := wholeNumber(f.text); ok && (t.Kind == schema.Long || t.Kind == schema.Integer && n == int64(int32(n))) {
			into.AppendInt(n)
			continue
		}
		value, problem := s.parse(column.Text(f.text), *t)
		if problem != "" {
			return errAt(line, "the value for column %s %s", s.table.Fields[at].Name, problem)
		}
		into.Append(value)
	}
	return b.endRow(line)
}

// A batcher gathers a file's rows into batches, and knows each row's line.
type batcher struct {
	columns []*column.Builder
	lines   []int
	sink    exec.Consumer
	memo    expr.Memo
}

func newBatcher(table schema.Type, sink exec.Consumer) *batcher {
	b := &batcher{sink: sink, memo: expr.Memo{}}
	for _, f := range table.Fields {
		b.columns = append(b.columns, column.NewBuilder(column.ArrowType(f.Type)))
	}
	return b
}

// batchBytes ends a batch of very long rows early.
const batchBytes = 64 << 20

func (b *batcher) endRow(line int) error {
	if b.lines = append(b.lines, line); len(b.lines) < column.BatchRows &&
		(len(b.lines)%16 != 0 || !slices.ContainsFunc(b.columns, func(c *column.Builder) bool { return c.Size() > batchBytes })) {
		return nil
	}
	return b.flush()
}

func (b *batcher) flush() error {
	if len(b.lines) == 0 {
		return nil
	}
	batch := expr.NewBatch(len(b.lines), b.memo, func(slot expr.Slot) (arrow.Array, error) { return b.columns[slot-1].Array(), nil })
	err := Blame(b.sink, batch, batch.All(), func(row int32) string { return "line " + strconv.Itoa(b.lines[row]) })
	for _, c := range b.columns {
		c.Reset()
	}
	b.lines = b.lines[:0]
	return err
}
