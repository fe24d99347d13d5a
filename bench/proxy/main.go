// Command proxy stands between the benchmarks and an object store. It delays each
// request, and at /_counts gives the requests and bytes since it was last asked.
package main

import (
	"flag"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httputil"
	"sync"
	"sync/atomic"
	"time"
)

type buffers struct{ sync.Pool }

func (b *buffers) Get() []byte    { return *b.Pool.Get().(*[]byte) }
func (b *buffers) Put(buf []byte) { b.Pool.Put(&buf) }

type counted struct {
	io.ReadCloser
	bytes *atomic.Int64
}

func (c counted) Read(p []byte) (int, error) {
	n, err := c.ReadCloser.Read(p)
	c.bytes.Add(int64(n))
	return n, err
}

func main() {
	listen, store, delay := flag.String("listen", "", "our address"), flag.String("store", "", "its address"), flag.Duration("delay", 0, "for each request")
	flag.Parse()
	var requests, read, written atomic.Int64
	proxy := &httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) { r.Out.URL.Scheme, r.Out.URL.Host = "http", *store },
		ModifyResponse: func(r *http.Response) error {
			r.Body = counted{r.Body, &read}
			return nil
		},
		Transport:  &http.Transport{MaxIdleConnsPerHost: 256, DisableCompression: true, WriteBufferSize: 256 << 10},
		BufferPool: &buffers{sync.Pool{New: func() any { return new(make([]byte, 256<<10)) }}},
	}
	log.Fatal(http.ListenAndServe(*listen, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/_counts" {
			fmt.Fprintln(w, requests.Swap(0), read.Swap(0), written.Swap(0))
			return
		}
		requests.Add(1)
		written.Add(max(0, r.ContentLength))
		time.Sleep(*delay)
		proxy.ServeHTTP(w, r)
	})))
}
