// Package cloud keeps a lake in S3, Azure Blob Storage or Google Cloud Storage.
//
// A driver for each service makes single requests. All else is written once,
// above them: retries, read-ahead, uploads in parts, and the check that the
// service honours a conditional put. A folder is a prefix that some object has.
package cloud

import (
	"context"
	"io"

	"dredge/lakefmt/store"
)

// A bucket is one service's driver. Names are whole, with the lake's prefix.
type bucket interface {
	// get reads a span, or the last bytes if its offset is negative. Info has the whole object's size.
	get(ctx context.Context, o object, span store.Span) (io.ReadCloser, store.Info, error)
	head(ctx context.Context, o object) (store.Info, error)
	// list returns one page of what has a prefix, each under its whole name. A delimiter rolls objects up into folders.
	list(ctx context.Context, prefix, delimiter, token string, limit int32) (entries []store.Entry, next string, _ error)
	put(ctx context.Context, name string, data []byte, ifAbsent bool) error
	startUpload(ctx context.Context, name string) (upload, error)
	abortUpload(ctx context.Context, name, id string) error
	// remove takes up to batchSize objects, and returns an error or nil for each.
	remove(ctx context.Context, objects []object) []error
	batchSize() int
	// remnants alone makes many requests, each through retry.
	remnants(ctx context.Context, prefix string) ([]store.Remnant, error)
}

// An object is a name's present bytes, or one version of them.
type object struct{ name, version string }

// An upload is an object that arrives in parts.
type upload interface {
	// part may be called for several parts at once. They count from zero.
	part(ctx context.Context, n int, data []byte) error
	complete(ctx context.Context, parts int) error
	// abort discards the parts.
	abort(ctx context.Context) error
}

// pageSize is the most that all three services list at once.
const pageSize = 1000

// eachPage fetches pages until one names no next. A page may be empty and still name one.
func eachPage[Token comparable](ctx context.Context, fetch func(context.Context, Token) (next Token, _ error)) error {
	var token, none Token
	for {
		next, err := retry(ctx, func(ctx context.Context) (Token, error) { return fetch(ctx, token) })
		if token = next; err != nil || token == none {
			return err
		}
	}
}

// value is what an SDK's optional field holds, or zero.
func value[T any](field *T) (v T) {
	if field != nil {
		v = *field
	}
	return v
}

// optional is the inverse of value.
func optional[T comparable](v T) *T {
	if v == *new(T) {
		return nil
	}
	return &v
}
