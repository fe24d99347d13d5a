package delta_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"dredge/internal/fault"
	"dredge/lakefmt/delta"
	. "dredge/lakefmt/laketest"
	"dredge/lakefmt/schema"
	"dredge/lakefmt/store"
)

const (
	protocol = `{"protocol":{"minReaderVersion":1,"minWriterVersion":2}}`
	metadata = `{"metaData":{"id":"1","format":{"provider":"parquet"},"partitionColumns":[],"configuration":{},"schemaString":` +
		`"{\"type\":\"struct\",\"fields\":[{\"name\":\"name\",\"type\":\"string\",\"nullable\":true,\"metadata\":{}}]}"}}`
	created = protocol + "\n" + metadata
)

// file spells an add or a remove, with an inline vector if one is named.
func file(action, path, vector string) string {
	if vector != "" {
		vector = fmt.Sprintf(`,"deletionVector":{"storageType":"i","pathOrInlineDv":%q,"sizeInBytes":1,"cardinality":1}`, vector)
	}
	return fmt.Sprintf(`{%q:{"path":%q,"size":1,"dataChange":true,"deletionTimestamp":9000000000000%s}}`+"\n", action, path, vector)
}

func logOf(commits ...string) *delta.Table {
	table := &delta.Table{Store: &Disk{Store: store.NewMemory()}, Dir: "t"}
	for version, commit := range commits {
		Check(table.Store.Put(context.Background(), table.CommitKey(int64(version)), []byte(commit)))
	}
	return table
}

func reopened(table *delta.Table) *delta.Table {
	return &delta.Table{Store: table.Store, Dir: table.Dir}
}

func liveFiles(s *delta.Snapshot) string {
	var files []string
	for _, add := range s.Files {
		if files = append(files, add.Path); add.Vector != nil {
			files[len(files)-1] += "+" + add.Vector.PathOrInlineDv
		}
	}
	slices.Sort(files)
	return strings.Join(files, " ")
}

func keepAll(*delta.Remove) bool { return true }

func TestReplay(t *testing.T) {
	steps := []struct{ commit, want string }{
		{created + "\n" + file("add", "a", "") + file("add", "b%20c", ""), "a b%20c"},
		{file("add", "a", "v1") + file("remove", "a", ""), "a+v1 b%20c"},
		{file("remove", "a", "v1") + file("add", "a", "v2"), "a+v2 b%20c"},
		{file("remove", "a", "v1"), "a+v2 b%20c"},
		{file("remove", "memory:/t/b%20c", ""), "a+v2"},
		{file("remove", "a", "v2") + file("add", "a", "") + `{"unknownAction":{}}`, "a"},
	}
	// A warm reader, a cold one and one that starts at a checkpoint must agree.
	for checkpoint := range steps {
		warm := logOf()
		for version, step := range steps {
			Check(warm.Store.Put(t.Context(), warm.CommitKey(int64(version)), []byte(step.commit)))
			if version == checkpoint {
				Check(Must(warm.Latest(t.Context())).WriteCheckpoint(t.Context(), keepAll))
			}
			for _, reader := range []*delta.Table{warm, reopened(warm)} {
				if got := liveFiles(Must(reader.Latest(t.Context()))); got != step.want {
					t.Errorf("version %d, checkpoint %d: got %s, want %s", version, checkpoint, got, step.want)
				}
			}
		}
	}
}

func TestLaterReadTakesOnlyNewCommits(t *testing.T) {
	table := logOf(created, file("add", "a", ""))
	Must(table.Latest(t.Context()))
	Check(table.Store.Put(t.Context(), table.CommitKey(2), []byte(file("add", "b", ""))))
	disk := table.Store.(*Disk)
	disk.Opened()
	if files, opened := liveFiles(Must(table.Latest(t.Context()))), disk.Opened(); files != "a b" || !slices.Equal(opened, []string{table.CommitKey(2)}) {
		t.Errorf("found %s by reading %v", files, opened)
	}
}

func TestBadLogsAreRefusedByName(t *testing.T) {
	features := `{"protocol":{"minReaderVersion":3,"minWriterVersion":7,"readerFeatures":[%s],"writerFeatures":[%s]}}` + "\n" + metadata
	gap := logOf(created, file("add", "a", ""), file("add", "b", ""))
	Check(gap.Store.Delete(t.Context(), gap.CommitKey(1)))
	for cause, table := range map[string]*delta.Table{
		"gap at version 1": gap,
		"1.json: line 2":   logOf(created, file("add", "a", "")+`{"add":{"path":"b","stats":"Dennis`),
		"1.json is empty":  logOf(created, ""),
		"no protocol":      logOf(metadata),
		"teleportation":    logOf(fmt.Sprintf(features, `"teleportation"`, `"teleportation"`)),
		"levitation":       logOf(fmt.Sprintf(features, ``, `"levitation"`)),
	} {
		s, err := table.Latest(t.Context())
		if err == nil {
			_, err = s.Commit(t.Context(), delta.Operation{Name: delta.OpVacuumStart}, new(delta.Actions))
		}
		if text := fmt.Sprint(err); !strings.Contains(text, cause) || strings.Contains(text, "Dennis") {
			t.Errorf("want %s, got %v", cause, err)
		}
	}
}

