package load

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"dredge/exec"
	"dredge/internal/fault"
	"dredge/lakefmt/column"
	"dredge/lakefmt/schema"
)

// jsonFormat reads objects one after another, as JSON Lines has them, or within arrays.
type jsonFormat struct{ Options }

// lineCounter turns offsets that a decoder has passed into lines, and refuses a value without end.
type lineCounter struct {
	io.Reader
	unseen []byte // read, from offset on
	offset int64
	line   int
}

func (c *lineCounter) Read(p []byte) (int, error) {
	if len(c.unseen) > maxRecordBytes {
		return 0, fault.Limit.New("line %d: a record is longer than %d bytes", c.line, maxRecordBytes)
	}
	n, err := c.Reader.Read(p)
	c.unseen = append(c.unseen, p[:n]...)
	return n, err
}

func (c *lineCounter) lineAt(offset int64) int {
	n := min(max(0, offset-c.offset), int64(len(c.unseen)))
	c.line, c.unseen, c.offset = c.line+bytes.Count(c.unseen[:n], []byte{'\n'}), c.unseen[n:], c.offset+n
	return c.line
}

func (j jsonFormat) objects(ctx context.Context, f File, progress *exec.Progress, visit func(object gjson.Result, line int) error) error {
	return j.withText(ctx, f, progress, func(text io.Reader) error {
		lines := &lineCounter{Reader: text, line: 1}
		decoder := jsontext.NewDecoder(lines)
		for {
			var value jsontext.Value
			var err error
			if kind := decoder.PeekKind(); kind == ']' || kind == '[' && decoder.StackDepth() == 0 {
				_, err = decoder.ReadToken()
			} else if value, err = decoder.ReadValue(); err == nil {
				line := lines.lineAt(decoder.InputOffset() - int64(len(value)))
				if value.Kind() != '{' {
					return errAt(line, "a row must be a JSON object")
				}
				err = cmp.Or(context.Cause(ctx), visit(gjson.ParseBytes(value), line))
			}
			if syntax := new(jsontext.SyntacticError); errors.As(err, &syntax) {
				return malformed(syntax, lines.lineAt(syntax.ByteOffset))
			} else if err == io.EOF { //nolint:errorlint // only a bare EOF is the end
				return nil
			} else if err != nil {
				return err
			}
		}
	})
}

func malformed(err *jsontext.SyntacticError, line int) error {
	switch {
	case strings.Contains(err.Err.Error(), "UTF-8"), strings.Contains(err.Err.Error(), `\x00`):
		return errEncoding(line)
	case errors.Is(err, io.ErrUnexpectedEOF):
		return errAt(line, "the JSON ends too early")
	}
	return errAt(line, "the JSON is malformed: %w", err.Err)
}

func (j jsonFormat) typeOf(v gjson.Result, depth int) schema.Type {
	switch {
	case v.Type == gjson.Null:
		return schema.Of(schema.Void)
	case j.asText && depth > 0 || v.Type == gjson.String || depth > schema.MaxDepth/2:
		return schema.Of(schema.String)
	case v.IsBool():
		return schema.Of(schema.Boolean)
	case v.Type == gjson.Number:
		if _, fits := column.Parse(schema.Of(schema.Long), v.Raw); fits {
			return schema.Of(schema.Long)
		} else if !strings.ContainsAny(v.Raw, ".eE") {
			return schema.Of(schema.String)
		}
		return schema.Of(schema.Double)
	}
	t := schema.StructOf()
	if v.IsArray() {
		t = schema.ArrayOf(schema.Of(schema.Void), true)
	}
	for key, child := range v.ForEach {
		if v.IsArray() {
			t.Fields[0].Type = Widen(t.Fields[0].Type, j.typeOf(child, depth+1))
		} else if t.Index(key.Str) < 0 {
			t.Fields = append(t.Fields, schema.Optional(key.Str, j.typeOf(child, depth+1)))
		}
	}
	return t
}

// maxColumns stops a file whose keys are data from making a column of each.
const maxColumns = 10_000

// Infer implements Format.
func (j jsonFormat) Infer(ctx context.Context, f File) (schema.Type, error) {
	all := schema.StructOf()
	err := j.objects(ctx, f, new(exec.Progress), func(object gjson.Result, line int) error {
		if own := j.typeOf(object, 0); !own.Equal(all) {
			if all = Widen(all, own); len(all.Paths()) > maxColumns {
				return fault.Limit.New("line %d: the file has more than %d different keys", line, maxColumns)
			}
		}
		return nil
	})
	return all, err
}

// Source implements Format. It reads the file once for its keys, so that a column which it never has takes its default.
func (j jsonFormat) Source(ctx context.Context, f File, table schema.Type) (exec.Source, []int, error) {
	s := &jsonSource{jsonFormat: j, file: f, table: table, positions: map[string]int{}}
	err := j.objects(ctx, f, new(exec.Progress), func(object gjson.Result, line int) error {
		for key := range object.ForEach {
			if _, known := s.positions[key.Str]; known {
				continue
			}
			at, err := MatchAll(table, []string{cmp.Or(strings.TrimSpace(key.Str), `""`)})
			if err != nil {
				return fault.NoColumn.New("line %d: %w", line, err)
			}
			s.positions[strings.Clone(key.Str)] = at[0]
		}
		return nil
	})
	s.present = slices.Compact(slices.Sorted(maps.Values(s.positions)))
	return s, s.present, err
}

type jsonSource struct {
	jsonFormat
	file      File
	table     schema.Type
	positions map[string]int
	present   []int
}

// Parts implements exec.Source.
func (s *jsonSource) Parts(ctx context.Context, env *exec.Env) ([]exec.Part, error) {
	if err := env.Expect(ctx, s.file.Size); err != nil {
		return nil, err
	}
	return []exec.Part{func(ctx context.Context, _ int, work func(exec.Feed) error) error {
		return work(func(sink exec.Consumer) error {
			b := newBatcher(s.table, sink)
			err := s.objects(ctx, s.file, env.Progress, func(object gjson.Result, line int) error { return s.add(b, object, line) })
			if err != nil {
				return err
			}
			if err := b.flush(); err != nil {
				return fmt.Errorf("%s: %w", s.file.Name, err)
			}
			return nil
		})
	}}, nil
}

func (s *jsonSource) add(b *batcher, object gjson.Result, line int) error {
	for key, v := range object.ForEach {
		at, known := s.positions[key.Str]
		if !known || b.columns[at].Len() > len(b.lines) {
			return errAt(line, "a row has two keys for one column, or the file is changing")
		}
		f := s.table.Fields[at]
		value, problem := s.parse(v.Raw, f.Type)
		switch {
		case v.Type == gjson.Null:
			value, problem = nil, ""
		case v.Type == gjson.String && f.Type.Kind != schema.Variant:
			value, problem = s.parse(v.Str, f.Type)
		}
		if problem != "" {
			return errAt(line, "the value for column %s %s", f.Name, problem)
		}
		b.columns[at].Append(value)
	}
	for _, at := range s.present {
		if b.columns[at].Len() == len(b.lines) {
			b.columns[at].Append(nil)
		}
	}
	return b.endRow(line)
}
