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
	OpenAI    = "openai" // Chat Completions
	Responses = "responses"
	Anthropic = "anthropic"
)

// APIs lists the values of a host's api.
func APIs() []string { return []string{OpenAI, Responses, Anthropic} }

// The built-in hosts that need treatment of their own.
const (
	DeepSeekHost   = "deepseek"
	GeminiHost     = "gemini"
	MistralHost    = "mistral"
	OpenAIHost     = "openai"
	OpenRouterHost = "openrouter"
	OllamaHost     = "ollama"
	LlamaCppHost   = "llamacpp"
	LMStudioHost   = "lmstudio"
	VLLMHost       = "vllm"
)

// A Host is a model server.
type Host struct {
	API    string `yaml:"api"`
	URL    string `yaml:"url"`
	KeyEnv string `yaml:"key_env"`
	// IdleTimeout is how long the server may send nothing; 0 means the default.
	IdleTimeout Millis               `yaml:"idle_timeout_ms"`
	Models      map[string]ModelInfo `yaml:"models"`

	// Kind is the built-in host that this one is, or is a gateway to, or "".
	Kind string
	// FallbackURL differs from URL in its port alone, and is tried if nothing listens there.
	FallbackURL string
}

// IsSelfHosted reports whether the host is a built-in one that users run themselves.
func (h Host) IsSelfHosted() bool {
	return slices.Contains([]string{OllamaHost, LlamaCppHost, LMStudioHost, VLLMHost}, h.Kind)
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
	// Tiers are the prices of requests whose prompt has more than Above tokens. Only a tier has Above.
	Tiers []Price `yaml:"tiers"`
	Above int     `yaml:"above"`
}

func (p *Price) isNegative() bool {
	return p != nil && min(p.Input, p.Output, *cmp.Or(p.CachedInput, &p.Input), *cmp.Or(p.CacheWrite, &p.Input)) < 0
}

func (p *Price) checkTiers(at yamlfile.Value) error {
	const example = "for example tiers: [{above: 200000, input: 4, output: 15}]"
	if p == nil {
		return nil
	}
	if p.Above != 0 {
		return hint.With(at.Get("above").Errorf("belongs in a tier"), example)
	}
	before := 0
	for _, tier := range p.Tiers {
		if tier.Above <= before || tier.Input <= 0 || tier.Output <= 0 || tier.isNegative() || tier.Tiers != nil {
			return hint.With(at.Get("tiers").Errorf("each tier needs an input and an output price, and an above that is higher than the last"), example)
		}
		before = tier.Above
	}
	return nil
}

func builtinHosts() map[string]Host {
	hosts := map[string]Host{
		"anthropic":    {API: Anthropic, URL: "https://api.anthropic.com/v1", KeyEnv: "ANTHROPIC_API_KEY"},
		OpenAIHost:     {API: Responses, URL: "https://api.openai.com/v1", KeyEnv: "OPENAI_API_KEY"},
		OpenRouterHost: {API: OpenAI, URL: "https://openrouter.ai/api/v1", KeyEnv: "OPENROUTER_API_KEY"},
		GeminiHost:     {API: OpenAI, URL: "https://generativelanguage.googleapis.com/v1beta/openai", KeyEnv: "GEMINI_API_KEY"},
		DeepSeekHost:   {API: OpenAI, URL: "https://api.deepseek.com", KeyEnv: "DEEPSEEK_API_KEY"},
		MistralHost:    {API: OpenAI, URL: "https://api.mistral.ai/v1", KeyEnv: "MISTRAL_API_KEY"},
		"xai":          {API: Responses, URL: "https://api.x.ai/v1", KeyEnv: "XAI_API_KEY"},
		"groq":         {API: OpenAI, URL: "https://api.groq.com/openai/v1", KeyEnv: "GROQ_API_KEY"},
		OllamaHost:     {API: OpenAI, URL: "http://localhost:11434/v1"},
		// The newer port comes first, since many other programs listen on 8080.
		LlamaCppHost: {API: OpenAI, URL: "http://localhost:9931/v1", FallbackURL: "http://localhost:8080/v1"},
		LMStudioHost: {API: OpenAI, URL: "http://localhost:1234/v1"},
		VLLMHost:     {API: OpenAI, URL: "http://localhost:8000/v1"},
	}
	for name, host := range hosts {
		host.Kind = name
		hosts[name] = host
	}
	return hosts
}

// DefaultHost returns what the host called name is if config.yml gives it nothing but address, which may be "".
func DefaultHost(name, address string) Host {
	builtins := builtinHosts()
	host := builtins[name]
	host.API = cmp.Or(host.API, OpenAI)
	if address == "" {
		return host
	}
	if serverOf(address) != serverOf(host.URL) {
		if host.API == Responses { // every gateway speaks Chat Completions
			host.API = OpenAI
		}
		// These three are often reached through a gateway. Under the other providers' names users
		// run models of their own, which must not get the key, nor the provider's windows and prices.
		if host.KeyEnv != "" && name != "anthropic" && name != OpenAIHost && name != OpenRouterHost {
			host.KeyEnv, host.Kind = "", ""
		}
	}
	for _, builtin := range builtins {
		if builtin.KeyEnv != "" && serverOf(address) == serverOf(builtin.URL) {
			host.Kind = builtin.Kind
		}
	}
	host.URL, host.FallbackURL = address, ""
	return host
}

func serverOf(address string) string {
	parsed, err := url.Parse(address)
	if err != nil {
		return ""
	}
	return parsed.Scheme + "://" + strings.ToLower(parsed.Host)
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
		given := c.Hosts[entry.Key]
		host := DefaultHost(entry.Key, strings.TrimSpace(given.URL))
		host.API, host.KeyEnv = cmp.Or(given.API, host.API), cmp.Or(strings.TrimSpace(given.KeyEnv), host.KeyEnv)
		host.IdleTimeout, host.Models = given.IdleTimeout, given.Models
		if err := host.check(entry.Key, entry.Value); err != nil {
			return err
		}
		hosts[entry.Key], c.StatedHosts = host, append(c.StatedHosts, entry.Key)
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
		if err := info.Price.checkTiers(at.Get("models", model, "price")); err != nil {
			return err
		}
	}
	return cmp.Or(
		oneOf(at.Get("api"), h.API, APIs()...),
		between(at.Get("idle_timeout_ms"), int(h.IdleTimeout), 0, MaxMillis),
	)
}
