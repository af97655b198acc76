package grant

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"chi/engine/hint"
)

// A host is a resolved net entry. Port 0 stands for any.
type host struct {
	name string
	port uint64
}

// Net judges a request to u. Each redirect needs its own call.
func (g *Grant) Net(u *url.URL) error {
	port, web := map[string]uint64{"http": 80, "https": 443}[strings.ToLower(u.Scheme)]
	if !web {
		return never("only http and https URLs can be fetched")
	}
	named, ok := parseHost(strings.TrimSuffix(u.Host, ":"))
	if !ok {
		return never("the URL has no valid host")
	}
	target := named
	if target.port == 0 {
		target.port = port
	}
	if !slices.ContainsFunc(g.net.values, func(entry host) bool { return entry.covers(target) }) {
		return g.net.refuse("net", named.String())
	}
	return nil
}

func (h host) covers(other host) bool {
	return h.name == other.name && (h.port == 0 || h.port == other.port)
}

func (h host) String() string {
	if h.port == 0 {
		return h.name
	}
	return net.JoinHostPort(h.name, strconv.FormatUint(h.port, 10))
}

func parseHost(text string) (host, bool) {
	parsed := host{name: text}
	if name, port, err := net.SplitHostPort(text); err == nil {
		parsed.name = name
		if parsed.port, err = strconv.ParseUint(port, 10, 16); err != nil || parsed.port == 0 {
			return host{}, false
		}
	}
	if address, err := netip.ParseAddr(strings.Trim(parsed.name, "[]")); err == nil {
		parsed.name = address.String()
		return parsed, true
	}
	valid := strings.Trim(parsed.name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-") == ""
	parsed.name = strings.ToLower(strings.TrimSuffix(parsed.name, "."))
	return parsed, valid && parsed.name != ""
}

func checkHost(entry string) error {
	sample, err := withSamples(entry, "1")
	if err != nil {
		return err
	}
	if _, ok := parseHost(sample); ok {
		return nil
	}
	if u, err := url.Parse(entry); err == nil && u.Host != "" {
		return hint.With(errors.New("is a URL, not a host"), "write %q", u.Host)
	}
	if strings.Contains(entry, "*") {
		return hint.With(errors.New("has a wildcard"), "list each host in full")
	}
	return hint.With(errors.New("is not a host"), "write a host or host:port in ASCII, such as api.github.com or localhost:3000")
}

func hostCovers(wide, narrow string) bool {
	outer, outerOK := parseHost(wide)
	inner, innerOK := parseHost(narrow)
	return outerOK && innerOK && outer.covers(inner)
}

func (p Place) host(entry string) (host, error) {
	text, err := expand(entry, p.value)
	if err != nil {
		return host{}, err
	}
	parsed, ok := parseHost(text)
	if !ok {
		return host{}, hint.With(fmt.Errorf("%q is not a host", text), "give the setting a host or host:port, without https:// or a path")
	}
	return parsed, nil
}
