package server

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/gofrs/flock"

	"dredge/internal/fault"
	"dredge/lakefmt/store"
	"dredge/privacy/ledger"
)

// The files of the state folder.
const (
	formatFile      = "format"
	passwordFile    = "root-password"
	tlsFile         = "tls.pem"
	accountsFile    = "accounts"
	grantsFile      = "grants"
	erasureKeyFile  = "erasure-key"
	erasureLockFile = "erasure-lock"

	stateFormat = "1\n"
)

// A stateDir is the folder, readable by its owner only, for what must not be in the lake.
type stateDir string

func openState(dir string, lake store.Store) (stateDir, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	if _, err := lake.Key(dir); err == nil {
		return "", fault.Invalid.New("the state folder %s is inside the lake, where its secrets could be read as data", dir)
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	format, err := stateDir(dir).keep(formatFile, func() ([]byte, error) { return []byte(stateFormat), nil })
	if err == nil && string(format) != stateFormat {
		err = fault.Unsupported.New("the state folder %s was written by a newer Dredge", dir)
	}
	return stateDir(dir), err
}

func (d stateDir) path(name string) string { return filepath.Join(string(d), name) }

// write stores a file whole or not at all, through a name that only place makes final.
func (d stateDir) write(name string, data []byte, place func(from, to string) error) error {
	f, err := os.CreateTemp(string(d), "."+name) // with mode 0600
	if err != nil {
		return err
	}
	defer os.Remove(f.Name())
	_, err = f.Write(data)
	if err = errors.Join(err, f.Sync(), f.Close()); err != nil {
		return err
	}
	if err := place(f.Name(), d.path(name)); err != nil {
		return err
	}
	dir, err := os.Open(string(d))
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}

// keep returns a file, which it first makes if it is not there.
func (d stateDir) keep(name string, create func() ([]byte, error)) ([]byte, error) {
	data, err := os.ReadFile(d.path(name))
	if !errors.Is(err, fs.ErrNotExist) {
		return data, err
	}
	if data, err = create(); err == nil {
		err = d.write(name, data, os.Link)
	}
	if errors.Is(err, fs.ErrExist) {
		return os.ReadFile(d.path(name))
	}
	return data, err
}

func (d stateDir) rootPassword() (string, error) {
	data, err := d.keep(passwordFile, func() ([]byte, error) { return []byte(rand.Text() + "\n"), nil })
	password := strings.TrimSpace(string(data))
	if err == nil && password == "" {
		err = fault.Invalid.New("%s is empty, and root must have a password", d.path(passwordFile))
	}
	return password, err
}

const erasureKeyBytes = 32

func (d stateDir) erasureKeys() ([]byte, error) {
	data, err := d.keep(erasureKeyFile, func() ([]byte, error) {
		key := make([]byte, erasureKeyBytes)
		_, err := rand.Read(key)
		return key, err
	})
	if err == nil && len(data) != erasureKeyBytes {
		err = fault.Corrupt.New("%s is damaged; restore it from a backup", d.path(erasureKeyFile))
	}
	return data, err
}

// ReceiptKey returns the public key of the receipts that were signed with a state folder.
func ReceiptKey(dir string) (string, error) {
	secret, err := os.ReadFile(stateDir(dir).path(erasureKeyFile))
	if err != nil {
		return "", err
	}
	return ledger.Keys(secret).Public(), nil
}

// lockErasures takes a lock that every process with this state folder shares, and that ends with its holder.
func (d stateDir) lockErasures(ctx context.Context) (unlock func(), _ error) {
	lock := flock.New(d.path(erasureLockFile))
	_, err := lock.TryLockContext(ctx, 20*time.Millisecond)
	return func() { _ = lock.Close() }, err // closing a file that was never written cannot lose anything
}

// certificate returns the key and certificate in tls.pem, which is self-signed unless the operator has replaced it.
func (d stateDir) certificate() (tls.Certificate, error) {
	data, err := d.keep(tlsFile, selfSigned)
	if err != nil {
		return tls.Certificate{}, err
	}
	certificate, err := tls.X509KeyPair(data, data)
	if err != nil {
		err = fmt.Errorf("%s: %w", d.path(tlsFile), err)
	}
	return certificate, err
}

func selfSigned() ([]byte, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: "Dredge"}, NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().AddDate(10, 0, 0),
		DNSNames: []string{"localhost"}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1), net.IPv6loopback},
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return nil, err
	}
	private, err := x509.MarshalPKCS8PrivateKey(key)
	return append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private})...), err
}

func (d stateDir) saveGrants(grants []byte) error { return d.write(grantsFile, grants, os.Rename) }

// read returns nil for a file that is not there.
func (d stateDir) read(name string) ([]byte, error) {
	data, err := os.ReadFile(d.path(name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return data, err
}

// Persist implements mysql_db.MySQLDbPersistence.
func (d stateDir) Persist(_ *sql.Context, accounts []byte) error {
	return d.write(accountsFile, accounts, os.Rename)
}
