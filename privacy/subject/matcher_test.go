package subject

import (
	"strings"
	"testing"

	"dredge/lakefmt/column"
)

// matchersOf returns a matcher that knows some identifiers, and one that knows only their hashes.
func matchersOf(kind string, values ...string) []*Matcher {
	set, key := NewSet(), make([]byte, HashKeyBytes)
	for _, value := range values {
		set.Add(kind, value)
	}
	plain := NewMatcher(set)
	return []*Matcher{plain, plain.Hashes(key).Matcher(key)}
}

func TestIdentifiersAreSoughtAsWholeWords(t *testing.T) {
	for _, m := range matchersOf("any", "ann@example.com", "éric@example.com", "+47 22 55 01 00", "CUST-0017", "K-17", "123456789012") {
		for text, want := range map[string]bool{
			"ann@example.com": true, "<ANN@Example.com>.": true, "email='ann@example.com'": true, "“ann@example.com”": true, "请联系ann@example.com谢谢": true,
			`a\nann@example.com`: true, "?to=ann%40example.com&": true, "e=ann%2540example.com/": true, "ÉRIC@example.com": true,
			"call +47 22 55 01 00 now": true, "(id#4 = CUST-0017)": true,
			"joann@example.com": false, "ann@example.com.au": false, "o'ann@example.com": false, "ric@example.com": false, "frédéric@example.com": false,
			"+47 22 55 01 001": false, "cust-0017": false, "CUST-00171": false, "K-17": false, "123456789012": false, "": false,
		} {
			if m.InText([]byte(text)) != want {
				t.Errorf("in %q it should be %v", text, want)
			}
		}
	}
}

func TestRedaction(t *testing.T) {
	for _, m := range matchersOf("email", "ann@example.com") {
		for text, want := range map[string]string{
			"t/id=17/city=New York/part-1.parquet": "t/id=…/city=…/part-1.parquet", "t/id=17": "t/id=…",
			"open in/Ann@example.com.csv: denied": "open in/…: denied", "in/bo.csv": "in/bo.csv",
		} {
			if got := m.Redact(text); got != want {
				t.Errorf("%q became %q", text, got)
			}
		}
	}
}

// Whatever is taken for distinctive is found again between other text, by the quick path and by the slow one.
func FuzzMentions(f *testing.F) {
	for _, seed := range []string{"ann@example.com", "A.B@x.y.", "+1 (555) 010-0199", "%41%@%", "\xff@\xffabc", "İ@example.com", "-_-"} {
		f.Add(seed, "text")
	}
	f.Fuzz(func(t *testing.T, value, other string) {
		m := matchersOf("any", value)[0]
		_, words := distinctive(value)
		var values column.Packed
		for _, text := range []string{value, other + " " + value + "\n" + other} {
			if values.Append([]byte(text)); words > 0 && len(m.Mentions(values)) != values.Len() {
				t.Errorf("%q is not found in %q", value, text)
			}
		}
		if thrift := string([]byte{'x', byte(len(value))}) + value + "6"; words == 1 && len(value) < 0x80 && areSingleWords(one([]byte(value))) && !m.InMetadata([]byte(thrift)) {
			t.Errorf("%q is not found in %q", value, thrift)
		}
		if redacted := m.Redact(strings.Repeat(other+"/"+value, 2)); m.InName(redacted) {
			t.Errorf("%q is still in %q", value, redacted)
		}
	})
}
