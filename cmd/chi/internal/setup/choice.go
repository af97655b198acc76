// Package setup finds out which host and model the user wants, from flags or by asking.
package setup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"chi/engine/config"
	"chi/engine/hint"
	"chi/engine/model/connect"
	"chi/engine/model/remote"
	"chi/engine/plain"
)

// A Request is what the user has said so far. Any part may be empty.
type Request struct {
	Host, URL, API, KeyEnv, Model string
}

// A Choice is a host and, once it is chosen, one of its models.
type Choice struct {
	HostName string
	Host     config.Host
	Model    string
}

// Name is HOST:MODEL.
func (c Choice) Name() string { return c.HostName + ":" + c.Model }

// Resolve checks the request, and lays it over the host that it names. No
// error repeats what could be a key.
func (r Request) Resolve(settings config.Config, env config.Environ) (Choice, error) {
	if strings.Contains(r.Host, "://") && r.URL == "" {
		r.Host, r.URL = "", r.Host
	}
	if r.Host == "" && r.URL == "" {
		var named bool
		if r.Host, r.Model, named = strings.Cut(r.Model, ":"); !named || r.Host == "" || r.Model == "" {
			return Choice{}, hint.With(errors.New("no host is named"), "pass --host or --url, or --model as HOST:MODEL")
		}
	}
	if r.URL != "" {
		r.URL = strings.TrimRight(strings.TrimSpace(r.URL), "/")
		address, err := parseAddress(r.URL)
		if err != nil {
			return Choice{}, err
		}
		r.Host = cmp.Or(r.Host, nameFor(address, settings.Hosts))
	}
	r.KeyEnv = strings.Trim(r.KeyEnv, " ${}")
	_, known := settings.Hosts[r.Host]
	switch {
	case !known && r.URL == "":
		return Choice{}, hint.With(fmt.Errorf("unknown host %q", plain.Clip(r.Host, 20)),
			"use one of %s, or give your server's URL", strings.Join(hostNames(settings), ", "))
	case !known && (r.Host == config.ScriptHost || strings.ContainsFunc(r.Host, func(c rune) bool { return c == ':' || c <= ' ' })):
		return Choice{}, hint.With(fmt.Errorf("a host cannot be called %q", r.Host), "pick one word without a colon, other than %q", config.ScriptHost)
	case r.API != "" && !slices.Contains(config.APIs(), r.API):
		return Choice{}, errors.New("the API is openai, responses or anthropic")
	case r.KeyEnv != "" && !isVariable(r.KeyEnv, env):
		return Choice{}, hint.With(errors.New("that is not the name of an environment variable, and chi stores no key"),
			"run export MY_KEY=YOUR_KEY, and give the name, MY_KEY")
	}
	host := moved(settings, r.Host, r.URL)
	host.API, host.KeyEnv = cmp.Or(r.API, host.API), cmp.Or(r.KeyEnv, host.KeyEnv)
	choice := Choice{HostName: r.Host, Host: host}
	if r.Model == "" {
		return choice, nil
	}
	return choice.withModel(r.Model, env)
}

// moved returns what the named host would be with address, which may be "", as its url in config.yml.
func moved(settings config.Config, name, address string) config.Host {
	now, known := settings.Hosts[name]
	if known && (address == "" || address == now.URL) {
		return now
	}
	usual, next := config.DefaultHost(name, now.URL), config.DefaultHost(name, address)
	if known && now.API != usual.API {
		next.API = now.API
	}
	if known && now.KeyEnv != usual.KeyEnv {
		next.KeyEnv = now.KeyEnv
	}
	next.IdleTimeout, next.Models = now.IdleTimeout, now.Models
	return next
}

func (c Choice) withModel(name string, env config.Environ) (Choice, error) {
	c.Model = strings.TrimSpace(strings.TrimPrefix(strings.TrimSpace(name), c.HostName+":"))
	switch {
	case c.Model == "" || strings.ContainsFunc(c.Model, unicode.IsControl):
		return c, errors.New("that cannot be a model's name")
	case c.Model == strings.TrimSpace(env.Get(c.Host.KeyEnv)):
		return c, errors.New("that is the host's key, not a model's name")
	}
	return c, nil
}

