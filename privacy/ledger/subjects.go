package ledger

import (
	"bytes"
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/ed25519"
	"crypto/hkdf"
	"crypto/sha256"
	"encoding/gob"
	"path"
	"strings"
	"time"

	"dredge/catalog"
	"dredge/internal/fault"
	"dredge/lakefmt/store"
	"dredge/privacy/receipt"
	"dredge/privacy/subject"
)

// Keys are the secret that all of a ledger's keys are derived from. It must not be in the lake.
type Keys []byte

func (k Keys) derive(purpose string, size int) []byte {
	key, err := hkdf.Key(sha256.New, k, nil, "dredge 1 "+purpose, size)
	if err != nil {
		panic(err) // only for an absurd size
	}
	return key
}

func (k Keys) signer() ed25519.PrivateKey {
	return ed25519.NewKeyFromSeed(k.derive("receipts", ed25519.SeedSize))
}

// Public is the key that checks the ledger's receipts.
func (k Keys) Public() string { return receipt.PublicKey(k.signer()) }

// Each request has keys of its own, so the files of two never show that they name the same person.
func (k Keys) hashKey(token string) []byte { return k.derive("hashes "+token, subject.HashKeyBytes) }

func (k Keys) cipher(token string) (cipher.AEAD, error) {
	block, err := aes.NewCipher(k.derive("subjects "+token, 32))
	if err != nil {
		return nil, err
	}
	return cipher.NewGCMWithRandomNonce(block)
}

// SubjectsDir holds the two files of each request. A suffix has its format's version.
const SubjectsDir = catalog.SystemDir + "/_subjects"

const (
	sealedSuffix = ".sealed1"
	hashesSuffix = ".hashes1"
)

func fileKey(token, suffix string) string { return path.Join(SubjectsDir, token+suffix) }

// put encrypts even the hashes, which makes a damaged file fail rather than match nobody.
func (l Ledger) put(ctx context.Context, token, suffix string, value any) error {
	var plain bytes.Buffer
	aead, err := l.Keys.cipher(token)
	if err == nil {
		err = gob.NewEncoder(&plain).Encode(value)
	}
	if err != nil {
		return err
	}
	return l.Lake.Store.Put(ctx, fileKey(token, suffix), aead.Seal(nil, nil, plain.Bytes(), []byte(suffix)))
}

func (l Ledger) get(ctx context.Context, r *Request, suffix string, into any) error {
	if !l.Owns(r) {
		return fault.Denied.New("request %s was made with another state folder, whose key it needs; give that folder as --state", r.ID)
	}
	key := fileKey(r.Plan.Token, suffix)
	sealed, err := store.ReadAll(ctx, l.Lake.Store, key)
	if err != nil {
		return err
	}
	aead, err := l.Keys.cipher(r.Plan.Token)
	if err != nil {
		return err
	}
	plain, err := aead.Open(nil, nil, sealed, []byte(suffix))
	if err != nil {
		return fault.Corrupt.New("%s is damaged", key)
	}
	return gob.NewDecoder(bytes.NewReader(plain)).Decode(into)
}

// Owns reports whether a request was made with the ledger's keys.
func (l Ledger) Owns(r *Request) bool { return r.Plan.Signer == l.Keys.Public() }

// PutSubjects stores the people that a request names, given also as a matcher.
func (l Ledger) PutSubjects(ctx context.Context, r *Request, set *subject.Set, m *subject.Matcher) error {
	if err := l.put(ctx, r.Plan.Token, hashesSuffix, m.Hashes(l.Keys.hashKey(r.Plan.Token))); err != nil {
		return err
	}
	return l.put(ctx, r.Plan.Token, sealedSuffix, set)
}

// Subjects returns the people of an open request.
func (l Ledger) Subjects(ctx context.Context, r *Request) (*subject.Set, error) {
	set := subject.NewSet()
	return set, l.get(ctx, r, sealedSuffix, set)
}

// Matcher recognises the people of any request, by their hashes.
func (l Ledger) Matcher(ctx context.Context, r *Request) (*subject.Matcher, error) {
	var hashes subject.Hashes
	err := l.get(ctx, r, hashesSuffix, &hashes)
	return hashes.Matcher(l.Keys.hashKey(r.Plan.Token)), err
}

// abandonedAfter is far longer than a request takes to be recorded once its files are written.
const abandonedAfter = time.Hour

// Sweep deletes the subjects that a crash left behind: those of a request that
// is complete, or that was never recorded.
func (l Ledger) Sweep(ctx context.Context) error {
	entries, err := store.ListIfExists(ctx, l.Lake.Store, SubjectsDir)
	var stale []string
	for _, e := range entries {
		if !strings.HasSuffix(e.Name, hashesSuffix) {
			stale = append(stale, e.Name)
		}
	}
	if stale == nil {
		return err
	}
	statuses, err := l.statusesByToken(ctx)
	for i := 0; i < len(stale) && err == nil; i++ {
		key, status := path.Join(SubjectsDir, stale[i]), statuses[strings.TrimSuffix(stale[i], sealedSuffix)]
		if info, statErr := l.Lake.Store.Stat(ctx, key); status == Complete || status == "" && statErr == nil && time.Since(info.Modified) > abandonedAfter {
			err = store.Shred(ctx, l.Lake.Store, key)
		}
	}
	return err
}

func (l Ledger) statusesByToken(ctx context.Context) (map[string]Status, error) {
	s, err := Requests.Latest(ctx, l.Lake)
	if err != nil {
		return nil, err
	}
	rows, err := Requests.Read(ctx, s, len(Requests.Columns.Fields), "")
	statuses := map[string]Status{}
	for _, row := range rows {
		r, err := requestOf(row)
		if err != nil {
			return nil, err
		}
		if statuses[r.Plan.Token] != Complete {
			statuses[r.Plan.Token] = r.Status
		}
	}
	return statuses, err
}
