package catalog

import (
	"slices"
	"strings"

	"dredge/internal/fault"
	"dredge/lakefmt/column"
	"dredge/lakefmt/schema"
)

// withValidText returns rows for a log, with U+FFFD for the bytes that are not UTF-8.
// Those come from such things as a foreign file's name, which must not keep an event from being recorded.
func (st SystemTable) withValidText(rows [][]any) [][]any {
	valid := make([][]any, len(rows))
	for i, row := range rows {
		valid[i] = validItems(st.Columns, row)
	}
	return valid
}

func validItems(t schema.Type, items []any) []any {
	items = slices.Clone(items)
	for i, item := range items {
		itemType := t.Fields[i%len(t.Fields)].Type
		switch v := item.(type) {
		case string:
			if itemType.Kind == schema.String {
				items[i] = strings.ToValidUTF8(v, "\uFFFD")
			}
		case []any:
			items[i] = validItems(itemType, v)
		}
	}
	return items
}

// checkText refuses a new row with a string that is not UTF-8. Such rows are
// definitions, which would mean something else with their bytes replaced.
func (st SystemTable) checkText(before, after [][]any) error {
	for _, row := range after {
		if column.IsUTF8(st.Columns, row) {
			continue
		}
		if !slices.ContainsFunc(before, func(old []any) bool { return slices.Equal(old, row) }) {
			return fault.Value.New("Incorrect string value for the system table %s: it is not valid UTF-8", st.Name)
		}
	}
	return nil
}
