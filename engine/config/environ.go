package config

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/http/httpproxy"
)

// SessionVariable holds the session's ID in every process that a session
// starts. A chi that finds it empty takes its caller for the user, or the user's script.
const SessionVariable = "CHI_SESSION"

// Environ is a process environment, as NAME=VALUE entries.
type Environ []string

// Lookup returns a variable's value. The last entry wins, as it does for exec.
func (e Environ) Lookup(name string) (value string, found bool) {
	for _, entry := range slices.Backward(e) {
		if key, value, _ := strings.Cut(entry, "="); key == name {
			return value, true
		}
	}
	return "", false
}

// Get returns a variable's value, or "".
func (e Environ) Get(name string) string {
	value, _ := e.Lookup(name)
	return value
}

// Without returns a copy that lacks the variable.
func (e Environ) Without(name string) Environ {
	return slices.DeleteFunc(slices.Clone(e), func(entry string) bool { return strings.HasPrefix(entry, name+"=") })
}

// Proxy is http.ProxyFromEnvironment for this environment.
func (e Environ) Proxy() func(*http.Request) (*url.URL, error) {
	setting := func(name string) string { return cmp.Or(e.Get(name), e.Get(strings.ToLower(name))) }
	choose := (&httpproxy.Config{
		HTTPProxy:  setting("HTTP_PROXY"),
		HTTPSProxy: setting("HTTPS_PROXY"),
		NoProxy:    setting("NO_PROXY"),
	}).ProxyFunc()
	return func(request *http.Request) (*url.URL, error) { return choose(request.URL) }
}
