package remote

import (
	"cmp"
	"encoding/base64"
	"html"
	"net/url"
	"slices"
	"strings"

	"chi/engine/plain"
)

const (
	// A shorter value is a placeholder, and hiding it would garble every word.
	minSecretBytes = 4
	maxQuoteBytes  = 400
)

// newRedactor hides the key and whatever in the address could be one, in each
// spelling that a server might echo.
func newRedactor(key string, address *url.URL) *strings.Replacer {
	secrets := []string{key}
	if user := address.User; user != nil {
		password, _ := user.Password()
		secrets = append(secrets, cmp.Or(password, user.Username()),
			base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password)))
	}
	for pair := range strings.SplitSeq(address.RawQuery, "&") {
		name, value, _ := strings.Cut(pair, "=")
		raw := cmp.Or(value, name)
		decoded, _ := url.QueryUnescape(raw)
		secrets = append(secrets, raw, decoded)
	}
	// The longest goes first, in case another is its prefix.
	slices.SortFunc(secrets, func(a, b string) int { return len(b) - len(a) })
	var pairs []string
	for _, secret := range secrets {
		if len(secret) < minSecretBytes {
			continue
		}
		for _, spelling := range []string{secret, url.QueryEscape(secret), html.EscapeString(secret), strings.ReplaceAll(secret, "/", `\/`)} {
			pairs = append(pairs, spelling, "[redacted]")
		}
	}
	return strings.NewReplacer(pairs...)
}

// Quote makes a server's words fit to show and to log: one short line, without secrets.
func (c *Client) Quote(text string) string {
	return plain.Line(c.secrets.Replace(plain.Clean(text)), maxQuoteBytes)
}

// show spells an address without its credentials and query.
func (c *Client) show(address *url.URL) string {
	return c.Quote(address.Scheme + "://" + address.Host + address.Path)
}
