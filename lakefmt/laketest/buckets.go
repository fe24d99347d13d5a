package laketest

import (
	"context"
	"crypto/rand"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"

	"dredge/lakefmt/store"
	"dredge/lakefmt/store/cloud"
)

// Buckets lists the URLs in DREDGE_TEST_BUCKETS, through which make interop gives the tests its emulators.
func Buckets() []string { return strings.Fields(os.Getenv("DREDGE_TEST_BUCKETS")) }

// NewLakeIn returns the URL of an empty lake in a bucket.
func NewLakeIn(bucket string) string { return strings.Replace(bucket, "?", "/"+rand.Text()+"?", 1) }

// OpenCloud opens a lake by its URL.
func OpenCloud(url string) store.Store {
	return Must(cloud.Open(context.Background(), url, "", 64<<20))
}

// A FakeS3 is a bucket within this process.
type FakeS3 struct {
	URL     string
	Backend *s3mem.Backend

	mu     sync.Mutex
	tamper Tamper
}

// A Tamper stands between a client and the service.
type Tamper func(w http.ResponseWriter, r *http.Request, service http.Handler)

// FakeBucket is a FakeS3's name.
const FakeBucket = "lake"

// NewFakeS3 also gives the test credentials of its own, so that it looks for no others.
func NewFakeS3(t *testing.T) *FakeS3 {
	for _, name := range []string{"AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_EC2_METADATA_DISABLED"} {
		t.Setenv(name, "true")
	}
	f := &FakeS3{Backend: s3mem.New()}
	Check(f.Backend.CreateBucket(FakeBucket))
	service := gofakes3.New(f.Backend).Server()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		f.mu.Lock()
		tamper := f.tamper
		if f.mu.Unlock(); tamper == nil {
			service.ServeHTTP(w, r)
		} else {
			tamper(w, r, service)
		}
	}))
	t.Cleanup(server.Close)
	f.URL = "s3://" + FakeBucket + "?endpoint=" + server.URL
	return f
}

// Tamper takes all requests from now on, unless it is nil.
func (f *FakeS3) Tamper(tamper Tamper) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.tamper = tamper
}
