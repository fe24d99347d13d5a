package load

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"dredge/internal/fault"
	"dredge/lakefmt/schema"
)

const (
	// headBytes and headRecords bound the search for the header.
	headBytes   = 256 << 10
	headRecords = 50
	separators  = ",;\t|"
)

// A layout is what the top of a CSV file shows.
type layout struct {
	syntax
	names []string
	// skip is the number of the head's bytes before the first row, and line is that row's.
	skip, line int
}

// A record of the head, with where the next one starts.
type headRecord struct {
	fields     []string
	skip, line int
}

func (s syntax) headRecords(head []byte, from, line int) (records []headRecord) {
	t := tokenizer{syntax: s, data: head[from:], line: line}
	for len(records) < headRecords {
		if more, err := t.next(); !more || err != nil { // the wrong separator gives errors, and the right one reports them later
			break
		}
		if r := (headRecord{skip: len(head) - len(t.data), line: t.line}); !t.blank() {
			for _, f := range t.fields {
				r.fields = append(r.fields, string(f.text))
			}
			records = append(records, r)
		}
	}
	return records
}

func filled(fields []string) (n int) {
	for _, f := range fields {
		n += min(1, len(f))
	}
	return n
}

// header returns which record is the header, and how good a header it is.
//
// With a table, it is the one that names most of the table's columns. Without,
// it is the first that has the commonest width and is not a title: one cell
// beside empty ones.
func header(records []headRecord, table schema.Type) (at, score int) {
	if len(records) == 0 {
		return 0, 0
	}
	for i, r := range records {
		if named := len(slices.DeleteFunc(slices.Clone(r.fields), func(name string) bool { return Match(table, name) < 0 })); named > score {
			at, score = i, named
		}
	}
	if score > 0 {
		return at, score * headBytes
	}
	widths := map[int]int{}
	width := len(records[0].fields)
	for _, r := range records {
		if widths[len(r.fields)]++; widths[len(r.fields)] > widths[width] || widths[len(r.fields)] == widths[width] && len(r.fields) > width {
			width = len(r.fields)
		}
	}
	at = slices.IndexFunc(records, func(r headRecord) bool { return len(r.fields) == width })
	if titled := slices.IndexFunc(records[at:], func(r headRecord) bool { return filled(r.fields) > 1 }); titled > 0 {
		at += titled
	}
	return at, min(1, width-1) * (widths[width]*headRecords + width)
}

// newlineOf returns the byte that ends lines: a carriage return only if the first has no line feed after it.
func newlineOf(head []byte) byte {
	first := bytes.IndexAny(head, "\r\n")
	if first < 0 || first+1 == len(head) || head[first] == '\n' {
		return '\n'
	}
	if head[first+1] == '\n' || bytes.HasPrefix(head[first:], []byte("\r\r\n")) {
		return '\n'
	}
	return '\r'
}

// A head is the start of a file's text, or of what follows the lines that were skipped.
type head struct {
	bytes []byte
	// isWhole is set if nothing follows it.
	isWhole bool
}

// read replaces the head with the next part of a file.
func (h *head) read(text io.Reader) error {
	h.bytes = make([]byte, headBytes)
	n, err := readFull(text, h.bytes)
	h.bytes, h.isWhole = h.bytes[:n], err == io.EOF //nolint:errorlint // only a bare EOF is the end
	if h.isWhole {
		return nil
	}
	return err
}

// skipLines passes some lines, however long they are, and leaves a full head of what follows.
func (h *head) skipLines(text io.Reader, n int, newline byte) error {
	for n > 0 {
		_, rest, found := bytes.Cut(h.bytes, []byte{newline})
		h.bytes = rest
		switch {
		case found:
			n--
		case h.isWhole:
			return nil
		default:
			if err := h.read(text); err != nil {
				return err
			}
		}
	}
	if h.isWhole {
		return nil
	}
	return h.read(io.MultiReader(bytes.NewReader(h.bytes), text))
}

