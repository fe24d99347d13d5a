package delta_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"dredge/internal/fault"
	"dredge/lakefmt/delta"
	. "dredge/lakefmt/laketest"
	"dredge/lakefmt/schema"
	"dredge/lakefmt/store"
)

const mappingProtocol = `{"protocol":{"minReaderVersion":2,"minWriterVersion":5}}`

// configured spells the first commit of a table whose one column has a physical name, given pairs of properties.
func configured(protocol string, pairs ...string) string {
	column := schema.Optional("name", schema.Of(schema.String))
	column.Metadata = map[string]any{"delta.columnMapping.physicalName": "col-1", "delta.columnMapping.id": 7}
	m := delta.NewMetadata(nil, nil)
	for i := 0; i < len(pairs); i += 2 {
		m.Configuration[pairs[i]] = pairs[i+1]
	}
	m.SchemaString = schema.StructOf(column).JSON()
	return fmt.Sprintf("%s\n{\"metaData\":%s}\n", protocol, Must(json.Marshal(m)))
}

func TestMappingModeIsReadInAnyCase(t *testing.T) {
	for mode, want := range map[string]string{"Name": "col-1 false", "ID": "col-1 true", "None": "name false"} {
		s := Must(logOf(configured(mappingProtocol, delta.PropColumnMapping, mode)).Latest(t.Context()))
		if got := fmt.Sprint(s.Schema.Fields[0].Stored(), " ", s.ByID()); got != want {
			t.Errorf("under %s the stored name, and whether ids are used, are %s, want %s", mode, got, want)
		}
	}
}

func TestUnclearMappingIsRefused(t *testing.T) {
	for commit, want := range map[string]error{
		configured(mappingProtocol, delta.PropColumnMapping, "names"): fault.Unsupported,
		configured(protocol, delta.PropColumnMapping, "name"):         fault.Corrupt,
	} {
		if _, err := logOf(commit).Latest(t.Context()); !errors.Is(err, want) {
			t.Errorf("got %v, want %v", err, want)
		}
	}
}

func TestNewColumnIDsFollowThoseInUse(t *testing.T) {
	s := Must(logOf(configured(mappingProtocol, delta.PropColumnMapping, "id")).Latest(t.Context()))
	columns := schema.StructOf(s.Schema.Fields[0], schema.Optional("more", schema.Of(schema.Long)))
	if id := Must(s.With(Must(s.Define(s.Metadata, columns)))).Schema.Fields[1].ID; id != 8 {
		t.Errorf("the new column has the id %d, want 8", id)
	}
}

func TestDurations(t *testing.T) {
	const refused = -1
	for text, want := range map[string]time.Duration{
		"interval 1 week": 168 * time.Hour, " INTERVAL 2 Days 3 hours": 51 * time.Hour, "1 day -1 hour": 23 * time.Hour,
		"+ 1 day": 24 * time.Hour, "0 months 1.5 seconds": 1500 * time.Millisecond, "0.5 days": 12 * time.Hour,
		"1 month": refused, "-1 day": refused, "7": refused, "interval": refused, "1 day 2": refused, "inf days": refused,
	} {
		s := Must(logOf(configured(protocol, delta.PropLogRetention, text)).Latest(t.Context()))
		got, err := s.Duration(delta.PropLogRetention, 0)
		if err != nil {
			got = refused
		}
		if got != want {
			t.Errorf("%q is %v (%v), want %v", text, got, err, want)
		}
	}
}

func TestCheckpointKeepsStatistics(t *testing.T) {
	const add = `{"add":{"path":"a","size":1,"dataChange":true,"stats":"{\"numRecords\":3}"}}`
	for _, c := range []struct {
		asJSON, asStruct string
		want             bool
	}{{"", "", true}, {"false", "", true}, {"False", "true", true}, {"", "false", true}, {"no", "", true}, {"false", "false", false}} {
		table := logOf(configured(protocol, delta.PropStatsAsJSON, c.asJSON, delta.PropStatsAsStruct, c.asStruct), add)
		Check(Must(table.Latest(t.Context())).WriteCheckpoint(t.Context(), func(*delta.Remove) bool { return true }))
		if records, _ := Must(reopened(table).Latest(t.Context())).Files[0].Statistics().Records(); (records == 3) != c.want {
			t.Errorf("%+v: the checkpoint gives %d records", c, records)
		}
	}
}

func TestManifestsNeverMisrepresentATable(t *testing.T) {
	const vectors = `{"protocol":{"minReaderVersion":3,"minWriterVersion":7,"readerFeatures":["deletionVectors"],"writerFeatures":["deletionVectors"]}}`
	for name, c := range map[string]struct {
		commit string
		want   bool
	}{
		"no vector yet": {configured(vectors) + file("add", "a", ""), true},
		"a vector":      {configured(vectors) + file("add", "a", "v"), false},
		"mapped":        {configured(mappingProtocol, delta.PropColumnMapping, "name") + file("add", "a", ""), false},
	} {
		table, key := logOf(c.commit), "t/"+delta.ManifestDir+"/manifest"
		Check(table.Store.Put(t.Context(), key, []byte("stale\n")))
		Check(Must(table.Latest(t.Context())).RefreshManifests(t.Context()))
		list, err := store.ReadAll(t.Context(), table.Store, key)
		if (err == nil) != c.want || c.want && !strings.HasSuffix(string(list), "t/a\n") {
			t.Errorf("%s: the manifest is %q, %v", name, list, err)
		}
	}
}

func TestSwitchesOfOtherEnginesKeepWhatTheyNeed(t *testing.T) {
	for want, c := range map[string]struct {
		stored []string
		set    map[string]string
	}{
		"needs compatibility": {[]string{delta.PropUniversalFormats, "iceberg", delta.PropIcebergV2, "true"}, map[string]string{delta.PropIcebergV2: "false"}},
		"has hudi":            {[]string{delta.PropUniversalFormats, "hudi"}, map[string]string{delta.PropDeletionVectors: "true"}},
		"cannot both be true": {[]string{delta.PropRowTrackingPaused, "true"}, map[string]string{delta.PropRowTracking: "true"}},
	} {
		s := Must(logOf(configured(mappingProtocol, append(c.stored, delta.PropColumnMapping, "name")...)).Latest(t.Context()))
		if _, err := s.Define(Must(s.Metadata.SetKeepingFiles(c.set)), s.Schema); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestDefinitionsMustBeUTF8(t *testing.T) {
	for name, spoil := range map[string]func(*delta.Metadata, *schema.Field){
		"description":    func(m *delta.Metadata, _ *schema.Field) { m.Description = "\xff" },
		"property name":  func(m *delta.Metadata, _ *schema.Field) { m.Configuration["\xff"] = "a" },
		"property value": func(m *delta.Metadata, _ *schema.Field) { m.Configuration["a"] = "\xff" },
		"column name":    func(_ *delta.Metadata, f *schema.Field) { f.Name = "\xff" },
		"field name":     func(_ *delta.Metadata, f *schema.Field) { f.Type = schema.ArrayOf(schema.Columns("\xff"), true) },
		"comment":        func(_ *delta.Metadata, f *schema.Field) { f.Metadata = map[string]any{delta.MetaComment: "\xff"} },
	} {
		m, columns := delta.NewMetadata(nil, nil), schema.Columns("a")
		spoil(m, &columns.Fields[0])
		if _, err := logOf().Empty().Define(m, columns); err == nil || !strings.Contains(err.Error(), "not valid UTF-8") {
			t.Errorf("%s: %v", name, err)
		}
	}
}