// Patch returns, for [config.Edit], the model and whatever of the host settings do not say already.
func (c Choice) Patch(settings config.Config) any {
	type host struct {
		URL    string `yaml:"url,omitempty"`
		API    string `yaml:"api,omitempty"`
		KeyEnv string `yaml:"key_env,omitempty"`
	}
	patch := struct {
		Model string          `yaml:"model"`
		Hosts map[string]host `yaml:"hosts,omitempty"`
	}{Model: c.Name()}
	changed := func(old, now string) string {
		if now == old {
			return ""
		}
		return now
	}
	old := moved(settings, c.HostName, c.Host.URL)
	news := host{changed(settings.Hosts[c.HostName].URL, c.Host.URL), changed(old.API, c.Host.API), changed(old.KeyEnv, c.Host.KeyEnv)}
	if news != (host{}) {
		patch.Hosts = map[string]host{c.HostName: news}
	}
	return patch
}

// Models asks the host for its models. If the user has just given its address or
// its key's variable, a hint points at that and not at config.yml, which lacks them.
func (c Choice) Models(ctx context.Context, settings config.Config, env config.Environ, urlGivenAs string) ([]string, error) {
	saved, givenAs := settings.Hosts[c.HostName], map[string]string{}
	if c.Host.URL != saved.URL {
		givenAs["url"] = urlGivenAs
	}
	if c.Host.URL != saved.URL || c.Host.KeyEnv != saved.KeyEnv {
		givenAs["key_env"] = "--key-env"
	}
	return connect.List(ctx, remote.Target{HostName: c.HostName, Host: c.Host, GivenAs: givenAs, Env: env})
}

func hostNames(settings config.Config) []string { return slices.Sorted(maps.Keys(settings.Hosts)) }

func parseAddress(text string) (*url.URL, error) {
	address, err := url.Parse(text)
	if err != nil || address.Hostname() == "" || address.Scheme != "http" && address.Scheme != "https" {
		return nil, hint.With(errors.New("the URL is not an http or https address"), "for example https://llm.example.com/v1")
	}
	secret := address.User != nil
	for name := range address.Query() {
		secret = secret || slices.ContainsFunc([]string{"key", "token", "secret", "auth", "pass", "sig"}, func(word string) bool {
			return strings.Contains(strings.ToLower(name), word)
		})
	}
	if secret {
		return nil, hint.With(errors.New("the URL holds a password or a key, and chi stores none"), "put the key in an environment variable, and name that")
	}
	return address, nil
}

// nameFor returns the host at address, or else a free name. It never takes
// another host's, whose key would then go to this server.
func nameFor(address *url.URL, hosts map[string]config.Host) string {
	for _, name := range slices.Sorted(maps.Keys(hosts)) {
		if strings.TrimRight(hosts[name].URL, "/") == address.String() || hosts[name].FallbackURL == address.String() {
			return name
		}
	}
	stem := strings.ReplaceAll(strings.TrimPrefix(address.Hostname(), "api."), ":", "-")
	if stem == "localhost" || net.ParseIP(address.Hostname()).IsLoopback() {
		stem = "local"
	}
	for name, n := stem, 2; ; name, n = fmt.Sprintf("%s-%d", stem, n), n+1 {
		if _, taken := hosts[name]; !taken && name != config.ScriptHost {
			return name
		}
	}
}

// isVariable tells a variable's name from a key. One that is not set must look like a name.
func isVariable(name string, env config.Environ) bool {
	const longestWord = 15
	if _, set := env.Lookup(name); set {
		return true
	}
	for word := range strings.SplitSeq(name, "_") {
		if len(word) > longestWord || strings.Trim(word, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789") != "" {
			return false
		}
	}
	return name[0] > '9' && !slices.ContainsFunc(env, func(entry string) bool { return strings.HasSuffix(entry, "="+name) })
}
