package secret

import (
	"slices"
	"testing"

	"chi/engine/fspath"
)

func TestPlaces(t *testing.T) {
	t.Parallel()
	env := map[string]string{
		"HOME": "/h", "XDG_CONFIG_HOME": "/xdg", "KUBECONFIG": "/k/a:/k/b", "CARGO_HOME": "~/rust",
		"HISTFILE": "/dev/null", "GNUPGHOME": "/h", "NETRC": "relative", "CLOUDSDK_CONFIG": "/",
	}
	places := Places(func(name string) string { return env[name] })
	for path, want := range map[string]bool{
		"/h/.ssh/id_ed25519": true, "/h/.aws/credentials": true, "/h/.netrc": true, "/h/.kube/config": true,
		"/h/.config/gh/hosts.yml": true, "/xdg/gh/hosts.yml": true, "/k/a": true, "/k/b": true,
		"/h/rust/credentials.toml": true, "/h/.cargo/credentials.toml": true, "/h/Library/Keychains/login": true,
		"/h/.cargo/registry": false, "/h/.gitconfig": false, "/h/.claude/skills": false, "/h/code": false, "/dev/null": false, "/hosts.yml": false,
	} {
		if got := slices.ContainsFunc(places, func(p Place) bool { return fspath.Within(p.Path, path) }); got != want {
			t.Errorf("%s is in a place: %v, want %v", path, got, want)
		}
	}
	if homeless := Places(func(string) string { return "" }); len(homeless) > 0 {
		t.Errorf("with no HOME: %v", homeless)
	}
}

func TestIsEnvFile(t *testing.T) {
	t.Parallel()
	for name, want := range map[string]bool{
		".env": true, "/p/api/.env.local": true, ".env.production.local": true, "prod.env": true, ".ENV": true, ".dev.vars": true,
		".env.example": false, ".env.local.sample": false, "example.env": false, ".env.d.ts": false, "env.go": false, "go.env": false, ".environment": false,
	} {
		if got := IsEnvFile(name); got != want {
			t.Errorf("IsEnvFile(%q) = %v", name, got)
		}
	}
}
