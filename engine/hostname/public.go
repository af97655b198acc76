package hostname

import (
	"net/netip"
	"slices"
)

// IsPublic reports whether address is on the internet, and not this machine's, a private network's or a cloud's own.
func IsPublic(address netip.Addr) bool {
	address = address.Unmap().WithZone("")
	within := func(prefix string) bool { return netip.MustParsePrefix(prefix).Contains(address) }
	switch bytes := address.As16(); {
	case within("64:ff9b::/96"): // NAT64 and 6to4 lead to the IPv4 address that they hold
		return IsPublic(netip.AddrFrom4([4]byte(bytes[12:])))
	case within("2002::/16"):
		return IsPublic(netip.AddrFrom4([4]byte(bytes[2:6])))
	case address.Is6():
		return within("2000::/3") && !within("2001::/32") // Teredo is a tunnel to anywhere
	}
	return address.IsGlobalUnicast() && !address.IsPrivate() && !slices.ContainsFunc([]string{
		"0.0.0.0/8",        // this network
		"100.64.0.0/10",    // carriers, VPNs and clouds
		"168.63.129.16/32", // Azure's own services
		"192.0.0.0/24",     // protocols' own
		"198.18.0.0/15",    // benchmarks, and some VPNs
		"240.0.0.0/4",      // reserved, and used inside clouds
	}, within)
}

// NeedsPublic reports whether the only entries of allowed that cover host are PublicOnly.
func NeedsPublic(allowed []Host, host Host) bool {
	covers := func(publicOnly bool) bool {
		return slices.ContainsFunc(allowed, func(entry Host) bool { return entry.PublicOnly == publicOnly && entry.Covers(host) })
	}
	return covers(true) && !covers(false)
}
