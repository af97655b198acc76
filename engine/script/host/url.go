package host

import (
	"encoding/json"

	"github.com/nlnwa/whatwg-url/url"
)

// parseURL parses input against base, if there is one, then sets part to value,
// if part is given. It returns the URL's parts as JSON, or nil if it is invalid.
func parseURL(input, base, part, value string) any {
	parsed, err := url.Parse(input)
	if base != "" {
		parsed, err = url.ParseRef(base, input)
	}
	if err != nil {
		return nil
	}
	if set := map[string]func(string){
		"protocol": parsed.SetProtocol, "username": parsed.SetUsername, "password": parsed.SetPassword,
		"host": parsed.SetHost, "hostname": parsed.SetHostname, "port": parsed.SetPort,
		"pathname": parsed.SetPathname, "search": parsed.SetSearch, "hash": parsed.SetHash,
	}[part]; set != nil {
		set(value)
	}
	origin := "null"
	if parsed.IsSpecialScheme() && parsed.Scheme() != "file" {
		origin = parsed.Protocol() + "//" + parsed.Host()
	}
	parts, _ := json.Marshal(map[string]string{
		"href": parsed.Href(false), "origin": origin,
		"protocol": parsed.Protocol(), "username": parsed.Username(), "password": parsed.Password(),
		"host": parsed.Host(), "hostname": parsed.Hostname(), "port": parsed.Port(),
		"pathname": parsed.Pathname(), "search": parsed.Search(), "hash": parsed.Hash(),
	})
	return string(parts)
}
