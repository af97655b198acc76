package config

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestWhatAHostInheritsFromABuiltInOne(t *testing.T) {
	t.Parallel()
	for _, test := range []struct{ name, given, want string }{
		{"openai", "{key_env: MINE}", "responses MINE openai"},
		{"openai", "{url: 'https://api.openai.com/v1/'}", "responses OPENAI_API_KEY openai"},
		{"openai", "{api: openai}", "openai OPENAI_API_KEY openai"},
		{"openai", "{url: 'https://gateway.example/v1'}", "openai OPENAI_API_KEY openai"},
		{"openai", "{url: 'https://gateway.example/v1', api: responses}", "responses OPENAI_API_KEY openai"},
		{"mistral", "{url: 'http://box.example/v1'}", "openai  "},
		{"ollama", "{url: 'http://box.example/v1'}", "openai  ollama"},
		{"work", "{url: 'https://api.deepseek.com/v1'}", "openai  deepseek"},
		{"llamacpp", "{idle_timeout_ms: 5}", "openai  llamacpphttp://localhost:8080/v1"},
		{"llamacpp", "{url: 'http://localhost:9931/v1'}", "openai  llamacpp"},
	} {
		path := filepath.Join(t.TempDir(), "config.yml")
		if err := os.WriteFile(path, []byte("hosts: {"+test.name+": "+test.given+"}"), 0o600); err != nil {
			t.Fatal(err)
		}
		config, err := Load(path)
		if host := config.Hosts[test.name]; err != nil || host.API+" "+host.KeyEnv+" "+host.Kind+host.FallbackURL != test.want {
			t.Errorf("%s: %s gave %+v, %v", test.name, test.given, host, err)
		}
	}
}

func TestPriceTiers(t *testing.T) {
	t.Parallel()
	for given, want := range map[string]string{
		"tiers: [{above: 10, input: 2, output: 3}, {above: 20, input: 4, output: 5}]": "",
		"tiers: [{above: 20, input: 2, output: 3}, {above: 10, input: 4, output: 5}]": "higher than the last",
		"tiers: [{above: 10, input: 2}]":                                              "an output price",
		"tiers: [{input: 2, output: 3}]":                                              "an above",
		"above: 10":                                                                   "belongs in a tier",
	} {
		path := filepath.Join(t.TempDir(), "config.yml")
		if err := os.WriteFile(path, []byte("hosts: {ollama: {models: {m: {price: {input: 1, "+given+"}}}}}"), 0o600); err != nil {
			t.Fatal(err)
		}
		switch config, err := Load(path); {
		case want == "" && (err != nil || config.Hosts["ollama"].Models["m"].Price.Tiers[1].Output != 5),
			want != "" && (err == nil || !strings.Contains(err.Error(), want)):
			t.Errorf("%s: want %q, got %v", given, want, err)
		}
	}
}
