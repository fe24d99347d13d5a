package load

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/transform"

	"dredge/internal/fault"
)

// Options say how to read files. The zero value of each means to work it out, or the usual.
type Options struct {
	// Zone is that of times which have none.
	Zone *time.Location
	// Columns names the fields of a CSV file that has no header. An empty name skips one.
	Columns []string
	// Force loads a file even if it was loaded before.
	Force bool

	given                     []string // the options' names
	separator, escape         byte
	quote                     byte
	noHeader, asText          bool
	keepLeading, keepTrailing bool // spaces
	isMySQLEscape             bool
	isEscapeUnknown           bool // see ForLoadData
	isWordNull, isSingleLine  bool
	skipLines                 int
	null, decimalMark         string
	layouts                   []string
	encoding                  encoding.Encoding
}

// timePatterns turns the letters of Spark's date patterns into Go's.
var timePatterns = strings.NewReplacer(
	"yyyy", "2006", "yy", "06", "MMMM", "January", "MMM", "Jan", "MM", "1", "M", "1", "dd", "2", "d", "2", "HH", "15", "H", "15", "hh", "3", "h", "3",
	"mm", "4", "ss", "5", ".SSSSSS", "", ".SSS", "", "XXX", "Z07:00", "a", "PM", "'", "")

// ParseOptions reads FORMAT_OPTIONS and COPY_OPTIONS, whose names are in lower case.
func ParseOptions(given map[string]string, zone *time.Location) (Options, error) {
	o := Options{Zone: zone, quote: '"', given: slices.Sorted(maps.Keys(given))}
	for _, name := range o.given {
		if want := o.set(name, given[name]); want != "" {
			return o, fault.Invalid.New("the option %s %s", name, want)
		}
	}
	for _, names := range synonyms {
		_, hasFirst := given[names[0]]
		_, hasSecond := given[names[1]]
		if hasFirst && hasSecond {
			return o, fault.Invalid.New("the options %s and %s set the same thing; give only one", names[0], names[1])
		}
	}
	// A quote that escapes itself is the doubling that every CSV file has.
	o.isMySQLEscape = o.isMySQLEscape && o.escape != 0 && o.escape != o.quote
	if o.isMySQLEscape && o.null == "" {
		o.null = string(o.escape) + "N"
	}
	return o, nil
}

// ForLoadData adds the rules that MySQL has for the clauses of LOAD DATA, given or left out.
func (o Options) ForLoadData() Options {
	o.isWordNull = slices.Contains(o.given, "quote") && o.quote != 0
	// MySQL takes a backslash for an escape by default, and no spreadsheet writes it as one.
	if !slices.Contains(o.given, "escapedby") {
		o.null, o.isEscapeUnknown = `\N`, true
	}
	return o
}

var (
	synonyms  = [][2]string{{"sep", "delimiter"}, {"encoding", "charset"}, {"escape", "escapedby"}}
	utf8Names = []string{"utf8", "utf8mb3", "utf8mb4", "utf8sig", "utf8bom"}
)

// csvOptions mean something only for CSV, and textOptions for JSON too.
var (
	csvOptions = []string{
		"sep", "delimiter", "quote", "escape", "escapedby", "nullvalue", "skiprows", "ignoreleadingwhitespace", "ignoretrailingwhitespace",
	}
	textOptions = []string{"encoding", "charset", "decimalmark", "dateformat", "timestampformat"}
)

// CheckFormat refuses an option that files of a format would be read without.
func (o Options) CheckFormat(format string) error {
	for _, name := range o.given {
		isForText := slices.Contains(textOptions, name) || name == "inferschema" && o.asText
		if format != "CSV" && slices.Contains(csvOptions, name) || format == "PARQUET" && isForText {
			return fault.Invalid.New("the option %s does not apply to FILEFORMAT = %s", name, format)
		}
	}
	return nil
}

// set returns what is wrong with an option, if anything.
func (o *Options) set(name, text string) (problem string) {
	flag := func(into *bool, when bool) string {
		value, err := strconv.ParseBool(strings.ToLower(text))
		*into = value == when
		return unless(err == nil, "must be true or false")
	}
	character := func(into *byte) string {
		text = strings.ReplaceAll(text, `\t`, "\t")
		*into = (text + "\x00")[0]
		return unless(len(text) <= 1 && !strings.ContainsAny(text, "\r\n"), "must be one ASCII character")
	}
	var err error
	switch name {
	case "header":
		return flag(&o.noHeader, false)
	case "decimalmark":
		o.decimalMark = text
		return unless(text == "." || text == ",", "must be '.' or ','")
	case "inferschema":
		return flag(&o.asText, false)
	case "force":
		return flag(&o.Force, true)
	case "ignoreleadingwhitespace":
		return flag(&o.keepLeading, false)
	case "ignoretrailingwhitespace":
		return flag(&o.keepTrailing, false)
	case "multiline":
		return flag(&o.isSingleLine, false)
	case "mergeschema": // a file's unknown column is an error that names it
		return flag(new(bool), true)
	case "sep", "delimiter":
		if text == "" {
			return "may not be empty"
		}
		return character(&o.separator)
	case "quote":
		return character(&o.quote)
	case "escape":
		return character(&o.escape)
	case "escapedby":
		o.isMySQLEscape = true
		return character(&o.escape)
	case "nullvalue":
		o.null = text
	case "dateformat", "timestampformat":
		o.layouts = append(o.layouts, timePatterns.Replace(text))
	case "skiprows":
		o.skipLines, err = strconv.Atoi(text)
		return unless(err == nil && o.skipLines >= 0, "must be a whole number")
	case "encoding", "charset":
		if !slices.Contains(utf8Names, strings.ReplaceAll(strings.ToLower(text), "-", "")) {
			o.encoding, err = htmlindex.Get(text)
		}
		return unless(err == nil, "names no encoding that Dredge knows")
	default:
		return "is unknown"
	}
	return ""
}

func unless(ok bool, problem string) string {
	if ok {
		return ""
	}
	return problem
}

func (o Options) decoder() transform.Transformer {
	if o.encoding == nil {
		return transform.Nop
	}
	return o.encoding.NewDecoder()
}
