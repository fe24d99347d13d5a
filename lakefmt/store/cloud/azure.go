package cloud

import (
	"bytes"
	"cmp"
	"context"
	"crypto/md5"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/streaming"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/blob"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/blockblob"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"

	"dredge/internal/fault"
	"dredge/lakefmt/store"
)

// An azureBucket uses the Blob API, which accounts with a hierarchical namespace have too.
type azureBucket struct{ *container.Client }

func openAzure(a address, endpoint string, transport *http.Transport) (bucket, error) {
	options := new(container.ClientOptions)
	options.Transport, options.Retry.MaxRetries = &http.Client{Transport: transport}, -1
	b, connection := new(azureBucket), os.Getenv("AZURE_STORAGE_CONNECTION_STRING")
	account, domain, _ := strings.Cut(a.account, ".")
	var err error
	if connection != "" && endpoint == "" && (account == "" || strings.Contains(connection+";", "AccountName="+account+";")) {
		b.Client, err = container.NewClientFromConnectionString(connection, a.bucketName, options)
		return b, err
	}
	if account = cmp.Or(account, os.Getenv("AZURE_STORAGE_ACCOUNT"), os.Getenv("AZURE_STORAGE_ACCOUNT_NAME")); account == "" {
		return nil, fault.Invalid.New("%s names no account; set AZURE_STORAGE_ACCOUNT or AZURE_STORAGE_CONNECTION_STRING", a.root)
	}
	_, domain, _ = strings.Cut(domain, ".")
	at := strings.TrimSuffix(cmp.Or(endpoint, "https://"+account+".blob."+cmp.Or(domain, "core.windows.net")), "/") + "/" + a.bucketName
	switch key, signature := cmp.Or(os.Getenv("AZURE_STORAGE_KEY"), os.Getenv("AZURE_STORAGE_ACCOUNT_KEY")), os.Getenv("AZURE_STORAGE_SAS_TOKEN"); {
	case key != "":
		var shared *container.SharedKeyCredential
		if shared, err = container.NewSharedKeyCredential(account, key); err == nil {
			b.Client, err = container.NewClientWithSharedKeyCredential(at, shared, options)
		}
	case signature != "":
		b.Client, err = container.NewClientWithNoCredential(at+"?"+strings.TrimPrefix(signature, "?"), options)
	default:
		var identity azcore.TokenCredential
		if identity, err = azidentity.NewDefaultAzureCredential(nil); err == nil {
			b.Client, err = container.NewClient(at, identity, options)
		}
	}
	return b, err
}

// snapshotID starts the version that stands for a snapshot.
const snapshotID = "snapshot-"

func (b *azureBucket) blob(o object) (*blob.Client, error) {
	client := b.NewBlobClient(o.name)
	if snapshot, ok := strings.CutPrefix(o.version, snapshotID); ok {
		return client.WithSnapshot(snapshot)
	} else if o.version != "" {
		return client.WithVersionID(o.version)
	}
	return client, nil
}

func (b *azureBucket) get(ctx context.Context, o object, span store.Span) (io.ReadCloser, store.Info, error) {
	if span.Offset < 0 { // Azure has no range from the end
		return nil, store.Info{}, refusal{status: http.StatusRequestedRangeNotSatisfiable}
	}
	client, err := b.blob(o)
	if err != nil {
		return nil, store.Info{}, err
	}
	out, err := client.DownloadStream(ctx, &blob.DownloadStreamOptions{Range: blob.HTTPRange{Offset: span.Offset, Count: span.Length}})
	return out.Body, store.Info{Size: wholeSize(value(out.ContentRange), value(out.ContentLength)), Modified: value(out.LastModified), Tag: string(value(out.ETag))}, err
}

func (b *azureBucket) head(ctx context.Context, o object) (store.Info, error) {
	client, err := b.blob(o)
	if err != nil {
		return store.Info{}, err
	}
	out, err := client.GetProperties(ctx, nil)
	return store.Info{Size: value(out.ContentLength), Modified: value(out.LastModified), Tag: string(value(out.ETag))}, err
}

// isFolder reports whether a blob stands for a folder, as under a hierarchical namespace and for Hadoop.
func (b *azureBucket) isFolder(ctx context.Context, name string) (bool, error) {
	out, err := b.NewBlobClient(name).GetProperties(ctx, nil)
	if errors.Is(explain(err), fs.ErrNotExist) {
		return false, nil
	}
	return marksFolder(out.Metadata), err
}

func marksFolder(metadata map[string]*string) bool {
	for name, is := range metadata {
		if strings.EqualFold(name, "hdi_isfolder") {
			return value(is) == "true"
		}
	}
	return false
}

// list always rolls up: Azure shows no folder that has nothing in it.
func (b *azureBucket) list(ctx context.Context, prefix, _, token string, limit int32) (entries []store.Entry, next string, _ error) {
	out, err := b.NewListBlobsHierarchyPager("/", &container.ListBlobsHierarchyOptions{
		Prefix: &prefix, Marker: optional(token), MaxResults: &limit, Include: container.ListBlobsInclude{Metadata: true},
	}).NextPage(ctx)
	if err != nil {
		return nil, "", err
	}
	for _, folder := range out.Segment.BlobPrefixes {
		entries = append(entries, store.Entry{Name: value(folder.Name), IsDir: true})
	}
	for _, item := range out.Segment.BlobItems {
		if p := item.Properties; marksFolder(item.Metadata) {
			entries = append(entries, store.Entry{Name: value(item.Name), IsDir: true})
		} else {
			entries = append(entries, store.Entry{Name: value(item.Name), Info: store.Info{Size: value(p.ContentLength), Modified: value(p.LastModified)}})
		}
	}
	return entries, value(out.NextMarker), nil
}

