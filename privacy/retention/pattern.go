package retention

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"dredge/internal/fault"
)

// A pattern finds a date in a path. The zero one finds none.
type pattern struct {
	// exact matches the pattern with no digit on either side. loose lets digits follow, as a time of day may.
	exact, loose *regexp.Regexp
}

const (
	// A serial number such as 0042 is no year.
	firstYear = 1970
	// Nor is 4711, where the path also has a likelier date.
	lastLikelyYear = 2199
)

var (
	// A run of letters is a part of the date only if all of it is: "added" has no day in it.
	patternWord = regexp.MustCompile(`%[YmdH]|[A-Za-z]+`)
	datePart    = regexp.MustCompile(`(?i)%[YmdH]|yyyy|mm|dd|hh`)
	partGroups  = map[byte]string{'y': `(?P<y>\d{4})`, 'm': `(?P<m>\d\d?)`, 'd': `(?P<d>\d\d?)`, 'h': `(?P<h>\d\d?)`}
	// %3A is a colon in a folder's name, and no directive.
	unknownDirective = regexp.MustCompile(`%[^YmdH\d]`)
	// isoDay is the usual spelling of a day, whatever the zone's pattern is.
	isoDay = regexp.MustCompile(`(?:^|\D)(?P<y>\d{4})[-_./]?(?P<m>\d\d)[-_./]?(?P<d>\d\d)`)
	// The digits in a UUID or a hash spell dates only by chance.
	randomName = regexp.MustCompile(`(?i)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|\b[0-9a-f]{32,}\b`)
)

// parsePattern reads Spark's letters or strftime's, as in dt=yyyy-MM-dd or %Y/%m/%d.
func parsePattern(text string) (pattern, error) {
	if text == "" {
		return pattern{}, nil
	}
	if unknownDirective.MatchString(text) {
		return pattern{}, fault.Invalid.New("of strftime's letters, DATED BY takes only %%Y, %%m, %%d and %%H")
	}
	text = withLettersDoubled(text)
	var parts []byte
	source := patternWord.ReplaceAllStringFunc(regexp.QuoteMeta(text), func(word string) string {
		if datePart.ReplaceAllString(word, "") != "" {
			return word
		}
		return datePart.ReplaceAllStringFunc(word, func(part string) string {
			parts = append(parts, strings.ToLower(part)[len(part)-1])
			return partGroups[parts[len(parts)-1]]
		})
	})
	if slices.Sort(parts); !slices.Contains([]string{"y", "my", "dmy", "dhmy"}, string(parts)) {
		return pattern{}, fault.Invalid.New("DATED BY needs yyyy, then optionally MM, dd and HH, once each, as in 'dt=yyyy-MM-dd'")
	}
	// Parts that touch can be told apart only if each has all its digits.
	source = strings.NewReplacer(`\d\d?)(`, `\d\d)(`, `)(?P<m>\d\d?`, `)(?P<m>\d\d`, `)(?P<d>\d\d?`, `)(?P<d>\d\d`, `)(?P<h>\d\d?`, `)(?P<h>\d\d`).Replace(source)
	return pattern{
		exact: regexp.MustCompile(`(?:^|\D)` + source + `(?:\D|$)`),
		loose: regexp.MustCompile(`(?:^|\D)` + source),
	}, nil
}

// withLettersDoubled reads yyyy-M-d as yyyy-MM-dd. A lone letter stays text if it names a folder, or if the pattern has that part already.
func withLettersDoubled(text string) string {
	for _, letter := range []string{"M", "d", "H"} {
		hasPart := regexp.MustCompile(`(?i)[%` + letter + `]` + letter).MatchString(text)
		if !hasPart {
			text = regexp.MustCompile(`(^|[^A-Za-z])`+letter+`($|[^=A-Za-z])`).ReplaceAllString(text, "${1}"+letter+letter+"${2}")
		}
	}
	return text
}

// end returns the end, in UTC, of the period that the path of a file names. It is zero if it names none.
//
// A path can seem to name several, as cust_20010203/20270102.csv does, and nothing says which is
// its date. So the latest counts, even if it is spelled otherwise: a file must never go early.
// Nor may an order number keep it for a century, so a rival date that lies over a year after the
// file was modified stands for the time of that.
func (p pattern) end(path string, modified time.Time) time.Time {
	if p.exact == nil {
		return time.Time{}
	}
	path = randomName.ReplaceAllString(path, "_")
	ends := periodEnds(p.exact, path)
	if len(ends) == 0 {
		return time.Time{}
	}
	earliest := slices.MinFunc(ends, time.Time.Compare)
	ends = slices.Concat(ends, periodEnds(p.loose, path), periodEnds(isoDay, path))
	latest := earliest
	for _, end := range ends {
		if end.Year() > lastLikelyYear {
			continue
		}
		if end.After(modified.AddDate(1, 0, 0)) {
			end = modified
		}
		if end.After(latest) {
			latest = end
		}
	}
	return latest
}

// periodEnds returns the end of every period that a path spells, also where two of them overlap.
func periodEnds(spelling *regexp.Regexp, path string) (ends []time.Time) {
	for {
		match := spelling.FindStringSubmatchIndex(path)
		if match == nil {
			return ends
		}
		if end, isDate := periodEnd(spelling, path, match); isDate {
			ends = append(ends, end)
		}
		// The next one starts after the run of digits in which this one's first part lies.
		path = strings.TrimLeft(path[match[2]:], "0123456789")
	}
}

func periodEnd(spelling *regexp.Regexp, path string, match []int) (end time.Time, isDate bool) {
	parts, last := [4]int{0, 1, 1, 0}, 0
	for i, name := range "ymdh" {
		if group := spelling.SubexpIndex(string(name)); group >= 0 {
			parts[i], _ = strconv.Atoi(path[match[2*group]:match[2*group+1]]) // it is digits
			last = i
		}
	}
	date := func() time.Time {
		return time.Date(parts[0], time.Month(parts[1]), parts[2], parts[3], 0, 0, 0, time.UTC)
	}
	start := date()
	if parts[0] < firstYear || int(start.Month()) != parts[1] || start.Day() != parts[2] || start.Hour() != parts[3] {
		return time.Time{}, false
	}
	parts[last]++
	return date(), true
}
