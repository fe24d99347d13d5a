// Package receipt signs and checks the proof that an erasure was completed.
//
// A receipt is one JSON object, {"erasure": {...}, "signature": "..."}. The
// signature is Ed25519 over the erasure in RFC 8785's canonical form, so
// checking one needs nothing but the receipt and a key to trust. Each names
// the SHA-256 of the erasure before it, so none can be dropped unnoticed.
package receipt

import (
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/hex"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"dredge/internal/fault"
)

// Format is the version of the receipts that we write.
const Format = 1

// An Erasure is what a receipt attests. It holds no personal data.
type Erasure struct {
	Format    int    `json:"format"`
	Number    int64  `json:"number"`
	Previous  string `json:"previous_sha256"`
	PublicKey string `json:"public_key"`

	Request     string    `json:"request_id"`
	Regulation  string    `json:"regulation"`
	ReceivedAt  time.Time `json:"received_at"`
	DueAt       time.Time `json:"due_at"`
	CompletedAt time.Time `json:"completed_at"`

	// Subjects were given, and Skipped were NULL or empty. Identifiers counts,
	// by kind, those given and those linked. Indistinct of them were sought
	// only in columns tagged or named for their kind, and not in any text.
	Subjects    int64            `json:"subjects"`
	Skipped     int64            `json:"skipped"`
	Identifiers map[string]int64 `json:"identifiers"`
	Indistinct  int64            `json:"identifiers_not_sought_in_text"`

	Covered    []Table  `json:"tables_covered"`
	NotCovered []string `json:"tables_not_covered"`
	// LooseFiles says whether the files outside tables were searched too.
	LooseFiles    bool  `json:"searched_outside_tables"`
	FilesSearched int64 `json:"files_searched"`
	BytesSearched int64 `json:"bytes_searched"`
}

// A Table is what was done to one table.
type Table struct {
	Name   string `json:"table"`
	Action string `json:"action"`
	Rows   int64  `json:"rows"`
	Reason string `json:"reason,omitempty"`
	// LogStartsAt is the oldest version that the table's log still had.
	LogStartsAt int64 `json:"log_starts_at_version"`
}

// A Receipt is an erasure whose signature is good.
type Receipt struct {
	Erasure
	// Text is the receipt on one line, and SHA256 is what the next one calls it.
	Text, SHA256, Signature string
}

type envelope struct {
	Erasure   jsontext.Value `json:"erasure"`
	Signature string         `json:"signature"`
}

// PublicKey spells the key that checks a signer's receipts.
func PublicKey(signer ed25519.PrivateKey) string {
	return hex.EncodeToString(signer.Public().(ed25519.PublicKey))
}

// Sign makes the receipt of an erasure.
func Sign(e Erasure, signer ed25519.PrivateKey) (Receipt, error) {
	e.Format, e.PublicKey = Format, PublicKey(signer)
	signed, err := json.Marshal(e, jsontext.AllowInvalidUTF8(true))
	if err == nil {
		err = (*jsontext.Value)(&signed).Canonicalize()
	}
	if err != nil {
		return Receipt{}, err
	}
	return envelope{signed, hex.EncodeToString(ed25519.Sign(signer, signed))}.open()
}

func (v envelope) open() (r Receipt, _ error) {
	if v.Erasure.Canonicalize() != nil || json.Unmarshal(v.Erasure, &r.Erasure) != nil {
		return r, fault.Corrupt.New("the receipt is malformed")
	}
	if r.Format > Format {
		return r, fault.Unsupported.New("the receipt has format %d, and this Dredge reads up to %d", r.Format, Format)
	}
	key, _ := hex.DecodeString(r.PublicKey) // a malformed one fails the check below
	signature, err := hex.DecodeString(v.Signature)
	if err != nil || len(key) != ed25519.PublicKeySize || !ed25519.Verify(key, v.Erasure, signature) {
		return r, fault.Corrupt.New("the signature of receipt %d does not match: the receipt was changed after it was signed", r.Number)
	}
	text, err := json.Marshal(v)
	sum := sha256.Sum256(v.Erasure)
	r.Text, r.SHA256, r.Signature = string(text), hex.EncodeToString(sum[:]), v.Signature
	return r, err
}
