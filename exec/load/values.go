package load

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"dredge/lakefmt/column"
	"dredge/lakefmt/schema"
)

// wholeNumber reads up to 18 digits, with no plus sign and no leading zero.
func wholeNumber(text []byte) (n int64, ok bool) {
	negative := len(text) > 1 && text[0] == '-'
	if negative {
		text = text[1:]
	}
	if len(text) == 0 || len(text) > 18 || text[0] == '0' && (len(text) > 1 || negative) {
		return 0, false
	}
	for _, c := range text {
		if c-'0' > 9 {
			return 0, false
		}
		n = 10*n + int64(c-'0')
	}
	if negative {
		n = -n
	}
	return n, true
}

// parse reads a field as a type. If it cannot, it says why.
func (o Options) parse(text string, t schema.Type) (value any, problem string) {
	if t.Kind.IsBytes() {
		return text, ""
	}
	var ok bool
	switch text = strings.TrimSpace(text); {
	case text == "" || strings.EqualFold(text, "null"):
		return nil, ""
	case t.Kind.IsNested():
		value, ok = column.ParseJSON(t, text)
	case t.Kind.IsTime():
		return o.parseTime(text, t)
	case t.Kind == schema.Boolean:
		value, ok = booleans[strings.ToLower(text)]
	default:
		return o.parseNumber(text, t)
	}
	return value, unless(ok, "is not a valid "+t.String())
}

var booleans = map[string]any{"true": true, "t": true, "yes": true, "y": true, "1": true, "false": false, "f": false, "no": false, "n": false, "0": false}

var (
	groupedByCommas = regexp.MustCompile(`^[-+]?[1-9]\d{0,2}((,\d{3}){2,}(\.\d+)?|,\d{3}\.\d+)$`)
	groupedByPoints = regexp.MustCompile(`^[-+]?[1-9]\d{0,2}((\.\d{3}){2,}(,\d+)?|\.\d{3},\d+)$`)
	oneComma        = regexp.MustCompile(`^[-+]?\d+,\d+$`)
	eitherWay       = regexp.MustCompile(`^[-+]?[1-9]\d{0,2}[,.]\d{3}$`)
	digitSpacing    = strings.NewReplacer("\u00a0", "", "\u202f", "", "\u2212", "-")
)

// plainNumber undoes digit grouping and a decimal comma, and reports false where the two cannot be told apart.
func (o Options) plainNumber(text string) (string, bool) {
	switch text = digitSpacing.Replace(text); {
	case eitherWay.MatchString(text) && o.decimalMark != "":
		if !strings.Contains(text, o.decimalMark) {
			return text[:len(text)-4] + text[len(text)-3:], true
		}
		return strings.Replace(text, ",", ".", 1), true
	case eitherWay.MatchString(text):
		// Spreadsheets separate by semicolons where they group by points.
		return text, o.separator != ';' && strings.Contains(text, ".")
	case groupedByCommas.MatchString(text):
		return strings.ReplaceAll(text, ",", ""), true
	case groupedByPoints.MatchString(text), oneComma.MatchString(text):
		return strings.ReplaceAll(strings.ReplaceAll(text, ".", ""), ",", "."), true
	}
	return text, true
}

func (o Options) parseNumber(text string, t schema.Type) (any, string) {
	mayGroup := (o.separator == ';' || o.decimalMark == ",") && len(text) > 4 && text[len(text)-4] == '.'
	if value, ok := column.Parse(t, text); ok && !mayGroup {
		return value, ""
	}
	text, certain := o.plainNumber(text)
	if !certain {
		return nil, "has a mark that could be a decimal mark or could group thousands; say which, as in FORMAT_OPTIONS ('decimalMark' = ',')"
	}
	value, ok := column.Parse(t, text)
	// A spreadsheet's 1.23457E+11 has lost digits, but its 12.0 has not.
	if exact, isNumber := column.ParseExact(text); !ok && isNumber && exact.IsInt() && t.Kind.IsInteger() && !strings.ContainsAny(text, "eE") {
		value, ok = column.FromExact(exact, t)
	}
	return value, unless(ok, "is not a valid "+t.String())
}

var (
	// numericDate is a day and a month, in either order, before a year.
	numericDate  = regexp.MustCompile(`^(\d\d?)([-/.])(\d\d?)[-/.](\d{4}|\d\d)\b,?(.*)$`)
	dateLayouts  = []string{"2006/1/2", "2006.1.2", "2006-1-2", "20060102", "2 Jan 2006", "2-Jan-2006", "2 January 2006", "Jan 2, 2006", "January 2, 2006", "Jan 2 2006"}
	clockLayouts = []string{"", " 15:4:5", " 15:4", " 3:4:5 PM", " 3:4 PM", " 15:4:5 UTC", " 15:4:5 Z07:00", " 15:4:5 -0700"}
)

