package delta

import (
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"dredge/lakefmt/schema"
)

// Other engines write their users' literals into commitInfo. Spark does not
// even quote them, as in (name#40 = Dennis), so no lexer can take them out.
// Nothing of theirs is shown unless it is on these lists.
var (
	plainParameters = []string{
		"applyPurge", "auto", "collectStats", "defaultRetentionMillis", "epochId", "isManaged", "isShallow", "mode", "numFiles",
		"outputMode", "retentionCheckEnabled", "sourceFormat", "sourceVersion", "specifiedRetentionMillis", "status", "targetSize", "version",
	}
	columnParameters = regexp.MustCompile(`(?i)predicate|replaceWhere|by$|columns?$`)
	plainValue       = regexp.MustCompile(`^[A-Za-z0-9_ -]{0,24}$`)
	word             = regexp.MustCompile(`[\pL\pN_]+`)
)

func redactParameters(parameters gjson.Result, columns []schema.Path) string {
	return redactObject(parameters, func(name, value string) (string, bool) {
		if columnParameters.MatchString(name) {
			return spellJSON(mentioned(value, columns)), true
		}
		return value, slices.Contains(plainParameters, name) && plainValue.MatchString(value)
	})
}

func redactMetrics(metrics gjson.Result) string {
	return redactObject(metrics, func(name, value string) (string, bool) {
		_, err := strconv.ParseFloat(value, 64)
		return value, err == nil && word.FindString(name) == name
	})
}

func redactObject(object gjson.Result, redact func(name, value string) (string, bool)) string {
	if !object.IsObject() {
		return ""
	}
	kept := map[string]string{}
	for name, value := range object.Map() {
		if text, ok := redact(name, value.String()); ok {
			kept[name] = text
		}
	}
	return spellJSON(kept)
}

func spellJSON[T []string | map[string]string](value T) string {
	text, _ := json.Marshal(value) // strings always marshal
	return string(text)
}

// mentioned lists the table's columns whose names stand in a text, in the table's order.
func mentioned(text string, columns []schema.Path) []string {
	words := func(text string) string {
		return " " + strings.Join(word.FindAllString(strings.ToLower(text), -1), " ") + " "
	}
	names, all := []string{}, words(text)
	for _, path := range columns {
		if !slices.ContainsFunc(path, func(f schema.Field) bool { return !strings.Contains(all, words(f.Name)) }) {
			names = append(names, path.String())
		}
	}
	return names
}
