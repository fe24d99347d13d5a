package server

import (
	"crypto/subtle"
	"net"
	"net/netip"
	"slices"

	"github.com/dolthub/vitess/go/mysql"
	"github.com/dolthub/vitess/go/vt/proto/query"

	"dredge/server/auth"
	"dredge/server/engine"
)

// login checks passwords by MySQL's two methods.
//
// By caching_sha2_password, which is all that MySQL 9's clients have, a client sends the password
// itself, over TLS. Without TLS that method works only for root, whose password we know.
type login struct {
	core    *engine.Engine
	methods []mysql.AuthMethod
}

func newLogin(core *engine.Engine) *login {
	l, failures := &login{core: core}, new(throttle)
	for _, m := range []mysql.AuthMethod{mysql.NewSha2CachingAuthMethod(l, l, nil), mysql.NewMysqlNativeAuthMethod(l, nil)} {
		l.methods = append(l.methods, method{throttled{m, failures}, l})
	}
	return l
}

func (l *login) AuthMethods() []mysql.AuthMethod { return l.methods }

func (*login) DefaultAuthMethodDescription() mysql.AuthMethodDescription {
	return mysql.CachingSha2Password
}

// A method is one of Vitess's, narrowed to the accounts and connections that it can serve.
type method struct {
	mysql.AuthMethod
	*login
}

func (m method) HandleUser(c *mysql.Conn, user string) bool {
	c.User = user // Vitess notes it only after a login, and a failed one is to be recorded too
	account := m.match(user, c.RemoteAddr())
	if m.Name() == mysql.CachingSha2Password {
		return c.TLSEnabled() || account != nil && account.Name == auth.Root
	}
	return account == nil || account.Password.Plugin != auth.SHA2Plugin || user == auth.Root.User
}

// match returns nil if there is no such account, or the accounts cannot be read.
func (l *login) match(user string, from net.Addr) *auth.Account {
	directory, err := l.core.Accounts.Directory()
	if err != nil {
		directory = new(auth.Directory) // it has root, who can then find out what is wrong
	}
	address, _ := netip.ParseAddrPort(from.String()) // one that is none matches only %
	return directory.Match(user, address.Addr())
}

// loggedIn is what a connection keeps of its login.
type loggedIn struct{ auth.Login }

func (loggedIn) Get() *query.VTGateCallerID { return nil }

// check is given the ways to test the client's proof against a hash and, for root, against the password itself.
func (l *login) check(c *mysql.Conn, user string, from net.Addr, matchesHash func(auth.Password) bool, matches func(string) bool) (mysql.Getter, error) {
	account := l.match(user, from)
	if account != nil && account.Name != auth.Root && !account.Locked && (c.TLSEnabled() || !account.NeedsTLS) && matchesHash(account.Password) {
		return loggedIn{auth.Login{Account: account.Name, ID: account.ID}}, nil
	}
	// An account such as root@localhost does not hide root itself.
	if user == auth.Root.User {
		if password, err := l.core.RootPassword(); err == nil && matches(password) {
			return loggedIn{auth.Login{Account: auth.Root}}, nil
		}
	}
	return nil, mysql.NewSQLError(mysql.ERAccessDeniedError, mysql.SSAccessDeniedError, "Access denied for user '%s'", user)
}

func same(a, b []byte) bool { return subtle.ConstantTimeCompare(a, b) == 1 }

// UserEntryWithHash is mysql_native_password.
func (l *login) UserEntryWithHash(c *mysql.Conn, salt []byte, user string, answer []byte, from net.Addr) (mysql.Getter, error) {
	return l.check(c, user, from,
		func(hash auth.Password) bool { return hash.MatchesScramble(salt, answer) },
		func(password string) bool {
			return same(answer, mysql.ScrambleMysqlNativePassword(salt, []byte(password)))
		})
}

// UserEntryWithCacheHash is the first step of caching_sha2_password.
func (l *login) UserEntryWithCacheHash(c *mysql.Conn, salt []byte, user string, answer []byte, from net.Addr) (mysql.Getter, mysql.CacheState, error) {
	if len(answer) <= 1 {
		account, err := l.UserEntryWithPassword(c, user, "", from)
		return account, mysql.AuthAccepted, err
	}
	account, err := l.check(c, user, from,
		func(auth.Password) bool { return false },
		func(password string) bool {
			return same(answer, mysql.ScrambleCachingSha2Password(salt, []byte(password)))
		})
	if err != nil && c.TLSEnabled() {
		return nil, mysql.AuthNeedMoreData, nil
	}
	return account, mysql.AuthAccepted, err
}

// UserEntryWithPassword is its second step.
func (l *login) UserEntryWithPassword(c *mysql.Conn, user, given string, from net.Addr) (mysql.Getter, error) {
	return l.check(c, user, from,
		func(hash auth.Password) bool { return hash.Matches(given) },
		func(password string) bool { return same([]byte(given), []byte(password)) })
}

func (e *Engine) hasAccount(user string) bool {
	directory, err := e.core.Accounts.Directory()
	return err == nil && slices.ContainsFunc(directory.All(), func(a *auth.Account) bool { return a.User == user })
}
