package delta

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"dredge/internal/fault"
	"dredge/lakefmt/store"
)

// A LogKind says what a file of the log is.
type LogKind uint8

// The kinds of log file that belong to a version.
const (
	CommitFile     LogKind = iota // 7.json
	CheckpointFile                // 7.checkpoint.parquet, .1.3.parquet, .UUID.json or .UUID.parquet
	CompactedFile                 // 4.7.compacted.json
	OtherFile                     // 7.crc, Hadoop's checksum of any of these, a writer's temporary copy
)

// A LogFile is a file of the log whose name starts with a version.
type LogFile struct {
	Name    string
	Kind    LogKind
	Version int64
	// end is the last version of a compacted file.
	end int64
	// parts is the number of files in a checkpoint.
	parts int
}

// A Checkpoint is all the files of one stored snapshot, sidecars aside.
type Checkpoint struct {
	Version int64
	Names   []string
}

// A Listing is what a table's log folder held at one moment.
type Listing struct {
	// Files, Commits and Checkpoints are in order of version.
	Files       []LogFile
	Commits     []int64
	Checkpoints []Checkpoint // the complete ones
	// Others are the entries that belong to no version.
	Others []store.Entry
}

const (
	versionDigits = 20
	// LastCheckpoint names the newest checkpoint, and holds no value.
	LastCheckpoint = "_last_checkpoint"
	// SidecarDir is the folder of the log that holds the file actions of V2 checkpoints.
	SidecarDir = "_sidecars"
)

// CommitKey is the key of a version's commit.
func (t *Table) CommitKey(version int64) string { return t.LogKey(fmt.Sprintf("%020d.json", version)) }

// CheckpointName is the name of the checkpoints that we write.
func CheckpointName(version int64) string { return fmt.Sprintf("%020d.checkpoint.parquet", version) }

func parseVersion(text string) (int64, bool) {
	version, err := strconv.ParseUint(text, 10, 62)
	return int64(version), err == nil && len(text) == versionDigits
}

func parseLogName(name string) (f LogFile, ok bool) {
	number, rest, _ := strings.Cut(strings.TrimLeft(name, "."), ".")
	f = LogFile{Name: name, Kind: OtherFile, parts: 1}
	if f.Version, ok = parseVersion(number); !ok || name[0] == '.' {
		return f, ok
	}
	if rest == "json" {
		f.Kind = CommitFile
		return f, true
	}
	switch words := strings.Split(rest, "."); {
	case rest == "checkpoint.parquet",
		len(words) == 3 && words[0] == "checkpoint" && (words[2] == "json" || words[2] == "parquet"):
		f.Kind = CheckpointFile
	case len(words) == 4 && words[0] == "checkpoint" && words[3] == "parquet":
		part, _ := strconv.Atoi(words[1])
		if f.parts, _ = strconv.Atoi(words[2]); part >= 1 && part <= f.parts {
			f.Kind = CheckpointFile
		}
	case len(words) == 3 && words[1] == "compacted" && words[2] == "json":
		if f.end, ok = parseVersion(words[0]); ok && f.end >= f.Version {
			f.Kind = CompactedFile
		}
	}
	return f, true
}

// VersionOfLogFile returns the last version that a file of the log speaks of, or -1 if its name gives none.
func VersionOfLogFile(name string) int64 {
	if f, ok := parseLogName(name); ok {
		return max(f.Version, f.end)
	}
	return -1
}

// ReadLogFile returns the actions in one commit, checkpoint or sidecar. Any other file has none.
func (t *Table) ReadLogFile(ctx context.Context, key string) (*Actions, error) {
	file, _ := store.SplitVersion(key)
	f, isVersioned := parseLogName(path.Base(key))
	switch {
	case (!isVersioned || f.Kind == OtherFile) && (path.Dir(file) != t.LogKey(SidecarDir) || path.Ext(key) != ".parquet"):
		return new(Actions), nil
	case path.Ext(key) == ".json":
		return t.readActions(ctx, key)
	}
	return t.readParquetActions(ctx, key, true)
}

// List reads the log folder. It never relies on _last_checkpoint, which may be
// stale or empty.
func (t *Table) List(ctx context.Context) (*Listing, error) {
	entries, err := store.ListIfExists(ctx, t.Store, t.LogKey(""))
	if err != nil {
		return nil, err
	}
	log := &Listing{Files: make([]LogFile, 0, len(entries))}
	parts := map[[2]int64][]string{}
	for _, e := range entries {
		f, ok := parseLogName(e.Name)
		if !ok || e.IsDir {
			log.Others = append(log.Others, e)
			continue
		}
		log.Files = append(log.Files, f)
		switch id := [2]int64{f.Version, int64(f.parts)}; f.Kind {
		case CommitFile:
			log.Commits = append(log.Commits, f.Version)
		case CheckpointFile:
			if parts[id] = append(parts[id], f.Name); len(parts[id]) == f.parts {
				log.Checkpoints = append(log.Checkpoints, Checkpoint{f.Version, parts[id]})
				delete(parts, id)
			}
		}
	}
	if len(log.Commits)+len(log.Checkpoints) == 0 {
		return nil, fault.NoTable.New("%s is not a Delta table", t.Dir)
	}
	slices.SortStableFunc(log.Files, func(a, b LogFile) int { return int(a.Version - b.Version) })
	return log, nil
}

// Latest is the newest version.
func (l *Listing) Latest() (version int64) {
	if n := len(l.Commits); n > 0 {
		version = l.Commits[n-1]
	}
	if n := len(l.Checkpoints); n > 0 {
		version = max(version, l.Checkpoints[n-1].Version)
	}
	return version
}

// Earliest is the oldest version that can still be replayed.
func (l *Listing) Earliest() int64 {
	if len(l.Checkpoints) == 0 || l.HasCommit(0) {
		return 0
	}
	return l.Checkpoints[0].Version
}

// HasCommit reports whether a version's JSON file is there.
func (l *Listing) HasCommit(version int64) bool {
	_, found := slices.BinarySearch(l.Commits, version)
	return found
}

// A segment holds the log files behind one version: at most one checkpoint,
// then every later commit.
type segment struct {
	checkpoint *Checkpoint
	commits    []string
}

// segment rejects a gap. A compacted file stands in for commits that are gone.
func (t *Table) segment(l *Listing, version int64) (seg segment, err error) {
	next := int64(0)
	for i, c := range l.Checkpoints {
		if c.Version <= version {
			seg.checkpoint, next = &l.Checkpoints[i], c.Version+1
		}
	}
	for ; next <= version; next++ {
		if l.HasCommit(next) {
			seg.commits = append(seg.commits, t.CommitKey(next))
			continue
		}
		at := slices.IndexFunc(l.Files, func(f LogFile) bool { return f.Kind == CompactedFile && f.Version == next && f.end <= version })
		switch {
		case at >= 0:
			seg.commits, next = append(seg.commits, t.LogKey(l.Files[at].Name)), l.Files[at].end
		case version < l.Earliest():
			return seg, fault.Gone.New("version %d of table %s was vacuumed or has expired; the oldest that can be read is %d", version, t.Dir, l.Earliest())
		default:
			return seg, fault.Corrupt.New("%s is missing: the log has a gap at version %d", t.CommitKey(next), next)
		}
	}
	return seg, nil
}
