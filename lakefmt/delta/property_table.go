package delta

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/docker/go-units"

	"dredge/lakefmt/parquet"
)

// A property is one that Delta defines, and what Dredge does about it.
type property struct {
	name string
	form form
	// feature is the table feature that a value of true needs.
	feature string
	// refusal, if set, is why the property may not be turned on: Dredge would not do what it asks.
	refusal string
	// isManaged is set if only a writer's own bookkeeping may change it.
	isManaged bool
	// bindsWriters is set if no commit is safe while its value cannot be read.
	bindsWriters bool
}

// knownProperties has every property that Spark knows in Delta 4.4, and three of other engines.
// A name that starts with "delta." and is not here, nor a constraint or a feature, cannot be set.
var knownProperties = []property{
	// Dredge honours these.
	{name: PropAppendOnly, form: boolean, feature: AppendOnly},
	{name: PropChangeFeed, form: boolean, feature: ChangeDataFeed, bindsWriters: true},
	{name: propChangeCapture, form: boolean},
	{name: PropRowTracking, form: boolean, feature: RowTracking, bindsWriters: true},
	{name: PropCommitTimestamps, form: boolean, feature: InCommitTimestamp, bindsWriters: true},
	{name: PropIcebergV1, form: boolean, feature: IcebergCompatV1, bindsWriters: true},
	{name: PropIcebergV2, form: boolean, feature: IcebergCompatV2, bindsWriters: true},
	{name: PropTypeWidening, form: boolean, feature: TypeWidening},
	{name: "delta.enableMaterializePartitionColumnsFeature", form: boolean, feature: MaterializePartitions},
	{name: PropColumnMapping, form: anyCaseOf("none", "name", "id")},
	{name: propReaderVersion, form: wholeNumber(1, namedReaderVersion)},
	{name: propWriterVersion, form: wholeNumber(1, namedWriterVersion)},
	{name: PropDeletedRetention, form: duration},
	{name: PropLogRetention, form: duration},
	{name: PropLogCleanup, form: boolean},
	{name: PropCheckpointInterval, form: wholeNumber(1, math.MaxInt32)},
	{name: PropCheckpointPolicy, form: exactlyOneOf("classic", "v2")},
	{name: PropStatsAsJSON, form: boolean},
	{name: PropStatsAsStruct, form: boolean},
	{name: PropIndexedColumns, form: wholeNumber(-1, math.MaxInt32)},
	{name: PropStatsColumns, form: anyText}, // it is checked against the columns
	{name: propStatsPrefix, form: wholeNumber(0, math.MaxInt32)},
	{name: PropManifests, form: boolean},
	{name: propAutoOptimize, form: boolean},
	{name: propAutoCompact, form: boolean},
	{name: "delta.autoOptimize.optimizeWrite", form: boolean},
	{name: "delta.isolationLevel", form: anyCaseOf("Serializable")},
	{name: PropFileSize, form: byteSize}, // not Spark's
	{name: PropCodec, form: codecName},   // not Spark's

	// These are stored for other engines. Dredge can leave them unused without changing any result.
	{name: PropDeletionVectors, form: boolean, feature: DeletionVectors},
	{name: "delta.setTransactionRetentionDuration", form: duration},
	{name: "delta.checkpointRetentionDuration", form: duration},
	{name: "delta.sampleRetentionDuration", form: duration},
	{name: "delta.dropFeatureTruncateHistory.retentionDuration", form: duration},
	{name: "delta.enableFullRetentionRollback", form: boolean},
	{name: "delta.randomizeFilePrefixes", form: boolean},
	{name: "delta.randomPrefixLength", form: wholeNumber(1, math.MaxInt32)},
	{name: "delta.parquet.format.version", form: exactlyOneOf("1.0.0", "2.12.0")},
	{name: "delta.castIcebergTimeType", form: boolean},
	{name: "delta.ignoreIcebergBucketPartition", form: boolean},
	{name: "delta.universalFormat.iceberg.atomicConversion.supported", form: boolean},
	{name: propIgnoreDefaults, form: boolean},
	{name: "delta.tuneFileSizesForRewrites", form: boolean}, // not Spark's

	// These can be turned off or unset, but not turned on.
	{name: propShredding, form: boolean, refusal: "Dredge does not shred variants"},
	{name: propIcebergV3, form: boolean, refusal: "Dredge supports only V1 and V2"},
	{name: PropUniversalFormats, form: anyText, refusal: "Dredge writes no Iceberg or Hudi metadata"},
	{name: "delta.writePartitionColumnsToParquet", form: boolean, refusal: "set delta.enableMaterializePartitionColumnsFeature"},
	{name: "delta.coordinatedCommits.commitCoordinator-preview", form: anyText, refusal: noCoordinator},
	{name: "delta.coordinatedCommits.commitCoordinatorConf-preview", form: anyText, refusal: noCoordinator},
	{name: "delta.coordinatedCommits.tableConf-preview", form: anyText, refusal: noCoordinator},
	{name: "delta.redirectReaderWriter-preview", form: anyText, refusal: noRedirects},
	{name: "delta.redirectWriterOnly-preview", form: anyText, refusal: noRedirects},

	// These describe the table's files and log.
	{name: PropMaxColumnID, isManaged: true},
	{name: PropRowIDColumn, isManaged: true},
	{name: PropRowVersionColumn, isManaged: true},
	{name: PropRowTrackingPaused, isManaged: true},
	{name: PropTimestampsSince, isManaged: true},
	{name: PropTimestampsSinceTime, isManaged: true},
	{name: PropTimestampsSince + PreviewSuffix, isManaged: true},
	{name: PropTimestampsSinceTime + PreviewSuffix, isManaged: true},
	{name: PropProtectedBefore, isManaged: true},
}

