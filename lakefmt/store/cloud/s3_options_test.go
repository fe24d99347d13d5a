package cloud_test

import (
	"errors"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"dredge/internal/fault"
	. "dredge/lakefmt/laketest"
	"dredge/lakefmt/store"
	"dredge/lakefmt/store/cloud"
)

func TestS3OptionsReachEveryRequest(t *testing.T) {
	const arn = "arn:aws:kms:eu-west-1:111122223333:key/1234"
	for options, want := range map[string]struct{ encryption, key, payer string }{
		"":                                 {},
		"&sse=AES256&requester_pays=false": {encryption: "AES256"},
		"&sse=aws:kms":                     {encryption: "aws:kms"},
		"&requester_pays=true&sse_kms_key_id=" + arn: {"aws:kms", arn, "requester"},
	} {
		fake := NewFakeS3(t)
		var newObjects atomic.Int32
		fake.Tamper(func(w http.ResponseWriter, r *http.Request, service http.Handler) {
			got, expected, query := want, want, r.URL.Query()
			got.encryption = r.Header.Get("X-Amz-Server-Side-Encryption")
			got.key = r.Header.Get("X-Amz-Server-Side-Encryption-Aws-Kms-Key-Id")
			got.payer = r.Header.Get("X-Amz-Request-Payer")
			// S3 takes these only with the request that starts an object.
			if r.Method == http.MethodPut && !query.Has("uploadId") || r.Method == http.MethodPost && query.Has("uploads") {
				newObjects.Add(1)
			} else {
				expected.encryption, expected.key = "", ""
			}
			isSigned := strings.Contains(r.Header.Get("Authorization"), "x-amz-request-payer")
			if got != expected || isSigned != (want.payer != "") {
				t.Errorf("%q: %s %s has %v", options, r.Method, r.URL, got)
			}
			service.ServeHTTP(w, r)
		})
		ctx, s := t.Context(), OpenCloud(fake.URL+options)
		Check(s.PutIfAbsent(ctx, "t/small", []byte("x")))
		w := Must(s.Create(ctx, "t/large"))
		Must(w.Write(make([]byte, 9<<20)))
		Check(w.Close())
		Must(store.ReadAll(ctx, s, "t/small"))
		Must(s.Stat(ctx, "t/small"))
		Must(s.List(ctx, "t"))
		Check(store.Shred(ctx, s, "t/small", "t/large"))
		if n := newObjects.Load(); n != 4 { // the probe is put twice
			t.Errorf("%q: %d requests started an object", options, n)
		}
	}
}

func TestBadS3OptionsAreRefused(t *testing.T) {
	fake := NewFakeS3(t)
	for _, options := range []string{"sse=", "sse=kms", "sse=AES256&sse_kms_key_id=k", "sse_kms_key_id=", "requester_pays=maybe"} {
		if _, err := cloud.Open(t.Context(), fake.URL+"&"+options, "", 0); !errors.Is(err, fault.Invalid) {
			t.Errorf("%s: %v", options, err)
		}
	}
	if _, err := cloud.Open(t.Context(), strings.Replace(fake.URL, "s3:", "gs:", 1)+"&sse=AES256", "", 0); !errors.Is(err, fault.Invalid) {
		t.Errorf("for Google: %v", err)
	}
}

func TestFullBucketStillDeletes(t *testing.T) {
	fake, _ := newLake(t)
	fake.Tamper(func(w http.ResponseWriter, r *http.Request, service http.Handler) {
		if r.Method == http.MethodPut {
			refusing(http.StatusInsufficientStorage, "XMinioStorageFull")(w, r, service)
		} else {
			service.ServeHTTP(w, r)
		}
	})
	s := OpenCloud(fake.URL)
	if err := s.Put(t.Context(), "second", nil); !store.IsFull(err) || errors.Is(err, store.ErrInDoubt) {
		t.Errorf("a put: %v", err)
	}
	Check(s.Delete(t.Context(), "first"))
	if Must(store.Exists(t.Context(), s, "first")) {
		t.Error("the object is still there")
	}
}
