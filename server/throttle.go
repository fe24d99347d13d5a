package server

import (
	"net"
	"sync"
	"time"

	"github.com/dolthub/vitess/go/mysql"
)

const (
	// maxFailedLogins is for one account from one host in a minute.
	maxFailedLogins = 100
	errBlocked      = 3955
)

// A throttle slows the guessing of a password, and locks out no other account or host.
type throttle struct {
	mu       sync.Mutex
	since    time.Time
	failures map[[2]string]int
}

// count adds to a user's failures from an address, and returns them.
func (t *throttle) count(user string, from net.Addr, more int) int {
	t.mu.Lock()
	defer t.mu.Unlock()
	if time.Since(t.since) > time.Minute {
		t.since, t.failures = time.Now(), map[[2]string]int{}
	}
	key := [2]string{user[:min(len(user), 64)], hostOf(from.String())}
	if more > 0 {
		t.failures[key] += more
	}
	return t.failures[key]
}

type throttled struct {
	mysql.AuthMethod
	*throttle
}

func (m throttled) HandleAuthPluginData(c *mysql.Conn, user string, salt, response []byte, from net.Addr) (mysql.Getter, error) {
	if m.count(user, from, 0) >= maxFailedLogins {
		return nil, mysql.NewSQLError(errBlocked, mysql.SSUnknownSQLState, "Access denied for user '%s': %d logins from this host have failed within a minute; wait for one", user, maxFailedLogins)
	}
	account, err := m.AuthMethod.HandleAuthPluginData(c, user, salt, response, from)
	if err != nil {
		m.count(user, from, 1)
	}
	return account, err
}
