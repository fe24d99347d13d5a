package cloud

import (
	"cmp"
	"context"
	"io/fs"
	"net/http"
	"net/url"
	"path"
	"strings"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/sync/semaphore"

	"dredge/internal/fault"
	"dredge/lakefmt/store"
)

// services gives the service behind each scheme that Hadoop and delta-rs use.
var services = map[string]string{"s3": "s3", "s3a": "s3", "s3n": "s3", "gs": "gs", "az": "az", "abfs": "az", "abfss": "az", "wasbs": "az"}

// An address is where a lake is in a service.
type address struct {
	// root is the URL as it was given, up to the end of the bucket's name and account.
	root, service, bucketName, account string
	// prefix is empty, or ends in a slash.
	prefix string
}

func parseAddress(location string) (a address, ok bool) {
	scheme, rest, _ := strings.Cut(location, "://")
	host, folder, _ := strings.Cut(rest, "/")
	a.root, a.service = scheme+"://"+host+"/", services[strings.ToLower(scheme)]
	a.bucketName, a.account, _ = strings.Cut(host, "@")
	if folder = path.Clean(folder); folder != "." {
		a.prefix = folder + "/"
	}
	return a, a.service != "" && a.bucketName != "" && fs.ValidPath(folder) && (a.account == "" || a.service == "az")
}

// Open returns the lake at a URL, which may end in ?endpoint=URL. Each of its three buffers takes up to so many bytes.
func Open(ctx context.Context, location, endpoint string, buffer int64) (_ *Store, err error) {
	location, query, _ := strings.Cut(location, "?")
	options, err := url.ParseQuery(query)
	a, ok := parseAddress(location)
	if endpoint = cmp.Or(options.Get("endpoint"), endpoint); !ok {
		return nil, fault.Invalid.New("a lake is a folder, s3://BUCKET/PATH, gs://BUCKET/PATH, az://CONTAINER/PATH or abfss://CONTAINER@ACCOUNT.dfs.core.windows.net/PATH")
	}
	var softDeletedUntil time.Time
	if err == nil && a.service == "gs" && options.Has(optionSoftDeletedUntil) {
		softDeletedUntil, err = time.Parse(time.DateOnly, options.Get(optionSoftDeletedUntil))
		options.Del(optionSoftDeletedUntil)
	}
	var s3Settings s3Options
	if err == nil && a.service == "s3" {
		if s3Settings, err = takeS3Options(options); err != nil {
			return nil, err
		}
	}
	if options.Del("endpoint"); err != nil || len(options) > 0 {
		return nil, fault.Invalid.New("the only options of a lake's URL are endpoint, for s3:// %s, %s and %s, and for gs:// %s=YYYY-MM-DD; "+
			"credentials come from the environment", optionSSE, optionKMSKey, optionRequesterPays, optionSoftDeletedUntil)
	}
	if endpoint != "" && !strings.HasPrefix(endpoint, "http://") && !strings.HasPrefix(endpoint, "https://") {
		return nil, fault.Invalid.New("an endpoint starts with https:// or http://")
	}
	buffer = max(buffer, 2*blockBytes)
	s := &Store{address: a, transport: http.DefaultTransport.(*http.Transport).Clone(), reading: semaphore.NewWeighted(buffer), writing: semaphore.NewWeighted(buffer)}
	// Many connections carry more than one does. Objects must arrive as they are stored.
	s.transport.Protocols, s.transport.TLSClientConfig = new(http.Protocols), nil
	s.transport.Protocols.SetHTTP1(true)
	s.transport.MaxIdleConns, s.transport.MaxIdleConnsPerHost, s.transport.DisableCompression, s.transport.ResponseHeaderTimeout = 0, 256, true, time.Minute
	if s.tails, err = lru.New[string, tail](int(buffer / tailBytes)); err != nil {
		return nil, err
	}
	switch ctx = context.WithoutCancel(ctx); a.service {
	case "s3":
		s.bucket, err = openS3(ctx, a, endpoint, s.transport, s3Settings)
	case "az":
		s.bucket, err = openAzure(a, endpoint, s.transport)
	default:
		s.bucket, err = openGCS(ctx, a, endpoint, s.transport, softDeletedUntil)
	}
	return s, err
}

// Key implements store.Store.
func (a address) Key(location string) (string, error) {
	other, ok := parseAddress(location)
	account := func(host string) string { return strings.Split(host, ".")[0] }
	if key, within := strings.CutPrefix(other.prefix, a.prefix); ok && within && other.service == a.service && other.bucketName == a.bucketName &&
		(a.account == "" || other.account == "" || account(a.account) == account(other.account)) {
		return path.Clean(key), nil
	}
	return "", fault.Denied.New("%s is outside the lake", location)
}

// Location implements store.Store.
func (a address) Location(key string) string {
	return strings.TrimSuffix(a.root+path.Join(a.prefix, key), "/.")
}

// oddPart comes before a part of an object's name that no path can have, so that an erasure's search still reaches the object.
const oddPart = ".part-"

func spell(part string) string {
	if part == "" || part == "." || part == ".." || strings.HasPrefix(part, oddPart) || strings.HasPrefix(part, store.VersionFolder) {
		return oddPart + part
	}
	return part
}

func mapParts(name string, change func(string) string) string {
	parts := strings.Split(name, "/")
	for i := range parts {
		parts[i] = change(parts[i])
	}
	return strings.Join(parts, "/")
}

func (a address) key(name string) string { return mapParts(strings.TrimPrefix(name, a.prefix), spell) }

func (a address) name(key string) string {
	return a.prefix + mapParts(key, func(part string) string { return strings.TrimPrefix(part, oddPart) })
}

func (a address) folder(dir string) string {
	if dir == "." {
		return a.prefix
	}
	return a.name(dir) + "/"
}

func (a address) object(key string) object {
	file, version := store.SplitVersion(key)
	return object{a.name(file), version}
}
