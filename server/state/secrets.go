package state

import (
	"crypto/rand"
	"os"
	"strings"

	"dredge/internal/fault"
	"dredge/privacy/ledger"
)

const (
	// RootPasswordFile holds root's password. Whoever can write it can reset that.
	RootPasswordFile = "root-password"

	erasureKeyFile  = "erasure-key"
	erasureKeyBytes = 32
)

// RootPassword returns root's password, which it first makes if there is none.
func (d Dir) RootPassword() (string, error) {
	data, err := d.keep(RootPasswordFile, func() ([]byte, error) { return []byte(rand.Text() + "\n"), nil })
	password := strings.TrimSpace(string(data))
	if err == nil && password == "" {
		err = fault.Invalid.New("%s is empty, and root must have a password", d.Path(RootPasswordFile))
	}
	return password, err
}

// Secret returns the key behind receipts' signatures, requests' encryption and masks' hashes.
func (d Dir) Secret() ([]byte, error) {
	data, err := d.keep(erasureKeyFile, func() ([]byte, error) {
		key := make([]byte, erasureKeyBytes)
		_, err := rand.Read(key)
		return key, err
	})
	if err == nil && len(data) != erasureKeyBytes {
		err = fault.Corrupt.New("%s is damaged; restore it from a backup", d.Path(erasureKeyFile))
	}
	return data, err
}

// ReceiptKey returns the public key of the receipts that were signed with this folder.
func (d Dir) ReceiptKey() (string, error) {
	secret, err := os.ReadFile(d.Path(erasureKeyFile))
	if err != nil {
		return "", err
	}
	return ledger.Keys(secret).Public(), nil
}
