package search

import (
	"context"
	"errors"
	"io"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"dredge/exec"
	"dredge/exec/expr"
	"dredge/exec/load"
	"dredge/lakefmt/column"
	"dredge/lakefmt/schema"
)

// A number or a short id means nothing in text. In a loose file it is sought
// in the fields that are named like the lake's identifier columns.

var textFormats = map[string]string{".csv": "CSV", ".tsv": "CSV", ".json": "JSON", ".jsonl": "JSON", ".ndjson": "JSON"}

// inNamedColumns reads a file as COPY INTO would. One that does not load has no columns, and was searched as text.
func (s *searcher) inNamedColumns(ctx context.Context, name string, r *io.SectionReader) (holds bool) {
	for path.Ext(name) != "" && textFormats[strings.ToLower(path.Ext(name))] == "" {
		name = strings.TrimSuffix(name, path.Ext(name))
	}
	options, _ := load.ParseOptions(nil, time.UTC) // there are none to be wrong
	format, err := load.NewFormat(textFormats[strings.ToLower(path.Ext(name))], options)
	if err != nil || !s.Matcher.HasIndistinct() {
		return false
	}
	file := load.File{Name: name, Size: r.Size(), Open: func(context.Context) (io.ReaderAt, func() error, error) { return r, func() error { return nil }, nil }}
	inferred, err := format.Infer(ctx, file)
	if err != nil {
		return false
	}
	columns := load.Settle(inferred)
	source, positions, err := format.Source(ctx, file, columns)
	if err != nil {
		return false
	}
	positions = slices.DeleteFunc(positions, func(at int) bool { return !s.hasNamedField(columns.Fields[at]) })
	found := exec.Plan{Source: source}.Each(ctx, s.Env, func(feed exec.Feed) error {
		return feed(func(b *expr.Batch, rows expr.Rows) error {
			for _, at := range positions {
				values, err := b.Column(expr.Slot(at + 1))
				if err != nil {
					return err
				}
				if slices.ContainsFunc(rows, func(row int32) bool { return s.inField(columns.Fields[at], column.Value(values, int(row))) }) {
					return errFound
				}
			}
			return nil
		})
	})
	return errors.Is(found, errFound)
}

var errFound = errors.New("found")

func (s *searcher) hasNamedField(f schema.Field) bool {
	_, known := s.kindsByName[strings.ToLower(f.Name)]
	return known || slices.ContainsFunc(f.Type.Fields, s.hasNamedField)
}

func (s *searcher) inField(f schema.Field, value any) bool {
	items, isNested := value.([]any)
	for i, item := range items {
		if s.inField(f.Type.Fields[i%len(f.Type.Fields)], item) {
			return true
		}
	}
	kind, known := s.kindsByName[strings.ToLower(f.Name)]
	return known && value != nil && !isNested && s.Matcher.Is(kind, column.Format(f.Type, value), f.Type.Kind.IsNumber())
}

// inValue searches a decoded Avro value, given the name of its field.
func (s *searcher) inValue(name string, value any) bool {
	kind, known := s.kindsByName[strings.ToLower(name)]
	switch v := value.(type) {
	case map[string]any:
		for field, item := range v {
			// A union's one key is the name of a type.
			if s.inValue(field, item) || len(v) == 1 && known && s.inValue(name, item) {
				return true
			}
		}
	case []any:
		return slices.ContainsFunc(v, func(item any) bool { return s.inValue(name, item) })
	case []byte:
		return s.inValue(name, string(v))
	case string:
		return s.Matcher.InText([]byte(v)) || known && s.Matcher.Is(kind, v, false)
	case int:
		return s.inValue(name, int64(v))
	case int64:
		return known && s.Matcher.Is(kind, strconv.FormatInt(v, 10), true)
	}
	return false
}
