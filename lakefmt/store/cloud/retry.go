package cloud

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"net/url"
	"slices"
	"syscall"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/aws/smithy-go"
	"github.com/cenkalti/backoff/v5"
	"google.golang.org/api/googleapi"

	"dredge/internal/fault"
	"dredge/lakefmt/store"
)

// A refusal is a service's answer. It leaves out the request's URL, which may hold a signature.
type refusal struct {
	status int
	code   string
}

func (r refusal) Error() string {
	hint := map[string]string{
		"PermanentRedirect":            "; set AWS_REGION to the bucket's region",
		"AuthorizationHeaderMalformed": "; set AWS_REGION to the bucket's region",
		"InvalidAccessKeyId":           "; check the credentials",
		"SignatureDoesNotMatch":        "; check the credentials",
	}[r.code]
	if r.isFull() {
		hint = "; it is full, and VACUUM and DROP TABLE can still free space"
	}
	if r.status == 0 { // one object of a batch
		return "the store answered " + r.code + hint
	}
	return fmt.Sprintf("the store answered %d %s%s", r.status, r.code, hint)
}

func (r refusal) Is(target error) bool {
	switch target { //nolint:errorlint // this is what errors.Is asks
	case fs.ErrNotExist:
		return r.status == http.StatusNotFound && r.code != "NoSuchBucket" && r.code != "ContainerNotFound" || r.code == "NoSuchKey" || r.code == "NoSuchVersion"
	case fs.ErrExist:
		return r.code == "BlobAlreadyExists" || r.status == http.StatusPreconditionFailed
	case fs.ErrPermission:
		return r.status == http.StatusForbidden || r.status == http.StatusUnauthorized || r.code == "AccessDenied"
	case store.ErrInDoubt:
		return r.status >= http.StatusInternalServerError && !r.isFull()
	case syscall.ENOSPC:
		return r.isFull()
	}
	return false
}

// isFull reports whether a store that runs on its owner's disks, as MinIO and Ceph do, has no room or quota left.
func (r refusal) isFull() bool {
	return r.status == http.StatusInsufficientStorage || r.code == "QuotaExceeded" || r.code == "XMinioAdminBucketQuotaExceeded"
}

// passing are the codes that ask for the request again, under a status that does not.
var passing = []string{"ConditionalRequestConflict", "OperationAborted", "RequestTimeout", "SlowDown", "InternalError", "ServiceUnavailable"}

func (r refusal) passes() bool {
	if r.isFull() {
		return false
	}
	return r.status == http.StatusTooManyRequests || r.status == http.StatusRequestTimeout ||
		r.status >= http.StatusInternalServerError && r.status != http.StatusNotImplemented || slices.Contains(passing, r.code)
}

func answered(err error, status int) bool {
	r, ok := errors.AsType[refusal](err)
	return ok && r.status == status
}

// silence is a request that got no answer, or half of one.
type silence struct{ error }

func (s silence) Is(target error) bool { return target == store.ErrInDoubt && !s.unsent() } //nolint:errorlint // this is what errors.Is asks

func (s silence) unsent() bool {
	op, ok := errors.AsType[*net.OpError](s.error)
	return ok && op.Op == "dial"
}

type statusError interface {
	error
	HTTPStatusCode() int
}

// explain turns any SDK's error into a refusal or a silence. Others, such as a lack of credentials, stay as they are.
func explain(err error) error {
	if e, ok := errors.AsType[*azcore.ResponseError](err); ok {
		return refusal{e.StatusCode, e.ErrorCode}
	}
	if e, ok := errors.AsType[*googleapi.Error](err); ok {
		if len(e.Errors) > 0 {
			return refusal{e.Code, e.Errors[0].Reason}
		}
		return refusal{e.Code, http.StatusText(e.Code)}
	}
	if e, ok := errors.AsType[smithy.APIError](err); ok {
		if response, ok := errors.AsType[statusError](err); ok {
			return refusal{response.HTTPStatusCode(), e.ErrorCode()}
		}
	}
	if e, ok := errors.AsType[*url.Error](err); ok {
		return silence{e.Err}
	}
	if e, ok := errors.AsType[net.Error](err); ok {
		return silence{e}
	}
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return silence{io.ErrUnexpectedEOF}
	}
	return err
}

const (
	// maxAttempts waits out half a minute of throttling.
	maxAttempts = 11
	// An endpoint that takes no connection is more likely wrong than busy.
	maxDials = 5
	// attemptTimeout ends a transfer that has stalled.
	attemptTimeout = 5 * time.Minute
)

// retry makes a request until it succeeds, or fails in a way that waiting does not mend.
func retry[T any](ctx context.Context, request func(context.Context) (T, error)) (T, error) {
	attempts, inDoubt := 0, false
	waits := &backoff.ExponentialBackOff{InitialInterval: 40 * time.Millisecond, RandomizationFactor: 0.5, Multiplier: 2, MaxInterval: 10 * time.Second}
	result, err := backoff.Retry(ctx, func() (T, error) {
		attempt, cancel := context.WithTimeout(ctx, attemptTimeout)
		defer cancel()
		result, err := request(attempt)
		if attempts++; err == nil {
			return result, nil
		}
		err = explain(err)
		inDoubt = inDoubt || errors.Is(err, store.ErrInDoubt)
		r, _ := errors.AsType[refusal](err)
		if s, isSilence := errors.AsType[silence](err); attempts < maxAttempts && (r.passes() || isSilence && (!s.unsent() || attempts < maxDials)) {
			return result, err
		}
		return result, backoff.Permanent(err)
	}, backoff.WithBackOff(waits))
	switch {
	case err != nil && ctx.Err() != nil:
		return result, context.Cause(ctx)
	case err != nil && inDoubt:
		return result, doubted{err}
	}
	return result, err
}

// doubted is the last error of a request, some attempt at which may have taken effect.
type doubted struct{ error }

func (d doubted) Unwrap() []error { return []error{d.error, store.ErrInDoubt} }

// try is retry for a request that returns nothing.
func try(ctx context.Context, request func(context.Context) error) error {
	_, err := retry(ctx, func(ctx context.Context) (struct{}, error) { return struct{}{}, request(ctx) })
	return err
}

func failed(op, key string, err error) error {
	if err == nil {
		return nil
	}
	return &fs.PathError{Op: op, Path: key, Err: err}
}

var errUnconditional = fault.Unsupported.New("this store overwrote an object that a conditional put told it to keep, so commits could be lost; Dredge only reads from it")
