package cloud

import (
	"net/url"
	"slices"
	"strconv"

	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"dredge/internal/fault"
)

// The options of an s3:// URL.
const (
	optionSSE           = "sse"
	optionKMSKey        = "sse_kms_key_id"
	optionRequesterPays = "requester_pays"
)

// s3Options are what some buckets demand of every request.
type s3Options struct {
	// encryption is empty for the bucket's default, and kmsKey for the account's default key.
	encryption    types.ServerSideEncryption
	kmsKey        string
	requesterPays bool
}

// takeS3Options reads the options of S3 in a URL's query, and deletes them from it.
func takeS3Options(query url.Values) (o s3Options, err error) {
	o.encryption = types.ServerSideEncryption(query.Get(optionSSE))
	o.kmsKey = query.Get(optionKMSKey)
	if query.Has(optionKMSKey) && !query.Has(optionSSE) {
		o.encryption = types.ServerSideEncryptionAwsKms
	}
	withKMS := []types.ServerSideEncryption{types.ServerSideEncryptionAwsKms, types.ServerSideEncryptionAwsKmsDsse}
	usesKMS := slices.Contains(withKMS, o.encryption)
	if query.Has(optionSSE) && !usesKMS && o.encryption != types.ServerSideEncryptionAes256 {
		return o, fault.Invalid.New("%s is AES256, aws:kms or aws:kms:dsse", optionSSE)
	}
	if query.Has(optionKMSKey) && (!usesKMS || o.kmsKey == "") {
		return o, fault.Invalid.New("%s is a key's id, alias or ARN, and goes with %s=aws:kms or aws:kms:dsse", optionKMSKey, optionSSE)
	}
	if query.Has(optionRequesterPays) {
		if o.requesterPays, err = strconv.ParseBool(query.Get(optionRequesterPays)); err != nil {
			return o, fault.Invalid.New("%s is true or false", optionRequesterPays)
		}
	}
	query.Del(optionSSE)
	query.Del(optionKMSKey)
	query.Del(optionRequesterPays)
	return o, nil
}
