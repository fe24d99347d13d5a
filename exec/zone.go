package exec

import "time"

// InZone has a source read partition values that name no time zone in the given one, as Spark does.
func InZone(source Source, zone *time.Location) Source {
	switch source := source.(type) {
	case *Scan:
		source.Zone = zone
	case *ChangeFeed:
		source.Zone = zone
	}
	return source
}
