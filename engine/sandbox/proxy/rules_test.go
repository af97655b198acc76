package proxy

import (
	"net/netip"
	"testing"

	"chi/engine/hostname"
)

func TestABundlesWildcardLeadsOnlyToPublicAddresses(t *testing.T) {
	t.Parallel()
	rules := Rules{Hosts: []hostname.Host{{Name: "*", PublicOnly: true}, {Name: "wiki.test"}, {Name: "localhost"}}}
	for _, c := range []struct {
		name, address string
		open          bool
	}{
		{"site.test", "203.0.113.7", true},
		{"site.test", "10.0.0.1", false},
		{"site.test", "127.0.0.1", false},
		{"site.test", "169.254.1.1", false},
		{"site.test", "fd00::1", false},
		{"wiki.test", "10.0.0.1", true},
		{"10.0.0.1", "10.0.0.1", false},
	} {
		host := hostname.Host{Name: c.name, Port: 443}
		if open := rules.lists(host) && rules.judgeAddress(host, netip.MustParseAddr(c.address)) == nil; open != c.open {
			t.Errorf("%s at %s: open is %v", c.name, c.address, open)
		}
	}
}
