package events

import (
	"testing"
	"time"
)

func TestFirst(t *testing.T) {
	at := func(text string) time.Time {
		parsed, _ := time.Parse("2006-01-02 15:04", text)
		return parsed
	}
	for _, c := range []struct {
		every                    int64
		unit, starts, from, want string
	}{
		{1, "DAY", "2024-01-01 01:00", "2024-07-01 00:00", "2024-07-01 00:00"}, // two o'clock in Oslo, in summer too
		{1, "DAY", "2024-01-01 01:00", "2024-07-01 00:01", "2024-07-02 00:00"},
		{90, "MINUTE", "2024-01-01 00:00", "2024-01-02 00:01", "2024-01-02 01:30"},
		{1, "MONTH", "2024-01-31 12:00", "2024-02-01 00:00", "2024-02-29 12:00"},
		{1, "MONTH", "2024-01-31 12:00", "2024-03-01 00:00", "2024-03-31 11:00"},
		{2, "WEEK", "2024-01-01 12:00", "2023-01-01 00:00", "2024-01-01 12:00"},
		{0, "", "2024-01-01 12:00", "2024-01-01 12:01", ""},
		{1, "YEAR", "2024-01-01 12:00", "2024-06-01 00:00", ""}, // after it ends
	} {
		e := Event{Every: c.every, Unit: c.unit, Starts: at(c.starts), Ends: at("2024-12-31 00:00"), Zone: "Europe/Oslo"}
		if got := e.First(at(c.from)); !got.Equal(at(c.want)) {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}
