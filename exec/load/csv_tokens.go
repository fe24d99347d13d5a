package load

import (
	"bytes"
	"encoding/binary"
	"io"
	"math/bits"
	"slices"
	"sync"
	"unicode/utf8"

	"dredge/internal/fault"
	"dredge/lakefmt/column"
)

const (
	blockBytes     = 1 << 20
	maxRecordBytes = 64 << 20
)

// A syntax is how one CSV file is punctuated.
type syntax struct {
	separator, quote, escape, newline byte
	keepLeading, keepTrailing         bool // spaces
	isMySQLEscape, isEscapeUnknown    bool
	isSingleLine                      bool
}

// A field is a part of a record. Its text is valid until the next record.
type field struct {
	text   []byte
	quoted bool
}

// A tokenizer cuts a block of whole records into fields.
type tokenizer struct {
	syntax
	data []byte
	last bool // of the file's blocks
	// line is that of the next record.
	line      int
	fields    []field
	unescaped []byte
}

func (s *syntax) isSpace(c byte, isKept bool) bool {
	return c <= ' ' && c != s.separator && c != s.newline && (c == '\r' || !isKept && (c == ' ' || c == '\t'))
}

func (s *syntax) isLeadingSpace(c byte) bool  { return s.isSpace(c, s.keepLeading) }
func (s *syntax) isTrailingSpace(c byte) bool { return s.isSpace(c, s.keepTrailing) }

// closing returns the offset of the quote that ends a field, given the text after the one that opens it, or -1.
func (s syntax) closing(text []byte) (end int, hasEscapes bool) {
	for ; end < len(text); end++ {
		switch c := text[end]; {
		case c == s.quote && (end+1 == len(text) || text[end+1] != s.quote):
			return end, hasEscapes
		case c == s.quote, c == s.escape && s.escape != 0:
			end, hasEscapes = end+1, true
		}
	}
	return -1, false
}

// next reads a record into fields. It reports false at the block's end.
func (t *tokenizer) next() (bool, error) {
	data, at := t.data, 0
	if t.fields, t.unescaped = t.fields[:0], t.unescaped[:0]; len(data) == 0 {
		return false, nil
	}
	for lines := 1; ; at++ {
		for at < len(data) && t.isLeadingSpace(data[at]) {
			at++
		}
		start := at
		if at < len(data) && data[at] == t.quote && t.quote != 0 {
			length, hasEscapes := t.closing(data[at+1:])
			if length < 0 {
				return false, errAt(t.line+lines-1, "a quote is opened and never closed")
			}
			text := data[at+1 : at+1+length]
			lines, t.fields = lines+bytes.Count(text, []byte{t.newline}), append(t.fields, field{t.unescape(text, hasEscapes), true})
			for at += length + 2; at < len(data) && t.isTrailingSpace(data[at]); {
				at++
			}
			if at < len(data) && data[at] != t.separator && data[at] != t.newline {
				return false, errAt(t.line+lines-1, "text follows a closing quote; a quote within a quoted field must be doubled")
			}
		} else if t.isMySQLEscape {
			f, end, err := t.escapedField(at, t.line+lines-1)
			if err != nil {
				return false, err
			}
			t.fields, at = append(t.fields, f), end
		} else {
			at = t.fieldEnd(data, at)
			end := at
			for end > start && t.isTrailingSpace(data[end-1]) {
				end--
			}
			t.fields = append(t.fields, field{text: data[start:end]})
		}
		if at == len(data) || data[at] == t.newline {
			t.data, t.line = data[min(at+1, len(data)):], t.line+lines
			return true, nil
		}
	}
}

// fieldEnd finds the next separator or line end, eight bytes at a time.
func (t *tokenizer) fieldEnd(data []byte, at int) int {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	for ; at+8 <= len(data); at += 8 {
		word := binary.LittleEndian.Uint64(data[at:])
		a, b := word^ones*uint64(t.separator), word^ones*uint64(t.newline)
		if zeros := ((a-ones)&^a | (b-ones)&^b) & highs; zeros != 0 {
			return at + bits.TrailingZeros64(zeros)/8
		}
	}
	for at < len(data) && data[at] != t.separator && data[at] != t.newline {
		at++
	}
	return at
}