const (
	noCoordinator = "Dredge commits through the file system alone"
	noRedirects   = "Dredge follows no redirects"
)

// propertyNamed finds a property by its name in any letter case.
func propertyNamed(name string) (property, bool) {
	at := slices.IndexFunc(knownProperties, func(p property) bool { return strings.EqualFold(p.name, name) })
	if at < 0 {
		return property{}, false
	}
	return knownProperties[at], true
}

// A form is the values that a property takes.
type form struct {
	// description completes "the value is not ...".
	description string
	// parse returns a value in the spelling that every engine reads.
	parse func(value string) (string, bool)
}

var (
	boolean = anyCaseOf("true", "false")

	anyText = form{"text", func(value string) (string, bool) { return value, true }}

	duration = form{"an interval such as '7 days', in whole weeks or smaller units", func(value string) (string, bool) {
		length, ok := parseInterval(value)
		return value, ok && length.isPortable
	}}

	byteSize = form{"a size such as '64mb'", func(value string) (string, bool) {
		size, err := units.RAMInBytes(value)
		return value, err == nil && size > 0
	}}

	codecName = form{"none, snappy, gzip, brotli, lz4, lz4_raw or zstd", func(value string) (string, bool) {
		_, err := parquet.CodecNamed(value)
		return strings.ToLower(value), err == nil
	}}
)

func anyCaseOf(choices ...string) form {
	return form{strings.Join(choices, " or "), func(value string) (string, bool) {
		at := slices.IndexFunc(choices, func(choice string) bool { return strings.EqualFold(choice, value) })
		if at < 0 {
			return "", false
		}
		return choices[at], true
	}}
}

func exactlyOneOf(choices ...string) form {
	return form{strings.Join(choices, " or "), func(value string) (string, bool) {
		return value, slices.Contains(choices, value)
	}}
}

func wholeNumber(lowest, highest int64) form {
	return form{fmt.Sprintf("a whole number from %d to %d", lowest, highest), func(value string) (string, bool) {
		n, err := strconv.ParseInt(value, 10, 64)
		return strconv.FormatInt(n, 10), err == nil && lowest <= n && n <= highest
	}}
}
