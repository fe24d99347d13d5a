package cloud

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/aws/smithy-go/logging"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"dredge/internal/fault"
	"dredge/lakefmt/store"
)

type s3Bucket struct {
	client *s3.Client
	name   *string
	s3Options
}

func openS3(ctx context.Context, a address, endpoint string, transport *http.Transport, options s3Options) (bucket, error) {
	settings, err := config.LoadDefaultConfig(ctx, config.WithDefaultRegion("us-east-1"), config.WithLogger(logging.Nop{}))
	if err != nil {
		return nil, err
	}
	if own, ok := settings.HTTPClient.(*awshttp.BuildableClient); ok { // it has any AWS_CA_BUNDLE
		transport.TLSClientConfig = own.GetTransport().TLSClientConfig
	}
	credentials := settings.Credentials
	settings.Credentials = aws.CredentialsProviderFunc(func(ctx context.Context) (aws.Credentials, error) {
		found, err := credentials.Retrieve(ctx)
		if err != nil { // it must not read as the bucket's answer
			err = fault.Denied.New("there are no AWS credentials: %s", err.Error())
		}
		return found, err
	})
	return &s3Bucket{name: &a.bucketName, s3Options: options, client: s3.NewFromConfig(settings, func(o *s3.Options) {
		o.BaseEndpoint = cmp.Or(optional(endpoint), o.BaseEndpoint)
		o.UsePathStyle, o.Retryer, o.RetryMaxAttempts, o.ContinueHeaderThresholdBytes = o.BaseEndpoint != nil, aws.NopRetryer{}, 0, -1
		o.HTTPClient = &http.Client{Transport: transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
		o.RequestChecksumCalculation, o.ResponseChecksumValidation = aws.RequestChecksumCalculationWhenRequired, aws.ResponseChecksumValidationWhenRequired
		if options.requesterPays {
			o.APIOptions = append(o.APIOptions, smithyhttp.SetHeaderValue("X-Amz-Request-Payer", string(types.RequestPayerRequester)))
		}
	})}, nil
}

// A signed checksum vouches for a body, which then needs no SHA-256 too.
var checksummed = s3.WithAPIOptions(v4.SwapComputePayloadSHA256ForUnsignedPayloadMiddleware)

func checksum(data []byte, table *crc32.Table) string {
	return base64.StdEncoding.EncodeToString(binary.BigEndian.AppendUint32(nil, crc32.Checksum(data, table)))
}

// unescapeName reads a name from a listing. They are escaped because XML cannot hold every character.
func unescapeName(name *string, encoding types.EncodingType) string {
	if plain, err := url.QueryUnescape(value(name)); err == nil && encoding == types.EncodingTypeUrl {
		return plain
	}
	return value(name)
}

func (b *s3Bucket) get(ctx context.Context, o object, span store.Span) (io.ReadCloser, store.Info, error) {
	out, err := b.client.GetObject(ctx, &s3.GetObjectInput{Bucket: b.name, Key: &o.name, VersionId: optional(o.version), Range: new(rangeHeader(span))})
	if err != nil {
		return nil, store.Info{}, err
	}
	return out.Body, store.Info{Size: wholeSize(value(out.ContentRange), value(out.ContentLength)), Modified: value(out.LastModified), Tag: value(out.ETag)}, nil
}

func (b *s3Bucket) head(ctx context.Context, o object) (store.Info, error) {
	out, err := b.client.HeadObject(ctx, &s3.HeadObjectInput{Bucket: b.name, Key: &o.name, VersionId: optional(o.version)})
	if err != nil {
		return store.Info{}, err
	}
	return store.Info{Size: value(out.ContentLength), Modified: value(out.LastModified), Tag: value(out.ETag)}, nil
}

func (b *s3Bucket) list(ctx context.Context, prefix, delimiter, token string, limit int32) (entries []store.Entry, next string, _ error) {
	out, err := b.client.ListObjectsV2(ctx, &s3.ListObjectsV2Input{
		Bucket: b.name, Prefix: &prefix, Delimiter: optional(delimiter), ContinuationToken: optional(token), MaxKeys: &limit, EncodingType: types.EncodingTypeUrl,
	})
	if err != nil {
		return nil, "", err
	}
	for _, folder := range out.CommonPrefixes {
		entries = append(entries, store.Entry{Name: unescapeName(folder.Prefix, out.EncodingType), IsDir: true})
	}
	for _, o := range out.Contents {
		entries = append(entries, store.Entry{Name: unescapeName(o.Key, out.EncodingType), Info: store.Info{Size: value(o.Size), Modified: value(o.LastModified)}})
	}
	return entries, value(out.NextContinuationToken), nil
}

func (b *s3Bucket) put(ctx context.Context, name string, data []byte, ifAbsent bool) error {
	in := &s3.PutObjectInput{Bucket: b.name, Key: &name, Body: bytes.NewReader(data), ChecksumCRC32: new(checksum(data, crc32.IEEETable))}
	in.ServerSideEncryption, in.SSEKMSKeyId = b.encryption, optional(b.kmsKey)
	if ifAbsent {
		in.IfNoneMatch = new("*")
	}
	_, err := b.client.PutObject(ctx, in, checksummed)
	return err
}

type s3Upload struct {
	*s3Bucket
	key, id string
	parts   sync.Map
}

func (b *s3Bucket) startUpload(ctx context.Context, name string) (upload, error) {
	out, err := b.client.CreateMultipartUpload(ctx, &s3.CreateMultipartUploadInput{
		Bucket: b.name, Key: &name, ChecksumAlgorithm: types.ChecksumAlgorithmCrc32,
		ServerSideEncryption: b.encryption, SSEKMSKeyId: optional(b.kmsKey),
	})
	if err != nil {
		return nil, err
	}
	return &s3Upload{s3Bucket: b, key: name, id: value(out.UploadId)}, nil
}

func (u *s3Upload) part(ctx context.Context, n int, data []byte) error {
	number, sum := new(int32(n+1)), new(checksum(data, crc32.IEEETable))
	out, err := u.client.UploadPart(ctx, &s3.UploadPartInput{Bucket: u.name, Key: &u.key, UploadId: &u.id, PartNumber: number, Body: bytes.NewReader(data), ChecksumCRC32: sum}, checksummed)
	if err == nil {
		u.parts.Store(n, types.CompletedPart{PartNumber: number, ETag: out.ETag, ChecksumCRC32: sum})
	}
	return err
}

func (u *s3Upload) complete(ctx context.Context, parts int) error {
	all := new(types.CompletedMultipartUpload)
	for n := range parts {
		part, _ := u.parts.Load(n)
		all.Parts = append(all.Parts, part.(types.CompletedPart))
	}
	_, err := u.client.CompleteMultipartUpload(ctx, &s3.CompleteMultipartUploadInput{Bucket: u.name, Key: &u.key, UploadId: &u.id, MultipartUpload: all})
	return err
}

func (u *s3Upload) abort(ctx context.Context) error { return u.abortUpload(ctx, u.key, u.id) }

func (b *s3Bucket) abortUpload(ctx context.Context, name, id string) error {
	_, err := b.client.AbortMultipartUpload(ctx, &s3.AbortMultipartUploadInput{Bucket: b.name, Key: &name, UploadId: &id})
	return err
}

func (*s3Bucket) batchSize() int { return 1000 }

func (b *s3Bucket) remove(ctx context.Context, objects []object) []error {
	if o := objects[0]; len(objects) == 1 {
		_, err := b.client.DeleteObject(ctx, &s3.DeleteObjectInput{Bucket: b.name, Key: &o.name, VersionId: optional(o.version)})
		return []error{err}
	}
	batch := &types.Delete{Quiet: new(true)}
	for _, o := range objects {
		batch.Objects = append(batch.Objects, types.ObjectIdentifier{Key: &o.name, VersionId: optional(o.version)})
	}
	out, err := b.client.DeleteObjects(ctx, &s3.DeleteObjectsInput{Bucket: b.name, Delete: batch})
	errs := slices.Repeat([]error{err}, len(objects))
	for i := 0; err == nil && i < len(out.Errors); i++ { // the status is 200 however many fail
		for at, o := range objects {
			if e := out.Errors[i]; o.name == value(e.Key) && (e.VersionId == nil || o.version == "" || o.version == *e.VersionId) {
				errs[at] = refusal{code: value(e.Code)}
			}
		}
	}
	return errs
}

// A position is where a listing of versions or uploads goes on.
type position struct{ key, id string }

func (b *s3Bucket) remnants(ctx context.Context, prefix string) (all []store.Remnant, _ error) {
	// MinIO takes the prefix of uploads for a whole name, so all are listed.
	err := eachPage(ctx, func(ctx context.Context, from position) (next position, _ error) {
		out, err := b.client.ListMultipartUploads(ctx, &s3.ListMultipartUploadsInput{
			Bucket: b.name, KeyMarker: optional(from.key), UploadIdMarker: optional(from.id), EncodingType: types.EncodingTypeUrl,
		})
		if err != nil {
			return next, err
		}
		for _, u := range out.Uploads {
			if name := unescapeName(u.Key, out.EncodingType); strings.HasPrefix(name, prefix) {
				all = append(all, store.Remnant{Key: name, Kind: store.Upload, ID: value(u.UploadId), Written: value(u.Initiated)})
			}
		}
		if value(out.IsTruncated) {
			next = position{unescapeName(out.NextKeyMarker, out.EncodingType), value(out.NextUploadIdMarker)}
		}
		return next, nil
	})
	if err != nil && !errors.Is(err, fs.ErrNotExist) { // which is how some stores say that there are none
		return nil, err
	}
	err = eachPage(ctx, func(ctx context.Context, from position) (next position, _ error) {
		out, err := b.client.ListObjectVersions(ctx, &s3.ListObjectVersionsInput{
			Bucket: b.name, Prefix: &prefix, KeyMarker: optional(from.key), VersionIdMarker: optional(from.id), EncodingType: types.EncodingTypeUrl,
		})
		if err != nil {
			return next, err
		}
		for _, v := range out.Versions {
			if !value(v.IsLatest) {
				all = append(all, store.Remnant{Key: unescapeName(v.Key, out.EncodingType), Kind: store.OldVersion, ID: cmp.Or(value(v.VersionId), "null"), Written: value(v.LastModified)})
			}
		}
		for _, m := range out.DeleteMarkers {
			all = append(all, store.Remnant{Key: unescapeName(m.Key, out.EncodingType), Kind: store.DeleteMarker, ID: cmp.Or(value(m.VersionId), "null"), Written: value(m.LastModified)})
		}
		if value(out.IsTruncated) {
			next = position{unescapeName(out.NextKeyMarker, out.EncodingType), value(out.NextVersionIdMarker)}
		}
		return next, nil
	})
	return all, err
}