func (t *tokenizer) unescape(text []byte, hasEscapes bool) []byte {
	if !hasEscapes {
		return text
	}
	start := len(t.unescaped)
	for i := 0; i < len(text); i++ {
		if t.isMySQLEscape && text[i] == t.escape {
			t.unescapeMySQL(text[i : i+2])
			i++
			continue
		}
		if c := text[i]; c == t.quote || c == t.escape && t.escape != 0 && (text[i+1] == t.quote || text[i+1] == t.escape) {
			i++
		} else if c == t.escape && t.escape != 0 {
			t.unescaped, i = append(t.unescaped, c), i+1
		}
		t.unescaped = append(t.unescaped, text[i])
	}
	return t.unescaped[start:]
}

// blank reports whether the record has nothing in it, as a spreadsheet's empty row has not.
func (t *tokenizer) blank() bool {
	for _, f := range t.fields {
		if len(f.text) > 0 {
			return false
		}
	}
	return true
}

// wholeRecords returns the length of the records that end within some text.
func (s syntax) wholeRecords(text []byte) (length int) {
	for at := 0; ; {
		opening := bytes.IndexByte(text[at:], s.quote)
		if opening < 0 || s.quote == 0 {
			opening = len(text) - at
		}
		if last := bytes.LastIndexByte(text[at:at+opening], s.newline); last >= 0 {
			length = at + last + 1
		}
		if at += opening; at == len(text) {
			return length
		}
		// A quote opens a field only at its start.
		before := at
		for before > 0 && s.isLeadingSpace(text[before-1]) {
			before--
		}
		if at++; before == 0 || text[before-1] == s.separator || text[before-1] == s.newline {
			end, _ := s.closing(text[at:])
			if end < 0 {
				return length
			}
			at += end + 1
		}
	}
}

// blocks hands out a file's text in blocks of whole records, to any number of workers.
type blocks struct {
	syntax
	mu      sync.Mutex
	text    io.Reader
	pending []byte
	line    int
	ended   bool
}

// next fills a tokenizer, reusing a buffer. The tokenizer has no data at the file's end.
func (b *blocks) next(buf []byte) (*tokenizer, []byte, error) {
	t, buf, err := b.cut(buf)
	if err == nil && !utf8.Valid(t.data) {
		valid := len(t.data)
		for at, r := range column.Text(t.data) {
			if r == utf8.RuneError && !bytes.HasPrefix(t.data[at:], []byte("\uFFFD")) {
				valid = min(valid, at)
			}
		}
		err = errEncoding(t.line + bytes.Count(t.data[:valid], []byte{b.newline}))
	}
	return t, buf, err
}

func (b *blocks) cut(buf []byte) (*tokenizer, []byte, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	buf = append(buf[:0], b.pending...)
	length := 0
	for length == 0 && !b.ended {
		if len(buf) > maxRecordBytes {
			return nil, buf, fault.Limit.New("line %d: a record is longer than %d bytes; is a quote left open?", b.line, maxRecordBytes)
		}
		buf = slices.Grow(buf, max(blockBytes, len(buf)))
		n, err := readFull(b.text, buf[len(buf):len(buf)+max(blockBytes, len(buf))])
		if buf, b.ended = buf[:len(buf)+n], err == io.EOF; err != nil && !b.ended { //nolint:errorlint // only a bare EOF is the end
			return nil, buf, err
		}
		length = b.wholeRecords(buf)
	}
	if b.ended {
		length = len(buf)
	}
	t := &tokenizer{syntax: b.syntax, data: buf[:length], last: b.ended, line: b.line}
	b.pending, b.line = append(b.pending[:0], buf[length:]...), b.line+bytes.Count(t.data, []byte{b.newline})
	return t, buf, nil
}

// readFull is io.ReadFull, but keeps the end of the text apart from a gzip stream that is cut short.
func readFull(r io.Reader, p []byte) (n int, err error) {
	for n < len(p) && err == nil {
		var more int
		more, err = r.Read(p[n:])
		n += more
	}
	return n, err
}
