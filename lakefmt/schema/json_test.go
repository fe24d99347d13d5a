package schema_test

import (
	"testing"

	. "dredge/lakefmt/laketest"
	"dredge/lakefmt/schema"
)

func FuzzSchemaSurvivesItsSpelling(f *testing.F) {
	for seed := range 20 {
		f.Add(RandomStruct(Seeded(seed), 3).JSON())
	}
	f.Fuzz(func(t *testing.T, text string) {
		if parsed, err := schema.Parse(text); err == nil {
			if again := Must(schema.Parse(parsed.JSON())); !again.Equal(parsed) {
				t.Errorf("%s became %s", parsed.JSON(), again.JSON())
			}
		}
	})
}
