package column

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/apache/arrow-go/v18/parquet/variant"

	"dredge/internal/fault"
)

// appendVariant spells a variant, given its value and metadata, as JSON.
func appendVariant(dst []byte, parts []any) (_ []byte, err error) {
	defer fault.Corrupt.Recover(&err)
	value, _ := parts[0].(string)
	metadata, _ := parts[1].(string)
	v, err := variant.New([]byte(metadata), []byte(value))
	if err != nil {
		return nil, fault.Corrupt.New("a variant value is malformed")
	}
	text, err := v.MarshalJSON()
	if err != nil {
		return nil, fault.Corrupt.New("a variant value has no JSON form")
	}
	return append(dst, text...), nil
}

func variantOf(tree any) (any, bool) {
	text, err := json.Marshal(tree)
	if err != nil {
		return nil, false
	}
	v, err := variant.ParseJSONBytes(text, false)
	if err != nil {
		return nil, false
	}
	return []any{string(v.Bytes()), string(v.Metadata().Bytes())}, true
}

func sortedKeys(object map[string]any) []string { return slices.Sorted(maps.Keys(object)) }
