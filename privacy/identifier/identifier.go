// Package identifier gives each kind of identifier its standard form.
//
// Lakes spell one value in many ways: an address in capitals, a phone number
// with brackets, a UUID as 16 bytes, a number as "1042.0". Subjects and stored
// values both go through Standard before they are compared, so that no spelling
// hides a person. A value that has no standard form, such as "N/A", is invalid:
// it names nobody and matches nothing.
package identifier

import (
	"net/netip"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/google/uuid"
	"golang.org/x/text/unicode/norm"
)

// The kinds that have rules of their own. Any other word is a kind too.
const (
	Email = "email"
	Phone = "phone"
	IP    = "ip"
	// Token stands for a person whose data has been moved to a lookup table.
	Token = "token"
)

// A Form says how a column spells its identifiers.
type Form struct {
	Kind string
	// Region is where a phone number with no country code is, such as "PL". It may be empty.
	Region string
	// Hash, unless empty, is the algorithm whose digests the column holds in place of the values.
	Hash string
}

// Standard returns a value as it is compared, and false if it is no identifier of the kind.
// The result may share memory with the value.
func (f Form) Standard(value string) (string, bool) {
	switch {
	case f.Hash != "":
		return standardDigest(f.Hash, value)
	case IsToken(value):
		return value, true
	case f.Kind == Email:
		return StandardEmail(value)
	case f.Kind == Phone:
		return standardPhone(trim(value), f.Region)
	case f.Kind == IP:
		return StandardIP(value)
	}
	return standardOther(value)
}

// KeepsCase reports whether two values that differ only in letter case can be different identifiers.
func (f Form) KeepsCase() bool {
	return f.Hash == "" && !slices.Contains([]string{Email, Phone, IP, Token}, f.Kind)
}

// Describe says what a valid value is, for a message.
func (f Form) Describe() string {
	switch {
	case f.Hash != "":
		return "a " + f.Hash + " hash in hexadecimal, Base64 or bytes"
	case f.Kind == Email:
		return "one e-mail address"
	case f.Kind == Phone:
		return "a phone number"
	case f.Kind == IP:
		return "an IP address"
	}
	return "an identifier"
}

// trim takes off the padding of CHAR columns and fixed-width files, and the invisible characters that pasting adds.
func trim(value string) string {
	return strings.TrimFunc(value, func(r rune) bool {
		return r == 0 || unicode.IsSpace(r) || unicode.Is(unicode.Cf, r)
	})
}

// nullWords are what people and tools write in place of a missing value.
var nullWords = []string{
	"", "-", "--", "?", "n/a", "#n/a", "na", "<na>", "nan", "nil", "none", "null", "(null)", `\n`, "undefined", "unknown",
}

// IsBlank reports whether a value is empty, or a word such as "N/A" that stands for nothing.
func IsBlank(value string) bool {
	value = trim(value)
	return len(value) <= len("undefined") && slices.Contains(nullWords, strings.ToLower(value))
}

// StandardIP reads an address of either version, as text or as its 4 or 16 bytes.
func StandardIP(value string) (string, bool) {
	address, err := netip.ParseAddr(strings.Trim(trim(value), "[]"))
	if err != nil && !isText(value) {
		address, _ = netip.AddrFromSlice([]byte(value))
	}
	address = address.Unmap().WithZone("")
	return address.String(), address.IsValid() && !address.IsUnspecified()
}

const (
	uuidBytes  = 16
	uuidDigits = 32
)

// standardOther serves the kinds that users name. What a value looks like decides its form.
func standardOther(value string) (string, bool) {
	if isPlainCode(value) {
		return value, true
	}
	if len(value) == uuidBytes && !isText(value) {
		id := uuid.UUID([]byte(value))
		return id.String(), id != uuid.Nil
	}
	if !isText(value) && trim(value) != "" {
		return value, true // a binary key, in which every byte counts
	}
	value = trim(value)
	if number, ok := standardNumber(value); ok {
		return number, true
	}
	if len(value) >= uuidDigits {
		if id, err := uuid.Parse(value); err == nil {
			return id.String(), id != uuid.Nil
		}
	}
	if address, ok := StandardEmail(value); ok {
		return address, true
	}
	return norm.NFC.String(value), !IsBlank(value) && !IsDocument(value)
}

// isPlainCode is true for most stored identifiers, such as "1042" and "CUST-0017", which are standard as they are.
func isPlainCode(value string) bool {
	all := classesIn(value)
	if all&^(lower|upper|digit|dash) != 0 || len(value) >= uuidDigits {
		return false
	}
	return all&digit != 0 || len(value) > len("undefined")
}

// IsDocument reports whether a value looks like a JSON object or array.
func IsDocument(value string) bool {
	if len(value) < 2 {
		return false
	}
	first, last := value[0], value[len(value)-1]
	return first == '[' && last == ']' || first == '{' && last == '}' && strings.Contains(value, `"`)
}

// isText reports whether bytes are printable characters, apart from any padding at their end.
func isText(value string) bool {
	value = strings.TrimRight(value, "\x00")
	isControl := func(r rune) bool { return unicode.IsControl(r) && !unicode.IsSpace(r) }
	return value != "" && utf8.ValidString(value) && !strings.ContainsFunc(value, isControl)
}

// The classes of a byte.
const (
	lower = 1 << iota
	upper
	digit
	dash // or an underscore
	dot
	atSign
	other
)

var classes = func() (table [256]uint8) {
	for c := range table {
		switch {
		case c >= 'a' && c <= 'z':
			table[c] = lower
		case c >= 'A' && c <= 'Z':
			table[c] = upper
		case c >= '0' && c <= '9':
			table[c] = digit
		case c == '-' || c == '_':
			table[c] = dash
		case c == '.':
			table[c] = dot
		case c == '@':
			table[c] = atSign
		default:
			table[c] = other
		}
	}
	return table
}()

// classesIn is the union of the classes of a value's bytes.
func classesIn(value string) (all uint8) {
	for ; len(value) >= 4; value = value[4:] {
		all |= classes[value[0]] | classes[value[1]] | classes[value[2]] | classes[value[3]]
	}
	for i := range len(value) {
		all |= classes[value[i]]
	}
	return all
}

// A token is the prefix and 32 hexadecimal digits.
const (
	TokenPrefix = "tok_"
	TokenLength = len(TokenPrefix) + 32
)

// IsToken reports whether a value is spelled as a token.
func IsToken(value string) bool {
	return len(value) == TokenLength && strings.HasPrefix(value, TokenPrefix)
}
