package auth

import (
	"crypto/rand"
	"crypto/sha1"
	"crypto/subtle"
	"fmt"
	"regexp"

	"github.com/dolthub/vitess/go/mysql"

	"dredge/internal/fault"
)

// MySQL's two ways to keep a password.
const (
	NativePlugin = "mysql_native_password"
	SHA2Plugin   = "caching_sha2_password"
)

const (
	// sha2Rounds is in thousands, and is MySQL's.
	sha2Rounds    = 5
	sha2SaltBytes = 20
	sha2HashBytes = 70
	// maxPasswordBytes is MySQL's too. The SHA-2 hash takes time in the square of the length.
	maxPasswordBytes = 256
)

// A Password is a hash in MySQL's form. An account with no password has no hash.
type Password struct {
	Plugin string `json:"plugin"`
	Hash   []byte `json:"hash"`
}

// NewPassword hashes a password.
func NewPassword(plugin, plain string) (Password, error) {
	p := Password{Plugin: plugin}
	var err error
	switch {
	case plugin != NativePlugin && plugin != SHA2Plugin:
		err = fault.Unsupported.New("a password is kept by %s or %s, and not by %s", NativePlugin, SHA2Plugin, plugin)
	case len(plain) > maxPasswordBytes:
		err = fault.Limit.New("a password can have up to %d bytes", maxPasswordBytes)
	case plain == "":
	case plugin == NativePlugin:
		p.Hash = nativeHash(plain)
	default:
		p.Hash, err = mysql.SerializeCachingSha2PasswordAuthString(plain, []byte(rand.Text()[:sha2SaltBytes]), sha2Rounds)
	}
	return p, err
}

var hashForms = map[string]*regexp.Regexp{
	NativePlugin: regexp.MustCompile(`^(\*[0-9A-F]{40})?$`),
	SHA2Plugin:   regexp.MustCompile(`^(\$A\$0[0-9A-F]{2}\$[\x00-\x7F]{63})?$`),
}

// HashedPassword takes a hash that MySQL has made.
func HashedPassword(plugin, hash string) (Password, error) {
	if form := hashForms[plugin]; form == nil || !form.MatchString(hash) {
		return Password{}, fault.Invalid.New("that is not a hash that %s or %s makes", NativePlugin, SHA2Plugin)
	}
	return Password{plugin, []byte(hash)}, nil
}

func nativeHash(plain string) []byte {
	once := sha1.Sum([]byte(plain))
	return fmt.Appendf(nil, "*%X", sha1.Sum(once[:]))
}

// Matches checks a password that a client has sent as it is.
func (p Password) Matches(plain string) bool {
	if len(p.Hash) == 0 || len(plain) > maxPasswordBytes {
		return len(p.Hash) == 0 && plain == ""
	}
	if p.Plugin == NativePlugin {
		return subtle.ConstantTimeCompare(p.Hash, nativeHash(plain)) == 1
	}
	if len(p.Hash) != sha2HashBytes {
		return false
	}
	_, rounds, salt, _, err := mysql.DeserializeCachingSha2PasswordAuthString(p.Hash)
	if err != nil {
		return false
	}
	hash, err := mysql.SerializeCachingSha2PasswordAuthString(plain, salt, rounds)
	return err == nil && subtle.ConstantTimeCompare(p.Hash, hash) == 1
}

// MatchesScramble checks a client's answer to the challenge of mysql_native_password.
func (p Password) MatchesScramble(salt, answer []byte) bool {
	if len(p.Hash) == 0 {
		return len(answer) == 0
	}
	digest, err := mysql.DecodeMysqlNativePasswordHex(string(p.Hash))
	return err == nil && len(answer) == sha1.Size && mysql.VerifyHashedMysqlNativePassword(answer, salt, digest)
}
