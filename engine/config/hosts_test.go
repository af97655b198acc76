package config

import (
	"os"
	"path/filepath"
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
		{"mistral", "{url: 'http://box.example/v1'}", "openai  mistral"},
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
