package admin

import (
	"bufio"
	"context"
	"errors"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"dredge/internal/fault"
	"dredge/lakefmt/store"
)

// A streaming sink is a folder that Spark's file sink writes. A task that fails
// leaves its file there, and the retry writes the same rows again, so only the
// files in the sink's log count.
//
// The log has a file for each batch, named by its number: the line "v1", then a
// JSON object for each data file. A batch named "9.compact" also lists the files
// of all the batches before it.
const (
	sinkLogDir    = "_spark_metadata"
	compactSuffix = ".compact"
	// maxSinkLine bounds a line of the log, which holds one path.
	maxSinkLine = 1 << 20
)

// DataFiles is store.Files without the files that a streaming sink has not committed.
// The sink may be the folder itself, or lie above or below it. A key that names a file gives that file.
func DataFiles(ctx context.Context, s store.Store, key string) ([]string, error) {
	keys, sinks, err := walkForSinks(ctx, s, key)
	if err != nil {
		return nil, err
	}
	if len(keys) == 0 {
		return store.Files(ctx, s, key)
	}
	for dir := key; dir != path.Dir(dir); {
		dir = path.Dir(dir)
		entries, err := store.ListIfExists(ctx, s, path.Join(dir, sinkLogDir))
		if err != nil {
			return nil, err
		}
		if len(entries) > 0 {
			sinks = append(sinks, dir)
		}
	}
	for _, dir := range sinks {
		log, err := readSinkLog(ctx, s, dir)
		if err != nil {
			return nil, err
		}
		keys = slices.DeleteFunc(keys, func(key string) bool { return store.Within(key, dir) && !log.has(key) })
	}
	return keys, nil
}

// walkForSinks returns the visible files below a folder, and the folders there that are sinks.
func walkForSinks(ctx context.Context, s store.Store, root string) (keys, sinks []string, err error) {
	err = store.Walk(ctx, s, root, func(dir string, entries []store.Entry) ([]store.Entry, error) {
		if slices.ContainsFunc(entries, func(e store.Entry) bool { return e.Name == sinkLogDir }) {
			sinks = append(sinks, dir)
		}
		entries = slices.DeleteFunc(entries, store.Entry.Hidden)
		for _, e := range entries {
			if !e.IsDir {
				keys = append(keys, path.Join(dir, e.Name))
			}
		}
		return entries, nil
	})
	return keys, sinks, err
}

// A sinkLog holds the files that a sink has committed.
type sinkLog struct {
	dir string
	// byName has, for a file's name, the full paths that end in it.
	byName map[string][]string
}

// has goes by the part of a key below the sink. The log's paths are absolute,
// and the folder may have been moved, or be known to us by another URL.
func (l sinkLog) has(key string) bool {
	below := "/" + strings.TrimPrefix(key, l.dir+"/")
	return slices.ContainsFunc(l.byName[path.Base(key)], func(full string) bool { return strings.HasSuffix(full, below) })
}

func readSinkLog(ctx context.Context, s store.Store, dir string) (sinkLog, error) {
	log := sinkLog{dir: dir, byName: map[string][]string{}}
	batches, err := liveBatches(ctx, s, path.Join(dir, sinkLogDir))
	if err != nil {
		return log, err
	}
	for _, key := range batches {
		if err := log.readBatch(ctx, s, key); err != nil {
			return log, err
		}
	}
	return log, nil
}

// liveBatches returns the keys of the newest compacted batch and of those after it, in order.
func liveBatches(ctx context.Context, s store.Store, logDir string) ([]string, error) {
	entries, err := store.ListIfExists(ctx, s, logDir)
	if err != nil {
		return nil, err
	}
	names := map[int64]string{}
	first, last := int64(0), int64(-1)
	for _, e := range entries {
		digits, isCompact := strings.CutSuffix(e.Name, compactSuffix)
		number, err := strconv.ParseInt(digits, 10, 64)
		if err != nil {
			continue // a checksum or a temporary file
		}
		names[number], last = e.Name, max(last, number)
		if isCompact {
			first = max(first, number)
		}
	}
	var keys []string
	for after := int64(0); after <= last-first; after++ {
		name, exists := names[first+after]
		if !exists {
			return nil, fault.Corrupt.New("%s lacks batch %d, so it is unknown which files the stream has committed", logDir, first+after)
		}
		keys = append(keys, path.Join(logDir, name))
	}
	return keys, nil
}

func (l sinkLog) readBatch(ctx context.Context, s store.Store, key string) (err error) {
	r, err := s.Open(ctx, key, store.Fresh)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, r.Close()) }()
	lines := bufio.NewScanner(store.Whole(r))
	lines.Buffer(nil, maxSinkLine)
	if !lines.Scan() || lines.Text() != "v1" {
		return errors.Join(lines.Err(), fault.Corrupt.New("%s does not start as a streaming sink's log of version 1 does", key))
	}
	for number := 2; lines.Scan(); number++ {
		if !l.record(lines.Text()) {
			return fault.Corrupt.New("%s: line %d does not describe a file", key, number)
		}
	}
	if err := lines.Err(); err != nil {
		return fault.Corrupt.New("%s: %w", key, err)
	}
	return nil
}

// record applies a line of the log, and reports whether it was well formed.
func (l sinkLog) record(line string) bool {
	if line == "" {
		return true
	}
	full, action := gjson.Get(line, "path").Str, gjson.Get(line, "action").Str
	if !gjson.Valid(line) || full == "" || action != "add" && action != "delete" {
		return false
	}
	// Spark 2 wrote paths as they are, and later versions write URIs.
	spellings := []string{full}
	if unescaped, err := url.PathUnescape(full); err == nil && unescaped != full {
		spellings = append(spellings, unescaped)
	}
	for _, spelling := range spellings {
		name := path.Base(spelling)
		l.byName[name] = slices.DeleteFunc(l.byName[name], func(other string) bool { return other == spelling })
		if action == "add" {
			l.byName[name] = append(l.byName[name], spelling)
		}
	}
	return true
}
