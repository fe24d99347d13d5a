package delta

import (
	"bytes"
	"context"
	"maps"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"dredge/internal/fault"
	"dredge/lakefmt/store"
)

// An Add makes a data file part of the table.
type Add struct {
	Path                    string            `json:"path"`
	PartitionValues         PartitionValues   `json:"partitionValues"`
	Size                    int64             `json:"size"`
	ModificationTime        int64             `json:"modificationTime"`
	DataChange              bool              `json:"dataChange"`
	Stats                   string            `json:"stats,omitempty"`
	Tags                    map[string]string `json:"tags,omitempty"`
	Vector                  *Vector           `json:"deletionVector,omitzero"`
	BaseRowID               *int64            `json:"baseRowId,omitzero"`
	DefaultRowCommitVersion *int64            `json:"defaultRowCommitVersion,omitzero"`
	ClusteringProvider      string            `json:"clusteringProvider,omitempty"`
}

// A Remove retires a data file. Ours carry no statistics, which hold values.
type Remove struct {
	Path                    string          `json:"path"`
	DeletionTimestamp       int64           `json:"deletionTimestamp"`
	DataChange              bool            `json:"dataChange"`
	ExtendedFileMetadata    bool            `json:"extendedFileMetadata"`
	PartitionValues         PartitionValues `json:"partitionValues"`
	Size                    int64           `json:"size"`
	Vector                  *Vector         `json:"deletionVector,omitzero"`
	BaseRowID               *int64          `json:"baseRowId,omitzero"`
	DefaultRowCommitVersion *int64          `json:"defaultRowCommitVersion,omitzero"`
}

// Retire returns the action that removes the file. Commit dates it.
func (a *Add) Retire(dataChange bool) *Remove {
	return &Remove{
		Path: a.Path, DataChange: dataChange, ExtendedFileMetadata: true, PartitionValues: a.PartitionValues, Size: a.Size,
		Vector: a.Vector, BaseRowID: a.BaseRowID, DefaultRowCommitVersion: a.DefaultRowCommitVersion,
	}
}

// RetireAll returns the actions that remove some files.
func RetireAll(files []*Add, dataChange bool) (removes []*Remove) {
	for _, add := range files {
		removes = append(removes, add.Retire(dataChange))
	}
	return removes
}

// Metadata is the table's schema and settings.
type Metadata struct {
	ID          string `json:"id"`
	Name        string `json:"name,omitempty"`
	Description string `json:"description,omitempty"`
	Format      struct {
		Provider string            `json:"provider"`
		Options  map[string]string `json:"options"`
	} `json:"format"`
	SchemaString     string            `json:"schemaString"`
	PartitionColumns []string          `json:"partitionColumns"`
	Configuration    map[string]string `json:"configuration"`
	CreatedTime      int64             `json:"createdTime,omitzero"`
}

// A Txn records how far an application has written.
type Txn struct {
	AppID       string `json:"appId"`
	Version     int64  `json:"version"`
	LastUpdated int64  `json:"lastUpdated,omitzero"`
}

// A Domain is the settings of one feature or application.
type Domain struct {
	Domain        string `json:"domain"`
	Configuration string `json:"configuration"`
	Removed       bool   `json:"removed"`
}

// PartitionValues maps stored column names to values. An empty value is NULL.
type PartitionValues map[string]string

// MarshalJSON spells an empty value as null.
func (p PartitionValues) MarshalJSON() ([]byte, error) {
	spelled := make(map[string]*string, len(p))
	for name, value := range p {
		if spelled[name] = nil; value != "" {
			spelled[name] = &value
		}
	}
	return json.Marshal(spelled, jsonOptions)
}

// Actions are the contents of a commit or a checkpoint.
type Actions struct {
	// Info is the JSON of the commit's commitInfo, which may hold anything.
	Info     jsontext.Value
	Protocol *Protocol
	Metadata *Metadata
	Txns     []*Txn
	Domains  []*Domain
	Removes  []*Remove
	Adds     []*Add
	// Changes are the commit's change data files.
	Changes []*Add

	sidecars []string
}

// A line is one action. Unknown actions and fields are ignored.
type line struct {
	Info     jsontext.Value `json:"commitInfo,omitzero"`
	Protocol *Protocol      `json:"protocol,omitzero"`
	Metadata *Metadata      `json:"metaData,omitzero"`
	Txn      *Txn           `json:"txn,omitzero"`
	Domain   *Domain        `json:"domainMetadata,omitzero"`
	Remove   *Remove        `json:"remove,omitzero"`
	Add      *Add           `json:"add,omitzero"`
	Change   *Add           `json:"cdc,omitzero"`
	Sidecar  *struct {
		Path string `json:"path"`
	} `json:"sidecar,omitzero"`
}

