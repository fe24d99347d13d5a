package schema

import "strings"

// Columns makes a struct of our own columns, spelled as "name type, name type".
// A bare name is a string, and "map" and "list" hold strings.
func Columns(spelled string) Type {
	t, text := StructOf(), Of(String)
	for item := range strings.SplitSeq(spelled, ",") {
		name, kind, _ := strings.Cut(strings.TrimSpace(item), " ")
		typed, known := map[string]Type{"": text, "map": MapOf(text, text, true), "list": ArrayOf(text, true)}[kind]
		if !known {
			var err error
			if typed, err = ParsePrimitive(kind); err != nil {
				panic(err)
			}
		}
		t.Fields = append(t.Fields, Optional(name, typed))
	}
	return t
}
