package retention

import (
	"testing"
	"time"
)

func TestPatterns(t *testing.T) {
	for _, c := range []struct{ pattern, path, end string }{
		{"dt=yyyy-MM-dd", "/dt=2024-02-29/a.csv", "2024-03-01 00"},
		{"added=YYYY-mm-DD", "/added=2024-02-09/a.csv", "2024-02-10 00"},
		{"%Y/%m/%d/%H", "/2024/2/9/23/a.csv", "2024-02-10 00"},
		{"yyyyMMdd", "/export_20241231.csv", "2025-01-01 00"},
		{"dd.MM.yyyy", "/01.02.2024.csv", "2024-02-02 00"},
		{"year=yyyy/month=MM", "/year=2024/month=12/a", "2025-01-01 00"},
		{"yyyy-M-d", "/2020-1-2.csv", "2020-01-03 00"},
		{"d-M-yyyy", "/1-2-2020.csv", "2020-02-02 00"},
		{"d=yyyy-MM", "/d=2020-02/a", "2020-03-01 00"},
		{"yyyyMMdd", "/export_2024123.csv", ""},
		{"yyyyMMdd", "/order_120241231.csv", ""},
		{"yyyyMMdd", "/order_20241399.csv", ""},
		{"yyyy", "/part-0042.csv", ""},
		{"dd.MM.yyyy", "/01x02x2024.csv", ""},
	} {
		p, err := parsePattern(c.pattern)
		want, _ := time.Parse("2006-01-02 15", c.end)
		if err != nil || !p.end(c.path, landed).Equal(want) {
			t.Errorf("%s in %s ends at %v, %v", c.pattern, c.path, p.end(c.path, landed), err)
		}
	}
}

func TestADirectiveThatIsNotUnderstoodIsRefused(t *testing.T) {
	if _, err := parsePattern("%Y-%j"); err == nil {
		t.Error("the day of the year was taken for text")
	}
}

func FuzzPattern(f *testing.F) {
	f.Add("dt=yyyy-MM-dd", "dt=2024-01-01")
	f.Add("MM-dd", "01-01")
	f.Fuzz(func(t *testing.T, text, path string) {
		if p, err := parsePattern(text); err == nil && !p.end(path, landed).IsZero() && p.end(path, landed).Year() < 1970 {
			t.Errorf("%q finds %v in %q", text, p.end(path, landed), path)
		}
	})
}