var jsonOptions = json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true), json.Deterministic(true))

func appendIf[T any](list []*T, item *T) []*T {
	if item == nil {
		return list
	}
	return append(list, item)
}

// parseLine adds one action, and reports whether it was well formed. The JSON
// error itself is dropped, because it can quote statistics.
func (a *Actions) parseLine(text []byte) bool {
	var l line
	if json.Unmarshal(text, &l, jsonOptions) != nil {
		return false
	}
	if l.Info != nil {
		a.Info = l.Info
	}
	if l.Protocol != nil {
		a.Protocol = l.Protocol
	}
	if l.Metadata != nil {
		a.Metadata = l.Metadata
	}
	if l.Sidecar != nil {
		a.sidecars = append(a.sidecars, l.Sidecar.Path)
	}
	a.Txns, a.Domains = appendIf(a.Txns, l.Txn), appendIf(a.Domains, l.Domain)
	a.Removes, a.Adds, a.Changes = appendIf(a.Removes, l.Remove), appendIf(a.Adds, l.Add), appendIf(a.Changes, l.Change)
	return (l.Add == nil || l.Add.Path != "") && (l.Remove == nil || l.Remove.Path != "") && (l.Change == nil || l.Change.Path != "")
}

// ParseActions reads JSON lines. With kinds it reads only the lines that may
// hold one of those actions.
func ParseActions(name string, data []byte, kinds ...string) (*Actions, error) {
	if len(bytes.TrimSpace(data)) == 0 {
		return nil, fault.Corrupt.New("%s is empty", name)
	}
	actions, number := new(Actions), 0
	for text := range bytes.Lines(data) {
		number++
		wanted := len(kinds) == 0 || slices.ContainsFunc(kinds, func(kind string) bool { return bytes.Contains(text, []byte(kind)) })
		if wanted && len(bytes.TrimSpace(text)) > 0 && !actions.parseLine(text) {
			return nil, fault.Corrupt.New("%s: line %d is not a valid action", name, number)
		}
	}
	return actions, nil
}

func (t *Table) readActions(ctx context.Context, key string, kinds ...string) (*Actions, error) {
	data, err := store.ReadAll(ctx, t.Store, key)
	if err != nil {
		return nil, err
	}
	return ParseActions(key, data, kinds...)
}

// ReadCommit returns the actions of a commit: all, or at least the given kinds.
func (t *Table) ReadCommit(ctx context.Context, version int64, kinds ...string) (*Actions, error) {
	return t.readActions(ctx, t.CommitKey(version), kinds...)
}

// lines lists the actions in the order that they are written. In-commit
// timestamps need commitInfo first.
func (a *Actions) lines() []line {
	var lines []line
	for _, l := range []line{{Info: a.Info}, {Protocol: a.Protocol}, {Metadata: a.Metadata}} {
		if l.Info != nil || l.Protocol != nil || l.Metadata != nil {
			lines = append(lines, l)
		}
	}
	for _, txn := range a.Txns {
		lines = append(lines, line{Txn: txn})
	}
	for _, domain := range a.Domains {
		lines = append(lines, line{Domain: domain})
	}
	for _, remove := range a.Removes {
		lines = append(lines, line{Remove: remove})
	}
	for _, add := range a.Adds {
		lines = append(lines, line{Add: add})
	}
	for _, change := range a.Changes {
		lines = append(lines, line{Change: change})
	}
	return lines
}

func (a *Actions) marshal() ([]byte, error) {
	var data bytes.Buffer
	encoder := jsontext.NewEncoder(&data, jsonOptions)
	for _, l := range a.lines() {
		if err := json.MarshalEncode(encoder, &l); err != nil {
			return nil, err
		}
	}
	return data.Bytes(), nil
}

// Operation is the name that the commit gives to what it did.
func (a *Actions) Operation() string { return gjson.GetBytes(a.Info, "operation").Str }

func (a *Actions) is(operation string) bool {
	return bytes.Contains(a.Info, []byte(operation)) && a.Operation() == operation
}

// With returns a copy of the metadata with some properties set, or removed if empty.
func (m *Metadata) With(properties map[string]string) *Metadata {
	changed := *m
	changed.Configuration = map[string]string{}
	maps.Copy(changed.Configuration, m.Configuration)
	for name, value := range properties {
		if changed.Configuration[name] = value; value == "" {
			delete(changed.Configuration, name)
		}
	}
	return &changed
}
