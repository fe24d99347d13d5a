package retention

import (
	"testing"
	"time"
)

// landed is when the files of these tests were modified.
var landed = time.Date(2027, time.January, 4, 0, 0, 0, 0, time.UTC)

func TestAmbiguousPathsGoByTheirLatestDate(t *testing.T) {
	for _, c := range []struct{ pattern, path, end string }{
		{"yyyyMMdd", "/cust_20010203/20270102.csv", "2027-01-03"},
		{"yyyyMMdd", "/20270102/cust_20010203.csv", "2027-01-03"},
		{"yyyyMMdd", "/20010203_20270102.csv", "2027-01-03"},
		{"yyyyMMdd", "/order_20241399/20270102.csv", "2027-01-03"},
		{"yyyyMMdd", "/cust_20010203/20270102093000.csv", "2027-01-03"},
		{"yyyyMMdd", "/cust_20010203/2027-01-02.csv", "2027-01-03"},
		{"yyyyMMdd", "/2027-01-02.csv", ""},
		{"ddMMyyyy", "/03022001/02012027.csv", "2027-01-03"},
		{"yyyy/MM/dd", "/2001/2/3/2027/1/2/a.csv", "2027-01-03"},
		{"dt=yyyy-MM-dd", "/birth_dt=1980-05-06/dt=2027-01-02/a.csv", "2027-01-03"},
		{"yyyy", "/store_1984/2027/a.csv", "2028-01-01"},
		// A rival that is far ahead makes the file as old as its modification.
		{"dt=yyyy-MM-dd", "/dt=2020-01-02/order_21500312.csv", "2027-01-04"},
		{"yyyyMMdd", "/cust_20010203/20290101.csv", "2027-01-04"},
		{"yyyyMMdd", "/cust_20010203/20270601.csv", "2027-06-02"},
		// Digits that are surely no date neither hasten a file's end nor put it off.
		{"yyyy", "/2020/part-4711.csv", "2021-01-01"},
		{"yyyy", "/part-3fa1985b-1999-4abc-8def-0123456789ab.csv", ""},
		{"yyyy", "/2020/3fa2150b-1999-4abc-8def-0123456789ab.csv", "2021-01-01"},
		{"yyyyMMdd", "/d41d8cd98f00b204e9f20010203f8427.csv", ""},
		{"yyyyMMdd", "/99991230.csv", "9999-12-31"},
	} {
		p, err := parsePattern(c.pattern)
		want, _ := time.Parse(time.DateOnly, c.end)
		if err != nil || !p.end(c.path, landed).Equal(want) {
			t.Errorf("%s in %s ends at %v, %v", c.pattern, c.path, p.end(c.path, landed), err)
		}
	}
}
