package delta

import (
	"slices"

	"dredge/lakefmt/schema"
)

func fieldOf(name string, kind schema.Kind) schema.Field {
	return schema.Optional(name, schema.Of(kind))
}

func structField(name string, fields ...schema.Field) schema.Field {
	return schema.Optional(name, schema.StructOf(fields...))
}

func textMap(name string) schema.Field {
	return schema.Optional(name, schema.MapOf(schema.Of(schema.String), schema.Of(schema.String), true))
}

func textList(name string) schema.Field {
	return schema.Optional(name, schema.ArrayOf(schema.Of(schema.String), true))
}

// A checkpoint has a struct column for each kind of action, and a row for each action.
var (
	vectorField = structField("deletionVector",
		fieldOf("storageType", schema.String), fieldOf("pathOrInlineDv", schema.String), fieldOf("offset", schema.Integer),
		fieldOf("sizeInBytes", schema.Integer), fieldOf("cardinality", schema.Long))

	// fileFields start both addColumn and removeColumn.
	fileFields = []schema.Field{
		fieldOf("path", schema.String), textMap("partitionValues"), fieldOf("size", schema.Long), fieldOf("dataChange", schema.Boolean),
		vectorField, fieldOf("baseRowId", schema.Long), fieldOf("defaultRowCommitVersion", schema.Long),
	}
	addColumn = structField("add", append(slices.Clip(fileFields),
		fieldOf("modificationTime", schema.Long), textMap("tags"), fieldOf("clusteringProvider", schema.String), fieldOf("stats", schema.String))...)
	removeColumn = structField("remove", append(slices.Clip(fileFields),
		fieldOf("deletionTimestamp", schema.Long), fieldOf("extendedFileMetadata", schema.Boolean))...)

	// settingColumns are few rows each, and pass through their JSON form.
	settingColumns = []schema.Field{
		structField("protocol", fieldOf("minReaderVersion", schema.Integer), fieldOf("minWriterVersion", schema.Integer),
			textList("readerFeatures"), textList("writerFeatures")),
		structField("metaData", fieldOf("id", schema.String), fieldOf("name", schema.String), fieldOf("description", schema.String),
			structField("format", fieldOf("provider", schema.String), textMap("options")), fieldOf("schemaString", schema.String),
			textList("partitionColumns"), textMap("configuration"), fieldOf("createdTime", schema.Long)),
		structField("txn", fieldOf("appId", schema.String), fieldOf("version", schema.Long), fieldOf("lastUpdated", schema.Long)),
		structField("domainMetadata", fieldOf("domain", schema.String), fieldOf("configuration", schema.String), fieldOf("removed", schema.Boolean)),
	}
	sidecarColumn = structField("sidecar", fieldOf("path", schema.String), fieldOf("sizeInBytes", schema.Long),
		fieldOf("modificationTime", schema.Long), textMap("tags"))
	v2Column = structField("checkpointMetadata", fieldOf("version", schema.Long), textMap("tags"))
)

// The positions of the fields above.
const (
	atPath = iota
	atPartitionValues
	atSize
	atDataChange
	atVector
	atBaseRowID
	atRowVersion
	atTime // modificationTime or deletionTimestamp
	atTags
	atClustering
	atStats

	atExtended = atTags
)

const parsedStats = "stats_parsed"