func validation(data []byte) blob.TransferValidationType {
	sum := md5.Sum(data)
	return blob.TransferValidationTypeMD5(sum[:])
}

var onlyIfAbsent = &blob.AccessConditions{ModifiedAccessConditions: &blob.ModifiedAccessConditions{IfNoneMatch: new(azcore.ETagAny)}}

func (b *azureBucket) put(ctx context.Context, name string, data []byte, ifAbsent bool) error {
	options := &blockblob.UploadOptions{TransactionalValidation: validation(data)}
	if ifAbsent {
		options.AccessConditions = onlyIfAbsent
	}
	_, err := b.NewBlockBlobClient(name).Upload(ctx, streaming.NopCloser(bytes.NewReader(data)), options)
	return err
}

type azureUpload struct{ *blockblob.Client }

func (b *azureBucket) startUpload(_ context.Context, name string) (upload, error) {
	return azureUpload{b.NewBlockBlobClient(name)}, nil
}

// blockID has the same length for every block, as Azure requires.
func blockID(n int) string { return base64.StdEncoding.EncodeToString(fmt.Appendf(nil, "%06d", n)) }

func (u azureUpload) part(ctx context.Context, n int, data []byte) error {
	_, err := u.StageBlock(ctx, blockID(n), streaming.NopCloser(bytes.NewReader(data)), &blockblob.StageBlockOptions{TransactionalValidation: validation(data)})
	return err
}

func (u azureUpload) complete(ctx context.Context, parts int) error {
	ids := make([]string, parts)
	for n := range ids {
		ids[n] = blockID(n)
	}
	_, err := u.CommitBlockList(ctx, ids, nil)
	return err
}

// abort commits none of the blocks, which is the one way to discard them. A blob that has been committed stays.
func (u azureUpload) abort(ctx context.Context) error {
	out, err := u.CommitBlockList(ctx, nil, &blockblob.CommitBlockListOptions{AccessConditions: onlyIfAbsent})
	if errors.Is(explain(err), fs.ErrExist) {
		return nil
	} else if err != nil {
		return err
	}
	_, err = u.Delete(ctx, &blob.DeleteOptions{AccessConditions: &blob.AccessConditions{ModifiedAccessConditions: &blob.ModifiedAccessConditions{IfMatch: out.ETag}}})
	return err
}

func (b *azureBucket) abortUpload(ctx context.Context, name, _ string) error {
	return azureUpload{b.NewBlockBlobClient(name)}.abort(ctx)
}

// Accounts with a hierarchical namespace take no batches.
func (*azureBucket) batchSize() int { return 1 }

func (b *azureBucket) remove(ctx context.Context, objects []object) []error {
	client, err := b.blob(objects[0])
	if err == nil {
		_, err = client.Delete(ctx, nil)
	}
	if r, _ := errors.AsType[refusal](explain(err)); r.code == "SnapshotsPresent" {
		_, err = client.Delete(ctx, &blob.DeleteOptions{DeleteSnapshots: new(blob.DeleteSnapshotsOptionTypeInclude)})
	}
	return []error{err}
}

func (b *azureBucket) remnants(ctx context.Context, prefix string) (all []store.Remnant, _ error) {
	uncommitted := map[string]store.Remnant{}
	each := func(include container.ListBlobsInclude, visit func(*container.BlobItem, store.Remnant)) error {
		return eachPage(ctx, func(ctx context.Context, token string) (string, error) {
			out, err := b.NewListBlobsFlatPager(&container.ListBlobsFlatOptions{Prefix: &prefix, Marker: optional(token), Include: include}).NextPage(ctx)
			for i := 0; err == nil && i < len(out.Segment.BlobItems); i++ {
				item := out.Segment.BlobItems[i]
				visit(item, store.Remnant{Key: value(item.Name), ID: value(item.VersionID), Written: cmp.Or(value(item.Properties.LastModified), value(item.Properties.CreationTime))})
			}
			return value(out.NextMarker), err
		})
	}
	sort := func(item *container.BlobItem, r store.Remnant) {
		if value(item.Snapshot) != "" {
			r.ID = snapshotID + *item.Snapshot
		}
		switch p := item.Properties; {
		case value(item.Deleted):
			r.Kind, r.Until = store.SoftDeleted, time.Now().AddDate(0, 0, 1+int(value(p.RemainingRetentionDays)))
		case r.ID != "" && !value(item.IsCurrentVersion):
			r.Kind = store.OldVersion
		case value(p.ContentLength) == 0 || value(p.ETag) == "":
			uncommitted[r.Key] = r
			return
		default:
			return
		}
		all = append(all, r)
	}
	err := each(container.ListBlobsInclude{Versions: true, Snapshots: true, Deleted: true, UncommittedBlobs: true}, sort)
	if answered(err, http.StatusBadRequest) || answered(err, http.StatusConflict) { // a hierarchical namespace has no versions
		err = each(container.ListBlobsInclude{Deleted: true, UncommittedBlobs: true}, sort)
	}
	// Only a listing without them tells blobs that were never committed from empty ones.
	if err == nil && len(uncommitted) > 0 {
		err = each(container.ListBlobsInclude{}, func(_ *container.BlobItem, r store.Remnant) { delete(uncommitted, r.Key) })
	}
	for _, r := range uncommitted {
		r.Kind = store.Upload
		all = append(all, r)
	}
	return all, err
}
