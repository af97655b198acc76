package grant

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"chi/engine/hint"
	"chi/engine/hostname"
)

// Net judges a request to u. Each redirect needs its own call.
func (g *Grant) Net(u *url.URL) error {
	port, web := map[string]uint16{"http": 80, "https": 443}[strings.ToLower(u.Scheme)]
	if !web {
		return never("only http and https URLs can be fetched")
	}
	named, ok := hostname.Parse(strings.TrimSuffix(u.Host, ":"))
	if !ok {
		return never("the URL has no valid host")
	}
	target := named
	if target.Port == 0 {
		target.Port = port
	}
	if !slices.ContainsFunc(g.net.values, func(entry hostname.Host) bool { return entry.Covers(target) }) {
		return g.net.refuse("net", named.String())
	}
	return nil
}

func checkHost(entry string) error {
	sample, err := withSamples(entry, "1")
	if err != nil {
		return err
	}
	if _, ok := hostname.Parse(sample); ok {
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
	outer, outerOK := hostname.Parse(wide)
	inner, innerOK := hostname.Parse(narrow)
	return outerOK && innerOK && outer.Covers(inner)
}

func (p Place) host(entry string) (hostname.Host, error) {
	text, err := expand(entry, p.value)
	if err != nil {
		return hostname.Host{}, err
	}
	parsed, ok := hostname.Parse(text)
	if !ok {
		return hostname.Host{}, hint.With(fmt.Errorf("%q is not a host", text), "give the setting a host or host:port, without https:// or a path")
	}
	return parsed, nil
}
