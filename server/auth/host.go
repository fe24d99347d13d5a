package auth

import (
	"cmp"
	"math"
	"net"
	"net/netip"
	"path"
	"slices"
	"strings"
)

// Match returns the account that a user name means for a client at an address, or nil. As in
// MySQL it is the one whose host is the most specific. Names of hosts are not resolved.
func (d *Directory) Match(user string, client netip.Addr) *Account {
	client = client.Unmap().WithZone("")
	matches := slices.DeleteFunc(d.All(), func(a *Account) bool { return a.User != user || !hostMatches(a.Host, client) })
	if len(matches) == 0 {
		return nil
	}
	return slices.MaxFunc(matches, func(a, b *Account) int { return cmp.Compare(specificity(a.Host), specificity(b.Host)) })
}

var wildcards = strings.NewReplacer("%", "*", "_", "?", "*", `\*`, "?", `\?`, "[", `\[`)

func hostMatches(host string, client netip.Addr) bool {
	if network, isNetwork := networkOf(host); isNetwork {
		return network.Contains(client)
	}
	spellings := []string{client.String()}
	if client.IsLoopback() {
		spellings = append(spellings, "localhost")
	}
	return slices.ContainsFunc(spellings, func(spelling string) bool {
		matches, _ := path.Match(wildcards.Replace(host), spelling) // a malformed pattern matches nothing
		return matches
	})
}

// networkOf reads 10.1.0.0/16 or 10.1.0.0/255.255.0.0.
func networkOf(host string) (netip.Prefix, bool) {
	if network, err := netip.ParsePrefix(host); err == nil {
		return network, true
	}
	first, mask, _ := strings.Cut(host, "/")
	address, err := netip.ParseAddr(first)
	ones, bits := net.IPMask(net.ParseIP(mask).To4()).Size()
	return netip.PrefixFrom(address, ones), err == nil && bits > 0
}

// specificity puts one host before a network, that before a pattern, and a pattern with a longer start before a shorter.
func specificity(host string) int {
	const networks = 1 << 16
	if network, isNetwork := networkOf(host); isNetwork {
		return networks + network.Bits()
	}
	if wildcard := strings.IndexAny(host, "%_"); wildcard >= 0 {
		return wildcard<<8 + min(len(host), 255)
	}
	return math.MaxInt
}
