package grant

import (
	"cmp"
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
	named, target, err := hostOf(u)
	if err != nil || slices.ContainsFunc(g.net.values, func(entry hostname.Host) bool { return entry.Covers(target) }) {
		return err
	}
	refusal := g.net.refuse("net", named.String())
	if slices.ContainsFunc(g.net.values, func(entry hostname.Host) bool { entry.PublicOnly = false; return entry.Covers(target) }) {
		return fmt.Errorf("a wildcard covers only public addresses: %w", refusal)
	}
	return refusal
}

// NeedsPublic reports whether only a wildcard allows u, so that its host must lead to a public address.
func (g *Grant) NeedsPublic(u *url.URL) bool {
	_, target, _ := hostOf(u)
	return hostname.NeedsPublic(g.net.values, target)
}

// Hosts returns the entries of net.
func (g *Grant) Hosts() []hostname.Host { return slices.Clone(g.net.values) }

// hostOf returns u's host as it is written, and with the port that a request goes to.
func hostOf(u *url.URL) (named, target hostname.Host, err error) {
	port, web := map[string]uint16{"http": 80, "https": 443}[strings.ToLower(u.Scheme)]
	if !web {
		return named, target, never("only http and https URLs can be fetched")
	}
	named, ok := hostname.Parse(strings.TrimSuffix(u.Host, ":"))
	if !ok {
		return named, target, never("the URL has no valid host")
	}
	return named, hostname.Host{Name: named.Name, Port: cmp.Or(named.Port, port)}, nil
}

// parseHost reads text, which is entry with its placeholders filled in. Only the entry itself can make it a wildcard.
func parseHost(entry, text string) (hostname.Host, bool) {
	if !strings.HasPrefix(entry, "*") {
		return hostname.Parse(text)
	}
	pattern, ok := hostname.ParsePattern(text)
	pattern.PublicOnly = true
	return pattern, ok && !pattern.IsLoopback()
}

func checkHost(entry string) error {
	sample, err := withSamples(entry, "1")
	if err != nil {
		return err
	}
	if _, ok := parseHost(entry, sample); ok {
		return nil
	}
	if u, err := url.Parse(entry); err == nil && u.Host != "" {
		return hint.With(errors.New("is a URL, not a host"), "write %q", u.Host)
	}
	if strings.Contains(entry, "*") {
		return hint.With(errors.New("has a wildcard that can cover nothing"), `write "*.example.com" or "*" for public hosts, and list any other in full`)
	}
	return hint.With(errors.New("is not a host"), "write a host or host:port in ASCII, such as api.github.com or localhost:3000")
}

// hostCovers is false for a wildcard and a host in full, which may be a private one.
func hostCovers(wide, narrow string) bool {
	outer, outerOK := parseHost(wide, wide)
	inner, innerOK := parseHost(narrow, narrow)
	return outerOK && innerOK && outer.PublicOnly == inner.PublicOnly && outer.Covers(inner)
}

func (p Place) host(entry string) (hostname.Host, error) {
	text, err := expand(entry, p.value)
	if err != nil {
		return hostname.Host{}, err
	}
	parsed, ok := parseHost(entry, text)
	if !ok {
		return hostname.Host{}, hint.With(fmt.Errorf("%q is not a host", text), "give the setting a host or host:port, without https:// or a path")
	}
	return parsed, nil
}

// describeHost words an entry of net.
func describeHost(host hostname.Host) string {
	if !host.PublicOnly {
		return host.String()
	}
	words := "ANY HOST on the internet"
	if domain, below := strings.CutPrefix(host.Name, "*."); below {
		words = "any host under " + domain
	}
	if host.Port != 0 {
		words += fmt.Sprintf(", on port %d", host.Port)
	}
	return words + " (never this machine or a private network)"
}
