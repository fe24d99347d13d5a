package sqltests

import (
	"bytes"
	"context"
	"io/fs"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/parquet/file"

	"dredge/internal/parallel"
	"dredge/lakefmt/delta/admin"
	. "dredge/lakefmt/laketest"
	"dredge/lakefmt/store"
)

// Tests look at a lake as a folder. If it is in a bucket, that folder is a copy.

func (s *site) storage() store.Store {
	if s.url != "" {
		return OpenCloud(s.url)
	}
	return Must(store.OpenLocal(s.lake))
}

func (s *site) location() string {
	if s.url != "" {
		return strings.Split(s.url, "?")[0]
	}
	return s.lake
}

// download copies the bucket's files, and their old versions too if asked. It returns their bytes.
func (s *site) download(withVersions bool) map[string][]byte {
	ctx, lake := context.Background(), s.storage()
	defer lake.Close()
	var keys []string
	Check(store.Walk(ctx, lake, ".", func(dir string, entries []store.Entry) ([]store.Entry, error) {
		for _, e := range entries {
			if !e.IsDir {
				keys = append(keys, path.Join(dir, e.Name))
			}
		}
		return entries, nil
	}))
	for _, r := range Must(lake.Remnants(ctx, "")) {
		if withVersions && r.Kind == store.OldVersion {
			keys = append(keys, r.Path())
		}
	}
	contents := Must(parallel.Map(ctx, 8, keys, func(ctx context.Context, key string) ([]byte, error) {
		data, _ := store.ReadAll(ctx, lake, key) // the server may have deleted it since
		return data, nil
	}))
	Check(os.RemoveAll(s.lake))
	Check(os.Mkdir(s.lake, 0o777))
	files := map[string][]byte{}
	for i, key := range keys {
		files[key] = contents[i]
		writeFile(filepath.Join(s.lake, key), contents[i])
	}
	return files
}

func writeFile(name string, data []byte) {
	Check(os.MkdirAll(filepath.Dir(name), 0o777))
	Check(os.WriteFile(name, data, 0o666))
}

// path is for reading.
func (s *site) path(key string) string {
	if s.url != "" {
		s.download(false)
	}
	return filepath.Join(s.lake, key)
}

// edit changes the lake behind the server's back.
func (s *site) edit(change func(folder string) error) {
	if s.url == "" {
		Check(change(s.lake))
		return
	}
	before, lake := s.download(false), s.storage()
	defer lake.Close()
	Check(change(s.lake))
	Check(fs.WalkDir(os.DirFS(s.lake), ".", func(key string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		old, existed := before[key]
		delete(before, key)
		if data := Must(os.ReadFile(filepath.Join(s.lake, key))); !existed || !bytes.Equal(old, data) {
			return lake.Put(context.Background(), key, data)
		}
		return nil
	}))
	for key := range before {
		Check(store.Shred(context.Background(), lake, key))
	}
}

func (s *site) write(key, content string) {
	if s.url == "" {
		writeFile(s.path(key), []byte(content))
	} else {
		Check(s.disk.Store.Put(context.Background(), key, []byte(content)))
	}
}

func (s *site) remove(key string) {
	s.edit(func(folder string) error { return os.RemoveAll(filepath.Join(folder, key)) })
}

func (s *site) glob(pattern string) []string { return Must(filepath.Glob(s.path(pattern))) }

func (s *site) checkTables() {
	s.Helper()
	ctx := context.Background()
	for _, table := range append(Must(s.engine.Lake().All(ctx)), Must(s.engine.Lake().SystemTables(ctx))...) {
		for _, problem := range Must(admin.Check(ctx, table)) {
			s.Errorf("dredge check: %s", problem)
		}
	}
}

// holders lists the files under some folders whose names, bytes or
// decompressed pages hold a text. It reads Parquet with arrow-go, not with Dredge.
func holders(text string, dirs ...string) (found []string) {
	for _, dir := range dirs {
		Check(filepath.WalkDir(dir, func(name string, entry fs.DirEntry, err error) error {
			plain, _ := url.PathUnescape(strings.TrimPrefix(name, dir))
			if err == nil && (strings.Contains(plain, text) || !entry.IsDir() && fileHolds(Must(os.ReadFile(name)), text)) {
				found = append(found, name)
			}
			return err
		}))
	}
	return found
}

func fileHolds(data []byte, text string) bool {
	if bytes.Contains(data, []byte(text)) || !bytes.HasSuffix(data, []byte("PAR1")) {
		return bytes.Contains(data, []byte(text))
	}
	r := Must(file.NewParquetReader(bytes.NewReader(data)))
	for g := range r.NumRowGroups() {
		for c := range r.MetaData().NumColumns() {
			for pages := Must(r.RowGroup(g).GetColumnPageReader(c)); pages.Next(); {
				if bytes.Contains(pages.Page().Data(), []byte(text)) {
					return true
				}
			}
		}
	}
	return false
}

// holders searches old versions too.
func (s *site) holders(text string) []string {
	if s.url != "" {
		s.download(true)
	}
	return holders(text, s.lake, s.state)
}

func (s *site) wantGone(text string) {
	s.Helper()
	if found := s.holders(text); found != nil {
		s.Errorf("%q is still in %v", text, found)
	}
	if strings.Contains(serverLog.text(), text) {
		s.Errorf("%q is in the server's log", text)
	}
}

// newSite has its lake in the first of make interop's buckets, if it gave any.
func newSite(t *testing.T) *site { return newSiteAt(t, newURL()) }

func newURL() string {
	if buckets := Buckets(); len(buckets) > 0 {
		return NewLakeIn(buckets[0])
	}
	return ""
}

// newLocalSite is for tests of links, empty folders and files' times.
func newLocalSite(t *testing.T) *site { return newSiteAt(t, "") }