// layoutOf works out a file's syntax and column names. table is void if it is yet to be made.
// It returns the bytes that it has read and not skipped.
func (o Options) layoutOf(text io.Reader, table schema.Type) (layout, []byte, error) {
	var top head
	if err := top.read(text); err != nil {
		return layout{}, nil, err
	}
	firstLine := top.bytes
	if end := bytes.IndexAny(firstLine, "\r\n"); end >= 0 {
		firstLine = firstLine[:end]
	}
	if bytes.IndexByte(top.bytes, 0) >= 0 || !utf8.Valid(firstLine) {
		return layout{}, nil, errEncoding(1)
	}
	s := syntax{
		quote: o.quote, escape: o.escape, newline: newlineOf(top.bytes),
		keepLeading: o.keepLeading, keepTrailing: o.keepTrailing, isMySQLEscape: o.isMySQLEscape,
		isEscapeUnknown: o.isEscapeUnknown, isSingleLine: o.isSingleLine,
	}
	candidates, skipLines := separators, o.skipLines
	if len(top.bytes) > 4 && bytes.EqualFold(top.bytes[:4], []byte("sep=")) { // Excel's way of naming it
		candidates, skipLines = string(top.bytes[4:5]), skipLines+1
	}
	if o.separator != 0 {
		candidates = string(o.separator)
	}
	rest := top
	if err := rest.skipLines(text, skipLines, s.newline); err != nil {
		return layout{}, nil, err
	}
	l, unread, err := o.chooseHeader(layout{syntax: s, line: 1 + skipLines}, rest.bytes, candidates, table)
	// Those who count lines or list columns mean to pass the header, and may have missed a title above it.
	if err == nil && (o.Columns != nil || o.noHeader && o.skipLines > 0) {
		err = o.checkHeaderIsSkipped(l, top.bytes, table)
	}
	return l, unread, err
}

// checkHeaderIsSkipped refuses a file whose header would be loaded as a row.
func (o Options) checkHeaderIsSkipped(l layout, top []byte, table schema.Type) error {
	for _, r := range l.headRecords(top, 0, 1) {
		if !l.isHeader(r.fields, table) {
			continue
		}
		if r.line <= l.line {
			return o.checkHeaderOrder(r, table)
		}
		// Line numbers count Excel's "sep=" line, which is passed unasked.
		toSkip := o.skipLines + r.line - l.line
		return errAt(r.line-1, "this line names the table's columns, and would be loaded as a row; pass it with IGNORE %d LINES, or 'skipRows' = '%[1]d'", toSkip)
	}
	return nil
}

// checkHeaderOrder refuses to fill a table's columns in their order, if the header that is skipped has them in another.
func (o Options) checkHeaderOrder(header headRecord, table schema.Type) error {
	if o.Columns != nil {
		return nil
	}
	for i, name := range header.fields {
		if at := Match(table, name); at >= 0 && at != i {
			return errAt(header.line-1, "the header has column %s in another place than the table; list the columns, or do not skip the header",
				table.Fields[at].Name)
		}
	}
	return nil
}

// isHeader reports whether most of the fields that would be loaded are names of the table's columns.
func (l layout) isHeader(fields []string, table schema.Type) bool {
	loaded, named := 0, 0
	for i, name := range l.names {
		if name == "" {
			continue
		}
		loaded++
		if i < len(fields) && Match(table, fields[i]) >= 0 {
			named++
		}
	}
	return 2*named > loaded
}

func (o Options) chooseHeader(l layout, head []byte, candidates string, table schema.Type) (layout, []byte, error) {
	best, chosen, above := -1, headRecord{}, headRecord{}
	for _, separator := range []byte(candidates) {
		s := l.syntax
		s.separator = separator
		records := s.headRecords(head, l.skip, l.line)
		if at, score := header(records, table); score > best && len(records) > 0 {
			best, l.separator, chosen = score, separator, records[at]
			above = records[max(0, at-1)]
		}
	}
	isNumber := func(field string) bool { _, err := strconv.ParseFloat(field, 64); return err == nil }
	switch l.separator = cmp.Or(l.separator, candidates[0]); {
	case o.Columns != nil:
		l.names = o.Columns
	case o.noHeader && table.Kind == schema.Struct:
		l.names = table.Names()
	case o.noHeader:
		for i := range chosen.fields {
			l.names = append(l.names, fmt.Sprint("_c", i))
		}
	case best >= 0 && best < headBytes && table.Kind == schema.Struct:
		return l, nil, fault.NoColumn.New("no line near the top names a column of the table (%s); if the file has no header, say so with 'header' = 'false' or a list of columns",
			strings.Join(table.Names(), ", "))
	case best < headBytes && above.line < chosen.line && filled(above.fields) > 1 && slices.ContainsFunc(chosen.fields, isNumber):
		// A title has one cell, and a header has no numbers.
		return l, nil, errAt(chosen.line-1, "this line has %d fields and the one above it has %d, so either could be the header; "+
			"mend the file, or pass a title with 'skipRows'", len(chosen.fields), len(above.fields))
	case best >= 0:
		l.names, l.skip, l.line = chosen.fields, chosen.skip, chosen.line
	}
	return l, head, nil
}