func (o Options) parseTime(text string, t schema.Type) (any, string) {
	zone := o.Zone
	if t.Kind != schema.Timestamp {
		zone = time.UTC
	}
	at, problem := o.readTime(text, zone)
	if problem != "" || t.Kind != schema.Date {
		return at.UnixMicro(), problem
	}
	year, month, day := at.Date()
	return column.FloorDiv(time.Date(year, month, day, 0, 0, 0, 0, time.UTC).UnixMicro(), column.MicrosPerDay), ""
}

const notTime = "is not a date or a time that Dredge knows; give its form, as in FORMAT_OPTIONS ('dateFormat' = 'dd/MM/yyyy')"

func (o Options) readTime(text string, zone *time.Location) (_ time.Time, problem string) {
	for _, layout := range o.layouts {
		if at, err := time.ParseInLocation(layout, text, zone); err == nil {
			return at, ""
		}
	}
	if at, ok := column.ParseTime(text, zone); ok {
		return at, ""
	}
	if parts := numericDate.FindStringSubmatch(text); parts != nil && o.layouts == nil {
		day, _ := strconv.Atoi(parts[1])
		month, _ := strconv.Atoi(parts[3])
		switch {
		case len(parts[4]) == 2:
			return time.Time{}, "has a year of two digits; give its form, as in FORMAT_OPTIONS ('dateFormat' = 'dd/MM/yy')"
		case month > 12:
			day, month = month, day
		case day <= 12 && day != month && parts[2] != ".": // nobody puts the month first between points
			return time.Time{}, "could have its day or its month first; say which, as in FORMAT_OPTIONS ('dateFormat' = 'dd/MM/yyyy')"
		}
		text = fmt.Sprintf("%s-%d-%d%s", parts[4], month, day, parts[5])
	}
	for _, date := range dateLayouts {
		for _, clock := range clockLayouts {
			if at, err := time.ParseInLocation(date+clock, text, zone); err == nil {
				return at, ""
			}
		}
	}
	return time.Time{}, notTime
}

// A double holds any decimal number of this many digits.
const doubleDigits = 15

var plainFraction = regexp.MustCompile(`^-?(0|[1-9]\d*)\.\d+([eE][-+]\d{1,2})?$`)

// kindOf is the narrowest kind that holds a field and loses nothing of it, so 00123 and +4755501 are strings.
func (o Options) kindOf(text []byte) schema.Kind {
	if _, ok := wholeNumber(text); ok {
		return schema.Long
	}
	field := column.Text(text)
	switch plain, certain := o.plainNumber(field); {
	case strings.EqualFold(field, "true") || strings.EqualFold(field, "false"):
		return schema.Boolean
	case certain && len(plain) <= doubleDigits+1 && plainFraction.MatchString(plain) && (o.separator != ',' || strings.Contains(field, ".")):
		return schema.Double
	case strings.Trim(field, "0123456789") == "" || len(field) < len("1/1/2006"):
		return schema.String
	}
	switch _, problem := o.readTime(field, time.UTC); {
	case problem == notTime || strings.Contains(problem, "two digits"):
		return schema.String
	case strings.Contains(field, ":"):
		return schema.Timestamp
	default:
		return schema.Date
	}
}

// Widen returns the type that holds the values of two inferred ones.
func Widen(a, b schema.Type) schema.Type {
	if a.Kind > b.Kind {
		a, b = b, a
	}
	switch {
	case a.Kind == schema.Void, a.Kind == schema.Long && b.Kind == schema.Double, a.Kind == schema.Date && b.Kind == schema.Timestamp:
		return b
	case a.Kind != b.Kind:
		return schema.Of(schema.String)
	}
	a.Fields = slices.Clone(a.Fields)
	for _, f := range b.Fields {
		if at := a.Index(f.Name); at >= 0 {
			a.Fields[at].Type = Widen(a.Fields[at].Type, f.Type)
		} else {
			a.Fields = append(a.Fields, f)
		}
	}
	return a
}

// Settle makes strings of the inferred types that no value has decided.
func Settle(t schema.Type) schema.Type {
	if t.Kind == schema.Void || t.Kind == schema.Struct && len(t.Fields) == 0 {
		return schema.Of(schema.String)
	}
	t.Fields = slices.Clone(t.Fields)
	for i, f := range t.Fields {
		t.Fields[i].Type = Settle(f.Type)
	}
	return t
}
