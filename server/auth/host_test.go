package auth

import (
	"net/netip"
	"testing"
)

func TestMatchTakesTheMostSpecificHost(t *testing.T) {
	d := new(Directory)
	for _, host := range []string{"%", "10.%", "10.1.%", "10.1.2.0/24", "10.1.0.0/255.255.254.0", "10.1.2.3", "10.9.9._", "localhost", "fd00::/8", "db[1]"} {
		d.Accounts = append(d.Accounts, &Account{Name: Name{"ana", host}})
	}
	for client, want := range map[string]string{
		"192.0.2.1":       "%",
		"110.1.2.3":       "%",
		"10.2.0.1":        "10.%",
		"10.1.7.1":        "10.1.%",
		"10.1.1.1":        "10.1.0.0/255.255.254.0",
		"10.1.2.30":       "10.1.2.0/24",
		"10.1.2.3":        "10.1.2.3",
		"::ffff:10.1.2.3": "10.1.2.3",
		"10.9.9.1":        "10.9.9._",
		"10.9.9.11":       "10.%",
		"127.0.0.1":       "localhost",
		"::1":             "localhost",
		"fd00::1%eth0":    "fd00::/8",
	} {
		if got := d.Match("ana", netip.MustParseAddr(client)).Host; got != want {
			t.Errorf("%s matches %s, want %s", client, got, want)
		}
	}
	if account := d.Match("Ana", netip.MustParseAddr("10.1.2.3")); account != nil {
		t.Errorf("a name in another letter case matches %s", account.Name)
	}
}