func TestCommitNeverFillsTheGapOfACut(t *testing.T) {
	ctx, table := t.Context(), logOf(created)
	stale := Must(reopened(table).Latest(ctx))
	s := Must(table.Latest(ctx))
	for range 3 {
		s = Must(s.Commit(ctx, delta.Operation{Name: "WRITE"}, new(delta.Actions)))
	}
	Check(s.WriteCheckpoint(ctx, keepAll))
	for version := range s.Version {
		Check(table.Store.Delete(ctx, table.CommitKey(version)))
	}
	_, err := stale.Commit(ctx, delta.Operation{Name: "WRITE"}, &delta.Actions{Adds: []*delta.Add{{Path: "late"}}})
	if !errors.Is(err, delta.ErrLost) || Must(store.Exists(ctx, table.Store, table.CommitKey(1))) {
		t.Errorf("got %v", err)
	}
}

func TestOtherEnginesLiteralsAreNotShown(t *testing.T) {
	table := logOf(created, `{"commitInfo":{"operation":"DELETE","operationMetrics":{"numDeletedRows":"1","who":"Dennis"},`+
		`"operationParameters":{"predicate":"[\"(name#40 = Dennis)\"]","comment":"Dennis"}}}`)
	event := Must(Must(table.Latest(t.Context())).Events(t.Context(), []int64{1}))[0]
	if event.Parameters != `{"predicate":"[\"name\"]"}` || event.Metrics != `{"numDeletedRows":"1"}` || strings.Contains(fmt.Sprint(event), "Dennis") {
		t.Errorf("got %+v", event)
	}
}

// FuzzCommit holds that whatever replays also survives a checkpoint.
func TestCommitHasOneActionForEachApplication(t *testing.T) {
	table := &delta.Table{Store: store.NewMemory(), Dir: "t"}
	actions := Must(table.Empty().Define(delta.NewMetadata(nil, nil), schema.Columns("a")))
	actions.Txns = []*delta.Txn{{AppID: "app", Version: 1}, {AppID: "app", Version: 2}}
	Must(table.Empty().Commit(t.Context(), delta.Operation{}, actions))
	if txns := Must(table.ReadCommit(t.Context(), 0)).Txns; len(txns) != 1 || txns[0].Version != 2 {
		t.Errorf("the commit has %v", txns)
	}
}

func FuzzCommit(f *testing.F) {
	f.Add(created + "\n" + file("add", "a", "v") + file("remove", "b", ""))
	f.Add(`{"txn":{"appId":"x","version":1}}` + "\n" + `{"add":{"path":"p=%2F/a","partitionValues":{"p":null},"stats":"{\"minValues\":{\"name\":1}}"}}`)
	f.Fuzz(func(t *testing.T, commit string) {
		table := logOf(created, commit)
		s, err := table.Latest(t.Context())
		if err != nil {
			if !strings.Contains(err.Error(), table.CommitKey(1)) && !strings.HasPrefix(err.Error(), "table t") {
				t.Fatalf("the error names no file: %v", err)
			}
			return
		}
		if s.WriteCheckpoint(t.Context(), keepAll) == nil {
			if got := liveFiles(Must(reopened(table).Latest(t.Context()))); got != liveFiles(s) {
				t.Fatalf("got %s, want %s", got, liveFiles(s))
			}
		}
	})
}

func FuzzCheckpoint(f *testing.F) {
	ctx, sound := f.Context(), logOf(created, file("add", "a", "v")+file("remove", "b", ""))
	key := sound.LogKey(delta.CheckpointName(1))
	Check(Must(sound.Latest(ctx)).WriteCheckpoint(ctx, keepAll))
	checkpoint, rng := Must(store.ReadAll(ctx, sound.Store, key)), Seeded(1)
	for range 300 {
		damaged := slices.Clone(checkpoint)
		damaged[rng.IntN(len(damaged))] ^= 1 << rng.IntN(8)
		f.Add(damaged)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		table := logOf()
		Check(table.Store.Put(t.Context(), key, data))
		_, err := table.Latest(t.Context())
		if errors.Is(err, fault.Internal) || err != nil && !strings.Contains(err.Error(), key) && !strings.HasPrefix(err.Error(), "table t") {
			t.Fatal(err)
		}
	})
}
