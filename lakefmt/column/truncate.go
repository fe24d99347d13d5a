package column

import "unicode/utf8"

// TruncateDown returns a lower bound of text that has at most limit bytes.
func TruncateDown(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	for limit > 0 && !utf8.RuneStart(text[limit]) {
		limit--
	}
	return text[:limit]
}

// TruncateUp returns an upper bound of text that has about limit bytes, or
// text itself if no shorter string is above it.
func TruncateUp(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	for prefix := TruncateDown(text, limit); prefix != ""; {
		last, size := utf8.DecodeLastRuneInString(prefix)
		prefix = prefix[:len(prefix)-size]
		if last != utf8.RuneError && utf8.ValidRune(last+1) {
			return prefix + string(last+1)
		}
	}
	return text
}
