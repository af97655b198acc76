package source

import (
	"fmt"
	"regexp"
	"strings"

	"chi/engine/bundle"
	"chi/engine/hint"
	"chi/engine/plain"
)

// MatchURL returns the Spec that the first matching provider among active gives url.
func MatchURL(active []bundle.Entry, url string) (Spec, error) {
	url = strings.TrimSpace(url)
	if err := checkURL(url); err != nil {
		return Spec{}, err
	}
	var providing, broken []string
	for _, entry := range active {
		if entry.Bundle == nil {
			broken = append(broken, entry.Name)
			continue
		}
		if provider, groups := match(entry.Bundle, url); groups != nil {
			return Spec{
				Name: nameFrom(provider.Name, groups), URL: url, Provider: entry.Name,
				Why: provider.Why, EverySeconds: provider.EverySeconds,
			}, nil
		}
		if len(entry.Bundle.Manifest.Providers) > 0 {
			providing = append(providing, entry.Name)
		}
	}
	remedy := "no installed bundle has a context provider"
	if len(providing) > 0 {
		remedy = "the bundles with providers are: " + strings.Join(providing, ", ")
	}
	if len(broken) > 0 {
		remedy += " (not asked, since they cannot load: " + strings.Join(broken, ", ") + ")"
	}
	return Spec{}, hint.With(fmt.Errorf("no provider knows the URL %q", plain.Clip(url, 200)),
		"%s; install one that reads it, or use chi context add NAME --cmd CMD", remedy)
}

// match returns the bundle's first provider for url. groups is nil if it has none.
func match(b *bundle.Bundle, url string) (_ bundle.Provider, groups []string) {
	for _, provider := range b.Manifest.Providers {
		if groups := provider.Match.FindStringSubmatch(url); groups != nil {
			return provider, groups
		}
	}
	return bundle.Provider{}, nil
}

// nameFrom fills in a name template. Groups can hold anything, so the result is
// made a valid name; one that had to be cut ends in a digest, to stay distinct.
func nameFrom(template string, groups []string) string {
	filled := regexp.MustCompile(`\\[1-9]`).ReplaceAllStringFunc(template, func(reference string) string {
		return strings.ToLower(groups[reference[1]-'0'])
	})
	name := strings.Trim(regexp.MustCompile(`[^a-z0-9-]+`).ReplaceAllString(filled, "-"), "-")
	const digestBytes = 8
	switch {
	case name == "":
		return digestOf(groups[0])[:digestBytes]
	case len(name) > maxNameBytes:
		return name[:maxNameBytes-digestBytes-1] + "-" + digestOf(filled)[:digestBytes]
	}
	return name
}
