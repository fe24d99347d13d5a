package value

import (
	"strings"
	"time"

	"github.com/dolthub/go-mysql-server/sql"
)

// Zone reads a value of time_zone.
func Zone(name string) (*time.Location, error) {
	if name == "+00:00" || strings.EqualFold(name, "SYSTEM") || strings.EqualFold(name, "UTC") {
		return time.UTC, nil
	}
	if offset, err := sql.MySQLOffsetToDuration(name); err == nil {
		return time.FixedZone(name, int(offset.Seconds())), nil
	}
	return time.LoadLocation(name)
}
