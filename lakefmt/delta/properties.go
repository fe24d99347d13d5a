package delta

import (
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/docker/go-units"

	"dredge/internal/fault"
)

// Table properties.
const (
	PropAppendOnly          = "delta.appendOnly"
	PropChangeFeed          = "delta.enableChangeDataFeed"
	PropCheckpointInterval  = "delta.checkpointInterval"
	PropCheckpointPolicy    = "delta.checkpointPolicy"
	PropCodec               = "delta.parquet.compression.codec"
	PropColumnMapping       = "delta.columnMapping.mode"
	PropCommitTimestamps    = "delta.enableInCommitTimestamps"
	PropDeletedRetention    = "delta.deletedFileRetentionDuration"
	PropDeletionVectors     = "delta.enableDeletionVectors"
	PropFileSize            = "delta.targetFileSize"
	PropIcebergV1           = "delta.enableIcebergCompatV1"
	PropIcebergV2           = "delta.enableIcebergCompatV2"
	PropIndexedColumns      = "delta.dataSkippingNumIndexedCols"
	PropLogCleanup          = "delta.enableExpiredLogCleanup"
	PropLogRetention        = "delta.logRetentionDuration"
	PropManifests           = "delta.compatibility.symlinkFormatManifest.enabled"
	PropMaxColumnID         = "delta.columnMapping.maxColumnId"
	PropProtectedBefore     = "delta.requireCheckpointProtectionBeforeVersion"
	PropRowIDColumn         = "delta.rowTracking.materializedRowIdColumnName"
	PropRowTracking         = "delta.enableRowTracking"
	PropRowTrackingPaused   = "delta.rowTrackingSuspended"
	PropRowVersionColumn    = "delta.rowTracking.materializedRowCommitVersionColumnName"
	PropStatsAsJSON         = "delta.checkpoint.writeStatsAsJson"
	PropStatsAsStruct       = "delta.checkpoint.writeStatsAsStruct"
	PropStatsColumns        = "delta.dataSkippingStatsColumns"
	PropTimestampsSince     = "delta.inCommitTimestampEnablementVersion"
	PropTimestampsSinceTime = "delta.inCommitTimestampEnablementTimestamp"
	PropTypeWidening        = "delta.enableTypeWidening"
	PropUniversalFormats    = "delta.universalFormat.enabledFormats"
	PropConstraintPrefix    = "delta.constraints."
)

// DefaultRetention is how long removed files stay, unless the table says otherwise.
const DefaultRetention = 7 * 24 * time.Hour

// Property returns a table property, or "".
func (s *Snapshot) Property(name string) string {
	if s.Metadata == nil {
		return ""
	}
	return s.Metadata.Configuration[name]
}

// Enabled reports whether a property is true.
func (s *Snapshot) Enabled(name string) bool { return strings.EqualFold(s.Property(name), "true") }

// Disabled reports whether a property is false, as opposed to unset.
func (s *Snapshot) Disabled(name string) bool { return strings.EqualFold(s.Property(name), "false") }

// Number returns a property that is a whole number.
func (s *Snapshot) Number(name string, otherwise int64) int64 {
	if n, err := strconv.ParseInt(s.Property(name), 10, 64); err == nil {
		return n
	}
	return otherwise
}

var intervalUnits = map[string]time.Duration{
	"week": 7 * 24 * time.Hour, "day": 24 * time.Hour, "hour": time.Hour, "minute": time.Minute,
	"second": time.Second, "millisecond": time.Millisecond, "microsecond": time.Microsecond, "nanosecond": time.Nanosecond,
}

// Duration returns a property spelled like "interval 7 days". One that does
// not parse is an error, since a guess could delete files early.
func (s *Snapshot) Duration(name string, otherwise time.Duration) (time.Duration, error) {
	if s.Property(name) == "" {
		return otherwise, nil
	}
	words, total := strings.Fields(strings.TrimPrefix(strings.ToLower(strings.TrimSpace(s.Property(name))), "interval")), 0.0
	for ; len(words) >= 2; words = words[2:] {
		n, err := strconv.ParseFloat(words[0], 64)
		unit, known := intervalUnits[strings.TrimSuffix(words[1], "s")]
		if err != nil || !known || !(n >= 0) {
			break
		}
		if total += n * float64(unit); len(words) == 2 {
			return time.Duration(min(total, math.MaxInt64/2)), nil
		}
	}
	return 0, fault.Invalid.New("table %s: %s is %q, which is not an interval such as '7 days'", s.Table.Dir, name, s.Property(name))
}

// FileBytes is the size that the table's new files aim for. Deleting one row
// copies its whole file, so the default is lower than Spark's.
func (s *Snapshot) FileBytes() int64 {
	if size, err := units.RAMInBytes(s.Property(PropFileSize)); err == nil && size > 0 {
		return size
	}
	return 128 << 20
}

// ChangeFeed reports whether changes must be written to the change data feed.
func (s *Snapshot) ChangeFeed() bool {
	return s.Enabled(PropChangeFeed) && s.Protocol.Supports(ChangeDataFeed)
}

// TracksRows reports whether rows must keep their ids when they are copied.
func (s *Snapshot) TracksRows() bool {
	return s.Enabled(PropRowTracking) && s.Protocol.Supports(RowTracking)
}

// StoresPartitions reports whether data files must hold the partition columns too.
func (s *Snapshot) StoresPartitions() bool {
	return s.Protocol.Supports(MaterializePartitions) || s.Enabled(PropIcebergV1) || s.Enabled(PropIcebergV2)
}

func (s *Snapshot) stampsCommits() bool {
	return s.Enabled(PropCommitTimestamps) && s.Protocol.Supports(InCommitTimestamp)
}
