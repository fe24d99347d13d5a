package load

import "bytes"

// MySQL's ESCAPED BY differs from Spark's option 'escape': it holds outside
// quotes too, and some letters after it stand for control characters.

var mySQLEscapes = map[byte]byte{'0': 0, 'b': '\b', 'n': '\n', 'r': '\r', 't': '\t', 'Z': 0x1a}

// hasMySQLEscape reports whether a record has a backslash before something that MySQL escapes when it writes.
func (s *syntax) hasMySQLEscape(record []byte) bool {
	escaped := []byte{'\\', '0', 'n', 't', '\r', '\n', '"', s.quote, s.separator}
	for {
		_, record, _ = bytes.Cut(record, []byte{'\\'})
		if len(record) == 0 {
			return false
		}
		if bytes.IndexByte(escaped, record[0]) >= 0 {
			return true
		}
	}
}

// escapedField reads an unquoted field in which separators may be escaped, and returns where it ends.
func (t *tokenizer) escapedField(start, line int) (field, int, error) {
	end := start
	for end < len(t.data) && t.data[end] != t.separator && t.data[end] != t.newline {
		if t.data[end] == t.escape {
			end++
			// Blocks are cut at every line end outside quotes, so one cannot be part of a field.
			if end == len(t.data) || t.data[end] == '\n' || t.data[end] == '\r' {
				return field{}, 0, errAt(line, "the line ends in the escape character; a field that spans lines must be in quotes")
			}
		}
		end++
	}
	trimmed := end
	for trimmed > start && t.isTrailingSpace(t.data[trimmed-1]) && (trimmed-1 == start || t.data[trimmed-2] != t.escape) {
		trimmed--
	}
	text := t.data[start:trimmed]
	if bytes.IndexByte(text, t.escape) < 0 || len(text) == 2 && text[1] == 'N' { // that is NULL
		return field{text: text}, end, nil
	}
	// The field counts as quoted, so that an escaped escape before an N is not NULL.
	return field{text: t.unescapeMySQL(text), quoted: true}, end, nil
}

// unescapeMySQL decodes escapes. The text does not end within one.
func (t *tokenizer) unescapeMySQL(text []byte) []byte {
	start := len(t.unescaped)
	for i := 0; i < len(text); i++ {
		c := text[i]
		if c == t.escape {
			i++
			c = text[i]
			if control, isControl := mySQLEscapes[c]; isControl {
				c = control
			}
		}
		t.unescaped = append(t.unescaped, c)
	}
	return t.unescaped[start:]
}
