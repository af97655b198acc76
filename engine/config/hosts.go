package config

import (
	"cmp"
	"maps"
	"net/url"
	"slices"
	"strings"

	"chi/engine/hint"
	"chi/engine/yamlfile"
)

// ScriptHost is the host part of a scripted model's name, script:FILE.
const ScriptHost = "script"

// The APIs that a host may speak.
const (
	OpenAI    = "openai"
	Anthropic = "anthropic"
)

// A Host is a model server.
type Host struct {
	API    string `yaml:"api"`
	URL    string `yaml:"url"`
	KeyEnv string `yaml:"key_env"`
	// IdleTimeout is how long the server may send nothing; 0 means the default.
	IdleTimeout Millis               `yaml:"idle_timeout_ms"`
	Models      map[string]ModelInfo `yaml:"models"`
}

// PublicURL is the host's address without its credentials and query, to show.
func (h Host) PublicURL() string {
	address, err := url.Parse(h.URL)
	if err != nil {
		return ""
	}
	return address.Scheme + "://" + address.Host + address.Path
}

// ModelInfo is what the user states about one model.
type ModelInfo struct {
	Context   int    `yaml:"context"`    // the window in tokens; 0 if unknown
	MaxTokens int    `yaml:"max_tokens"` // the longest answer; 0 for the default
	Price     *Price `yaml:"price"`
}

// A Price is in USD per million tokens.
type Price struct {
	Input  float64 `yaml:"input"`
	Output float64 `yaml:"output"`
	// CachedInput and CacheWrite price tokens read from the prompt cache and
	// written to it; nil means what is usual for the host's API.
	CachedInput *float64 `yaml:"cached_input"`
	CacheWrite  *float64 `yaml:"cache_write"`
}

func (p *Price) isNegative() bool {
	return p != nil && min(p.Input, p.Output, *cmp.Or(p.CachedInput, &p.Input), *cmp.Or(p.CacheWrite, &p.Input)) < 0
}

func builtinHosts() map[string]Host {
	return map[string]Host{
		"anthropic":  {API: Anthropic, URL: "https://api.anthropic.com/v1", KeyEnv: "ANTHROPIC_API_KEY"},
		"openai":     {API: OpenAI, URL: "https://api.openai.com/v1", KeyEnv: "OPENAI_API_KEY"},
		"openrouter": {API: OpenAI, URL: "https://openrouter.ai/api/v1", KeyEnv: "OPENROUTER_API_KEY"},
		"ollama":     {API: OpenAI, URL: "http://localhost:11434/v1"},
		"llamacpp":   {API: OpenAI, URL: "http://localhost:8080/v1"},
		"lmstudio":   {API: OpenAI, URL: "http://localhost:1234/v1"},
	}
}

// KeyVariables lists the variables that hold the hosts' keys.
func (c Config) KeyVariables() []string {
	var names []string
	for _, host := range c.Hosts {
		if host.KeyEnv != "" {
			names = append(names, host.KeyEnv)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// completeHosts lays the user's hosts over the built-in ones, key by key.
func (c *Config) completeHosts(at yamlfile.Value) error {
	hosts := builtinHosts()
	entries, err := at.Entries()
	for _, entry := range entries {
		host, builtin := c.Hosts[entry.Key], hosts[entry.Key]
		host.API = cmp.Or(host.API, builtin.API, OpenAI)
		host.URL = cmp.Or(strings.TrimSpace(host.URL), builtin.URL)
		host.KeyEnv = cmp.Or(strings.TrimSpace(host.KeyEnv), builtin.KeyEnv)
		if err := host.check(entry.Key, entry.Value); err != nil {
			return err
		}
		hosts[entry.Key] = host
	}
	c.Hosts = hosts
	return err
}

func (h Host) check(name string, at yamlfile.Value) error {
	if name == ScriptHost || strings.Contains(name, ":") {
		return hint.With(at.Errorf("a host cannot be called %q", name), "pick a name without a colon, other than %q", ScriptHost)
	}
	if address, err := url.Parse(h.URL); err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https" {
		return hint.With(at.Get("url").Errorf("want an http or https address"), "for example url: http://localhost:8080/v1")
	}
	if strings.ContainsAny(h.KeyEnv, "-$=. ") {
		// The value is not repeated: it is likely the key itself.
		return hint.With(at.Get("key_env").Errorf("want the name of an environment variable"), "for example key_env: LOCAL_KEY, with the key in $LOCAL_KEY")
	}
	for _, model := range slices.Sorted(maps.Keys(h.Models)) {
		info := h.Models[model]
		if info.MaxTokens < 0 {
			return at.Get("models", model, "max_tokens").Errorf("cannot be negative")
		}
		if info.Context < 0 || info.Price.isNegative() {
			return at.Get("models", model).Errorf("context and price cannot be negative")
		}
	}
	return cmp.Or(
		oneOf(at.Get("api"), h.API, OpenAI, Anthropic),
		between(at.Get("idle_timeout_ms"), int(h.IdleTimeout), 0, MaxMillis),
	)
}
