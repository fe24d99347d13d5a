package server

import (
	"cmp"
	"crypto/subtle"
	"net"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/mysql_db"
	"github.com/dolthub/vitess/go/mysql"
)

const rootUser = "root"

// loadAccounts reads the accounts that CREATE USER has stored, and adds root.
func (e *Engine) loadAccounts(rootPassword string) error {
	accounts := e.gms.Analyzer.Catalog.MySQLDb
	stored, err := e.state.read(accountsFile)
	if stored != nil {
		err = accounts.LoadData(sql.NewEmptyContext(), stored)
	}
	if err != nil {
		return err
	}
	accounts.SetPersister(e.state)
	editor := accounts.Editor()
	accounts.AddEphemeralSuperUser(editor, rootUser, "%", rootPassword)
	editor.Close()
	grants, err := e.state.read(grantsFile)
	return cmp.Or(err, e.resources.Accounts.Load(grants))
}

// login offers caching_sha2_password for accounts that GMS stores with a native
// password, its default. MySQL 9's clients cannot use native passwords.
//
// Over TLS the client sends the password itself, and the native method checks
// it. Without TLS that method works only for root, whose password we know.
type login struct {
	accounts     *mysql_db.MySQLDb
	native       mysql.AuthMethod
	rootPassword string
	throttle     *throttle
}

func newLogin(accounts *mysql_db.MySQLDb, rootPassword string) *login {
	return &login{accounts, accounts.AuthMethods()[0], rootPassword, new(throttle)}
}

// sha2Method narrows Vitess's method to the accounts and connections that login can serve.
type sha2Method struct {
	mysql.AuthMethod
	*login
}

func (m sha2Method) HandleUser(c *mysql.Conn, user string) bool {
	return (c.TLSEnabled() || user == rootUser) && m.native.HandleUser(c, user)
}

func (l *login) AuthMethods() []mysql.AuthMethod {
	methods := append([]mysql.AuthMethod{sha2Method{mysql.NewSha2CachingAuthMethod(l, l, nil), l}}, l.accounts.AuthMethods()...)
	for i, m := range methods {
		methods[i] = naming{throttled{m, l.throttle}}
	}
	return methods
}

// naming notes whom a connection claims to be, which Vitess does only once it has logged in.
type naming struct{ mysql.AuthMethod }

func (m naming) HandleUser(c *mysql.Conn, user string) bool {
	c.User = user
	return m.AuthMethod.HandleUser(c, user)
}

func (*login) DefaultAuthMethodDescription() mysql.AuthMethodDescription {
	return mysql.CachingSha2Password
}

func (l *login) UserEntryWithCacheHash(c *mysql.Conn, salt []byte, user string, response []byte, from net.Addr) (mysql.Getter, mysql.CacheState, error) {
	password := ""
	switch isEmpty := len(response) <= 1; {
	case !isEmpty && user != rootUser:
		return nil, mysql.AuthNeedMoreData, nil
	case !isEmpty && subtle.ConstantTimeCompare(response, mysql.ScrambleCachingSha2Password(salt, []byte(l.rootPassword))) == 1:
		password = l.rootPassword
	case !isEmpty:
		return nil, mysql.AuthRejected, nil
	}
	account, err := l.UserEntryWithPassword(c, user, password, from)
	return account, mysql.AuthAccepted, err
}

func (l *login) UserEntryWithPassword(c *mysql.Conn, user, password string, from net.Addr) (mysql.Getter, error) {
	salt, err := l.native.AuthPluginData()
	if err != nil {
		return nil, err
	}
	return l.native.HandleAuthPluginData(c, user, salt, mysql.ScrambleMysqlNativePassword(salt[:len(salt)-1], []byte(password)), from)
}

func (e *Engine) hasAccount(name string) bool {
	accounts := e.gms.Analyzer.Catalog.MySQLDb.Reader()
	defer accounts.Close()
	return len(accounts.GetUsersByUsername(name)) > 0
}
