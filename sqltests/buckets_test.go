package sqltests

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"dredge/catalog"
	. "dredge/lakefmt/laketest"
	"dredge/lakefmt/store"
)

// softDeleting is a store that remembers, for some time, that it had each file which it deletes.
type softDeleting struct {
	store.Store
	period  time.Duration
	mu      sync.Mutex
	deleted []store.Remnant
}

func (s *softDeleting) Delete(ctx context.Context, keys ...string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, key := range keys {
		if info, err := s.Stat(ctx, key); err == nil {
			s.deleted = append(s.deleted, store.Remnant{Key: key, Kind: store.SoftDeleted, ID: "1", Written: info.Modified, Until: time.Now().Add(s.period)})
		}
	}
	return s.Store.Delete(ctx, keys...)
}

func (s *softDeleting) Remnants(_ context.Context, prefix string) ([]store.Remnant, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(s.deleted), func(r store.Remnant) bool { return !strings.HasPrefix(r.Key, prefix) || time.Now().After(r.Until) }), nil
}

func TestErasureWaitsOutSoftDelete(t *testing.T) {
	s := newLocalSite(t)
	bucket := &softDeleting{Store: s.storage(), period: time.Hour}
	s.reopen(bucket)
	s.root.all(taggedTables...)
	s.root.all(uncheckedRetention, "CREATE TABLE other AS SELECT 1 AS id", "ERASE SUBJECT id = 1 RETAIN 0 HOURS")
	s.root.want("SELECT status, detail FROM dredge.erasures", "pending | ...soft-deleted objects...")
	if answer := strings.Join(s.root.rows("VACUUM people"), "\n"); !strings.Contains(answer, "the store's soft delete keeps it") {
		t.Errorf("VACUUM answers %s", answer)
	}
	// What was written after the person had gone cannot hold them, or else a busy lake would wait for ever.
	bucket.deleted = nil
	s.write("landed.csv", "id")
	Check(os.Chtimes(s.path("landed.csv"), time.Time{}, time.Now().Add(time.Second)))
	Check(bucket.Delete(t.Context(), "landed.csv"))
	s.root.must("FINISH ERASURES")
	s.root.want("SELECT status FROM dredge.erasures", "complete")
}

func TestErasureNeedsToSeeOldVersions(t *testing.T) {
	fake := NewFakeS3(t)
	s := newSiteAt(t, fake.URL)
	s.root.all(taggedTables...)
	fake.Tamper(func(w http.ResponseWriter, r *http.Request, service http.Handler) {
		if !r.URL.Query().Has("versions") {
			service.ServeHTTP(w, r)
			return
		}
		w.WriteHeader(http.StatusForbidden)
		fmt.Fprint(w, "<Error><Code>AccessDenied</Code></Error>")
	})
	s.root.all(uncheckedRetention, "ERASE FROM people WHERE id = 1 RETAIN 0 HOURS")
	s.root.want("SELECT status, detail FROM dredge.erasures", "blocked | ...list the old versions of s3://lake...403 AccessDenied; allow that...")
	fake.Tamper(nil)
	s.root.must("FINISH ERASURES")
	s.root.want("SELECT status FROM dredge.erasures", "complete")
}

func TestVacuumAbortsAbandonedUploads(t *testing.T) {
	s := newSiteAt(t, NewFakeS3(t).URL)
	s.root.all("CREATE TABLE t AS SELECT 1 AS id", uncheckedRetention)
	uploads := func() int { return len(Must(s.disk.Remnants(t.Context(), ""))) }
	w := Must(s.storage().Create(t.Context(), "t/abandoned.parquet"))
	for Must(w.Write(make([]byte, 9<<20))); uploads() == 0; {
		time.Sleep(time.Millisecond)
	}
	if s.root.must("VACUUM t"); uploads() != 1 {
		t.Error("a young upload was aborted")
	}
	if s.root.must("VACUUM t RETAIN 0 HOURS"); uploads() != 0 {
		t.Error("an old upload was left")
	}
	if err := w.Close(); !strings.Contains(fmt.Sprint(err), "aborted") {
		t.Errorf("its writer got %v", err)
	}
}

func TestFindFetchesOnlyTheKeyColumn(t *testing.T) {
	fake := NewFakeS3(t)
	s := newSiteAt(t, fake.URL)
	s.root.numbers("n", 100_000, "")
	s.root.must("CREATE TABLE t AS SELECT 2 * id AS id, sha2(name, 512) AS wide FROM n")
	var mu sync.Mutex
	fetched := 0
	fake.Tamper(func(w http.ResponseWriter, r *http.Request, service http.Handler) {
		var first, last int
		if n, _ := fmt.Sscanf(r.Header.Get("Range"), "bytes=%d-%d", &first, &last); n == 2 && path.Ext(r.URL.Path) == ".parquet" {
			mu.Lock()
			fetched += last - first
			mu.Unlock()
		}
		service.ServeHTTP(w, r)
	})
	if s.root.must("DELETE FROM t WHERE id % 2 = 1"); fetched == 0 || fetched > 1<<20 {
		t.Errorf("it fetched %d bytes of 12 MB", fetched)
	}
}

func TestMountedLakesAreDatabases(t *testing.T) {
	s, folder := newLocalSite(t), t.TempDir()
	address := catalog.Address{Root: s.lake, Mounts: []string{"eu=" + folder, "us=" + NewFakeS3(t).URL}}
	s.reopen(Must(address.Open(t.Context(), 0)))
	s.root.all("CREATE TABLE eu.people AS SELECT 'crashaw@example.com' AS email UNION ALL SELECT 'bo@example.com'",
		"ALTER TABLE eu.people ALTER COLUMN email SET TAGS ('identifier' = 'email')", "CREATE TABLE us.people SHALLOW CLONE eu.people",
		"BEGIN", "INSERT INTO eu.people VALUES ('cy@example.com')", "INSERT INTO us.people VALUES ('di@example.com')", "COMMIT",
		"ERASE SUBJECT email = 'crashaw@example.com'")
	s.root.want("SELECT * FROM delta.`s3a://lake/people` UNION ALL SELECT * FROM eu.people ORDER BY 1", "bo@example.com", "bo@example.com", "cy@example.com", "di@example.com")
	s.root.wantError("DROP DATABASE us CASCADE", 1142, "cannot be dropped")

	s.restart()
	s.root.all(uncheckedRetention)
	s.root.wantError("FINISH ERASURES RETAIN 0 HOURS", 1210, "covers the mount eu")
	s.reopen(Must(address.Open(t.Context(), 0)))
	s.root.all(uncheckedRetention, "FINISH ERASURES RETAIN 0 HOURS")
	if s.root.want("SELECT status FROM dredge.erasures", "complete"); holders("crashaw", folder) != nil {
		t.Error("the mount still holds the person")
	}

	for mount, cause := range map[string]string{"_dredge=" + folder: "NAME=", "a=" + s.lake + "/_dredge": "overlaps", "dredge=" + folder: "NAME=", "b": "NAME="} {
		if _, err := (catalog.Address{Root: s.lake, Mounts: []string{mount}}).Open(t.Context(), 0); !strings.Contains(fmt.Sprint(err), cause) {
			t.Errorf("mounting %s: %v", mount, err)
		}
	}
}
