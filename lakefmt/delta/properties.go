package delta

import (
	"strconv"
	"strings"
	"time"

	"github.com/docker/go-units"

	"dredge/internal/fault"
	"dredge/lakefmt/parquet"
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

	propAutoCompact    = "delta.autoOptimize.autoCompact"
	propAutoOptimize   = "delta.autoOptimize"
	propChangeCapture  = "delta.enableChangeDataCapture"
	propIcebergV3      = "delta.enableIcebergCompatV3"
	propShredding      = "delta.enableVariantShredding"
	propReaderVersion  = "delta.minReaderVersion"
	propStatsPrefix    = "delta.dataSkippingStringPrefixLength"
	propWriterVersion  = "delta.minWriterVersion"
	propIgnoreDefaults = "delta.ignoreProtocolDefaults"
)

// DefaultRetention is how long removed files stay, unless the table says otherwise.
const DefaultRetention = 7 * 24 * time.Hour

// defaultLogRetention is how long Spark keeps commits, unless the table says otherwise.
const defaultLogRetention = 30 * 24 * time.Hour

// Property returns a table property, or "".
//
// Spark corrects the letter case of a name when the property is set, and after
// that reads only the exact name. So a stored name in another case means nothing.
func (s *Snapshot) Property(name string) string {
	if s.Metadata == nil {
		return ""
	}
	value, isSet := s.Metadata.Configuration[name]
	if !isSet && name == PropChangeFeed {
		return s.Metadata.Configuration[propChangeCapture]
	}
	return value
}

// Enabled reports whether a property is true.
func (s *Snapshot) Enabled(name string) bool {
	if name == propAutoCompact && s.Enabled(propAutoOptimize) {
		return true
	}
	return strings.EqualFold(s.Property(name), "true")
}

// Disabled reports whether a property that is true by default has been set to
// anything else. A value that makes no sense thus never counts as consent.
func (s *Snapshot) Disabled(name string) bool { return s.Property(name) != "" && !s.Enabled(name) }

// Number returns a property that is a whole number.
func (s *Snapshot) Number(name string, otherwise int64) int64 {
	if n, err := strconv.ParseInt(s.Property(name), 10, 64); err == nil {
		return n
	}
	return otherwise
}

// Duration returns a property spelled like "interval 7 days". One that does
// not parse is an error, since a guess could delete files early.
func (s *Snapshot) Duration(name string, otherwise time.Duration) (time.Duration, error) {
	if s.Property(name) == "" {
		return otherwise, nil
	}
	length, ok := parseInterval(s.Property(name))
	if !ok {
		return 0, fault.Invalid.New("table %s: %s is %q, which is not an interval such as '7 days'; %s",
			s.Table.Dir, name, s.Property(name), howToCorrect)
	}
	return length.Duration, nil
}

// Codec is the compression of the table's new files. No reader depends on it,
// so a codec that another engine has chosen and that we lack gives way to Snappy.
func (s *Snapshot) Codec() parquet.Codec {
	codec, err := parquet.CodecNamed(s.Property(PropCodec))
	if err != nil {
		return parquet.Snappy
	}
	return codec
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
	// Some writers turn the feature on and name no columns in which to keep the ids.
	hasColumns := s.Property(PropRowIDColumn) != "" && s.Property(PropRowVersionColumn) != ""
	return s.Enabled(PropRowTracking) && s.Protocol.Supports(RowTracking) && hasColumns
}

// StoresPartitions reports whether data files must hold the partition columns too.
func (s *Snapshot) StoresPartitions() bool {
	return s.Protocol.Supports(MaterializePartitions) || s.Enabled(PropIcebergV1) || s.Enabled(PropIcebergV2)
}

func (s *Snapshot) stampsCommits() bool {
	return s.Enabled(s.timestampProperty(PropCommitTimestamps)) && s.Protocol.Supports(InCommitTimestamp)
}
