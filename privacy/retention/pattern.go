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
type pattern struct{ *regexp.Regexp }

var (
	// A run of letters is a part of the date only if all of it is: "added" has no day in it.
	patternWord = regexp.MustCompile(`%[YmdH]|[A-Za-z]+`)
	datePart    = regexp.MustCompile(`(?i)%[YmdH]|yyyy|mm|dd|hh`)
	partGroups  = map[byte]string{'y': `(?P<y>\d{4})`, 'm': `(?P<m>\d\d?)`, 'd': `(?P<d>\d\d?)`, 'h': `(?P<h>\d\d?)`}
)

// parsePattern reads Spark's letters or strftime's, as in dt=yyyy-MM-dd or %Y/%m/%d.
func parsePattern(text string) (pattern, error) {
	if text == "" {
		return pattern{}, nil
	}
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
	return pattern{regexp.MustCompile(`(?:^|\D)` + source + `(?:\D|$)`)}, nil
}

// end returns the end, in UTC, of the period that a path names. It is zero if it names none.
func (p pattern) end(path string) time.Time {
	if p.Regexp == nil {
		return time.Time{}
	}
	match := p.FindStringSubmatch(path)
	if match == nil {
		return time.Time{}
	}
	parts, last := [4]int{0, 1, 1, 0}, 0
	for i, name := range "ymdh" {
		if at := p.SubexpIndex(string(name)); at >= 0 {
			parts[i], _ = strconv.Atoi(match[at]) // it is digits
			last = i
		}
	}
	date := func() time.Time {
		return time.Date(parts[0], time.Month(parts[1]), parts[2], parts[3], 0, 0, 0, time.UTC)
	}
	// A serial number such as 0042 or 20241399 is no date.
	const firstYear = 1970
	if start := date(); parts[0] < firstYear || int(start.Month()) != parts[1] || start.Day() != parts[2] || start.Hour() != parts[3] {
		return time.Time{}
	}
	parts[last]++
	return date()
}
