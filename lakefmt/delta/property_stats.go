package delta

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"dredge/lakefmt/schema"
)

// statsColumns returns the columns that the table lists for statistics, each as
// the parts of its name. It reports false if there is no list that can be read.
func (s *Snapshot) statsColumns() ([][]string, bool) {
	list, isSet := s.Metadata.Configuration[PropStatsColumns]
	if !isSet {
		return nil, false
	}
	return parseColumnList(list)
}

// statsPrefixBytes is about how much of a string the statistics may hold.
func (s *Snapshot) statsPrefixBytes() int {
	return int(max(0, s.Number(propStatsPrefix, statsStringBytes)))
}

// statsFlaws holds delta.dataSkippingStatsColumns to the table's columns.
func (s *Snapshot) statsFlaws() []string {
	listed, ok := parseColumnList(s.Property(PropStatsColumns))
	if !ok {
		return []string{PropStatsColumns + " is not a list of columns; put a name with unusual characters in backticks"}
	}
	var flaws []string
	paths, covered := s.Schema.Paths(), map[int]bool{}
	for _, parts := range listed {
		problem := ""
		at := slices.IndexFunc(paths, func(path schema.Path) bool { return len(path) == len(parts) && startsWith(path, parts) })
		switch {
		case at < 0:
			problem = "is not a column of the table"
		case len(parts) == 1 && s.isPartitionName(parts[0]):
			problem = "is a partition column"
		case len(parts) == 1 && slices.Contains(unboundedKinds, paths[at].Last().Type.Kind):
			problem = "is of a type that has no minimum and maximum"
		}
		for i, path := range paths {
			if !startsWith(path, parts) {
				continue
			}
			if covered[i] {
				problem = "is listed twice"
			}
			covered[i] = true
		}
		if problem != "" {
			flaws = append(flaws, fmt.Sprintf("%s names %s, which %s", PropStatsColumns, strings.Join(parts, "."), problem))
		}
	}
	return flaws
}

var unboundedKinds = []schema.Kind{schema.Void, schema.Boolean, schema.Binary, schema.Array, schema.Map}

// startsWith reports whether a path is that of some names, or lies below it.
func startsWith(path schema.Path, names []string) bool {
	isNamed := func(f schema.Field, name string) bool { return strings.EqualFold(f.Name, name) }
	return len(path) >= len(names) && slices.EqualFunc(path[:len(names)], names, isNamed)
}

// listedName matches a name, quoted or bare, and the dot or comma after it.
var listedName = regexp.MustCompile("^\\s*(?:`((?:[^`]|``)*)`|([\\pL\\pN_]+))\\s*([.,]|$)")

// parseColumnList reads text such as "id, address.`post code`" into the parts of each name.
func parseColumnList(text string) (columns [][]string, ok bool) {
	if strings.TrimSpace(text) == "" {
		return nil, true
	}
	var parts []string
	for {
		match := listedName.FindStringSubmatch(text)
		if match == nil {
			return nil, false
		}
		text = text[len(match[0]):]
		parts = append(parts, strings.ReplaceAll(match[1], "``", "`")+match[2])
		if match[3] != "." {
			columns, parts = append(columns, parts), nil
		}
		if match[3] == "" {
			return columns, true
		}
	}
}
